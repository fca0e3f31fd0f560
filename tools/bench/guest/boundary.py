# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What crosses the card's boundary for each verb, from the model's trace."""
from __future__ import annotations

import collections
import tempfile
from typing import Iterable

from guests import Figures, guest, verbs

KINDS = ("read", "write", "doorbell", "interrupt", "command")
VERBS = """open_device query_device query_port close_device alloc_pd dealloc_pd reg_mr dereg_mr
           create_cq resize_cq req_notify_cq destroy_cq create_qp to_init to_rtr to_rts query_qp
           post_recv post_send poll_cq get_cq_event destroy_qp create_srq post_srq_recv modify_srq
           query_srq destroy_srq create_ah destroy_ah
           first_ah_on_port_2 first_ah_with_grh first_ah_with_rate""".split()
# What follows a command, by the start of a line's name.
ANSWER = ("msix", "eq_set_ci", "eq_arm")


def tally(trace: Iterable[str]) -> dict[str, collections.Counter[str]]:
    """The lines of each kind after each mark, but for those that come by the clock."""
    lines: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    latest: dict[str, str] = {}
    awaited: list[str] = []
    phase = ""
    for line in trace:
        _, _, origin, kind, name, *fields = line.split()
        if kind == "mark":
            phase = name
        elif (origin, kind) == (">", "mailbox") and "class=PERF" in fields:
            # A read of a port's counters. Its look at the HCR and its command have been counted.
            for counted in "read", "command":
                lines[latest[counted]][counted] -= 1
            awaited += ANSWER
        elif answer := next(filter(name.startswith, awaited), None):
            awaited.remove(answer)
        elif name != "error_buffer":
            lines[phase][kind] += 1
            latest[kind] = phase
    return lines


def crossings(driver: str, count: int) -> dict[str, Figures]:
    """The lines of each kind for one call of each verb."""
    def mark(word: str) -> str:
        return f"!lab-model mark 0 {word} >/dev/null"

    with tempfile.NamedTemporaryFile("r") as trace:
        with guest(driver, cpus=1, trace=trace.name) as lab:
            # Nothing else may use the card. IPoIB's requests to leave its groups would be repeated
            # for as long as they had no answer.
            lab.run("rmmod ib_ipoib && sleep 3 && kill -STOP $(pidof opensm) && sleep 1")
            verbs(lab, count, *(step for verb in VERBS for step in (mark(verb), verb)), mark("end"))
        lines = tally(trace)
    return {verb: {kind: lines[verb][kind] / count for kind in KINDS} for verb in VERBS}
