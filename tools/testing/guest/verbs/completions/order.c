// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each signalled request completes once and in order, however long the queues have run. */
#include <stdlib.h>

#include "traffic.h"

#define DEPTH 1024
/* More than the 16-bit counters of the doorbells and their records can hold. */
#define MESSAGES 67000
#define SIGNAL_EVERY 37

static bool signalled(uint64_t id, uint64_t last)
{
	return id % SIGNAL_EVERY == 0 || id == last;
}

static void stream(struct pair pair)
{
	/* One doorbell covers at most 255 requests. */
	static const int lengths[] = { 255, 256, 257, 510, 511, 600, 383 };
	uint64_t first = 0;

	for (int round = 0; first < MESSAGES; round++) {
		int count = lengths[round % ARRAY_SIZE(lengths)];
		struct request *chain = build_chain(pair.tx, IBV_WR_SEND_WITH_IMM, first, count, 8);
		uint64_t last = first + count - 1;

		for (int i = 0; i < count; i++)
			if (!signalled(first + i, last))
				chain[i].wr.send_flags = 0;
		post_receives(pair.rx, first, count);
		submit(pair.tx, chain);
		free(chain);

		for (; first <= last; first++) {
			assert_int_equal(expect(pair.rx->cq, first, IBV_WC_SUCCESS).imm_data,
					 immediate_for(first));
			if (signalled(first, last))
				expect(pair.tx->cq, first, IBV_WC_SUCCESS);
		}
	}
	assert_stays_empty(pair.tx->cq);
	assert_empty(pair.rx->cq);
}

CASE(send_and_receive_queues_pass_65536_requests, ANY_PAIR)
{
	stream(across_cable(SHAPE(.depth = DEPTH), SHAPE(.depth = DEPTH)));
}

CASE(srq_passes_65536_requests, ANY_PAIR)
{
	struct ibv_srq *srq = new_srq(far_port(), DEPTH - 1, 1);

	stream(across_cable(SHAPE(.depth = DEPTH), SHAPE(.depth = DEPTH, .srq = srq)));
}

CASE(one_completion_retires_a_whole_ring, ANY_PAIR)
{
	struct pair pair = in_loopback(SHAPE(.depth = 16), SHAPE(.depth = 16));

	for (int lap = 0; lap < 4; lap++) {
		deliver(pair, 16 * lap, 16);
		expect_run(pair.rx->cq, 16 * lap, 16, IBV_WC_SUCCESS);
	}
	assert_stays_empty(pair.tx->cq);
}

CASE(signal_all_completes_unsignalled_requests, ANY_PAIR)
{
	struct pair pair = in_loopback(SHAPE(.signal_all = true), SHAPE());
	struct request *chain = build_chain(pair.tx, IBV_WR_RDMA_WRITE, 0, 5, 8);

	for (int i = 0; i < 5; i++)
		chain[i].wr.send_flags = 0;
	submit(pair.tx, chain);
	expect_run(pair.tx->cq, 0, 5, IBV_WC_SUCCESS);
}

CASE(srq_requests_complete_out_of_order_on_two_cqs, ANY_PAIR)
{
	struct ibv_srq *srq = new_srq(near_port(), 7, 1);
	struct pair slow = in_loopback(SHAPE(), SHAPE(.srq = srq));
	struct pair fast = in_loopback(SHAPE(), SHAPE(.srq = srq));

	for (int round = 0; round < 10; round++) {
		deliver(slow, 1000 + 3 * round, 3);
		for (int lap = 0; lap < 3; lap++) {
			deliver(fast, 4 * lap, 4);
			expect_run(fast.rx->cq, 4 * lap, 4, IBV_WC_SUCCESS);
		}
		expect_run(slow.rx->cq, 1000 + 3 * round, 3, IBV_WC_SUCCESS);
	}
}

CASE(fence_holds_a_send_until_the_read_before_it_ends, ANY_PAIR)
{
	const int bytes = 64 * KIB;
	struct pair pair = across_cable(SHAPE(.bytes = bytes), SHAPE(.bytes = 2 * bytes));
	struct request *chain = build_chain(pair.tx, IBV_WR_RDMA_READ, 0, 2, bytes);
	struct ibv_sge echo = piece_of(pair.rx->mr, bytes, bytes);

	fill_seeded(pair.rx->buf, bytes, 1);
	receive_into(pair.rx, 9, &echo, 1);
	chain[1].wr.opcode = IBV_WR_SEND;
	chain[1].wr.send_flags |= IBV_SEND_FENCE;
	submit(pair.tx, chain);
	expect_run(pair.tx->cq, 0, 2, IBV_WC_SUCCESS);
	expect(pair.rx->cq, 9, IBV_WC_SUCCESS);
	assert_seeded(pair.rx->buf + bytes, bytes, 1);
}
