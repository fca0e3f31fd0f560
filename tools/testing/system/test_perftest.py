# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Debian's perftest, the ibv_*_pingpong programs and IPoIB, on each pairing, kernel and chip."""
import re

import pytest

from perftests import ITERATIONS, PROGRAMS, SAMPLE, VARIANTS, perftest
from stacks import on

PINGPONGS = ["rc", "uc", "ud", "srq"]
ELSEWHERE = ("our-driver", "our-provider", "oldest", "newest", "sinai", "intx", "iommu", "debug")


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
