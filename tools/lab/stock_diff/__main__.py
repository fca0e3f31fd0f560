# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs one workload on our stack and on the stock pair, and compares what each shows the card."""
from __future__ import annotations

import argparse
import functools
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from arbel_lab.common import BUILD, TOP, LabError, say
from arbel_lab.options import Options

from .compare import differences
from .record import SETTINGS, as_stock, record
from .summary import Summary
from .verdict import Verdict, read_list

_TRACES = BUILD / "stock-diff"
_MAX_GUESTS = 4


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="stock_diff", description=__doc__)
    parser.add_argument("settings", nargs="*", type=str.lower, choices=list(SETTINGS),
                        metavar="SETTING", help=f"{', '.join(SETTINGS)} (default: all)")
    parser.add_argument("--short", action="store_true",
                        help="leave out the diagnostics and perftest")
    parser.add_argument("--keep", choices=("stock", "both"),
                        help="use the traces of an earlier run, where there are some")
    return parser.parse_args()


def _trace_of(options: Options, short: bool) -> Path:
    """Settings in which stock's lab is the same share stock's trace."""
    setting = next(name for name, ours in SETTINGS.items() if options in (ours, as_stock(ours)))
    return _TRACES / f"{setting}{'-short' * short}.{options.driver}"


def _record(options: Options, args: argparse.Namespace) -> bool:
    trace = _trace_of(options, args.short)
    if trace.exists() and args.keep in ("both", "stock" if options.driver == "mthca" else "both"):
        return True
    say(f"recording {trace.relative_to(TOP)}")
    try:
        record(options, trace, args.short)
    except LabError as error:
        # The trace so far may well show the cause, so it is still compared.
        say(f"{trace.name}: {error}")
        return False
    return True


@functools.lru_cache(maxsize=None)
def _summary(options: Options, short: bool) -> Summary:
    with open(_trace_of(options, short)) as lines:
        return Summary(lines)


def _main() -> int:
    args = _parse()
    entries = read_list()
    chosen = {name: SETTINGS[name] for name in args.settings or SETTINGS}
    labs = dict.fromkeys(lab for ours in chosen.values() for lab in (ours, as_stock(ours)))
    _TRACES.mkdir(exist_ok=True)
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MAX_GUESTS)) as pool:
        recorded = list(pool.map(lambda lab: _record(lab, args), labs))
    verdict = Verdict({name: differences(_summary(ours, args.short),
                                         _summary(as_stock(ours), args.short))
                       for name, ours in chosen.items()}, entries)
    print(verdict.report())
    return 0 if all(recorded) and verdict.passes() else 1


try:
    sys.exit(_main())
except (LabError, OSError) as failure:
    say(str(failure))
    sys.exit(125)
