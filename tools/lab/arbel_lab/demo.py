# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The demo: perftest on the model."""
from __future__ import annotations

import sys

from . import session
from .common import say
from .options import Options


def show() -> int:
    with session.boot(Options(driver="mthca", provider="mthca"), progress=say) as lab:
        sys.stdout.write(lab.run("ibv_devinfo; lab-perftest ib_write_bw"))
    return 0
