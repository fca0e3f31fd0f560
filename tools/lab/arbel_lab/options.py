# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a lab run consists of."""
from __future__ import annotations

import dataclasses

CHIPS = ("arbel", "sinai", "compat", "tavor")


@dataclasses.dataclass(frozen=True)
class Options:
    driver: str = "arbel"               # arbel, mthca or none
    provider: str = "arbel"
    kernel: str = "stable"              # for the nodes whose architecture has it
    arch: str = "amd64"
    chip: str = "arbel"
    nodes: int = 1
    cpus: int = 2
    params: tuple[str, ...] = ()        # NAME=VALUE, for `driver`
    intx: bool = False
    iommu: bool = False
    memory: int = 2048                  # MiB
    peer_driver: str = ""               # node 2's, where it differs; "absent" boots no node 2
    peer_provider: str = ""
    peer_arch: str = ""
    peer_chip: str = ""
    second_chip: str = ""               # another card in a lone guest, at the cable's far end
    spare_cards: int = 0                # up to 6 more beside those two, with no cable
    switches: tuple[str, ...] = ()      # NAME=VALUE, for every card of the model
    pcap: str = ""                      # these two are files in the sysroot
    trace: str = ""
    pcap_mib: int = 1024                # the sizes at which they stop
    trace_mib: int = 1024
    packages: tuple[str, ...] = ()      # added to arm64 guests; the others see the sysroot's
    share: str = ""                     # a folder in the sysroot, shown at /share
    connect: bool = True                # start opensm and IPoIB
    suspends: bool = False              # the guest keeps its files and its agent through a suspend
    kernel_args: tuple[str, ...] = ()
    qemu_args: tuple[str, ...] = ()

    def cards_of(self, node: int) -> list[int]:
        """A lone Sinai has no second port to cable to, so it gets a twin."""
        two = self.nodes == 1 and (self.second_chip or self.spare_cards or self.chip == "sinai")
        return list(range(2 + self.spare_cards)) if two else [node - 1]

    def chip_of(self, card: int) -> str:
        return card == 1 and (self.peer_chip or self.second_chip) or self.chip

    def driver_of(self, node: int) -> str:
        return node == 2 and self.peer_driver or self.driver

    def provider_of(self, node: int) -> str:
        return node == 2 and self.peer_provider or self.provider

    def arch_of(self, node: int) -> str:
        return node == 2 and self.peer_arch or self.arch

    def kernel_of(self, node: int) -> str:
        """A name for kernels.find()."""
        if self.arch_of(node) == "arm64":
            return "arm64-16k" if self.kernel == "16k" else "arm64"
        return "stable" if self.kernel == "16k" else self.kernel

    def kernels(self) -> list[str]:
        return sorted({self.kernel_of(node + 1) for node in range(self.nodes)})
