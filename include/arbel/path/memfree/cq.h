/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a mem-free card is told of a CQ: the consumer counter, and arming. */
#ifndef ARBEL_PATH_MEMFREE_CQ_H
#define ARBEL_PATH_MEMFREE_CQ_H

#include <arbel/hw/memfree/doorbell.h>
#include <arbel/path/cq.h>

static inline void arbel_cq_init(struct arbel_cq_ring *cq, const struct arbel_cq_buf *buf, u32 cqn,
				 struct arbel_dbrec *ci, struct arbel_dbrec *arm,
				 bool ignore_overrun)
{
	*cq = (struct arbel_cq_ring){
		.buf = *buf,
		.ignores_overrun = ignore_overrun,
		.counter = ignore_overrun ? &cq->unread : arbel_word(ci, ARBEL_DBREC_CQ_COUNTER),
		.arm = arm,
		.cqn = cqn,
		/* The PRM layouts start at 0, but real cards have only been seen with mthca's 1. */
		.sequence = 1,
	};
	arbel_dbrec_init(ci, ARBEL_DBREC_CQ_CI, cqn);
	arbel_dbrec_init(arm, ARBEL_DBREC_CQ_ARM, cqn);
}

/**
 * arbel_cq_publish() - let the card reuse slots
 * @cq: the CQ
 * @consumed: every CQE before this one has been handed back
 *
 * Context: the CQ's lock is held.
 */
static __always_inline void arbel_cq_publish(struct arbel_cq_ring *cq, u32 consumed)
{
	arbel_store_relaxed(&cq->consumed, consumed);
	/* Our reads and owner bits before the counter, or they could meet the card's next lap. */
	arbel_dma_acquire();
	arbel_dma_release();
	arbel_dma_store32(cq->counter, consumed);
}

/**
 * arbel_cq_arm() - ask for one event
 * @cq: the CQ
 * @uar: its doorbell page
 * @solicited: only for a solicited CQE
 *
 * Context: needs no lock. CQEs that are already waiting fire the event at once, so a counter that
 * a poller has just moved on from can cause an early event, but never lose one.
 */
static __always_inline void arbel_cq_arm(struct arbel_cq_ring *cq, struct arbel_uar *uar,
					 bool solicited)
{
	u32 sequence = arbel_load_relaxed(&cq->sequence);
	u32 counter = arbel_load_relaxed(&cq->consumed);
	u32 label = arbel_dbrec_label(ARBEL_DBREC_CQ_ARM, cq->cqn) |
		    arbel_prep(ARBEL_DBREC_ARM_SEQUENCE, sequence);
	u32 command = ARBEL_ARM_NEXT, request;

	/* The card may act on the record, so it must not narrow a request that is still open. */
	if (solicited && (u32)arbel_dma_load64(cq->arm->word) !=
			 (label | arbel_prep(ARBEL_DBREC_ARM_COMMAND, ARBEL_ARM_NEXT)))
		command = ARBEL_ARM_SOLICITED;
	label |= arbel_prep(ARBEL_DBREC_ARM_COMMAND, command);
	request = cq->cqn | arbel_prep(ARBEL_CQ_DB_SEQUENCE, sequence) |
		  arbel_prep(ARBEL_CQ_DB_COMMAND, command);

	arbel_dma_store64(cq->arm->word, arbel_pair(counter, label));
	arbel_ring_doorbell(uar, ARBEL_UAR_CQ_DOORBELL, arbel_pair(request, counter));
}

#endif
