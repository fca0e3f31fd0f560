/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting to an SRQ, and scatter lists that end with a sentinel. */
#ifndef ARBEL_PATH_RECV_H
#define ARBEL_PATH_RECV_H

#include <arbel/path/segment.h>
#include <arbel/path/srq.h>

/*
 * Each family defines this, as slots.h explains. It gives the card the WRs that have been built,
 * and sets the SRQ's members @head and @first.
 */
static __always_inline void arbel_srq_publish(struct arbel_srq_ring *srq, u32 head, u32 first);

static __always_inline void arbel_put_end_of_list(void *seg)
{
	arbel_put_buffer(seg, 0, 0, ARBEL_KEY_END_OF_LIST);
}

/* Makes every data segment of a receive WQE end the scatter list. */
static inline void arbel_recv_preset(struct arbel_wqe *wqe, u32 shift)
{
	for (u32 offset = sizeof(*wqe); offset < 1U << shift; offset += ARBEL_WQE_UNIT)
		arbel_put_end_of_list((u8 *)wqe + offset);
}

/* Builds a WR of one SGE, unless that is empty or too long. Any WQE has room for three. */
static __always_inline bool arbel_recv_build_one(struct arbel_wqe *wqe, const struct arbel_sge *sge)
{
	if (unlikely(!arbel_length_fits(sge->length)))
		return false;
	arbel_put_end_of_list(arbel_put_buffer(wqe + 1, sge->addr, sge->length, sge->lkey));
	return true;
}

/* Returns false for a bad WR. The presets end a list of @max_sge. */
static __always_inline bool arbel_recv_build(struct arbel_wqe *wqe, const struct arbel_recv_wr *wr,
					     u32 max_sge)
{
	struct arbel_data *first = (struct arbel_data *)(wqe + 1);
	const struct arbel_sge *sge = wr->sg_list;
	struct arbel_data *end;

	if (likely(wr->num_sge == 1) && likely(max_sge) && likely(arbel_recv_build_one(wqe, sge)))
		return true;
	end = arbel_put_sges(first, sge, wr->num_sge, max_sge);
	if (unlikely(!end))
		return false;
	if (end < first + max_sge)
		arbel_put_end_of_list(end);
	return true;
}

/* The common part of arbel_srq_init(). @mem and @slots are zeroed. */
static inline void arbel_srq_prepare(struct arbel_srq_ring *srq,
				     const struct arbel_wq_layout *layout, struct arbel_mem mem,
				     struct arbel_srq_slot *slots)
{
	arbel_srq_init_list(srq, layout, mem, slots);
	for (u32 slot = 0; slot < srq->size; slot++)
		arbel_recv_preset(arbel_srq_wqe(srq, slot), srq->shift);
}

/**
 * arbel_srq_post() - post a chain of WRs to an SRQ
 * @srq: the SRQ
 * @wr: the chain
 * @bad: gets the first WR that was not posted, if there is one
 *
 * Context: the posters' lock is held.
 * Return: 0, -EINVAL for a bad WR, or -ENOMEM for one that does not fit.
 */
static __always_inline int arbel_srq_post(struct arbel_srq_ring *srq,
					  const struct arbel_recv_wr *wr,
					  const struct arbel_recv_wr **bad)
{
	const struct arbel_srq_ring ring = {
		.slots = srq->slots, .mem = srq->mem, .shift = srq->shift, .size = srq->size,
		.max_sge = srq->max_sge,
	};
	u32 head = srq->head, first = srq->first, end = arbel_load_acquire(&srq->end);
	int err = 0;

	for (; wr; wr = wr->next, head++, first = arbel_srq_after(&ring, first)) {
		u32 slot = ring.slots[first].order;

		if (unlikely(first == end))
			err = -ENOMEM;
		else if (unlikely(!arbel_recv_build(arbel_srq_wqe(&ring, slot), wr, ring.max_sge)))
			err = -EINVAL;
		if (unlikely(err)) {
			*bad = wr;
			break;
		}
		ring.slots[slot].wr_id = wr->wr_id;
		arbel_store_release(&ring.slots[slot].posted, 1);
	}
	arbel_srq_publish(srq, head, first);
	return err;
}

#endif
