# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The sysroot's half of a lab command: build, then carry it out."""
from __future__ import annotations

import argparse
import os
import signal

from . import build, cli, demo, run, sandbox
from .common import say

_MAX_WORKERS = 4    # each may run two guests


def _execute(argv: list[str]) -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)   # Python ignores it, and that is inherited
    try:
        os.execvp(argv[0], argv)
    except FileNotFoundError:
        say(f"the sysroot has no {argv[0]}; add its package with --package NAME")
        return 127


def _carry_out(args: argparse.Namespace) -> int:
    if args.verb == "demo":
        say("building the model and the provider")
        build.make("-C", "tools", "lab", "model", "provider")
        say("building the driver")
        build.modules("stable")
        return demo.show()
    variables = cli.variables(args, sandbox.take_variables())
    if not getattr(args, "no_build", False):
        build.programs()
        if not getattr(args, "native", False):
            build.guests(cli.machines(args))
    if args.verb == "run":
        return run.carry_out(args, variables)
    if args.verb == "check":
        # The long tests spend much of their time waiting out resets and time-outs.
        workers = min(len(os.sched_getaffinity(0)) + args.all, _MAX_WORKERS)
        return _execute(["pytest", *["--all"] * args.all, *["--native"] * args.native,
                         "--dist=loadgroup", *(args.command or [f"--numprocesses={workers}"])])
    os.environ.update(variables)
    return _execute(args.command or ["bash"])


cli.main(_carry_out)
