# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A build that lacks something says what it is."""
import subprocess

import pytest

from arbel_lab.common import TOP


@pytest.mark.parametrize("arguments, line", [
    ("module KDIR=/nowhere", "no kernel headers in /nowhere: install linux-headers-"),
    ("RDMA_CORE_SRC=/nowhere", "RDMA_CORE_SRC=/nowhere has no libibverbs/driver.h"),
    ("PKG_CONFIG_LIBDIR=/nowhere", "as root, run: apt-get install libnl-3-dev"),
    ("module O='/tmp/a b'", "cannot build in a path with a space"),
    ("install PREFIX=here DESTDIR=/tmp/unused", "PREFIX must be an absolute path"),
    ("install LIBDIR=lib64 DESTDIR=/tmp/unused", "LIBDIR must be an absolute path"),
])
def test_make_stops_with_one_line(tmp_path, arguments, line):
    result = subprocess.run(f"env -u MAKEFLAGS -u MAKELEVEL make O={tmp_path} {arguments}",
                            shell=True, cwd=TOP, text=True, capture_output=True)
    ours = [text for text in result.stderr.splitlines() if not text.startswith("make: ***")]
    assert result.returncode and len(ours) == 1 and line in ours[0], result.stderr


def test_missing_headers_are_named(tmp_path):
    result = subprocess.run(["make", "module", f"O={tmp_path}", "KDIR=/nowhere"], text=True,
                            capture_output=True)
    assert result.returncode and result.stderr.startswith("no kernel headers in /nowhere: install")
