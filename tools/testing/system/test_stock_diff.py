# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Our stack shows the card what the stock pair shows it, but for the listed differences."""
import dataclasses
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from arbel_lab import build
from arbel_lab.common import LabError
from stock_diff.compare import Difference, differences
from stock_diff.record import SETTINGS, as_stock, record
from stock_diff.summary import Summary
from stock_diff.verdict import Entry, Verdict, read_list

OURS = SETTINGS["arbel"]


def short_traces(folder, *labs):
    """A boot spends much of its time waiting, so they run side by side."""
    build.modules("stable")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda lab: record(lab, folder / lab.driver, short=True), labs))
    return [(folder / lab.driver).read_text() for lab in labs]


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return short_traces(tmp_path_factory.mktemp("traces"), OURS, as_stock(OURS))


@pytest.fixture(scope="module")
def ours(traces):
    return traces[0]


@pytest.fixture(scope="module")
def stock(traces):
    return Summary(traces[1].splitlines())


def judge(trace, stock, entries=None):
    return Verdict({"arbel": differences(Summary(trace.splitlines()), stock)},
                   entries or read_list())


def test_each_difference_is_listed(ours, stock):
    verdict = judge(ours, stock)
    assert verdict.passes(), verdict.report()
    assert re.fullmatch(r"[1-9]\d* listed, 0 unlisted", verdict.report().splitlines()[-1])


# That each flipped bit changes its line is shown by the model's own tests.
@pytest.mark.parametrize("line, flipped, unlisted", [
    (r"(> mailbox +SW2HW_CQ .*) tr\b", r"\1", "mailbox SW2HW_CQ tr=0"),
    (r"(> mailbox +SW2HW_MPT/region .*) m_io\b", r"\1", "mailbox SW2HW_MPT/region m_io=0"),
    (r"(> mailbox +INIT2RTR_QP/RC .*)", r"\1 other@0c=0x1",
     "mailbox INIT2RTR_QP/RC other@0c=0x1"),
    (r"(> doorbell +cq .*)cmd=NEXT", r"\1cmd=COUNT", "doorbell cq cmd=COUNT"),
    (r"(> wqe +SEND/RC .*)", r"\1 so", "wqe SEND/RC so=1"),
], ids=["CQ context", "MPT entry", "QP context", "doorbell", "WQE"])
def test_one_flipped_bit_in_one_line_fails(ours, stock, line, flipped, unlisted):
    planted, count = re.subn(line, flipped, ours, count=1)
    verdict = judge(planted, stock)
    assert count == 1 and list(verdict.unlisted) == [unlisted] and not verdict.passes()


def test_another_order_of_bring_up_fails(ours, stock):
    other = {"INIT_HCA": "QUERY_ADAPTER", "QUERY_ADAPTER": "INIT_HCA"}
    swapped = re.sub("|".join(other), lambda name: other[name[0]], ours)
    assert "load: QUERY_ADAPTER before INIT_HCA" in judge(swapped, stock).unlisted


def with_polled_query(trace, phase):
    polled = re.sub(r" e\b", "", re.search(r".*> command +MAD_IFC .*", trace)[0])
    planted, count = re.subn(rf"(?m)^.* mark +{phase}$", rf"\g<0>\n{polled}", trace)
    assert count == 1
    return planted


@pytest.mark.parametrize("phase, unlisted", [
    ("unload", []), ("load", ["only stock: command MAD_IFC/polled"])])
def test_stocks_polled_query_of_a_port_is_overlooked_in_the_unload_alone(traces, phase, unlisted):
    ours, stock = traces
    planted = Summary(with_polled_query(stock, phase).splitlines())
    assert list(judge(ours, planted).unlisted) == unlisted


def test_our_polled_query_of_a_port_in_the_unload_fails(ours):
    verdict = judge(with_polled_query(ours, "unload"), Summary(ours.splitlines()))
    assert "only ours: command MAD_IFC/polled" in verdict.unlisted


def test_an_entry_covers_its_own_settings_and_phase_alone_and_goes_stale():
    entry = Entry("proof", ["only ours: A", "only ours: B"], "gain", proof="proof",
                  settings=["sinai*"], during="load")
    at_load, later = (Difference("only ours: A", frozenset(phases))
                      for phases in (["load"], ["load", "work"]))

    verdict = Verdict({"sinai": [at_load]}, [entry])
    assert (verdict.stale, verdict.unlisted) == (["proof: only ours: B"], {})
    assert not verdict.passes()
    assert Verdict({"sinai": [later]}, [entry]).unlisted
    assert Verdict({"arbel": [at_load]}, [entry]).unlisted
    assert Verdict({"arbel": []}, [entry]).passes()


def test_an_entry_without_a_proof_is_refused(tmp_path):
    (tmp_path / "list").write_text('[hunch]\nseen = ["*"]\ngain = "speed"\n')
    with pytest.raises(LabError, match="hunch needs"):
        read_list(tmp_path / "list")


@pytest.mark.long
def test_stock_behaviour_runs_no_proof_and_has_stocks_vectors_pages_and_tables(tmp_path, stock):
    trace, = short_traces(tmp_path, dataclasses.replace(
        OURS, params=("stock_behaviour=1", "table_ram_gib=1024")))
    summary = Summary(trace.splitlines())

    # Each proof would add commands, such as 2ERR_QP and HW2SW_CQ, that stock's load lacks.
    assert summary.order("load") == stock.order("load")
    for structure, fields in (("mailbox INIT_HCA", None), ("command SET_ICM_SIZE/polled", None),
                              ("mailbox SW2HW_EQ", ["intr"]), ("mailbox SW2HW_CQ", ["c_eqn"])):
        got, want = (side.values([structure]) for side in (summary, stock))
        assert want and all(set(got[field]) == set(want[field]) for field in fields or want)
    # All our pages are now of 4 KiB, where ib_mthca gives a few of its own rings larger ones.
    verdict = judge(trace, stock, [entry for entry in read_list() if not entry.proof])
    assert list(verdict.unlisted) == ["mailbox SW2HW_MPT/region page_size is never set"]


@pytest.mark.long
def test_each_difference_is_listed_in_each_setting():
    result = subprocess.run(["python3", "-m", "stock_diff"], text=True, capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.endswith(" listed, 0 unlisted\n")
