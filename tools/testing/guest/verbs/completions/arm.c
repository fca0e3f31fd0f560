// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Arming a CQ gives one event, whenever the entry lands. */
#include "traffic.h"

static struct pair event_feeder(void)
{
	return feeder_of(new_event_cq(near_port(), 63, 0), 64);
}

static void start_message(struct pair pair, uint64_t id, bool solicited)
{
	struct request req;

	post_receives(pair.rx, id, 1);
	build(&req, pair.tx, IBV_WR_SEND, id, 8);
	req.wr.send_flags |= solicited ? IBV_SEND_SOLICITED : 0;
	submit(pair.tx, &req);
}

static void land(struct pair pair, uint64_t id, bool solicited)
{
	start_message(pair, id, solicited);
	expect(pair.tx->cq, id, IBV_WC_SUCCESS);
}

static void one_event_per_arm(bool solicited)
{
	struct pair pair = event_feeder();
	struct ibv_cq *cq = pair.rx->cq;

	/* Six events take the two-bit sequence number round. */
	for (int round = 0; round < 3; round++) {
		land(pair, 0, solicited);
		assert_ok(ibv_req_notify_cq(cq, solicited));
		expect_cq_event(cq);
		expect(cq, 0, IBV_WC_SUCCESS);

		assert_ok(ibv_req_notify_cq(cq, solicited));
		assert_ok(ibv_req_notify_cq(cq, solicited));
		assert_no_cq_event(cq);
		land(pair, 1, solicited);
		land(pair, 2, solicited);
		expect_cq_event(cq);
		land(pair, 3, solicited);
		assert_no_cq_event(cq);
		expect_run(cq, 1, 3, IBV_WC_SUCCESS);
	}
}

CASE(arm_gives_one_event_for_an_entry_before_or_after_it, ANY_PAIR)
{
	one_event_per_arm(false);
}

CASE(solicited_arm_gives_one_event_for_an_entry_before_or_after_it, ANY_PAIR)
{
	one_event_per_arm(true);
}

CASE(arm_racing_with_an_entry_loses_no_wake_up, ANY_PAIR)
{
	struct pair pair = event_feeder();

	for (int i = 0; i < 200; i++) {
		start_message(pair, i, i % 2);
		for (double until = now() + i / 1e6; now() < until;)
			;
		assert_ok(ibv_req_notify_cq(pair.rx->cq, i % 2));
		expect_cq_event(pair.rx->cq);
		expect(pair.rx->cq, i, IBV_WC_SUCCESS);
		expect(pair.tx->cq, i, IBV_WC_SUCCESS);
	}
	assert_no_cq_event(pair.rx->cq);
}

CASE(solicited_arm_waits_for_a_solicited_entry_or_an_error, ANY_PAIR)
{
	struct pair pair = event_feeder();
	struct ibv_cq *cq = pair.rx->cq;

	land(pair, 0, false);
	assert_ok(ibv_req_notify_cq(cq, 1));
	land(pair, 1, false);
	assert_no_cq_event(cq);
	land(pair, 2, true);
	expect_cq_event(cq);
	expect_run(cq, 0, 3, IBV_WC_SUCCESS);

	assert_ok(ibv_req_notify_cq(cq, 1));
	post_receives(pair.rx, 3, 1);
	assert_no_cq_event(cq);
	set_state(pair.rx, IBV_QPS_ERR);
	expect_cq_event(cq);
	expect(cq, 3, IBV_WC_WR_FLUSH_ERR);
}

CASE(full_arm_wins_over_a_solicited_one_in_either_order, ANY_PAIR)
{
	struct pair pair = event_feeder();

	for (int first = 0; first < 2; first++) {
		assert_ok(ibv_req_notify_cq(pair.rx->cq, first));
		assert_ok(ibv_req_notify_cq(pair.rx->cq, !first));
		land(pair, first, false);
		expect_cq_event(pair.rx->cq);
		expect(pair.rx->cq, first, IBV_WC_SUCCESS);
	}
}
