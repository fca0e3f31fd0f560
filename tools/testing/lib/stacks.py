# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The labs that several test files share, as pytest parameters."""
import pytest

STOCK = {"driver": "mthca", "provider": "mthca"}
STOCK_PEER = {"nodes": 2, "peer_driver": "mthca", "peer_provider": "mthca"}
FAST_REG = {"params": ("fast_reg=1",)}
DEBUG = {"kernel": "debug", "kernel_args": ("kmemleak=off",)}   # which is slow
CHECKSUM = {"nodes": 2, "switches": ("checksum=on",)}
BOARD = {"switches": ("link_speed=ddr", "local_memory=on")}
UNPROVEN = {"switches": ("only_proven=on",)}

LABS = {
    "ours": {},
    "stock": STOCK,
    "our-driver": {"provider": "mthca"},
    "our-provider": {"driver": "mthca"},
    "debug": DEBUG,
    # A boot of its own, for removals. After a fork with a doorbell page mapped, lockdep takes one
    # for a deadlock in ib_uverbs.
    "debug-no-forks": {**DEBUG, "kernel_args": ("kmemleak=off", "init_on_free=1")},
    "leaks": {"kernel": "debug"},
    "oldest": {"kernel": "oldest"},
    "newest": {"kernel": "newest"},
    "sinai": {"chip": "sinai"},
    "intx": {"intx": True},
    "iommu": {"iommu": True},
    "oldest-intx": {"kernel": "oldest", "intx": True},
    "newest-iommu": {"kernel": "newest", "iommu": True},
    "stock-sinai": {**STOCK, "chip": "sinai"},
    "fast-reg": FAST_REG,
    "fast-reg-debug": {**FAST_REG, **DEBUG},
    "fast-reg-sinai": {**FAST_REG, **DEBUG, "chip": "sinai"},
    "two": {"nodes": 2},
    "two-sinai": {"nodes": 2, "chip": "sinai"},
    "stock-peer": STOCK_PEER,
    "checksum": CHECKSUM,
    "checksum-stock": {**CHECKSUM, **STOCK},
    "checksum-stock-peer": {**CHECKSUM, **STOCK_PEER},
    "board": BOARD,
    "board-stock": {**BOARD, **STOCK},
    "unproven": UNPROVEN,
    "unproven-sinai": {**UNPROVEN, "chip": "sinai"},
    # Behind an IOMMU ordinary buffers look contiguous, and would get large pages.
    "unproven-iommu": {**UNPROVEN, "iommu": True},
    "unproven-stock": {**UNPROVEN, **STOCK},
    "unproven-stock-sinai": {**UNPROVEN, **STOCK, "chip": "sinai"},
    "two-families": {"chip": "compat", "peer_chip": "arbel", "nodes": 2},
    "both-families": {"chip": "compat", "second_chip": "arbel"},
    "arm64": {"arch": "arm64"},
    "arm64-16k": {"arch": "arm64", "kernel": "16k"},
    "arm64-beside-x86": {"arch": "arm64", "kernel": "16k", "chip": "compat", "nodes": 2,
                         "peer_arch": "amd64", "peer_chip": "arbel"},
}

# Each of these labs is also there in Tavor mode: "compat", "tavor-stock", "compat-intx" and so on.
TAVOR_MODE = ("compat", "tavor")
_HIDDEN = {"switches": ("ddr=hidden",)}
for _chip in TAVOR_MODE:
    LABS[_chip] = {"chip": _chip}
    LABS[f"{_chip}-hidden"] = {**_HIDDEN, "chip": _chip}
    LABS[f"{_chip}-hidden-stock"] = {**_HIDDEN, **STOCK, "chip": _chip}
    LABS[f"{_chip}-lean-stock"] = {**_HIDDEN, **STOCK, "intx": True, "chip": _chip}
    for _name in ("stock", "our-driver", "our-provider", "debug", "leaks", "intx", "iommu", "two",
                  "stock-peer", "unproven", "unproven-stock", "arm64", "arm64-16k"):
        LABS[f"{_chip}-{_name}"] = {**LABS[_name], "chip": _chip}


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def on(*names, long=()):
    """Run a test in each named lab, and under "make check-all" in those of `long` too."""
    def mark(test):
        params = [pytest.param(name, id=name, marks=[pytest.mark.lab(**LABS[name]),
                                                     *[pytest.mark.long] * (name in long)])
                  for name in (*names, *long)]
        return pytest.mark.usefixtures("stack")(pytest.mark.parametrize("stack", params)(test))
    return mark
