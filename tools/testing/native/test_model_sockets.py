# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""arbel-model with no guest: its arguments, its control socket and its vfio-user server."""
import contextlib
import errno
import json
import mmap
import os
import socket
import struct
import subprocess
import time

import pytest

from arbel_lab.common import BUILD

MODEL = str(BUILD / "bin/arbel-model")
(VERSION, DMA_MAP, DMA_UNMAP, DEVICE_INFO, REGION_INFO, IO_FDS, IRQ_INFO, SET_IRQS, READ,
 WRITE) = range(1, 11)
RESET, WRITE_MULTI = 13, 15
CONFIG, HCR, MSIX = 7, 0x80680, 2


def connect(path):
    sock = socket.socket(socket.AF_UNIX)
    sock.settimeout(60)
    sock.connect(str(path))
    return sock


@contextlib.contextmanager
def running(folder, status=0):
    with subprocess.Popen([MODEL, "--cable", "0.1=1.1", "--card", "socket=a", "--card",
                           "Chip=Sinai,socket=b", "--control", "control"], cwd=folder,
                          stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
        finally:
            process.terminate()
    assert process.returncode == status


@pytest.fixture
def folder(tmp_path):
    with running(tmp_path):
        yield tmp_path
    assert not list(tmp_path.iterdir())


def converse(folder, text):
    with connect(folder / "control") as sock:
        sock.sendall(text)
        sock.shutdown(socket.SHUT_WR)
        return sock.makefile().read().splitlines()


class Client:
    def __init__(self, path, capabilities=None):
        self.sock = connect(path)
        proposal = json.dumps({"capabilities": capabilities or {}}).encode()
        self.version = self.call(VERSION, struct.pack("=HH", 0, 7) + proposal + b"\0")

    def call(self, command, body=b"", fds=()):
        """The reply's payload, or its errno."""
        socket.send_fds(self.sock, [struct.pack("=HHIII", 42, command, 16 + len(body), 0, 0)
                                    + body], fds)
        *echo, size, flags, error = struct.unpack("=HHIII", self.sock.recv(16, socket.MSG_WAITALL))
        assert echo == [42, command] and flags == (0x21 if error else 1)
        assert size == 16 or not error
        return error or (self.sock.recv(size - 16, socket.MSG_WAITALL) if size > 16 else b"")

    def read(self, region, offset, count):
        return self.call(READ, struct.pack("=QII", offset, region, count))[16:]

    def write(self, region, offset, data):
        access = struct.pack("=QII", offset, region, len(data))
        assert self.call(WRITE, access + data) == access

    def map(self, address, size, fds, offset=0, flags=3):
        return self.call(DMA_MAP, struct.pack("=IIQQQ", 32, flags, offset, address, size), fds)

    def query_firmware(self, mailbox):
        self.write(CONFIG, 4, b"\6")
        words = struct.pack(">QIQII", 0, 0, mailbox, 0, 1 << 23 | 4)
        assert self.call(WRITE_MULTI, struct.pack("=Q", 7) + b"".join(
            struct.pack("=QII8s", HCR + at, 0, 4, words[at:at + 4]) for at in range(0, 28, 4)
        )) == struct.pack("=Q", 7)
        while self.read(0, HCR + 24, 4)[1] & 0x80:
            time.sleep(0.01)


@pytest.fixture
def memory():
    with open(os.memfd_create("guest"), "r+b") as file:
        file.truncate(0x4000)
        yield file.fileno()


@pytest.mark.parametrize("arguments, cause", [
    ("", "at least one --card"),
    ("--card chip=arbel", "needs socket=PATH"),
    ("--card socket=a,chip=hermon", "arbel|sinai|compat|tavor"),
    ("--card socket=a,windows", "not NAME=VALUE"),
    ("--card socket=a,colour=red", "colour"),
    ("--card socket=a --card socket=a", "Address already in use"),
    ("--card socket=" + "a" * 200, "too long"),
    ("--card socket=a --cable 0.1", "CARD.PORT=CARD.PORT"),
    ("--card socket=a --cable 0.1=1.1", "no card 1"),
    ("--card socket=a --cable 0.1=0.1", "two ports"),
    ("--card socket=a,chip=sinai --cable 0.1=0.2", "no port 2"),
    ("--card socket=a --cable 0.1=0.2 --cable 0.2=0.1", "has a cable already"),
    ("--card socket=a --pcap no/file", "cannot write no/file"),
    ("--card socket=a --trace no/file", "cannot write no/file"),
    ("--card socket=a --trace-mib 0", "not a number from 1"),
    ("--card socket=a --pcap-mib 1M", "--pcap-mib 1M: not a number from 1"),
    ("--card socket=a extra", "not an option"),
], ids=lambda text: text[:50])
def test_bad_arguments_name_the_cause(tmp_path, arguments, cause):
    result = subprocess.run([MODEL, *arguments.split()], cwd=tmp_path, capture_output=True,
                            text=True, timeout=60)
    assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr
    assert not list(tmp_path.iterdir())


def test_only_a_stale_socket_is_replaced(tmp_path):
    with running(tmp_path, status=-9) as process:
        process.kill()
        process.wait()
    with running(tmp_path):
        assert (tmp_path / "control").stat().st_mode & 0o777 == 0o600
    (tmp_path / "a").write_text("keep")
    assert subprocess.call([MODEL, "--card", "socket=a"], cwd=tmp_path, timeout=60) == 2
    assert (tmp_path / "a").read_text() == "keep"


def test_each_control_line_gets_one_reply(folder):
    cases = {
        b"Violations\r": "ok count=0",
        b"\tport  1.1 ": "ok state=down lid=0",
        b"link 0.1 down": "ok",
        b"loss 0.2 percent 5 after 10": "ok",
        b"stats 1": "ok ",
        b"link 0.2 down": "error that port has no cable",
        b"link 1.2 up": "error card 1 has no port 2",
        b"link": "error a port is",
        b"loss 0.1 every 0": "error usage",
        b"loss 0.1 next": "error usage",
        b"loss 0.1 all after": "error usage",
        b"stats 2": "error no card 2",
        b"help": "error commands are",
        b"\0\xff 0": "error",
        b"": "error the line is empty",
        b"x" * 5000: "error the line is longer",
        b"x " * 100: "error the line has more",
    }
    with connect(folder / "control"):   # an idle client holds nobody up
        replies = converse(folder, b"\n".join(cases))
    assert [reply[:len(start)] for reply, start in zip(replies, cases.values(), strict=True)] \
        == list(cases.values())


def test_version_offers_only_what_was_proposed(folder):
    reply = Client(folder / "a", {"max_msg_fds": 8, "migration": {}}).version
    assert reply[:4] == bytes(4)
    assert json.loads(reply[4:-1]) == {"capabilities": {"max_msg_fds": 16}}


def test_device_describes_itself(folder):
    client = Client(folder / "b")
    assert client.call(DEVICE_INFO, struct.pack("=I12x", 20)) == struct.pack("=4I", 16, 3, 9, 5)
    assert [struct.unpack("=16xQ8x", client.call(REGION_INFO, struct.pack("=3I20x", 32, 0, i)))[0]
            for i in range(9)] == [1 << 20, 0, 8 << 20, 0, 0, 0, 0, 4096, 0]
    assert client.call(IRQ_INFO, struct.pack("=4I", 16, 0, MSIX, 0))[12] == 32
    assert client.read(CONFIG, 0, 4) == b"\xb3\x15\x74\x62"


def test_bad_commands_fail_and_the_session_goes_on(folder, memory):
    client = Client(folder / "a")
    for command, body in [
        (VERSION, bytes(4)),
        (DEVICE_INFO, bytes(15)),
        (DEVICE_INFO, bytes(16)),
        (REGION_INFO, struct.pack("=3I20x", 32, 0, 9)),
        (READ, struct.pack("=QII", 4093, CONFIG, 4)),
        (READ, struct.pack("=QII", 2**64 - 1, 0, 4)),
        (READ, struct.pack("=QII", 0, 0, 8192)),
        (WRITE, struct.pack("=QII2x", 0, CONFIG, 4)),
        (WRITE_MULTI, struct.pack("=Q", 2**61)),
        (SET_IRQS, struct.pack("=5I", 20, 0x24, MSIX, 31, 2)),
        (SET_IRQS, struct.pack("=5I", 20, 0x22, MSIX, 0, 1)),
    ]:
        assert client.call(command, body) == errno.EINVAL, (command, body)
    assert client.call(99) == errno.ENOTSUP
    assert client.map(0, 0x1000, [memory], offset=0x3001) == errno.EINVAL
    assert client.map(0, 0x1000, [], flags=7) == errno.EINVAL
    assert client.map(0, 0x2000, [memory]) == b""
    assert client.map(0x1000, 0x1000, [memory]) == errno.EEXIST


def test_eventfds_are_assigned_and_dropped(folder):
    client, fd = Client(folder / "a"), os.eventfd(0, os.EFD_NONBLOCK)
    trigger = struct.pack("=5I", 20, 0x21, MSIX, 3, 1)
    for body, fds in ((struct.pack("=5I", 20, 0x24, MSIX, 3, 1), [fd]), (trigger, []),
                      (struct.pack("=5I", 20, 0x21, MSIX, 0, 0), []), (trigger, [])):
        assert client.call(SET_IRQS, body, fds) == b""
    assert os.eventfd_read(fd) == 1
    os.close(fd)


@pytest.mark.parametrize("declared", [False, True])
def test_dma_ends_with_its_window(tmp_path, memory, declared):
    with running(tmp_path, status=0 if declared else 1), mmap.mmap(memory, 0) as view:
        client = Client(tmp_path / "a")
        assert client.map(1 << 40, 0x1000, [memory], offset=0x2000) == b""
        client.query_firmware(1 << 40)
        assert view[0x2002:0x2008] == b"\0\5\0\0\0\3"   # 5.3.0
        unmap = struct.pack("=IIQQ", 24, 0, 1 << 40, 0x1000)
        assert client.call(DMA_UNMAP, unmap) == unmap
        if declared:
            assert converse(tmp_path, b"expect 0 dma_fault") == ["ok"]
        view[:] = bytes(len(view))
        client.query_firmware(1 << 40)
        assert not any(view[:])
        assert converse(tmp_path, b"violations") == [f"ok count={int(not declared)} 0.dma_fault=1"]


def test_next_client_finds_a_fresh_card(folder, memory):
    for _ in range(2):
        client = Client(folder / "a")
        assert client.read(CONFIG, 4, 1) == b"\0"
        assert client.map(0, 0x1000, [memory]) == b""
        client.write(CONFIG, 4, b"\6")
        assert client.call(RESET) == b"" and client.read(CONFIG, 4, 1) == b"\0"
        client.write(CONFIG, 4, b"\6")
        client.sock.sendall(struct.pack("=HHIII", 0, WRITE, 1 << 30, 0, 0))
        assert client.sock.recv(1) == b""
