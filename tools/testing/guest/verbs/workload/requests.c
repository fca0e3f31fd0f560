// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Work requests of every form, for "make stock-diff". Like the rest of this program, the cases are
 * here for what they make a stack show the card, and ask only what both stacks can do.
 */
#include <stdlib.h>

#include "traffic.h"

#define PIECE		24
#define MOST_SGES	4
#define MOST_INLINE	100

static const struct {
	enum ibv_qp_type type;
	enum ibv_wr_opcode opcode;
} operations[] = {
	{ IBV_QPT_RC, IBV_WR_SEND }, { IBV_QPT_RC, IBV_WR_SEND_WITH_IMM },
	{ IBV_QPT_RC, IBV_WR_RDMA_WRITE }, { IBV_QPT_RC, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ IBV_QPT_RC, IBV_WR_RDMA_READ }, { IBV_QPT_RC, IBV_WR_ATOMIC_CMP_AND_SWP },
	{ IBV_QPT_RC, IBV_WR_ATOMIC_FETCH_AND_ADD },
	{ IBV_QPT_UC, IBV_WR_SEND }, { IBV_QPT_UC, IBV_WR_SEND_WITH_IMM },
	{ IBV_QPT_UC, IBV_WR_RDMA_WRITE }, { IBV_QPT_UC, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ IBV_QPT_UD, IBV_WR_SEND }, { IBV_QPT_UD, IBV_WR_SEND_WITH_IMM },
};

static bool is_atomic(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static bool sends_data(enum ibv_wr_opcode opcode)
{
	return opcode != IBV_WR_RDMA_READ && !is_atomic(opcode);
}

static bool takes_receive(enum ibv_wr_opcode opcode)
{
	return sends_data(opcode) && opcode != IBV_WR_RDMA_WRITE;
}

static struct pair roomy_pair(enum ibv_qp_type type)
{
	struct shape shape = { .type = type, .sges = MOST_SGES, .inline_bytes = MOST_INLINE };

	return across_cable(shape, shape);
}

/* Posts the request twice in a chain, so that a doorbell and a Next segment each describe it. */
static void exchange(struct pair pair, enum ibv_wr_opcode opcode, unsigned int flags, int sges,
		     uint32_t bytes)
{
	struct request *chain = build_chain(pair.tx, opcode, 0, 2, bytes);

	for (int i = 0; i < 2; i++) {
		chain[i].wr.num_sge = sges;
		chain[i].wr.send_flags = flags | (i ? IBV_SEND_SIGNALED : 0);
		for (int n = 0; n < sges; n++)
			chain[i].sge[n] = piece_of(pair.tx->mr, n * bytes, bytes);
	}
	if (takes_receive(opcode))
		post_receives(pair.rx, 0, 2);
	submit(pair.tx, chain);
	expect(pair.tx->cq, 1, IBV_WC_SUCCESS);
	if (takes_receive(opcode))
		expect_run(pair.rx->cq, 0, 2, IBV_WC_SUCCESS);
	free(chain);
}

CASE(each_opcode_with_each_flag_and_list, ANY_PAIR)
{
	static const unsigned int flags[] = { 0, IBV_SEND_FENCE, IBV_SEND_SOLICITED };

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		enum ibv_wr_opcode opcode = operations[i].opcode;
		struct pair pair = roomy_pair(operations[i].type);

		for (size_t f = 0; f < ARRAY_SIZE(flags); f++)
			exchange(pair, opcode, flags[f], 1, 8);
		for (int sges = 2; sges <= MOST_SGES && !is_atomic(opcode); sges++)
			exchange(pair, opcode, 0, sges, PIECE);
		for (int bytes = 1; bytes <= MOST_INLINE && sends_data(opcode); bytes += 11)
			exchange(pair, opcode, IBV_SEND_INLINE, 1, bytes);
		if (sends_data(opcode))
			exchange(pair, opcode, IBV_SEND_INLINE, MOST_SGES, PIECE);
	}
}

/* Sinai fails some of these, so any status will do, and a QP that has failed is replaced. */
static void post_empty(struct pair *pair, enum ibv_wr_opcode opcode, unsigned int flags, int sges)
{
	struct request req;

	if (takes_receive(opcode))
		post_receives(pair->rx, 0, 1);
	build(&req, pair->tx, opcode, 0, 0);
	req.wr.num_sge = sges;
	req.wr.send_flags |= flags;
	submit(pair->tx, &req);
	if (next_completion(pair->tx->cq).status != IBV_WC_SUCCESS)
		*pair = roomy_pair(pair->tx->shape.type);
	else if (takes_receive(opcode))
		expect(pair->rx->cq, 0, IBV_WC_SUCCESS);
}

CASE(empty_lists_sges_and_inline_data, ANY_PAIR)
{
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		enum ibv_wr_opcode opcode = operations[i].opcode;
		struct pair pair = roomy_pair(operations[i].type);

		for (int sges = 0; sges <= 1 && !is_atomic(opcode); sges++) {
			post_empty(&pair, opcode, 0, sges);
			if (sends_data(opcode))
				post_empty(&pair, opcode, IBV_SEND_INLINE, sges);
		}
	}
}

CASE(chain_longer_than_one_doorbell, ANY_PAIR)
{
	const int length = 300;
	struct pair pair = across_cable(SHAPE(.depth = length), SHAPE(.depth = length));

	for (int lap = 0; lap < 2; lap++) {
		post_receives(pair.rx, 0, length);
		submit(pair.tx, build_chain(pair.tx, IBV_WR_SEND, 0, length, 8));
		expect_run(pair.tx->cq, 0, length, IBV_WC_SUCCESS);
		expect_run(pair.rx->cq, 0, length, IBV_WC_SUCCESS);
	}
}

static void scatter_over(struct pair pair, int sges)
{
	struct ibv_sge list[MOST_SGES];

	for (int n = 0; n < sges; n++)
		list[n] = piece_of(pair.rx->mr, n * PIECE, PIECE);
	receive_into(pair.rx, 0, list, sges);
	post(pair.tx, IBV_WR_SEND, 0, sges * PIECE);
	expect(pair.tx->cq, 0, IBV_WC_SUCCESS);
	expect(pair.rx->cq, 0, IBV_WC_SUCCESS);
}

CASE(receives_of_each_length_on_a_qp_and_an_srq, ANY_PAIR)
{
	struct ibv_srq *srq = new_srq(far_port(), 7, MOST_SGES);
	struct ibv_srq_attr attr = { .srq_limit = 3 };
	struct pair pairs[] = { roomy_pair(IBV_QPT_RC), across_cable(SHAPE(), SHAPE(.srq = srq)) };

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		for (int round = 0; round < 20; round++)
			scatter_over(pairs[i], round % (MOST_SGES + 1));
	assert_ok(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT));
	assert_ok(ibv_query_srq(srq, &attr));
	scatter_over(pairs[1], 1);
	expect_async(far_port()->ctx, IBV_EVENT_SRQ_LIMIT_REACHED, srq);
}

CASE(routes_with_a_grh_and_a_service_level, ANY_PAIR)
{
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		struct shape shape = {
			.type = operations[i].type, .global = true, .sl = 5, .mtu = IBV_MTU_512,
			.signal_all = true,
		};
		struct pair pair = across_cable(shape, shape);

		post_receives(pair.rx, 0, 1);
		post(pair.tx, operations[i].opcode, 0, 8);
		expect(pair.tx->cq, 0, IBV_WC_SUCCESS);
		if (takes_receive(operations[i].opcode))
			expect(pair.rx->cq, 0, IBV_WC_SUCCESS);
	}
}

CASE(datagram_at_a_lower_rate, ANY_PAIR)
{
	struct pair pair = roomy_pair(IBV_QPT_UD);
	struct ibv_ah_attr path = path_to(pair.tx, &pair.tx->peer);

	path.static_rate = IBV_RATE_2_5_GBPS;
	pair.tx->ah = own(KIND_AH, ibv_create_ah(near_port()->pd, &path));
	assert_carries_data(pair);
}
