# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Storage over RDMA, on emulated fast registration: each protocol under fio.

Node 1 serves and the last node connects, so a lone node talks to itself.
ARBEL_TEST_KERNEL=stable runs them several times faster, with no sanitizers.
ARBEL_TEST_RESETS is how often the card is reset under one iSER session.
"""
import contextlib
import json
import os
import re
import signal
import time

import pytest

from arbel_lab.common import LabError
from waiting import eventually

ON = {"params": ("fast_reg=1",)}
SCRIPTS = "tools/testing/system/storage"
SERVER = "192.0.2.1"
PROTOCOLS = ["nfs", "nvme", "iser", "srp"]
GID = "cat /sys/class/infiniband/mthca0/ports/1/gids/0"
DMA_DEBUG = "/sys/kernel/debug/dma-api"
TRACING = "/sys/kernel/tracing"
REJECTIONS = "cat /sys/class/infiniband/mthca0/ports/1/cm_rx_msgs/rej"
WAS_RESET = "/run/was-reset"

# The NVMe-oF host maps 16-byte buffers, and DMA debugging objects if two share a cache line.
pytestmark = [pytest.mark.long,
              pytest.mark.lab(kernel=os.environ.get("ARBEL_TEST_KERNEL", "storage"),
                              kernel_args=("slab_debug=U,kmalloc-16", "kmemleak=off"))]


def on(name, **options):
    return pytest.param(name, id=name, marks=pytest.mark.lab(**options))


class Tracepoint:
    """Counts a node's hits of one tracepoint that meet a condition."""

    def __init__(self, node, event, condition):
        self.node = node
        self.folder = f"{TRACING}/instances/{event.split('/')[1]}"
        node.run(f"{{ mountpoint -q {TRACING} || mount -t tracefs none {TRACING}; }} && "
                 f"mkdir {self.folder} && cd {self.folder}/events/{event} && "
                 f"echo '{condition}' >filter && echo 1 >enable")

    def finish(self):
        stats = self.node.run(f"cat {self.folder}/per_cpu/*/stats && rmdir {self.folder}").stdout
        return sum(map(int, re.findall(r"^(?:entries|overrun): (\d+)", stats, re.M)))


@contextlib.contextmanager
def known_dma_error(node, event, condition):
    """Mutes one misuse of the DMA API, which a tracepoint tells from all others.

    The kernel can only mute every report, but it goes on counting. So the misuse must account for
    the whole count.
    """
    if node.run(f"test -e {DMA_DEBUG}", check=False).status:
        yield
        return
    misuses = Tracepoint(node, f"dma/{event}", condition)
    before = int(node.run(f"cd {DMA_DEBUG} && echo 0 >num_errors && cat error_count").stdout)
    yield
    after = int(node.run(f"cd {DMA_DEBUG} && echo 1 >num_errors && cat error_count").stdout)
    known = misuses.finish()
    print(f"node {node.node}: {after - before} DMA errors, {known} known")
    assert after - before <= known


class Disk:
    """One protocol's target, and the last node's connection to it."""

    def __init__(self, lab, protocol):
        self.protocol = protocol
        self.server, self.client = lab.nodes[0], lab.nodes[-1]
        self.session = contextlib.ExitStack()
        initiator = self.target = SERVER
        if protocol == "srp":
            initiator, self.target = (n.run(GID).stdout.strip() for n in (self.client, self.server))
        self.server.run(f"test -e /run/serves-{protocol} || {{ {SCRIPTS}/target "
                        f"{protocol} {initiator} && touch /run/serves-{protocol}; }}")
        self.attach()

    def _initiator(self, verb):
        return self.client.run(f"{SCRIPTS}/initiator {verb} {self.protocol} "
                               f"{self.target}", timeout=300).stdout.strip()

    def attach(self):
        if self.protocol == "iser":
            # ib_isert syncs each send descriptor before it first maps it, on any device.
            self.session.enter_context(
                known_dma_error(self.server, "dma_sync_single_for_cpu", "dma_addr == 0"))
        # After a reset, the server refuses once each QP number that it still takes for connected.
        for _ in range(0 if self.client.run(f"test -e {WAS_RESET}", check=False).status else 4):
            rejections = self.client.run(REJECTIONS).stdout
            try:
                self.path = self._initiator("attach")
                return
            except LabError:
                if self.client.run(REJECTIONS).stdout == rejections:
                    raise
        self.path = self._initiator("attach")

    def detach(self):
        self._initiator("detach")
        self.session.close()

    def await_traffic(self, job):
        before = self.counters()["fast_registrations"]
        eventually(lambda: job.ended.is_set()
                   or self.counters()["fast_registrations"] >= before + 200)
        assert not job.ended.is_set(), job.stdout + job.stderr

    def start_busy(self, *options):
        """Starts fio, and returns once it is well under way."""
        job = self.start("--offset=1m --bs=16k --verify_backlog=64 --time_based", *options)
        self.await_traffic(job)
        return job

    def start(self, *options):
        return self.client.start(" ".join([
            f"cd /tmp; fio --name=job --filename={self.path} --thread --ioengine=libaio --direct=1",
            "--iodepth=32 --rw=randwrite --bs=4k --size=4m --verify=crc32c --verify_fatal=1",
            "--verify_state_save=0 --output-format=json", *options]))

    def fio(self, *options):
        """Writes, reads back and verifies. Returns the number of I/Os."""
        job = json.loads(self.client.wait(self.start(*options), timeout=900).stdout)["jobs"][0]
        assert job["error"] == 0 and job["read"]["io_bytes"] >= job["write"]["io_bytes"]
        assert job["read"]["total_ios"]
        return job["read"]["total_ios"] + job["write"]["total_ios"]

    def verify_sizes(self):
        self.fio("--size=1m")
        self.fio("--bs=1m --iodepth=4")
        # Buffers that start and end inside pages. A disk takes whole sectors, and NFS any bytes.
        self.fio("--bsrange=512-99840 --iomem_align=512")
        if self.protocol == "nfs":
            self.fio("--bs=70001 --iomem_align=1")
            self.fio("--rw=write --bs=4099 --size=1m --direct=0 --end_fsync=1")

    def counters(self):
        return json.loads(self.client.run("rdma -j stat show link mthca0/1").stdout)[0]


def card_count(lab, name):
    """A total that the model keeps for the client's card."""
    return int(lab.model.ask(f"stats {lab.nodes[-1].cards[0]}").get(name, 0))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("where", [on("one-guest", **ON), on("two-guests", nodes=2, **ON)])
def test_fio_verifies(lab, where, protocol):
    disk = Disk(lab, protocol)
    before = disk.counters()["fast_registrations"]
    disk.verify_sizes()
    assert disk.counters()["fast_registrations"] - before > 256
    disk.detach()


# The driver waits only so long for a batch, and under the sanitizers I/Os come too slowly for that.
@pytest.mark.lab(nodes=2, kernel="stable", **ON)
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_one_flush_serves_eight_ios_at_depth_32(lab, protocol):
    disk = Disk(lab, protocol)
    before = card_count(lab, "cmd.SYNC_TPT")
    ios = disk.fio("--bs=8k --size=16m")
    flushes = card_count(lab, "cmd.SYNC_TPT") - before
    disk.detach()
    print(f"{protocol}: {ios} I/Os, {flushes} flushes")
    assert 0 < 8 * flushes <= ios


def rds_echoes(lab, *steps):
    server, client = lab.nodes
    lab.on_all(lambda node: "modprobe rds_rdma")
    echo = server.start(f"python3 {SCRIPTS}/rds.py serve {SERVER}")
    while not echo.stdout:
        assert not echo.ended.wait(0.5), echo.stderr
    for step in *steps, "echo":
        assert client.run(
            f"python3 {SCRIPTS}/rds.py {step} 192.0.2.2 {SERVER}").stdout == "ok\n"
    server.wait(echo)


@pytest.mark.fresh
@pytest.mark.lab(nodes=2, **ON)
def test_rds_passes_messages(lab):
    with contextlib.ExitStack() as known:
        # RDS unmaps its headers in another direction than it mapped them.
        for node in lab.nodes:
            known.enter_context(known_dma_error(node, "dma_unmap_page", "size == 48"))
        rds_echoes(lab)
        # lockdep reports a cycle between RDS and rdma_cm, with no driver in it. Allow that alone.
        not_ours = r"((?!\[ib_arbel\]|WARNING:|BUG:).)*?"
        lab.nodes[0].check(allowed=f"WARNING: possible circular locking{not_ours}"
                                   f"rds_trans_sem --> &id_priv->handler_mutex{not_ours}</TASK>")
        lab.on_all(lambda node: "rmmod rds_rdma")


@pytest.mark.fresh
@pytest.mark.lab(nodes=2, kernel="stable", **ON)
def test_an_rds_atomic_ends_and_leaves_its_peer_usable(lab):
    rds_echoes(lab, "plain-atomic", "masked-atomic")


def flap(lab):
    lab.model.ask("link 0.1 down")
    time.sleep(5)
    lab.model.ask("link 0.1 up")
    lab.connect()


def kill_card(lab, node):
    def resets():
        return lab.model.ask(f"stats {node.cards[0]}")["resets"]

    before = resets()
    lab.model.ask(f"fault {node.cards[0]} catastrophic")
    eventually(lambda: resets() != before)


def count_failed_mads(node):
    """ib_cm may use a freed ID whenever it reports a failed MAD, so it must have none to report."""
    return Tracepoint(node, "ib_cma/icm_mad_send_err", "wc_status != 0")


def allow_isers_leak(client):
    """ib_iser never unmaps the I/O that a device's removal overtakes, and then maps it again.

    That spoils the lab: the mappings stay, and the kernel prints only its first DMA report, and
    one more when a buffer has been left mapped eight times.
    """
    same_report = r"((?!WARNING:|BUG:|</TASK>).)*?"
    overlap = r"(cacheline tracking EEXIST|exceeded 7 overlapping mappings)"
    client.check(allowed=rf"DMA-API: [^\n]*{overlap}{same_report}WARNING:"
                         rf"{same_report}iser_dma_map_task_data{same_report}</TASK>")


def reset(lab):
    client = lab.nodes[1]
    kill_card(lab, client)
    client.run(f"touch {WAS_RESET}; until test -e /sys/class/net/ib0; do sleep 0.2; done; "
               "lab-connect")


@pytest.mark.lab(nodes=2, **ON)
@pytest.mark.parametrize("protocol, fault", [
    *((protocol, flap) for protocol in PROTOCOLS),
    ("nfs", reset), ("nvme", reset), ("srp", reset),
    pytest.param("iser", reset, marks=pytest.mark.fresh)])
def test_a_fault_in_mid_io_gives_no_wrong_data(lab, protocol, fault):
    disk = Disk(lab, protocol)
    disk.fio("--size=1m --bs=16k")
    job = disk.start_busy("--runtime=12")
    fault(lab)
    disk.client.wait(job, timeout=600, check=False)
    report = job.stdout + job.stderr
    print(f"{protocol} after a {fault.__name__}: status {job.status}")
    assert "verify" not in job.stderr and "crc32c:" not in job.stderr, report
    assert not job.status or (fault is reset and "io_u error" in report), report

    # What was written before is still there, over a new connection.
    disk.detach()
    disk.attach()
    disk.fio("--size=1m --bs=16k --verify_only")
    disk.detach()
    if (protocol, fault) == ("iser", reset):
        allow_isers_leak(disk.client)


@pytest.mark.fresh
@pytest.mark.lab(nodes=2, **ON)
def test_iser_survives_many_resets(lab):
    disk = Disk(lab, "iser")
    failed_mads = count_failed_mads(disk.client)
    job = disk.start_busy("--runtime=1d")
    for turn in range(int(os.environ.get("ARBEL_TEST_RESETS", 20))):
        reset(lab)
        # iscsid logs in again by itself. An I/O error or wrong data would end fio.
        disk.await_traffic(job)
        allow_isers_leak(disk.client)
        print(f"reset {turn + 1} survived")
    job.signal(signal.SIGTERM)
    disk.client.wait(job, check=False)
    assert failed_mads.finish() == 0
    disk.fio("--size=1m")
    disk.detach()


@pytest.mark.fresh
@pytest.mark.lab(nodes=2, kernel="stable", **ON)
def test_no_server_holds_up_its_cards_recovery(lab):
    server = lab.nodes[0]
    disks = [Disk(lab, protocol) for protocol in PROTOCOLS]
    assert len({disk.path for disk in disks}) == len(PROTOCOLS)
    failed_mads = count_failed_mads(server)
    started = time.monotonic()
    kill_card(lab, server)
    server.run("until test -e /sys/class/net/ib0; do sleep 0.2; done")
    print(f"the server's card was back after {time.monotonic() - started:.1f} s")
    assert failed_mads.finish() == 0


@pytest.mark.parametrize("where, protocol", [
    pytest.param("off", "srp", marks=pytest.mark.lab(nodes=2)),
    pytest.param("on-for-stock-initiator", "srp",
                 marks=pytest.mark.lab(nodes=2, peer_driver="mthca", peer_provider="mthca", **ON)),
])
def test_what_worked_on_stock_still_works(lab, where, protocol):
    # ib_mthca's probe shifts by a field that is no logarithm on these cards.
    lab.nodes[1].check(allowed=r"UBSAN: shift-out-of-bounds in \S*/mthca_cmd\.c.*?</TASK>")
    disk = Disk(lab, protocol)
    disk.verify_sizes()
    disk.detach()


@pytest.mark.fresh
@pytest.mark.lab(nodes=2, connect=False)
def test_servers_work_with_it_off(lab):
    """Only the client needs it. The NVMe-oF target does too, and so is left out."""
    lab.nodes[1].run("rmmod ib_arbel && lab-load arbel fast_reg=1")
    lab.connect()
    for protocol in "nfs", "iser", "srp":
        disk = Disk(lab, protocol)
        disk.verify_sizes()
        disk.detach()
