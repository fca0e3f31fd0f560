# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Boils a trace down to the values seen in each field, and the order of a load and an unload."""
from __future__ import annotations

import collections
import functools
from typing import Iterable

from arbel_lab.common import LabError

from . import classes

# For each field, each value with the phases in which it was seen.
Values = dict[str, dict[str, set[str]]]
_Row = frozenset[tuple[str, str]]

# Queries of the ports come from the RDMA core's work queues, in no fixed order.
_UNORDERED = ("command MAD_IFC",)


@functools.lru_cache(maxsize=1 << 16)
def _reduce(structure: str, word: str) -> tuple[str, str]:
    field, _, value = word.partition("=")
    return field, classes.reducer(structure, field)(value or "1")


class Summary:
    """What the host showed the cards. Each mark starts a phase, and the first ends the boot."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.rows: dict[str, set[tuple[str, _Row]]] = collections.defaultdict(set)
        self.steps: dict[str, list[str]] = collections.defaultdict(list)
        phase = ""
        for line in lines:
            _, card, origin, kind, name, *words = line.split()
            if kind == "limit":
                raise LabError("the trace is cut short at its limit")
            if kind == "mark":
                phase = name
            elif not phase:
                continue
            elif kind == "read":
                # Which register is read is the host's choice. What it holds is not.
                self.rows[f"read {name}"].add((phase, frozenset()))
            elif origin == ">":
                self._add(phase, f"{kind} {name}", words)
                if card == "0":
                    self._note_step(phase, f"{kind} {name}", words)

    def _add(self, phase: str, structure: str, words: list[str]) -> None:
        if structure.startswith("command "):
            structure += "/event" if "e" in words else "/polled"
        self.rows[structure].add((phase, frozenset(_reduce(structure, word) for word in words)))

    def _note_step(self, phase: str, structure: str, words: list[str]) -> None:
        if structure == "config msix_control":
            enabled = int(words[0].partition("=")[2], 0) & 0x8000
            self.steps[phase].append("MSI-X on" if enabled else "MSI-X off")
        elif structure in ("write eq_arm_l", "doorbell eq/ARM") and phase == "load":
            self.steps[phase].append("arming an EQ")
        elif structure.startswith("command ") and structure not in _UNORDERED:
            self.steps[phase].append(structure.split()[1])

    def order(self, phase: str) -> list[str]:
        """A load's steps by their first time, and an unload's by their last."""
        if phase == "load":
            return [step for step in dict.fromkeys(self.steps[phase]) if step != "MSI-X off"]
        return [step for step in dict.fromkeys(reversed(self.steps[phase]))
                if step != "MSI-X on"][::-1]

    def variants(self, structure: str) -> list[str]:
        """The structures that differ from this one only after the slash."""
        return [other for other in self.rows if other.split("/")[0] == structure.split("/")[0]]

    def phases(self, structure: str) -> set[str]:
        return {phase for phase, _ in self.rows[structure]}

    def values(self, structures: Iterable[str], fields: Iterable[str] = ()) -> Values:
        """The trace leaves out a field that is zero, so `fields` names more to look for."""
        rows = [(phase, dict(row)) for name in structures for phase, row in self.rows[name]]
        values: Values = {field: {} for field in {*fields, *(f for _, row in rows for f in row)}}
        for phase, row in rows:
            for field, seen in values.items():
                seen.setdefault(row.get(field, "0"), set()).add(phase)
        return values
