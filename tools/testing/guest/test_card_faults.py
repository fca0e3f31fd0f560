# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Nothing that the card does, and no way of taking it away, harms the host."""
import secrets
import time

import pytest

from arbel_lab import qemu
from scenarios import assert_no_leak, cases, command, play, within
from waiting import eventually


def in_labs(*names):
    return pytest.mark.parametrize("where", [within(name) for name in names])


@cases(["allocation_fails_in_each_verb_at_some_points", "allocation_is_not_needed_to_destroy",
        "allocation_fails_in_probe_twice", "command_fails_in_two_verbs"],
       long=["command_fails_in_probe_twice"])
def test_sweep(lab, where, case):
    play(lab, case, timeout=3600)


# Hidden DDR takes more commands, and visible DDR more allocations.
@in_labs("crowd", "tavor-crowd")
def test_sweep_of_commands_in_probe(lab, where):
    play(lab, "command_fails_in_probe_and_removal_at_every_point", timeout=3600)


@in_labs("crowd", "compat-crowd")
def test_sweep_of_allocations_in_probe(lab, where):
    play(lab, "allocation_fails_in_probe_at_every_point", timeout=3600, first=1)
    # The kernel warns when it removes a file of /proc/irq that it had no memory to create.
    lab.nodes[0].check(allowed=r"WARNING: [^\n]* remove_proc_entry((?!WARNING:|BUG:).)*?"
                               r"\] +unregister_irq_proc\+((?!WARNING:|BUG:).)*?end trace")


@in_labs("iommu", "fast-reg")
@pytest.mark.parametrize("what", ["allocation", "command"])
def test_sweep_of_verbs_behind_an_iommu(lab, where, what):
    play(lab, f"{what}_fails_in_each_verb_at_every_point", timeout=3600)


@cases(["refused_teardown_costs_a_leak_and_no_reset", "records_of_a_leaked_qp_stay_as_they_are"],
       long=["pages_of_a_leaked_mr_stay_pinned", "refusal_to_unmap_an_eq_stops_the_closing_card"],
       also=["iommu"])
def test_refused_teardown(lab, where, case):
    play(lab, case)


@cases(["sound_card_passes_every_proof"],
       long=["refusal_in_any_proof_costs_only_its_option",
             "hang_in_any_proof_costs_only_its_option"])
def test_proofs_at_probe(lab, where, case):
    play(lab, case)


@cases(["command_that_is_merely_slow_succeeds", "command_that_ends_too_late_leads_to_recovery"],
       long=["command_that_never_ends_leads_to_recovery",
             "command_register_that_sticks_leads_to_recovery"], also=["iommu"])
def test_unanswered_commands(lab, where, case):
    play(lab, case)


@cases(["storm_on_one_vector_stops_nothing", "nonsense_events_are_dropped_and_counted",
        "port_events_in_a_burst_are_merged", "port_events_keep_their_order",
        "events_ignore_the_byte_above_a_number"],
       long=["storm_on_any_eq_stops_nothing", "overflow_of_an_eq_leads_to_recovery",
             "overflow_that_kills_the_card_leads_to_recovery",
             "overflow_in_silence_leads_to_recovery"], also=["intx"])
def test_bad_events(lab, where, case):
    play(lab, case)


@cases(["flood_of_cq_errors_costs_only_its_process", "flood_of_completion_events_is_merged"],
       also=["intx"])
def test_floods(lab, where, case):
    play(lab, case)


@in_labs("stable")
def test_flood_of_arms(lab, where):
    """Under emulation, the debug kernel reads EQEs more slowly than a process can cause them."""
    play(lab, "flood_of_arms_costs_only_its_process")


@cases(["vector_returns_to_its_cpu"],
       long=["vector_stays_where_an_administrator_puts_it", "full_vector_passes_cqs_to_vector_0"])
def test_vectors(lab, where, case):
    play(lab, case)


@in_labs("stable")
def test_counters_are_read_afresh(lab, where):
    """The stable kernel is quick enough that two reads often fall within one jiffy."""
    play(lab, "vector_counts_each_event_at_once")


@in_labs("twins", "intx")
def test_random_events(lab, where):
    play(lab, "random_events_harm_nothing", seed=secrets.randbits(32))


@cases(["catastrophic_error_leads_to_recovery"], also=["subnet", "iommu", "oldest", "newest"])
def test_catastrophic_error(lab, where, case):
    play(lab, case)


@cases(long=["catastrophic_error_with_an_event_leads_to_recovery",
             "catastrophic_error_outlasts_two_failed_recoveries"])
def test_other_catastrophes(lab, where, case):
    play(lab, case)


@cases(["unbinding_waits_for_no_process"],
       long=["surprise_removal_is_noticed", "surprise_removal_that_the_slot_reports_first",
             "removal_from_the_bus_waits_for_no_process", "unloading_waits_for_no_process"],
       also=["subnet"])
def test_removal(lab, where, case):
    play(lab, case)


@in_labs("slot", "compat-leaks")
def test_hot_unplug(lab, where):
    node = lab.nodes[0]
    job = node.start(command("hot_unplug_waits_for_no_process"))
    eventually(lambda: "\nunplug\n" in job.stdout or job.ended.is_set())
    node.qmp("device_del", until="DEVICE_DELETED", id="card0")
    eventually(lambda: "\nplug\n" in job.stdout or job.ended.is_set())
    node.qmp("device_add", **qemu.card_device(lab.model, 0))
    print(node.wait(job).stdout)


@cases(["lossy_cable_delivers_everything_intact", "lossy_or_unready_peer_gives_the_right_status"])
def test_lost_packets(lab, where, case):
    play(lab, case)


@in_labs("subnet")
@pytest.mark.parametrize("case", ["link_flap_loses_no_rc_message",
                                  "new_subnet_manager_disturbs_no_traffic"])
def test_subnet_trouble(lab, where, case):
    play(lab, case)


@in_labs("subnet", "iommu")
@pytest.mark.parametrize("cause", ["a_pci_reset", "a_fatal_pci_error", "a_lesser_pci_error"])
def test_device_returns(lab, where, cause):
    play(lab, f"device_returns_after_{cause}")


def accesses_in_a_second(lab):
    before = int(lab.model.ask("stats 0")["dma"])
    time.sleep(1)
    return int(lab.model.ask("stats 0")["dma"]) - before


def last_command_under_traffic(lab, text, console_says):
    """The guest answers nothing after this, so only its console and the model can tell more."""
    node = lab.nodes[0]
    job = node.start(command("traffic_that_never_ends"))
    eventually(lambda: "running" in job.stdout)
    eventually(lambda: accesses_in_a_second(lab))
    node.start(text)
    eventually(lambda: console_says in node.console.read_text(errors="replace"))


@in_labs("iommu", "tavor")
@pytest.mark.fresh
def test_no_dma_after_shutdown(lab, where):
    last_command_under_traffic(lab, "busybox halt -nf", "System halted")
    assert accesses_in_a_second(lab) == 0
    lab.nodes[0].qmp("quit")


@in_labs("iommu", "compat", "both-families")
@pytest.mark.fresh
def test_device_returns_after_suspend(lab, where):
    """The kernel suspends every device and wakes by itself. The guest's virtio ones stay dead."""
    before = lab.model.ask("stats 0")
    last_command_under_traffic(lab, "dmesg -n 7 && "
                               "echo 0 >/sys/module/suspend/parameters/pm_test_delay && "
                               "echo platform >/sys/power/pm_test && "
                               "echo freeze >/sys/power/state", "PM: suspend exit")
    after = lab.model.ask("stats 0")
    assert int(after["resets"]) > int(before["resets"])
    for figure in "state", "qps", "cqs", "eqs", "regions", "icm_pages":
        assert after[figure] == before[figure]
    lab.nodes[0].qmp("quit")


@in_labs("leaks", "compat-leaks")
def test_nothing_leaks(lab, where):
    for case in ("malformed_create_calls_pin_nothing", "killed_process_gives_all_back",
                 "allocation_fails_in_each_verb_at_every_point", "allocation_fails_in_probe_twice",
                 "command_fails_in_probe_twice", "command_fails_in_two_verbs",
                 "catastrophic_error_leads_to_recovery", "hundred_loads_leak_nothing"):
        play(lab, case, timeout=3600)
    assert_no_leak(lab)


@cases(["unknown_behaviours_of_queues", "lost_interrupt_only_delays_its_event"],
       long=["unknown_firmware", "dead_vectors_lead_to_three_and_then_to_intx",
             "parameters_take_effect_at_the_next_start"])
def test_unknown_hardware(lab, where, case):
    play(lab, case)
