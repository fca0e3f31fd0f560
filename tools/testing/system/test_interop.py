# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Debian's fabric tools between two guests, whose stacks or whose families of card differ."""
import re
import signal

import pytest

from perftests import ITERATIONS
from stacks import on

pytestmark = pytest.mark.parametrize("near", [0, 1], ids=["out", "back"])
two_guests = on("checksum-stock-peer", long=["stock-peer"])


@pytest.fixture
def ends(lab, near):
    return lab.nodes[near], lab.nodes[1 - near]


def lid(node):
    return int(node.run("cat /sys/class/infiniband/mthca0/ports/1/lid").stdout, 16)


def retrying(command):
    """For a client whose server may still be starting."""
    return f"for try in $(seq 40); do {command} && exit; sleep 0.5; done; exit 1"


@two_guests
def test_diagnostics(ends):
    near, far = ends
    assert "State: Active" in near.run("ibstat mthca0 1").stdout
    assert len(re.findall(r"^Ca\s", near.run("ibnetdiscover -t 2000").stdout, re.M)) == 2
    counters = near.run(f"perfquery -t 2000 {lid(far)} 1").stdout
    assert int(re.search(r"PortRcvPkts:\.+(\d+)", counters)[1]) > 0


@two_guests
def test_ibping(ends):
    near, far = ends
    server = far.start("ibping -S")
    near.run(retrying(f"ibping -t 2000 -c 1 -L {lid(far)} | grep -q ' 0% packet loss'"))
    server.signal(signal.SIGTERM)


@two_guests
def test_rping(ends):
    near, far = ends
    options = f"-a 192.0.2.{far.node} -p {7174 + far.node} -C 20 -V"
    server = far.start(f"rping -s {options}")
    assert "rdma-ping-19" in near.run(retrying(f"rping -c -v {options}")).stdout
    far.wait(server)


@on(long=["two-families"])
@pytest.mark.parametrize("command", [
    "ib_send_bw -F -e", "ib_send_lat -F -c UD", "ib_write_bw -F", "ib_read_bw -F",
    "ib_atomic_bw -F", *(f"ibv_{kind}_pingpong -e" for kind in ("rc", "uc", "ud", "srq"))])
def test_perftest_and_pingpongs(ends, command):
    near, far = ends
    command += f" -n {ITERATIONS} -p {18515 + far.node}"
    server = far.start(command)
    report = near.run(retrying(f"{command} 192.0.2.{far.node}")).stdout
    assert re.search(rf"^ *\d+\s+{ITERATIONS}\s|^{ITERATIONS} iters in", report, re.M), report
    far.wait(server)


@two_guests
def test_mckey(ends):
    near, far = ends
    group = f"-m 239.1.1.{near.node} -C 10"
    receiver = far.start(f"stdbuf -oL mckey {group} -b 192.0.2.{far.node}")
    while "receiving data" not in receiver.stdout and not receiver.ended.wait(0.2):
        pass
    near.run(f"mckey -s {group} -b 192.0.2.{near.node}")
    assert "data transfers complete" in far.wait(receiver).stdout


@two_guests
@pytest.mark.parametrize("mode,mtu", [("connected", 65520), ("datagram", 2044)])
def test_ipoib_copy(lab, ends, mode, mtu):
    near, far = ends
    lab.on_all(lambda node: f"ip link set ib0 down && echo {mode} >/sys/class/net/ib0/mode && "
               f"ip link set ib0 mtu {mtu} && lab-connect")
    receiver = far.start("socat -u -b 262144 TCP4-LISTEN:5000,reuseaddr - | cksum")
    sent = near.run("[ -e /tmp/large ] || head -c 64M /dev/urandom >/tmp/large; "
                    f"socat -u -b 262144 /tmp/large TCP4:node{far.node}:5000,retry=60 && "
                    "cksum </tmp/large", timeout=600).stdout
    assert far.wait(receiver).stdout == sent
    assert sent.split()[1] == str(64 << 20)
