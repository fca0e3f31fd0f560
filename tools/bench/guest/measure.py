# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Boots guests and takes one driver's figures. Runs inside the sysroot."""
from __future__ import annotations

import contextlib
import dataclasses
import re
from typing import Any, Iterator

from arbel_lab import build, session
from arbel_lab.common import LabError
from arbel_lab.options import Options
from arbel_lab.session import Lab

Figures = dict[str, float]

KINDS = ("cq", "qp", "region")
CASES = "/sys/kernel/debug/ib_cq_test"
TRACING = "/sys/kernel/debug/tracing"
# The guest's clocks advance by one nanosecond for each instruction.
COUNTING = ("-icount", "shift=0")


@dataclasses.dataclass(frozen=True)
class Sizes:
    few: int
    some: int
    many: int
    seconds: int


@contextlib.contextmanager
def guest(driver: str, **options: Any) -> Iterator[Lab]:
    """Stock needs init_on_alloc, so both drivers pay for it."""
    build.modules("stable")
    with session.boot(Options(driver=driver, provider=driver, kernel_args=("init_on_alloc=1",),
                              **options)) as lab:
        yield lab


def case(lab: Lab, name: str, number: int = 0) -> Figures:
    verdict, *notes = lab.run(f"echo {name} direct {number} >{CASES} && cat {CASES}").split()
    if verdict != "pass":
        raise LabError(f"{name}: {' '.join(notes)}")
    return {key: int(value) for key, value in (note.split("=") for note in notes)}


def objects(lab: Lab, kind: str, count: int) -> int:
    return int(lab.run(f"build/lab/bench/guest-objects {kind} {count}", timeout=900))


def data_path(driver: str, sizes: Sizes) -> Figures:
    figures: Figures = {}
    with guest(driver, cpus=1, qemu_args=COUNTING) as lab:
        lab.run("insmod $ARBEL_LAB_MODULES/ib_cq_test.ko")
        for batch in 1, 16:
            for name, cost in case(lab, "cost_batch", batch).items():
                figures[f"{name} {batch}"] = cost / batch
        figures.update(case(lab, "cost_interrupt"))
        for pending in sizes.few, sizes.some:
            figures[f"clean {pending}"] = case(lab, "cost_clean", pending)["destroy"] / pending
    return figures


def control_path(driver: str, *counts: int) -> Figures:
    with guest(driver, cpus=1, qemu_args=COUNTING, connect=False) as lab:
        return {f"{kind} {count}": objects(lab, kind, count) / count
                for kind in KINDS for count in counts}


@contextlib.contextmanager
def watch(lab: Lab) -> Iterator[Figures]:
    """Counts firmware commands, and the most memory that the IOMMU maps for the card at once."""
    figures: Figures = {}
    before = int(lab.model.ask("stats 0")["commands"])
    lab.run(f": >{TRACING}/trace")
    yield figures
    figures["commands"] = int(lab.model.ask("stats 0")["commands"]) - before
    trace = lab.run(f"cat {TRACING}/trace")
    if not re.search(r"entries-in-buffer/entries-written: (\d+)/\1 ", trace):
        raise LabError("the trace of the IOMMU lost events")
    mapped = most = 0
    for event, size in re.findall(r" (map|unmap): IOMMU: .*? size=(\d+)", trace):
        mapped += int(size) if event == "map" else -int(size)
        most = max(most, mapped)
    figures["KiB"] = most / 1024


def resources(driver: str, cpus: int, count: int) -> Figures:
    """What a probe takes, and what each of `count` objects takes beyond an open context."""
    with guest(driver, cpus=cpus, iommu=True, connect=False) as lab:
        folder = f"/sys/bus/pci/drivers/ib_{driver}"
        card = lab.run(f"basename {folder}/0000:*").strip()
        bind, unbind = (f"echo {card} >{folder}/{file}" for file in ("bind", "unbind"))
        lab.run(f"rmmod ib_ipoib && {unbind}")

        lab.run(f"cd {TRACING} && "
                "echo 16384 >buffer_size_kb && echo iommu:map iommu:unmap >set_event")
        with watch(lab) as probe:
            lab.run(bind)
        figures = {f"probe {name}": value for name, value in probe.items()}

        for kind in KINDS if count else ():
            with watch(lab) as empty:
                objects(lab, kind, 0)
            with watch(lab) as full:
                objects(lab, kind, count)
            figures.update({f"{kind} {name}": (full[name] - empty[name]) / count for name in full})
    return figures


def bandwidth(seconds: int) -> Figures:
    """64 KiB RDMA writes in MB/s, through the model and through Soft-RoCE in the same guest."""
    test = f"ib_write_bw -s 65536 -D {seconds}"

    def average(report: str) -> float:
        return float(re.findall(r"^ *65536 +\d+ +\S+ +(\S+)", report, re.M)[-1])

    with guest("arbel") as lab:
        model = average(lab.run(f"lab-perftest {test}"))
        lab.run("ip link add soft type dummy && ip address add 198.51.100.1/24 dev soft && "
                "ip link set soft mtu 9000 up && modprobe rdma_rxe && "
                "rdma link add rxe0 type rxe netdev soft")
        server = lab.nodes[0].start(f"{test} -F -d rxe0")
        soft = average(lab.run("until ss -Hltn sport 18515 | grep -q .; do sleep 0.2; done; "
                               f"{test} -F -d rxe0 127.0.0.1"))
        lab.nodes[0].wait(server)
    return {"model": model, "soft": soft}
