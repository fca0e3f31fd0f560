# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""libarbel-dispatch as a user meets it: building against it, and its manual."""
import os
import re
import subprocess

from arbel_lab.common import BUILD, TOP

SOURCE = TOP / "tools/dispatch"


def test_example_is_short_and_builds_with_pkg_config(tmp_path):
    values = {"LIBDIR": BUILD / "lib", "INCLUDEDIR": SOURCE, "VERSION": "1"}
    template = (SOURCE / "libarbel-dispatch.pc.in").read_text()
    (tmp_path / "libarbel-dispatch.pc").write_text(
        re.sub(r"@(\w+)@", lambda match: str(values[match[1]]), template))
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "libarbel-dispatch", "librdmacm"], text=True,
        env={**os.environ, "PKG_CONFIG_PATH": str(tmp_path)})
    subprocess.run(["cc", "-Wall", "-Werror", SOURCE / "example.c", *flags.split(),
                    "-o", tmp_path / "example"], check=True)
    assert len((SOURCE / "example.c").read_text().splitlines()) < 100


def test_header_library_and_man_page_have_the_same_functions():
    def functions(path):
        return set(re.findall(r"\b(arbel_dispatch_\w+)\(", path.read_text()))

    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "--format=just-symbols",
                                       BUILD / "lib/libarbel-dispatch.so"], text=True)
    exported = {name.partition("@")[0] for name in symbols.split() if not name.isupper()}
    assert exported == functions(SOURCE / "arbel-dispatch.h")
    assert exported == functions(TOP / "Documentation/man/arbel-dispatch.3")
