/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A shared receive queue.
 *
 * Its requests complete in any order, so the card follows a list: each slot that comes free is
 * linked behind the one that came free before. Software keeps the same order in an array of its
 * own. The last slot of the list is never posted, because its link is not yet known.
 *
 * Posters exclude each other, and so do those who free slots. The two meet only through release and
 * acquire, so one lock for each is enough, and one for both will do.
 */
#ifndef ARBEL_PATH_SRQ_H
#define ARBEL_PATH_SRQ_H

#include <arbel/path/recv.h>

struct arbel_srq_slot {
	u64 wr_id;
	u32 posted;
	/* A separate array, by position in the list: the slot at that position. */
	u32 order;
};

struct arbel_srq_ring {
	struct arbel_srq_slot *slots;
	struct arbel_mem mem;
	struct arbel_dbrec *dbrec;
	u32 shift, mask, max_sge;
	u32 head;		/* position of the next slot to post */
	u32 end;		/* position of the list's last slot */
	u32 last;		/* that slot */
};

static __always_inline struct arbel_wqe *arbel_srq_wqe(const struct arbel_srq_ring *srq, u32 slot)
{
	return arbel_mem_at(srq->mem, slot << srq->shift);
}

/* The PRM layouts reserve bit 0, but no driver is known to have run an SRQ without mthca's 1. */
static __always_inline u32 arbel_srq_link(const struct arbel_srq_ring *srq, u32 slot)
{
	return slot << srq->shift | 1;
}

/* @mem and @slots are zeroed. The caller labels @dbrec once the SRQ has its number. */
static inline void arbel_srq_init(struct arbel_srq_ring *srq, const struct arbel_wq_layout *layout,
				  struct arbel_mem mem, struct arbel_srq_slot *slots,
				  struct arbel_dbrec *dbrec)
{
	*srq = (struct arbel_srq_ring){
		.slots = slots,
		.mem = mem,
		.dbrec = dbrec,
		.shift = layout->shift,
		.mask = layout->size - 1,
		.max_sge = layout->max_sge,
		.end = layout->size - 1,
		.last = layout->size - 1,
	};
	for (u32 slot = 0; slot < layout->size; slot++) {
		slots[slot].order = slot;
		arbel_wqe_link(arbel_srq_wqe(srq, slot),
			       arbel_srq_link(srq, (slot + 1) & srq->mask));
		arbel_recv_preset(arbel_srq_wqe(srq, slot), srq->shift);
	}
}

/* Posts a chain, up to a request that is bad (-EINVAL) or does not fit (-ENOMEM). */
static __always_inline int arbel_srq_post(struct arbel_srq_ring *srq,
					  const struct arbel_recv_wr *wr,
					  const struct arbel_recv_wr **bad)
{
	const struct arbel_srq_ring ring = {
		.slots = srq->slots, .mem = srq->mem, .shift = srq->shift, .mask = srq->mask,
		.max_sge = srq->max_sge,
	};
	u32 head = srq->head, end = arbel_load_acquire(&srq->end);
	int err = 0;

	for (; wr; wr = wr->next, head++) {
		u32 slot = ring.slots[head & ring.mask].order;

		if (unlikely(head == end))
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
	arbel_record_wqes(srq->dbrec, head);
	return err;
}

/* Finds the slot of the WQE at @address, which is not trusted. False if it is not posted. */
static __always_inline bool arbel_srq_find(const struct arbel_srq_ring *srq, u32 address, u32 *slot)
{
	*slot = address >> srq->shift;
	return *slot <= srq->mask && arbel_load_acquire(&srq->slots[*slot].posted);
}

/* Puts a posted slot at the end of the list. Read its ID first. */
static __always_inline void arbel_srq_retire(struct arbel_srq_ring *srq, u32 slot)
{
	struct arbel_wqe *last = arbel_srq_wqe(srq, srq->last);
	u32 end = srq->end + 1, address = arbel_srq_link(srq, slot);
	struct arbel_srq_slot *slots = srq->slots;

	slots[end & srq->mask].order = slot;
	slots[slot].posted = 0;
	arbel_wqe_link(last, address);
	srq->last = slot;
	/* The link before the slot that holds it can be posted, and so read by the card. */
	arbel_store_release(&srq->end, end);
}

#endif
