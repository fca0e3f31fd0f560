/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* In Tavor mode a work queue may have any size, so its slots wrap by comparison. */
#ifndef ARBEL_PATH_TAVOR_WQ_H
#define ARBEL_PATH_TAVOR_WQ_H

#include <arbel/hw/tavor/doorbell.h>
#include <arbel/path/slots.h>
#include <arbel/path/tavor/layout.h>

static __always_inline u32 arbel_wq_index(const struct arbel_wq *wq, u32 counter)
{
	u32 slot = wq->head_slot + (counter - wq->head);

	/* The head's own slot needs no test, which the compiler can often see. */
	if (__builtin_constant_p(counter == wq->head) && counter == wq->head)
		return slot;
	return slot >= wq->size ? slot - wq->size : slot;
}

static __always_inline void arbel_wq_advance(struct arbel_wq *wq, u32 head)
{
	wq->head_slot = arbel_wq_index(wq, head);
	arbel_store_release(&wq->head, head);
}

static __always_inline bool arbel_has_masks(void)
{
	return false;
}

static __always_inline bool arbel_has_checksums(void)
{
	return false;
}

static __always_inline struct arbel_wqe *arbel_wq_slot_wqe(const struct arbel_wq *wq, u32 slot)
{
	return arbel_mem_at(wq->mem, arbel_wq_slot_address(wq, slot));
}

static __always_inline u32 arbel_wq_slot_after(const struct arbel_wq *wq, u32 slot)
{
	return unlikely(slot + 1 == wq->size) ? 0 : slot + 1;
}

static __always_inline struct arbel_wqe *arbel_wq_newest(const struct arbel_wq *wq)
{
	return arbel_wq_slot_wqe(wq, (wq->head_slot ?: wq->size) - 1);
}

/* Forgets every WR of a QP in reset, whose CQ has been cleaned. No one else can reach the queue. */
static inline void arbel_wq_reset(struct arbel_wq *wq)
{
	arbel_wq_forget(wq);
	wq->tail_slot = 0;
	wq->head_slot = 0;
	arbel_store_release(&wq->head, 0);
}

#endif
