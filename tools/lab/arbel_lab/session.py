# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A whole lab, from power-on to power-off: the model and its guests. Runs inside the sysroot."""
from __future__ import annotations

import contextlib
import shlex
import shutil
import tempfile
import threading
import time
from pathlib import Path
from typing import Callable, Collection, Iterator, Mapping

from .channel import Job
from .common import BUILD, LabError
from .guest import Guest, GuestTimeout
from .model import Model
from .options import Options

_LOGS_KEPT = 100
_GLANCE = 0.1   # seconds between looks at the rest of the lab, while waiting for one part


class Lab:
    def __init__(self, options: Options, model: Model) -> None:
        self.options = options
        self.model = model
        self.nodes: list[Guest] = []

    def run(self, command: str, timeout: float = 180) -> str:
        """Run a command that must succeed on node 1, and return its output."""
        return self.nodes[0].run(command, timeout).stdout

    def watch(self, event: threading.Event, timeout: float, jobs: Collection[Job] = ()) -> bool:
        """Wait for the event, or for one of the jobs to fail. False on a time-out.

        Fails as soon as the model or any guest dies.
        """
        deadline = time.monotonic() + timeout
        while True:
            left = deadline - time.monotonic()
            over = event.wait(min(left, _GLANCE)) or any(job.status for job in jobs)
            self.model.require_alive()
            for node in self.nodes:
                node.require_alive()
            if over or left <= 0:
                return over

    def finish(self, jobs: Mapping[Guest, Job], timeout: float) -> None:
        """Wait for jobs that must all succeed. One may need another, so a failure ends the wait."""
        deadline = time.monotonic() + timeout
        for awaited in jobs.values():
            if not self.watch(awaited.ended, deadline - time.monotonic(), jobs.values()):
                raise timed_out(jobs)
            for node, job in jobs.items():
                if job.status:
                    raise LabError(node.trouble_in(job))

    def on_all(self, command: Callable[[Guest], str], timeout: float = 300) -> None:
        self.finish({node: node.start(command(node)) for node in self.nodes}, timeout)

    def mark(self, word: str) -> None:
        """Put a mark in the trace, if there is one."""
        self.model.ask(f"mark 0 {word}")

    def load(self, timeout: float = 300) -> None:
        def command(node: Guest) -> str:
            params = self.options.params if node.driver == self.options.driver else ()
            return "" if node.driver == "none" else shlex.join(["lab-load", node.driver, *params])
        self.on_all(command, timeout)

    def connect(self, timeout: float = 300) -> None:
        self.on_all(lambda node: "" if node.driver == "none" else "lab-connect", timeout)

    def confirm_stack(self) -> None:
        """Fail unless the drivers and providers that were asked for hold the cards."""
        jobs = {node: node.start("lab-stack") for node in self.nodes if node.driver != "none"}
        self.finish(jobs, 180)
        for node, job in jobs.items():
            if job.stdout.count(f" ib_{node.driver} lib{node.provider}-") != len(node.cards):
                raise LabError(f"node {node.node} should run ib_{node.driver} and "
                               f"lib{node.provider}, but has: {job.stdout.strip() or 'no device'}")

    def check(self) -> None:
        """Fail if a kernel has reported a fault or a driver has broken a rule of the hardware."""
        for node in self.nodes:
            node.check()
        if broken := self.model.violations():
            raise LabError("the model saw a rule broken:\n" + "\n".join(broken[:20]))


def timed_out(jobs: Mapping[Guest, Job]) -> GuestTimeout:
    """Names every node that is still at work, since any of them may hold up the others."""
    late = [node.trouble_in(job) for node, job in jobs.items() if job.status != 0]
    return GuestTimeout("\n".join(late) or "timed out")


@contextlib.contextmanager
def _model(options: Options, sockets: Path, logs: Path,
           progress: Callable[[str], None]) -> Iterator[Model]:
    model = Model(options, sockets, logs)
    try:
        yield model
    except BaseException as cause:
        # The model's own status must not take the place of what ended the run.
        try:
            model.stop()
        except LabError as error:
            if str(error) != str(cause):
                progress(str(error))
        raise
    else:
        model.stop()
    finally:
        for cut in model.cuts():
            progress(cut)


def _log_folder() -> Path:
    runs = BUILD / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    for old in sorted(runs.iterdir())[:-_LOGS_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=runs))


@contextlib.contextmanager
def boot(options: Options, *, timeout: float = 600, terminal: bool = False,
         progress: Callable[[str], None] = lambda text: None) -> Iterator[Lab]:
    """Bring a lab up. Leaving the block powers it off and checks it; no process outlives it."""
    deadline = time.monotonic() + timeout
    logs = _log_folder()
    with contextlib.ExitStack() as stack:
        sockets = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        lab = Lab(options, stack.enter_context(_model(options, sockets, logs, progress)))
        progress(f"booting the {' and the '.join(options.kernels())} kernel; "
                 f"logs are in {logs.relative_to('/src')}")
        for node in range(1, options.nodes + 1):
            if options.driver_of(node) != "absent":
                lab.nodes.append(Guest(options, node, lab.model, sockets, logs,
                                       terminal and node == 1))
                stack.callback(lab.nodes[-1].kill)
        for guest in lab.nodes:
            lab.watch(guest.greeted, deadline - time.monotonic())
            guest.await_boot(0)
        if options.driver != "none":
            progress(f"loading ib_{options.driver}")
            lab.mark("load")
            lab.load(deadline - time.monotonic())
            lab.confirm_stack()
            if options.connect:
                progress("waiting for opensm and IPoIB")
                lab.mark("connect")
                lab.connect(deadline - time.monotonic())

        lab.mark("work")
        yield lab

        for guest in lab.nodes:
            guest.power_off()
        for guest in lab.nodes:
            guest.await_exit(120)
        lab.check()
