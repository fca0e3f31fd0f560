# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The model's firmware and its faults, under drivers that we did not write: ib_mthca and iPXE."""
import subprocess

import pytest

from arbel_lab import qemu
from waiting import eventually

pytestmark = [pytest.mark.long, pytest.mark.lab(driver="mthca", provider="mthca")]
unconnected = pytest.mark.lab(connect=False)
HELD = ("qps", "srqs", "cqs", "eqs", "regions", "mtts", "icm_pages", "aux_pages", "firmware_pages")


def figure(lab, name):
    return int(lab.model.ask("stats 0")[name])


def reload(lab, *params):
    lab.run(f"rmmod ib_mthca && lab-load mthca {' '.join(params)}")


@unconnected
def test_unload_gives_everything_back(lab):
    lab.run("rmmod ib_mthca")
    stats = lab.model.ask("stats 0")
    assert stats["state"] == "cold"
    assert {name: stats[name] for name in (*HELD, "left_at_close") if stats[name] != "0"} == {}
    lab.load()


@unconnected
def test_commands_come_by_doorbell(lab):
    reload(lab, "fw_cmd_doorbell=1")
    before = figure(lab, "commands_by_doorbell")
    assert "MODEL_25218" in lab.run("ibv_devinfo")
    assert figure(lab, "commands_by_doorbell") > before
    reload(lab)


@unconnected
def test_dead_vectors_make_mthca_fall_back_to_intx(lab):
    lab.run("rmmod ib_mthca")
    lab.model.ask("set 0 dead_vectors 0xffffffff")
    lab.load()
    assert figure(lab, "intx") > 0
    lab.model.ask("set 0 dead_vectors 0")
    reload(lab)


@unconnected
def test_mthca_understands_forged_events(lab):
    lab.model.ask("fault 0 event 0x14 0x3ff")
    eventually(lambda: "bogus SRQ 000003ff" in lab.run("dmesg"))
    lab.model.ask(f"fault 0 eq-overflow {lab.model.ask('eqs 0')['async']}")
    eventually(lambda: "EQ overrun on EQN" in lab.run("dmesg"))
    reload(lab)


@pytest.mark.fresh
@pytest.mark.parametrize("switches", [
    "arm_sn=next arm_first_sn=one arm_source=record cq_compare=full cq_consumer=fresh",
    "arm_source=late arm_pending=all tpt_cache=off cmd_us=200",
], ids=["strict", "slow"])
def test_stock_pair_is_right_under_the_unknowns(lab, switches):
    for switch in switches.split():
        lab.model.ask(f"set 0 {switch.replace('=', ' ')}")
    events = figure(lab, "vector.0")
    lab.run("lab-perftest ibv_rc_pingpong -e -n 100")
    assert figure(lab, "vector.0") > events


@pytest.mark.fresh
@pytest.mark.lab(nodes=2, peer_driver="absent", connect=False)
def test_ipxe_opens_and_closes_the_card(lab, tmp_path):
    script = tmp_path / "script"
    script.write_text("#!ipxe\nifopen net0 && ifclose net0 && ifopen net0 && ifstat\nreboot\n")
    lab.model.ask("exceptions 1 ipxe")
    console = subprocess.run([*qemu.machine(lab.options, lab.model, 2), "-nographic", "-serial",
                              "stdio", "-kernel", "/usr/lib/ipxe/ipxe.lkrn", "-initrd", script],
                             stdin=subprocess.DEVNULL, capture_output=True, text=True,
                             errors="replace", timeout=300, check=True).stdout
    assert "using mt25218" in console and "[open]" in console, console
    assert int(lab.model.ask("stats 1")["cmd.CLOSE_HCA"]) > 0
