# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Completion queues as kernel consumers use them: the cases of modules/, with the card's faults.

ARBEL_TEST_LAB names another lab of stacks.py to run them in. "stock" fails some.
"""
import json
import os

import pytest

from kernel_cases import FILE, Cases
from stacks import LABS, long

LAB = LABS[os.environ.get("ARBEL_TEST_LAB", "debug")]
LOC_QP_OP_ERR = 2

pytestmark = pytest.mark.lab(**LAB)

CONTEXTS = ["softirq", "workqueue", long("direct"), long("unbound")]


@pytest.fixture
def cases(lab, request):
    cases = Cases(lab)
    before = cases.live()
    yield cases
    if lab.model.process.poll() is None and not request.node.get_closest_marker("fresh"):
        for command in *cases.undo, "fault 0 clear":
            lab.model.ask(command)
        assert cases.live() == before


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("case", ["stream", "stream_srq"])
def test_long_chains_complete_once_and_in_order(cases, case, context):
    cases.run(case, 2200, context)


@pytest.mark.parametrize("case", ["stream", "stream_srq"])
@pytest.mark.parametrize("kernel", [
    pytest.param("stable", marks=pytest.mark.lab(kernel="stable", kernel_args=())), long("debug")])
def test_counters_pass_16_bits(cases, case, kernel):
    cases.run(case, 67000, "softirq")


@pytest.mark.parametrize("case", ["whole_ring", "sizes", "ignore_overrun", "inline", "srq_limit",
                                  "missed_events", "moderation", "special_qps"])
def test_case(cases, case):
    cases.run(case)


def test_datagrams_follow_their_address_handles(cases):
    cases.run("address_handles", 8)


@pytest.mark.parametrize("case, size", [("overrun", 0), ("resize_overrun", 15),
                                        ("resize_overrun", 127)])
@pytest.mark.parametrize("compare", ["modulo", long("full")])
def test_a_full_cq_is_whole_and_one_more_entry_fails_it_alone(cases, case, size, compare):
    cases.switch(cq_compare=compare)
    cases.run(case, size)


RESIZE_MOMENTS = {
    "at once": {},
    "late": {"resize_before_us": 20000},
    "early": {"resize_after_us": 20000},
    "after 3 entries": {"resize_before_us": 50000, "resize_before_cqes": 3,
                        "resize_after_us": 5000},
}


@pytest.mark.parametrize("moment", RESIZE_MOMENTS)
@pytest.mark.parametrize("context", ["softirq", long("direct")])
def test_resize_under_traffic(cases, moment, context):
    cases.switch(**RESIZE_MOMENTS[moment])
    cases.run("resize_under_traffic", 8, context)


@pytest.mark.parametrize("case", ["resize_wrapped", "resize_armed", "resize_too_small"])
def test_resize_at_rest(cases, case):
    cases.run(case)


def test_polling_goes_on_while_the_card_resizes(cases):
    cases.switch(resize_before_us=1500000, resize_after_us=1500000)
    cases.run("resize_slowly", context="softirq")


def test_a_failed_resize_leaves_the_old_ring(cases):
    cases.model.ask("fault 0 command RESIZE_CQ every fail")
    cases.run("resize_fails", 30, "softirq")


@pytest.mark.parametrize("reset", [0, 1])
def test_cleaning_keeps_the_other_qps_entries(cases, reset):
    cases.run("clean", reset)


@pytest.mark.parametrize("reset", [0, 1])
@pytest.mark.parametrize("delay", ["resize_before_us", "resize_after_us"])
def test_cleaning_during_a_resize(cases, reset, delay):
    cases.switch(**{delay: 300000})
    cases.run("resize_clean", reset)


@pytest.mark.parametrize("context", CONTEXTS)
def test_cleaning_under_traffic(cases, context):
    cases.run("clean_under_traffic", 5, context)


@pytest.mark.parametrize("rounds", [12, long(1000)])
def test_an_srq_keeps_its_depth_as_its_qps_go(cases, rounds):
    cases.run("srq_churn", rounds)


ARMING = [{}, {"arm_sn": "next", "arm_first_sn": "one"}, {"arm_sn": "ignored"},
          {"arm_source": "record"}, {"arm_source": "late"}, {"arm_pending": "all"}]


@pytest.mark.parametrize("switches", ARMING, ids=lambda s: ",".join(s.values()) or "default")
def test_no_wakeup_is_lost(cases, switches):
    cases.switch(**switches)
    cases.run("arm_modes")
    cases.run("arm_race", 60)


@pytest.mark.parametrize("field, value, completions", [
    ("qpn", 0xabcde, 0), ("qpn", 0xffffffff, 0), ("wqe", 0x7fffffc0, 0), ("syndrome", 0x77, 1)])
def test_a_bad_entry_spares_the_good_ones(cases, field, value, completions):
    cqn = cases.spoil_an_entry(field, value, completions)
    consumer = cases.model.ask(f"cq 0 {cqn}")["consumer"]
    cases.go()
    assert consumer == "4"


@pytest.mark.parametrize("late_recv", ["watched", "prompted", "ignored"])
@pytest.mark.parametrize("drain, context", [(0, "softirq"), (1, "workqueue"), long(1, "direct")])
def test_a_failed_qp_flushes_in_order(cases, late_recv, drain, context):
    cases.switch(late_recv=late_recv)
    cases.run("failure", drain, context)
    cases.run("drain", context=context)


@pytest.mark.parametrize("number", range(4), ids=["sges", "inline", "opcode", "full"])
def test_a_bad_request_in_mid_chain(cases, number):
    cases.run("bad_request", number)


def test_empty_segments_and_messages(cases):
    cases.switch(empty_segment="2gib")
    cases.run("empty")
    cases.run("empty_write")


@pytest.mark.long
@pytest.mark.lab(chip="sinai")
def test_sinai_fails_an_empty_write_and_still_drains(cases):
    cases.run("empty_write", LOC_QP_OP_ERR)


def test_no_callback_follows_destroy(cases):
    cases.run("destroy_with_events", 12)


def test_qps_with_crossed_cqs_are_destroyed_at_once(cases):
    cases.run("crossed_cqs", 8, "softirq")


def test_moderation_cuts_events_eightfold(cases):
    assert cases.run("moderated_stream", 0)["events"] == "128"
    notes = cases.run("moderated_stream", 64)
    # On a busy host the stream may be so slow that the period alone makes more.
    assert int(notes["events"]) <= max(128 // 8, int(notes["periods"]) + 128 // 64)


def test_a_name_that_no_case_has_fails(cases):
    assert cases.node.run(f"echo no_such_case direct 0 >{FILE}", check=False).status


def test_each_vector_interrupts_its_own_cpu(cases):
    assert sorted(cases.run("vectors")["cpus"].split(",")) == ["0", "1"]


def shown(lab, kind):
    """What "rdma resource" shows, with the driver's keys, less their prefix, over the core's."""
    return [item | {key[4:]: value for key, value in item.items() if key.startswith("drv_")}
            for item in json.loads(lab.run(f"rdma -j -dd resource show {kind}"))]


def test_rdma_shows_each_cq_context_as_the_card_has_it(lab, cases):
    cqn = cases.spoil_an_entry("syndrome", 0x77, 1)
    cq, = (cq for cq in shown(lab, "cq") if cq["cqn"] == cqn)
    qps = [qp for qp in shown(lab, "qp") if qp.get("cqn_rcv") == cqn]
    card = {key: int(value) for key, value in lab.model.ask(f"cq 0 {cqn}").items()}
    cases.go()

    same = {"usr_page": "uar", "cq_ci_db_record": "consumer_record",
            "cq_state_db_record": "arm_record", "producer_counter": "producer",
            "ci_db_counter": "consumer", "last_notified_indx": "last_notified",
            "solicit_producer_indx": "solicit_producer",
            **{key: key for key in ("status", "st", "oi", "c_eqn", "pd", "l_key")}}
    assert {key: cq[key] for key in same} == {key: card[theirs] for key, theirs in same.items()}
    assert (cq["state"], cq["log_cq_size"], cq["start_address"]) == ("disarmed", 11, 0)
    assert cq["consumer_counter"] <= cq["producer_counter"] == 4
    assert sorted(qp["rq_wqe_counter"] for qp in qps) == [1, 3]


def test_ipoib_gets_an_event_for_the_cqes_that_it_missed(cases):
    cases.run("missed_events_fire", consumer="ib_ipoib")


def test_ethtool_moderates_ipoib(lab):
    lab.run("ethtool -C ib0 rx-usecs 200 rx-frames 32")
    settings = [(cq["moderation_count"], cq["moderation_usecs"]) for cq in shown(lab, "cq")]
    lab.run("ethtool -C ib0 rx-usecs 0 rx-frames 0")
    assert [setting for setting in settings if any(setting)] == [(32, 200)]


def test_a_failed_cq_does_not_stop_draining(cases):
    cases.run("drain_failed_cq")
    cases.run("drain_after_cq_fails")


@pytest.mark.long
@pytest.mark.parametrize("kernel", [
    pytest.param(name, marks=pytest.mark.lab(kernel=name, kernel_args=()))
    for name in ("oldest", "newest")])
def test_other_kernels(cases, kernel):
    for case, number in [("stream_srq", 2200), ("failure", 1), ("clean", 1), ("overrun", 0),
                         ("arm_modes", 0), ("moderation", 0), ("special_qps", 0),
                         ("destroy_with_events", 12), ("clean_under_traffic", 5)]:
        cases.run(case, number, "softirq")


COMPAT = pytest.mark.lab(chip="compat")
TAVOR = pytest.mark.lab(chip="tavor", switches=("ddr=hidden",))

# A case, its number and its context, and then switches.
ON_COMPAT = """
    address_handles 33000 direct
    stream 2200 softirq
    whole_ring 0 direct
    ignore_overrun 0 direct
    srq_limit 0 direct
    moderation 0 direct
    overrun 0 direct
    resize_overrun 127 direct
    resize_under_traffic 8 softirq resize_after_us=20000
    resize_wrapped 0 direct
    resize_too_small 0 direct
    clean 1 direct
    resize_clean 1 direct resize_after_us=300000
    srq_churn 12 direct
    arm_race 60 direct
    failure 0 softirq
    failure 1 direct error_entries=receive
    send_after_failure 0 direct late_send=prompted
    drain 0 softirq
    bad_request 0 direct
    bad_request 2 direct
    empty 0 direct empty_segment=2gib
    destroy_with_events 12 direct
    drain_failed_cq 0 direct
"""
ON_TAVOR = """
    address_handles 8 direct
    stream_srq 2200 workqueue
    sizes 0 direct
    inline 0 direct
    missed_events 0 direct
    special_qps 0 direct
    resize_overrun 15 direct
    resize_under_traffic 8 softirq
    resize_under_traffic 8 direct resize_before_us=50000 resize_before_cqes=3 resize_after_us=5000
    resize_armed 0 direct
    clean 0 direct
    resize_clean 0 direct resize_before_us=300000
    clean_under_traffic 5 softirq
    arm_modes 0 direct
    arm_race 60 direct arm_fired=remembered disarm_armed=disarms
    failure 1 workqueue error_entries=doorbell
    failure 1 workqueue late_recv=ignored late_send=prompted
    receive_in_reset 0 direct
    drain 0 workqueue late_send=prompted
    bad_request 1 direct
    bad_request 3 direct
    empty_write 0 direct
    crossed_cqs 8 softirq
    drain_after_cq_fails 0 direct
"""


@pytest.mark.long
@pytest.mark.parametrize("words", [
    pytest.param(line.split(), id="-".join(line.split()), marks=chip)
    for chip, table in ((COMPAT, ON_COMPAT), (TAVOR, ON_TAVOR))
    for line in table.strip().splitlines()])
def test_in_tavor_mode(cases, words):
    case, number, context, *switches = words
    cases.switch(**dict(switch.split("=") for switch in switches))
    cases.run(case, number, context)


@pytest.mark.long
@TAVOR
@pytest.mark.parametrize("field, value, completions", [("wqe", 0x7fffffc0, 0), ("qpn", 0xabcde, 0)])
def test_a_bad_entry_in_tavor_mode(cases, field, value, completions):
    test_a_bad_entry_spares_the_good_ones(cases, field, value, completions)


@pytest.mark.long
@COMPAT
def test_rdma_shows_a_cq_context_in_tavor_mode(lab, cases):
    card = {int(cqn): lab.model.ask(f"cq 0 {cqn}") for cqn in cases.cqs()}
    cqs = shown(lab, "cq")
    assert {cq["cqn"]: cq["usr_page"] for cq in cqs} == {n: int(card[n]["uar"]) for n in card}
    assert "armed" in {cq["state"] for cq in cqs} <= {"armed", "disarmed", "fired"}


@pytest.mark.fresh
@pytest.mark.parametrize("family", [
    "mem-free", pytest.param("tavor_mode", marks=[COMPAT, pytest.mark.long])])
def test_a_dead_card_flushes_in_software(cases, family):
    cases.run("dead_card", context="softirq", until="paused")
    cases.model.ask("fault 0 catastrophic")
    cases.go()
