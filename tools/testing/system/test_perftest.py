# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Debian's perftest, the ibv_*_pingpong programs and IPoIB, on each pairing, kernel and chip."""
import re

import pytest

from perftests import ITERATIONS, PROGRAMS, SAMPLE, VARIANTS, perftest
from stacks import TAVOR_MODE, on

PINGPONGS = ["rc", "uc", "ud", "srq"]
SHARED_BOOTS = ("our-driver", "our-provider", "sinai", "debug")
MACHINES = ("oldest", "newest", "intx", "iommu")
MACHINES_IN_TWO_BOOTS = ("oldest-intx", "newest-iommu")
ELSEWHERE = (*SHARED_BOOTS, *MACHINES)
TAVOR_PAIRINGS = [chip + pairing for chip in TAVOR_MODE
                  for pairing in ("", "-stock", "-our-driver", "-our-provider")]
TAVOR_MACHINES = ["both-families", *(f"{chip}-{machine}" for chip in TAVOR_MODE
                                     for machine in ("intx", "iommu", "hidden"))]


def pingpong(lab, kind):
    report = lab.run(f"lab-perftest ibv_{kind}_pingpong -e -n {ITERATIONS}")
    assert f"{ITERATIONS} iters in" in report


@on("ours", long=["stock", *ELSEWHERE])
@pytest.mark.parametrize("command", PROGRAMS + VARIANTS)
def test_perftest(lab, command):
    perftest(lab, command)


@on("ours", long=["stock", *ELSEWHERE])
@pytest.mark.parametrize("kind", PINGPONGS)
def test_pingpong(lab, kind):
    pingpong(lab, kind)


@on(long=[*TAVOR_PAIRINGS, *TAVOR_MACHINES])
def test_tavor_mode(lab):
    for command in *PROGRAMS, "ib_send_bw -c UD -e", "ib_send_bw --use-srq":
        perftest(lab, command)
    for kind in PINGPONGS:
        pingpong(lab, kind)


@on(*MACHINES_IN_TWO_BOOTS, long=[*SHARED_BOOTS, *MACHINES])
def test_sample(lab):
    for command in SAMPLE:
        perftest(lab, command)
    pingpong(lab, "srq")


@on("ours", *SHARED_BOOTS, *MACHINES_IN_TWO_BOOTS, long=["stock", *MACHINES])
def test_ipoib_is_up(lab):
    assert re.search(r"ib0\s+UP\s+192\.0\.2\.1/24", lab.run("ip -brief address show ib0"))
