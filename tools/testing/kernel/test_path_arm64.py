# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Compiles the module for arm64, whose memory is weakly ordered, with 64 KiB pages."""
import hashlib
import subprocess

import pytest

from arbel_lab import build
from arbel_lab.common import BUILD, CACHE, TOP, locked, staged

PREPARE = TOP / "tools/testing/kernel/prepare-arm64"


def kernel_tree():
    tree = CACHE / "kernels" / f"arm64-{hashlib.sha256(PREPARE.read_bytes()).hexdigest()[:12]}"
    with locked(tree.with_suffix(".lock")):
        if not tree.exists():
            with staged(tree) as out:
                subprocess.run([PREPARE, out], check=True)
    return tree


@pytest.mark.long
def test_module_compiles_for_arm64():
    out = BUILD / "modules/arm64"
    # No kernel is built, so its symbols are not known.
    build.make("module", f"KDIR={kernel_tree()}", f"MODULE_DIR={out}", "ARCH=arm64",
               "CROSS_COMPILE=aarch64-linux-gnu-", "KBUILD_MODPOST_WARN=1")
    code = subprocess.check_output(["aarch64-linux-gnu-objdump", "-d", out / "ib_arbel.ko"],
                                   text=True)
    assert "elf64-littleaarch64" in code
    # What dma_rmb() and dma_wmb() become.
    assert "dmb\toshld" in code and "dmb\toshst" in code
