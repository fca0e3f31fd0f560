# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the cases of guest/faults in the labs that suit them."""
import pytest

from arbel_lab.common import BUILD

PROGRAM = f"{BUILD}/tests/guest/faults"

# The model notices memory that is freed too early once it is wiped, or unmapped in an IOMMU.
# Without opensm the program activates the ports itself, and a reset costs far less.
_QUICK = ("kmemleak=off", "init_on_free=1")
_DEBUG = {"kernel": "debug", "connect": False, "kernel_args": _QUICK}

# Most of a probe otherwise goes on the core's files for each GID and P_Key, on its receives for
# management datagrams, and on EQs that have room for every CQ.
_SHORT_TABLES = ("log_gids=0", "log_pkeys=0", "log_max_objects=11")
_SHORT_QUEUES = "ib_core.recv_queue_size=64"
# While some cards wait out their resets, others keep the CPUs busy.
_CROWD = {**_DEBUG, "spare_cards": 2, "switches": _SHORT_TABLES,
          "kernel_args": (*_QUICK, _SHORT_QUEUES)}
_LEAKS = {**_DEBUG, "switches": _SHORT_TABLES, "kernel_args": ("init_on_free=1", _SHORT_QUEUES)}

LABS = {
    "twins": {**_DEBUG, "chip": "sinai"},
    "crowd": {**_CROWD, "chip": "sinai"},
    "forks": _DEBUG,
    "iommu": {**_DEBUG, "iommu": True},
    "fast-reg": {**_DEBUG, "iommu": True, "params": ("fast_reg=1",)},
    "intx": {**_DEBUG, "intx": True},
    # QEMU 11.1 aborts when a vfio-user device that has MSI-X is unplugged.
    "slot": {**_DEBUG, "switches": ("msix=off",)},
    "subnet": {**_DEBUG, "connect": True},
    "leaks": _LEAKS,
    "stable": {"connect": False},
    # Tavor mode. With this much DDR, a large host gets large tables.
    "compat": {**_DEBUG, "chip": "compat", "iommu": True, "switches": ("ddr_mib=256",)},
    "tavor": {**_DEBUG, "chip": "tavor", "intx": True, "switches": ("ddr=hidden",)},
    "compat-forks": {**_DEBUG, "chip": "compat"},
    "tavor-subnet": {**_DEBUG, "chip": "tavor", "connect": True},
    "compat-crowd": {**_CROWD, "chip": "compat"},
    "tavor-crowd": {**_CROWD, "chip": "tavor", "switches": (*_SHORT_TABLES, "ddr=hidden")},
    "compat-leaks": {**_LEAKS, "chip": "compat", "switches": (*_SHORT_TABLES, "msix=off")},
    "both-families": {**_DEBUG, "chip": "tavor", "second_chip": "sinai"},
    "oldest": {"kernel": "oldest", "connect": False},
    "newest": {"kernel": "newest", "connect": False},
}

# These have the model withhold interrupts.
_LOSE_INTERRUPTS = {
    "dead_vectors_lead_to_three_and_then_to_intx",
    "events_of_destroyed_queues_reach_nobody", "flood_of_completion_events_is_merged",
    "flood_of_cq_errors_costs_only_its_process", "lost_interrupt_only_delays_its_event",
    "port_events_in_a_burst_are_merged", "port_events_keep_their_order",
    "unknown_behaviours_of_queues", "unknown_firmware",
}


def within(name, *values, long=True):
    """Parameters for a test whose first one names its lab."""
    marks = [pytest.mark.lab(**LABS[name]), *[pytest.mark.long] * long]
    if _LOSE_INTERRUPTS.intersection(values):
        marks.append(pytest.mark.loses_interrupts)
    return pytest.param(name, *values, id="-".join(map(str, [name, *values])), marks=marks)


def cases(quick=(), long=(), also=()):
    """Give a test each case in the "twins" lab, and under "make check-all" in those of `also`."""
    params = [within("twins", case, long=case in long) for case in (*quick, *long)]
    params += [within(name, case) for name in also for case in (*quick, *long)]
    return pytest.mark.parametrize("where, case", params)


def command(case, **settings):
    variables = [f"FAULTS_{name.upper()}={value}" for name, value in settings.items()]
    return " ".join([*variables, PROGRAM, "--timeout 86400", case])


def play(lab, case, timeout=600, **settings):
    if lab.options.connect:
        lab.run("ip link set ib1 up")
    output = lab.run(command(case, **settings), timeout)
    print(output)
    assert f"PASS {case} " in output
    return output


def assert_no_leak(lab):
    """kmemleak reports an object when two scans in a row miss it, and it is five seconds old."""
    file = "/sys/kernel/debug/kmemleak"
    leaks = lab.run(f"echo scan >{file} && sleep 5 && echo scan >{file} && cat {file}", 900)
    assert not leaks, leaks
