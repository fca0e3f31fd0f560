# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A folder is a layer: calls and includes run downward, and never in a circle."""
import graphlib
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from arbel_lab import build
from arbel_lab.common import BUILD, TOP


@dataclass
class Part:
    root: Path
    # From the top. The files and folders of one string are one layer; "." is the whole part.
    layers: list
    include_path: list
    # What may include a header from a family's folder, besides that family's own files.
    knows_families: tuple = ()

    def files(self, pattern):
        return sorted(path for path in self.root.rglob(pattern) if not path.name.endswith(".mod.c"))

    def is_in(self, path, names):
        return any(path.is_relative_to(self.root / name) for name in names)

    def depth(self, path):
        return next((depth for depth, layer in enumerate(self.layers)
                     if self.is_in(path, layer.split())), None)

    def name(self, path):
        return os.path.relpath(path, self.root)


FAMILIES = {"memfree", "tavor"}
MODEL = Part(TOP / "tools/model",
             ["main.c", "control", "trace", "pci", "firmware", "transport", "fabric", "queues",
              "memory", "core", "util"],
             [".", ".."])
DRIVER = Part(TOP / "drivers/infiniband/hw/arbel",
              ["tests", "main.c", "service", "fastreg", "memfree tavor", "verbs", "hca",
               "compat.h compat env"],
              [".", "env", TOP / "include"], ("tests", "main.c", "fastreg"))
SHARED = Part(TOP / "include/arbel", ["path", "hw"], [".."])
PROVIDER = Part(TOP / "tools/provider", ["."], [".", "env", TOP / "include"], ("context.c",))


def includes(part):
    """Each (file, header, its name as written), whatever conditions surround the line."""
    for path in part.files("*.[ch]"):
        for quote, name in re.findall(r'^\s*#\s*include\s*(["<])(.*?)[">]', path.read_text(), re.M):
            folders = [path.parent] * (quote == '"') + [part.root / f for f in part.include_path]
            found = [folder / name for folder in folders if (folder / name).is_file()]
            if found:
                yield path, found[0].resolve(), name


def calls(part, objects, sources):
    """Each (source, other source, symbol). Starts from the sources, for objects may be stale."""
    defined, wanted = {}, []
    for source in sources:
        listing = subprocess.check_output(
            ["nm", "--extern-only", "--portability",
             objects / source.relative_to(part.root).with_suffix(".o")], text=True)
        for symbol, kind, *_ in map(str.split, listing.splitlines()):
            if kind in "Uvw":
                wanted.append((source, symbol))
            else:
                defined[symbol] = source
    return [(source, defined[symbol], symbol) for source, symbol in wanted if symbol in defined]


def circle(part, uses):
    """One circle among the files, if there is any."""
    reasons = {(user, used): why for user, used, why in uses}
    graph = graphlib.TopologicalSorter()
    for user, used in reasons:
        graph.add(used, user)
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        files = error.args[1]
        return ["circle: " + ", ".join(f"{part.name(user)} uses {reasons[user, used]}"
                                       for user, used in zip(files, files[1:]))]
    return []


def faults(part, uses):
    uses = list(uses)
    assert uses, "nothing uses anything"
    found = [f"no layer: {part.name(path)}" for path in part.files("*.[ch]")
             if part.depth(path) is None]
    for user, used, why in uses:
        if None not in (part.depth(user), part.depth(used)) and part.depth(used) < part.depth(user):
            found.append(f"upward: {part.name(user)} uses {why}")
    return found + circle(part, uses)


def include_faults(part):
    def families(path):
        return FAMILIES.intersection(Path(part.name(path)).parts)

    uses = list(includes(part))
    return faults(part, uses) + [
        f"family: {part.name(user)} uses {name}" for user, used, name in uses
        if families(used) - families(user) and not part.is_in(user, part.knows_families)]


@pytest.mark.parametrize("part", [MODEL, DRIVER, SHARED, PROVIDER],
                         ids=["model", "driver", "shared", "provider"])
def test_includes(part):
    assert include_faults(part) == []


def test_calls_in_the_model():
    build.programs()
    assert faults(MODEL, calls(MODEL, BUILD / "obj/model/model", MODEL.files("*.c"))) == []


def test_calls_in_the_driver():
    build.modules("stable")
    newest = max((BUILD / "modules/stable").glob("kbuild-*/built*"), key=os.path.getmtime)
    # The KUnit suites are a module of their own, and the probes are never linked.
    sources = [path for path in DRIVER.files("*.c") if not DRIVER.is_in(path, ["tests", "compat"])]
    objects = newest.parent / DRIVER.root.relative_to(TOP)
    assert faults(DRIVER, calls(DRIVER, objects, sources)) == []


SOUND = {
    "main.c": '#include "memfree/f.h"\nvoid f(void); void start(void) { f(); }',
    "memfree/f.h": '#include "low/a.h"',
    "memfree/f.c": "void a(void); void f(void) { a(); }",
    "high/h.h": "",
    "high/h.c": "void h(void) {}",
    "low/a.h": '#include "b.h"',
    "low/b.h": "",
    "low/a.c": "void b(void); void a(void) { b(); }",
    "low/b.c": "void b(void) {}",
    "low/memfree/g.h": "",
}


@pytest.mark.parametrize("file, text, expected", [
    ("low/b.h", "", []),
    ("low/b.c", "void h(void); void b(void) { h(); }", ["upward: low/b.c uses h"]),
    ("low/b.c", "void a(void); void b(void) { a(); }", ["circle: low/a.c uses b, low/b.c uses a"]),
    ("low/b.h", "#include <high/h.h>", ["upward: low/b.h uses high/h.h"]),
    ("low/b.h", '#include "../high/h.h"', ["upward: low/b.h uses ../high/h.h"]),
    ("low/b.h", '#include "a.h"', ["circle: low/a.h uses b.h, low/b.h uses a.h"]),
    ("high/h.h", "#include <low/memfree/g.h>", ["family: high/h.h uses low/memfree/g.h"]),
    ("stray/s.h", "", ["no layer: stray/s.h"]),
])
def test_a_planted_fault_is_found(tmp_path, file, text, expected):
    part = Part(tmp_path, ["main.c", "memfree", "high", "low"], ["."], ("main.c",))
    for name, content in {**SOUND, file: text}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    found = include_faults(part)
    if not found:
        for source in part.files("*.c"):
            subprocess.run(["cc", "-I", tmp_path, "-c", source, "-o", source.with_suffix(".o")],
                           check=True)
        found = faults(part, calls(part, tmp_path, part.files("*.c")))

    # A circle may be told from any of its files.
    def words(lines):
        return [sorted(re.split("[:,] ", line)) for line in lines]
    assert words(found) == words(expected)
