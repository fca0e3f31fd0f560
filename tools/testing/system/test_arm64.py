# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The driver and the provider on arm64. Emulation on x86 shows no missing barrier."""
import pytest

from kernel_cases import Cases
from perftests import SAMPLE, perftest
from stacks import on
from verbs_cases import assert_passed, command, run

# Both labs have one kernel, since building the module for another takes minutes.
large_pages = on(long=["arm64-16k"])
beside_x86 = on(long=["arm64-beside-x86"])


@large_pages
def test_perftest(lab):
    assert lab.run("uname -m; getconf PAGESIZE").split() == ["aarch64", "16384"]
    for line in SAMPLE:
        perftest(lab, line)


@large_pages
@pytest.mark.parametrize("program", ["pattern", "completions"])
def test_verbs(lab, program):
    run(lab, program)


@large_pages
@pytest.mark.parametrize("words", ["stream_srq 2200 softirq", "sizes", "clean 1",
                                   "resize_under_traffic 8 softirq", "failure 1 workqueue"])
def test_kernel_consumers(lab, words):
    Cases(lab).run(*words.split())


@beside_x86
def test_ipoib_to_x86(lab):
    assert [node.run("uname -m").stdout.strip() for node in lab.nodes] == ["aarch64", "x86_64"]
    # IPoIB holds only three packets while it looks up a path, and a large ping has more.
    lab.run("ping -c 1 -W 20 node2")
    assert " 0% packet loss" in lab.run("ping -c 3 -i 0.2 -W 20 -s 8000 node2")


@beside_x86
def test_pattern_to_x86(lab):
    second = lab.nodes[1].start(command("pattern", "second_of_two_guests"))
    run(lab, "pattern", "first_of_two_guests")
    assert_passed(lab.nodes[1].wait(second))
