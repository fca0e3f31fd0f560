# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the programs of verbs/ in guests. Each picks the cases that apply to its guest."""
import re

import pytest

from arbel_lab.common import BUILD

STOCK = {"driver": "mthca", "provider": "mthca"}
PROGRAMS = ["pattern", "classic"]


def command(program, *arguments):
    return " ".join([f"{BUILD}/tests/guest/verbs-{program}", *arguments])


def assert_passed(job):
    assert re.search(r"^[1-9]\d* passed, 0 failed$", job.stdout, re.M), job.stdout


def run(lab, program, *arguments):
    assert_passed(lab.nodes[0].run(command(program, *arguments), timeout=1500))


def on(name, long=True, **options):
    """A lab to run a test in."""
    return pytest.param(name, id=name,
                        marks=[pytest.mark.lab(**options), *[pytest.mark.long] * long])


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("where", [
    on("stock", long=False, **STOCK),
    on("stock-sinai", chip="sinai", **STOCK),
])
def test_quick_cases(lab, where, program):
    run(lab, program)


@pytest.mark.parametrize("program", PROGRAMS[1:])
@pytest.mark.parametrize("where", [on("stock", **STOCK)])
def test_long_cases(lab, where, program):
    run(lab, program, "--long")


@pytest.mark.parametrize("where", [on("stock", nodes=2, **STOCK)])
def test_pattern_between_two_guests(lab, where):
    second = lab.nodes[1].start(command("pattern", "second_of_two_guests"))
    run(lab, "pattern", "first_of_two_guests")
    assert_passed(lab.nodes[1].wait(second))


def checksum_errors(node):
    counters = node.run("nstat -asz TcpInCsumErrors UdpInCsumErrors IpExtInCsumErrors").stdout
    return sum(int(line.split()[1]) for line in counters.splitlines()[1:])


@pytest.mark.parametrize("where", [on("stock", nodes=2, switches=("checksum=on",), **STOCK)])
def test_checksum_offload(lab, where):
    sender, receiver = lab.nodes
    features = sender.run("ethtool -k ib0").stdout
    assert "rx-checksumming: on" in features and "tx-checksumming: on" in features
    digest = sender.run("head -c 1000001 /dev/urandom | tee /tmp/data | md5sum").stdout

    # With the receiver's offload off, its kernel checks the sums that the sender's card wrote.
    for offload in "off", "on":
        receiver.run(f"ethtool -K ib0 rx {offload}")
        sink = receiver.start("socat -u TCP-LISTEN:7000,reuseaddr - | md5sum")
        sender.run("socat -u /tmp/data TCP:192.0.2.2:7000,retry=100,interval=0.2")
        assert receiver.wait(sink).stdout == digest
    assert checksum_errors(receiver) == 0

    # The card does not vouch for a UDP datagram with a wrong sum. The ping arrives after it.
    sender.run(r"printf '\033\130\033\130\000\014\022\064data' | socat -u - IP-SENDTO:192.0.2.2:17"
               " && ping -c 1 192.0.2.2")
    assert checksum_errors(receiver) == 1
