# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Emulated fast registration: what a key grants, and who gets stand-ins for what the card lacks."""
import pytest

from kernel_cases import Cases
from stacks import LABS, long, on

REVOCATIONS = ["revoked_by_invalidation", "revoked_by_deregistration", "revoked_before_next",
               "revoked_in_a_chain"]
EDGES = ["bad_requests", "bad_mappings", "queue_order", "queue_in_error",
         "queue_ends_with_work_held"]

everywhere = on("fast-reg", long=["fast-reg-debug", "fast-reg-sinai"])


@everywhere
@pytest.mark.parametrize("case", [*REVOCATIONS, "bounds", "rights", *map(long, EDGES)])
def test_keys(lab, case):
    Cases(lab).run(f"keys_{case}")


@everywhere
def test_send_with_invalidate_is_a_plain_send_for_servers_that_cope(lab):
    for consumer in "rpcrdma", "nvmet_rdma", "ib_isert":
        Cases(lab).run("keys_send_with_invalidate", consumer=consumer)


@everywhere
def test_others_are_refused_it_and_masked_atomics(lab):
    for consumer in "ksmbd", "rtrs_core", "ib_cq_test":
        Cases(lab).run("keys_no_stand_ins", consumer=consumer)


@everywhere
def test_masked_atomics_of_rds_work_or_complete_in_error(lab):
    Cases(lab).run("keys_masked_atomics", consumer="rds_rdma")


@on("fast-reg")
def test_user_space_is_not_offered_it(lab):
    shown = lab.run("ibv_devinfo -v")
    assert "RC_RNR_NAK_GEN" in shown and "MEM_MGT_EXTENSIONS" not in shown


@on(long=["fast-reg"])
@pytest.mark.parametrize("case", REVOCATIONS)
def test_revocation_fails_without_the_flush(lab, case):
    """The card says that it has flushed, and has not. So the cases above do rest on the flush."""
    lab.model.ask("fault 0 command SYNC_TPT every fail 0")
    try:
        with pytest.raises(AssertionError, match="fail .*(gave: success|IB_WC_SUCCESS|memcmp)"):
            Cases(lab).run(f"keys_{case}")
    finally:
        lab.model.ask("fault 0 clear")


@pytest.mark.lab(**LABS["debug"])
def test_off_by_default(lab):
    Cases(lab).run("keys_absent")
