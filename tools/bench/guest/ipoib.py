# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a packet of IPoIB costs a guest that holds both ends of the cable, by counter.c."""
from __future__ import annotations

import bisect
import collections
import contextlib
import dataclasses
import tempfile
from pathlib import Path
from typing import Iterator

import disassembly
from arbel_lab.common import BUILD
from arbel_lab.session import Lab
from guests import COUNTING, Figures, guest

NAMESPACE = "/run/netns/far"
ADDRESS = "192.0.2.2"
FAR = f"nsenter --net={NAMESPACE}"
INTERRUPTS = ("common_interrupt", "sysvec_apic_timer_interrupt")

# The mode and its MTU, and the traffic of one round.
CASES = {
    "ping": ("datagram", 2044, "ping", 500),
    "datagram": ("datagram", 2044, "stream", 8),
    "connected": ("connected", 65520, "stream", 32),
}


@dataclasses.dataclass(frozen=True)
class Packet:
    """What it costs to send one and to receive it."""
    instructions: float     # these two include its share of the replies or acknowledgements
    interrupts: float
    driver: Figures         # instructions by symbol, for a packet in either direction
    purposes: Figures       # the same by disassembly.PURPOSES, for our driver only


class Counter:
    def __init__(self, lab: Lab, file: Path) -> None:
        self.lab = lab
        self.file = file
        symbols = (line.split() for line in lab.run("cat /proc/kallsyms", 600).splitlines())
        # Each function has padding before it, under a name of its own.
        self.symbols = [(0, "user space", ""),
                        *sorted((int(address, 16), name, "".join(module))
                                for address, kind, name, *module in symbols
                                if kind in "tT" and not name.startswith("__pfx_"))]
        self.purposes: dict[int, str] = {}
        if lab.options.driver == "arbel":
            text = int(lab.run("cat /sys/module/ib_arbel/sections/.text"), 16)
            found = disassembly.purposes(BUILD / "modules/stable/ib_arbel.ko")
            self.purposes = {text + offset: purpose for offset, purpose in found.items()}

    def packets(self) -> list[int]:
        report = self.lab.run("cd /sys/class/net/ib0/statistics && cat tx_packets rx_packets")
        return [int(count) for count in report.split()]

    def count(self, traffic: str, amount: int) -> Packet:
        before = self.packets()
        self.lab.run(f"build/lab/bench/guest-ipoib {NAMESPACE} {ADDRESS} {traffic} {amount}", 600)
        sent, received = (now - then for now, then in zip(self.packets(), before))

        driver: Figures = collections.defaultdict(float)
        purposes: Figures = collections.defaultdict(float)
        instructions = interrupts = 0
        for line in self.file.read_text().splitlines():
            address, count = int(line.split()[0], 16), int(line.split()[1])
            start, name, module = self.symbols[bisect.bisect(self.symbols, (address + 1,)) - 1]
            instructions += count
            if name in INTERRUPTS and address == start:
                interrupts += count
            if module == f"[ib_{self.lab.options.driver}]":
                driver[name] += count / (sent + received)
            if address in self.purposes:
                purposes[self.purposes[address]] += count / (sent + received)
        return Packet(instructions / sent, interrupts / sent, driver, purposes)

    def measure(self, case: str, rounds: int) -> list[Packet]:
        mode, mtu, traffic, amount = CASES[case]
        self.lab.run(f"echo {mode} >/sys/class/net/ib0/mode && ip link set ib0 mtu {mtu} && "
                     f"ip netns exec far sh -c 'echo {mode} >/sys/class/net/ib1/mode' && "
                     f"{FAR} ip link set ib1 mtu {mtu} && "
                     # This waits for the path, and for the connections.
                     f"ping -q -c 3 -i 0.01 -w 60 {ADDRESS}")
        return [self.count(traffic, amount) for _ in range(rounds)]


@contextlib.contextmanager
def counter(driver: str) -> Iterator[Counter]:
    with tempfile.NamedTemporaryFile() as file:
        plugin = "-plugin", f"{BUILD}/bench/counter.so,counts={file.name}"
        with guest(driver, cpus=1, qemu_args=(*COUNTING, *plugin)) as lab:
            lab.run("echo 0 0 >/proc/sys/net/ipv4/ping_group_range && ip netns add far && "
                    f"ip link set ib1 netns far && {FAR} ip address add {ADDRESS}/24 dev ib1 && "
                    f"{FAR} ip link set ib1 up && "
                    f"until {FAR} ip link show ib1 | grep -q LOWER_UP; do sleep 0.1; done")
            yield Counter(lab, Path(file.name))


def costs(driver: str, rounds: int) -> dict[str, list[Packet]]:
    with counter(driver) as counting:
        return {case: counting.measure(case, rounds) for case in CASES}


def median_in_driver(rounds: list[Packet]) -> Packet:
    return sorted(rounds, key=lambda packet: sum(packet.driver.values()))[len(rounds) // 2]
