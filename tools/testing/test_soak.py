# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Traffic, resizes and churn beside IPoIB and opensm, with a dead card each minute."""
import re
import time
from collections import Counter

import pytest

from scenarios import LABS, play

# The debug kernel's own records of stacks and locks still grow a little after the first turns.
ALLOWED_GROWTH_KIB = 2048
WARM_UP_TURNS = 2


def kernel_memory(lab):
    """KiB that neither processes nor the page cache hold, with KASAN's quarantine emptied."""
    text = lab.run("echo 3 >/proc/sys/vm/drop_caches && "
                   "echo 1 | tee /sys/kernel/slab/*/shrink >/dev/null && "
                   "echo 1 >/proc/sys/vm/stat_refresh && cat /proc/meminfo /proc/zoneinfo", 600)
    info = {name: int(kib) for name, kib in re.findall(r"^(\w+): +(\d+) kB", text, re.M)}
    free_on_cpus = 4 * sum(map(int, re.findall(r"count: +(\d+)", text)))
    return info["MemTotal"] - info["MemFree"] - info["Cached"] - info["AnonPages"] - free_on_cpus


@pytest.mark.long
@pytest.mark.fresh
@pytest.mark.lab(**LABS["subnet"])
def test_soak(lab, request):
    minutes = request.config.getoption("--soak-minutes")
    end = time.monotonic() + 60 * minutes
    totals, overhead, memory = Counter(), 20, []
    # A turn takes a minute, unless the host is too busy to recover in the time that is left.
    while time.monotonic() < end or totals["resets"] <= WARM_UP_TURNS:
        start, seconds = time.monotonic(), max(60 - round(overhead), 20)
        output = play(lab, "soak_turn", seconds=seconds)
        overhead = time.monotonic() - start - seconds
        totals.update({name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", output)})
        totals.update(resets=1, seconds_of_traffic=seconds)
        if totals["resets"] == WARM_UP_TURNS:
            memory.append(kernel_memory(lab))
    memory.append(kernel_memory(lab))
    print(f"soak: {dict(totals)}; kernel memory went from {memory[0]} to {memory[1]} KiB")
    assert memory[1] - memory[0] < ALLOWED_GROWTH_KIB
