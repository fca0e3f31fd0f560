/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The free list of a shared receive queue, which may have any size.
 *
 * An SRQ's WRs complete in any order, so the card follows a list: each WQE that comes free is
 * linked behind the one that came free before. Software keeps the same order in a ring of its own.
 * The last WQE of the list is never posted, because its link is not yet known.
 *
 * Posters exclude each other, and so do those who free WQEs. The two meet only through release and
 * acquire, so one lock for each is enough, and one for both will do.
 */
#ifndef ARBEL_PATH_SRQ_H
#define ARBEL_PATH_SRQ_H

#include <arbel/path/wq.h>

/**
 * struct arbel_srq_slot - what software keeps for each slot of an SRQ
 * @wr_id: the ID of its WR
 * @posted: whether that WR is outstanding
 * @order: a separate array, by position in the free list: the slot at that position
 */
struct arbel_srq_slot {
	u64 wr_id;
	u32 posted;
	u32 order;
};

/**
 * struct arbel_srq_ring - an SRQ
 * @slots: one for each slot
 * @mem: the WQEs
 * @dbrec: the doorbell record, in a family that has them
 * @uar: the doorbell page, in one that has none
 * @shift: log2 of the stride
 * @size: the number of slots
 * @max_sge: SGEs in a WR
 * @head: counts the WRs that have been posted, for the doorbell record
 * @first: the position of the next slot to post
 * @end: the position of the free list's last slot
 * @last: the address of that slot
 * @srqn: the number that doorbells give it
 * @newest: the WQE that was posted last, in a family that marks links as it posts
 */
struct arbel_srq_ring {
	struct arbel_srq_slot *slots;
	struct arbel_mem mem;
	union {
		struct arbel_dbrec *dbrec;
		struct arbel_uar *uar;
	};
	u32 shift, size, max_sge;
	u32 head, first, end, last;
	u32 srqn;
	struct arbel_wqe *newest;
};

static __always_inline struct arbel_wqe *arbel_srq_wqe(const struct arbel_srq_ring *srq, u32 slot)
{
	return arbel_mem_at(srq->mem, slot << srq->shift);
}

static __always_inline u32 arbel_srq_after(const struct arbel_srq_ring *srq, u32 position)
{
	return unlikely(position + 1 == srq->size) ? 0 : position + 1;
}

/* The PRM layouts reserve bit 0, but no driver is known to have run an SRQ without mthca's 1. */
static __always_inline u32 arbel_srq_link(const struct arbel_srq_ring *srq, u32 slot)
{
	return (slot << srq->shift) + 1;
}

/* Makes an SRQ whose slots are all free. @mem and @slots are zeroed. */
static inline void arbel_srq_init_list(struct arbel_srq_ring *srq,
				       const struct arbel_wq_layout *layout, struct arbel_mem mem,
				       struct arbel_srq_slot *slots)
{
	*srq = (struct arbel_srq_ring){
		.slots = slots,
		.mem = mem,
		.shift = layout->shift,
		.size = layout->size,
		.max_sge = layout->max_sge,
		.end = layout->size - 1,
		.last = (layout->size - 1) << layout->shift,
	};
	for (u32 slot = 0; slot < layout->size; slot++) {
		slots[slot].order = slot;
		arbel_wqe_link(arbel_srq_wqe(srq, slot),
			       arbel_srq_link(srq, arbel_srq_after(srq, slot)));
	}
}

/* Finds the slot of the WQE at @address, which is not trusted. False if it is not posted. */
static __always_inline bool arbel_srq_find(const struct arbel_srq_ring *srq, u32 address, u32 *slot)
{
	*slot = address >> srq->shift;
	return likely(*slot < srq->size) && likely(arbel_load_acquire(&srq->slots[*slot].posted));
}

/* The part of an SRQ that freeing needs. Such a copy can stay in registers. */
static __always_inline struct arbel_srq_ring arbel_srq_open(const struct arbel_srq_ring *srq)
{
	return (struct arbel_srq_ring){
		.slots = srq->slots, .mem = srq->mem, .shift = srq->shift, .size = srq->size,
		.end = srq->end, .last = srq->last,
	};
}

/* Puts a posted slot, whose ID has been read, at the end of that copy's free list. */
static __always_inline void arbel_srq_append(struct arbel_srq_ring *copy, u32 slot)
{
	copy->end = arbel_srq_after(copy, copy->end);
	copy->slots[slot].posted = 0;
	copy->slots[copy->end].order = slot;
	arbel_wqe_link(arbel_mem_at(copy->mem, copy->last), arbel_srq_link(copy, slot));
	copy->last = slot << copy->shift;
}

/* Gives posters what was appended. */
static __always_inline void arbel_srq_close(struct arbel_srq_ring *srq,
					    const struct arbel_srq_ring *copy)
{
	srq->last = copy->last;
	/* The link before the WQE that holds it can be posted, and so read by the card. */
	arbel_store_release(&srq->end, copy->end);
}

/**
 * arbel_srq_retire() - put a posted slot at the end of the free list
 * @srq: the SRQ
 * @slot: the slot, whose ID has been read
 *
 * Context: &arbel_poll_ops.lock_srq is held, as it is from arbel_srq_open() to arbel_srq_close().
 */
static __always_inline void arbel_srq_retire(struct arbel_srq_ring *srq, u32 slot)
{
	struct arbel_srq_ring copy = arbel_srq_open(srq);

	arbel_srq_append(&copy, slot);
	arbel_srq_close(srq, &copy);
}

#endif
