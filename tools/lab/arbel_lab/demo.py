# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The demo: perftest on our driver and provider, and a CQ's context as it changes."""
from __future__ import annotations

import json
import signal
import time
from typing import Any

from . import session
from .common import LabError, say
from .guest import Guest
from .options import Options

_SAMPLES = 4
_TRIES = 200

# Each row's title, and its attributes as "rdma -dd resource show cq" names them, less "drv_".
_ROWS = (
    ("event state", "{state} (st {st:#x})"),
    ("status, ignore overrun", "{status}, {oi}"),
    ("size", "2^{log_cq_size}"),
    ("producer counter", "{producer_counter}"),
    ("consumer counter", "{consumer_counter}"),
    ("last notified, solicited", "{last_notified_indx}, {solicit_producer_indx}"),
    ("consumer record: index", "{cq_ci_db_record}"),
    ("  counter", "{ci_db_counter}"),
    ("arm record: index", "{cq_state_db_record}"),
    ("  counter", "{arm_db_counter}"),
    ("  command, sequence", "{arm_db_cmd}, {arm_db_cmd_sn}"),
    ("UAR page, event queue", "{usr_page}, {c_eqn}"),
    ("PD, L_Key", "{pd}, {l_key:#x}"),
    ("start address", "{start_address:#x}"),
)


def _heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


def _perftest_cqs(node: Guest) -> dict[int, dict[str, Any]]:
    listing = json.loads(node.run("rdma -j -dd resource show cq").stdout)
    return {cq["drv_cqn"]: {name.removeprefix("drv_"): value for name, value in cq.items()}
            for cq in listing if cq.get("comm") == "ib_send_bw" and "drv_cqn" in cq}


def _watch_a_busy_cq(node: Guest) -> list[dict[str, Any]]:
    samples: list[dict[str, Any]] = []
    for _ in range(_TRIES):
        cqs = _perftest_cqs(node)
        if samples:
            cq = cqs.get(samples[0]["cqn"])
        else:
            cq = next((cq for cq in cqs.values() if cq["producer_counter"]), None)
        if cq and cq["producer_counter"] > (samples[-1]["producer_counter"] if samples else 0):
            samples.append(cq)
            if len(samples) == _SAMPLES:
                return samples
        time.sleep(0.2)
    raise LabError("perftest's CQ never moved")


def show() -> int:
    with session.boot(Options(), progress=say) as lab:
        node = lab.nodes[0]
        _heading("The card (a model), its kernel driver and its provider")
        print(lab.run("lspci -d 15b3:; lab-stack; rdma link; ip -brief address show ib0"), end="")

        _heading("Debian's ib_write_bw, from port 1 to port 2")
        print(lab.run("lab-perftest ib_write_bw -n 2000"), end="")

        traffic = node.start("lab-perftest ib_send_bw -e -s 4096 -n 20000000")
        samples = _watch_a_busy_cq(node)
        traffic.signal(signal.SIGTERM)
        _heading(f"CQ {samples[0]['cqn']:#x} of a running ib_send_bw -e, by QUERY_CQ, "
                 f"at {_SAMPLES} moments")
        for title, form in _ROWS:
            print(f"{title:26}" + "".join(f"{form.format_map(cq):19}" for cq in samples).rstrip())

    print("\nThe speeds above are an emulator's, and say nothing about a card.\n"
          "For a shell in the same guest: tools/lab/lab run")
    return 0
