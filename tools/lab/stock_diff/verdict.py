# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Holds the differences that were found against the list of those that are meant."""
from __future__ import annotations

import dataclasses
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Mapping

from arbel_lab.common import LabError

from .compare import Difference

LIST = Path(__file__).with_name("differences.toml")


@dataclasses.dataclass(frozen=True)
class Entry:
    """The list's own header explains these."""
    name: str
    seen: list[str]
    gain: str
    proof: str = ""
    switch: str = ""
    request: str = ""
    evidence: str = ""
    settings: list[str] = dataclasses.field(default_factory=lambda: ["*"])
    during: str = ""

    def applies_to(self, setting: str) -> bool:
        return any(fnmatchcase(setting, pattern) for pattern in self.settings)

    def patterns_for(self, setting: str, difference: Difference) -> list[str]:
        if not self.applies_to(setting) or self.during and difference.phases != {self.during}:
            return []
        return [pattern for pattern in self.seen if fnmatchcase(difference.text, pattern)]


def read_list(path: Path = LIST) -> list[Entry]:
    try:
        entries = [Entry(name, **keys) for name, keys in tomllib.loads(path.read_text()).items()]
    except (tomllib.TOMLDecodeError, TypeError) as error:
        raise LabError(f"{path.name}: {error}") from None
    for entry in entries:
        if not (entry.seen and entry.gain and
                (entry.proof or entry.switch or entry.request or entry.evidence)):
            raise LabError(f"{path.name}: {entry.name} needs what is seen, a gain, and a proof, "
                           "a switch, a request or evidence")
    return entries


class Verdict:
    def __init__(self, found: Mapping[str, list[Difference]], entries: list[Entry]) -> None:
        """`found` has the differences of each setting that was compared."""
        self.listed: dict[str, str] = {}    # with the name of its entry
        self.unlisted: dict[str, tuple[str, list[str]]] = {}    # with stock's values and settings
        used = set()
        for setting, differences in found.items():
            for difference in differences:
                matches = [(entry.name, pattern) for entry in entries
                           for pattern in entry.patterns_for(setting, difference)]
                used.update(matches)
                if matches:
                    self.listed[difference.text] = matches[0][0]
                else:
                    self.unlisted.setdefault(difference.text,
                                             (difference.stock, []))[1].append(setting)
        self.stale = [f"{entry.name}: {pattern}" for entry in entries for pattern in entry.seen
                      if any(map(entry.applies_to, found)) and (entry.name, pattern) not in used]

    def passes(self) -> bool:
        return not self.unlisted and not self.stale

    def report(self) -> str:
        lines = [f"listed    {name}: {text}"
                 for name, text in sorted((name, text) for text, name in self.listed.items())]
        for text, (stock, settings) in sorted(self.unlisted.items()):
            instead = f"; stock has {stock}" if stock else ""
            lines.append(f"UNLISTED  {text} (in {', '.join(settings)}{instead})")
        lines += [f"STALE     {pattern}" for pattern in self.stale]
        return "\n".join([*lines, f"{len(self.listed)} listed, {len(self.unlisted)} unlisted"])
