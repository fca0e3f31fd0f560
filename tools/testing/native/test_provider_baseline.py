# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The provider's native tests again, on the variant for CPUs without AVX2."""
import os
import subprocess

import pytest

from arbel_lab.common import BUILD


@pytest.mark.parametrize("name", ["poll", "cq", "post"])
def test_provider_without_avx2(name):
    result = subprocess.run([BUILD / f"tests/unit/provider_{name}"], text=True, timeout=600,
                            env={**os.environ, "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"},
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
