# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Hosts that are set up as the manual says get their link back with nobody at the keyboard."""
import re
import shlex
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from arbel_lab.common import TOP
from installation import CARD, SHARE, Host
from waiting import eventually

pytestmark = [pytest.mark.long, pytest.mark.fresh,
              pytest.mark.lab(driver="none", share=str(SHARE), suspends=True,
                              kernel_args=("net.ifnames=1",))]

OTHER_CARD = "/sys/bus/pci/devices/0000:02:00.0"
SECONDS, LOG_BYTES = 30, 10**6

# The guests have these packages already, and no network to get any from.
AS_A_USER = 'sudo() { "$@"; }; apt_get() { shift; dpkg-query --show "$@"; }\n'


class Owner(Host):
    """Once systemd runs, commands join its namespaces: it takes no orders from outside them."""

    enter = "sh -ec"

    def shell(self, command):
        return f"{self.enter} {shlex.quote(command)}"

    def run(self, command):
        return super().run(self.shell(command))


def set_up(lab, node, packages):
    host = Owner(lab, node)
    host.install(packages)
    host.run("""hostname >/etc/hostname
        cd /usr/lib/systemd/system; cp opensm* systemd-networkd.s* /tmp/units
        for name in sysinit basic sockets; do echo [Unit] >/tmp/units/$name.target; done""")
    # opensm's default of 200 ms for a reply is too short for an emulated peer on a busy host.
    host.run("echo transaction_timeout 1000 >/etc/opensm/opensm.conf")
    host.boot()
    first_process = host.run("pgrep --oldest --exact systemd").strip()
    host.enter = f"nsenter --pid --mount --root --wd --target {first_process} sh -ec"
    host.run("udevadm settle")
    return host


def follow_the_manual(first, second):
    steps = re.findall(r"^## \d\. On (.*?):.*?```sh\n(.*?)```",
                       (TOP / "Documentation/first-link.md").read_text(), re.M | re.S)
    server, output = None, ""
    for where, commands in steps:
        commands = AS_A_USER + commands.replace("apt-get", "apt_get")
        if where == "the second machine":
            server = second.node.start(second.shell(commands))
            second.until("grep -q ':4853 ' /proc/net/tcp /proc/net/tcp6")
            continue
        output += first.run(commands)
        if where == "both machines":
            second.run(commands.replace("77.1/24", "77.2/24"))
    assert "libarbel" in output and " 3 received" in output
    for report in output, second.node.wait(server).stdout:
        assert re.search(r"^ 65536 +100 ", report, re.M), report


def resets(host, card):
    return len(host.run(f"cat {card}/resets").splitlines())


def identities(host):
    return host.run("cd /sys/bus/pci/drivers/ib_arbel; grep . 0*/infiniband/*/node_desc; ls 0*/net")


def log_bytes(manager):
    return int(manager.run("cat /var/log/opensm*.log | wc -c"))


def await_ping(host, address):
    host.run(f"timeout 60 sh -c 'until ping -c 1 -W 1 {address}; do sleep 0.3; done' >/dev/null"
             " || { ps ax; ip address; ls -lR /run/arbel; tail /var/log/opensm*; false; }")


def survive(what, host, cards, event, manager, ping):
    counts = {card: resets(host, card) for card in cards}
    before, logged, start = identities(host), log_bytes(manager), time.monotonic()
    event()
    for card, count in counts.items():
        eventually(lambda: resets(host, card) > count)
        host.until(f"[ $(cat {card}/state) = running ]")
    await_ping(manager, ping)
    seconds, growth = time.monotonic() - start, log_bytes(manager) - logged
    print(f"{what}: ping after {seconds:.1f} s, and {growth} bytes of log", flush=True)
    assert seconds < SECONDS and growth < LOG_BYTES, what
    assert identities(host) == before


def events(host, cards):
    def fail():
        for card in host.node.cards:
            host.lab.model.ask(f"fault {card} catastrophic")
    return {
        "catastrophic error": fail,
        "PCI reset": lambda: host.run("".join(f"echo 1 >{at}/reset & " for at in cards) + "wait"),
        # The kernel freezes all processes and suspends every device, and then wakes by itself.
        "suspend": lambda: host.run("echo 1 >/sys/module/suspend/parameters/pm_test_delay; "
                                    "cd /sys/power; echo platform >pm_test; echo freeze >state"),
    }


@pytest.mark.lab(nodes=2)
def test_a_first_link_comes_back_by_itself(packages, lab):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda node: set_up(lab, node, packages), (0, 1))
    follow_the_manual(first, second)
    assert "node1 mthca0" in identities(first)
    for name, host in ("the manager's card", first), ("its peer", second):
        for what, event in events(host, [CARD]).items():
            survive(f"{what} of {name}", host, [CARD], event, first, "192.168.77.2")
    assert len(first.run("pidof opensm").split()) == 2


@pytest.mark.lab(second_chip="compat")
def test_two_cards_fail_together_under_an_opensm_that_was_started_by_hand(packages, lab):
    """A link-local address is reached over the cable, although this host has it."""
    host = set_up(lab, 0, packages)
    host.run(f"rdma dev set $(ls {OTHER_CARD}/infiniband) name storage")
    near, far = (host.run(f"ls {card}/net").split()[0] for card in (CARD, OTHER_CARD))
    for number, name in enumerate((near, far), 1):
        host.run(f"printf '[Match]\\nName={name}\\n[Network]\\nAddress=fe80::{number}/64\\n' "
                 f">/etc/systemd/network/{name}.network")
    host.run("systemctl start systemd-networkd; "
             "opensm --daemon --log_file '/var/log/opensm $1.log' "
             "--guid $(ibstat -p storage | head -n 1)")
    ping = f"fe80::2%{near}"
    await_ping(host, ping)
    command = host.run("cat /proc/$(pidof opensm)/cmdline").split("\0")[1:]
    for what, event in events(host, [CARD, OTHER_CARD]).items():
        survive(f"{what} of both", host, [CARD, OTHER_CARD], event, host, ping)
        assert int(host.run(f"cat /sys/class/net/{far}/statistics/rx_packets"))
    twice = f"echo 1 >{OTHER_CARD}/reset; echo 1 >{OTHER_CARD}/reset"
    survive("two resets in a row", host, [OTHER_CARD], lambda: host.run(twice), host, ping)
    assert host.run("cat /proc/$(pidof opensm)/cmdline").split("\0")[1:] == command
