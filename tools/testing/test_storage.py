# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Storage over RDMA, on emulated fast registration: the keys, then each protocol under fio.

Node 1 serves and the last node connects, so a lone node talks to itself.
ARBEL_TEST_KERNEL=stable runs them several times faster, with no sanitizers.
"""
import contextlib
import json
import os
import time

import pytest

from arbel_lab.common import LabError
from test_kernel_cq import Cases

ON = {"params": ("fast_reg=1",)}
SERVER = "192.0.2.1"
PROTOCOLS = ["nfs", "nvme", "iser", "srp"]
GID = "cat /sys/class/infiniband/mthca0/ports/1/gids/0"
DMA_REPORTS = "/sys/kernel/debug/dma-api/num_errors"
REVOCATIONS = ["revoked_by_invalidation", "revoked_by_deregistration", "revoked_before_next",
               "revoked_in_a_chain"]
KEY_CASES = [*REVOCATIONS, "bounds", "rights", "bad_requests", "bad_mappings", "queue_order",
             "queue_in_error", "queue_ends_with_work_held", "send_with_invalidate"]

# The NVMe-oF host maps 16-byte buffers, and DMA debugging objects if two share a cache line.
pytestmark = [pytest.mark.long,
              pytest.mark.lab(kernel=os.environ.get("ARBEL_TEST_KERNEL", "storage"),
                              kernel_args=("slab_debug=U,kmalloc-16", "kmemleak=off"))]


def on(name, **options):
    return pytest.param(name, id=name, marks=pytest.mark.lab(**options))


def limit_dma_reports(count):
    return f"test ! -e {DMA_REPORTS} || echo {count} >{DMA_REPORTS}"


class Disk:
    """One protocol's target, and the last node's connection to it."""

    def __init__(self, lab, protocol):
        self.protocol = protocol
        self.server, self.client = lab.nodes[0], lab.nodes[-1]
        initiator = self.target = SERVER
        if protocol == "srp":
            initiator, self.target = (n.run(GID).stdout.strip() for n in (self.client, self.server))
        self.server.run(f"test -e /run/serves-{protocol} || {{ tools/testing/storage/target "
                        f"{protocol} {initiator} && touch /run/serves-{protocol}; }}")
        self.attach()

    def _initiator(self, verb):
        return self.client.run(f"tools/testing/storage/initiator {verb} {self.protocol} "
                               f"{self.target}", timeout=300).stdout.strip()

    def _report_dma_errors(self, count):
        """ib_isert syncs each send descriptor before it first maps it, on any device."""
        if self.protocol == "iser":
            self.server.run(limit_dma_reports(count))

    def attach(self):
        self._report_dma_errors(0)
        # After a reset, the server refuses once each QP number that it still takes for connected.
        for _ in range(4):
            with contextlib.suppress(LabError):
                self.path = self._initiator("attach")
                return
        self.path = self._initiator("attach")

    def detach(self):
        self._initiator("detach")
        self._report_dma_errors(1)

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


@pytest.mark.parametrize("case", KEY_CASES)
@pytest.mark.parametrize("where", [on("arbel", **ON), on("sinai", chip="sinai", **ON)])
def test_keys(lab, where, case):
    Cases(lab).run(f"keys_{case}")


@pytest.mark.lab(**ON)
@pytest.mark.parametrize("case", REVOCATIONS)
def test_revocation_fails_without_the_flush(lab, case):
    """The card says that it has flushed, and has not. So the cases above do rest on the flush."""
    lab.model.ask("fault 0 command SYNC_TPT every fail 0")
    try:
        with pytest.raises(AssertionError, match="fail .*(gave: success|IB_WC_SUCCESS|memcmp)"):
            Cases(lab).run(f"keys_{case}")
    finally:
        lab.model.ask("fault 0 clear")


def test_off_by_default(lab):
    Cases(lab).run("keys_absent")


@pytest.mark.lab(**ON)
def test_user_space_is_not_offered_it(lab):
    shown = lab.run("ibv_devinfo -v")
    assert "RC_RNR_NAK_GEN" in shown and "MEM_MGT_EXTENSIONS" not in shown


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


@pytest.mark.fresh
@pytest.mark.lab(nodes=2, **ON)
def test_rds_passes_messages(lab):
    server, client = lab.nodes
    lab.on_all(lambda node: "modprobe rds_rdma")
    echo = server.start(f"python3 tools/testing/storage/rds.py {SERVER}")
    while not echo.stdout:
        assert not echo.ended.wait(0.5), echo.stderr
    assert client.run(f"python3 tools/testing/storage/rds.py 192.0.2.2 {SERVER}").stdout == "ok\n"
    server.wait(echo)
    # lockdep reports a cycle between RDS and rdma_cm, with no driver in it. Allow that one alone.
    not_ours = r"((?!\[ib_arbel\]|WARNING:|BUG:).)*?"
    server.check(allowed=f"WARNING: possible circular locking{not_ours}"
                         f"rds_trans_sem --> &id_priv->handler_mutex{not_ours}</TASK>")
    # When its peer powers off, RDS unmaps its headers in another direction than it mapped them.
    lab.on_all(lambda node: limit_dma_reports(0))


def flap(lab):
    lab.model.ask("link 0.1 down")
    time.sleep(5)
    lab.model.ask("link 0.1 up")
    lab.connect()


def reset(lab):
    client = lab.nodes[1]
    resets = card_count(lab, "resets")
    lab.model.ask(f"fault {client.cards[0]} catastrophic")
    deadline = time.monotonic() + 120
    while card_count(lab, "resets") == resets:
        assert time.monotonic() < deadline, "the card was not reset"
        time.sleep(1)
    client.run("until test -e /sys/class/net/ib0; do sleep 1; done; lab-connect")


@pytest.mark.lab(nodes=2, **ON)
@pytest.mark.parametrize("fault", [flap, reset])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_fault_in_mid_io_gives_no_wrong_data(lab, protocol, fault):
    disk = Disk(lab, protocol)
    disk.fio("--size=1m --bs=16k")
    before = disk.counters()["fast_registrations"]
    job = disk.start("--offset=1m --bs=16k --verify_backlog=64 --time_based --runtime=12")
    while disk.counters()["fast_registrations"] < before + 200:
        assert not job.ended.is_set(), job.stdout + job.stderr

    fault(lab)
    disk.client.wait(job, timeout=600, check=False)
    report = job.stdout + job.stderr
    print(f"{protocol} after a {fault.__name__}: status {job.status}")
    assert "verify" not in job.stderr and "crc32c:" not in job.stderr, report
    assert not job.status or "io_u error" in report, report

    # What was written before is still there, over a new connection.
    disk.detach()
    disk.attach()
    disk.fio("--size=1m --bs=16k --verify_only")
    disk.detach()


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
