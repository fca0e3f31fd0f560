# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Finds the differences between the summaries of two traces."""
from __future__ import annotations

import itertools
from typing import Collection, Iterator, NamedTuple

from . import classes
from .summary import Summary


class Difference(NamedTuple):
    text: str                   # what the list's patterns match
    phases: frozenset[str]
    stock: str = ""             # what stock shows in its place


# Closing one port takes the other's link down. On a busy host, the RDMA core's query of that
# port comes after ib_mthca has gone back to polling for its commands.
_LATE_QUERY = Difference("only stock: command MAD_IFC/polled", frozenset(["unload"]))


def _is_within(value: str, theirs: Collection[str]) -> bool:
    sizes = [int(size, 0) for size in theirs]
    return min(sizes) <= int(value, 0) <= max(sizes)


def _of_fields(structure: str, ours: Summary, stock: Summary) -> Iterator[Difference]:
    """A variant that stock lacks is held against all of stock's variants together."""
    shared = structure in stock.rows
    theirs = stock.values([structure] if shared else stock.variants(structure),
                          ours.values([structure]))
    for field, values in ours.values([structure], theirs).items():
        instead = " ".join(sorted(theirs[field]))
        for value, phases in values.items():
            if value not in theirs[field] and not (
                    classes.reducer(structure, field) is classes.size and
                    _is_within(value, theirs[field])):
                yield Difference(f"{structure} {field}={value}", frozenset(phases), instead)
        # Bits of no field that stock sets only now and then are its leftovers.
        if (shared and list(values) == ["0"] and "0" in theirs[field] and len(theirs[field]) > 1
                and not field.startswith("other@")):
            yield Difference(f"{structure} {field} is never set", frozenset(values["0"]), instead)


def _of_order(phase: str, ours: Summary, stock: Summary) -> Iterator[Difference]:
    theirs = stock.order(phase)
    steps = [step for step in ours.order(phase) if step in theirs]
    for first, second in itertools.combinations(steps, 2):
        if theirs.index(first) > theirs.index(second):
            yield Difference(f"{phase}: {first} before {second}", frozenset([phase]))


def differences(ours: Summary, stock: Summary) -> list[Difference]:
    found = [*_of_order("load", ours, stock), *_of_order("unload", ours, stock)]
    for structure in set(stock.rows) - set(ours.rows):
        found.append(Difference(f"only stock: {structure}", frozenset(stock.phases(structure))))
    for structure in ours.rows:
        if structure not in stock.rows:
            found.append(Difference(f"only ours: {structure}", frozenset(ours.phases(structure))))
        if stock.variants(structure):
            found += _of_fields(structure, ours, stock)
    return sorted((difference for difference in found if difference != _LATE_QUERY),
                  key=lambda difference: difference.text)
