# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The lab's command line. It is parsed on the host, and once more inside the sysroot."""
from __future__ import annotations

import argparse
import re
import sys
from typing import Callable, Mapping, NoReturn

from . import kernels
from .common import LabError, say
from .options import CHIPS, Options

FAILED = 125
_PAIR = ("arbel", "mthca")
_ARCHES = ("amd64", "arm64")
_KERNELS = ("stable", "oldest", "newest", "debug", "storage", "16k")


def _bounded(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"{text!r} is not a number from {low} to {high}")
        return int(text)
    return parse


def _setting(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+=\S+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return text


def _variable(text: str) -> str:
    if not re.match(r"[A-Za-z_][A-Za-z0-9_]*(=|\Z)", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a variable's NAME, or NAME=VALUE")
    return text


def _package(text: str) -> str:
    """apt would take a dash at the start for an option, and one at the end for a removal."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+]", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not the name of one Debian package")
    return text


def _add_run_options(run: argparse.ArgumentParser) -> None:
    for name, choices, text in (
            ("--driver", (*_PAIR, "none"), "the kernel driver"),
            ("--provider", _PAIR, "the provider"),
            ("--arch", _ARCHES, "the guest's architecture"),
            ("--chip", CHIPS, "the card that the model plays")):
        run.add_argument(name, type=str.lower, choices=choices, default=choices[0],
                         help=f"{text} (default: {choices[0]})")
    run.add_argument("--kernel", default="stable", metavar="NAME|DIR",
                     help=f"{', '.join(_KERNELS)}, or a tree that you have built (default: stable)")
    run.add_argument("--nodes", type=int, choices=(1, 2), help="guests (default: 1)")
    run.add_argument("--peer", metavar="CMD", help="a shell command for node 2")
    for name, choices in ("driver", _PAIR), ("provider", _PAIR), ("arch", _ARCHES):
        run.add_argument(f"--peer-{name}", type=str.lower, choices=choices, default="",
                         help=f"node 2's {name}, where it differs")
    run.add_argument("--peer-chip", type=str.lower, choices=CHIPS, default="",
                     help="node 2's card, where it differs")
    run.add_argument("--second-chip", type=str.lower, choices=CHIPS, default="",
                     help="give a lone guest a second card, cabled to the first")
    run.add_argument("--cpus", type=_bounded(1, 64), default=2, metavar="N", help="default: 2")
    run.add_argument("--memory", type=_bounded(512, 1 << 20), default=2048, metavar="MIB",
                     help="default: 2048")
    run.add_argument("--param", type=_setting, action="append", default=[], metavar="NAME=VALUE",
                     help="a parameter of the kernel driver")
    run.add_argument("--switch", type=_setting, action="append", default=[], metavar="NAME=VALUE",
                     help="a switch of the model")
    run.add_argument("--intx", action="store_true", help="no MSI-X")
    run.add_argument("--iommu", action="store_true", help="put the card behind a strict IOMMU")
    run.add_argument("--no-connect", action="store_true", help="start neither opensm nor IPoIB")
    run.add_argument("--pcap", metavar="FILE", default="", help="capture the cable")
    run.add_argument("--trace", metavar="FILE", default="",
                     help="write all that crosses the card's boundary, by field name")
    for name, size in ("pcap", Options.pcap_mib), ("trace", Options.trace_mib):
        run.add_argument(f"--{name}-mib", type=_bounded(1, 1 << 20), default=size, metavar="MIB",
                         help=f"the size at which --{name} stops (default: {size})")
    run.add_argument("--timeout", type=_bounded(1, 1 << 20), metavar="SECONDS",
                     help="for the boot and CMD together (default: 1800; none for a shell)")


def _settle_kernel(run: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    """Leaves a name in args.kernel, and the folder of the user's tree, if any, in args.tree."""
    named = args.kernel.lower() in _KERNELS
    args.kernel, args.tree = (args.kernel.lower(), "") if named else (kernels.TREE, args.kernel)
    arches = {args.arch, args.peer_arch or args.arch}
    if args.kernel == "16k" and "arm64" not in arches:
        run.error("--kernel 16k needs --arch arm64")
    if args.kernel not in ("stable", "16k") and "amd64" not in arches:
        run.error("the kernels for arm64 are stable and 16k")
    if args.iommu and "arm64" in arches:
        run.error("--iommu needs --arch amd64")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="lab", description="Runs Arbel with no card.")
    verbs = parser.add_subparsers(dest="verb", required=True)
    execute = verbs.add_parser("exec", help="run CMD in the sysroot, without a guest")
    run = verbs.add_parser("run", help="boot a guest with the model as its card and run CMD")
    _add_run_options(run)
    for verb in execute, run:
        verb.add_argument("--share", metavar="DIR", help="show DIR, writable, at /share")
        verb.add_argument("--env", type=_variable, action="append", default=[],
                          metavar="NAME[=VALUE]", help="set a variable, or pass one of yours on")
        verb.add_argument("--package", type=_package, action="append", default=[], metavar="NAME",
                          help="add a Debian package")
        verb.add_argument("--no-build", action="store_true", help="use the build as it is")
        verb.add_argument("command", nargs=argparse.REMAINDER, metavar="-- CMD...",
                          help="default: a shell")
    verbs.add_parser("demo", help="show perftest on our driver and provider")
    check = verbs.add_parser("check", help="run lint and the tests")
    check.add_argument("--all", action="store_true", help="add the long tests")
    check.add_argument("--native", action="store_true", help="only the tests that need no guest")
    check.add_argument("command", nargs=argparse.REMAINDER, metavar="-- PYTEST-ARGUMENTS...")

    args = parser.parse_args()
    if args.verb != "demo" and args.command[:1] == ["--"]:
        del args.command[0]
    if args.verb == "run":
        wants_peer = bool(args.peer or args.peer_driver or args.peer_provider or args.peer_chip or
                          args.peer_arch)
        if wants_peer and args.nodes == 1:
            run.error("the --peer options need two nodes")
        args.nodes = args.nodes or 1 + wants_peer
        if args.second_chip and args.nodes == 2:
            run.error("--second-chip needs one node; node 2's card is --peer-chip")
        _settle_kernel(run, args)
    return args


def machines(args: argparse.Namespace) -> Options:
    """The options that decide which kernels a command needs."""
    if args.verb != "run":
        return Options()
    return Options(kernel=args.kernel, arch=args.arch, peer_arch=args.peer_arch, nodes=args.nodes)


def variables(args: argparse.Namespace, host: Mapping[str, str]) -> dict[str, str]:
    """What --env asks for. A name without a value has the one in `host`."""
    found = {}
    for text in getattr(args, "env", ()):
        name, equals, value = text.partition("=")
        if not equals and name not in host:
            raise LabError(f"--env {name}: that variable is not set; export it, or give a value")
        found[name] = value if equals else host[name]
    return found


def main(body: Callable[[argparse.Namespace], int]) -> NoReturn:
    try:
        sys.exit(body(parse()))
    except (LabError, OSError) as error:
        say(str(error))
        sys.exit(getattr(error, "status", FAILED))
    except KeyboardInterrupt:
        sys.exit(130)
