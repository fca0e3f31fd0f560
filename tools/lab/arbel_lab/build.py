# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Brings the lab's build of the checkout up to date. Runs inside the sysroot."""
from __future__ import annotations

import functools
import os
import subprocess
import sys

from . import kernels
from .common import BUILD, LabError, locked

# Debug information would slow the build, and each load in a guest.
KBUILD_FLAGS = ("KCFLAGS=-Werror -g0", "CONFIG_DEBUG_INFO_BTF_MODULES=")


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


def modules(kernel: str) -> None:
    """The driver and the test modules."""
    make("module", "TESTS=1", *KBUILD_FLAGS, f"KDIR={kernels.find(kernel).kdir}",
         f"MODULE_DIR={BUILD / 'modules' / kernel}")
