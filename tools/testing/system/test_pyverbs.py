# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's pyverbs suite. A missing feature is a skip in there, so we pin what must pass."""
import gzip
import shlex
from pathlib import Path

import pytest

from arbel_lab.common import BUILD
from stacks import TAVOR_MODE, on

HERE = Path(__file__).parent / "pyverbs"

# Tests of other vendors' own interfaces, which take long to import and then skip.
FOREIGN = ("test_mlx5", "test_efa", "test_cuda")

# A real Sinai has failed an RDMA write of no data, and so the model's does.
EMPTY_WRITE = "test_qpex.QpExTestCase.test_qp_ex_rc_rdma_write_zero_length"


def pinned(name):
    return {line for line in (HERE / f"{name}.list").read_text().splitlines()
            if line and not line.startswith("#")}


def passed_by_stock(lab):
    changes = pinned("stock-tavor") if lab.options.chip in TAVOR_MODE else set()
    return {name for name in pinned("stock") | changes
            if not name.startswith("-") and f"-{name}" not in changes}


@pytest.fixture(scope="module")
def suite():
    """Debian ships the suite as documentation, part of it compressed."""
    folder = BUILD / "pyverbs"
    (folder / "tests").mkdir(parents=True, exist_ok=True)
    for file in Path("/usr/share/doc/rdma-core/tests").glob("*.py*"):
        if not file.name.startswith(FOREIGN):
            with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as source:
                (folder / "tests" / file.name.removesuffix(".gz")).write_bytes(source.read())
    return folder


def run_suite(lab, suite):
    job = lab.nodes[0].run(shlex.join(["python3", str(HERE / "run.py"), str(suite)]), timeout=1200)
    (suite / f"{lab.options.driver}-{lab.options.chip}.log").write_text(job.stdout)
    outcomes = {"pass": set(), "skip": set(), "fail": set()}
    for words in map(str.split, job.stdout.splitlines()):
        if words and words[0] in outcomes:
            outcomes[words[0]].add(words[1].removeprefix("tests."))
    return outcomes, job.stderr


@on(long=["ours", "sinai", "compat"])
def test_our_pair(lab, suite):
    outcomes, errors = run_suite(lab, suite)
    refused = {EMPTY_WRITE} if lab.options.chip == "sinai" else set()
    assert outcomes["fail"] == refused, errors
    assert (passed_by_stock(lab) | pinned("ours")) - outcomes["pass"] == refused


@on(long=["stock", "tavor-stock"])
def test_the_list_holds_all_that_stock_passes(lab, suite):
    assert run_suite(lab, suite)[0]["pass"] == passed_by_stock(lab)
