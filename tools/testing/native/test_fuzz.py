# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs each libFuzzer target from a fixed seed, under ASan and UBSan."""
import re
import subprocess

import pytest

from arbel_lab import build
from arbel_lab.common import BUILD, TOP

OUT = BUILD / "fuzz"
TARGETS = sorted(path.stem for path in (TOP / "tools/testing/native/fuzz").glob("*.c"))
TARGETS.append("path-tavor")


# The short run stops at a count too, so that a fast machine tries no more than a slow one could.
@pytest.mark.parametrize("seconds, runs", [(3, 2000), pytest.param(60, -1, marks=pytest.mark.long)],
                         ids=["short", "long"])
@pytest.mark.parametrize("name", TARGETS)
def test_fuzz(name, seconds, runs):
    build.make("-C", "tools", f"O={OUT}", "CC=clang", "CFLAGS=-O1 -g",
               "SANITIZE=address,undefined,fuzzer-no-link", "fuzz")
    # An input that fails is kept in OUT; give its path to the program to see it again.
    result = subprocess.run(["setarch", "-R", OUT / "fuzz" / name, "-seed=1", "-len_control=0",
                             "-max_len=1024", f"-max_total_time={seconds}", "-timeout=60",
                             f"-runs={runs}", f"-artifact_prefix={OUT}/{name}-"],
                            text=True, errors="replace", timeout=600,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout[-8000:]
    assert re.search(r"^Done [1-9]\d* runs", result.stdout, re.M), result.stdout[-8000:]
