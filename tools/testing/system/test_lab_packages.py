# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Adding packages to a copy of the sysroot, with the real apt and dpkg and a mirror of our own."""
import shlex
import shutil

import pytest

from arbel_lab import sysroot
from arbel_lab.common import LAB, LabError
from installation import SHARE, System

pytestmark = pytest.mark.long

MIRROR = r"""
mkdir /mirror; cd /mirror
package() {
    mkdir -p $1/DEBIAN $1/usr/added; touch $1/usr/added/$1
    printf 'Package: %s\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n%s\n' \
        $1 "$2" >$1/DEBIAN/control
    for script in $3; do
        printf '#!/bin/sh\nexit 1\n' >$1/DEBIAN/$script; chmod +x $1/DEBIAN/$script
    done
    dpkg-deb --build $1
}
package good
package other
package broken 'Depends: good' 'postinst prerm postrm'
package rival 'Conflicts: opensm'
dpkg-scanpackages . >Packages
echo 'deb [trusted=yes] file:/mirror ./' >/etc/apt/sources.list
rm -f /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/99lab
echo 'APT::Sandbox::User "root";' >/etc/apt/apt.conf.d/99test
apt-get update
"""


@pytest.fixture
def system(monkeypatch):
    """Points the lab at the copy. Its own notes go straight to the overlay's upper folder."""
    def admin(what, argv):
        try:
            system.run(shlex.join(argv))
        except AssertionError as error:
            raise LabError(f"{what} failed: {error}") from None

    SHARE.mkdir(exist_ok=True)
    system = System()
    system.run(MIRROR + "touch /var/lib/dpkg/status; echo gcc >/var/lib/arbel-lab")
    root = system.home / "changes"
    (root / "src/tools/lab").mkdir(parents=True)
    shutil.copy(LAB / "undo-install", root / "src/tools/lab")
    for name in "_CONTENTS", "_SET_ASIDE":
        monkeypatch.setattr(sysroot, name, root / "var/lib" / getattr(sysroot, name).name)
    monkeypatch.setattr(sysroot, "SYSROOT", root)
    monkeypatch.setattr(sysroot, "_admin", admin)
    monkeypatch.setattr(sysroot, "_bootstrap", lambda: pytest.fail("the sysroot was given up"))
    monkeypatch.setattr(sysroot.Sysroot, "_update", lambda self: None)
    return system


def state(system):
    return system.run("dpkg --list; ls /usr; cat /var/lib/arbel-lab")


def test_a_failed_install_changes_nothing(system):
    before = state(system)
    for name, cause in (("goo.", "Unable to locate package goo."), ("rival", "remove is disabled"),
                        ("broken", "post-installation script")):
        with pytest.raises(LabError, match=cause):
            sysroot.Sysroot().install(["other", name])
        assert state(system) == before
    sysroot.Sysroot().install(["good"])
    assert system.run("ls /usr/added; cat /var/lib/arbel-lab") == "good\ngcc\ngood"


def test_an_interrupted_install_is_undone_by_the_next_command(system):
    before = state(system)
    with pytest.raises(KeyboardInterrupt), sysroot._changing({"good"}):
        system.run("dpkg --unpack /mirror/good.deb")
        raise KeyboardInterrupt
    assert not sysroot.is_whole()
    sysroot.Sysroot()
    assert state(system) == before
