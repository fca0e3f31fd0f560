# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""In a guest: echoes RDS messages, or with a peer's address, sends some and checks the echoes."""
import os
import socket
import sys

PORT = 4000
SIZES = [1, 1000, 4096, 4097, 100001] * 10

with socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET) as sock:
    sock.bind((sys.argv[1], PORT))
    if len(sys.argv) == 2:
        print("listening", flush=True)
    for size in SIZES:
        if len(sys.argv) == 2:
            sock.sendto(*sock.recvfrom(size + 1))
        else:
            message = os.urandom(size)
            sock.sendto(message, (sys.argv[2], PORT))
            assert sock.recv(size + 1) == message
print("ok")
