# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's pyverbs suite. A missing feature is a skip in there, so we pin what must pass."""
import gzip
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from arbel_lab.common import BUILD, TOP
from stacks import TAVOR_MODE, on

HERE = Path(__file__).parent / "pyverbs"

# Tests of other vendors' own interfaces, which take long to import and then skip.
FOREIGN = ("test_mlx5", "test_efa", "test_cuda")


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


@pytest.fixture(scope="module")
def built_inside():
    """Builds libibverbs and our provider in rdma-core's tree, by the manual's commands.

    Returns the start of a command line that uses those two.
    """
    tree = BUILD / "rdma-core"
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree("/usr/src/rdma-core", tree, symlinks=True)
    steps = re.search(r"### In rdma-core's tree\n.*?```sh\n(.*?)```",
                      (TOP / "Documentation/installing.md").read_text(), re.S)[1]
    subprocess.run(["sh", "-ec", f"""{steps.replace("RDMA_CORE", str(tree))}
        cmake -S {tree} -B {tree}/build -G Ninja -DIN_PLACE=1 -DENABLE_WERROR=1 -DNO_MAN_PAGES=1 \\
            -DNO_PYVERBS=1
        cd {tree}/build
        ninja $(ninja -t targets all | grep -o '^lib/libarbel-rdmav[0-9]*.so')
        find etc/libibverbs.d -type f ! -name arbel.driver -delete"""], cwd=TOP, check=True)
    return ["env", "-u", "RDMAV_DRIVERS", f"LD_LIBRARY_PATH={tree}/build/lib"]


def run_suite(lab, suite, *prefix):
    job = lab.nodes[0].run(shlex.join([*prefix, "python3", str(HERE / "run.py"), str(suite)]),
                           timeout=1200)
    (suite / f"{lab.options.driver}-{lab.options.chip}.log").write_text(job.stdout)
    outcomes = {"pass": set(), "skip": set(), "fail": set()}
    for words in map(str.split, job.stdout.splitlines()):
        if words and words[0] in outcomes:
            outcomes[words[0]].add(words[1].removeprefix("tests."))
    return outcomes, job.stderr


@on(long=["ours", "sinai", *TAVOR_MODE])
def test_our_pair(lab, suite):
    outcomes, errors = run_suite(lab, suite)
    assert not outcomes["fail"], errors
    assert (passed_by_stock(lab) | pinned("ours")) - outcomes["pass"] == set()


@on(long=["ours"])
def test_the_provider_built_inside_rdma_core(built_inside, lab, suite):
    assert " libarbel-" in lab.run(shlex.join([*built_inside, "lab-stack"]))
    outcomes, errors = run_suite(lab, suite, *built_inside)
    assert not outcomes["fail"], errors
    assert (pinned("stock") | pinned("ours")) - outcomes["pass"] == set()


@on(long=["stock", "tavor-stock"])
def test_the_list_holds_all_that_stock_passes(lab, suite):
    assert run_suite(lab, suite)[0]["pass"] == passed_by_stock(lab)
