# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The host's half of a lab command: fill the cache with what it needs, then enter the sysroot."""
from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from . import cli, kernels, sandbox, sysroot
from .common import LabError


def _prepare(args: argparse.Namespace) -> None:
    sets, sources, wanted = ["base"], ["rdma-core"], ["stable"]
    if args.verb == "run":
        wanted = [args.kernel]
    elif args.verb == "check":
        sets += ["check", "all"] if args.all else ["check"]
        sources.append("ipxe")
        wanted = [name for name in kernels.NAMES if args.all or name != "storage"]
    with sysroot.held() as root:
        root.install_sets(*sets)
        for source in sources:
            root.unpack_source(source)
    for name in wanted:
        kernels.provide(name)


def _enter(args: argparse.Namespace) -> int:
    share = Path(args.share).resolve() if getattr(args, "share", None) else None
    if share and not share.is_dir():
        raise LabError(f"--share: {args.share} is not a folder; create it first")
    sandbox.require_namespaces()
    _prepare(args)
    line = sandbox.command(["python3", "-m", "arbel_lab.inside", *sys.argv[1:]], share=share)
    os.execvp(line[0], line)


cli.main(_enter)
