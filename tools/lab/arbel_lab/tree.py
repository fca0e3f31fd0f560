# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A kernel tree that the user has built: what the lab needs of it, and its form for a guest."""
from __future__ import annotations

import hashlib
import re
import subprocess
from pathlib import Path
from typing import Iterable

from .common import BUILD, LabError, locked, staged

# In the sysroot and in guests. The source is apart only for a tree that was built with O=.
MOUNT = Path("/run/kernel")
OBJECTS = MOUNT / "build"
SOURCE = MOUNT / "source"

IMAGE = "arch/x86/boot/bzImage"
_BUILT = (IMAGE, "Module.symvers", "modules.order", "include/config/kernel.release")
_NEEDED = """X86_64 CC_IS_GCC MODULES ACPI PCI SERIAL_8250_CONSOLE BLK_DEV_INITRD BINFMT_ELF
    BINFMT_SCRIPT FUTEX FILE_LOCKING UNIX98_PTYS PROC_FS SYSFS DEBUG_FS DEVTMPFS TMPFS OVERLAY_FS
    VIRTIO_PCI VIRTIO_CONSOLE NET_9P_VIRTIO 9P_FS UNIX INET INFINIBAND_USER_ACCESS
    INFINIBAND_USER_MAD INFINIBAND_ADDR_TRANS INFINIBAND_IPOIB""".split()


def mounts(name: str, also_needed: Iterable[str] = ()) -> dict[Path, Path]:
    """On the host: makes sure of the tree, and says what to show where in the sysroot."""
    folder = Path(name).expanduser().resolve()
    if not (folder / ".config").is_file():
        raise LabError(f"--kernel: {name} is neither one of the lab's kernels nor a folder with "
                       "a .config")
    enabled = set(re.findall(r"^CONFIG_(\w+)=[ym]$", (folder / ".config").read_text(), re.M))
    if missing := [f"CONFIG_{option}" for option in (*_NEEDED, *also_needed)
                   if option not in enabled]:
        raise LabError(f"--kernel: {name} lacks {', '.join(missing)}; set that and build it again")
    if "MODULE_SIG_FORCE" in enabled:
        raise LabError(f"--kernel: {name} would refuse our unsigned module; clear "
                       "CONFIG_MODULE_SIG_FORCE and build it again")
    for file in _BUILT:
        if not (folder / file).exists():
            raise LabError(f"--kernel: {name} has no {file}; run make there")
    source = (folder / "source").resolve()
    return {OBJECTS: folder, **({SOURCE: source} if source != folder and source.is_dir() else {})}


def release() -> str:
    return (OBJECTS / "include/config/kernel.release").read_text().strip()


def home() -> Path:
    """Inside the sysroot: a folder with the tree's lib/modules and "build", made if need be.

    Each build of the tree gets another, so nothing that was compiled for an earlier one is used.
    """
    times = [(OBJECTS / file).stat().st_mtime_ns for file in _BUILT]
    path = BUILD / "kernels" / f"tree-{hashlib.sha256(repr(times).encode()).hexdigest()[:12]}"
    with locked(path.with_suffix(".lock")):
        if not path.exists():
            with staged(path) as out:
                _link_modules(out)
                _redirect_make(out / "build")
    return path


def _link_modules(root: Path) -> None:
    modules = root / "lib/modules" / release()
    modules.mkdir(parents=True)
    for line in (OBJECTS / "modules.order").read_text().split():
        link = modules / "kernel" / Path(line).with_suffix(".ko")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(OBJECTS / Path(line).with_suffix(".ko"))
    for file in OBJECTS.glob("modules.*"):
        (modules / file.name).write_bytes(file.read_bytes())
    subprocess.run(["depmod", "--basedir", root, release()], check=True)


def _redirect_make(kdir: Path) -> None:
    """The Makefile of a tree built with O= names folders as the host has them."""
    kdir.mkdir()
    where = f"{SOURCE} O={OBJECTS}" if SOURCE.exists() else OBJECTS
    (kdir / "Makefile").write_text(f"modules:\n\t@$(MAKE) -C {where} $@\n")
