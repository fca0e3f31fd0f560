# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The guests in which figures are taken, and the programs that run there."""
from __future__ import annotations

import contextlib
import shlex
from typing import Any, Iterator, NamedTuple

from arbel_lab import build, session
from arbel_lab.options import Options
from arbel_lab.session import Lab

Figures = dict[str, float]

# The guest's clocks advance by one nanosecond for each instruction.
COUNTING = ("-icount", "shift=0")


class Took(NamedTuple):
    """Nanoseconds."""
    cpu: int
    real: int


@contextlib.contextmanager
def guest(driver: str, **options: Any) -> Iterator[Lab]:
    """Stock needs init_on_alloc, so both drivers pay for it."""
    build.modules("stable")
    with session.boot(Options(driver=driver, provider="arbel" if driver == "none" else driver,
                              kernel_args=("init_on_alloc=1",), **options)) as lab:
        yield lab


def verbs_command(count: int, *steps: str) -> str:
    """Takes each step of verbs.c for `count` objects."""
    return shlex.join(["build/lab/bench/guest-verbs", str(count), *steps])


def times(report: str) -> dict[str, Took]:
    return {name: Took(int(cpu), int(real))
            for name, cpu, real in map(str.split, report.splitlines())}


def verbs(lab: Lab, count: int, *steps: str) -> dict[str, Took]:
    return times(lab.run(verbs_command(count, *steps), timeout=1800))


def binding(lab: Lab, driver: str) -> tuple[str, str]:
    """The commands that bind and unbind the card, which `driver` holds now."""
    folder = f"/sys/bus/pci/drivers/ib_{driver}"
    card = lab.run(f"basename {folder}/0000:*").strip()
    return f"echo {card} >{folder}/bind", f"echo {card} >{folder}/unbind"
