/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting to an SRQ, and scatter lists that end with a sentinel. */
#ifndef ARBEL_PATH_RECV_H
#define ARBEL_PATH_RECV_H

#include <arbel/path/segment.h>
#include <arbel/path/srq.h>

/* Each family defines these, as slots.h explains. */

/* The key that ends a scatter list. */
static __always_inline u32 arbel_sentinel_key(void);
/* Marks an SRQ's WQE, which has just been filled, as if another will follow it. */
static __always_inline void arbel_srq_mark(struct arbel_wqe *wqe);
/* Gives the card @count WQEs, from the one at @address to @newest, and sets the member @first. */
static __always_inline void arbel_srq_publish(struct arbel_srq_ring *srq, u32 count, u32 address,
					      struct arbel_wqe *newest, u32 first);

/* Whether a chain is one WR with one SGE, which is what most programs post. */
static __always_inline bool arbel_recv_is_single(const struct arbel_recv_wr *wr)
{
	return likely(wr) && likely(!wr->next) && likely(wr->num_sge == 1);
}

static __always_inline void arbel_put_end_of_list(void *seg)
{
	arbel_pair_set(seg, arbel_pair(0, arbel_sentinel_key()));
	arbel_set64(seg, ARBEL_DATA_ADDRESS, 0);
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

	if (likely(wr->num_sge == 1) && likely(max_sge) && likely(arbel_length_fits(sge->length))) {
		arbel_put_sge(first, sge);
		arbel_put_end_of_list(first + 1);
		return true;
	}
	end = arbel_put_sges(first, sge, wr->num_sge, max_sge);
	if (unlikely(!end))
		return false;
	if (end < first + max_sge)
		arbel_put_end_of_list(end);
	return true;
}

/* @mem and @slots are zeroed. The family's arbel_srq_start() follows, once there is a number. */
static inline void arbel_srq_init(struct arbel_srq_ring *srq, const struct arbel_wq_layout *layout,
				  struct arbel_mem mem, struct arbel_srq_slot *slots)
{
	arbel_srq_init_list(srq, layout, mem, slots);
	for (u32 slot = 0; slot < srq->size; slot++)
		arbel_recv_preset(arbel_srq_wqe(srq, slot), srq->shift);
}

/* The address of the WQE at @position in the free list. */
static __always_inline u32 arbel_srq_address_at(const struct arbel_srq_ring *srq, u32 position)
{
	return srq->slots[position].order << srq->shift;
}

static __always_inline void arbel_srq_add(struct arbel_srq_slot *slot, u64 wr_id)
{
	slot->wr_id = wr_id;
	arbel_store_release(&slot->posted, 1);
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
	u32 count = 0, first = srq->first, end = arbel_load_acquire(&srq->end);

	for (; wr && likely(first != end); wr = wr->next, count++) {
		u32 slot = ring.slots[first].order;
		struct arbel_wqe *wqe = arbel_srq_wqe(&ring, slot);

		if (unlikely(!arbel_recv_build(wqe, wr, ring.max_sge)))
			break;
		arbel_srq_mark(wqe);
		arbel_srq_add(&ring.slots[slot], wr->wr_id);
		first = arbel_srq_after(&ring, first);
	}
	if (likely(count)) {
		u32 newest = arbel_srq_address_at(&ring, (first ?: ring.size) - 1);

		arbel_srq_publish(srq, count, arbel_srq_address_at(&ring, srq->first),
				  arbel_mem_at(ring.mem, newest), first);
	}
	if (likely(!wr))
		return 0;
	*bad = wr;
	return first == end ? -ENOMEM : -EINVAL;
}

/* Posts a single WR, under the posters' lock. False posts nothing: it needs arbel_srq_post(). */
static __always_inline bool arbel_srq_post_single(struct arbel_srq_ring *srq,
						  const struct arbel_recv_wr *wr)
{
	const u32 first = srq->first, next = arbel_srq_after(srq, first);
	struct arbel_srq_slot *slot = &srq->slots[srq->slots[first].order];
	const u32 address = arbel_srq_address_at(srq, first);
	struct arbel_wqe *wqe = arbel_mem_at(srq->mem, address);

	if (unlikely(first == arbel_load_acquire(&srq->end)) || unlikely(!srq->max_sge) ||
	    unlikely(!arbel_recv_build_one(wqe, wr->sg_list)))
		return false;
	arbel_srq_add(slot, wr->wr_id);
	arbel_srq_publish(srq, 1, address, wqe, next);
	return true;
}

#endif
