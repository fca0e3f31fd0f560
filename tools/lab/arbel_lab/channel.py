# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The host's end of a guest's command channel. agent.c is the other end and describes it."""
from __future__ import annotations

import contextlib
import enum
import itertools
import os
import socket
import struct
import threading
from typing import Callable

from .common import LabError

Sink = Callable[[bytes], object]

_HEADER = struct.Struct("<III")
_PIPE_BUF = 4096
_MAX_PAYLOAD = 128 * 1024
_Kind = enum.IntEnum("_Kind", "RUN INPUT SIGNAL QUIT HELLO TAKEN STDOUT STDERR EXIT", start=0)


class Job:
    """A command in a guest. Output that has no sink is kept."""

    def __init__(self, channel: Channel, number: int, command: str,
                 stdout: Sink | None, stderr: Sink | None) -> None:
        self.command = command
        self.status: int | None = None
        self.ended = threading.Event()
        self._channel = channel
        self._number = number
        self._taken = threading.Semaphore(0)
        self._stdout = bytearray()
        self._stderr = bytearray()
        self._sinks = {_Kind.STDOUT: stdout or self._stdout.extend,
                       _Kind.STDERR: stderr or self._stderr.extend}

    @property
    def stdout(self) -> str:
        return self._stdout.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace")

    def signal(self, number: int) -> None:
        self._channel.send(self._number, _Kind.SIGNAL, bytes([number]))

    def end_input(self) -> None:
        self._channel.send(self._number, _Kind.INPUT)

    def feed(self, fd: int) -> None:
        """Copy a file to the command's input, at the pace that the command reads it."""
        with contextlib.suppress(OSError):
            while data := os.read(fd, _PIPE_BUF):
                self._channel.send(self._number, _Kind.INPUT, data)
                self._taken.acquire()
        self.end_input()

    def handle(self, kind: _Kind, payload: bytes) -> None:
        if kind == _Kind.TAKEN:
            self._taken.release()
        elif kind == _Kind.EXIT:
            self.status = payload[0]
            self.ended.set()
        else:
            self._sinks[kind](payload)


class Channel:
    """When the guest dies, its jobs end with no status."""

    def __init__(self, sock: socket.socket) -> None:
        self.greeted = threading.Event()
        self.closed = False
        self._socket = sock
        self._jobs: dict[int, Job] = {}
        self._numbers = itertools.count(1)
        self._sending = threading.Lock()
        threading.Thread(target=self._receive, daemon=True).start()

    def send(self, job: int, kind: _Kind, payload: bytes = b"") -> None:
        with self._sending, contextlib.suppress(OSError):
            self._socket.sendall(_HEADER.pack(job, kind, len(payload)) + payload)

    def start(self, command: str, stdout: Sink | None, stderr: Sink | None) -> Job:
        text = os.fsencode(command)
        if len(text) >= _MAX_PAYLOAD:
            raise LabError("the command is over 128 KiB long; put it in a file")
        number = next(self._numbers)
        job = self._jobs[number] = Job(self, number, command, stdout, stderr)
        self.send(number, _Kind.RUN, text)
        if self.closed:
            job.ended.set()
        return job

    def unfinished(self) -> list[Job]:
        return list(self._jobs.values())

    def quit(self) -> None:
        self.send(0, _Kind.QUIT)

    def _receive(self) -> None:
        with contextlib.suppress(OSError), self._socket, self._socket.makefile("rb") as stream:
            while len(header := stream.read(_HEADER.size)) == _HEADER.size:
                number, kind, length = _HEADER.unpack(header)
                payload = stream.read(length)
                if len(payload) < length:
                    break
                if kind == _Kind.HELLO:
                    self.greeted.set()
                else:
                    self._jobs[number].handle(_Kind(kind), payload)
                    if kind == _Kind.EXIT:
                        del self._jobs[number]
        self.closed = True
        self.greeted.set()
        for job in self.unfinished():
            job.ended.set()
