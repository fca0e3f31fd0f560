# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""libarbel-dispatch as a user meets it: building against it, and its example on real verbs."""
import os
import re
import subprocess

import pytest

from arbel_lab.common import BUILD, TOP
from stacks import on

SOURCE = TOP / "tools/dispatch"
EXAMPLE = f"LD_LIBRARY_PATH={BUILD}/lib {BUILD}/tests/guest/dispatch-example"


def echo(server, client, address):
    job = server.start(f"{EXAMPLE} -s {address}")
    server.run("until rdma resource show cm_id | grep -q 'LISTEN.*dispatch-exam'; "
               "do sleep 0.2; done")
    assert client.run(f"{EXAMPLE} -c {address}").stdout == "256 messages echoed in order\n"
    assert server.wait(job).stdout == "256 messages echoed in order\n"


@on("two")
def test_example_between_two_guests(lab):
    echo(lab.nodes[1], lab.nodes[0], "192.0.2.2")


@on("ours", "stock")
def test_a_handler_is_told_of_an_overrun(lab):
    assert re.search(r"^[1-9] passed, 0 failed$", lab.run(f"{BUILD}/tests/guest/dispatch-card"),
                     re.M)


@pytest.mark.lab(driver="none", provider="mthca", connect=False)
def test_example_on_soft_roce(lab):
    lab.run("modprobe -a rdma_rxe rdma_ucm && ip link add roce0 up type dummy && "
            "ip address add 198.51.100.1/24 dev roce0 && rdma link add rxe0 type rxe netdev roce0")
    echo(lab.nodes[0], lab.nodes[0], "198.51.100.1")
    lab.run("rdma link delete rxe0 && ip link delete roce0")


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
