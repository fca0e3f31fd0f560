/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Posting to a send queue in Tavor mode. The card follows the links of a batch until one has DBD or
 * no size, so a doorbell needs no count.
 *
 * The card may be reading the newest WQE's link at any moment, and a link cannot be withdrawn. So
 * the one that leads into a batch waits in &arbel_wq.opening, and is written just before the
 * doorbell, as by Mellanox's own driver. Until then the card cannot reach any WQE of the batch.
 */
#ifndef ARBEL_PATH_TAVOR_SEND_H
#define ARBEL_PATH_TAVOR_SEND_H

#include <arbel/path/send_fast.h>
#include <arbel/path/tavor/wq.h>

static inline void arbel_sq_init(struct arbel_wq *sq, const struct arbel_wq_layout *layout,
				 const struct arbel_wq_setup *setup)
{
	arbel_wq_init(sq, layout, setup, true);
}

static __always_inline void *arbel_sq_before(struct arbel_wq *sq, u32 next)
{
	return next == sq->head ? (void *)&sq->opening : arbel_wq_wqe(sq, next - 1);
}

static __always_inline u32 arbel_next_flags(void)
{
	return 0;
}

static __always_inline void arbel_wqe_end_chain(void *wqe)
{
	arbel_pair_set(wqe, 0);
}

static __always_inline void arbel_sq_link_and_ring(struct arbel_wq *sq, struct arbel_uar *uar,
						   u32 count, void *newest, u64 link)
{
	u32 fence = arbel_prep(ARBEL_SEND_DB_FENCE, arbel_extract(ARBEL_WQE_NEXT_FENCE, link));
	u64 doorbell = (link & ~(u64)arbel_mask(ARBEL_WQE_NEXT_FENCE)) |
		       arbel_pair(fence, arbel_prep(ARBEL_SEND_DB_QPN, sq->qpn));

	/* A batch that fills the ring ends in its predecessor's slot, and must end the chain. */
	if (unlikely(count == sq->size))
		newest = &sq->opening;
	arbel_wq_advance(sq, sq->head + count);
	arbel_wqe_set_next(newest, link | arbel_mask(ARBEL_WQE_NEXT_DBD));
	arbel_ring_doorbell(uar, ARBEL_UAR_SEND_DOORBELL, doorbell);
}

static __always_inline void arbel_sq_doorbell(struct arbel_wq *sq, struct arbel_uar *uar, u32 count,
					      u64 link)
{
	arbel_sq_link_and_ring(sq, uar, count, arbel_wq_newest(sq), link);
}

static __always_inline void arbel_sq_ring_one(struct arbel_wq *sq, struct arbel_uar *uar,
					      void *newest, u64 link)
{
	arbel_sq_link_and_ring(sq, uar, 1, newest, link);
}

static __always_inline void arbel_sq_ring_for(struct arbel_wq *sq, struct arbel_uar *uar, u32 count)
{
	if (likely(count))
		arbel_sq_doorbell(sq, uar, count, be64_to_cpu(sq->opening));
}

#endif
