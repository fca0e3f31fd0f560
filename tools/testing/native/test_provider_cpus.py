# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The provider compiles and links for other CPUs, with no warning and no symbol missing."""
import subprocess

import pytest

from arbel_lab import build
from arbel_lab.common import BUILD

# Each CPU's name in its compiler's, and in readelf's report.
CPUS = {"aarch64": "AArch64", "powerpc64le": "PowerPC64", "riscv64": "RISC-V",
        "s390x": "IBM S/390", "i686": "Intel 80386"}


def output(*argv, **options):
    return subprocess.check_output(argv, text=True, **options)


def stand_in_for_libibverbs(compiler, folder):
    """A library for the other CPU that has the names of this CPU's."""
    library = output("cc", "-print-file-name=libibverbs.so").strip()
    names = {line.split()[2].split("@")[0]
             for line in output("nm", "-D", library).splitlines() if " T " in line}
    folder.mkdir(parents=True, exist_ok=True)
    output(compiler, "-shared", "-xc", "-", "-o", folder / "libibverbs.so",
           input="".join(f"void {name}(void) {{}}\n" for name in names))


@pytest.mark.parametrize("cpu", CPUS)
def test_the_provider_builds(cpu):
    out, compiler = BUILD / "cross" / cpu, f"{cpu}-linux-gnu-gcc"
    if not (out / "libibverbs.so").exists():
        stand_in_for_libibverbs(compiler, out)
    build.make("-C", "tools", f"O={out}", f"CC={compiler}", "CFLAGS=-O1",
               f"LDFLAGS=-L{out} -Wl,--no-undefined", "provider")
    [provider] = out.glob("lib/libarbel-rdmav*.so")
    assert CPUS[cpu] in output("readelf", "--file-header", provider)
