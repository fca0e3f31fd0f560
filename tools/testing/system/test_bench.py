# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmarks that need a guest run to their end. Their times are not judged here."""
import subprocess

import pytest

from arbel_lab.common import TOP


@pytest.mark.long
def test_guest_benchmark_runs():
    report = subprocess.check_output(["python3", TOP / "tools/bench/guest/compare.py", "--quick"],
                                     text=True, timeout=1800)
    assert report.rstrip().endswith((" met", " missed"))


@pytest.mark.long
@pytest.mark.fresh
@pytest.mark.lab(driver="none")
def test_probe_benchmark_runs(lab):
    report = lab.run("python3 tools/bench/probe/probe_time.py --quick")
    assert report.rstrip().endswith((" met", " missed"))
