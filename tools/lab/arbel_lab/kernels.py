# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The guests' kernels: Debian's, two built here with the kernel's checkers on, and the user's."""
from __future__ import annotations

import dataclasses
import hashlib
import re
from pathlib import Path

from . import arm64, sandbox, sysroot, tree
from .common import CACHE, LAB, SYSROOT, LabError, inside, locked, staged, step

_SUITES = {"stable": sysroot.SUITE, "oldest": sysroot.OLD_SUITE, "newest": sysroot.BACKPORTS}
_CONFIGS = {"debug": ["debug", "devlink"], "storage": ["debug", "storage"]}
_ARM64 = ("arm64", "arm64-16k")     # Debian's names for them
NAMES = (*_SUITES, *_CONFIGS, *_ARM64)
TREE = "tree"                       # the name of whichever the user has built
CHECKPATCH = CACHE / "kernel-scripts/checkpatch.pl"


@dataclasses.dataclass
class Kernel:
    """An installed kernel, with paths as seen inside the sysroot."""

    name: str
    release: str
    image: Path
    kdir: Path
    module_root: Path
    root: Path = SYSROOT    # the guest's other files


def _home(name: str) -> Path:
    """Where a kernel is cached. One that we build is known by its configuration."""
    if name in _CONFIGS:
        text = "".join((LAB / "configs" / part).read_text() for part in _CONFIGS[name])
        options = "\n".join(sorted(re.findall(r"^(?:# )?CONFIG_.*", text, re.M)))
        name += "-" + hashlib.sha256(options.encode()).hexdigest()[:12]
    return CACHE / "kernels" / name


def _install(name: str) -> None:
    note = SYSROOT / "var/lib" / f"arbel-lab-kernel-{name}"
    with sysroot.held() as root:
        if note.exists():
            return
        suite = _SUITES[name]
        release = root.current_kernel(suite)
        root.install([f"linux-image-{release}", f"linux-headers-{release}"],
                     suite if suite == sysroot.BACKPORTS else None)
        # An emulated CPU needs seconds to unpack a kernel; QEMU boots the bare ELF file too.
        step(f"unpacking the {name} kernel",
             sandbox.command(["/src/tools/lab/unpack-kernel", release], admin=True))
        note.with_suffix(".new").write_text(release)
        note.with_suffix(".new").rename(note)


def _build(name: str) -> None:
    home = _home(name)
    with locked(home.with_suffix(".lock")):
        if home.exists():
            return
        with sysroot.held() as root:
            root.install_sets("kernel")
        with staged(home) as out:
            step(f"building the {name} kernel (once; it takes several minutes)", sandbox.command(
                ["env", "CCACHE_DISABLE=1", "/src/tools/lab/build-kernel", inside(out),
                 *(f"/src/tools/lab/configs/{part}" for part in _CONFIGS[name])]))


def provide(name: str) -> None:
    """On the host: install or build the kernel, unless it is cached."""
    if name in _SUITES:
        _install(name)
    elif name in _CONFIGS:
        _build(name)
    elif name in _ARM64:
        arm64.provide(_home(name), name)


def is_arm64(name: str) -> bool:
    return name in _ARM64


def provide_checkpatch() -> None:
    """On the host: take the script and its word lists from the kernel's source, unless cached."""
    with locked(CHECKPATCH.parent.with_suffix(".lock")):
        if CHECKPATCH.exists():
            return
        with sysroot.held() as root:
            root.install(["linux-source", "xz-utils"])
        with staged(CHECKPATCH.parent) as out:
            step("unpacking checkpatch", sandbox.command(
                ["sh", "-c", 'tar -xf /usr/src/linux-source-*.tar.xz -C "$0" --strip-components=2 '
                 "--wildcards '*/scripts/*checkpatch*' '*/scripts/spelling.txt'", inside(out)]))


def find(name: str) -> Kernel:
    """Inside the sysroot: look up a kernel that provide() has made."""
    if name == TREE:
        home = tree.home()
        return Kernel(home.name, tree.release(), tree.OBJECTS / tree.IMAGE, home / "build", home)
    try:
        if name in _SUITES:
            release = Path(f"/var/lib/arbel-lab-kernel-{name}").read_text()
            return Kernel(name, release, Path(f"/boot/vmlinux-{release}"),
                          Path(f"/usr/src/linux-headers-{release}"), Path("/"))
        home = _home(name)
        release = next((home / "lib/modules").iterdir()).name
        if name in _ARM64:
            return Kernel(name, release, home / "Image", home / "build", home, arm64.root())
        return Kernel(name, release, home / "bzImage", home / "build", home)
    except FileNotFoundError:
        raise LabError(f"the {name} kernel is not set up; run: make check-all, or lab run with it")
