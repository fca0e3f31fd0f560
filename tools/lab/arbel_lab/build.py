# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Brings the lab's build of the checkout up to date. Runs inside the sysroot."""
from __future__ import annotations

import functools
import os
import subprocess
import sys

from . import arm64, kernels
from .common import BUILD, LabError, locked
from .options import Options

ARM64 = BUILD / "arm64"     # an arm64 guest sees these programs in place of the host's

# Debug information would slow the build, and each load in a guest.
_NO_BTF = "CONFIG_DEBUG_INFO_BTF_MODULES="
KBUILD_FLAGS = ("KCFLAGS=-Werror -g0", _NO_BTF)


@functools.lru_cache(maxsize=None)
def make(*arguments: str) -> None:
    """Run the top Makefile, once for each list of arguments in a process's life."""
    with locked(BUILD / "lock"):
        if subprocess.run(["make", "-s", f"-j{len(os.sched_getaffinity(0))}", f"O={BUILD}",
                           "WERROR=1", *arguments], cwd="/src", stdin=subprocess.DEVNULL,
                          stdout=sys.stderr).returncode:
            raise LabError(f"the build failed: make {' '.join(arguments)}")


def programs() -> None:
    make("programs")


def modules(name: str) -> None:
    """The driver, and for the lab's own kernels the test modules, with no warning allowed."""
    kernel = kernels.find(name)
    settings = ("KCFLAGS=-g0", _NO_BTF) if name == kernels.TREE else ("TESTS=1", *KBUILD_FLAGS)
    make("module", *settings, f"KDIR={kernel.kdir}",
         f"MODULE_DIR={BUILD / 'modules' / kernel.name}")


def guests(options: Options) -> None:
    """What a lab's guests need beyond programs()."""
    for name in options.kernels():
        modules(name)
        if kernels.is_arm64(name):
            make("-C", "tools", f"O={ARM64}", f"CC={arm64.COMPILER} --sysroot={arm64.root()}",
                 "guest")
