# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The host's half of a lab command: fill the cache with what it needs, then enter the sysroot."""
from __future__ import annotations

import argparse
import contextlib
import os
import sys
from pathlib import Path
from typing import Iterator

from . import arm64, cli, kernels, sandbox, sysroot, tree
from .common import BUILD, LabError, say


def _prepare(args: argparse.Namespace) -> None:
    with sysroot.held() as root:
        root.install_sets("base", *["packaging"] * (args.verb in ("exec", "check")))
        root.unpack_source("rdma-core")
    for name in cli.machines(args).kernels():
        kernels.provide(name)
        _add_packages(name, getattr(args, "package", []))
    if args.verb == "check":
        _prepare_tests(args.all, args.native)


def _add_packages(kernel: str, packages: list[str]) -> None:
    """To the files that guests of this kernel see."""
    if kernels.is_arm64(kernel):
        arm64.provide_root(packages)
    else:
        with sysroot.held() as root:
            root.install(packages)


def _prepare_tests(long: bool, native: bool) -> None:
    """What the mirror lacks fails the tests that need it, and lets the others run."""
    with sysroot.held() as root:
        root.install_sets("check", *["all"] * long)
        with _reported():
            root.unpack_source("ipxe")
    with _reported():
        kernels.provide_checkpatch()
    for name in () if native else kernels.NAMES:
        if long or not (name == "storage" or kernels.is_arm64(name)):
            with _reported():
                kernels.provide(name)


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except LabError as error:
        if not sysroot.is_whole():
            raise
        say(str(error))


def _tree_mounts(args: argparse.Namespace) -> dict[Path, Path]:
    if getattr(args, "kernel", "") != kernels.TREE:
        return {}
    wants = {"INFINIBAND_MTHCA": "mthca" in (args.driver, args.peer_driver),
             "INTEL_IOMMU": args.iommu, "SMP": args.cpus > 1}
    return tree.mounts(args.tree, [option for option in wants if wants[option]])


def _enter(args: argparse.Namespace) -> int:
    share = Path(args.share).resolve() if getattr(args, "share", None) else None
    if share and not share.is_dir():
        raise LabError(f"--share: {args.share} is not a folder; create it first")
    if BUILD.exists() and not os.access(BUILD, os.W_OK):
        raise LabError(f"{BUILD} is another user's; as that user, run: make clean")
    variables = cli.variables(args, os.environ)
    outputs = {option: sandbox.host_file(option, getattr(args, option), share)
               for option in ("pcap", "trace") if getattr(args, option, "")}
    if len(set(outputs.values())) < len(outputs):
        raise LabError("--pcap and --trace name the same file")
    readable = _tree_mounts(args)
    sandbox.require_namespaces()
    _prepare(args)
    line = sandbox.command(["python3", "-m", "arbel_lab.inside", *sys.argv[1:]], share=share,
                           outputs=outputs, readable=readable, variables=variables)
    os.execvp(line[0], line)


cli.main(_enter)
