# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Makes the Debian sysroot, and adds packages and sources to it as commands come to need them."""
from __future__ import annotations

import contextlib
import getpass
import os
import platform
import re
import shutil
import subprocess
from typing import Iterator, Sequence

from . import sandbox
from .common import CACHE, LAB, SYSROOT, LabError, locked, say, staged, step

SUITE = "trixie"
OLD_SUITE = "bookworm"
BACKPORTS = f"{SUITE}-backports"

# Names what the sysroot holds. It is set aside while the sysroot changes, so a change that an
# interrupted run left behind is noticed.
_CONTENTS = SYSROOT / "var/lib/arbel-lab"
_SET_ASIDE = SYSROOT / "var/lib/arbel-lab.before"
_DPKG_BEFORE = "var/lib/arbel-lab.dpkg"     # dpkg's status file, from before the last change
_APT_OPTIONS = CACHE / "apt.conf"

_PINS = f"""\
Package: src:qemu src:seabios
Pin: release n={BACKPORTS}
Pin-Priority: 990

Package: *
Pin: release n={OLD_SUITE}
Pin-Priority: 100
"""

_DPKG_OPTIONS = "force-unsafe-io\n" + "".join(f"path-exclude={glob}\n" for glob in (
    "/usr/share/locale/*",
    *(f"*/modules/*/kernel/{unused}/*" for unused in (
        "sound", "drivers/gpu", "drivers/media", "drivers/net/wireless", "drivers/net/ethernet",
        "drivers/usb", "drivers/iio", "drivers/hid", "drivers/input", "drivers/staging",
        "drivers/comedi", "drivers/hwmon", "drivers/platform", "net/netfilter"))))


def _apt_options() -> str:
    """The host's ways of reaching its mirror, less its index files and what names its files."""
    dump = subprocess.run(["apt-config", "dump", "Acquire"], capture_output=True, text=True,
                          check=True).stdout
    own = re.compile(r"Acquire( |::(IndexTargets|Changelogs|cdrom|Compr|Gzip|Languages))|"
                     r'\S+ "/')
    return "\n".join([*(line for line in dump.splitlines() if not own.match(line)),
                      'Acquire::Languages "none";', 'APT::Install-Recommends "false";',
                      'APT::Sandbox::User "root";', ""])


def _require_host() -> None:
    if platform.machine() != "x86_64":
        raise LabError(f"the lab needs an x86-64 host, and this is {platform.machine()}")
    user = getpass.getuser()
    if os.getuid() and subprocess.run(["getsubids", user], capture_output=True).returncode:
        raise LabError(f"{user} has no subordinate IDs; as root, run: usermod --add-subuids "
                       f"100000-165535 --add-subgids 100000-165535 {user}")


def _bootstrap() -> None:
    _require_host()
    if SYSROOT.exists():
        shutil.rmtree(SYSROOT)
    with staged(SYSROOT) as root:
        # By way of tar, so that an ordinary user owns the result and can delete it.
        step(f"making the Debian {SUITE} sysroot in {SYSROOT}",
             ["bash", "-o", "pipefail", "-c",
              'mmdebstrap --variant=apt --include=ca-certificates,fakeroot --aptopt="$1" "$2" - |'
              ' tar -x --exclude="./dev/*" --no-same-owner -C "$3"',
              "-", _apt_options(), SUITE, str(root)])
        (root / "etc/apt/apt.conf.d/99mmdebstrap").unlink()
        (root / "etc/apt/apt.conf.d/99lab").symlink_to(f"/cache/{_APT_OPTIONS.name}")
        (root / "etc/apt/preferences.d/lab").write_text(_PINS)
        (root / "etc/dpkg/dpkg.cfg.d/lab").write_text(_DPKG_OPTIONS)
        (root / "etc/hosts").write_text("127.0.0.1 localhost\n192.0.2.1 node1\n192.0.2.2 node2\n")
        no_daemons = root / "usr/sbin/policy-rc.d"
        no_daemons.write_text("#!/bin/sh\nexit 101\n")
        no_daemons.chmod(0o755)
        for name in sandbox.MOUNT_POINTS:
            (root / name).mkdir(exist_ok=True)
    _CONTENTS.touch()


def _admin(what: str, argv: Sequence[str]) -> None:
    # An ordinary user's namespace has one user ID, and packages give files to others.
    step(what, sandbox.command(["fakeroot", *argv] if os.getuid() else argv, admin=True))


def online(what: str, argv: Sequence[str]) -> None:
    """Run a command in the sysroot whose apt reaches the mirror as the host's now does."""
    _APT_OPTIONS.touch(0o600)   # a proxy's address may hold a password
    _APT_OPTIONS.write_text(_apt_options())
    _admin(what, argv)


def package_sets(*names: str) -> list[str]:
    text = "".join((LAB / "packages" / name).read_text() for name in names)
    return re.sub("#.*", "", text).split()


def is_whole() -> bool:
    return _CONTENTS.exists()


def _contents() -> set[str]:
    return set(_CONTENTS.read_text().split())


def _undo_change() -> None:
    """Makes the sysroot whole again, if dpkg can. If not, the next command makes a new one."""
    try:
        _admin("undoing the install", ["/src/tools/lab/undo-install", f"/{_DPKG_BEFORE}"])
    except LabError as error:
        say(str(error))
        _SET_ASIDE.unlink()
    else:
        _SET_ASIDE.rename(_CONTENTS)


@contextlib.contextmanager
def _changing(added: set[str]) -> Iterator[None]:
    held = _contents()
    shutil.copy(SYSROOT / "var/lib/dpkg/status", SYSROOT / _DPKG_BEFORE)
    _CONTENTS.rename(_SET_ASIDE)
    try:
        yield
    except LabError:
        _undo_change()
        raise
    pending = _CONTENTS.with_suffix(".new")
    pending.write_text("\n".join(sorted(held | added)))
    pending.rename(_CONTENTS)
    _SET_ASIDE.unlink()


class Sysroot:
    """The sysroot, held for changes."""

    def __init__(self) -> None:
        self._updated = False
        if not is_whole() and _SET_ASIDE.exists():
            _undo_change()
        if not is_whole():
            _bootstrap()

    def _update(self, suite: str | None = None) -> None:
        """Fetch the package lists, with the old suite's only for the kernel that needs it."""
        if self._updated:
            return
        mirror = (SYSROOT / "etc/apt/sources.list").read_text().split(f" {SUITE} ")[0][len("deb "):]
        (SYSROOT / "etc/apt/sources.list.d/lab.list").write_text(
            f"deb {mirror} {BACKPORTS} main\ndeb-src {mirror} {SUITE} main\n" +
            (f"deb {mirror} {OLD_SUITE} main\n" if suite == OLD_SUITE else ""))
        online("fetching the package lists", ["apt-get", "update", "--error-on=any"])
        self._updated = True

    def install(self, packages: Sequence[str], suite: str | None = None) -> None:
        wanted = set(packages) - _contents()
        if not wanted:
            return
        self._update()
        # A kernel from backports must not take linux-source and linux-libc-dev along, and a
        # misspelt name must not be tried as a regular expression.
        apt = ["apt-get", "-y", "--no-remove", "-o", "APT::Get::Upgrade-By-Source-Package=false",
               "-o", "APT::Cmd::Pattern-Only=true", *(["-t", suite] if suite else []),
               "install", *sorted(wanted)]
        names = ", ".join(sorted(wanted)) if len(wanted) < 4 else f"{len(wanted)} packages"
        # Downloading first leaves nothing to undo after a wrong name or a network failure.
        _admin(f"downloading {names}", [*apt, "--download-only"])
        with _changing(wanted):
            _admin(f"installing {names}", ["sh", "-c", '"$@" && apt-get clean', "-", *apt])

    def install_sets(self, *names: str) -> None:
        self.install(package_sets(*names))

    def unpack_source(self, package: str) -> None:
        """Put a Debian source package in /usr/src/PACKAGE."""
        if (SYSROOT / "usr/src" / package).exists():
            return
        self.install(["dpkg-dev"])
        self._update()
        _admin(f"fetching the {package} source from the mirror",
               ["sh", "-ec", 'cd /tmp; apt-get source --download-only "$1"; to=/usr/src/$1;'
                ' rm -rf "$to.partial"; dpkg-source --no-copy -x ./*.dsc "$to.partial";'
                ' mv "$to.partial" "$to"', "-", package])

    def current_kernel(self, suite: str) -> str:
        """The release, as in "uname -r", that the suite's meta-package now stands for."""
        self._update(suite)
        meta = "linux-headers-amd64" + ("" if suite == SUITE else f"/{suite}")
        depends = subprocess.run(sandbox.command(["apt-cache", "depends", meta]),
                                 capture_output=True, text=True).stdout
        found = re.search(r"Depends: linux-headers-(\S+)", depends)
        if not found:
            raise LabError(f"the mirror has no linux-headers-amd64 for {suite}; try again later")
        return found[1]


@contextlib.contextmanager
def held() -> Iterator[Sysroot]:
    with locked(CACHE / "sysroot.lock"):
        yield Sysroot()
