# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Takes the figures of the kernel's data path, the control path and memory."""
from __future__ import annotations

import contextlib
import dataclasses
import re
import statistics
from typing import Iterator

from arbel_lab.common import LabError
from arbel_lab.session import Lab
from guests import COUNTING, Figures, binding, guest, times, verbs, verbs_command

# The steps in each object's life. The card hears nothing of a QP until it is moved to INIT.
KINDS = {"cq": ("create_cq", "destroy_cq"), "qp": ("create_qp", "to_init", "destroy_qp"),
         "region": ("reg_mr", "dereg_mr")}
CONNECT = ("create_qp", "to_init", "to_rtr", "to_rts")
CASES = "/sys/kernel/debug/ib_cq_test"
TRACING = "/sys/kernel/debug/tracing"
SLOW_COMMANDS = "cmd_us=200"
HUGE_PAGES = "/proc/sys/vm/nr_hugepages"


@dataclasses.dataclass(frozen=True)
class Sizes:
    few: int
    some: int
    many: int
    seconds: int
    rounds: int
    cpus: int
    cqs: int


def case(lab: Lab, name: str, number: int = 0) -> Figures:
    verdict, *notes = lab.run(f"echo {name} direct {number} >{CASES} && cat {CASES}").split()
    if verdict != "pass":
        raise LabError(f"{name}: {' '.join(notes)}")
    return {key: int(value) for key, value in (note.split("=") for note in notes)}


def data_path(driver: str, sizes: Sizes) -> Figures:
    figures: Figures = {}
    with guest(driver, cpus=1, qemu_args=COUNTING) as lab:
        lab.run("insmod $ARBEL_LAB_MODULES/ib_cq_test.ko")
        for batch in 1, 16:
            for name, cost in case(lab, "cost_batch", batch).items():
                figures[f"{name} {batch}"] = cost / batch
        figures.update(case(lab, "cost_interrupt"))
        figures.update(case(lab, "cost_handler"))
        figures.update(case(lab, "cost_floor"))
        for pending in sizes.few, sizes.some:
            figures[f"clean {pending}"] = case(lab, "cost_clean", pending)["destroy"] / pending
    return figures


def control_path(driver: str, sizes: Sizes, *counts: int) -> Figures:
    """Instructions for one object, among as many as each of `counts`."""
    def costs(count: int, steps: tuple[str, ...]) -> Figures:
        return {step: took.cpu / count for step, took in verbs(lab, count, *steps).items()}

    def cost(count: int, steps: tuple[str, ...]) -> float:
        return sum(costs(count, steps).values())

    # A command that ends before its caller sleeps costs far less, and no card is that quick.
    with guest(driver, cpus=1, qemu_args=COUNTING, connect=False, switches=(SLOW_COMMANDS,)) as lab:
        # Huge pages come first, while memory is in large pieces.
        lab.run(f"echo 512 >{HUGE_PAGES}")
        figures = {"huge": cost(1, ("reg_huge_pages",))}
        lab.run(f"echo 0 >{HUGE_PAGES}")
        figures["small"] = cost(1, ("reg_small_pages",))
        figures["open"] = cost(sizes.few, ("open_device", "close_device"))
        figures["first"] = cost(sizes.few, ("first_queues",))
        # So many QPs take long, so one run gives two figures.
        many = costs(sizes.many, (*CONNECT, "destroy_qp"))
        figures["connect"] = sum(many[step] for step in CONNECT)
        figures[f"qp {sizes.many}"] = sum(many[step] for step in KINDS["qp"])
        figures.update({f"{kind} {count}": cost(count, steps) for kind, steps in KINDS.items()
                        for count in counts if f"{kind} {count}" not in figures})
    return figures


def commands_so_far(lab: Lab) -> int:
    """Our driver reads the ports' counters by the clock, whatever verbs are called."""
    stats = lab.model.ask("stats 0")
    return int(stats["commands"]) - int(stats["counter_reads"])


@contextlib.contextmanager
def watch(lab: Lab) -> Iterator[Figures]:
    """Counts firmware commands, and the most memory that the IOMMU maps for the card at once."""
    figures: Figures = {}
    before = commands_so_far(lab)
    lab.run(f": >{TRACING}/trace")
    yield figures
    figures["commands"] = commands_so_far(lab) - before
    trace = lab.run(f"cat {TRACING}/trace")
    if not re.search(r"entries-in-buffer/entries-written: (\d+)/\1 ", trace):
        raise LabError("the trace of the IOMMU lost events")
    mapped = most = 0
    for event, size in re.findall(r" (map|unmap): IOMMU: .*? size=(\d+)", trace):
        mapped += int(size) if event == "map" else -int(size)
        most = max(most, mapped)
    figures["KiB"] = most / 1024


def resources(driver: str, cpus: int, count: int) -> Figures:
    """What a probe takes, and what each of `count` objects takes beyond an open context."""
    with guest(driver, cpus=cpus, iommu=True, connect=False) as lab:
        bind, unbind = binding(lab, driver)
        lab.run(f"rmmod ib_ipoib && {unbind}")

        lab.run(f"cd {TRACING} && "
                "echo 16384 >buffer_size_kb && echo iommu:map iommu:unmap >set_event")
        with watch(lab) as probe:
            lab.run(bind)
        figures = {f"probe {name}": value for name, value in probe.items()}

        for kind in KINDS if count else ():
            with watch(lab) as empty:
                verbs(lab, 0, *KINDS[kind])
            with watch(lab) as full:
                verbs(lab, count, *KINDS[kind])
            figures.update({f"{kind} {name}": (full[name] - empty[name]) / count for name in full})
    return figures


def pages_held(lab: Lab) -> int:
    """Unlike the free memory, this does not move as each CPU's list of spare pages does."""
    text = lab.run("sleep 1; echo 1 | tee /sys/kernel/slab/*/shrink >/dev/null; cat /proc/vmstat")
    return sum(int(pages) if event != "pgfree" else -int(pages)
               for event, pages in re.findall(r"^(pgalloc_\w+|pgfree) (\d+)$", text, re.M))


def probe_memory(drivers: tuple[str, ...], sizes: Sizes) -> list[float]:
    """The MiB that binding the card takes from the guest, the RDMA core's part included."""
    def taken(bind: str, unbind: str) -> float:
        lab.run(unbind)
        before = pages_held(lab)
        lab.run(bind)
        return (pages_held(lab) - before) / 256

    figures = []
    # When it counts, QEMU runs all CPUs in one thread, where those that spin cost little.
    with guest("none", cpus=sizes.cpus, qemu_args=COUNTING) as lab:
        for driver in drivers:
            lab.run(f"lab-load {driver} && rmmod ib_ipoib", 600)
            commands = binding(lab, driver)
            figures.append(statistics.median(taken(*commands) for _ in range(3)))
            lab.run(f"rmmod ib_{driver}")
    return figures


def top(cqs: int) -> float:
    """The seconds that "arbelctl top --once" takes, with its second between two samples."""
    inner = verbs_command(cqs // 2 - 1, "create_cq", "!arbelctl top --once >/tmp/top")
    with guest("arbel", connect=False) as lab:
        # A process has doorbell records for fewer CQs than this. Each makes one CQ unasked.
        verbs(lab, cqs // 2 - 1, "create_cq", f"!{inner} >/tmp/times")
        shown = int(lab.run("grep -c guest-verbs /tmp/top"))
        if shown != cqs:
            raise LabError(f"arbelctl top shows {shown} of {cqs} CQs")
        return times(lab.run("cat /tmp/times"))["command"].real / 1e9


def bandwidth(seconds: int) -> Figures:
    """64 KiB RDMA writes in MB/s, through the model and through Soft-RoCE in the same guest."""
    test = f"ib_write_bw -s 65536 -D {seconds}"

    def average(report: str) -> float:
        return float(re.findall(r"^ *65536 +\d+ +\S+ +(\S+)", report, re.M)[-1])

    with guest("arbel") as lab:
        model = average(lab.run(f"lab-perftest {test}"))
        lab.run("ip link add soft type dummy && ip address add 198.51.100.1/24 dev soft && "
                "ip link set soft mtu 9000 up && modprobe rdma_rxe && "
                "rdma link add rxe0 type rxe netdev soft")
        server = lab.nodes[0].start(f"{test} -F -d rxe0")
        soft = average(lab.run("until ss -Hltn sport 18515 | grep -q .; do sleep 0.2; done; "
                               f"{test} -F -d rxe0 127.0.0.1"))
        lab.nodes[0].wait(server)
    return {"model": model, "soft": soft}
