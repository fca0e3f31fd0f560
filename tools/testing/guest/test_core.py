# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the RDMA core lets an administrator do with our device, and not with ib_mthca's."""
import json
import signal

from arbel_lab.common import BUILD
from stacks import on
from waiting import eventually

every_kernel = on("ours", long=["debug-no-forks", "oldest", "newest"])

IN_BOX = "ip netns exec box"
STOP_OPENSM = "kill $(pidof opensm) && while pidof opensm; do sleep 0.1; done"
TRAPS = f"{BUILD}/tests/guest/verbs-classic traps_reach_the_subnet_manager"
TRAFFIC = f"{BUILD}/tests/guest/verbs-pattern ud_across_the_cable"


def port_states(lab, where=""):
    return [link["state"] for link in json.loads(lab.run(f"{where} rdma -j link") or "[]")]


def set_mode(node, mode):
    """The kernel refuses until it has dismantled every other namespace, in its own time."""
    eventually(lambda: not node.run(f"rdma system set netns {mode}", check=False).status)


@every_kernel
def test_the_device_works_in_a_container_and_comes_back(lab):
    node = lab.nodes[0]
    set_mode(node, "exclusive")
    lab.run(f"{STOP_OPENSM} && ip netns add box")
    watcher = node.start("exec ibv_asyncwatch")
    eventually(lambda: "ibv_asyncwatch" in lab.run("rdma resource show pd"))

    lab.run("rdma dev set mthca0 netns box")
    eventually(lambda: "IBV_EVENT_DEVICE_FATAL" in watcher.stdout)
    watcher.signal(signal.SIGTERM)
    assert port_states(lab) == []
    lab.run(f"{IN_BOX} opensm --daemon --timeout 2000")
    eventually(lambda: port_states(lab, IN_BOX) == ["ACTIVE"] * 2)
    lab.run(f"{IN_BOX} {TRAPS} && {IN_BOX} {TRAFFIC}")
    assert json.loads(lab.run(f"{IN_BOX} rdma -j stat show link mthca0/1"))[0]["commands"]

    lab.run(f"{STOP_OPENSM} && ip netns delete box")
    set_mode(node, "shared")
    eventually(lambda: port_states(lab))
    eventually(lambda: not node.run("ip link show ib0", check=False).status)
    lab.run(f"lab-connect && {TRAPS}")


@every_kernel
def test_a_shared_device_shows_its_attributes_in_other_namespaces(lab):
    show = "cd /sys/class/infiniband/mthca0 && cat hca_type hw_rev board_id fw_ver node_desc"
    assert lab.run(f"unshare -nm sh -c 'mount -t sysfs sysfs /sys && {show}'") == lab.run(show)


@every_kernel
def test_counters_that_the_card_lacks_are_refused(lab):
    qpn = json.loads(lab.run("rdma -j resource show qp type UD link mthca0/1"))[0]["lqpn"]
    for request in "set link mthca0/1 auto type on", "set link mthca0/2 auto pid on", \
            f"bind link mthca0/1 lqpn {qpn}":
        job = lab.nodes[0].run(f"rdma stat qp {request}", check=False)
        assert job.status and "not supported" in job.stderr
    assert "auto off" in lab.run("rdma stat qp mode link mthca0/1")
