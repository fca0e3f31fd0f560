# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The model's slot, links and management agents, as the stock driver and its tools see them."""
import os
import re
import signal
import subprocess

import pytest

from arbel_lab import qemu
from waiting import eventually

PCAP = f"/tmp/cable-{os.getpid()}.pcap"
PORT = "/sys/class/infiniband/mthca0/ports/1"
CARD = "/sys/bus/pci/devices/0000:01:00.0"

pytestmark = [pytest.mark.long, pytest.mark.lab(driver="mthca", provider="mthca")]
two_nodes = pytest.mark.lab(nodes=2, pcap=PCAP)


def port_file(node, name):
    return node.run(f"cat {PORT}/{name}").stdout.strip()


def lid(node):
    return int(port_file(node, "lid"), 16)


def fields(text):
    """The name:....value lines of infiniband-diags."""
    return dict(re.findall(r"^(\w+):\.+(.*)$", text, re.M))


def sweep(lab):
    lab.run("kill -HUP $(pidof opensm)")


def ping(lab):
    lab.run("ping -c 2 -i 0.2 -w 120 -s 1900 192.0.2.2")


def decode(*names):
    argv = ["tshark", "-n", "-r", PCAP, "-T", "fields"]
    result = subprocess.run(argv + [f"-e{name}" for name in names], capture_output=True, text=True)
    # The model may be half way through a packet at the end of the file.
    assert result.returncode == 0 or "cut short" in result.stderr, result.stderr
    return [tuple(line.split("\t")) for line in result.stdout.splitlines()]


@pytest.fixture
def events(lab):
    """Waits for an asynchronous event on node 2."""
    job = lab.nodes[1].start("exec stdbuf -oL ibv_asyncwatch")
    eventually(lambda: "async event FD" in job.stdout)
    yield lambda name: eventually(lambda: f"IBV_EVENT_{name} " in job.stdout)
    job.signal(signal.SIGTERM)


@two_nodes
def test_lspci_sees_the_real_layout(lab):
    text = lab.run("lspci -nvv -d 15b3:")
    assert re.findall(r"Capabilities: \[(\w+)", text) == ["40", "48", "90", "84", "60", "100"]
    for fact in ("15b3:6282", "non-prefetchable) [size=1M]", " prefetchable) [size=8M]",
                 "MSI-X: Enable+ Count=32", "checksum good", "Advanced Error Reporting"):
        assert fact in text


@two_nodes
def test_diagnostics_find_both_nodes(lab):
    status = lab.run("ibstat mthca0 1")
    assert "State: Active" in status and "Rate: 10" in status
    guids = {node.run("ibstat -p").stdout.split()[0][2:].lstrip("0") for node in lab.nodes}
    assert set(re.findall(r"^\[1\]\((\w+)\).* 4xSDR", lab.run("ibnetdiscover"), re.M)) == guids
    assert len(guids) == 2


@two_nodes
def test_perfquery_counts_and_clears(lab):
    query = f"perfquery -t 20000 {lid(lab.nodes[1])} 1"
    ping(lab)
    lab.run(f"{query} -R")
    ping(lab)
    counters = fields(lab.run(query))
    assert int(counters["PortRcvData"]) * 4 >= 2 * 1900
    assert 2 <= int(counters["PortRcvPkts"]) <= int(lab.model.ask("port 0.1")["sent"]) - 2


@two_nodes
def test_pkey_change_reaches_the_driver(lab, events):
    lab.run("echo 'Default=0x7fff,ipoib:ALL=full; Blue=0x42:ALL=full;'"
            " >/etc/opensm/partitions.conf")
    sweep(lab)
    events("PKEY_CHANGE")
    eventually(lambda: port_file(lab.nodes[1], "pkeys/1") == "0x8042")


@two_nodes
def test_link_flap_raises_port_events(lab, events):
    downs = int(port_file(lab.nodes[1], "counters/link_downed"))
    lab.model.ask("link 0.1 down")
    events("PORT_ERR")
    assert port_file(lab.nodes[1], "phys_state") == "2: Polling"
    lab.model.ask("link 0.1 up")
    sweep(lab)
    events("PORT_ACTIVE")
    assert int(port_file(lab.nodes[1], "counters/link_downed")) > downs
    ping(lab)


@two_nodes
def test_tshark_decodes_the_capture(lab):
    ping(lab)
    lab.nodes[1].run(": </dev/infiniband/issm0")    # changes the port's capabilities
    eventually(lambda: "num:144" in lab.run("cat /var/log/opensm.log"))
    ping(lab)
    rows = decode("frame.protocols", "infiniband.mad.method",
                  "infiniband.notice.trapnumberdeviceid", "icmp.type", "_ws.malformed")
    assert all(row[0].startswith("erf:infiniband") for row in rows)
    assert not [row for row in rows if row[4]]
    assert {("0x05", "0x0090"), ("0x07", "0x0090")} <= {row[1:3] for row in rows}
    assert {"0", "8"} <= {row[3] for row in rows}


@two_nodes
def test_mkey_shuts_out_strangers(lab):
    port = f"-t 5000 {lid(lab.nodes[1])} 1"
    lab.run(f"ibportstate {port} mkey 0x1234 mkeyprot 2")
    assert lab.nodes[0].run("smpquery -t 100 -D nodeinfo 0,1", check=False).status
    assert int(fields(lab.run(f"smpquery -y 0x1234 portinfo {port}"))["MkeyViolations"]) > 0
    lab.run(f"ibportstate -y 0x1234 {port} mkey 0 mkeyprot 0")
    eventually(lambda: "num:256" in lab.run("cat /var/log/opensm.log"))


@two_nodes
@pytest.mark.fresh
def test_lid_change_reaches_the_driver(lab, events):
    lab.run("kill -STOP $(pidof opensm) && ibportstate -t 20000 -D 0,1 1 lid 77")
    events("LID_CHANGE")
    assert lid(lab.nodes[1]) == 77
    assert "Channel Adapter" in lab.run("smpquery -t 20000 nodeinfo 77")


# QEMU 11.1 aborts when a vfio-user device that has MSI-X is unplugged.
@pytest.mark.fresh
@pytest.mark.lab(connect=False, switches=("msix=off",))
def test_card_returns_after_resets_and_replug(lab):
    node = lab.nodes[0]
    lab.run("rmmod ib_mthca")
    for method in "pm", "bus":
        resets = int(lab.model.ask("stats 0")["resets"])
        lab.run(f"echo {method} >{CARD}/reset_method && echo 1 >{CARD}/reset")
        assert int(lab.model.ask("stats 0")["resets"]) > resets
    lab.load()

    node.qmp("device_del", until="DEVICE_DELETED", id="card0")
    eventually(lambda: lab.model.ask("port 0.1")["state"] == "down")
    node.qmp("device_add", **qemu.card_device(lab.model, 0))
    eventually(lambda: not node.run("test -e /sys/class/net/ib1", check=False).status)
    lab.connect()
    lab.run("lab-perftest ib_write_bw -n 50")


def variant(proof, **options):
    return pytest.param(proof, id=next(iter(options)), marks=pytest.mark.lab(**options))


@pytest.mark.parametrize("proof", [
    variant("grep IO-APIC.*mthca /proc/interrupts", intx=True),
    variant(f"grep -x DMA {CARD}/iommu_group/type", iommu=True),
    variant("grep -x 0x6274 /sys/class/infiniband/mthca1/device/device", chip="sinai"),
])
def test_stock_pair_runs_on_each_machine(lab, proof):
    lab.run(proof)
    for program in "ib_send_bw -e", "ib_read_bw", "ib_atomic_bw":
        lab.run(f"lab-perftest {program} -n 200")
