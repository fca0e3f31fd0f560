# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One running guest: its commands, its console and QEMU's monitor."""
from __future__ import annotations

import contextlib
import json
import re
import shlex
import signal
import socket
import subprocess
from pathlib import Path
from typing import Any

from . import arm64, kernels, qemu, sandbox
from .channel import Channel, Job, Sink
from .common import BUILD, LabError, ending, tail
from .model import Model
from .options import Options

_REPORT = re.compile(r"WARNING:|BUG:|kernel BUG|Oops|Call Trace:|UBSAN:|Kernel panic|INFO: task|"
                     r"rcu: INFO|DMA-API: .*(device driver|cacheline)|DMAR: \[DMA|nobody cared|"
                     r"kmemleak: .*suspected")


class GuestTimeout(LabError):
    status = 124    # as timeout(1) has it


class Guest:
    def __init__(self, options: Options, node: int, model: Model, sockets: Path, logs: Path,
                 terminal: bool) -> None:
        """Start booting. With `terminal`, the guest's /dev/hvc0 is our own terminal."""
        kernel = kernels.find(options.kernel_of(node))
        if options.arch_of(node) == "arm64":
            kernel.root = arm64.root(options.packages)
        self.node = node
        self.driver = options.driver_of(node)
        self.provider = options.provider_of(node)
        self.cards = options.cards_of(node)
        self.console = logs / f"node{node}.log"
        self._monitor = sockets / f"qmp{node}"
        self._console_checked = 0
        self._booting = True
        self.env = {
            **sandbox.ENVIRONMENT,
            "PYTHONDONTWRITEBYTECODE": "1",
            "ARBEL_LAB_NODE": str(node),
            "ARBEL_LAB_NODES": str(options.nodes),
            "ARBEL_LAB_CHIP": options.chip_of(self.cards[0]),
            "ARBEL_LAB_DRIVER": self.driver,
            "ARBEL_LAB_PROVIDER": self.provider,
            "ARBEL_LAB_MODULES": str(BUILD / "modules" / kernel.name),
            "ARBEL_MODEL_CONTROL": "/dev/virtio-ports/model",
            "ARBEL_MODEL_CARDS": " ".join(map(str, self.cards)),
        }
        if self.provider == "arbel":
            self.env["RDMAV_DRIVERS"] = str(BUILD / "lib/libarbel")
        else:
            self.env["ARBEL_PROVIDER"] = "off"
        if kernel.module_root != Path("/"):
            self.env["KDIR"] = str(kernel.kdir)

        ours, theirs = socket.socketpair()
        argv = [*qemu.machine(options, model, node), *qemu.linux(options, kernel, node),
                "-chardev", f"file,id=console,path={self.console},append=on",
                "-serial", "chardev:console",
                "-qmp", f"unix:{self._monitor},server=on,wait=off"]
        for name, backend in ("agent", f"fd={theirs.fileno()}"), ("model", f"path={model.control}"):
            argv += ["-chardev", f"socket,id={name},{backend}",
                     "-device", f"virtserialport,chardev={name},name={name}"]
        if terminal:
            argv += ["-chardev", "stdio,id=tty,signal=off", "-device", "virtconsole,chardev=tty"]
        with theirs, open(self.console, "a") as log:
            self.process = subprocess.Popen(
                argv, stdin=None if terminal else subprocess.DEVNULL,
                stdout=None if terminal else log, stderr=log, pass_fds=[theirs.fileno()],
                start_new_session=not terminal)
        self._channel = Channel(ours)
        self.greeted = self._channel.greeted

    def trouble(self, what: str) -> str:
        """With the end of the console, from the start of the kernel's report if it has made one."""
        lines = tail(self.console, 100).splitlines()
        report = next((at for at, line in enumerate(lines) if _REPORT.search(line)), len(lines))
        text = "\n".join(lines[max(min(report, len(lines) - 25), 0):])
        return f"node {self.node} {what}; its console ends:\n{text or '(it is empty)'}"

    def trouble_in(self, job: Job) -> str:
        """For a job that has failed, or has not ended in time."""
        what = f"failed with status {job.status}" if job.status else "timed out"
        return f"{self.trouble(f'{what} in: {job.command}')}\n{job.stdout}{job.stderr}".rstrip()

    def require_alive(self) -> None:
        if not self._channel.closed:
            return
        commands = " and in: ".join(job.command for job in self._channel.unfinished())
        what = "died" + (" while booting" if self._booting else commands and f" in: {commands}")
        with contextlib.suppress(subprocess.TimeoutExpired):
            if status := self.process.wait(5):
                what += f"; QEMU {ending(status)}"
        raise LabError(self.trouble(what))

    def await_boot(self, timeout: float) -> None:
        if not self.greeted.wait(timeout):
            raise GuestTimeout(self.trouble("timed out while booting"))
        self.require_alive()
        self._booting = False

    def reboot(self, command: str, timeout: float = 600) -> None:
        """Run a command that starts another kernel in this machine, and wait for that one."""
        self.greeted.clear()
        self._booting = True
        self.start(command)
        self.await_boot(timeout)

    def start(self, command: str, *, stdout: Sink | None = None, stderr: Sink | None = None,
              keep_input: bool = False) -> Job:
        """Start a shell command, as root, in the checkout."""
        exports = shlex.join(f"{name}={value}" for name, value in self.env.items())
        job = self._channel.start(f"export {exports}; cd /src; {command}", stdout, stderr)
        job.command = command
        if not keep_input:
            job.end_input()
        return job

    def wait(self, job: Job, timeout: float | None = 180, check: bool = True) -> Job:
        if not job.ended.wait(timeout):
            message = self.trouble_in(job)
            job.signal(signal.SIGKILL)
            raise GuestTimeout(message)
        if job.status is None:
            self.require_alive()
        if check and job.status:
            raise LabError(f"node {self.node}: status {job.status} from: {job.command}\n"
                           f"{job.stdout}{job.stderr}".rstrip())
        return job

    def run(self, command: str, timeout: float = 180, check: bool = True) -> Job:
        return self.wait(self.start(command), timeout, check)

    def qmp(self, command: str, until: str = "", **arguments: object) -> Any:
        """Run one command of QEMU's monitor, and wait for the event `until`, if one is named."""
        with socket.socket(socket.AF_UNIX) as sock:
            sock.settimeout(180)
            sock.connect(str(self._monitor))
            replies = (json.loads(line) for line in sock.makefile())
            for request in ({"execute": "qmp_capabilities"},
                            {"execute": command, "arguments": arguments}):
                sock.sendall(json.dumps(request).encode())
                reply = next(r for r in replies if "return" in r or "error" in r)
            if "error" in reply:
                raise LabError(f"QEMU: {command}: {reply['error']['desc']}")
            if until:
                next(r for r in replies if r.get("event") == until)
        return reply["return"]

    def new_console(self) -> str:
        """What the console has shown since the last call. check() does not see it again."""
        text = self.console.read_bytes()
        text = text[self._console_checked:text.rfind(b"\n") + 1]
        self._console_checked += len(text)
        return text.decode(errors="replace")

    def check(self, allowed: str = "") -> None:
        """Fail if the kernel has reported a fault, outside what the pattern `allowed` matches."""
        lines = re.sub(allowed, "", self.new_console(), flags=re.S).splitlines()
        for number, line in enumerate(lines):
            if _REPORT.search(line):
                raise LabError(f"node {self.node}'s kernel reported a fault:\n"
                               + "\n".join(lines[max(number - 3, 0):number + 70]))

    def power_off(self) -> None:
        self._channel.quit()

    def await_exit(self, timeout: float) -> None:
        try:
            self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise GuestTimeout(self.trouble("timed out while powering off")) from None

    def kill(self) -> None:
        self.process.terminate()    # lets QEMU restore the terminal
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
