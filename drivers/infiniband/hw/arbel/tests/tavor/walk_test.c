// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Expanding an error CQE into a completion for each WQE, as the kernel compiles it. */
#include <arbel/path/tavor/poll.h>
#include <arbel/path/tavor/recv.h>
#include <arbel/path/tavor/send.h>

#include "tests/fake.h"

#define QPN		0x010408
#define DEPTH		7
#define SQ_BASE		512

/* A CQE's last word, and the syndrome of a protection error. */
#define SEND_ERROR	0xff000000
#define RECV_ERROR	0xfe000000
#define PROTECTION	0x04

struct rig {
	struct arbel_cq_ring cq;
	struct arbel_queues queues;
	u64 ids[2][DEPTH], doorbells[8];
	struct arbel_uar uar;
	struct ib_qp ib;
	struct ib_wc wc[2 * DEPTH];
	u32 posted, produced, strays;
};

static struct arbel_queues *only_qp(struct arbel_cq_ring *cq, u32 qpn)
{
	return &container_of(cq, struct rig, cq)->queues;
}

static int count_stray(struct arbel_cq_ring *cq, const struct arbel_cqe *cqe)
{
	container_of(cq, struct rig, cq)->strays++;
	return 0;
}

static const struct arbel_poll_ops ops = { only_qp, fake_lock_srq, fake_unlock_srq, count_stray };

static struct rig *make_rig(struct kunit *test)
{
	struct rig *rig = fake_zeroed(test, sizeof(*rig));
	struct arbel_wq_setup setup = {
		.mem = fake_ring_page(test), .wrid = rig->ids[0], .uar = &rig->uar, .cq = &rig->cq,
		.owner = &rig->ib, .qpn = QPN,
	};
	struct arbel_cq_buf buf;

	arbel_uar_init(&rig->uar, (__force void __iomem *)rig->doorbells);
	arbel_cq_buf_init(&buf, fake_ring_page(test), 4);
	arbel_cq_init(&rig->cq, &buf, 0x80, &rig->uar, false);
	arbel_rq_init(&rig->queues.rq, &(struct arbel_wq_layout){ DEPTH, 6, 0, 1 }, &setup);
	setup.wrid = rig->ids[1];
	arbel_sq_init(&rig->queues.sq, &(struct arbel_wq_layout){ DEPTH, 6, SQ_BASE, 1 }, &setup);
	return rig;
}

/* One doorbell for @count sends. The IDs count from 0. */
static void send(struct kunit *test, struct rig *rig, u32 count)
{
	struct arbel_sq_batch batch;

	arbel_sq_begin(&batch, &rig->queues.sq);
	while (count--) {
		struct ib_send_wr wr = { .wr_id = rig->posted++, .opcode = IB_WR_SEND };

		KUNIT_ASSERT_EQ(test, arbel_sq_build(&batch, &wr, ARBEL_SERVICE_RC, NULL), 0);
	}
	arbel_sq_ring(&batch, &rig->uar);
}

static void fail(struct rig *rig, u32 last_word, u32 address, u16 doorbells)
{
	__be32 *word = rig->cq.buf.mem.pages[0] + rig->produced++ % 4 * 32;

	word[0] = cpu_to_be32(QPN);
	word[4] = cpu_to_be32(PROTECTION << 24 | doorbells);
	word[6] = cpu_to_be32(address | 1);
	word[7] = cpu_to_be32(last_word);
}

/* Polls @budget at a time: the WR @first has failed, and the rest of @count were flushed. */
static void expect_walk(struct kunit *test, struct rig *rig, int budget, u32 first, u32 count)
{
	u32 done = 0;
	int got;

	while (done <= DEPTH && (got = arbel_cq_poll(&rig->cq, budget, rig->wc + done, &ops)) > 0)
		done += got;
	KUNIT_ASSERT_EQ(test, done, count);
	for (u32 i = 0; i < count; i++) {
		KUNIT_EXPECT_EQ(test, rig->wc[i].wr_id, first + i);
		KUNIT_EXPECT_EQ(test, rig->wc[i].status,
				i ? IB_WC_WR_FLUSH_ERR : IB_WC_LOC_PROT_ERR);
	}
	KUNIT_EXPECT_EQ(test, rig->cq.consumed, rig->produced);
	KUNIT_EXPECT_EQ(test, rig->strays, 0);
	/* The card is told of one CQE, however many completions came of it. */
	KUNIT_EXPECT_MEMEQ(test, &rig->doorbells[4], "\1\0\0\x80\0\0\0\0", 8);
}

/* Three doorbells post WQEs 0 to 2, 3 and 4, and 5. Then WQE 1 fails. */
static const struct walk_case {
	const char *name;
	u16 doorbells;
	int budget;
	u32 completions;
	u32 link_of_2;		/* replaces that WQE's first word, unless it is 0 */
} walk_cases[] = {
	{ "its own batch", 0, DEPTH, 2 },
	{ "one more doorbell", 1, DEPTH, 4 },
	{ "every doorbell", 2, DEPTH, 5 },
	{ "every doorbell, a WR for each poll", 2, 1, 5 },
	{ "a count past the last WQE", 0xffff, DEPTH, 5 },
	{ "a link out of the ring", 2, DEPTH, 2, 0x7fffffc0 },
	{ "a link back to the failed WQE", 2, DEPTH, 2, SQ_BASE + 64 },
};

KUNIT_ARRAY_PARAM_DESC(walk, walk_cases, name);

static void a_send_error_covers(struct kunit *test)
{
	const struct walk_case *want = test->param_value;
	struct rig *rig = make_rig(test);

	send(test, rig, 3);
	send(test, rig, 2);
	send(test, rig, 1);
	if (want->link_of_2)
		*(__be32 *)arbel_mem_at(rig->queues.sq.mem, SQ_BASE + 2 * 64) =
			cpu_to_be32(want->link_of_2);
	fail(rig, SEND_ERROR, SQ_BASE + 64, want->doorbells);
	expect_walk(test, rig, want->budget, 1, want->completions);
}

static void a_walk_wraps_in_a_full_ring(struct kunit *test)
{
	struct rig *rig = make_rig(test);

	send(test, rig, 5);
	fail(rig, SEND_ERROR, SQ_BASE + 4 * 64, 0);
	expect_walk(test, rig, DEPTH, 4, 1);
	send(test, rig, DEPTH);
	fail(rig, SEND_ERROR, SQ_BASE + 5 * 64, 0xffff);
	expect_walk(test, rig, 2, 5, DEPTH);
}

static void a_receive_error_counts_wqes(struct kunit *test)
{
	struct rig *rig = make_rig(test);
	const struct ib_recv_wr *bad;

	for (u64 id = 0; id < DEPTH; id++) {
		struct ib_recv_wr wr = { .wr_id = id };

		KUNIT_ASSERT_EQ(test, arbel_rq_post(&rig->queues.rq, &wr, &bad), 0);
	}
	fail(rig, RECV_ERROR, 0, 2);
	expect_walk(test, rig, DEPTH, 0, 3);
	fail(rig, RECV_ERROR, 3 * 64, 0xffff);
	expect_walk(test, rig, 3, 3, 4);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(a_send_error_covers, walk_gen_params),
	KUNIT_CASE(a_walk_wraps_in_a_full_ring),
	KUNIT_CASE(a_receive_error_counts_wqes),
	{}
};

static struct kunit_suite suite = {
	.name = "arbel-error-walk",
	.test_cases = cases,
};

kunit_test_suite(suite);
