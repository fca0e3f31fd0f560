/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The mem-free half of rig_card.h, which includes it: a card that reads doorbell records. */
#include <arbel/path/memfree/poll.h>
#include <arbel/path/memfree/recv.h>
#include <arbel/path/memfree/send.h>

const bool rig_tavor;

static struct {
	struct arbel_dbrec ci, arm, queues[REF_QPS][2], srqs[SRQS];
	u32 armed, events;
	u64 doorbell;
} card;

static struct arbel_dbrec *record_of(u32 qp, enum side side)
{
	struct srq *srq = side == RECV ? srq_of(qp) : NULL;

	return srq ? &card.srqs[srq - rig.srqs] : &card.queues[qp][side];
}

static void card_sees_store(const __be32 *word, u32 value)
{
	if (word == card.ci.word)
		card_advance(value - word_at(word, 0));
}

static void card_sees_doorbell(u32 offset, u64 value)
{
	card.doorbell = offset == 0x20 ? value : 0;
}

static void open_cq(void)
{
	bool ignore_overrun = rig.options & RIG_IGNORE_OVERRUN;

	memset(&card, 0, sizeof(card));
	arbel_cq_init(&rig.cq, &rig.ring, RIG_CQN, &card.ci, &card.arm, ignore_overrun);
	assert_int_equal(word_at(&card.ci, 1), (u32)RIG_CQN << 8 | 1 << 5);
	assert_int_equal(word_at(&card.arm, 1), (u32)RIG_CQN << 8 | 2 << 5);
	*rig.cq.counter = htobe32(rig.start);
}

static void open_srq(struct srq *srq, const struct arbel_wq_layout *layout, struct arbel_mem mem)
{
	struct arbel_dbrec *record = &card.srqs[srq - rig.srqs];

	arbel_srq_init(&srq->ring, layout, mem, srq->slots);
	arbel_srq_start(&srq->ring, srq - rig.srqs, record);
	srq->ring.head += rig.start & -RIG_DEPTH;
	record->word[0] = htobe32(srq->ring.head & 0xffff);
}

static void open_wq(u32 qp, enum side side, const struct arbel_wq_layout *layout,
		    struct arbel_wq_setup *setup)
{
	struct arbel_wq *wq = &rig.qps[qp]->queues.wq[side];

	setup->dbrec = &card.queues[qp][side];
	(side == SEND ? arbel_sq_init : arbel_rq_init)(wq, layout, setup);
	setup->dbrec->word[0] = htobe32(rig.start & 0xffff);
}

/* The card fetches each WQE that the record counts: by its number, or along an SRQ's links. */
static int post_and_fetch(u32 qp, enum side side, struct ibv_sge *sges, u32 count)
{
	const struct arbel_dbrec *record = record_of(qp, side);
	struct srq *srq = side == RECV ? srq_of(qp) : NULL;
	u32 base = side == SEND && !srq_of(qp) ? RIG_DEPTH * STRIDE : 0;
	u32 counter = word_at(record, 0);
	int err = post(qp, side, sges, count);

	for (; counter != word_at(record, 0); counter = (counter + 1) & 0xffff) {
		u32 address = srq ? srq->card_next : base + counter % RIG_DEPTH * STRIDE;
		const void *wqe = card_fetch(qp, side, address, false);

		if (srq)
			srq->card_next = word_at(wqe, 0) & ~63;
	}
	return err;
}

static void check_queue(u32 qp, enum side side, bool was_reset)
{
	if (was_reset)
		assert_int_equal(word_at(&card.queues[qp][side], 0), 0);
}

void rig_arm(bool solicited)
{
	/* A request for any entry stands until its event. */
	u32 command = solicited && card.armed != 2 ? 1 : 2, sequence = (1 + card.events) % 4;
	u32 consumed = rig.produced - rig.ref.waiting;

	card.doorbell = 0;
	arbel_cq_arm(&rig.cq, &rig.uar, solicited);
	assert_int_equal(word_at(&card.arm, 0), consumed);
	assert_int_equal(word_at(&card.arm, 1),
			 (u32)RIG_CQN << 8 | 2 << 5 | sequence << 3 | command);
	assert_int_equal(card.doorbell >> 32, sequence << 28 | command << 24 | RIG_CQN);
	assert_int_equal((u32)card.doorbell, consumed);
	card.armed = command;
}

void rig_event(void)
{
	if (!card.armed)
		return;
	arbel_cq_event(&rig.cq);
	card.armed = 0;
	card.events++;
}
