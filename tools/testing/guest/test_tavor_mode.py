# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The cases of test_lifetimes.py and test_card_faults.py on cards in Tavor mode, and their own.

Each case runs in one of the labs, which between them have both chips, both kinds of DDR, both kinds
of interrupt, and an IOMMU.
"""
import pytest

from scenarios import play, within

CASES = {
    "compat": """
        sound_card_passes_every_proof refusal_in_any_proof_costs_only_its_option
        scarce_ddr_gets_smaller_tables_or_a_line_with_both_sizes moderation_refuses_a_bad_counter
        moderated_cqs_may_keep_their_counters_in_one_page
        unknown_behaviours_of_tavor_mode unknown_behaviours_of_queues
        events_of_destroyed_queues_reach_nobody malformed_create_calls_pin_nothing
        wrecked_rings_and_records_harm_no_other_process killed_process_gives_all_back
        running_out_of_lockable_memory running_out_of_places_in_a_group
        allocation_is_not_needed_to_destroy refused_teardown_costs_a_leak_and_no_reset
        pages_of_a_leaked_mr_stay_pinned command_that_ends_too_late_leads_to_recovery
        flood_of_completion_events_is_merged events_ignore_the_byte_above_a_number
        port_events_keep_their_order overflow_of_an_eq_leads_to_recovery
        lost_interrupt_only_delays_its_event vector_returns_to_its_cpu
        lossy_cable_delivers_everything_intact surprise_removal_is_noticed
        device_returns_after_a_pci_reset device_returns_after_a_fatal_pci_error
        device_returns_after_a_lesser_pci_error command_that_never_ends_leads_to_recovery
        storm_on_any_eq_stops_nothing overflow_that_kills_the_card_leads_to_recovery
        surprise_removal_that_the_slot_reports_first
        allocation_fails_in_each_verb_at_every_point command_fails_in_each_verb_at_every_point
    """,
    "tavor": """
        faulty_ddr_is_named unknown_behaviours_of_tavor_mode unknown_firmware_of_tavor_mode
        qps_with_crossed_cqs_are_destroyed_at_once another_process_objects_are_out_of_reach
        lone_queues_stay_flat_over_100_cycles allocation_fails_in_each_verb_at_some_points
        command_fails_in_two_verbs command_fails_in_probe_twice
        command_that_is_merely_slow_succeeds storm_on_one_vector_stops_nothing
        nonsense_events_are_dropped_and_counted
        catastrophic_error_outlasts_two_failed_recoveries
        lossy_or_unready_peer_gives_the_right_status unbinding_waits_for_no_process
        command_register_that_sticks_leads_to_recovery overflow_in_silence_leads_to_recovery
        catastrophic_error_with_an_event_leads_to_recovery port_events_in_a_burst_are_merged
        removal_from_the_bus_waits_for_no_process running_out_of_uars
        running_out_of_queues_and_regions running_out_of_groups
        refusal_to_unmap_an_eq_stops_the_closing_card
    """,
    "tavor-subnet": """
        catastrophic_error_leads_to_recovery unloading_waits_for_no_process
        link_flap_loses_no_rc_message new_subnet_manager_disturbs_no_traffic
    """,
    "compat-forks": """
        lone_queues_stay_flat_over_10000_cycles
        guessed_key_is_no_ring_yet window_on_a_guessed_key_is_revoked
        wrecking_by_a_forked_child_leaves_its_parent_running
    """,
    "both-families": """
        catastrophic_error_leads_to_recovery flood_of_cq_errors_costs_only_its_process
    """,
}


@pytest.mark.parametrize("where, case", [
    within(where, case) for where, cases in CASES.items() for case in cases.split()])
def test_scenario(lab, where, case):
    play(lab, case, timeout=3600)


@pytest.mark.parametrize("where", [within("compat")])
@pytest.mark.loses_interrupts
def test_random_calls(lab, where):
    play(lab, "random_calls", seed=1, count=10)


@pytest.mark.parametrize("where", [within("tavor")])
def test_fast_registration_is_declined(lab, where):
    lab.run("rmmod ib_arbel && lab-load arbel fast_reg=1")
    assert "fast_reg has no effect here: it needs mem-free firmware" in lab.run("dmesg")
    assert "MEM_MGT_EXTENSIONS" not in lab.run("ibv_devinfo -v")
    lab.run("rmmod ib_arbel && lab-load arbel")
