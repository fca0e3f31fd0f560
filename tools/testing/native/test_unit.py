# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs each native cmocka program, plain and under the sanitizers."""
import os
import re
import subprocess

import pytest

from arbel_lab import build
from arbel_lab.common import BUILD

SANITIZERS = {"plain": "", "asan": "address,undefined", "tsan": "thread"}
PROGRAMS = subprocess.check_output(["make", "-s", "-C", "/src/tools", "list-unit"],
                                   text=True).split()


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("variant", SANITIZERS)
def test_unit(variant, name):
    out = BUILD
    if SANITIZERS[variant]:
        out = BUILD / variant
        build.make("-C", "tools", f"O={out}", f"SANITIZE={SANITIZERS[variant]}", "unit")
    # TSan cannot live with the widest address randomisation.
    result = subprocess.run(["setarch", "-R", out / "tests/unit" / name], timeout=600, text=True,
                            env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"},
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
    assert re.search(r"^ok ", result.stdout, re.M), "no case ran"
    assert not re.search(r"^not ok|# SKIP", result.stdout, re.M), result.stdout
