# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The ports' 64-bit counters, beside the card's 32-bit ones and a manager that clears those."""
import re
import time

import pytest

from stacks import on
from waiting import eventually

FULL = 2**32 - 1
SYSFS = "/sys/class/infiniband/mthca0/ports/1/counters/port_xmit_data"


def at_the_card(lab, key):
    return int(lab.model.ask("port 0.1")[key])


def perfquery(lab, options="", mask=""):
    """Across the cable, as a manager would ask."""
    text = lab.run(f"read -r lid </sys/class/infiniband/mthca0/ports/1/lid; "
                   f"perfquery -t 20000 -C mthca0 -P 2 {options} $lid 1 {mask}")
    return {name: int(value) for name, value in re.findall(r"^(\w+):\.+(\d+)$", text, re.M)}


class Meter:
    """Holds a counter against all the words that the model has sent, whoever else sends some."""

    def __init__(self, lab, read):
        self.lab, self.read = lab, read
        self.start = self.reading()

    def reading(self):
        return at_the_card(self.lab, "words_ever"), self.read(), at_the_card(self.lab, "words_ever")

    def check(self, may_lose=0):
        (early, first, late), (before, now, after) = self.start, self.reading()
        assert before - late - may_lose <= now - first <= after - early
        return now - first


def count_and_await_the_clear(lab, words):
    lab.model.ask(f"fault 0 advance-port 1 {words}")
    eventually(lambda: at_the_card(lab, "words") < 2**30)
    # This waits until the driver has seen the clear too. No link counts so much in that moment.
    lab.run(f"cat {SYSFS}")


# opensm's sweep may fall between the driver's read of a counter and its clear.
A_SWEEP = 2000


@on("ours", long=["compat", "debug", "oldest", "newest"])
def test_wide_counters_pass_a_fill_and_a_managers_clear(lab):
    in_sysfs = Meter(lab, lambda: int(lab.run(f"cat {SYSFS}")))
    by_mad = Meter(lab, lambda: perfquery(lab, "-x")["PortXmitData"])
    for _ in range(2):
        count_and_await_the_clear(lab, 3 << 30)
    assert perfquery(lab)["PortXmitData"] == FULL

    perfquery(lab, "-R")
    narrow = Meter(lab, lambda: perfquery(lab)["PortXmitData"])
    assert narrow.start[1] < A_SWEEP
    count_and_await_the_clear(lab, 3 << 30)
    assert narrow.check(A_SWEEP) > 2**31
    assert min(meter.check(A_SWEEP) for meter in (in_sysfs, by_mad)) > 2 * FULL

    perfquery(lab, "-x -R", mask="1")
    wide = perfquery(lab, "-x")
    assert wide["PortXmitData"] < A_SWEEP and wide["PortXmitPkts"] >= 20
    narrow.check(A_SWEEP)


@pytest.mark.long
@pytest.mark.lab(connect=False)
@pytest.mark.fresh
def test_the_cards_event_starts_the_reading_whatever_the_core_has_cached(lab):
    """The core's updates of its cache may overtake each other. Here it never sees ACTIVE."""
    time.sleep(3)
    assert lab.model.ask("stats 0")["counter_reads"] == "0"
    port_change, active, port_1 = 0x09 << 16, 4, 1 << 28
    eqn = lab.model.ask("eqs 0")["async"]
    lab.model.ask(f"fault 0 eqe {eqn} {port_change | active} 0 0 {port_1}")
    count_and_await_the_clear(lab, 3 << 30)


@on(long=["ours"])
@pytest.mark.parametrize("answer", ["blank", "ignored"])
@pytest.mark.fresh
def test_nothing_is_counted_twice_whatever_a_set_does(lab, answer):
    lab.model.ask(f"set 0 counter_set {answer}")
    meter = Meter(lab, lambda: perfquery(lab, "-x")["PortXmitData"])
    for _ in range(3):
        lab.model.ask(f"fault 0 advance-port 1 {5 << 28}")
        perfquery(lab, "-R")
        assert perfquery(lab)["PortXmitData"] < A_SWEEP
    assert meter.check(A_SWEEP) > 3 << 30


@on(long=["ours"])
def test_a_manager_clears_the_cards_error_counters_by_choice(lab):
    lab.model.ask("link 0.1 down")
    lab.model.ask("link 0.1 up")
    lab.run("kill -HUP $(pidof opensm)")
    lab.connect()
    assert perfquery(lab)["LinkDownedCounter"]
    perfquery(lab, "-R", mask="0xf000")
    assert perfquery(lab)["LinkDownedCounter"]
    perfquery(lab, "-R", mask="0x1004")
    assert not perfquery(lab)["LinkDownedCounter"]
    refused = lab.nodes[0].run("perfquery -x $(cat /sys/class/infiniband/mthca0/ports/1/lid) 3",
                               check=False)
    assert refused.status and "PortXmitData" not in refused.stdout


@on(long=["ours"])
@pytest.mark.fresh
def test_wide_counters_match_the_bytes_of_several_fills_and_outlive_a_reset(lab):
    """The model is faster than a link, so it sends in bursts, and nobody reads in between."""
    meter = Meter(lab, lambda: int(lab.run(f"cat {SYSFS}")))
    bursts, messages, size = 9, 6000, 1 << 20
    for _ in range(bursts):
        lab.run(f"lab-perftest ib_write_bw -s {size} -n {messages}", 600)
        time.sleep(2.5)
    payload = bursts * messages * size // 4
    # A burst may be under way between a read and its clear, which here are milliseconds apart.
    words = meter.check(may_lose=payload // 100)
    print(f"{words} words counted, of {at_the_card(lab, 'words_ever') - meter.start[0]} sent")
    assert payload > 3 * FULL and words > payload * 0.99

    lab.run("kill -KILL $(pidof opensm); echo 1 >/sys/class/infiniband/mthca0/device/reset")
    lab.connect()
    assert meter.check(may_lose=payload // 100) >= words
    assert perfquery(lab)["PortXmitData"] < 2**20


@pytest.mark.long
@pytest.mark.lab(params=("stock_behaviour=1",))
def test_stock_behaviour_leaves_the_counters_to_the_card(lab):
    lab.model.ask(f"fault 0 advance-port 1 {FULL}")
    time.sleep(3)
    assert lab.model.ask("stats 0")["counter_reads"] == "0"
    assert int(lab.run(f"cat {SYSFS}")) == perfquery(lab)["PortXmitData"] == FULL
    assert lab.nodes[0].run("perfquery -x", check=False).status
