# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""When the provider takes a card, and when it leaves it to libmthca."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from arbel_lab.common import BUILD


def which(**environment):
    """The provider that serves, and the lines of warning."""
    result = subprocess.run([BUILD / "tests/which-provider"], env={**os.environ, **environment},
                            text=True, capture_output=True, timeout=60, check=True)
    return result.stdout.split("-")[0], result.stderr.splitlines()


@pytest.mark.parametrize("provider, values", [
    ("libmthca", ["off", "OFF", "0", "No", "false", "mthca", "libMTHCA", "stock"]),
    ("libarbel", ["", "on", "1", "Yes", "true", "ARBEL", "libarbel"])])
def test_the_variable_chooses(provider, values):
    for value in values:
        assert which(ARBEL_PROVIDER=value) == (provider, []), value


def test_an_unknown_value_gets_a_message():
    provider, [warning] = which(ARBEL_PROVIDER="mtcha")
    assert provider == "libarbel" and 'ARBEL_PROVIDER="mtcha"' in warning


@pytest.mark.parametrize("releases_on, patch", [(0, 9), (1, 0), (-1, 0)])
def test_another_release_of_libibverbs_is_declined(releases_on, patch, tmp_path):
    installed = next(Path("/usr/lib").glob("*/libibverbs.so.1")).resolve()
    stem, release, _ = installed.name.rsplit(".", 2)
    name = f"{stem}.{int(release) + releases_on}.{patch}"
    shutil.copy(installed, tmp_path / name)
    (tmp_path / "libibverbs.so.1").symlink_to(name)

    provider, warnings = which(LD_LIBRARY_PATH=str(tmp_path))
    if releases_on:
        assert provider == "libmthca" and len(warnings) == 1
        assert f"rdma-core {release}," in warnings[0] and name in warnings[0]
        assert which(LD_LIBRARY_PATH=str(tmp_path), ARBEL_PROVIDER="off") == ("libmthca", [])
    else:
        assert (provider, warnings) == ("libarbel", [])
