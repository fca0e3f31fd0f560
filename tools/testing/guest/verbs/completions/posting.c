// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Bad and empty requests: what is refused, and what still runs. */
#include "model.h"
#include "traffic.h"

#define BAD 2

static struct pair small_pair(enum ibv_qp_type type)
{
	return across_cable(SHAPE(.type = type, .depth = 8, .sges = 2, .inline_bytes = 28),
			    SHAPE(.type = type, .sges = 3));
}

static struct request *five_sends(struct pair pair)
{
	return build_chain(pair.tx, IBV_WR_SEND_WITH_IMM, 0, 5, 8);
}

static void expect_messages(struct pair pair, uint64_t first, int count)
{
	expect_run(pair.tx->cq, first, count, IBV_WC_SUCCESS);
	for (uint64_t id = first; id < first + count; id++)
		assert_int_equal(expect(pair.rx->cq, id, IBV_WC_SUCCESS).imm_data,
				 immediate_for(id));
}

static void refused_in_mid_chain(struct pair pair, struct request *chain, int bad_index, int err)
{
	struct ibv_send_wr *bad = NULL;
	int result;

	post_receives(pair.rx, 0, bad_index + 8);
	result = ibv_post_send(pair.tx->qp, &chain->wr, &bad);
	assert_ptr_equal(bad, &chain[bad_index].wr);
	expect_messages(pair, 0, bad_index);

	submit(pair.tx, build_chain(pair.tx, IBV_WR_SEND_WITH_IMM, bad_index, 8, 8));
	expect_messages(pair, bad_index, 8);
	assert_empty(pair.tx->cq);
	assert_int_equal(result, err);
}

CASE(send_with_too_many_sges_is_refused_in_mid_chain, OUR_PROVIDER)
{
	struct pair pair = small_pair(IBV_QPT_RC);
	struct request *chain = five_sends(pair);

	chain[BAD].wr.num_sge = pair.tx->cap.max_send_sge + 1;
	for (int i = 1; i < chain[BAD].wr.num_sge; i++)
		chain[BAD].sge[i] = chain[BAD].sge[0];
	refused_in_mid_chain(pair, chain, BAD, EINVAL);
}

CASE(send_with_a_negative_sge_count_is_refused_in_mid_chain, OUR_PROVIDER)
{
	struct pair pair = small_pair(IBV_QPT_RC);
	struct request *chain = five_sends(pair);

	chain[BAD].wr.num_sge = -1;
	refused_in_mid_chain(pair, chain, BAD, EINVAL);
}

static void inline_refused(struct pair pair, uint32_t second_piece)
{
	struct request *chain = five_sends(pair);

	chain[BAD].wr.send_flags |= IBV_SEND_INLINE;
	chain[BAD].wr.num_sge = 2;
	chain[BAD].sge[1] = piece_of(pair.tx->mr, 0, second_piece);
	refused_in_mid_chain(pair, chain, BAD, EINVAL);
}

CASE(inline_send_one_byte_too_long_is_refused_in_mid_chain, OUR_PROVIDER)
{
	struct pair pair = small_pair(IBV_QPT_RC);

	inline_refused(pair, pair.tx->cap.max_inline_data + 1 - 8);
}

CASE(inline_length_that_wraps_is_refused_in_mid_chain, OUR_PROVIDER)
{
	inline_refused(small_pair(IBV_QPT_RC), UINT32_MAX - 3);
}

static void opcode_refused(enum ibv_qp_type type, enum ibv_wr_opcode opcode)
{
	struct pair pair = small_pair(type);
	struct request *chain = five_sends(pair);

	chain[BAD].wr.opcode = opcode;
	refused_in_mid_chain(pair, chain, BAD, EINVAL);
}

CASE(unknown_opcode_is_refused_in_mid_chain, OUR_PROVIDER)
{
	opcode_refused(IBV_QPT_RC, 99);
	opcode_refused(IBV_QPT_RC, -1);
}

CASE(opcode_of_another_transport_is_refused_in_mid_chain, OUR_PROVIDER)
{
	opcode_refused(IBV_QPT_UC, IBV_WR_RDMA_READ);
	opcode_refused(IBV_QPT_UC, IBV_WR_ATOMIC_FETCH_AND_ADD);
	opcode_refused(IBV_QPT_UD, IBV_WR_RDMA_WRITE);
}

CASE(full_send_queue_refuses_in_mid_chain, OUR_PROVIDER)
{
	struct pair pair = small_pair(IBV_QPT_RC);
	int depth = pair.tx->cap.max_send_wr;

	refused_in_mid_chain(pair, build_chain(pair.tx, IBV_WR_SEND_WITH_IMM, 0, depth + 2, 8),
			     depth, ENOMEM);
}

static void receives_refused(struct ibv_srq *srq, int depth)
{
	struct pair pair = in_loopback(SHAPE(), SHAPE(.depth = depth, .srq = srq));
	struct ibv_recv_wr chain[16] = {}, *bad;
	struct ibv_sge sge[MAX_SGES];
	int too_many, full;

	for (int i = 0; i < MAX_SGES; i++)
		sge[i] = piece_of(pair.rx->mr, 0, 8);
	for (int i = 0; i <= depth; i++)
		chain[i] = (struct ibv_recv_wr){ i, i < depth ? &chain[i + 1] : NULL, sge, 1 };

	chain[BAD].num_sge = MAX_SGES;
	too_many = try_receive(pair.rx, chain, &bad);
	assert_ptr_equal(bad, &chain[BAD]);
	chain[BAD].num_sge = 1;
	full = try_receive(pair.rx, &chain[BAD], &bad);
	assert_ptr_equal(bad, &chain[depth]);

	submit(pair.tx, build_chain(pair.tx, IBV_WR_SEND_WITH_IMM, 0, depth, 8));
	expect_messages(pair, 0, depth);
	assert_carries_data(pair);
	assert_int_equal(too_many, EINVAL);
	assert_int_equal(full, ENOMEM);
}

CASE(bad_receive_is_refused_in_mid_chain, OUR_PROVIDER)
{
	receives_refused(NULL, 8);
}

CASE(bad_srq_receive_is_refused_in_mid_chain, OUR_PROVIDER)
{
	receives_refused(new_srq(near_port(), 7, 1), 7);
}

/* To the card a length of 0 may mean 2 GiB, so an empty SGE that reached it would fail. */
static void with_empty_sges(struct ibv_srq *srq)
{
	struct pair pair = in_loopback(SHAPE(.sges = 4), SHAPE(.sges = 4, .srq = srq));
	struct ibv_sge into[4] = { {}, piece_of(pair.rx->mr, 0, 30), piece_of(pair.rx->mr, 99, 0),
				   piece_of(pair.rx->mr, 30, 70) };
	struct ibv_sge from[4] = { piece_of(pair.tx->mr, 0, 60), {}, piece_of(pair.tx->mr, 60, 40),
				   piece_of(pair.tx->mr, 0, 0) };
	struct request req;

	fill_seeded(pair.tx->buf, 100, 1);
	receive_into(pair.rx, 1, into, 4);
	build(&req, pair.tx, IBV_WR_SEND, 1, 100);
	req.wr.sg_list = from;
	req.wr.num_sge = 4;
	submit(pair.tx, &req);
	expect(pair.tx->cq, 1, IBV_WC_SUCCESS);
	assert_int_equal(expect(pair.rx->cq, 1, IBV_WC_SUCCESS).byte_len, 100);
	assert_seeded(pair.rx->buf, 100, 1);

	receive_into(pair.rx, 1, into, 1);
	req.wr.sg_list = &from[1];
	req.wr.num_sge = 1;
	submit(pair.tx, &req);
	expect(pair.tx->cq, 1, IBV_WC_SUCCESS);
	assert_int_equal(expect(pair.rx->cq, 1, IBV_WC_SUCCESS).byte_len, 0);
}

CASE(empty_sges_are_left_out, OUR_PROVIDER)
{
	model("set %d empty_segment 2gib", near_port()->card);
	with_empty_sges(NULL);
	with_empty_sges(new_srq(near_port(), 7, 4));
}

CASE(empty_messages_arrive, ANY_PAIR)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_UD, IBV_QPT_UC, IBV_QPT_RC };
	struct request req;
	struct pair pair;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		pair = small_pair(types[i]);
		post_receives(pair.rx, 0, 2);
		post(pair.tx, IBV_WR_SEND, 0, 0);
		build(&req, pair.tx, IBV_WR_SEND_WITH_IMM, 1, 0);
		req.wr.send_flags |= IBV_SEND_INLINE;
		submit(pair.tx, &req);
		expect(pair.tx->cq, 0, IBV_WC_SUCCESS);
		assert_int_equal(expect(pair.rx->cq, 0, IBV_WC_SUCCESS).byte_len,
				 types[i] == IBV_QPT_UD ? GRH_BYTES : 0);
		expect_messages(pair, 1, 1);
	}
	post(pair.tx, IBV_WR_RDMA_READ, 2, 0);
	assert_int_equal(expect(pair.tx->cq, 2, IBV_WC_SUCCESS).byte_len, 0);
}

CASE(empty_write_succeeds_on_arbel_and_fails_on_sinai, ANY_PAIR)
{
	struct end *end = small_pair(IBV_QPT_RC).tx;

	post(end, IBV_WR_RDMA_WRITE, 0, 0);
	expect(end->cq, 0, on_sinai() ? IBV_WC_LOC_QP_OP_ERR : IBV_WC_SUCCESS);
}

CASE(write_of_an_empty_sge_or_empty_inline_data_succeeds, ANY_PAIR)
{
	struct end *end = small_pair(IBV_QPT_RC).tx;
	struct request req;

	if (on_our_provider())
		model("set %d empty_segment 2gib", near_port()->card);
	/* libmthca passes an empty SGE on, which the model forgives only under ib_mthca. */
	for (int id = on_our_driver() && !on_our_provider(); id < 2; id++) {
		build(&req, end, IBV_WR_RDMA_WRITE, id, 0);
		req.wr.num_sge = 1;
		req.wr.send_flags |= id ? IBV_SEND_INLINE : 0;
		submit(end, &req);
		expect(end->cq, id, IBV_WC_SUCCESS);
	}
}
