# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What an arm64 guest runs: Debian's packages for that CPU, unpacked but never executed here."""
from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Sequence

from . import sysroot
from .common import CACHE, inside, locked, staged

COMPILER = "aarch64-linux-gnu-gcc"


def _packages(added: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*sysroot.package_sets("arm64-guest"), *sorted(added)]))


def root(added: Sequence[str] = ()) -> Path:
    """The guest's files, which are also what its programs are compiled against."""
    packages = " ".join(_packages(added))
    return CACHE / f"arm64-{hashlib.sha256(packages.encode()).hexdigest()[:12]}"


def _unpack(home: Path, what: str, *arguments: str) -> None:
    with locked(home.with_suffix(".lock")):
        if not home.exists():
            with staged(home) as out:
                sysroot.online(f"unpacking {what}",
                               ["/src/tools/lab/unpack-arm64", inside(out), *arguments])


def provide_root(added: Sequence[str] = ()) -> None:
    """On the host: each list of added packages gets files of its own."""
    _unpack(root(added), "the arm64 guest's packages", "root", *_packages(added))


def provide(home: Path, flavour: str) -> None:
    """On the host: puts a kernel in `home`, with the rest that its guest needs, unless cached."""
    with sysroot.held() as held:
        held.install_sets("arm64")
    provide_root()
    _unpack(home, f"the {flavour} kernel", "kernel", flavour)
