// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The shared ring logic as the kernel compiles it, with the test playing the card. */
#include <arbel/path/memfree/poll.h>
#include <arbel/path/memfree/recv.h>
#include <arbel/path/memfree/send.h>

#include "fake.h"

#define CQN		0x123456
#define FIRST_QPN	0x010408
#define DEPTH		8
#define SQ_BASE		(DEPTH * 64)

/* A CQE's last word. */
#define RECEIVED	0x04000000
#define WRITTEN		0x08800000
#define RECV_ERROR	0xfe000000

struct test_qp {
	struct arbel_queues queues;
	struct arbel_dbrec rq_record, sq_record;
	u64 rq_ids[DEPTH], sq_ids[DEPTH];
	struct ib_qp ib;
};

struct rig {
	struct arbel_cq_ring cq;
	struct arbel_dbrec ci __aligned(8), arm;
	u64 doorbells[8];
	struct arbel_uar uar;
	struct arbel_cq_buf writing;	/* the card's view */
	u32 produced;
	int strays;
	struct test_qp qp[2];
	struct ib_wc wc[2 * DEPTH];
};

static struct arbel_queues *find(struct arbel_cq_ring *cq, u32 qpn)
{
	return &container_of(cq, struct rig, cq)->qp[qpn % 2].queues;
}

static int stray(struct arbel_cq_ring *cq, const struct arbel_cqe *cqe)
{
	container_of(cq, struct rig, cq)->strays++;
	return 0;
}

static const struct arbel_poll_ops ops = {
	.find = find,
	.lock_srq = fake_lock_srq,
	.unlock_srq = fake_unlock_srq,
	.stray = stray,
};

/* Every QP gets a full receive queue, with the IDs 100 * (its place + 1) + 0, 1, ... */
static void make_qp(struct kunit *test, struct rig *rig, u32 place)
{
	struct arbel_wq_layout layout = { .size = DEPTH, .shift = 6, .max_sge = 1 };
	struct test_qp *qp = &rig->qp[place];
	struct arbel_wq_setup setup = {
		.mem = fake_ring_page(test), .wrid = qp->rq_ids, .dbrec = &qp->rq_record,
		.cq = &rig->cq, .owner = &qp->ib, .qpn = FIRST_QPN + place,
	};
	const struct ib_recv_wr *bad;

	arbel_rq_init(&qp->queues.rq, &layout, &setup);
	layout.base = SQ_BASE;
	setup.wrid = qp->sq_ids;
	setup.dbrec = &qp->sq_record;
	arbel_sq_init(&qp->queues.sq, &layout, &setup);

	for (u32 i = 0; i < DEPTH; i++) {
		struct ib_recv_wr wr = { .wr_id = 100 * (place + 1) + i };

		KUNIT_ASSERT_EQ(test, arbel_rq_post(&qp->queues.rq, &wr, &bad), 0);
	}
}

static struct rig *make_rig(struct kunit *test)
{
	struct rig *rig = fake_zeroed(test, sizeof(*rig));

	arbel_uar_init(&rig->uar, (__force void __iomem *)rig->doorbells);
	arbel_cq_buf_init(&rig->writing, fake_ring_page(test), 8);
	arbel_cq_init(&rig->cq, &rig->writing, CQN, &rig->ci, &rig->arm, false);
	rig->produced = test->param_value ? *(const u32 *)test->param_value : 0;
	arbel_cq_publish(&rig->cq, rig->produced);
	make_qp(test, rig, 0);
	make_qp(test, rig, 1);
	return rig;
}

static __be32 *produce(struct rig *rig, u32 qpn, u32 address, u32 last_word)
{
	__be32 *word = rig->writing.mem.pages[0] + (rig->produced++ & rig->writing.mask) * 32;

	memset(word, 0, 32);
	word[0] = cpu_to_be32(qpn);
	word[5] = cpu_to_be32(4096);
	word[6] = cpu_to_be32(address);
	word[7] = cpu_to_be32(last_word);
	return word;
}

static void receive(struct rig *rig, u32 place, u32 slot)
{
	produce(rig, FIRST_QPN + place, slot * 64, RECEIVED);
}

/* Polls all that there is, and checks that the card has the whole ring back. */
static void expect_ids(struct kunit *test, struct rig *rig, const u64 *ids, int count)
{
	KUNIT_ASSERT_EQ(test, arbel_cq_poll(&rig->cq, ARRAY_SIZE(rig->wc), rig->wc, &ops), count);
	for (int i = 0; i < count; i++)
		KUNIT_EXPECT_EQ(test, rig->wc[i].wr_id, ids[i]);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(rig->ci.word[0]), rig->produced);
	for (u32 i = 0; i <= rig->writing.mask; i++)
		KUNIT_EXPECT_EQ(test, ((u8 *)rig->writing.mem.pages[0])[i * 32 + 31], 0x80);
}

static void polling_keeps_order(struct kunit *test)
{
	struct rig *rig = make_rig(test);

	for (u32 i = 0; i < 6; i++)
		receive(rig, i / 4, i % 4);
	KUNIT_EXPECT_TRUE(test, arbel_cq_pending(&rig->cq));
	expect_ids(test, rig, (u64 []){ 100, 101, 102, 103, 200, 201 }, 6);
	KUNIT_EXPECT_FALSE(test, arbel_cq_pending(&rig->cq));
	KUNIT_EXPECT_PTR_EQ(test, rig->wc[5].qp, &rig->qp[1].ib);
	KUNIT_EXPECT_EQ(test, rig->wc[3].opcode, IB_WC_RECV);
	KUNIT_EXPECT_EQ(test, rig->wc[3].byte_len, 4096);
}

static void cleaning_spares_the_others(struct kunit *test)
{
	struct rig *rig = make_rig(test);

	for (u32 i = 0; i < 7; i++)
		receive(rig, i % 2, i / 2);
	arbel_cq_clean(&rig->cq, FIRST_QPN, NULL, &ops);
	expect_ids(test, rig, (u64 []){ 200, 201, 202 }, 3);
}

static void resizing_joins_both_rings(struct kunit *test)
{
	struct rig *rig = make_rig(test);

	for (u32 i = 0; i < 5; i++)
		receive(rig, 0, i);
	arbel_cq_buf_init(&rig->writing, fake_ring_page(test), 16);
	arbel_cq_resize_begin(&rig->cq, &rig->writing);
	for (u32 i = 0; i < 4; i++)
		receive(rig, 1, i);
	KUNIT_EXPECT_EQ(test, arbel_cq_count(&rig->cq, &(u32){ 0 }), 9);
	KUNIT_EXPECT_TRUE(test, arbel_cq_resize_end(&rig->cq, true));
	expect_ids(test, rig, (u64 []){ 100, 101, 102, 103, 104, 200, 201, 202, 203 }, 9);
}

static void strays_are_skipped_and_errors_named(struct kunit *test)
{
	struct rig *rig = make_rig(test);

	receive(rig, 0, 0);
	produce(rig, FIRST_QPN + 0x10000, 64, RECEIVED);
	produce(rig, FIRST_QPN, 0x7fffffc0, RECEIVED);
	produce(rig, FIRST_QPN, SQ_BASE, WRITTEN);
	produce(rig, FIRST_QPN, 64, RECV_ERROR)[4] = cpu_to_be32(0x04000000);
	expect_ids(test, rig, (u64 []){ 100, 101 }, 2);
	KUNIT_EXPECT_EQ(test, rig->strays, 3);
	KUNIT_EXPECT_EQ(test, rig->wc[1].status, IB_WC_LOC_PROT_ERR);
}

static void the_sequence_moves_with_events_not_arms(struct kunit *test)
{
	struct rig *rig = make_rig(test);

	arbel_cq_publish(&rig->cq, 0x01020304);
	arbel_cq_arm(&rig->cq, &rig->uar, true);
	KUNIT_EXPECT_MEMEQ(test, &rig->doorbells[4], "\x11\x12\x34\x56\x01\x02\x03\x04", 8);
	arbel_cq_arm(&rig->cq, &rig->uar, false);
	KUNIT_EXPECT_MEMEQ(test, &rig->doorbells[4], "\x12\x12\x34\x56\x01\x02\x03\x04", 8);
	KUNIT_EXPECT_MEMEQ(test, &rig->arm, "\x01\x02\x03\x04\x12\x34\x56\x4a", 8);
	for (int i = 0; i < 3; i++)
		arbel_cq_event(&rig->cq);
	arbel_cq_arm(&rig->cq, &rig->uar, false);
	KUNIT_EXPECT_MEMEQ(test, &rig->doorbells[4], "\x02\x12\x34\x56\x01\x02\x03\x04", 8);
}

static void one_completion_retires_the_unsignalled(struct kunit *test)
{
	struct rig *rig = make_rig(test);
	struct arbel_wq *sq = &rig->qp[0].queues.sq;
	struct ib_sge sge = { .addr = 0x1000, .length = 8, .lkey = 0x2200 };
	struct ib_rdma_wr wr = {
		.wr = { .opcode = IB_WR_RDMA_WRITE, .sg_list = &sge, .num_sge = 1 },
	};
	struct arbel_sq_batch batch;

	arbel_sq_begin(&batch, sq);
	for (; wr.wr.wr_id <= DEPTH; wr.wr.wr_id++)
		KUNIT_EXPECT_EQ(test, arbel_sq_build(&batch, &wr.wr, ARBEL_SERVICE_RC, NULL),
				wr.wr.wr_id < DEPTH ? 0 : -ENOMEM);
	arbel_sq_ring(&batch, &rig->uar);
	KUNIT_EXPECT_MEMEQ(test, &rig->doorbells[2], "\x08\x00\x00\x08\x01\x04\x08\x03", 8);
	KUNIT_EXPECT_MEMEQ(test, &rig->qp[0].sq_record, "\x00\x00\x00\x08\x01\x04\x08\x60", 8);

	produce(rig, FIRST_QPN, SQ_BASE + 7 * 64, WRITTEN);
	expect_ids(test, rig, (u64 []){ 7 }, 1);
	KUNIT_EXPECT_EQ(test, rig->wc[0].opcode, IB_WC_RDMA_WRITE);
	KUNIT_EXPECT_EQ(test, arbel_wq_outstanding(sq), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(polling_keeps_order, fake_counter_gen_params),
	KUNIT_CASE_PARAM(cleaning_spares_the_others, fake_counter_gen_params),
	KUNIT_CASE_PARAM(resizing_joins_both_rings, fake_counter_gen_params),
	KUNIT_CASE(strays_are_skipped_and_errors_named),
	KUNIT_CASE(the_sequence_moves_with_events_not_arms),
	KUNIT_CASE(one_completion_retires_the_unsignalled),
	{}
};

static struct kunit_suite suite = { .name = "arbel-rings", .test_cases = cases };
kunit_test_suite(suite);
