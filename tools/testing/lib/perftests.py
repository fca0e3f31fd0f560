# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs Debian's perftest programs between the ends of a lab's cable."""
import re

ITERATIONS = 50
PROGRAMS = [f"ib_{verb}_{kind}" for verb in ("send", "write", "read", "atomic")
            for kind in ("bw", "lat")]

# perftest refuses events on writes, UC on reads and atomics, and UD on all but sends.
VARIANTS = [*(f"{program} -e" for program in PROGRAMS if "write" not in program),
            *(f"ib_send_{kind} -c UD{events}" for kind in ("bw", "lat") for events in ("", " -e")),
            "ib_send_bw -c UC", "ib_write_bw -c UC", "ib_send_bw --use-srq"]
SAMPLE = ["ib_write_bw", "ib_read_lat -e", "ib_send_bw -c UD -e", "ib_atomic_bw"]


def perftest(lab, command):
    size = "" if "atomic" in command else "-s 1024" if "UD" in command else "-s 5000"
    report = lab.run(f"lab-perftest {command} {size} -n {ITERATIONS}")
    # A busy host can spoil the calibration of perftest's clock, and its latencies are then "inf".
    figure = r"(\d|inf)" if "_lat" in command else r"\d"
    assert re.search(rf"^ *\d+\s+{ITERATIONS}\s+{figure}", report, re.M), report
