# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Nothing that a process does harms the host or another process."""
import secrets

import pytest

from scenarios import cases, play, within


@cases(["events_of_destroyed_queues_reach_nobody", "qps_with_crossed_cqs_are_destroyed_at_once"])
def test_destroying_at_a_bad_moment(lab, where, case):
    play(lab, case)


@cases(["malformed_create_calls_pin_nothing", "another_process_objects_are_out_of_reach"],
       also=["oldest", "newest"])
def test_bad_requests(lab, where, case):
    play(lab, case)


# Sinai's keys are a little harder to guess.
@pytest.mark.parametrize("where, case", [
    within("forks", case)
    for case in ("guessed_key_is_no_ring_yet", "window_on_a_guessed_key_is_revoked")])
def test_guessed_keys(lab, where, case):
    play(lab, case)


@cases(["wrecked_rings_and_records_harm_no_other_process"], also=["iommu"])
def test_wrecked_memory(lab, where, case):
    play(lab, case)


# If one boot sees both a fork with a doorbell page mapped and a removal, lockdep reports ib_uverbs'
# disassociation_lock. It cannot see that hw_destroy_rwsem keeps the two paths apart.
@pytest.mark.parametrize("where", [within("forks")])
def test_fork_under_traffic(lab, where):
    play(lab, "wrecking_by_a_forked_child_leaves_its_parent_running")


@cases(["lone_queues_stay_flat_over_100_cycles"], long=["lone_queues_stay_flat_over_10000_cycles"])
def test_cycles(lab, where, case):
    play(lab, case, timeout=3600)


@pytest.mark.parametrize("where, case", [
    within("twins", "killed_process_gives_all_back", long=False),
    within("iommu", "killed_process_gives_all_back_100_times"),
])
def test_killed_process(lab, where, case):
    play(lab, case, timeout=3600)


@cases(["running_out_of_lockable_memory", "running_out_of_places_in_a_group"],
       long=["running_out_of_uars", "running_out_of_queues_and_regions", "running_out_of_records",
             "running_out_of_groups"])
def test_exhaustion(lab, where, case):
    play(lab, case, timeout=3600)


@pytest.mark.parametrize("where", [within("twins", long=False)])
@pytest.mark.loses_interrupts
def test_random_calls(lab, where):
    play(lab, "random_calls", seed=1, count=10)


@pytest.mark.parametrize("where", [within(name) for name in ("twins", "iommu", "intx")])
@pytest.mark.loses_interrupts
def test_random_calls_from_new_seeds(lab, where):
    for _ in range(3):
        play(lab, "random_calls", seed=secrets.randbits(32), count=50)
