# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The verb "run": the user's commands in a lab, and the status that they come to."""
from __future__ import annotations

import argparse
import os
import shlex
import signal
import sys
import threading
import time
from typing import BinaryIO, Mapping

from . import sandbox, session
from .channel import Job, Sink
from .common import say
from .guest import Guest
from .options import Options

_DEFAULT_TIMEOUT = 1800
_PEER_GRACE = 10    # seconds for node 2's command to end after node 1's


def _to(stream: BinaryIO) -> Sink:
    def write(data: bytes) -> None:
        try:
            stream.write(data)
            stream.flush()
        except BrokenPipeError:
            os._exit(128 + signal.SIGPIPE)  # the sandbox takes the guests with it
    return write


def _output(args: argparse.Namespace, option: str) -> str:
    return str(sandbox.OUTPUTS / option) if getattr(args, option) else ""


def _options(args: argparse.Namespace) -> Options:
    return Options(
        driver=args.driver, provider=args.provider, kernel=args.kernel, chip=args.chip,
        nodes=args.nodes, cpus=args.cpus, memory=args.memory, params=tuple(args.param),
        intx=args.intx, iommu=args.iommu, peer_driver=args.peer_driver,
        arch=args.arch, peer_arch=args.peer_arch,
        peer_provider=args.peer_provider, switches=tuple(args.switch),
        peer_chip=args.peer_chip, second_chip=args.second_chip,
        pcap=_output(args, "pcap"), trace=_output(args, "trace"),
        pcap_mib=args.pcap_mib, trace_mib=args.trace_mib, packages=tuple(args.package),
        share="/share" if args.share else "", connect=not args.no_connect)


def _start(node: Guest, command: list[str], terminal: bool) -> Job:
    if terminal:
        node.env.setdefault("TERM", os.environ.get("TERM", "vt100"))
        return node.start("setsid -wc bash <>/dev/hvc0 >&0 2>&0")
    job = node.start(shlex.join(["exec", *(command or ["bash"])]), stdout=_to(sys.stdout.buffer),
                     stderr=_to(sys.stderr.buffer), keep_input=True)
    threading.Thread(target=job.feed, args=[0], daemon=True).start()
    return job


def _outcome(lab: session.Lab, job: Job, peer: Job | None, timeout: float) -> int:
    """The status of the first command to fail. Powering off stops one that is still running."""
    jobs = {node: its for node, its in zip(lab.nodes, (job, peer)) if its}
    if not lab.watch(job.ended, timeout, jobs.values()):
        raise session.timed_out(jobs)
    if not peer:
        return job.status or 0
    if job.status == 0:
        lab.watch(peer.ended, _PEER_GRACE)

    # One failure tends to cause another, so both are taken from the same moment.
    status, peer_status = job.status, peer.status
    if peer_status:
        say(lab.nodes[1].trouble_in(peer))
        if status != 0:
            say("node 1's command " + (f"ended with status {status}" if status else "is stopped"))
    elif peer_status is None:
        say("node 2's command is stopped, because " +
            (f"node 1's ended with status {status}" if status else
             f"it outlasted node 1's by {_PEER_GRACE} s"))
    return peer_status or status or 0


def carry_out(args: argparse.Namespace, variables: Mapping[str, str]) -> int:
    terminal = not args.command and os.isatty(0)
    timeout = args.timeout or (threading.TIMEOUT_MAX / 2 if terminal else _DEFAULT_TIMEOUT)
    deadline = time.monotonic() + timeout

    with session.boot(_options(args), timeout=timeout, terminal=terminal, progress=say) as lab:
        for node in lab.nodes:
            node.env.update(variables)
        aside = _to(sys.stderr.buffer)
        peer = lab.nodes[1].start(args.peer, stdout=aside, stderr=aside) if args.peer else None
        job = _start(lab.nodes[0], args.command, terminal)
        return _outcome(lab, job, peer, deadline - time.monotonic())
