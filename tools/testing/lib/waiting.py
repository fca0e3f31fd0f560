# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Waiting for what a guest or the model does in its own time."""
import time


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)
