# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""arbelctl on a live card."""
import json
import os
import re
import signal

import pytest

from arbel_lab.common import BUILD
from reports import troubles
from stacks import on

CARD = "0000:01:00.0"


def status(lab, before="", card=CARD):
    return json.loads(lab.run(f"{before} arbelctl status --json {card}"))["cards"][0]


def selftest(lab, card=CARD):
    """With no privilege to pin memory, and the least that the test asks for."""
    job = lab.nodes[0].run("ulimit -l 1280; setpriv --bounding-set=-ipc_lock "
                           f"arbelctl selftest --json --report /tmp/report {card}", 600,
                           check=False)
    report = lab.run("cat /tmp/report")
    said, = json.loads(job.stdout)["cards"]
    assert [(check["result"], check["name"]) for check in said["checks"]] == re.findall(
        r"^(pass|fail|skip|note)  (\S+)", report.lower(), re.M)
    assert said["result"] == ("fail" if job.status else "pass"), report
    return job.status, report


def test_status(lab):
    card = status(lab, card="ib0")
    shown = re.findall(r"(?:Node GUID|State|Base lid|SM lid|Port GUID): (\w+)", lab.run("ibstat"))
    ports = card.pop("ports")
    assert [word.lower() for word in shown] == [card.pop("node_guid"), *(
        str(port[key]) for port in ports for key in ("state", "lid", "sm_lid", "guid"))]
    assert [(port["state"], port["is_sm"]) for port in ports] == [("active", True),
                                                                  ("active", False)]
    assert [tuple(each.values()) for each in card.pop("interfaces")] == [("ib0", 1, "up"),
                                                                         ("ib1", 2, "down")]
    assert card.pop("state") == "running"
    assert all(reset["kind"] == "request" for reset in card.pop("resets"))
    assert card.pop("board") == lab.run("cat /sys/class/infiniband/mthca0/board_id").strip()
    proofs = card.pop("proofs")
    assert proofs["vectors"] == proofs["large_pages"] == "proved"
    assert card == {"address": CARD, "pci_id": "15b3:6282", "chip": "MT25208 (Arbel)",
                    "device": "mthca0", "firmware": "5.3.0", "ddr": None, "driver": "ib_arbel",
                    "provider": "libarbel", "interrupts": "MSI-X", "completion_vectors": 2,
                    "other_namespace": False, "troubles": []}
    assert lab.run("arbelctl --check >/dev/null; echo $?; "
                   "ulimit -l 8192; arbelctl --check >/dev/null; echo $?") == "0\n3\n"
    assert list(troubles(status(lab, "ulimit -l 8192;"))) == ["low_memlock"]


def test_provider_troubles(lab):
    lab.run(f"mkdir -p /tmp/old; cp {BUILD}/lib/libarbel-rdmav*.so /tmp/old/libarbel-rdmav33.so")
    for before, expected in (("RDMAV_DRIVERS=/tmp/old/libarbel", ["provider_mismatch"]),
                             ("RDMAV_DRIVERS=", ["provider_missing"]), ("ARBEL_PROVIDER=off", [])):
        card = status(lab, before)
        assert (card["provider"], list(troubles(card))) == ("libmthca", expected)


def test_status_says_why_the_provider_declines_a_newer_libibverbs(lab):
    lab.run("mkdir -p /tmp/new; cd /tmp/new; ln -sf libibverbs.so.1.14.99.0 libibverbs.so.1; "
            "cp /usr/lib/*/libibverbs.so.1.* libibverbs.so.1.14.99.0")
    card = status(lab, "LD_LIBRARY_PATH=/tmp/new")
    assert (card["provider"], list(troubles(card))) == ("libmthca", ["provider_mismatch"])
    assert re.search(r"declines the card: .*built for.*\b99\b", card["troubles"][0]["trouble"])


def test_top(lab):
    node = lab.nodes[0]
    traffic = node.start("lab-perftest ibv_rc_pingpong -n 2000000000 -r 100")
    try:
        for _ in range(200):
            cqs = json.loads(lab.run("arbelctl top --once --json -i 0.3"))["cqs"]
            ours = [cq for cq in cqs if cq["owner"] == "ibv_rc_pingpong" and cq["per_second"]]
            if len(ours) == 2:
                break
        assert len(ours) == 2 and ours[0]["size"] == 127
        rates = [cq["per_second"] for cq in cqs]
        assert rates == sorted(rates, reverse=True)
        assert any(cq["owner"] == "[ib_core]" and cq["state"] == "armed" for cq in cqs)

        # Once both ends stand still, so do the counters, and rdma(8) must agree.
        lab.run("kill -STOP $(pidof ibv_rc_pingpong)")
        table = lab.run("arbelctl top -1 -i 0.3 >/dev/null; arbelctl top -1 -i 0.1 mthca0")
        shown = lab.run(f"rdma -dd res show cq pid {ours[0]['pid']}")
        produced, consumed = (int(re.search(rf"{key} (\d+)", shown)[1])
                              for key in ("producer_counter", "ci_db_counter"))
        assert re.search(rf" cqn {ours[0]['cqn']} .* drv_cqn {ours[0]['drv_cqn']} ", shown, re.S)
        bar = "#" * (produced != consumed)
        assert re.search(rf"mthca0 +{ours[0]['cqn']} +{ours[0]['pid']} ibv_rc_pingpong "
                         rf"\[{bar} +\] +{produced - consumed}/127 +0 disarmed\n", table), table
    finally:
        lab.run("kill -KILL $(pidof ibv_rc_pingpong)")
        node.wait(traffic, check=False)


def test_top_on_a_terminal_quits_on_q(lab):
    job = lab.nodes[0].start("script -qec 'arbelctl top -i 0.05; stty' /dev/null", keep_input=True)
    while "DEVICE" not in job.stdout:
        assert not job.ended.wait(0.1), job.stdout
    key, keyboard = os.pipe()
    os.write(keyboard, b"q")
    os.close(keyboard)
    job.feed(key)
    lab.nodes[0].wait(job)
    assert "\033[H" in job.stdout and "-icanon" not in job.stdout


@pytest.mark.parametrize("where", [
    "arbel",
    pytest.param("sinai", marks=[pytest.mark.lab(chip="sinai"), pytest.mark.long]),
    pytest.param("quirks", marks=[pytest.mark.long, pytest.mark.lab(intx=True, switches=(
        "old_firmware=on", "recv_error_quirk=on", "late_recv=ignored", "noise=off",
        "arm_sn=next", "arm_pending=all"))]),
])
def test_selftest_passes(lab, where):
    code, report = selftest(lab)
    assert code == 0 and re.search(r"\n2\d passed, 0 failed, 0 skipped\n$", report), report
    assert ("no data end? success" in report) == (where != "sinai")
    assert ("QP flushed? yes" in report) == ("fire again? no" in report) == (where != "quirks")
    guid = lab.run("cat /sys/class/infiniband/mthca0/node_guid").strip().replace(":", "")
    assert guid[-6:] not in report.replace(":", "") and "node1" not in report


@pytest.mark.parametrize("switch, value, line", [
    ("resize_spare", "20", r"cq-resize .*: cannot shrink a CQ"),
    pytest.param("arm_pending", "none", r"arm-pending .*: no event came for an entry that was",
                 marks=pytest.mark.long),
    pytest.param("dead_vectors", "8", r"vectors .*: no interrupt came on vector 1",
                 marks=[pytest.mark.long, pytest.mark.fresh, pytest.mark.loses_interrupts]),
], ids=["resize", "arm", "vector"])
def test_selftest_names_a_broken_assumption(lab, switch, value, line):
    lab.model.ask(f"set 0 {switch} {value}")
    code, report = selftest(lab)
    lab.model.ask(f"set 0 {switch} default")
    assert code == 1 and re.search(f"^FAIL  {line}", report, re.M), report
    assert report.count("FAIL") == 1, report


@pytest.mark.long
@pytest.mark.parametrize("state", [
    pytest.param("off", marks=pytest.mark.lab(params=("stock_behaviour=1",))),
    pytest.param("failed", marks=pytest.mark.lab(switches=("only_proven=on",))),
])
def test_selftest_after_a_fallback(lab, state):
    assert status(lab)["proofs"]["large_pages"] == state
    code, report = selftest(lab)
    # No proof guards what a caller asks for, so it is for selftest to find that the card lacks it.
    lacking = ["nop", "cq-ignore"] if state == "failed" else []
    assert re.findall(r"^FAIL  (\S+)", report, re.M) == lacking, report
    assert code == bool(lacking) and f"proof large_pages   {state}\n" in report, report
    for check in {"large-pages", "cq-query", "cq-ignore"} - {*lacking}:
        assert re.search(rf"^skip  {check} .*: the driver does not use this", report, re.M), report
    assert re.search(r"^pass  vectors ", report, re.M), report
    top = lab.nodes[0].run("arbelctl top --once", check=False)
    assert top.status == 1 and "QUERY_CQ is not in use" in top.stderr


@pytest.mark.fresh
def test_bind_and_unbind(lab):
    node = lab.nodes[0]
    lab.model.ask("exceptions 0 stock")
    holder = node.start("exec sleep 1000 </dev/infiniband/uverbs0")
    lab.run("until pidof sleep; do :; done")
    refused = node.run("arbelctl unbind", check=False)
    assert refused.status == 1 and status(lab)["driver"] == "ib_arbel"
    for user in "opensm (process", "sleep (process", "ib0 (up)", "--force":
        assert user in refused.stderr
    assert lab.run("arbelctl unbind --force mthca0") == f"{CARD} now has ib_mthca\n"
    holder.signal(signal.SIGKILL)
    lab.run("pkill -9 opensm; true")
    assert troubles(status(lab))["not_bound"]["remedy"] == f"arbelctl bind {CARD}"

    lab.model.ask("fault 0 command QUERY_FW 1 fail")
    failed = node.run("arbelctl bind", check=False)
    assert failed.status == 1 and "it now has ib_mthca" in failed.stderr
    assert lab.run("arbelctl bind 01:00.0") == f"{CARD} now has ib_arbel\n"
    assert list(troubles(status(lab))) == ["no_subnet_manager"]


@on(long=("compat", "tavor-hidden"))
def test_status_and_selftest_in_tavor_mode(lab, stack):
    card = status(lab, card="mthca0")
    ddr = "hidden" if "hidden" in stack else "128 MiB"
    assert [card[key] for key in ("ddr", "driver", "provider", "troubles")] == [
        ddr, "ib_arbel", "libarbel", []]
    code, report = selftest(lab, "mthca0")
    assert code == 0 and re.search(r"\n2\d passed, 0 failed, 1 skipped\n$", report), report
    assert re.search(rf"^ddr +{ddr}$", report, re.M) and "\nskip  nop " in report, report


@on(long=("compat",))
def test_top_in_tavor_mode(lab):
    """The card's counters go round with the ring, and must not be taken for totals."""
    traffic = lab.nodes[0].start("lab-perftest ibv_rc_pingpong -n 2000000000 -r 100")
    try:
        seen = []
        while len({cq["completions"] for cq in seen}) < 12:
            assert not traffic.ended.is_set(), traffic.stdout
            cqs = json.loads(lab.run("arbelctl top --once --json -i 0.3"))["cqs"]
            seen += [cq for cq in cqs if cq["owner"] == "ibv_rc_pingpong"]
        # Each end of a pingpong has at most a send and a receive to poll.
        assert all(cq["lower_bound"] and cq["fill"] <= 2 and cq["per_second"] <= 127 / 0.3
                   for cq in seen), seen
        assert any(cq["per_second"] for cq in seen)
        lab.run("kill -STOP $(pidof ibv_rc_pingpong)")
        table = lab.run("arbelctl top -1 -i 0.3 >/dev/null; arbelctl top -1 -i 0.1")
        assert re.search(r"ibv_rc_pingpong \[#? +\] +[012]/127 +0\+ disarmed\n", table), table
    finally:
        lab.run("kill -KILL $(pidof ibv_rc_pingpong)")
        lab.nodes[0].wait(traffic, check=False)


@pytest.mark.long
@pytest.mark.fresh
@pytest.mark.lab(chip="compat", second_chip="arbel", connect=False)
def test_take_tavor_keeps_the_stock_pair_on_that_card_alone(lab):
    def pairs():
        cards = json.loads(lab.run("arbelctl status --json"))["cards"]
        return {card["pci_id"][5:]: (card["driver"], card["provider"]) for card in cards}

    ours = ("ib_arbel", "libarbel")
    assert pairs() == {"6278": ours, "6282": ours}
    lab.model.ask("exceptions 0 stock")
    lab.run("rmmod ib_arbel && insmod $ARBEL_LAB_MODULES/ib_arbel.ko take_tavor=0 && "
            "modprobe ib_mthca")
    assert pairs() == {"6278": ("ib_mthca", "libmthca"), "6282": ours}
    assert "tavor_declined" in troubles(status(lab))
    assert "take_tavor=0 leaves" in lab.nodes[0].run(f"arbelctl bind {CARD}", check=False).stderr

    lab.run("echo 1 >/sys/module/ib_arbel/parameters/take_tavor; arbelctl bind --all")
    assert pairs() == {"6278": ours, "6282": ours}
    assert lab.run(f"arbelctl unbind {CARD}") == f"{CARD} now has ib_mthca\n"
