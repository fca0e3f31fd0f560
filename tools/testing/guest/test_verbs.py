# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the programs of verbs/ in guests. Each picks the cases that apply to its guest."""
import fnmatch
import pathlib
import re

import pytest

from arbel_lab.common import BUILD
from stacks import on
from verbs_cases import assert_passed, command, run

PROGRAMS = ["pattern", "completions", "classic", "modern"]


@pytest.mark.parametrize("program", PROGRAMS)
@on("ours", long=["stock", "our-provider", "our-driver", "sinai", "stock-sinai", "debug", "oldest",
                  "newest", "intx", "iommu", "compat-debug"])
def test_quick_cases(lab, program):
    run(lab, program)


@pytest.mark.parametrize("program", PROGRAMS[1:])
@on(long=["ours", "stock"])
def test_long_cases(lab, program):
    run(lab, program, "--long")


@on("our-provider", "our-driver", long=["stock"])
def test_other_pairings_move_data(lab):
    run(lab, "pattern", "'*_across_the_cable'")


@on("compat")
def test_tavor_mode_moves_data(lab):
    run(lab, "pattern", "'*_across_the_cable'")


@on("our-provider")
def test_new_verbs_work_or_are_refused_on_the_stock_driver(lab):
    run(lab, "modern")


@pytest.mark.parametrize("program", ["verbs-modern", "faults"])
@pytest.mark.parametrize("pattern", ["no_such_case", "no_such*", "*refused_on_the_stock_driver"])
def test_a_pattern_that_selects_no_case_fails(lab, program, pattern):
    job = lab.nodes[0].run(f"{BUILD}/tests/guest/{program} '*' '{pattern}'", check=False)
    assert job.status == 2
    assert job.stdout == f"{pattern} matches no case that applies to this guest\n"


@on("sinai")
def test_what_differs_on_sinai(lab):
    run(lab, "classic", "'*sinai*'", "'two_cards*'", "'sysfs*'", "'qp0*'")
    run(lab, "completions", "'*sinai*'")
    run(lab, "modern", "'*window*'", "'*bind*'")


@pytest.mark.long
@pytest.mark.parametrize("switches", [
    "arm_sn=next arm_first_sn=one arm_source=record cq_compare=full cq_consumer=fresh",
    "arm_sn=ignored arm_source=late cq_error_qps=continue noise=off vendor_code=165",
])
def test_completions_where_the_card_may_differ_from_our_guess(lab, switches):
    settings = [switch.split("=") for switch in switches.split()]
    for name, value in settings:
        lab.model.ask(f"set 0 {name} {value}")
    run(lab, "completions")
    run(lab, "modern")
    for name, _ in settings:
        lab.model.ask(f"set 0 {name} default")


@on("ours", long=["oldest"])
def test_regions_whose_pages_are_pinned_anew(lab):
    run(lab, "modern", "region_made_writable_is_pinned_for_writing",
        "reregistering_keeps_drops_and_adds_the_zero_base")


@pytest.mark.long
@pytest.mark.lab(memory=16384)
def test_twice_the_hosts_memory_registers(lab):
    run(lab, "modern", "--timeout 1200", "twice_the_hosts_memory_registers_in_small_pages")


@pytest.mark.long
@pytest.mark.lab(cpus=4, switches=("windows=off",))
def test_four_cpus_and_firmware_without_windows(lab):
    run(lab, "modern", "each_vector_interrupts_a_cpu_of_its_own",
        "windows_are_refused_where_firmware_has_none")


two_guests = on("checksum-stock-peer", long=["checksum", "checksum-stock"])


@two_guests
def test_pattern_between_two_guests(lab):
    second = lab.nodes[1].start(command("pattern", "second_of_two_guests"))
    run(lab, "pattern", "first_of_two_guests")
    assert_passed(lab.nodes[1].wait(second))


def listed_differences():
    """The entries of differences.list: patterns for the call, for stock's outcome and for ours."""
    text = (pathlib.Path(__file__).parent / "verbs/edges/differences.list").read_text()
    entries = []
    for paragraph in text.split("\n\n")[1:]:
        assert paragraph.startswith("# Gain: "), paragraph
        entries += [tuple(re.split(r"\s{2,}", line)) for line in paragraph.splitlines()
                    if not line.startswith("#")]
    return entries


def edge_outcomes(node):
    job = node.run(command("edges"), timeout=600)
    assert_passed(job)
    calls = re.findall(r"^EDGE (.*): (\S+)$", job.stdout, re.M)
    assert len(dict(calls)) == len(calls), "two calls have one name"
    return dict(calls)


@on("checksum-stock-peer")
def test_edge_arguments_fare_as_on_stock(lab):
    ours, stock = map(edge_outcomes, lab.nodes)
    assert ours and ours.keys() == stock.keys()
    differences = [(call, stock[call], ours[call]) for call in ours if ours[call] != stock[call]]
    entries = listed_differences()
    matches = {(difference, entry) for difference in differences for entry in entries
               if all(map(fnmatch.fnmatchcase, difference, entry))}
    problems = [f"unlisted: {'  '.join(d)}" for d in differences if d not in dict(matches)]
    problems += [f"stale: {'  '.join(e)}" for e in entries if e not in {e for _, e in matches}]
    print(f"{len(ours)} calls, {len(differences)} differences, {len(entries)} entries")
    assert not problems, "\n".join(problems)


def checksum_errors(node):
    counters = node.run("nstat -asz TcpInCsumErrors UdpInCsumErrors IpExtInCsumErrors").stdout
    return sum(int(line.split()[1]) for line in counters.splitlines()[1:])


@two_guests
@pytest.mark.parametrize("direction", [1, -1], ids=["out", "back"])
def test_checksum_offload(lab, direction):
    sender, receiver = lab.nodes[::direction]
    address = f"192.0.2.{receiver.node}"
    errors = checksum_errors(receiver)
    features = sender.run("ethtool -k ib0").stdout
    assert "rx-checksumming: on" in features and "tx-checksumming: on" in features
    digest = sender.run("head -c 1000001 /dev/urandom | tee /tmp/data | md5sum").stdout

    # With the receiver's offload off, its kernel checks the sums that the sender's card wrote.
    for offload in "off", "on":
        receiver.run(f"ethtool -K ib0 rx {offload}")
        sink = receiver.start("socat -u TCP-LISTEN:7000,reuseaddr - | md5sum")
        sender.run(f"socat -u /tmp/data TCP:{address}:7000,retry=100,interval=0.2")
        assert receiver.wait(sink).stdout == digest
    assert checksum_errors(receiver) == errors

    # The card does not vouch for a UDP datagram with a wrong sum. The ping arrives after it.
    sender.run(r"printf '\033\130\033\130\000\014\022\064data' | "
               f"socat -u - IP-SENDTO:{address}:17 && ping -c 1 {address}")
    assert checksum_errors(receiver) == errors + 1


@on(long=["checksum-stock-peer"])
def test_ethtool_moderates_ipoib(lab):
    ours, stock = lab.nodes

    def interrupts_for_a_burst():
        before = int(lab.model.ask("stats 0")["interrupts"])
        stock.run("ping -q -c 100 -i 0.002 -W 20 192.0.2.1 | grep ' 0% packet loss'")
        return int(lab.model.ask("stats 0")["interrupts"]) - before

    plain = interrupts_for_a_burst()
    ours.run("ethtool -C ib0 rx-usecs 60000 rx-frames 64")
    moderated = interrupts_for_a_burst()
    ours.run("ethtool -C ib0 rx-usecs 0 rx-frames 0")
    assert moderated < plain
