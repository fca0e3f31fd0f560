// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The lives of CQs, QPs, regions and multicast groups, for "make stock-diff". */
#include <sys/mman.h>

#include "traffic.h"

#define HUGE_PAGE	(2 * MIB)
#define MULTICAST_LID	0xc0f0

static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };

/* Eight events take the arm's sequence number through each of its values, in both modes. */
CASE(arming_on_each_vector, ANY_PAIR)
{
	for (int vector = 0; vector < far_port()->ctx->num_comp_vectors; vector++) {
		struct ibv_cq *cq = new_event_cq(far_port(), 64, vector);
		struct pair pair = across_cable(SHAPE(), SHAPE(.cq = cq));
		struct request req;

		for (int round = 0; round < 8; round++) {
			assert_ok(ibv_req_notify_cq(cq, round / 4));
			post_receives(pair.rx, 0, 1);
			build(&req, pair.tx, IBV_WR_SEND, 0, 8);
			req.wr.send_flags |= IBV_SEND_SOLICITED;
			submit(pair.tx, &req);
			expect_cq_event(cq);
			expect(cq, 0, IBV_WC_SUCCESS);
			expect(pair.tx->cq, 0, IBV_WC_SUCCESS);
		}
	}
}

CASE(resizing_with_entries_waiting, ANY_PAIR)
{
	struct ibv_cq *cq = new_cq(near_port(), 15);
	struct pair pair = feeder_of(cq, 16);

	deliver(pair, 0, 5);
	assert_ok(ibv_resize_cq(cq, 1000));
	deliver(pair, 5, 5);
	assert_ok(ibv_resize_cq(cq, 31));
	expect_run(cq, 0, 10, IBV_WC_SUCCESS);
}

static void modify(struct end *end, int mask)
{
	struct ibv_qp_attr attr;

	describe_step(end, IBV_QPS_RTS, &attr);
	attr.alt_ah_attr = attr.ah_attr;
	attr.alt_port_num = attr.port_num;
	attr.alt_timeout = 18;
	attr.path_mig_state = IBV_MIG_REARM;
	attr.qp_access_flags = IBV_ACCESS_REMOTE_READ;
	assert_ok(ibv_modify_qp(end->qp, &attr, mask));
}

static void walk_the_states(enum ibv_qp_type type)
{
	struct end *end = new_end(near_port(), SHAPE(.type = type));
	struct ibv_qp_attr drain = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	int rights = type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS;
	int migration = type == IBV_QPT_UD ? 0 : IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE;
	int retries = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MIN_RNR_TIMER |
		      IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC;

	end->peer = address_of(end);
	take_step(end, IBV_QPS_INIT);
	modify(end, rights);
	modify(end, IBV_QP_PKEY_INDEX | IBV_QP_PORT);
	take_step(end, IBV_QPS_RTR);
	take_step(end, IBV_QPS_RTS);
	modify(end, rights);
	modify(end, rights | migration);

	set_state(end, IBV_QPS_SQD);
	modify(end, IBV_QP_PKEY_INDEX | (type == IBV_QPT_RC ? IBV_QP_AV : 0));
	modify(end, type == IBV_QPT_RC ? retries : rights);
	set_state(end, IBV_QPS_RTS);
	assert_ok(ibv_modify_qp(end->qp, &drain, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	expect_async(near_port()->ctx, IBV_EVENT_SQ_DRAINED, end->qp);
	assert_int_equal(query(end).qp_state, IBV_QPS_SQD);

	post_receives(end, 0, 2);
	set_state(end, IBV_QPS_ERR);
	expect_run(end->cq, 0, 2, IBV_WC_WR_FLUSH_ERR);
	set_state(end, IBV_QPS_RESET);
	connect_end(end, address_of(end));
}

CASE(each_qp_state, ANY_PAIR)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct pair pair = across_cable(SHAPE(.type = types[i]), SHAPE(.type = types[i]));
		struct request req;

		walk_the_states(types[i]);
		build(&req, pair.tx, IBV_WR_SEND, 0, 8);
		req.sge[0].lkey ^= 0x01000000;
		submit(pair.tx, &req);
		expect(pair.tx->cq, 0, IBV_WC_LOC_PROT_ERR);
		if (query(pair.tx).qp_state == IBV_QPS_SQE)
			set_state(pair.tx, IBV_QPS_RTS);
	}
}

CASE(queues_of_odd_shapes, ANY_PAIR)
{
	static const struct { int depth, sges, inline_bytes; } shapes[] = {
		{ 1, 1, 0 }, { 3, 2, 1 }, { 5, 3, 28 }, { 100, 7, 200 }, { 1025, 1, 0 },
		{ 2, 27, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		for (size_t t = 0; t < ARRAY_SIZE(types); t++) {
			struct shape shape = {
				.type = types[t], .depth = shapes[i].depth, .sges = shapes[i].sges,
				.inline_bytes = shapes[i].inline_bytes,
			};
			struct pair pair = across_cable(shape, shape);

			assert_carries_data(pair);
			set_state(pair.tx, IBV_QPS_ERR);
		}
		new_srq(near_port(), shapes[i].depth, shapes[i].sges);
	}
}

/* Enough rounds for numbers and doorbell records to be used again. */
CASE(creating_and_destroying, ANY_PAIR)
{
	for (int round = 0; round < 40; round++) {
		struct end *end = new_end(near_port(), SHAPE(.type = types[round % 3], .depth = 4));

		end->peer = address_of(end);
		take_step(end, IBV_QPS_INIT);
		destroy(end->qp);
		destroy(end->cq);
		destroy(end->mr);
	}
}

static void write_to(struct pair pair, void *memory, size_t bytes)
{
	struct ibv_mr *mr = own(KIND_MR, ibv_reg_mr(far_port()->pd, memory, bytes, ALL_RIGHTS));

	pair.tx->peer.buffer = (uintptr_t)memory + bytes - 8;
	pair.tx->peer.rkey = mr->rkey;
	post(pair.tx, IBV_WR_RDMA_WRITE, 0, 8);
	expect(pair.tx->cq, 0, IBV_WC_SUCCESS);
	destroy(mr);
}

/* The workload's script has set the huge pages aside. */
CASE(regions_of_each_right_and_of_huge_pages, ANY_PAIR)
{
	static const int rights[] = {
		0, IBV_ACCESS_LOCAL_WRITE, IBV_ACCESS_REMOTE_READ,
		IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE,
		IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_ATOMIC,
	};
	struct pair pair = across_cable(SHAPE(), SHAPE());
	char *huge = mmap(NULL, 2 * HUGE_PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);

	assert_ptr_not_equal(huge, MAP_FAILED);
	for (size_t i = 0; i < ARRAY_SIZE(rights); i++)
		new_region(near_port()->pd, 5000, rights[i]);
	write_to(pair, (char *)new_memory(MIB) + 100, MIB - 200);
	write_to(pair, huge, 2 * HUGE_PAGE);
}

static void set_membership(struct end *end, int group, bool member)
{
	/* The model's hash is a sum of powers of 31, so these groups all share one chain. */
	union ibv_gid gid = { .raw = { 0xff, 0x12, 0xa0, 0x1b, [14] = group, 255 - 31 * group } };

	assert_ok((member ? ibv_attach_mcast : ibv_detach_mcast)(end->qp, &gid, MULTICAST_LID));
}

/* Groups leave their chain from its middle, its head and its end. */
CASE(multicast_groups_that_collide, ANY_PAIR)
{
	static const int leaving[] = { 1, 0, 3, 2 };
	struct end *members[8];

	for (size_t m = 0; m < ARRAY_SIZE(members); m++) {
		members[m] = new_end(near_port(), SHAPE(.type = IBV_QPT_UD, .depth = 4));
		connect_end(members[m], address_of(members[m]));
		for (size_t group = 0; group < ARRAY_SIZE(leaving); group++)
			set_membership(members[m], group, true);
	}
	for (size_t i = 0; i < ARRAY_SIZE(leaving); i++)
		for (size_t m = 0; m < ARRAY_SIZE(members); m++)
			set_membership(members[m], leaving[i], false);
}
