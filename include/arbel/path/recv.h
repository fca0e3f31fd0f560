/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting to a receive queue. Its ring is linked once, and it has a record but no doorbell. */
#ifndef ARBEL_PATH_RECV_H
#define ARBEL_PATH_RECV_H

#include <arbel/path/segment.h>
#include <arbel/path/wq.h>

static __always_inline void arbel_put_end_of_list(void *seg)
{
	arbel_put_pointer(seg, 0, 0, ARBEL_KEY_END_OF_LIST);
}

/* Makes every place for a pointer in a receive's slot end the list. */
static inline void arbel_recv_preset(struct arbel_wqe *wqe, u32 shift)
{
	for (u32 offset = sizeof(*wqe); offset < 1U << shift; offset += ARBEL_WQE_UNIT)
		arbel_put_end_of_list((u8 *)wqe + offset);
}

/* Builds a request of one buffer, unless that is empty or too long. Any slot has room for three. */
static __always_inline bool arbel_recv_build_one(struct arbel_wqe *wqe, const struct arbel_sge *sge)
{
	if (unlikely(!arbel_length_fits(sge->length)))
		return false;
	arbel_put_end_of_list(arbel_put_pointer(wqe + 1, sge->addr, sge->length, sge->lkey));
	return true;
}

/* Returns false for a bad request. The presets end a list of @max_sge. */
static __always_inline bool arbel_recv_build(struct arbel_wqe *wqe, const struct arbel_recv_wr *wr,
					     u32 max_sge)
{
	struct arbel_data *first = (struct arbel_data *)(wqe + 1);
	const struct arbel_sge *sge = wr->sg_list;
	struct arbel_data *end;

	if (likely(wr->num_sge == 1) && likely(max_sge) && likely(arbel_recv_build_one(wqe, sge)))
		return true;
	end = arbel_put_list(first, sge, wr->num_sge, max_sge);
	if (unlikely(!end))
		return false;
	if (end < first + max_sge)
		arbel_put_end_of_list(end);
	return true;
}

static inline void arbel_rq_init(struct arbel_wq *rq, const struct arbel_wq_layout *layout,
				 const struct arbel_wq_setup *setup)
{
	arbel_wq_init(rq, layout, setup, ARBEL_DBREC_RQ);
	for (u32 slot = 0; slot < rq->size; slot++) {
		struct arbel_wqe *wqe = arbel_wq_wqe(rq, slot);

		/* As mthca does, give the size of the longest list. */
		arbel_set(wqe, ARBEL_WQE_NEXT_UNITS, 1 + rq->max_sge);
		arbel_recv_preset(wqe, rq->shift);
	}
}

/* Posts a chain, up to a request that is bad (-EINVAL) or does not fit (-ENOMEM). */
static __always_inline int arbel_rq_post(struct arbel_wq *rq, const struct arbel_recv_wr *wr,
					 const struct arbel_recv_wr **bad)
{
	const struct arbel_wq ring = {
		.wrid = rq->wrid, .base = rq->base, .shift = rq->shift, .mask = rq->mask,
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
		ring.wrid[head & ring.mask] = wr->wr_id;
	}
	arbel_wq_publish(rq, head);
	return err;
}

#endif
