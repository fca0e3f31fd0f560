# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""libarbel-dispatch and its example on real verbs."""
import re

import pytest

from arbel_lab.common import BUILD
from stacks import on

EXAMPLE = f"LD_LIBRARY_PATH={BUILD}/lib {BUILD}/tests/guest/dispatch-example"


def echo(server, client, address):
    job = server.start(f"{EXAMPLE} -s {address}")
    server.run("until rdma resource show cm_id | grep -q 'LISTEN.*dispatch-exam'; "
               "do sleep 0.2; done")
    assert client.run(f"{EXAMPLE} -c {address}").stdout == "256 messages echoed in order\n"
    assert server.wait(job).stdout == "256 messages echoed in order\n"


@on("checksum-stock-peer", long=["two"])
def test_example_between_two_guests(lab):
    echo(lab.nodes[1], lab.nodes[0], "192.0.2.2")


@on("ours", long=["stock"])
def test_a_handler_is_told_of_an_overrun(lab):
    assert re.search(r"^[1-9] passed, 0 failed$", lab.run(f"{BUILD}/tests/guest/dispatch-card"),
                     re.M)


@pytest.mark.long
@pytest.mark.lab(driver="none", provider="mthca", connect=False)
def test_example_on_soft_roce(lab):
    lab.run("modprobe -a rdma_rxe rdma_ucm && ip link add roce0 up type dummy && "
            "ip address add 198.51.100.1/24 dev roce0 && rdma link add rxe0 type rxe netdev roce0")
    echo(lab.nodes[0], lab.nodes[0], "198.51.100.1")
    lab.run("rdma link delete rxe0 && ip link delete roce0")
