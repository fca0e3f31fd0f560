# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The README's commands, as they are written there."""
import re
import subprocess

import pytest

from arbel_lab import kernels
from arbel_lab.build import KBUILD_FLAGS
from arbel_lab.common import TOP
from stacks import on


@pytest.mark.long
def test_the_demo_shows_perftest_and_a_moving_cq():
    shown = subprocess.check_output(["python3", "-m", "arbel_lab.inside", "demo"], text=True)
    assert "mthca0 ib_arbel libarbel-" in shown
    assert re.search(r"^ 65536 +2000 ", shown, re.M)
    producer, consumer = (list(map(int, re.search(rf"^{row} counter(.*)", shown, re.M)[1].split()))
                          for row in ("producer", "consumer"))
    assert producer == sorted(set(producer)) and len(producer) == 4
    assert 0 < consumer[-1] <= producer[-1]


@on(long=["stock"])
@pytest.mark.fresh
def test_the_commands_for_a_real_card(lab):
    commands = re.search(r"With a card.*?```sh\n(.*?)```", (TOP / "README.md").read_text(), re.S)[1]
    # Compile beforehand: the guest's own make then has to agree, but not to emulate a compiler.
    subprocess.run(["make", "-s", "-j2", *KBUILD_FLAGS, f"KDIR={kernels.find('stable').kdir}"],
                   check=True)

    report = lab.run("set -e; unset ARBEL_PROVIDER; kill $(pidof opensm); sudo() { \"$@\"; }\n"
                     f"{commands}lab-model exceptions 0 none; lab-stack; lab-connect; "
                     "lab-perftest ib_write_bw -n 50", timeout=600)
    assert "mthca0 ib_arbel libarbel-" in report
    assert re.search(r"^ 65536 +50 ", report, re.M)
