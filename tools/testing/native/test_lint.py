# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The linters on every file, and the type checkers on the source."""
import hashlib
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from arbel_lab import kernels
from arbel_lab.common import BUILD, CACHE, TOP

FILES = sorted(path.relative_to(TOP) for folder in TOP.iterdir()
               if folder.name not in ("build", ".git", "debian")
               for path in folder.rglob("*") if path.is_file() and not path.name.endswith(".mod.c"))

# What checkpatch says only because user space is not the kernel.
NOT_IN_USER_SPACE = ["PREFER_KERNEL_TYPES", "PREFER_DEFINED_ATTRIBUTE_MACRO", "CAMELCASE",
                     "SSCANF_TO_KSTRTO", "STRCPY", "STRNCPY", "BIT_MACRO", "ARRAY_SIZE",
                     "USE_NEGATIVE_ERRNO"]


def quiet(*argv):
    """Run a checker, and return its complaints."""
    result = subprocess.run(argv, cwd=TOP, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    return result.stdout or (f"{argv[0]}: status {result.returncode}" if result.returncode else "")


def checkpatch(path):
    """It is slow, so remember each text that it has passed."""
    user = path.parts[0] == "tools" and "kernel" not in path.parts[:4]
    argv = [kernels.CHECKPATCH, "--no-tree", "--strict",
            "--terse", "--quiet", "--no-summary", "--show-types", "--file", path,
            *(["--ignore", ",".join(NOT_IN_USER_SPACE)] if user else [])]
    key = hashlib.sha256(repr(argv).encode() + (TOP / path).read_bytes()).hexdigest()
    passed = CACHE / "checkpatch" / key
    complaints = "" if passed.exists() else quiet(*argv)
    if not complaints:
        passed.parent.mkdir(exist_ok=True)
        passed.touch()
    return complaints


def test_checkpatch():
    sources = [path for path in FILES if path.suffix in (".c", ".h")]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        complaints = "".join(pool.map(checkpatch, sources))
    assert sources and not complaints, complaints


def test_shellcheck():
    scripts = [path for path in FILES if path.suffix == ".sh" or
               re.match(rb"#!.*\b(ba)?sh\b", (TOP / path).read_bytes())]
    complaints = quiet("shellcheck", "-x", *scripts)
    assert not complaints, complaints


def test_flake8():
    complaints = quiet("flake8", "--max-line-length=100", "tools")
    assert not complaints, complaints


def test_mypy():
    source = [path for path in FILES if path.suffix == ".py" and path.parts[1] != "testing"]
    complaints = quiet("mypy", "--strict", "--no-error-summary", f"--cache-dir={BUILD}/mypy",
                       *source)
    assert not complaints, complaints


def test_every_source_names_its_licence():
    sources = [path for path in FILES if path.suffix in (".c", ".h", ".py", ".mk")]
    assert [path for path in sources
            if "SPDX-License-Identifier" not in Path(TOP, path).read_text()[:200]] == []
