# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Debian's perftest, the ibv_*_pingpong programs and IPoIB, on each pairing, kernel and chip."""
import re

import pytest

from stacks import on

ITERATIONS = 50
PROGRAMS = [f"ib_{verb}_{kind}" for verb in ("send", "write", "read", "atomic")
            for kind in ("bw", "lat")]

# perftest refuses events on writes, UC on reads and atomics, and UD on all but sends.
VARIANTS = [*(f"{program} -e" for program in PROGRAMS if "write" not in program),
            *(f"ib_send_{kind} -c UD{events}" for kind in ("bw", "lat") for events in ("", " -e")),
            "ib_send_bw -c UC", "ib_write_bw -c UC", "ib_send_bw --use-srq"]
PINGPONGS = ["rc", "uc", "ud", "srq"]
SAMPLE = ["ib_write_bw", "ib_read_lat -e", "ib_send_bw -c UD -e", "ib_atomic_bw"]

ELSEWHERE = ("our-driver", "our-provider", "oldest", "newest", "sinai", "intx", "iommu", "debug")


def perftest(lab, command):
    size = "" if "atomic" in command else "-s 1024" if "UD" in command else "-s 5000"
    report = lab.run(f"lab-perftest {command} {size} -n {ITERATIONS}")
    # A busy host can spoil the calibration of perftest's clock, and its latencies are then "inf".
    figure = r"(\d|inf)" if "_lat" in command else r"\d"
    assert re.search(rf"^ *\d+\s+{ITERATIONS}\s+{figure}", report, re.M), report


def pingpong(lab, kind):
    report = lab.run(f"lab-perftest ibv_{kind}_pingpong -e -n {ITERATIONS}")
    assert f"{ITERATIONS} iters in" in report


@on("ours", "stock", long=ELSEWHERE)
@pytest.mark.parametrize("command", PROGRAMS + VARIANTS)
def test_perftest(lab, command):
    perftest(lab, command)


@on("ours", "stock", long=ELSEWHERE)
@pytest.mark.parametrize("kind", PINGPONGS)
def test_pingpong(lab, kind):
    pingpong(lab, kind)


@on(*ELSEWHERE)
def test_sample(lab):
    for command in SAMPLE:
        perftest(lab, command)
    pingpong(lab, "srq")


@on("ours", "stock", *ELSEWHERE)
def test_ipoib_is_up(lab):
    assert re.search(r"ib0\s+UP\s+192\.0\.2\.1/24", lab.run("ip -brief address show ib0"))
