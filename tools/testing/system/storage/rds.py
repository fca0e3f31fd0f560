# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""In a guest: rds.py serve ADDRESS, or rds.py echo|plain-atomic|masked-atomic ADDRESS SERVER."""
import ctypes
import os
import socket
import struct
import sys

PORT = 4000
SIZES = [1, 1000, 4096, 4097, 100001] * 10

# From <linux/rds.h>.
CMSG_RDMA_STATUS, CMSG_ATOMIC_FADD, CMSG_MASKED_ATOMIC_FADD = 4, 6, 8
NOTIFY_ME = 0x20
REMOTE_ERROR, OTHER_ERROR = 1, 4


def serve(sock):
    print("listening", flush=True)
    for size in SIZES:
        sock.sendto(*sock.recvfrom(size + 1))


def echo(sock, server):
    for size in SIZES:
        message = os.urandom(size)
        sock.sendto(message, (server, PORT))
        assert sock.recv(size + 1) == message


def atomic(sock, server, kind, mask, wanted):
    """RDS grants no key the right to atomics, so the best that one can do is reach the peer."""
    fetched, token = ctypes.c_uint64(), 77
    request = struct.pack("9Q", 0, ctypes.addressof(fetched), 0, 1, mask, 0, 0, NOTIFY_ME, token)
    sock.sendmsg([], [(socket.SOL_RDS, kind, request)], 0, (server, PORT + 1))
    (_, kind, notice), = sock.recvmsg(0, 64)[1]
    assert (kind, *struct.unpack_from("Qi", notice)) == (CMSG_RDMA_STATUS, token, wanted), notice


step, address, *peer = sys.argv[1:]
with socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET) as sock:
    sock.bind((address, PORT))
    if step == "serve":
        serve(sock)
    elif step == "echo":
        echo(sock, *peer)
    elif step == "plain-atomic":
        atomic(sock, *peer, CMSG_ATOMIC_FADD, 0, REMOTE_ERROR)
    else:
        atomic(sock, *peer, CMSG_MASKED_ATOMIC_FADD, 1 << 31, OTHER_ERROR)
print("ok")
