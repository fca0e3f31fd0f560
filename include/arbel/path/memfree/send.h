/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Posting to a mem-free card's send queue. The links that a dropped batch leaves behind do no harm:
 * the card stops by its counter, and the newest WQE always holds a stale link from the lap before.
 */
#ifndef ARBEL_PATH_MEMFREE_SEND_H
#define ARBEL_PATH_MEMFREE_SEND_H

#include <arbel/hw/memfree/wqe.h>
#include <arbel/path/memfree/wq.h>
#include <arbel/path/send_fast.h>

static inline void arbel_sq_init(struct arbel_wq *sq, const struct arbel_wq_layout *layout,
				 const struct arbel_wq_setup *setup)
{
	arbel_wq_init(sq, layout, setup, true);
	arbel_wq_prepare(sq, setup->dbrec);
}

static __always_inline void *arbel_sq_before(struct arbel_wq *sq, u32 next)
{
	return arbel_wq_wqe(sq, next - 1);
}

static __always_inline u32 arbel_next_flags(void)
{
	return arbel_mask(ARBEL_WQE_NEXT_ALWAYS1);
}

static __always_inline void arbel_wqe_end_chain(void *wqe)
{
}

/* A doorbell repeats @link, which is the Next segment that leads to a batch's first WQE. */
static __always_inline void arbel_sq_doorbell(struct arbel_wq *sq, struct arbel_uar *uar, u32 count,
					      u64 link)
{
	u32 head = sq->head;
	u32 high = arbel_extract(ARBEL_WQE_NEXT_OPCODE, link >> 32) |
		   arbel_prep(ARBEL_SEND_DB_FENCE, arbel_extract(ARBEL_WQE_NEXT_FENCE, link)) |
		   arbel_prep(ARBEL_SEND_DB_COUNTER, head) | arbel_prep(ARBEL_SEND_DB_COUNT, count);
	u32 low = arbel_extract(ARBEL_WQE_NEXT_UNITS, link) |
		  arbel_prep(ARBEL_SEND_DB_QPN, sq->qpn);

	arbel_wq_publish(sq, head + count);
	arbel_ring_doorbell(uar, ARBEL_UAR_SEND_DOORBELL, arbel_pair(high, low));
}

static __always_inline void arbel_sq_ring_one(struct arbel_wq *sq, struct arbel_uar *uar,
					      void *newest, u64 link)
{
	arbel_wqe_set_next(newest, link);
	arbel_sq_doorbell(sq, uar, 1, link);
}

static __always_inline u64 arbel_sq_link(const struct arbel_wq *sq)
{
	return arbel_pair_get(arbel_wq_newest(sq));
}

static __always_inline void arbel_sq_ring_for(struct arbel_wq *sq, struct arbel_uar *uar, u32 count)
{
	for (; unlikely(count > ARBEL_SEND_DB_MAX_COUNT); count -= ARBEL_SEND_DB_MAX_COUNT)
		arbel_sq_doorbell(sq, uar, ARBEL_SEND_DB_MAX_COUNT, arbel_sq_link(sq));
	if (likely(count))
		arbel_sq_doorbell(sq, uar, count, arbel_sq_link(sq));
}

/* Rings for the held WRs whose numbers are before @end, if any are. */
static inline void arbel_sq_release(struct arbel_wq *sq, struct arbel_uar *uar, u32 end)
{
	s32 wanted = end - sq->head;
	u32 count = wanted > 0 ? arbel_min(wanted, sq->held) : 0;

	sq->held -= count;
	arbel_sq_ring_for(sq, uar, count);
}

#endif
