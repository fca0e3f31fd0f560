# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A build that lacks something says what it is."""
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from arbel_lab import kernels
from arbel_lab.common import TOP

ALMALINUX = 'ID="almalinux"\nID_LIKE="rhel centos fedora"\n'


def shell(command, folder, release=""):
    """With `release` for /etc/os-release, and the programs in `folder` first in the path."""
    argv = ["sh", "-c", f'unset MAKEFLAGS MAKELEVEL; PATH={folder}:$PATH; {command}']
    if release:
        (folder / "os-release").write_text(release)
        argv = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                f'mount --bind {folder}/os-release /etc/os-release && exec "$@"', "-", *argv]
    return subprocess.run(argv, cwd=TOP, text=True, capture_output=True)


def assert_stops_with(line, result):
    ours = [text for text in result.stderr.splitlines() if not re.match(r"make\S*: \*\*\*", text)]
    assert result.returncode and len(ours) == 1 and line in ours[0], result.stderr


def add_program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


@pytest.mark.parametrize("arguments, line", [
    ("module KDIR=/nowhere", "no kernel headers in /nowhere: install linux-headers-"),
    ("RDMA_CORE_SRC=/nowhere", "RDMA_CORE_SRC=/nowhere has no libibverbs/driver.h"),
    ("PKG_CONFIG_LIBDIR=/nowhere", "as root, run: apt-get install libnl-3-dev"),
    ("module O='/tmp/a b'", "cannot build in a path with a space"),
    ("install PREFIX=here DESTDIR=/tmp/unused", "PREFIX must be an absolute path"),
    ("install LIBDIR=lib64 DESTDIR=/tmp/unused", "LIBDIR must be an absolute path"),
])
def test_make_stops_with_one_line(tmp_path, arguments, line):
    assert_stops_with(line, shell(f"make O={tmp_path} {arguments}", tmp_path))


@pytest.mark.parametrize("arguments, line", [
    ("module KDIR=/nowhere", "no kernel headers in /nowhere: install kernel-devel-"),
    ("rpm PKG_CONFIG_LIBDIR=/nowhere", "as root, run: dnf install libnl3-devel"),
    ("CC=false", "as root, run: dnf install gcc rdma-core-devel json-c-devel"),
])
def test_red_hats_family_gets_its_own_names(tmp_path, arguments, line):
    assert_stops_with(line, shell(f"make O={tmp_path} {arguments}", tmp_path, ALMALINUX))


def test_the_source_rpm_of_rdma_core_is_fetched_and_patched(tmp_path):
    """The repository is a stand-in for dnf, and has only an earlier build of the release."""
    library = next(Path("/usr/lib").glob("*/libibverbs.so.1")).resolve()
    release = library.name.split(".", 4)[4]
    (tmp_path / "fix.patch").write_text("--- a/driver.h\n+++ b/driver.h\n@@ -1 +1 @@\n-old\n+new\n")
    (tmp_path / "spec").write_text(
        f"Name: rdma-core\nVersion: {release}\nRelease: 1\nSummary: x\nLicense: x\n"
        "Source: source.tar\nPatch: fix.patch\n%description\n%prep\n%autosetup -p1\n")
    assert not shell(f"""cd {tmp_path}; mkdir rdma-core-{release} usr-src
        echo old >rdma-core-{release}/driver.h; tar -cf source.tar rdma-core-{release}
        rpmbuild -bs --define '_topdir {tmp_path}' --define '_sourcedir {tmp_path}' spec""",
                     tmp_path).returncode
    find = (f"mount --bind {tmp_path}/usr-src /usr/src; "
            f"RDMA_CORE_SRC= packaging/find-rdma-core {tmp_path}/build")

    add_program(tmp_path, "dnf", "exit 1")
    result = shell(find, tmp_path, ALMALINUX)
    assert result.returncode and "dnf could not fetch it" in result.stderr
    add_program(tmp_path, "dnf", f'[ "$*" = "download --source rdma-core-{release}" ] && '
                f"cp {tmp_path}/SRPMS/* .")
    result = shell(find, tmp_path, ALMALINUX)
    assert not result.returncode, result.stderr
    assert Path(result.stdout.strip(), "driver.h").read_text() == "new\n"


def test_a_kernel_that_is_too_old_gets_one_line(tmp_path):
    """It is the lab's kernel without one name, so that its number says nothing."""
    kernel = kernels.find("stable")
    common = Path(str(kernel.kdir).replace("amd64", "common"))
    shutil.copytree(common / "include/rdma", tmp_path / "rdma")
    result = shell(f"""sed -i s/rdma_stat_desc/other/ {tmp_path}/rdma/*
        mount --bind {tmp_path}/rdma {common}/include/rdma
        make -s module O={tmp_path} KDIR={kernel.kdir}""", tmp_path, ALMALINUX)
    assert_stops_with("too old for ib_arbel: it lacks struct rdma_stat_desc", result)


@pytest.mark.parametrize("first, status, last", [
    (0, 0, "after-install"), (77, 0, "after-install"), (10, 1, "refresh-initramfs")])
def test_the_rpm_builds_for_each_kernel_whatever_befell_the_first(tmp_path, first, status, last):
    """The scriptlet alone, with stand-ins for what it calls."""
    script = re.search(r"%posttrans dkms\n(.*?)\n\n", (TOP / "packaging/arbel.spec.in").read_text(),
                       re.S)[1]
    for kernel in "a", "b":
        (tmp_path / kernel / "build").mkdir(parents=True)
        (tmp_path / kernel / "build/Makefile").touch()
    add_program(tmp_path, "dkms", f'[ $1 = add ] || echo $7; [ "$7" != a ] || exit {first}')
    for name in "after-install", "refresh-initramfs":
        add_program(tmp_path, name, f"echo {name}")
    result = shell(script.replace("/lib/modules", str(tmp_path))
                   .replace("%{_libexecdir}/arbel/", ""), tmp_path)
    assert (result.returncode, result.stdout.split()) == (status, ["a", "b", last])
