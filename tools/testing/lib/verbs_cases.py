# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the programs of guest/verbs on a lab's first node."""
import re

from arbel_lab.common import BUILD


def command(program, *arguments):
    return " ".join([f"{BUILD}/tests/guest/verbs-{program}", *arguments])


def assert_passed(job):
    assert re.search(r"^[1-9]\d* passed, 0 failed$", job.stdout, re.M), job.stdout


def run(lab, program, *arguments):
    assert_passed(lab.nodes[0].run(command(program, *arguments), timeout=1500))
