# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""libarbel-dispatch as a user meets it: building against it, and its manual."""
import os
import re
import shutil
import subprocess

from arbel_lab.common import BUILD, TOP

SOURCE = TOP / "tools/dispatch"


def build_example(program, **env):
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "libarbel-dispatch", "librdmacm"], text=True,
        env={**os.environ, **env})
    subprocess.run(["cc", "-Wall", "-Werror", shutil.copy(SOURCE / "example.c", program.parent),
                    *flags.split(), "-o", program], check=True)
    return flags


def test_example_is_short_and_builds_with_pkg_config(tmp_path):
    build_example(tmp_path / "example")
    assert "usage:" in subprocess.run([tmp_path / "example"], capture_output=True, text=True).stderr
    assert len((SOURCE / "example.c").read_text().splitlines()) < 100


def test_the_installed_pkg_config_file_names_the_installed_files(tmp_path):
    stage = tmp_path / "stage"
    subprocess.run(["make", "-s", "--assume-old=user", "install-user", f"O={BUILD}",
                    f"DESTDIR={stage}", "PREFIX=/opt/arbel", "LIBDIR=/opt/arbel/lib64"],
                   cwd=TOP, check=True)
    folder = stage / "opt/arbel/lib64/pkgconfig"
    flags = build_example(tmp_path / "example", PKG_CONFIG_PATH=str(folder),
                          PKG_CONFIG_SYSROOT_DIR=str(stage))
    assert f"-L{folder.parent} " in flags and "rpath" not in flags
    release = re.search(r"\((.*?)\)", (TOP / "debian/changelog").read_text())[1]
    for file in folder, BUILD / "lib/pkgconfig":
        subprocess.run(["pkg-config", f"--exact-version={release}", file / "libarbel-dispatch.pc"],
                       check=True)


def test_header_library_and_man_page_have_the_same_functions():
    def functions(path):
        return set(re.findall(r"\b(arbel_dispatch_\w+)\(", path.read_text()))

    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "--format=just-symbols",
                                       BUILD / "lib/libarbel-dispatch.so"], text=True)
    exported = {name.partition("@")[0] for name in symbols.split() if not name.isupper()}
    assert exported == functions(SOURCE / "arbel-dispatch.h")
    assert exported == functions(TOP / "Documentation/man/arbel-dispatch.3")
