# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Measures ib_arbel beside ib_mthca in guests, and prints each figure with its goal."""
from __future__ import annotations

import argparse
import sys

import measure
from arbel_lab.common import LabError
from measure import KINDS, Sizes

FULL = Sizes(few=100, some=1000, many=10000, seconds=6)
QUICK = Sizes(few=4, some=8, many=16, seconds=1)
# How much a cost per object may grow, and still be called flat.
FLAT = 1.25
DRIVERS = ("mthca", "arbel")


def show(name: str, unit: str, baseline: float, ours: float, goal: float | None,
         against: str = "stock", more_is_better: bool = False) -> None:
    ratio = ours / baseline if more_is_better else baseline / ours
    verdict = f"  goal {goal:4.2f}x  {'met' if ratio >= goal else 'missed'}" if goal else ""
    print(f"{name:36} {against:>9} {baseline:9.2f}  ours {ours:9.2f} {unit:8} "
          f"{ratio:5.2f}x{verdict}", flush=True)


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
    row("completion interrupt", "interrupt", 1)
    row("ib_req_notify_cq", "arm", None)
    show(f"destroy a QP, per entry of {sizes.some}", "instr.", ours[f"clean {sizes.few}"],
         ours[f"clean {sizes.some}"], 1 / FLAT, f"of {sizes.few}")


def control(sizes: Sizes) -> None:
    stock = measure.control_path("mthca", sizes.some)
    ours = measure.control_path("arbel", sizes.few, sizes.some, sizes.many)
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


def bandwidth(sizes: Sizes) -> None:
    rate = measure.bandwidth(sizes.seconds)
    show("RDMA write through the model", "MB/s", rate["soft"], rate["model"], 1, "Soft-RoCE", True)


def main() -> None:
    parts = {part.__name__: part for part in (data, control, resources, bandwidth)}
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
