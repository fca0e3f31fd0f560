# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The module under the kernel's own checkers: KUnit, a whole life on the debug kernel, sparse."""
import re
import subprocess

import pytest

from arbel_lab import kernels
from arbel_lab.build import KBUILD_FLAGS
from arbel_lab.common import BUILD
from stacks import on

SUITES = ["layouts", "records", "rings", "events", "numbers", "translations", "profile",
          "tavor-layouts", "ddr", "bridge", "tavor-events", "error-walk"]


@on("debug")
@pytest.mark.parametrize("suite", SUITES)
def test_kunit(lab, suite):
    results = lab.run("[ -e /sys/module/ib_arbel_test ] || "
                      "insmod $ARBEL_LAB_MODULES/ib_arbel_test.ko; "
                      f"cat /sys/kernel/debug/kunit/arbel-{suite}/results")
    totals = re.search(r"# Totals: pass:(\d+) fail:0 skip:0", results)
    assert totals and int(totals[1]) > 0, results


@on(long=["leaks"])
@pytest.mark.fresh
def test_load_traffic_and_unload_leave_nothing(lab):
    lab.run("lab-perftest ib_send_bw -e -s 5000 -n 20 && kill $(pidof opensm) && rmmod ib_arbel")
    stats = lab.model.ask("stats 0")
    assert [stats[key] for key in ("left_at_close", "icm_pages", "firmware_pages")] == ["0"] * 3
    # kmemleak reports an object that is 5 s old and has not changed between two scans.
    assert lab.run("cd /sys/kernel/debug; sleep 5; echo scan >kmemleak; echo scan >kmemleak; "
                   "cat kmemleak", timeout=300) == ""


def test_sparse_and_extra_warnings():
    result = subprocess.run(["make", "-s", "-j2", "module", "W=1", "C=1", *KBUILD_FLAGS,
                             "CF=-D__CHECK_ENDIAN__ -Wsparse-error",
                             f"KDIR={kernels.find('debug').kdir}", f"MODULE_DIR={BUILD}/sparse"],
                            text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert (result.returncode, result.stdout) == (0, "")
