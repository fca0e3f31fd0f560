# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Nothing holds up a reboot, and the next kernel finds the card reset."""
import re

import pytest

from arbel_lab.common import BUILD
from scenarios import command
from waiting import eventually

pytestmark = [pytest.mark.fresh, pytest.mark.lab(connect=False)]


def await_console(node, text):
    eventually(lambda: text in node.console.read_text(errors="replace"))


def start_traffic(lab):
    job = lab.nodes[0].start(command("traffic_that_never_ends"))
    eventually(lambda: "running" in job.stdout)


def jam_a_recovery(lab):
    lab.run("insmod $ARBEL_LAB_MODULES/ib_stuck_test.ko")
    lab.model.ask("fault 0 catastrophic")
    await_console(lab.nodes[0], "a consumer holds up the removal")


def test_a_stuck_recovery_does_not_hold_up_a_reboot(lab):
    jam_a_recovery(lab)
    lab.nodes[0].start("busybox reboot -nf")
    await_console(lab.nodes[0], "reboot: Restarting system")


@pytest.mark.long
def test_the_log_names_who_holds_up_a_recovery(lab):
    jam_a_recovery(lab)
    await_console(lab.nodes[0], " s for ib_stuck_test; unmount or disconnect")
    assert lab.run("cat /sys/bus/pci/devices/0000:01:00.0/state") == "stopping\n"
    assert "it reports an internal error" in lab.run(
        "devlink health diagnose pci/0000:01:00.0 reporter fw_fatal")
    lab.nodes[0].qmp("quit")


@pytest.mark.long
@pytest.mark.parametrize("prepare", [start_traffic, jam_a_recovery])
def test_kexec_into_stock(lab, prepare):
    """ib_mthca turns bus mastering on before it resets the card."""
    node = lab.nodes[0]
    # The lab gives ib_mthca zeroed memory, without which it crashes.
    lab.run(f"kexec --load /boot/vmlinuz-$(uname -r) --initrd {BUILD}/initramfs-stable-$(uname -r) "
            "--reuse-cmdline --append init_on_alloc=1")
    prepare(lab)
    resets = int(lab.model.ask("stats 0")["resets"])
    node.reboot("kexec --exec --no-ifdown --no-sync")

    assert lab.run("ls /sys/module | grep ^ib_ || true") == ""
    stats = lab.model.ask("stats 0")
    assert int(stats["resets"]) > resets
    assert [stats[key] for key in ("firmware_pages", "icm_pages", "eqs", "qps")] == ["0"] * 4
    report = lab.run("export ARBEL_PROVIDER=off; lab-load mthca && lab-stack && lab-connect && "
                     "lab-perftest ib_write_bw -n 50", timeout=600)
    assert " ib_mthca libmthca-" in report and re.search(r"^ 65536 +50 ", report, re.M)
