# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The driver and the provider on arm64. Emulation on x86 shows no missing barrier."""
import pytest

from perftests import SAMPLE, perftest
from verbs_cases import assert_passed, command, run

pytestmark = pytest.mark.long


@pytest.mark.lab(arch="arm64", kernel="16k")
def test_with_pages_of_16_kib(lab):
    assert lab.run("uname -m; getconf PAGESIZE").split() == ["aarch64", "16384"]
    for line in SAMPLE:
        perftest(lab, line)
    run(lab, "pattern")
    run(lab, "completions")


@pytest.mark.lab(nodes=2, arch="arm64", peer_arch="amd64")
def test_between_arm64_and_x86(lab):
    assert [node.run("uname -m").stdout.strip() for node in lab.nodes] == ["aarch64", "x86_64"]
    assert " 0% packet loss" in lab.run("ping -c 3 -i 0.2 -W 20 -s 8000 node2")
    second = lab.nodes[1].start(command("pattern", "second_of_two_guests"))
    run(lab, "pattern", "first_of_two_guests")
    assert_passed(lab.nodes[1].wait(second))
