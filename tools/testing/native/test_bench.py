# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Each benchmark runs and gives right results. Its times are not judged here."""
import runpy
import subprocess
from xml.etree import ElementTree

import pytest

from arbel_lab.common import BUILD, TOP

NAMES = sorted(path.parent.name for path in TOP.glob("tools/bench/*/build.mk")
               if not path.with_name("run").exists())


@pytest.mark.parametrize("name", NAMES)
def test_benchmark_runs(name):
    result = subprocess.run([BUILD / "bench" / name, "--quick"], text=True, capture_output=True,
                            timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert any(line.endswith((" met", " missed")) for line in result.stdout.splitlines())


def test_resident_memory_follows_the_live_queues():
    """Unlike times, these figures are the same on every run."""
    rows = subprocess.check_output([BUILD / "bench/datapath", "--only", "resident"], text=True,
                                   timeout=600).splitlines()
    assert len(rows) == 3 and all(row.endswith(" met") for row in rows), rows


def test_tavor_mode_rings_no_more_doorbells_than_stock():
    rows = subprocess.check_output([BUILD / "bench/datapath", "--only", "doorbells"], text=True,
                                   timeout=600).splitlines()
    assert rows and all(row.endswith(" met") for row in rows), rows


def test_chart_shows_the_timed_goals_at_batch_16():
    draw = runpy.run_path(TOP / "tools/bench/run")["draw"]
    chart = ElementTree.fromstring(draw([
        "a <b>  batch  1  stock  30.00  ours   5.00 ns     6.00x  goal    4x  met",
        "a <b>  batch 16  stock  12.00  ours   1.50 ns     8.00x  goal   10x  missed",
        "count  batch 16  stock 100.00  ours  20.00 instr  5.00x  goal  3.5x  met",
    ]))
    assert [node.text for node in chart if node.text][-3:] == ["a <b>", "12.0", "1.5 (8.0x)"]
