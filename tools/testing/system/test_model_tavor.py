# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The model's Tavor mode, as the stock pair sees it."""
import pytest

import verbs_cases
from stacks import on

DEVICE = "/sys/class/infiniband/mthca0/device"


@on(long=["compat-stock"])
@pytest.mark.parametrize("program", ["pattern", "completions", "classic", "modern"])
def test_stock_pair_passes_our_verbs_programs(lab, program):
    verbs_cases.run(lab, program)


@on(long=["compat-stock", "tavor-lean-stock"])
def test_translations_go_through_bar4_unless_it_is_hidden(lab):
    start, end = (int(word, 16) for word in lab.run(f"sed -n 5p {DEVICE}/resource").split()[:2])
    hidden = lab.model.ask("get 0 ddr")["ddr"] == "hidden"
    assert end - start == (0 if hidden else (128 << 20) - 1)
    assert (lab.model.ask("stats 0")["cmd.WRITE_MTT"] != "0") == hidden


# Whatever a card does must suit the driver that has run on it.
@on(long=["tavor-lean-stock"])
@pytest.mark.parametrize("switches", [
    "error_entries=doorbell arm_fired=remembered disarm_armed=disarms",
    "error_entries=receive intx_overtakes=on",
])
def test_stock_pair_is_right_under_each_answer(lab, switches):
    settings = [switch.split("=") for switch in switches.split()]
    for name, value in settings:
        lab.model.ask(f"set 0 {name} {value}")
    verbs_cases.run(lab, "completions")
    for name, _ in settings:
        lab.model.ask(f"set 0 {name} default")


@pytest.mark.long
@pytest.mark.lab(driver="none", chip="compat", switches=("ddr_mib=64",))
def test_stock_driver_needs_128_mib_or_smaller_tables(lab):
    assert lab.nodes[0].run("lab-load mthca", check=False).status
    assert "won't fit in 0x3a00000 bytes" in lab.run("dmesg")
    lab.run("rmmod ib_mthca && lab-load mthca num_mtt=131072 fmr_reserved_mtts=1024 && lab-connect")
