# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""In a guest: times the write to sysfs that binds the card, with each driver in turn."""
from __future__ import annotations

import argparse
import statistics
import subprocess
import time
from pathlib import Path

CARD = "0000:01:00.0"
MOST_EXTRA = 0.3    # seconds


def probe_times(driver: str, count: int) -> list[float]:
    """The module is loaded already, so reading and linking it do not count."""
    folder = Path(f"/sys/bus/pci/drivers/ib_{driver}")
    times = []
    subprocess.run(["lab-load", driver], check=True)
    subprocess.run(["rmmod", "ib_ipoib"], check=True)
    for _ in range(count):
        (folder / "unbind").write_text(CARD)
        start = time.monotonic()
        (folder / "bind").write_text(CARD)
        times.append(time.monotonic() - start)
    subprocess.run(["rmmod", f"ib_{driver}"], check=True)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="probe once with each driver")
    count = 1 if parser.parse_args().quick else 7
    stock, ours = (statistics.median(probe_times(driver, count)) for driver in ("mthca", "arbel"))
    print(f"probe, median of {count}  stock {stock:.2f} s  ours {ours:.2f} s  "
          f"goal {MOST_EXTRA} s more at most  {'met' if ours - stock <= MOST_EXTRA else 'missed'}")


main()
