# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Sorts the x86-64 instructions of a kernel module by what they are for."""
from __future__ import annotations

import re
import subprocess
from pathlib import Path

# The first that matches an instruction counts.
PURPOSES = {
    "calls and stack": r"^(call|ret|jmp|push|pop|endbr|nop)|%rsp",
    "tests and branches": r"^(cmp|test|j|cmov|set)",
    "byte swaps": r"^(bswap|rol)",
    "stores": r"\)$",
    "loads": r"^(?!lea).*\(",
    "arithmetic": r"",
}


def purposes(module: Path) -> dict[int, str]:
    """By offset in the section .text."""
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", "-j", ".text",
                                       module], text=True)
    return {int(offset, 16): next(name for name, pattern in PURPOSES.items()
                                  if re.search(pattern, text.strip()))
            for offset, text in re.findall(r"^ *([0-9a-f]+):\t([^#\n]*)", listing, re.M)}
