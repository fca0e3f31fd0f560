# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The sysroot's half of a lab command: build, then carry it out."""
from __future__ import annotations

import argparse
import os
import shlex
import signal
import sys
import threading
import time
from typing import BinaryIO

from . import build, cli, demo, sandbox, session
from .channel import Sink
from .common import say
from .options import Options

_DEFAULT_TIMEOUT = 1800
_MAX_WORKERS = 4    # each may run two guests
_PEER_GRACE = 10    # seconds for node 2's command to end after node 1's


def _execute(argv: list[str]) -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)   # Python ignores it, and that is inherited
    try:
        os.execvp(argv[0], argv)
    except FileNotFoundError:
        say(f"the sysroot has no {argv[0]}; add its package to tools/lab/packages/base")
        return 127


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


def _run(args: argparse.Namespace) -> int:
    options = Options(
        driver=args.driver, provider=args.provider, kernel=args.kernel, chip=args.chip,
        nodes=args.nodes, cpus=args.cpus, memory=args.memory, params=tuple(args.param),
        intx=args.intx, iommu=args.iommu, peer_driver=args.peer_driver,
        arch=args.arch, peer_arch=args.peer_arch,
        peer_provider=args.peer_provider, switches=tuple(args.switch),
        peer_chip=args.peer_chip, second_chip=args.second_chip,
        pcap=_output(args, "pcap"), trace=_output(args, "trace"),
        share="/share" if args.share else "", connect=not args.no_connect)
    terminal = not args.command and os.isatty(0)
    timeout = args.timeout or (threading.TIMEOUT_MAX / 2 if terminal else _DEFAULT_TIMEOUT)
    deadline = time.monotonic() + timeout
    out, err = _to(sys.stdout.buffer), _to(sys.stderr.buffer)

    with session.boot(options, timeout=timeout, terminal=terminal, progress=say) as lab:
        peer = args.peer and lab.nodes[1].start(args.peer, stdout=err, stderr=err)
        node = lab.nodes[0]
        if terminal:
            job = node.start(f"TERM={shlex.quote(os.environ.get('TERM', 'vt100'))} "
                             "setsid -wc bash <>/dev/hvc0 >&0 2>&0")
        else:
            job = node.start(shlex.join(["exec", *(args.command or ["bash"])]),
                             stdout=out, stderr=err, keep_input=True)
            threading.Thread(target=job.feed, args=[0], daemon=True).start()
        status = node.wait(job, deadline - time.monotonic(), check=False).status or 0
        if peer and not status and peer.ended.wait(_PEER_GRACE):
            if status := lab.nodes[1].wait(peer, check=False).status or 0:
                say(f"node 2's command ended with status {status}")
    return status


def _carry_out(args: argparse.Namespace) -> int:
    if args.verb == "demo":
        say("building the model and the provider")
        build.make("-C", "tools", "lab", "model", "provider")
        say("building the driver")
        build.modules("stable")
        return demo.show()
    if not getattr(args, "no_build", False):
        build.programs()
        if not getattr(args, "native", False):
            build.guests(cli.machines(args))
    if args.verb == "run":
        return _run(args)
    if args.verb == "check":
        workers = min(len(os.sched_getaffinity(0)), _MAX_WORKERS)
        return _execute(["pytest", *["--all"] * args.all, *["--native"] * args.native,
                         *(args.command or [f"--numprocesses={workers}", "--dist=loadgroup"])])
    return _execute(args.command or ["bash"])


cli.main(_carry_out)
