# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Measures ib_arbel beside ib_mthca in guests, and prints each figure with its goal."""
from __future__ import annotations

import argparse
import statistics
import sys

import boundary
import ipoib
import measure
from arbel_lab.common import LabError
from measure import KINDS, Sizes

FULL = Sizes(few=100, some=1000, many=10000, seconds=4, rounds=7, cpus=32, cqs=16000)
QUICK = Sizes(few=4, some=8, many=16, seconds=1, rounds=1, cpus=4, cqs=16)
# How much a cost per object may grow, and still be called flat.
FLAT = 1.25
DRIVERS = ("mthca", "arbel")
MOST_MIB = 24
MOST_TOP_SECONDS = 6.2


def verdict(goal: str, met: bool) -> str:
    return f"  goal {goal}  {'met' if met else 'missed'}"


def show(name: str, unit: str, baseline: float, ours: float, goal: float | None,
         against: str = "stock", more_is_better: bool = False) -> None:
    ratio = ours / baseline if more_is_better else baseline / ours
    judged = verdict(f"{goal:4.2f}x", ratio >= goal) if goal else ""
    print(f"{name:36} {against:>9} {baseline:9.2f}  ours {ours:9.2f} {unit:8} "
          f"{ratio:5.2f}x{judged}", flush=True)


def data(sizes: Sizes) -> None:
    stock, ours = (measure.data_path(driver, sizes) for driver in DRIVERS)

    def row(name: str, key: str, goal: float | None) -> None:
        show(name, "instr.", stock[key], ours[key], goal)

    for batch in 16, 1:
        for side in "send", "recv":
            row(f"ib_poll_cq, {side}, batch {batch}", f"poll_{side} {batch}",
                2 if batch == 16 else None)
        for side in "send", "recv":
            row(f"ib_post_{side}, batch {batch}", f"post_{side} {batch}", 1.3)
    row("ib_poll_cq, empty", "poll_none", None)
    row("completion interrupt", "interrupt", 1.3)
    row("the driver's handler in that", "handler", 1.3)
    kernel = ours["interrupt"] - ours["handler"]
    print(f"  the kernel's own part {kernel:.0f}, the consumer's handler {ours['consumer']:.0f}; "
          f"with the least that a driver could do, an interrupt is {kernel + ours['floor']:.0f} "
          f"and the handler {ours['floor']:.0f}", flush=True)
    row("ib_req_notify_cq", "arm", 1)
    show(f"destroy a QP, per entry of {sizes.some}", "instr.", ours[f"clean {sizes.few}"],
         ours[f"clean {sizes.some}"], 1 / FLAT, f"of {sizes.few}")


def show_total(name: str, unit: str, stock: list[float], ours: list[float]) -> None:
    """How many packets share an interrupt depends on the host's scheduling, so rounds differ."""
    def spread(rounds: list[float]) -> str:
        form = ".0f" if unit == "instr." else ".3f"
        return f"{statistics.median(rounds):{form}} ({min(rounds):{form}} to {max(rounds):{form}})"

    print(f"{name:36} stock {spread(stock)}  ours {spread(ours)} {unit}"
          + verdict("within stock's range", statistics.median(ours) <= max(stock)), flush=True)


def packets(sizes: Sizes) -> None:
    results = [ipoib.costs(driver, sizes.rounds) for driver in DRIVERS]
    for case in ipoib.CASES:
        stock, ours = (result[case] for result in results)
        show_total(f"IPoIB {case}, guest", "instr.", [packet.instructions for packet in stock],
                   [packet.instructions for packet in ours])
        show_total(f"IPoIB {case}, guest", "interrupts", [packet.interrupts for packet in stock],
                   [packet.interrupts for packet in ours])
        theirs, our = (ipoib.median_in_driver(rounds) for rounds in (stock, ours))
        show(f"IPoIB {case}, driver", "instr.", sum(theirs.driver.values()),
             sum(our.driver.values()), 2)
        for name, share in (("mthca", theirs.driver), ("arbel", our.driver),
                            ("arbel, by purpose", our.purposes)):
            parts = sorted(share, key=share.__getitem__, reverse=True)
            print(f"  {name}:", ", ".join(f"{part} {share[part]:.0f}" for part in parts
                                          if share[part] >= 1), flush=True)


def crossings(sizes: Sizes) -> None:
    stock, ours = (boundary.crossings(driver, sizes.few) for driver in DRIVERS)
    print(f"{'for each call, stock/ours':26}", *(f"{kind + 's':>12}" for kind in boundary.KINDS))
    for verb in boundary.VERBS:
        pairs = [(stock[verb][kind], ours[verb][kind]) for kind in boundary.KINDS]
        print(f"{verb:26}", *(f"{f'{a:.3g}/{b:.3g}':>12}" for a, b in pairs),
              verdict("no more", all(b <= a for a, b in pairs)), flush=True)


def control(sizes: Sizes) -> None:
    stock = measure.control_path("mthca", sizes, sizes.some)
    ours = measure.control_path("arbel", sizes, sizes.few, sizes.some, sizes.many)
    show("open and close the device", "instr.", stock["open"], ours["open"], 1)
    show("the same, with a PD, a CQ and a QP", "instr.", stock["first"], ours["first"], 1)
    show(f"create and connect a qp of {sizes.many}", "instr.", stock["connect"], ours["connect"], 1)
    for pages in "small", "huge":
        show(f"register 1 GiB of {pages} pages", "M instr.", stock[pages] / 1e6, ours[pages] / 1e6,
             1)
    for kind in KINDS:
        key = f"{kind} {sizes.some}"
        show(f"create and destroy a {kind}", "instr.", stock[key], ours[key], 1)
    for kind in KINDS:
        show(f"the same, {kind}, among {sizes.many}", "instr.", ours[f"{kind} {sizes.few}"],
             ours[f"{kind} {sizes.many}"], 1 / FLAT, f"of {sizes.few}")


def resources(sizes: Sizes) -> None:
    stock, ours = (measure.resources(driver, 1, sizes.some) for driver in DRIVERS)
    for key in stock:
        name, unit = key.split()
        what = {"commands": "firmware", "KiB": "pinned memory"}[unit]
        show(f"{name}, {what}", unit, stock[key], ours[key], 1)

    four = measure.resources("arbel", 4, 0)
    commands, kib = ((four[key] - ours[key]) / 3 for key in ("probe commands", "probe KiB"))
    print(f"each further vector: {commands:.1f} commands, {kib:.0f} KiB", flush=True)


def memory(sizes: Sizes) -> None:
    stock, ours = measure.probe_memory(DRIVERS, sizes)
    print(f"memory of a probe, {sizes.cpus} CPUs  stock {stock:.1f} MiB  ours {ours:.1f} MiB"
          + verdict(f"{MOST_MIB} MiB", ours <= MOST_MIB), flush=True)


def top(sizes: Sizes) -> None:
    seconds = measure.top(sizes.cqs)
    print(f"arbelctl top --once, {sizes.cqs} CQs  {seconds:.1f} s"
          + verdict(f"{MOST_TOP_SECONDS} s", seconds <= MOST_TOP_SECONDS), flush=True)


def bandwidth(sizes: Sizes) -> None:
    rate = measure.bandwidth(sizes.seconds)
    show("RDMA write through the model", "MB/s", rate["soft"], rate["model"], 1, "Soft-RoCE", True)


def main() -> None:
    parts = {part.__name__: part
             for part in (data, packets, crossings, control, resources, memory, top, bandwidth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="measure only this")
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    args = parser.parse_args()
    try:
        for name in [args.part] if args.part else parts:
            parts[name](QUICK if args.quick else FULL)
    except LabError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
