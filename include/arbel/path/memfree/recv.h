/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting to a receive queue or an SRQ. Each has a doorbell record, and no doorbell. */
#ifndef ARBEL_PATH_MEMFREE_RECV_H
#define ARBEL_PATH_MEMFREE_RECV_H

#include <arbel/hw/memfree/wqe.h>
#include <arbel/path/memfree/wq.h>
#include <arbel/path/segment.h>
#include <arbel/path/srq.h>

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

static inline void arbel_rq_init(struct arbel_wq *rq, const struct arbel_wq_layout *layout,
				 const struct arbel_wq_setup *setup)
{
	arbel_wq_init(rq, layout, setup, false);
	arbel_wq_prepare(rq);
	for (u32 slot = 0; slot < rq->size; slot++) {
		struct arbel_wqe *wqe = arbel_wq_wqe(rq, slot);

		/* As mthca does, give the size of the longest list. */
		arbel_set(wqe, ARBEL_WQE_NEXT_UNITS, 1 + rq->max_sge);
		arbel_recv_preset(wqe, rq->shift);
	}
}

/**
 * arbel_rq_post() - post a chain of WRs to a receive queue
 * @rq: the queue
 * @wr: the chain
 * @bad: gets the first WR that was not posted, if there is one
 *
 * Context: the queue's lock is held.
 * Return: 0, -EINVAL for a bad WR, or -ENOMEM for one that does not fit.
 */
static __always_inline int arbel_rq_post(struct arbel_wq *rq, const struct arbel_recv_wr *wr,
					 const struct arbel_recv_wr **bad)
{
	const struct arbel_wq ring = {
		.wrid = rq->wrid, .base = rq->base, .shift = rq->shift, .size = rq->size,
		.mem = rq->mem, .max_sge = rq->max_sge,
	};
	u32 head = rq->head;
	int err = 0;

	/* A copy stays in registers, where any store to a WQE might be thought to change *@rq. */
	for (; wr; wr = wr->next, head++) {
		if (unlikely(arbel_wq_full(rq, head)))
			err = -ENOMEM;
		else if (unlikely(!arbel_recv_build(arbel_wq_wqe(&ring, head), wr, ring.max_sge)))
			err = -EINVAL;
		if (unlikely(err)) {
			*bad = wr;
			break;
		}
		ring.wrid[arbel_wq_index(&ring, head)] = wr->wr_id;
	}
	arbel_wq_publish(rq, head);
	return err;
}

/* @mem and @slots are zeroed. The caller labels @dbrec once the SRQ has its number. */
static inline void arbel_srq_init(struct arbel_srq_ring *srq, const struct arbel_wq_layout *layout,
				  struct arbel_mem mem, struct arbel_srq_slot *slots,
				  struct arbel_dbrec *dbrec)
{
	arbel_srq_init_list(srq, layout, mem, slots);
	srq->dbrec = dbrec;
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
 * Return: as arbel_rq_post().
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
	srq->head = head;
	srq->first = first;
	arbel_record_wqes(srq->dbrec, head);
	return err;
}

#endif
