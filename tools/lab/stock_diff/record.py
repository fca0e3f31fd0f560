# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The settings in which the stacks are compared, and the boot that records one's trace."""
from __future__ import annotations

import dataclasses
from pathlib import Path

from arbel_lab import session
from arbel_lab.common import LabError
from arbel_lab.options import Options

_WORKLOAD = Path(__file__).with_name("workload")
_TRIES = 3

SETTINGS = {
    "arbel": Options(),
    "sinai": Options(chip="sinai"),
    "compat": Options(chip="compat"),
    "tavor": Options(chip="tavor", intx=True, switches=("ddr=hidden",)),
    "arbel-intx": Options(intx=True),
    "sinai-intx": Options(chip="sinai", intx=True),
    "iommu": Options(iommu=True),
    "64-gib": Options(params=("table_ram_gib=64",)),
    "1-tib": Options(params=("table_ram_gib=1024",)),
}


def as_stock(options: Options) -> Options:
    """The stock driver's tables do not depend on the host's memory."""
    return dataclasses.replace(options, driver="mthca", provider="mthca", params=())


def record(options: Options, trace: Path, short: bool) -> None:
    """Boot, run the workload and leave its trace."""
    for _ in range(_TRIES):
        with session.boot(dataclasses.replace(options, connect=False, trace=str(trace))) as lab:
            # ib_mthca gives its first interrupt 100 ms, which a busy host can miss. The lab then
            # loads it again, and the trace would hold a fallback that other runs lack.
            if "NOP command failed to generate interrupt" not in lab.run("dmesg"):
                lab.run(f"{_WORKLOAD} {'--short' * short}", timeout=900)
                return
    raise LabError(f"ib_mthca missed its first interrupt in {_TRIES} boots")
