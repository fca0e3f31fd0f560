/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The Tavor half of rig_card.h, which includes it: a card that fetches WQEs the moment that a
 * doorbell rings, so whatever is written after it comes too late.
 */
#include <arbel/path/tavor/poll.h>
#include <arbel/path/tavor/recv.h>
#include <arbel/path/tavor/send.h>

#define DBD		0x80
#define SRQN(index)	(0x3f0 + (index))

const bool rig_tavor = true;

static u64 last_arm;

static void card_sees_store(const __be32 *word, u32 value)
{
}

/* A busy card goes by the link from the last WQE that it has, and not by the doorbell. */
static void check_link_from_last(u32 qp, enum side side, u32 first, u32 second)
{
	const struct ref_queue *list = list_of(qp, side);

	if (list->count && !list->shared) {
		const void *last = card_wqe(qp, side, list->requests[list->count - 1].address);

		assert_words(last, first, second);
	}
}

static void fetch_sends(u32 high, u32 low)
{
	u32 qp = (low >> 8) - RIG_QPN(0), first = high & ~0x20;
	u32 second = DBD | (high & 0x20) << 1 | (low & 0xff);

	assert_true(qp < REF_QPS);
	check_link_from_last(qp, SEND, first, second);
	do {
		const void *wqe = card_fetch(qp, SEND, first & ~0x3f, second & DBD);

		assert_int_equal(first & 0x3f, 0x0a);
		assert_int_equal(second & ~(DBD | 0x40), 2);
		first = word_at(wqe, 0);
		second = word_at(wqe, 1);
	} while (second & 0x3f && !(second & DBD));
	/* A poll may come at once. */
	assert_int_equal(arbel_wq_outstanding(&rig.qps[qp]->queues.sq), list_of(qp, SEND)->count);
}

static void fetch_receives(u32 high, u32 low)
{
	u32 queue = low >> 8, first = (high & ~0x3f) | 1, second = DBD | (high & 0x3f);
	u32 qp = queue == SRQN(0) ? QP_SRQ : queue == SRQN(1) ? QP_OTHER_SRQ : queue - RIG_QPN(0);
	struct srq *srq = srq_of(qp);

	assert_true(qp < REF_QPS && !srq == (queue >= RIG_QPN(0)));
	check_link_from_last(qp, RECV, first, second);
	assert_true(!srq || first == (srq->card_next | 1));
	for (u32 left = (u8)low ?: 256; left; left--) {
		const void *wqe = card_fetch(qp, RECV, first & ~0x3f, true);

		assert_int_equal(second, srq ? DBD : DBD | 2);
		first = word_at(wqe, 0);
		second = word_at(wqe, 1);
		assert_int_equal(first & 0x3f, 1);
	}
	if (srq)
		srq->card_next = first & ~0x3f;
	else
		assert_int_equal(arbel_wq_outstanding(&rig.qps[qp]->queues.rq),
				 list_of(qp, RECV)->count);
}

static void card_sees_doorbell(u32 offset, u64 value)
{
	if (offset == 0x10) {
		fetch_sends(value >> 32, value);
	} else if (offset == 0x18) {
		fetch_receives(value >> 32, value);
	} else if (value >> 32 == (1 << 24 | RIG_CQN)) {
		assert_true(offset == 0x20 && (u32)value != ~0U);
		card_advance((u32)value + 1);
	} else {
		assert_int_equal(offset, 0x20);
		last_arm = value;
	}
}

static void open_cq(void)
{
	arbel_cq_init(&rig.cq, &rig.ring, RIG_CQN, &rig.uar, rig.options & RIG_IGNORE_OVERRUN);
}

static void open_srq(struct srq *srq, const struct arbel_wq_layout *layout, struct arbel_mem mem)
{
	arbel_srq_init(&srq->ring, layout, mem, srq->slots);
	arbel_srq_start(&srq->ring, SRQN(srq - rig.srqs), &rig.uar);
}

static void open_wq(u32 qp, enum side side, const struct arbel_wq_layout *layout,
		    struct arbel_wq_setup *setup)
{
	struct arbel_wq *wq = &rig.qps[qp]->queues.wq[side];

	setup->uar = &rig.uar;
	(side == SEND ? arbel_sq_init : arbel_rq_init)(wq, layout, setup);
	wq->head_slot = wq->size ? rig.start % wq->size : 0;
}

static int post_and_fetch(u32 qp, enum side side, struct ibv_sge *sges, u32 count)
{
	u32 before = list_of(qp, side)->count;
	int err;

	rig.rung = 0;
	err = post(qp, side, sges, count);
	assert_int_equal(rig.rung, list_of(qp, side)->count > before);
	return err;
}

/* The chain of sends ends at the last that was rung for, whatever has been built behind it. */
static void check_queue(u32 qp, enum side side, bool was_reset)
{
	const struct ref_queue *list = &rig.lists[qp][side];

	if (side == SEND && list->count)
		assert_words(card_wqe(qp, SEND, list->requests[list->count - 1].address), 0, 0);
}

void rig_arm(bool solicited)
{
	last_arm = 0;
	arbel_cq_arm(&rig.cq, &rig.uar, solicited);
	assert_int_equal(last_arm >> 32, (solicited ? 3 : 2) << 24 | RIG_CQN);
	assert_int_equal((u32)last_arm, ~0U);
}

/* The kernel disarms the CQ, and the ring has no part in that. */
void rig_event(void)
{
}
