# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What crosses the card's boundary for each verb, from the model's trace."""
from __future__ import annotations

import collections
import tempfile

from guests import Figures, guest, verbs

KINDS = ("read", "write", "doorbell", "interrupt", "command")
VERBS = """open_device query_device query_port close_device alloc_pd dealloc_pd reg_mr dereg_mr
           create_cq resize_cq req_notify_cq destroy_cq create_qp to_init to_rtr to_rts query_qp
           post_recv post_send poll_cq get_cq_event destroy_qp create_srq post_srq_recv modify_srq
           query_srq destroy_srq create_ah destroy_ah
           first_ah_on_port_2 first_ah_with_grh first_ah_with_rate""".split()


def crossings(driver: str, count: int) -> dict[str, Figures]:
    """The lines of each kind for one call of each verb."""
    def mark(word: str) -> str:
        return f"!lab-model mark 0 {word} >/dev/null"

    lines: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    with tempfile.NamedTemporaryFile("r") as trace:
        with guest(driver, cpus=1, trace=trace.name) as lab:
            # Nothing else may use the card. IPoIB's requests to leave its groups would be repeated
            # for as long as they had no answer.
            lab.run("rmmod ib_ipoib && sleep 3 && kill -STOP $(pidof opensm) && sleep 1")
            verbs(lab, count, *(step for verb in VERBS for step in (mark(verb), verb)), mark("end"))
        phase = ""
        for line in trace:
            _, _, _, kind, name, *_ = line.split()
            if kind == "mark":
                phase = name
            # Both drivers read this by the clock, whatever verbs are called.
            elif name != "error_buffer":
                lines[phase][kind] += 1
    return {verb: {kind: lines[verb][kind] / count for kind in KINDS} for verb in VERBS}
