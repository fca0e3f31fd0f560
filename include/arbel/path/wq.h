/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What send and receive queues share: the ring, its counters, and retiring requests.
 *
 * Posters exclude each other, and so do pollers, by their CQ's lock. The two meet only in head and
 * tail. Each is written by one side alone, with release, and so hands slots to the other.
 */
#ifndef ARBEL_PATH_WQ_H
#define ARBEL_PATH_WQ_H

#include <arbel/hw/doorbell.h>
#include <arbel/path/layout.h>

struct arbel_cq_ring;
struct arbel_srq_ring;

struct arbel_wq {
	u64 *wrid;			/* each slot's work request ID */
	const struct arbel_cq_ring *cq;
	u32 qpn;
	u32 base, mask;
	u8 shift;
	bool send;
	u32 head;			/* requests that the card has been told of */
	u32 tail;			/* requests retired */
	void *owner;			/* for arbel_wc_set_qp() */
	struct arbel_mem mem;
	struct arbel_dbrec *dbrec;
	u32 size;
	u32 held;			/* sends built after head, not yet rung for */
	u32 max_sge, max_inline;
};

/* What a poller reads of each queue lies in one cache line, if this starts one. */
struct arbel_queues {
	struct arbel_srq_ring *srq;	/* if there is one, rq stays empty */
	union {
		struct {
			struct arbel_wq rq, sq;
		};
		struct arbel_wq wq[2];	/* by a CQE's send bit */
	};
};

/* The SRQ whose requests complete on @wq, if there is one. */
static __always_inline struct arbel_srq_ring *arbel_wq_srq(const struct arbel_wq *wq)
{
	const void *queues = (const u8 *)wq - offsetof(struct arbel_queues, rq);

	return wq->send ? NULL : ((const struct arbel_queues *)queues)->srq;
}

struct arbel_wq_setup {
	struct arbel_mem mem;		/* zeroed, and shared by both queues */
	u64 *wrid;			/* an entry for each slot */
	struct arbel_dbrec *dbrec;
	const struct arbel_cq_ring *cq;
	void *owner;
	u32 qpn;			/* as CQEs give it */
};

/* The address, as the card sees it, of the slot for request number @counter. */
static __always_inline u32 arbel_wq_address(const struct arbel_wq *wq, u32 counter)
{
	return wq->base + ((counter & wq->mask) << wq->shift);
}

static __always_inline void *arbel_wq_wqe(const struct arbel_wq *wq, u32 counter)
{
	return arbel_mem_at(wq->mem, arbel_wq_address(wq, counter));
}

static __always_inline void arbel_wqe_link(struct arbel_wqe *wqe, u32 address)
{
	*arbel_word(wqe, ARBEL_WQE_NEXT_ADDRESS) = cpu_to_be32(address);
}

static inline void arbel_wq_init(struct arbel_wq *wq, const struct arbel_wq_layout *layout,
				 const struct arbel_wq_setup *setup, enum arbel_dbrec_type type)
{
	*wq = (struct arbel_wq){
		.wrid = setup->wrid,
		.cq = setup->cq,
		.qpn = setup->qpn,
		.base = layout->base,
		.shift = layout->shift,
		.send = type == ARBEL_DBREC_SQ,
		.mask = layout->size ? layout->size - 1 : 0,
		.owner = setup->owner,
		.mem = setup->mem,
		.dbrec = setup->dbrec,
		.size = layout->size,
		.max_sge = layout->max_sge,
		.max_inline = layout->max_inline,
	};
	for (u32 slot = 0; slot < wq->size; slot++)
		arbel_wqe_link(arbel_wq_wqe(wq, slot), arbel_wq_address(wq, slot + 1));
	arbel_dbrec_init(wq->dbrec, type, wq->qpn);
}

/* Tells the card how many WQEs there have been in all. */
static __always_inline void arbel_record_wqes(struct arbel_dbrec *rec, u32 counter)
{
	/* The WQEs before their count, or the card could fetch one half written. */
	arbel_dma_release();
	arbel_dma_store32(rec->word, arbel_prep(ARBEL_DBREC_WQE_COUNTER, counter));
}

static __always_inline void arbel_wq_publish(struct arbel_wq *wq, u32 head)
{
	arbel_store_release(&wq->head, head);
	arbel_record_wqes(wq->dbrec, head);
}

/* For a QP in reset whose CQ has been cleaned. Exclude both posters and pollers. */
static inline void arbel_wq_reset(struct arbel_wq *wq)
{
	wq->held = 0;
	wq->tail = 0;
	arbel_wq_publish(wq, 0);
}

/* The free slots from that for request number @counter on. For posters. */
static __always_inline u32 arbel_wq_room(const struct arbel_wq *wq, u32 counter)
{
	return arbel_load_acquire(&wq->tail) + wq->size - counter;
}

static __always_inline bool arbel_wq_full(const struct arbel_wq *wq, u32 counter)
{
	return !arbel_wq_room(wq, counter);
}

/* Requests posted and not retired. Without the CQ's lock it may count some that just were. */
static __always_inline u32 arbel_wq_outstanding(const struct arbel_wq *wq)
{
	u32 tail = arbel_load_acquire(&wq->tail);

	return arbel_load_acquire(&wq->head) - tail;
}

/* How many requests, up to @most, are outstanding from the oldest to the end of the ring. */
static __always_inline u32 arbel_wq_span(const struct arbel_wq *wq, u32 most)
{
	u32 head = arbel_load_acquire(&wq->head);

	return arbel_min(arbel_min(most, head - wq->tail), (~wq->tail & wq->mask) + 1);
}

struct arbel_request {
	u32 slot, number;
};

/* Finds the request whose WQE is at @address, which is not trusted. False if not outstanding. */
static __always_inline bool arbel_wq_find(const struct arbel_wq *wq, u32 address,
					  struct arbel_request *request)
{
	request->slot = (address - wq->base) >> wq->shift;
	if (unlikely(request->slot > wq->mask))
		return false;
	request->number = wq->tail + ((request->slot - wq->tail) & wq->mask);
	return likely((s32)(request->number - arbel_load_acquire(&wq->head)) < 0);
}

/*
 * Retires request @number, and those before it, which were not signalled. Posters may reuse the
 * slots at once, so read what they hold first.
 */
static __always_inline void arbel_wq_retire(struct arbel_wq *wq, u32 number)
{
	arbel_store_release(&wq->tail, number + 1);
}

/* Completes outstanding requests as flushed, oldest first, where the card will not. For pollers. */
static inline int arbel_wq_flush(struct arbel_wq *wq, int budget, struct arbel_wc *wc)
{
	int done;

	for (done = 0; done < budget && arbel_wq_outstanding(wq); done++) {
		wc[done] = (struct arbel_wc){
			.wr_id = wq->wrid[wq->tail & wq->mask],
			.status = ARBEL_VERBS(WC_WR_FLUSH_ERR),
		};
		arbel_wc_set_qp(&wc[done], wq->owner, wq->qpn);
		arbel_wq_retire(wq, wq->tail);
	}
	return done;
}

#endif
