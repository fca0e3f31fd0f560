# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the unit tests of include/arbel/path are worth: coverage, other CPUs, and planted faults."""
import json
import shutil
import subprocess

import pytest

from arbel_lab import build
from arbel_lab.common import BUILD, TOP

PATH = TOP / "include/arbel/path"
CASES = ["path_post", "path_cq", "path_dbrec", "path_tavor", "path_tavor_cq"]
SEQUENCES = ["path_sequences", "path_tavor_sequences"]


def make(name, *settings):
    out = BUILD / "path" / name
    build.make("-C", "tools", f"O={out}", *settings, "path")
    return out


def run(*argv):
    return subprocess.run(argv, text=True, timeout=600, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)


def passes(*argv):
    result = run(*argv)
    assert result.returncode == 0, result.stdout[-4000:]
    return result.stdout


def test_the_cases_reach_every_branch():
    """Without the random sequences. Functions that nothing calls are compiled, and so count."""
    out = make("coverage", "CFLAGS=-O0 --coverage -DPATH_NO_INLINING -fkeep-inline-functions",
               "PATH_TEST_LIBS=-lcmocka -libverbs")
    for counts in out.rglob("*.gcda"):
        counts.unlink()
    for program in CASES:
        passes(out / "tests/unit" / program)

    counts = {}
    for data in out.rglob("*.gcda"):
        for file in json.loads(subprocess.check_output(["gcov", "-bjt", data]))["files"]:
            for line in file["lines"] if "include/arbel/path/" in file["file"] else ():
                place = f"{file['file'].split('include/arbel/path/')[1]}:{line['line_number']}"
                found = {f"{place} branch {i}": branch for i, branch in enumerate(line["branches"])}
                for name, item in {place: line, **found}.items():
                    counts[name] = counts.get(name, 0) + item["count"]

    branches = sum("branch" in name for name in counts)
    print(f"{len(counts) - branches} lines, {branches} branches")
    assert {PATH / name.split(":")[0] for name in counts} == set(PATH.rglob("*.h"))
    missed = [name for name, count in counts.items() if not count]
    assert branches and not missed, "\n".join(missed)


@pytest.mark.parametrize("cpu, emulator", [("i686", "qemu-i386"), ("s390x", "qemu-s390x")],
                         ids=["32-bit", "big-endian"])
def test_on_another_cpu(cpu, emulator):
    out = make(cpu, f"CC={cpu}-linux-gnu-gcc", "CFLAGS=-O1", "PATH_TEST_LIBS=-static",
               "CPPFLAGS=-Itesting/lib/path/cross -DPATH_NO_INLINING")
    for program, *arguments in [*zip(CASES), *((name, "1", "40") for name in SEQUENCES)]:
        assert passes(emulator, out / "tests/unit" / program, *arguments).startswith("ok 1")


@pytest.mark.long
@pytest.mark.parametrize("program", SEQUENCES)
def test_many_sequences(program):
    passes(BUILD / "tests/unit" / program, "1000", "50000")


# Each is a file, its text, and what a slip would make of that text.
FAULTS = {
    "the counter is published one short": (
        "memfree/cq.h", "arbel_dma_store32(cq->counter, consumed)",
        "arbel_dma_store32(cq->counter, consumed - 1)"),
    "entries are counted without a barrier": (
        "cq.h", "arbel_dma_acquire();\n\treturn count;", "return count;"),
    "events do not move the arm sequence": (
        "cq.h", "arbel_load_relaxed(&cq->sequence) + 1",
        "arbel_load_relaxed(&cq->sequence)"),
    "a resize copies to the start of the new ring": (
        "cq.h", "first = arbel_cq_carried(cq, count) - count;", "first = 0;"),
    "cleaning slides entries by one place only": (
        "clean.h", "(cq, index + removed, in_old)", "(cq, index + 1, in_old)"),
    "cleaning keeps an SRQ's receives": (
        "clean.h", "arbel_srq_retire(srq, slot);\n\t}", "(void)slot;\n\t}"),
    "another CQ's queue is believed": (
        "complete.h", " && likely(wq->cq == cq)", ""),
    "counters are compared as if they never wrapped": (
        "wq.h", "*older < arbel_load_acquire(&wq->head) - wq->tail",
        "wq->tail + *older < wq->head"),
    "an SRQ's slot can complete twice": (
        "srq.h", "copy->slots[slot].posted = 0;", ""),
    "a run outlives its QP": ("clean.h", "arbel_run_end(cq);", ""),
    "a run goes past the end of its queue": ("run.h", "wq->size - slot", "wq->size"),
    "a run takes any address": ("run.h", "wq->srq ? ~0U : 0", "~0U"),
    "a run takes another QP's CQE": (
        "run.h", "likely(arbel_get(cqe, ARBEL_CQE_QPN) == run->qpn)", "true"),
    "a run takes a WR that was never posted": (
        "run.h", "unlikely(arbel_load_acquire(&wq->head) == wq->tail)", "false"),
    "a run takes many WRs that were never posted": ("run.h", "head - wq->tail))", "head | ~0U))"),
    "a doorbell is given 256 requests": (
        "memfree/send.h", "count > ARBEL_SEND_DB_MAX_COUNT)",
        "count > ARBEL_SEND_DB_MAX_COUNT + 1)"),
    "a CQ's doorbell gives the count, and not one less": ("tavor/cq.h", "owed - 1", "owed"),
    "a resize carries over the whole counter": ("tavor/cq.h", ".reduces = true,", ""),
    "an error's count is not used up": ("tavor/poll.h", "doorbells - crossed", "doorbells"),
    "an error's walk trusts a link's address": ("tavor/poll.h", "address != next", "!address"),
    "an error's walk goes past the newest WR": ("tavor/poll.h", "<= older + 1", "<= older"),
    "the link into a batch lacks DBD": (
        "tavor/send.h", "link | arbel_mask(ARBEL_WQE_NEXT_DBD)", "link"),
    "a reused send WQE keeps its old link": ("tavor/send.h", "arbel_pair_set(wqe, 0);", ""),
    "a batch that fills the ring links to itself": (
        "tavor/send.h", "count == sq->size", "count > sq->size"),
    "a ring's slots wrap one too late": ("tavor/wq.h", "slot >= wq->size", "slot > wq->size"),
    "a receive doorbell is given 257 requests": (
        "tavor/recv.h", "rq->head), ARBEL_RECV_DB_MAX_COUNT)",
        "rq->head), ARBEL_RECV_DB_MAX_COUNT + 1)"),
}


@pytest.mark.long
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault, tmp_path):
    name, right, wrong = FAULTS[fault]
    header = shutil.copytree(PATH, tmp_path / "arbel/path") / name
    assert header.read_text().count(right) == 1, "the code has changed: plant this fault anew"
    header.write_text(header.read_text().replace(right, wrong))

    out = tmp_path / "build"
    passes("make", "-C", TOP / "tools", f"O={out}", "CFLAGS=-O0 -DPATH_NO_INLINING",
           f"CPPFLAGS=-I{tmp_path}", "path")
    caught = [program for program in [*CASES, *SEQUENCES]
              if run(out / "tests/unit" / program).returncode]
    print("caught by", *caught)
    assert set(caught) & set(CASES)
