# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Seeing inside the driver: the counters of `rdma stat`, `rdma resource`, and the tracepoints."""
import json
import re

import pytest

from arbel_lab.common import TOP
from kernel_cases import Cases
from stacks import on
from waiting import eventually

TRACING = "/sys/kernel/tracing"
DRIVER_COUNTERS = {"commands", "command_failures", "dropped_events", "translations", "cq_overruns",
                   "cq_access_errors", "qp_errors", "srq_errors", "error_completions",
                   "stray_completions", "moderated_events", "async_events", "comp_events_0",
                   "eq_rescues"}


def counters(lab, port=1):
    return json.loads(lab.run(f"rdma -j stat show link mthca0/{port}"))[0]


def growth(lab, action):
    before = counters(lab)
    action()
    return {name: value - before[name] for name, value in counters(lab).items()
            if isinstance(value, int)}


def test_each_port_shows_the_counters_in_rdma_and_sysfs(lab):
    for port in 1, 2:
        shown = set(counters(lab, port)) - {"ifname", "port", "ifindex"}
        files = lab.run(f"ls /sys/class/infiniband/mthca0/ports/{port}/hw_counters").split()
        assert shown == set(files) - {"lifespan"}
        assert shown >= DRIVER_COUNTERS | {"comp_events_1"}


def test_commands_are_counted_as_the_card_sees_them(lab):
    before = int(lab.model.ask("stats 0")["commands"])
    counted = counters(lab)["commands"]
    assert before <= counted <= int(lab.model.ask("stats 0")["commands"])


def test_a_failed_command_is_counted(lab):
    def fail():
        lab.model.ask("fault 0 command SW2HW_CQ 1 fail")
        assert lab.nodes[0].run("timeout 60 ibv_rc_pingpong -d mthca0", check=False).status == 1
    assert growth(lab, fail)["command_failures"] == 1


def test_events_that_name_nothing_are_counted(lab):
    def forge():
        lab.model.ask("fault 0 event 4 60000")      # an error of a CQ that does not exist
        lab.model.ask("fault 0 event 9 0")          # a change of port 0
        eventually(lambda: counters(lab)["async_events"] >= before + 2)
    before = counters(lab)["async_events"]
    grown = growth(lab, forge)
    assert (grown["async_events"], grown["dropped_events"], grown["cq_overruns"]) == (2, 2, 0)


def test_completion_events_are_counted_on_their_vector(lab):
    grown = growth(lab, lambda: lab.run("lab-perftest ib_read_lat -e -X 1 -n 200"))
    assert grown["comp_events_1"] >= 100 and grown["comp_events_0"] < grown["comp_events_1"]
    assert grown["translations"] > 0


def test_an_overrun_is_counted(lab):
    assert growth(lab, lambda: Cases(lab).run("overrun"))["cq_overruns"] == 1


def test_the_firmware_is_not_asked_for_counters_by_default(lab):
    assert "num_cqovf" not in counters(lab)
    assert not int(lab.model.ask("stats 0").get("cmd.DIAG_RPRT", 0))


def reload_with_firmware_stats(lab, *params):
    lab.run("kill $(pidof opensm); rmmod ib_arbel && "
            f"lab-load arbel firmware_stats=1 {' '.join(params)}")


@pytest.mark.long
@pytest.mark.fresh
def test_the_firmware_counts_an_overrun_when_asked(lab):
    reload_with_firmware_stats(lab)
    lab.run("lab-connect")
    grown = growth(lab, lambda: Cases(lab).run("overrun"))
    assert (grown["cq_overruns"], grown["num_cqovf"], grown["rq_num_rae"]) == (1, 1, 0)


@pytest.mark.long
@pytest.mark.fresh
@pytest.mark.parametrize("fault", ["fail 2", "hang"])
def test_firmware_without_a_report_leaves_only_its_counters_out(lab, fault):
    lab.model.ask(f"fault 0 command DIAG_RPRT every {fault}")
    reload_with_firmware_stats(lab, "cmd_timeout=5")
    shown = counters(lab)
    assert set(shown) >= DRIVER_COUNTERS and "num_cqovf" not in shown
    assert ("firmware_stats is now off" in lab.run("dmesg")) == (fault == "hang")


def test_tracepoints_show_commands_events_arming_and_errors(lab):
    lab.run(f"mountpoint -q {TRACING} || mount -t tracefs none {TRACING}; "
            f"echo >{TRACING}/trace; echo 1 >{TRACING}/events/arbel/enable")
    Cases(lab).run("drain", context="softirq")
    trace = lab.run(f"echo 0 >{TRACING}/events/arbel/enable; cat {TRACING}/trace")

    cqn = re.search(r"arbel_cmd: \S+ op=SW2HW_CQ op_mod=0 in_mod=(\w+) status=OK err=0", trace)[1]
    cqn = f"0x{int(cqn, 16):06x}"
    assert re.search(rf"arbel_cq_arm: \S+ cqn={cqn} solicited=0 counter=0", trace)
    assert re.search(rf"arbel_event: \S+ eqn=\d+ type=COMPLETION subtype=0 number={cqn}", trace)
    assert re.search(rf"arbel_cqe_error: \S+ cqn={cqn} qpn=\w+ syndrome=FLUSHED", trace)


def test_tracepoints_have_a_name_for_each_constant():
    headers = "".join((TOP / f"include/arbel/hw/{name}.h").read_text()
                      for name in ("cmd", "eq", "cqe"))
    constants = re.findall(r"^\tARBEL_(CMD|STATUS|EVENT|SYNDROME)_(\w+)\s*=", headers, re.M)
    named = re.findall(r"NAMED\((\w+), (\w+)\)",
                       (TOP / "drivers/infiniband/hw/arbel/hca/names.c").read_text())
    assert set(constants) - set(named) == {("CMD", "DISABLE_LAM")}      # which is SYS_DIS


@on("ours", long=["compat"])
def test_the_manual_has_each_field_that_rdma_resource_shows(lab):
    server = lab.nodes[0].start("exec ibv_srq_pingpong -d mthca0 -q 1 -r 20 -p 18600")
    eventually(lambda: ":48A8 " in lab.run("cat /proc/net/tcp /proc/net/tcp6"))
    shown = {kind: json.loads(lab.run(f"rdma -j -dd resource show {kind}"))
             for kind in ("cq", "qp", "srq", "mr")}
    server.signal(9)
    srq, = (entry for entry in shown["srq"] if "pid" in entry)
    wqes = 21 if lab.options.chip == "compat" else 32   # only a mem-free ring is a power of two
    assert [srq[f"drv_{key}"] for key in ("wqes", "wqe_bytes", "max_sge", "lwm")] == [
        wqes, 64, 1, 0]
    qp, = (entry for entry in shown["qp"] if "pid" in entry)
    assert all(qp[key] == srq[key] for key in ("drv_srqn", "drv_pd", "drv_usr_page"))

    manual = (TOP / "Documentation/resources.md").read_text()
    for kind, objects in shown.items():
        section = re.search(rf"^## {kind.upper()}s$(.*?)(^## |\Z)", manual, re.M | re.S)[1]
        fields = {key for entry in objects for key in entry if key.startswith("drv_")}
        assert fields and fields - set(re.findall(r"`(drv_\w+)`", section)) == set()
