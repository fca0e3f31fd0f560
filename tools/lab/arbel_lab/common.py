# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Places, errors and progress reports that the whole lab shares."""
from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Iterator, Sequence

LAB = Path(__file__).resolve().parents[1]
TOP = LAB.parents[1]
BUILD = TOP / "build/lab"
CACHE = Path(os.environ.get("ARBEL_LAB_CACHE") or
             Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "arbel")).resolve()
SYSROOT = CACHE / "sysroot"


class LabError(Exception):
    """A failure whose text is all that the user needs to see."""


def inside(path: Path) -> str:
    """A place in the cache, as the sysroot names it."""
    return str("/cache" / path.relative_to(CACHE))


def say(text: str) -> None:
    print(f"lab: {text}", file=sys.stderr, flush=True)


def tail(path: Path, count: int = 25) -> str:
    return "\n".join(path.read_text(errors="replace").splitlines()[-count:])


def ending(status: int) -> str:
    """What a return code of subprocess means, as the rest of a sentence."""
    return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Exclude other lab processes. The lock lasts as long as we do, or a step() that we start."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another lab command, which holds {path}")
            fcntl.flock(file, fcntl.LOCK_EX)
        os.set_inheritable(file.fileno(), True)
        yield


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Fill a folder under another name, so that `path` is either whole or absent."""
    partial = path.with_name(path.name + ".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    yield partial
    partial.rename(path)


def step(what: str, argv: Sequence[str]) -> None:
    """Run one long set-up command, with its output in a log and a sign of life each minute."""
    say(what)
    log = CACHE / "logs" / ("-".join(what.split()[:4]) + ".log")
    log.parent.mkdir(parents=True, exist_ok=True)
    start = time.monotonic()
    with open(log, "w") as out, subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=out,
                                                 stderr=out, close_fds=False) as child:
        while child.poll() is None:
            try:
                child.wait(60)
            except subprocess.TimeoutExpired:
                say(f"still at it after {time.monotonic() - start:.0f} s")
    if child.returncode:
        lines = tail(log).splitlines() or [f"status {child.returncode}"]
        cause = next((line for line in lines if line.startswith("E: ")), lines[-1])
        raise LabError(f"{what} failed: {cause} (see {log}; mend that and run the command again)")
