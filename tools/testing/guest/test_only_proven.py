# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Both pairs, with default parameters, on a card that mishandles all that mthca never does."""
import json

import pytest

import perftests
import verbs_cases
from stacks import on

MANNERS = ["on", "refuse", "hang", "silent"]
OURS = ["unproven", "unproven-sinai", "unproven-iommu"]
STOCK = ["unproven-stock", "unproven-stock-sinai"]
DEPARTURES = {"vectors", "large_pages", "query_cq", "query_eq"}


def figures(lab, name):
    return [int(lab.model.ask(f"stats {card}")[name]) for card in lab.nodes[0].cards]


def reload_under(lab, manner, *params):
    """The driver has to meet the manner at its probe."""
    if not params and lab.model.ask("get 0 only_proven")["only_proven"] == manner:
        return
    lab.run(f"kill $(pidof opensm) && rmmod ib_{lab.options.driver} && "
            "while pidof opensm; do sleep 0.1; done")
    for card in lab.nodes[0].cards:
        lab.model.ask(f"set {card} only_proven {manner}")
    lab.run(" ".join(["lab-load", lab.options.driver, *lab.options.params, *params]), 300)
    lab.connect()


def copy_over_ipoib(lab):
    """The far end of the cable goes into a namespace, or the data would never leave the host."""
    lab.run("ip netns add far && ip link set ib1 netns far && "
            "ip -n far address add 192.0.2.2/24 dev ib1 && ip -n far link set ib1 up")
    sink = lab.nodes[0].start("ip netns exec far socat -u TCP4-LISTEN:5000,reuseaddr - | cksum")
    sent = lab.run("head -c 500000 /dev/urandom >/tmp/data && cksum </tmp/data && "
                   "socat -u /tmp/data TCP4:192.0.2.2:5000,retry=100,interval=0.2")
    assert lab.nodes[0].wait(sink).stdout == sent
    lab.run("ip -n far link set ib1 netns 1 && ip netns delete far")


def move_data(lab, commands):
    for command in commands:
        perftests.perftest(lab, command)
    copy_over_ipoib(lab)
    verbs_cases.run(lab, "pattern")
    verbs_cases.run(lab, "modern", "every_vector_delivers_and_no_other_is_taken")


def list_cqs(lab):
    """A listing may lack the card's own view of a CQ, but must not show a false one."""
    cqs = json.loads(lab.run("rdma -j -dd resource show cq"))
    assert cqs
    for cq in cqs:
        if "drv_log_cq_size" in cq:
            assert 1 << cq["drv_log_cq_size"] == cq["cqe"] + 1, cq


def fallen_back(lab):
    lines = lab.run("cat /sys/class/infiniband/mthca0/device/proofs").splitlines()
    return {name for name, result in map(str.split, lines) if result == "failed"}


def check_our_pair(lab, commands):
    assert fallen_back(lab) == DEPARTURES
    resets = figures(lab, "resets")
    move_data(lab, commands)
    list_cqs(lab)
    lab.run("rdma statistic show")
    verbs_cases.run(lab, "modern", "windows_are_refused_where_firmware_has_none")
    assert figures(lab, "resets") == resets


@on("unproven")
def test_our_pair_falls_back_and_moves_data(lab):
    reload_under(lab, "on")
    check_our_pair(lab, ["ib_write_bw", "ib_send_bw -e"])


@on(long=OURS[:2])
def test_our_pair_passes_perftest_and_the_completion_scenarios(lab):
    reload_under(lab, "on")
    check_our_pair(lab, perftests.PROGRAMS + perftests.VARIANTS)
    verbs_cases.run(lab, "completions")
    verbs_cases.run(lab, "modern", "'failed_start*'", "'failed_next*'", "'extended_polling*'")
    verbs_cases.run(lab, "classic", "'qp0_and_qp1*'")


@on(long=OURS)
@pytest.mark.parametrize("manner", MANNERS)
def test_no_manner_gives_wrong_data(lab, manner):
    reload_under(lab, manner)
    check_our_pair(lab, perftests.SAMPLE)


@on(long=["compat-unproven"])
@pytest.mark.parametrize("manner", ["on", "hang", "silent"])
def test_nor_does_one_in_tavor_mode(lab, manner):
    reload_under(lab, manner)
    check_our_pair(lab, perftests.SAMPLE)


@on(long=["tavor-unproven"])
def test_nor_does_a_tavor(lab):
    check_our_pair(lab, perftests.SAMPLE)


@on(long=OURS[:1])
@pytest.mark.parametrize("manner", MANNERS[1:])
def test_large_host_falls_back_to_the_stock_tables(lab, manner):
    reload_under(lab, manner, "table_ram_gib=1024")
    assert fallen_back(lab) == {"large_tables", *DEPARTURES}
    verbs_cases.run(lab, "pattern", "rc_across_the_cable")
    reload_under(lab, manner, "table_ram_gib=0")


@on(long=STOCK)
@pytest.mark.parametrize("manner", MANNERS)
def test_stock_pair_shows_nothing_to_mishandle(lab, manner):
    reload_under(lab, manner)
    move_data(lab, perftests.SAMPLE)
    assert not any(figures(lab, "mishandled"))


@on(long=STOCK[:1])
@pytest.mark.parametrize("program", ["classic", "completions"])
def test_nor_do_the_stock_pairs_rarer_verbs(lab, program):
    verbs_cases.run(lab, program)
    assert not any(figures(lab, "mishandled"))
