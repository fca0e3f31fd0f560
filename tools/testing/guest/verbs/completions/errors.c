// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each way for a request to fail gives its true status first, then flushes the rest in order. */
#include "traffic.h"

#define FOLLOWERS 9

/* Posts @req with followers. None is signalled, yet all must complete. */
static void fails_with(struct pair pair, struct request *req, enum ibv_wc_status status)
{
	struct request *rest = build_chain(pair.tx, IBV_WR_RDMA_WRITE, 2, FOLLOWERS, 8);

	for (int i = 0; i < FOLLOWERS; i++)
		rest[i].wr.send_flags = 0;
	req->wr.wr_id = 1;
	req->wr.send_flags = 0;
	req->wr.next = &rest->wr;
	submit(pair.tx, req);

	assert_int_equal(expect(pair.tx->cq, 1, status).qp_num, pair.tx->qp->qp_num);
	expect_run(pair.tx->cq, 2, FOLLOWERS, IBV_WC_WR_FLUSH_ERR);
	assert_int_equal(query(pair.tx).qp_state, IBV_QPS_ERR);
	assert_empty(pair.tx->cq);
}

static struct pair pair_and_request(struct request *req, enum ibv_wr_opcode opcode)
{
	struct pair pair = across_cable(SHAPE(), SHAPE());

	fill_seeded(pair.tx->buf, 4 * KIB, 1);
	build(req, pair.tx, opcode, 1, 8);
	return pair;
}

CASE(bad_local_memory_is_a_protection_error, ANY_PAIR)
{
	struct ibv_pd *other = own(KIND_PD, ibv_alloc_pd(near_port()->ctx));
	struct request req;
	struct pair pair;

	pair = pair_and_request(&req, IBV_WR_RDMA_WRITE);
	req.sge[0].lkey ^= 0x01000000;
	fails_with(pair, &req, IBV_WC_LOC_PROT_ERR);
	assert_zeroed(pair.rx->buf, 4 * KIB);

	pair = pair_and_request(&req, IBV_WR_RDMA_WRITE);
	req.sge[0].addr += 4 * KIB - 7;
	fails_with(pair, &req, IBV_WC_LOC_PROT_ERR);

	pair = pair_and_request(&req, IBV_WR_RDMA_WRITE);
	req.sge[0] = piece_of(new_region(other, 4 * KIB, ALL_RIGHTS), 0, 8);
	fails_with(pair, &req, IBV_WC_LOC_PROT_ERR);

	pair = pair_and_request(&req, IBV_WR_RDMA_READ);
	req.sge[0] = piece_of(new_region(near_port()->pd, 4 * KIB, 0), 0, 8);
	fails_with(pair, &req, IBV_WC_LOC_PROT_ERR);
}

static void refused_remotely(struct pair pair, struct request *req)
{
	post_receives(pair.rx, 50, 3);
	fails_with(pair, req, IBV_WC_REM_ACCESS_ERR);
	expect_async(pair.rx->port->ctx, IBV_EVENT_QP_ACCESS_ERR, pair.rx->qp);
	expect_run(pair.rx->cq, 50, 3, IBV_WC_WR_FLUSH_ERR);
	assert_zeroed(pair.rx->buf, 4 * KIB);
}

CASE(bad_remote_memory_is_an_access_error_on_both_sides, ANY_PAIR)
{
	struct ibv_mr *read_only = new_region(far_port()->pd, 4 * KIB, IBV_ACCESS_REMOTE_READ);
	struct request req;
	struct pair pair;

	pair = pair_and_request(&req, IBV_WR_RDMA_READ);
	req.wr.wr.rdma.rkey ^= 0x01000000;
	refused_remotely(pair, &req);

	pair = pair_and_request(&req, IBV_WR_RDMA_WRITE);
	req.wr.wr.rdma.remote_addr += 4 * KIB - 7;
	refused_remotely(pair, &req);

	pair = pair_and_request(&req, IBV_WR_RDMA_WRITE);
	req.wr.wr.rdma.remote_addr = (uintptr_t)read_only->addr;
	req.wr.wr.rdma.rkey = read_only->rkey;
	refused_remotely(pair, &req);
	assert_zeroed(read_only->addr, 4 * KIB);
}

CASE(deregistered_key_is_dead_at_once, ANY_PAIR)
{
	struct request req;
	struct pair pair = pair_and_request(&req, IBV_WR_RDMA_READ);

	submit(pair.tx, &req);
	expect(pair.tx->cq, 1, IBV_WC_SUCCESS);
	destroy(pair.rx->mr);
	own(KIND_MR, ibv_reg_mr(far_port()->pd, pair.rx->buf, 4 * KIB, ALL_RIGHTS));
	fails_with(pair, &req, IBV_WC_REM_ACCESS_ERR);
}

CASE(misaligned_atomic_is_an_invalid_request, ANY_PAIR)
{
	struct request req;
	struct pair pair = pair_and_request(&req, IBV_WR_ATOMIC_FETCH_AND_ADD);

	req.wr.wr.atomic.remote_addr += 4;
	req.wr.wr.atomic.compare_add = 1;
	fails_with(pair, &req, IBV_WC_REM_INV_REQ_ERR);
	assert_zeroed(pair.rx->buf, 4 * KIB);
}

static void receive_fails(struct pair pair, struct request *req, struct ibv_sge sge,
			  enum ibv_wc_status here, enum ibv_wc_status there)
{
	receive_into(pair.rx, 50, &sge, 1);
	post_receives(pair.rx, 51, 4);
	fails_with(pair, req, there);
	expect(pair.rx->cq, 50, here);
	expect_run(pair.rx->cq, 51, 4, IBV_WC_WR_FLUSH_ERR);
	assert_zeroed(pair.rx->buf + sge.length, 4 * KIB - sge.length);
}

CASE(short_receive_is_a_length_error, ANY_PAIR)
{
	struct request req;
	struct pair pair = pair_and_request(&req, IBV_WR_SEND);

	receive_fails(pair, &req, piece_of(pair.rx->mr, 0, 7), IBV_WC_LOC_LEN_ERR,
		      IBV_WC_REM_INV_REQ_ERR);
}

CASE(unwritable_receive_is_a_remote_operation_error, ANY_PAIR)
{
	struct request req;
	struct pair pair = pair_and_request(&req, IBV_WR_SEND);

	receive_fails(pair, &req, piece_of(new_region(far_port()->pd, 4 * KIB, 0), 0, 8),
		      IBV_WC_LOC_PROT_ERR, IBV_WC_REM_OP_ERR);
}

CASE(silent_peer_exhausts_the_retries, ANY_PAIR)
{
	struct pair pair = across_cable(SHAPE(.impatient = true), SHAPE());
	struct request req;

	set_state(pair.rx, IBV_QPS_RESET);
	build(&req, pair.tx, IBV_WR_SEND, 1, 8);
	fails_with(pair, &req, IBV_WC_RETRY_EXC_ERR);
}

CASE(missing_receive_exhausts_the_rnr_retries, ANY_PAIR)
{
	struct pair pair = across_cable(SHAPE(.impatient = true), SHAPE());
	struct request req;

	build(&req, pair.tx, IBV_WR_SEND, 1, 8);
	fails_with(pair, &req, IBV_WC_RNR_RETRY_EXC_ERR);
}

CASE(late_receive_ends_the_rnr_retries, ANY_PAIR)
{
	struct pair pair = across_cable(SHAPE(), SHAPE());

	fill_seeded(pair.tx->buf, 3000, 1);
	post(pair.tx, IBV_WR_SEND, 1, 3000);
	assert_stays_empty(pair.tx->cq);
	post_receives(pair.rx, 2, 1);
	expect(pair.tx->cq, 1, IBV_WC_SUCCESS);
	expect(pair.rx->cq, 2, IBV_WC_SUCCESS);
	assert_seeded(pair.rx->buf, 3000, 1);
}

CASE(requests_before_a_failure_succeed, ANY_PAIR)
{
	struct pair pair = across_cable(SHAPE(), SHAPE());
	struct request *chain = build_chain(pair.tx, IBV_WR_RDMA_WRITE, 0, 64, 8);

	chain[20].wr.wr.rdma.rkey ^= 0x01000000;
	submit(pair.tx, chain);
	expect_run(pair.tx->cq, 0, 20, IBV_WC_SUCCESS);
	expect(pair.tx->cq, 20, IBV_WC_REM_ACCESS_ERR);
	expect_run(pair.tx->cq, 21, 43, IBV_WC_WR_FLUSH_ERR);
	assert_stays_empty(pair.tx->cq);
}

CASE(requests_posted_to_a_failed_qp_are_flushed, ANY_PAIR)
{
	struct ibv_cq *receives = new_cq(near_port(), 64);
	struct end *end = across_cable(SHAPE(.recv_cq = receives), SHAPE()).tx;

	post_receives(end, 0, 10);
	submit(end, build_chain(end, IBV_WR_SEND, 0, 10, 8));
	set_state(end, IBV_QPS_ERR);
	expect_run(receives, 0, 10, IBV_WC_WR_FLUSH_ERR);
	expect_run(end->cq, 0, 10, IBV_WC_WR_FLUSH_ERR);

	/* This is how a QP is drained: one more request on each queue, which must come back. */
	post_receives(end, 10, 1);
	post(end, IBV_WR_RDMA_WRITE, 10, 0);
	expect(receives, 10, IBV_WC_WR_FLUSH_ERR);
	expect(end->cq, 10, IBV_WC_WR_FLUSH_ERR);
	assert_stays_empty(receives);
	assert_empty(end->cq);
}
