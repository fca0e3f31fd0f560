/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the send and receive queues of every family share: a ring of any size, its counters, and
 * retiring WRs.
 *
 * Posters exclude each other by the queue's lock, and pollers by their CQ's. The two meet only in
 * head and tail. Each is written by one of them alone, with release, and so hands slots over.
 */
#ifndef ARBEL_PATH_WQ_H
#define ARBEL_PATH_WQ_H

#include <arbel/path/cq.h>

struct arbel_srq_ring;

/**
 * struct arbel_wq - a send queue or a receive queue
 * @wrid: the ID of each slot's WR
 * @cq: the CQ on which it completes
 * @srq: the SRQ that takes the place of a receive queue, which then has no slots; or NULL
 * @qpn: the QP's number, as CQEs give it
 * @base: the address of the first slot, as the card sees it
 * @head: counts the WRs that the card has been told of
 * @tail: counts the WRs that have been retired
 * @slot_mask: if @masked, turns a counter into its slot
 * @tail_slot: if not, the slot after the WR that was retired last, which may be @size
 * @size: the number of slots
 * @shift: log2 of the stride
 * @max_sge: SGEs in a WR
 * @owner: for arbel_wc_set_qp()
 * @mem: the QP's buffer
 * @dbrec: the doorbell record, in a family that has them
 * @uar: in one that has none, the page of a receive queue's doorbell; NULL keeps it from ringing
 * @opening: in that family, the Next segment for a send queue's next doorbell, until it rings
 * @held: send WQEs that have been built after @head, and not yet rung for
 * @first_units: the size of the first receive WQE, if it was posted with no @uar
 * @max_inline: bytes of inline data in a WR
 * @head_slot: the slot of WR number @head, in a family whose rings may have any size
 * @send: whether it is a send queue
 * @masked: whether its family's rings are powers of two
 *
 * The members before @owner are all that polling usually needs, and take 48 bytes.
 */
struct arbel_wq {
	u64 *wrid;
	struct arbel_cq_ring *cq;
	struct arbel_srq_ring *srq;
	u32 qpn, base;
	u32 head, tail;
	union {
		u32 slot_mask;
		u32 tail_slot;
	};
	u16 size;
	u8 shift, max_sge;
	void *owner;
	struct arbel_mem mem;
	union {
		struct arbel_dbrec *dbrec;
		struct arbel_uar *uar;
		__aligned_be64 opening;
	};
	union {
		u16 held;
		u16 first_units;
	};
	u16 max_inline, head_slot;
	bool send, masked;
};

/**
 * struct arbel_queues - a QP's queues
 * @rq: the receive queue
 * @sq: the send queue
 * @wq: both, by a CQE's send bit
 *
 * If this starts a cache line, what a poller reads of each queue lies in one.
 */
struct arbel_queues {
	union {
		struct {
			struct arbel_wq rq, sq;
		};
		struct arbel_wq wq[2];
	};
};

/**
 * struct arbel_wq_setup - what a new queue is given; see &struct arbel_wq
 * @mem: zeroed, and shared by both queues
 * @wrid: room for an ID in each slot
 * @dbrec: the doorbell record, in a family that has them
 * @uar: the doorbell page, in one that has none
 * @cq: the CQ
 * @owner: the QP
 * @qpn: its number
 */
struct arbel_wq_setup {
	struct arbel_mem mem;
	u64 *wrid;
	struct arbel_dbrec *dbrec;
	struct arbel_uar *uar;
	struct arbel_cq_ring *cq;
	void *owner;
	u32 qpn;
};

static inline void arbel_wq_init(struct arbel_wq *wq, const struct arbel_wq_layout *layout,
				 const struct arbel_wq_setup *setup, bool send)
{
	*wq = (struct arbel_wq){
		.wrid = setup->wrid,
		.cq = setup->cq,
		.qpn = setup->qpn,
		.base = layout->base,
		.size = layout->size,
		.shift = layout->shift,
		.send = send,
		.max_sge = layout->max_sge,
		.owner = setup->owner,
		.mem = setup->mem,
		.max_inline = layout->max_inline,
	};
}

/* The common part of arbel_wq_reset(). */
static inline void arbel_wq_forget(struct arbel_wq *wq)
{
	wq->held = 0;
	wq->tail = 0;
}

static __always_inline u32 arbel_wq_slot_address(const struct arbel_wq *wq, u32 slot)
{
	return wq->base + (slot << wq->shift);
}

static __always_inline void arbel_wqe_link(struct arbel_wqe *wqe, u32 address)
{
	*arbel_word(wqe, ARBEL_WQE_NEXT_ADDRESS) = cpu_to_be32(address);
}

/* The free slots from that for WR number @counter on. For posters. */
static __always_inline u32 arbel_wq_room(const struct arbel_wq *wq, u32 counter)
{
	return arbel_load_acquire(&wq->tail) + wq->size - counter;
}

static __always_inline bool arbel_wq_full(const struct arbel_wq *wq, u32 counter)
{
	return !arbel_wq_room(wq, counter);
}

/* WRs posted and not retired. Without the CQ's lock it may count some that just were. */
static __always_inline u32 arbel_wq_outstanding(const struct arbel_wq *wq)
{
	u32 tail = arbel_load_acquire(&wq->tail);

	return arbel_load_acquire(&wq->head) - tail;
}

/*
 * The slot of the oldest WR that is outstanding. For pollers. Here and below, @masked is the
 * queue's, which a family's code knows when it is compiled.
 */
static __always_inline u32 arbel_wq_oldest_as(const struct arbel_wq *wq, bool masked)
{
	if (masked)
		return wq->tail & wq->slot_mask;
	return wq->tail_slot == wq->size ? 0 : wq->tail_slot;
}

static inline u32 arbel_wq_oldest(const struct arbel_wq *wq)
{
	return arbel_wq_oldest_as(wq, wq->masked);
}

/**
 * arbel_wq_find() - find the WR whose WQE is at an address
 * @wq: the queue
 * @address: from a CQE, and not trusted
 * @slot: gets the WR's slot
 * @older: gets the number of outstanding WRs that were posted before it
 * @masked: as for arbel_wq_oldest_as()
 *
 * Context: the CQ's lock is held.
 * Return: false if no outstanding WR is there.
 */
static __always_inline bool arbel_wq_find(const struct arbel_wq *wq, u32 address, u32 *slot,
					  u32 *older, bool masked)
{
	u32 distance;

	*slot = (address - wq->base) >> wq->shift;
	if (unlikely(*slot >= wq->size))
		return false;
	/* With many QPs, a branch on the wrap would often be mispredicted. */
	distance = *slot - (masked ? wq->tail : wq->tail_slot);
	*older = masked ? distance & wq->slot_mask : arbel_min(distance, distance + wq->size);
	return likely(*older < arbel_load_acquire(&wq->head) - wq->tail);
}

/**
 * arbel_wq_retire() - retire a WR, and the unsignalled ones before it
 * @wq: the queue
 * @slot: the WR's slot
 * @older: how many are before it
 * @masked: as for arbel_wq_oldest_as()
 *
 * Context: the CQ's lock is held. Posters may reuse the slots at once, so read them first.
 */
static __always_inline void arbel_wq_retire(struct arbel_wq *wq, u32 slot, u32 older, bool masked)
{
	u32 tail = wq->tail + older + 1;

	if (!masked)
		wq->tail_slot = slot + 1;
	arbel_store_release(&wq->tail, tail);
}

/**
 * arbel_wq_flush() - complete outstanding WRs as flushed, oldest first, where the card will not
 * @wq: the queue
 * @budget: the room in @wc
 * @wc: gets the completions
 *
 * Context: the CQ's lock is held.
 * Return: the number of completions.
 */
static inline int arbel_wq_flush(struct arbel_wq *wq, int budget, struct arbel_wc *wc)
{
	int done;

	for (done = 0; done < budget && arbel_wq_outstanding(wq); done++) {
		wc[done] = (struct arbel_wc){
			.wr_id = wq->wrid[arbel_wq_oldest(wq)],
			.status = ARBEL_VERBS(WC_WR_FLUSH_ERR),
		};
		arbel_wc_set_qp(&wc[done], wq->owner, wq->qpn);
		arbel_wq_retire(wq, arbel_wq_oldest(wq), 0, wq->masked);
	}
	return done;
}

#endif
