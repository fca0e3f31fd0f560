# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Open MPI over UCX, and libfabric, between two guests."""
import re
import signal
import subprocess

from arbel_lab.common import BUILD, TOP
from stacks import on

HERE = TOP / "tools/testing/system/mpi"


def regions_made(lab):
    return [int(lab.model.ask(f"stats {card}")["cmd.SW2HW_MPT"]) for card in (0, 1)]


@on(long=["two", "two-sinai"])
def test_open_mpi_over_ucx(lab):
    program = BUILD / "tests/guest/mpi-exchange"
    subprocess.run(["mpicc", "-O2", "-Wall", "-Werror", HERE / "exchange.c", "-o", program],
                   check=True)
    shell = lab.nodes[1].start("socat -t 600 TCP4-LISTEN:5514,reuseaddr,fork EXEC:sh")
    # Open MPI takes UCX only for mlx* devices unless told otherwise. UCX keeps its defaults.
    job = lab.nodes[0].run(
        f"mpirun --allow-run-as-root --host node1,node2 "
        f"--prtemca plm_ssh_agent {HERE}/remote-shell "
        "--mca pml ucx --mca opal_common_ucx_devices any -x UCX_LOG_LEVEL=info "
        f"{program}", timeout=900)
    shell.signal(signal.SIGTERM)
    assert "12 sizes, 0 wrong bytes" in job.stdout
    lanes = re.findall(r"(node\d):.*inter-node.* tag\(rc_verbs/mthca0:1", job.stdout)
    assert set(lanes) == {"node1", "node2"}, job.stdout


@on(long=["two", "two-sinai"])
def test_libfabric(lab):
    before = regions_made(lab)
    command = "fi_pingpong -p verbs -e msg -d mthca0 -c -I 20 -S 65536"
    server = lab.nodes[1].start(command)
    lab.nodes[1].run("until ss -ltn | grep -q :47592; do sleep 0.2; done")
    assert re.search(r"^64k +20 +=20 ", lab.run(f"{command} node2", timeout=600), re.M)
    lab.nodes[1].wait(server)
    assert all(after > earlier for earlier, after in zip(before, regions_made(lab)))
