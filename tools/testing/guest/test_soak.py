# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Traffic, resizes and churn beside IPoIB and opensm, with a dead card each minute."""
import re
import time
from collections import Counter
from statistics import median

import pytest

from scenarios import LABS, play

# Partly filled slabs and page tables move a reading by up to this much either way.
NOISE_KIB = 512


def kernel_memory(lab):
    """KiB that neither processes nor the page cache hold.

    KASAN's quarantine is emptied, and its depot of stacks, which never shrinks, is left out. It
    keeps the shadow of freed vmalloc areas until they are purged, which unloading a module forces.
    """
    text = lab.run("insmod $ARBEL_LAB_MODULES/ib_verbs_test.ko && rmmod ib_verbs_test && "
                   "echo 3 >/proc/sys/vm/drop_caches && "
                   "echo 1 | tee /sys/kernel/slab/*/shrink >/dev/null && "
                   "echo 1 >/proc/sys/vm/stat_refresh && cat /proc/meminfo /proc/zoneinfo "
                   "/sys/kernel/debug/stackdepot/stats", 600)
    info = {name: int(kib) for name, kib in re.findall(r"^(\w+): +(\d+) kB", text, re.M)}
    free_on_cpus = 4 * sum(map(int, re.findall(r" count: +(\d+)", text)))
    depot = 16 * int(re.search(r"^pools: (\d+)", text, re.M)[1])
    used = info["MemTotal"] - info["MemFree"] - info["Cached"] - info["AnonPages"] - free_on_cpus
    return used - depot


@pytest.mark.long
@pytest.mark.fresh
@pytest.mark.lab(**LABS["subnet"])
def test_soak(lab, request):
    totals, overhead, memory = Counter(), 15, []
    # A turn takes a minute, unless the host is too busy to recover in the time that is left.
    for _ in range(max(request.config.getoption("--soak-minutes"), 2)):
        start, seconds = time.monotonic(), max(61 - round(overhead), 20)
        output = play(lab, "soak_turn", seconds=seconds)
        memory.append(kernel_memory(lab))
        overhead = time.monotonic() - start - seconds
        totals.update({name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", output)})
        totals.update(resets=1, seconds_of_traffic=seconds)
    early, late = median(memory[:len(memory) // 2]), median(memory[len(memory) // 2:])
    print(f"soak: {dict(totals)}; KiB of kernel memory: {memory}, medians {early} and {late}")
    assert late - early < NOISE_KIB
