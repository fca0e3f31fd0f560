# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Traffic, resizes and churn beside IPoIB and opensm, with a dead card each minute."""
import re
import time
from collections import Counter

import pytest

from scenarios import LABS, play

# What partly filled slabs and page tables happen to hold differs by this much from turn to turn.
NOISE_KIB = 512
WARM_UP_TURNS = 2


def kernel_memory(lab):
    """KiB that neither processes nor the page cache hold, and the objects of each slab cache.

    KASAN's quarantine is emptied, and its depot of stacks, which never shrinks, is left out. It
    keeps the shadow of freed vmalloc areas until they are purged, which unloading a module forces.
    """
    text = lab.run("insmod $ARBEL_LAB_MODULES/ib_verbs_test.ko && rmmod ib_verbs_test && "
                   "echo 3 >/proc/sys/vm/drop_caches && "
                   "echo 1 | tee /sys/kernel/slab/*/shrink >/dev/null && "
                   "echo 1 >/proc/sys/vm/stat_refresh && cat /proc/meminfo /proc/zoneinfo "
                   "/proc/slabinfo /sys/kernel/debug/stackdepot/stats", 600)
    info = {name: int(kib) for name, kib in re.findall(r"^(\w+): +(\d+) kB", text, re.M)}
    free_on_cpus = 4 * sum(map(int, re.findall(r" count: +(\d+)", text)))
    depot = 16 * int(re.search(r"^pools: (\d+)", text, re.M)[1])
    used = info["MemTotal"] - info["MemFree"] - info["Cached"] - info["AnonPages"] - free_on_cpus
    print(f"soak: {used - depot} KiB of kernel memory, beside {depot} KiB of stacks")
    return used - depot, Counter({name: int(count) for name, count in
                                  re.findall(r"^(\S+) +(\d+) .* tunables", text, re.M)})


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
        if totals["resets"] >= WARM_UP_TURNS:
            memory.append(kernel_memory(lab))
    (first_kib, first_objects), (last_kib, last_objects) = memory[0], memory[-1]
    print(f"soak: {dict(totals)}; kernel memory went from {first_kib} to {last_kib} KiB; "
          f"more objects: {dict(last_objects - first_objects)}")
    assert last_kib - first_kib < NOISE_KIB
