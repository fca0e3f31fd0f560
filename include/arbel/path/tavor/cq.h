/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a card in Tavor mode is told of a CQ: how far its consumer has advanced, and arming. */
#ifndef ARBEL_PATH_TAVOR_CQ_H
#define ARBEL_PATH_TAVOR_CQ_H

#include <arbel/hw/tavor/doorbell.h>
#include <arbel/path/cq.h>

static inline void arbel_cq_init(struct arbel_cq_ring *cq, const struct arbel_cq_buf *buf, u32 cqn,
				 struct arbel_uar *uar, bool ignore_overrun)
{
	*cq = (struct arbel_cq_ring){
		.buf = *buf,
		.ignores_overrun = ignore_overrun,
		.reduces = true,
		.uar = uar,
		.cqn = cqn,
		.may_owe = ignore_overrun ? ~0U : 0,
	};
}

static __always_inline void arbel_cq_doorbell(const struct arbel_cq_ring *cq, struct arbel_uar *uar,
					      enum arbel_cq_command command, u32 parameter)
{
	arbel_ring_doorbell(uar, ARBEL_UAR_CQ_DOORBELL,
			    arbel_pair(arbel_prep(ARBEL_CQ_DB_COMMAND, command) | cq->cqn,
				       parameter));
}

static __always_inline void arbel_cq_publish(struct arbel_cq_ring *cq, u32 consumed)
{
	u32 count = consumed - cq->consumed;

	arbel_store_relaxed(&cq->consumed, consumed);
	cq->owed += count;
}

/* One doorbell serves a whole call. It cannot say that nothing was consumed. */
static __always_inline void arbel_cq_settle(struct arbel_cq_ring *cq)
{
	u32 owed = cq->owed;

	if (owed <= cq->may_owe)
		return;
	cq->owed = 0;
	/* Our reads before the doorbell, or they could meet the card's next lap. */
	arbel_dma_acquire();
	arbel_cq_doorbell(cq, cq->uar, ARBEL_CQ_ADVANCE, owed - 1);
}

/*
 * Lets calls return with up to @count CQEs that the card has not been told of, until this is called
 * with 0. The ring must have that many slots beyond the size that its user was promised.
 */
static __always_inline void arbel_cq_may_owe(struct arbel_cq_ring *cq, u32 count)
{
	if (unlikely(cq->ignores_overrun))
		return;
	cq->may_owe = count;
	arbel_cq_settle(cq);
}

/*
 * Asks for one event. It needs no lock: CQEs that the card counts as waiting fire the event at
 * once, so a poll that has yet to ring can cause an early event, but never lose one.
 */
static __always_inline void arbel_cq_arm(struct arbel_cq_ring *cq, struct arbel_uar *uar,
					 bool solicited)
{
	arbel_cq_doorbell(cq, uar, solicited ? ARBEL_CQ_ARM_SOLICITED : ARBEL_CQ_ARM_NEXT,
			  ARBEL_CQ_ARM_AT_CONSUMER);
}

#endif
