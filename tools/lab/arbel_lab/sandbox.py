# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Enters the sysroot with bubblewrap. The checkout is /src in there, and the cache /cache."""
from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Mapping, Sequence

from .common import CACHE, SYSROOT, TOP, LabError

MOUNT_POINTS = ("src", "cache", "share", "dev", "proc", "sys")
OUTPUTS = Path("/run/outputs")      # files of the host that the lab was asked to write
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"

# Guests get these too.
ENVIRONMENT = {
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "PATH": f"/src/build/lab/bin:/src/tools/lab/guest:{SYSTEM_PATH}",
    "PKG_CONFIG_PATH": "/src/build/lab/lib/pkgconfig",
    "PYTHONPATH": "/src/tools/lab",
    "RDMA_CORE_SRC": "/usr/src/rdma-core",
}
_PASSED_ON = ("TERM", "CI", "http_proxy", "https_proxy", "no_proxy")
_CARRIER = "ARBEL_LAB_VARIABLES"    # holds the user's, which must not reach the lab's own build


def command(argv: Sequence[str], *, admin: bool = False, share: Path | None = None,
            outputs: Mapping[str, Path] | None = None,
            readable: Mapping[Path, Path] | None = None,
            variables: Mapping[str, str] | None = None) -> list[str]:
    """The command line that runs argv in the sysroot. Only `admin` may change it or go online.

    All processes in there die with the first one, or with the caller.
    """
    line = ["bwrap", "--die-with-parent", "--unshare-pid", "--unshare-ipc",
            "--bind" if admin else "--ro-bind", str(SYSROOT), "/",
            "--dev", "/dev", "--dev-bind-try", "/dev/kvm", "/dev/kvm", "--proc", "/proc",
            "--ro-bind", "/sys", "/sys", "--perms", "1777", "--tmpfs", "/tmp",
            "--tmpfs", "/var/tmp", "--tmpfs", "/run",
            "--bind", str(TOP), "/src", "--bind", str(CACHE), "/cache", "--chdir", "/src"]
    if os.getuid():
        line += ["--unshare-user", "--uid", "0", "--gid", "0"]
    if share:
        line += ["--bind", str(share), "/share"]
    for name, path in (outputs or {}).items():
        line += ["--bind", str(path), str(OUTPUTS / name)]
    for mount, path in (readable or {}).items():
        line += ["--ro-bind", str(path), str(mount)]

    env = {**ENVIRONMENT, "ARBEL_LAB_CACHE": "/cache", "PYTHONDONTWRITEBYTECODE": "1"}
    env.update({name: os.environ[name] for name in _PASSED_ON if name in os.environ})
    if variables:
        env[_CARRIER] = json.dumps(variables)
    if admin:
        for file in "/etc/resolv.conf", "/etc/hosts":
            line += ["--ro-bind-try", file, file]
        env.update(DEBIAN_FRONTEND="noninteractive", INITRD="No", FAKEROOTDONTTRYCHOWN="1")
    else:
        line.append("--unshare-net")
        env.update(PATH=f"/usr/lib/ccache:{env['PATH']}", CCACHE_DIR="/cache/ccache",
                   CCACHE_MAXSIZE="2G")
    return [*line, "env", "-i", *(f"{name}={value}" for name, value in env.items()), *argv]


def take_variables() -> dict[str, str]:
    """Inside the sysroot: the `variables` that command() was given."""
    return dict(json.loads(os.environ.pop(_CARRIER, "{}")))


def host_file(option: str, name: str, share: Path | None) -> Path:
    """Makes sure of a file on the host. It may also be named as the lab sees it."""
    path = Path(name).expanduser()
    for mount, folder in ("/share", share), ("/src", None if Path("/src").exists() else TOP):
        if folder and path.is_relative_to(mount):
            path = folder / path.relative_to(mount)
            break
    try:
        if not path.is_fifo():
            path.open("a").close()
    except OSError as error:
        raise LabError(f"--{option}: cannot write {name}: {error.strerror}") from None
    return path.resolve()


def require_namespaces() -> None:
    probe = subprocess.run(["bwrap", "--ro-bind", "/", "/", "--unshare-pid", "--proc", "/proc",
                            "true"], capture_output=True, text=True)
    if probe.returncode:
        raise LabError(f"{probe.stderr.strip()}; allow user namespaces (on Ubuntu: sysctl "
                       "kernel.apparmor_restrict_unprivileged_userns=0) or run as root")
