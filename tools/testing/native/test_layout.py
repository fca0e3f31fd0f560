# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Tests share lib/ and nothing else, and lib/ knows no test."""
import ast
import re

import pytest

from arbel_lab.common import TOP

TESTING = TOP / "tools/testing"
PLACES = ["native", "guest", "kernel", "system"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            prefix = f"{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


def borrowings(root):
    """Each use of a test by a file outside that test's program."""
    for path in root.rglob("*.py"):
        for name in imports(path):
            if re.search(r"\b(test_\w+|conftest)\b", name):
                yield f"{path.relative_to(root)} imports {name}"

    for path in root.rglob("*.[ch]"):
        for name in re.findall(r'^#\s*include ["<](.*)[">]', path.read_text(), re.M):
            for file in (path.parent / name).resolve(), (root.parent / name).resolve():
                own_header = file.parent == path.parent and file.suffix == ".h"
                if any(file.is_relative_to(root / place) for place in PLACES) \
                        and file.exists() and not own_header:
                    yield f"{path.relative_to(root)} includes {name}"

    # Without such a flag, the two ways above are the only ones to reach a test's header.
    for path in *root.rglob("build.mk"), *root.rglob("Kbuild"):
        for flag in re.findall(rf"-I\S*\b(?:{'|'.join(PLACES)})\b\S*", path.read_text()):
            if "lib/" not in flag:
                yield f"{path.relative_to(root)} has {flag}"


def test_no_test_uses_another():
    assert list(borrowings(TESTING)) == []


def test_every_test_is_sorted_by_what_it_needs(request):
    assert {path.name for path in TESTING.iterdir() if path.is_file() or any(path.rglob("*.*"))} \
        - {"__pycache__"} == {"conftest.py", "lib", *PLACES}
    assert [item.nodeid for item in request.session.items
            if item.path.is_relative_to(TESTING / "native") and "lab" in item.fixturenames] == []


@pytest.mark.parametrize("file, text", [
    ("guest/test_a.py", "import test_b"),
    ("lib/a.py", "from tools.testing.guest import test_b"),
    ("guest/a/a.c", '#include "../b/b.h"'),
    ("lib/a/a.c", '#include "testing/guest/b/b.h"'),
    ("guest/b/a.c", '#include "b.c"'),
    ("guest/a/build.mk", "FLAGS := -Itesting/guest/b"),
])
def test_a_planted_use_is_found(tmp_path, file, text):
    root = tmp_path / "testing"
    for name, content in {"guest/b/b.h": "", "guest/b/b.c": '#include "b.h"', file: text}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    assert [line.split()[0] for line in borrowings(root)] == [file]
