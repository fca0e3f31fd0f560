# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A probe that fails ends with a line that names the cause, and something to try."""
import pytest

from scenarios import within
from waiting import eventually

ADDRESS = "0000:01:00.0"
DRIVER = "/sys/bus/pci/drivers/ib_arbel"
BIND = f"dmesg --clear; ! echo {ADDRESS} >{DRIVER}/bind && dmesg --notime"


@pytest.fixture
def unbound(lab):
    lab.run(f"echo {ADDRESS} >{DRIVER}/unbind")
    yield
    lab.model.ask("fault 0 clear")
    lab.model.ask("set 0 intapin default")
    lab.run(f"echo 1 >/sys/module/ib_arbel/parameters/msi_x; echo {ADDRESS} >{DRIVER}/bind")


@pytest.mark.parametrize("where", [within("stable")])
def test_a_refused_command(lab, where, unbound):
    lab.model.ask("fault 0 command QUERY_FW every fail")
    assert "-EIO; power the machine off and on, try stock_behaviour=1" in lab.run(BIND)


@pytest.mark.parametrize("where", [within("stable")])
def test_interrupts_that_never_arrive(lab, where, unbound):
    """The wire moves once the driver has learnt where it is."""
    def asked():
        return lab.model.ask("stats 0")["cmd.QUERY_ADAPTER"]

    before = asked()
    lab.model.ask("fault 0 command QUERY_ADAPTER 1 slow 3000")
    lab.model.ask("expect 0 all")
    probe = lab.nodes[0].start(f"echo 0 >/sys/module/ib_arbel/parameters/msi_x; {BIND}")
    eventually(lambda: asked() != before)
    lab.model.ask("set 0 intapin 21")
    log = lab.nodes[0].wait(probe).stdout
    lab.model.ask("expect 0 none")
    assert "its interrupts do not reach the host" in log and "firmware command" not in log
    assert "routing is at fault, so try another slot" in log


@pytest.mark.parametrize("where", [within("stable")])
@pytest.mark.fresh
def test_a_card_that_reads_as_all_ones(lab, where):
    lab.run(f"echo {ADDRESS} >{DRIVER}/unbind")
    lab.model.ask("fault 0 remove")
    assert "reads as all ones; power the machine off, and reseat the card" in lab.run(BIND)


@pytest.mark.long
@pytest.mark.lab(driver="none", kernel_args=(f"pci=resource_alignment=40@{ADDRESS}",))
def test_bars_for_which_the_host_has_no_room(lab):
    log = lab.run("modprobe ib_uverbs; insmod $ARBEL_LAB_MODULES/ib_arbel.ko; dmesg")
    assert "BAR0 or BAR2 has no address; boot with pci=realloc" in log
    assert "the host has given BAR0 no address" in lab.run("arbelctl status")
