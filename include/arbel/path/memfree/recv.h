/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting to a receive queue or an SRQ. Each has a doorbell record, and no doorbell. */
#ifndef ARBEL_PATH_MEMFREE_RECV_H
#define ARBEL_PATH_MEMFREE_RECV_H

#include <arbel/hw/memfree/wqe.h>
#include <arbel/path/memfree/wq.h>
#include <arbel/path/recv.h>

static __always_inline u32 arbel_sentinel_key(void)
{
	return ARBEL_KEY_END_OF_LIST;
}

static inline void arbel_rq_init(struct arbel_wq *rq, const struct arbel_wq_layout *layout,
				 const struct arbel_wq_setup *setup)
{
	arbel_wq_init(rq, layout, setup, false);
	arbel_wq_prepare(rq, setup->dbrec);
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
	const u32 end = arbel_wq_room(rq, 0);
	/* A copy stays in registers, where any store to a WQE might be thought to change *@rq. */
	const struct arbel_wq ring = {
		.wrid = rq->wrid, .shift = rq->shift, .mem = rq->mem, .slot_mask = rq->slot_mask,
		.max_sge = rq->max_sge,
	};
	u32 head = rq->head;

	for (; wr && likely(head != end); wr = wr->next, head++) {
		ring.wrid[arbel_wq_index(&ring, head)] = wr->wr_id;
		if (unlikely(!arbel_recv_build(arbel_wq_wqe(&ring, head), wr, ring.max_sge)))
			break;
	}
	arbel_wq_publish(rq, head);
	if (likely(!wr))
		return 0;
	*bad = wr;
	return head == end ? -ENOMEM : -EINVAL;
}

/* Posts a WR of one SGE, under the queue's lock. False posts nothing: it needs arbel_rq_post(). */
static __always_inline bool arbel_rq_post_single(struct arbel_wq *rq,
						 const struct arbel_recv_wr *wr)
{
	u32 head = rq->head;
	void *wqe;

	if (unlikely(arbel_wq_full(rq, head)))
		return false;
	wqe = arbel_mem_at(rq->mem, arbel_wq_index(rq, head) << rq->shift);
	rq->wrid[arbel_wq_index(rq, head)] = wr->wr_id;
	if (unlikely(!arbel_recv_build_one(wqe, wr->sg_list)))
		return false;
	arbel_wq_publish(rq, head + 1);
	return true;
}

static inline void arbel_srq_start(struct arbel_srq_ring *srq, u32 srqn, struct arbel_dbrec *dbrec)
{
	arbel_dbrec_init(dbrec, ARBEL_DBREC_SRQ, srqn);
	srq->dbrec = dbrec;
}

static __always_inline void arbel_srq_mark(struct arbel_wqe *wqe)
{
}

static __always_inline void arbel_srq_publish(struct arbel_srq_ring *srq, u32 count, u32 address,
					      struct arbel_wqe *newest, u32 first)
{
	srq->head += count;
	srq->first = first;
	arbel_record_wqes(srq->dbrec, srq->head);
}

#endif
