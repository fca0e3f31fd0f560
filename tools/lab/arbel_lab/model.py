# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs arbel-model for a lab's guests and speaks to its control socket."""
from __future__ import annotations

import re
import socket
import subprocess
from pathlib import Path

from .common import BUILD, LabError, ending, tail
from .options import Options


class Model:
    def __init__(self, options: Options, sockets: Path, logs: Path) -> None:
        self.control = sockets / "control"
        self.log = logs / "model.log"
        self._sockets = sockets
        cards = [card for node in range(options.nodes) for card in options.cards_of(node + 1)]
        argv = [str(BUILD / "bin/arbel-model"), "--control", str(self.control),
                "--cable", "0.1=1.1" if len(cards) > 1 else "0.1=0.2"]
        for card in cards:
            argv += ["--card", ",".join([f"chip={options.chip_of(card)}",
                                         f"socket={self.socket(card)}", *options.switches])]
        if options.pcap:
            argv += ["--pcap", options.pcap, "--pcap-mib", str(options.pcap_mib)]
        if options.trace:
            argv += ["--trace", options.trace, "--trace-mib", str(options.trace_mib)]
        with open(self.log, "w") as log:
            self.process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stderr=log,
                                            stdout=subprocess.PIPE, start_new_session=True)
        assert self.process.stdout
        if self.process.stdout.readline() != b"ready\n":
            self.process.kill()
            raise LabError(f"the model did not start: {tail(self.log)}")

    def socket(self, card: int) -> Path:
        return self._sockets / f"card{card}"

    def ask(self, command: str) -> dict[str, str]:
        """Send one control command, and return the key=value pairs of its reply."""
        try:
            with socket.socket(socket.AF_UNIX) as sock:
                sock.settimeout(60)
                sock.connect(str(self.control))
                sock.sendall(command.encode() + b"\n")
                reply = sock.makefile().readline()
        except OSError as error:
            reply = f"{error}\n{tail(self.log)}"
        if reply.split()[:1] != ["ok"]:
            raise LabError(f"model: {command}: {reply.strip()}")
        return {key: value for key, _, value in (word.partition("=") for word in reply.split()[1:])}

    def violations(self) -> list[str]:
        """The rules broken so far, less those declared beforehand."""
        return [line for line in self.log.read_text(errors="replace").splitlines()
                if line.startswith("violation:")]

    def cuts(self) -> list[str]:
        """Once it has stopped: its words on each file that reached its size."""
        return re.findall(r"^arbel-model: (the \w+ was cut at .*)",
                          self.log.read_text(errors="replace"), re.M)

    def _ended(self) -> LabError:
        log = tail(self.log)
        return LabError(f"the model {ending(self.process.returncode)}" + (log and f":\n{log}"))

    def require_alive(self) -> None:
        if self.process.poll() is not None:
            raise self._ended()

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            self.process.kill()
        if self.process.wait():
            raise self._ended()
