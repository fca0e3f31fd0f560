/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A mem-free card reads a work queue up to the counter in its doorbell record. */
#ifndef ARBEL_PATH_MEMFREE_WQ_H
#define ARBEL_PATH_MEMFREE_WQ_H

#include <arbel/hw/memfree/doorbell.h>
#include <arbel/path/memfree/layout.h>
#include <arbel/path/slots.h>

static __always_inline u32 arbel_wq_index(const struct arbel_wq *wq, u32 counter)
{
	return counter & wq->slot_mask;
}

static __always_inline struct arbel_wqe *arbel_wq_newest(const struct arbel_wq *wq)
{
	return arbel_wq_wqe(wq, wq->head - 1);
}

static __always_inline void arbel_wq_advance(struct arbel_wq *wq, u32 head)
{
	arbel_store_release(&wq->head, head);
}

static __always_inline bool arbel_has_masks(void)
{
	return true;
}

static __always_inline bool arbel_has_checksums(void)
{
	return true;
}

/* Links a new queue's WQEs into a ring, and labels its record. */
static inline void arbel_wq_prepare(struct arbel_wq *wq, struct arbel_dbrec *dbrec)
{
	wq->dbrec = dbrec;
	wq->masked = true;
	wq->slot_mask = wq->size - 1;
	for (u32 slot = 0; slot < wq->size; slot++)
		arbel_wqe_link(arbel_wq_wqe(wq, slot), arbel_wq_address(wq, slot + 1));
	arbel_dbrec_init(wq->dbrec, wq->send ? ARBEL_DBREC_SQ : ARBEL_DBREC_RQ, wq->qpn);
}

/* Tells the card how many WQEs there have been in all. */
static __always_inline void arbel_record_wqes(struct arbel_dbrec *rec, u32 counter)
{
	/* The WQEs before their count, or the card could fetch one half written. */
	arbel_dma_release();
	arbel_dma_store32(rec->word, arbel_prep(ARBEL_DBREC_WQE_COUNTER, counter));
}

static __always_inline void arbel_wq_publish(struct arbel_wq *wq, u32 head)
{
	struct arbel_dbrec *rec = wq->dbrec;

	arbel_wq_advance(wq, head);
	arbel_record_wqes(rec, head);
}

/**
 * arbel_wq_reset() - forget every WR, and start again at the first slot
 * @wq: a queue of a QP in reset, whose CQ has been cleaned
 *
 * Context: neither a poster nor a poller can reach the queue.
 */
static inline void arbel_wq_reset(struct arbel_wq *wq)
{
	arbel_wq_forget(wq);
	arbel_wq_publish(wq, 0);
}

#endif
