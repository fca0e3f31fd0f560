// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP that is reset or destroyed takes its own entries out of its CQs, and no others. */
#include "traffic.h"

static void interleave(struct pair kept, struct pair doomed)
{
	for (int i = 0; i < 6; i++) {
		deliver(doomed, 1000 + 2 * i, 2);
		deliver(kept, 3 * i, 3);
	}
	deliver(doomed, 1012, 1);
}

CASE(destroy_keeps_the_other_qps_entries, ANY_PAIR)
{
	struct ibv_cq *cq = new_cq(near_port(), 31);
	struct pair kept = feeder_of(cq, 32);

	/* Each round fills the ring, and starts one slot earlier in it. */
	for (int round = 0; round < 3; round++) {
		struct pair doomed = feeder_of(cq, 32);

		interleave(kept, doomed);
		destroy(doomed.rx->qp);
		expect_run(cq, 0, 18, IBV_WC_SUCCESS);
		assert_empty(cq);
	}
	assert_no_async(cq->context);
}

CASE(reset_qp_starts_again_with_no_old_entries, ANY_PAIR)
{
	struct ibv_cq *cq = new_cq(near_port(), 31);
	struct pair kept = feeder_of(cq, 32), again = feeder_of(cq, 32);

	interleave(kept, again);
	set_state(again.rx, IBV_QPS_RESET);
	set_state(again.tx, IBV_QPS_RESET);
	join(again.tx, again.rx);
	/* These fit only if the card has been told of the room that cleaning made. */
	deliver(again, 18, 13);
	expect_run(cq, 0, 31, IBV_WC_SUCCESS);
	assert_empty(cq);
	assert_no_async(cq->context);
}

CASE(destroy_cleans_both_of_a_qps_cqs, ANY_PAIR)
{
	struct ibv_cq *sends = new_cq(near_port(), 63), *receives = new_cq(near_port(), 63);
	struct pair pair = in_loopback(SHAPE(.cq = sends, .recv_cq = receives), SHAPE());

	submit(pair.tx, build_chain(pair.tx, IBV_WR_RDMA_WRITE, 0, 8, 8));
	expect(sends, 0, IBV_WC_SUCCESS);
	deliver((struct pair){ pair.rx, pair.tx }, 0, 8);
	destroy(pair.tx->qp);
	assert_empty(sends);
	assert_empty(receives);
}

CASE(qps_come_and_go_under_traffic_and_polling, ANY_PAIR)
{
	struct ibv_cq *cq = new_cq(near_port(), 1023);
	struct pair kept = feeder_of(cq, 128);
	struct poller *poller = start_poller(kept.rx);
	uint64_t sent = 0;

	for (int round = 0; round < 12; round++, sent += 100) {
		struct pair doomed = in_loopback(SHAPE(.cq = cq, .depth = 256), SHAPE());

		post_receives(kept.rx, sent, 100);
		submit(kept.tx, build_chain(kept.tx, IBV_WR_SEND, sent, 100, 8));
		submit(doomed.tx, build_chain(doomed.tx, IBV_WR_RDMA_WRITE, 0, 256, 4 * KIB));
		if (round % 2)
			set_state(doomed.tx, IBV_QPS_RESET);
		destroy(doomed.tx->qp);
		expect_run(kept.tx->cq, sent, 100, IBV_WC_SUCCESS);
		await_poller(poller, sent + 100);
	}
	stop_poller(poller, sent);
	assert_empty(cq);
}

/* Only a reset hands a whole QP number out again at once. A new QP may reuse its table slot. */
CASE(new_qp_gets_none_of_its_predecessors_entries, ANY_PAIR)
{
	struct ibv_cq *cq = new_cq(near_port(), 63);
	struct pair pair = feeder_of(cq, 16);

	for (int round = 0; round < 5; round++) {
		deliver(pair, 1000, 9);
		destroy(pair.rx->qp);
		set_state(pair.tx, IBV_QPS_RESET);
		pair = join(pair.tx, new_end(near_port(), SHAPE(.cq = cq, .depth = 16)));
		assert_carries_data(pair);
		assert_empty(cq);
	}
}

static void destroy_srq_users(int rounds)
{
	const int depth = 15;
	struct port *port = near_port();
	struct shape shape = { .cq = new_cq(port, 63), .srq = new_srq(port, depth, 1) };
	struct end *sender = new_end(port, SHAPE());
	struct ibv_recv_wr extra = {}, *bad;
	struct pair pair;

	for (int round = 0; round < rounds; round++) {
		pair = join(sender, new_end(port, shape));
		deliver(pair, 0, round % depth + 1);
		set_state(pair.rx, IBV_QPS_ERR);
		expect_async(port->ctx, IBV_EVENT_QP_LAST_WQE_REACHED, pair.rx->qp);
		destroy(pair.rx->qp);
		destroy(pair.rx->mr);
		assert_empty(shape.cq);
		set_state(sender, IBV_QPS_RESET);
	}

	pair = join(sender, new_end(port, shape));
	deliver(pair, 0, depth);
	assert_int_not_equal(try_receive(pair.rx, &extra, &bad), 0);
	expect_run(shape.cq, 0, depth, IBV_WC_SUCCESS);
}

CASE(srq_keeps_its_depth_as_its_qps_are_destroyed, ANY_PAIR)
{
	destroy_srq_users(30);
}

CASE(srq_keeps_its_depth_over_1000_qps, LONG)
{
	destroy_srq_users(1000);
}
