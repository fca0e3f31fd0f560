/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Posting to a receive queue or an SRQ in Tavor mode. Every link has DBD, and the card takes as
 * many WQEs as doorbells have counted. A receive queue's WQE has no sentinel: its size is in the
 * link that leads to it, and in the doorbell if it is the first.
 */
#ifndef ARBEL_PATH_TAVOR_RECV_H
#define ARBEL_PATH_TAVOR_RECV_H

#include <arbel/path/recv.h>
#include <arbel/path/tavor/wq.h>

/* The caller has made the @count WQEs from @address on outstanding. */
static __always_inline void arbel_recv_doorbell(struct arbel_uar *uar, u32 queue, u32 address,
						u32 units, u32 count)
{
	arbel_ring_doorbell(uar, ARBEL_UAR_RECV_DOORBELL,
			    arbel_pair(address | units, arbel_prep(ARBEL_RECV_DB_QUEUE, queue) |
				       arbel_prep(ARBEL_RECV_DB_COUNT, count)));
}

/* Sets the second word of a link, which the card or a poller may be reading. */
static __always_inline void arbel_recv_link(struct arbel_wqe *wqe, u32 units)
{
	/* The next WQE before the link to it, for a card that reads ahead. */
	arbel_dma_release();
	arbel_dma_store32(arbel_word(wqe, ARBEL_WQE_NEXT_UNITS),
			  arbel_mask(ARBEL_WQE_NEXT_DBD) | units);
}

/* The same with no size, in a WQE that neither can reach yet. */
static __always_inline void arbel_recv_unsized(struct arbel_wqe *wqe)
{
	*arbel_word(wqe, ARBEL_WQE_NEXT_UNITS) = cpu_to_be32(arbel_mask(ARBEL_WQE_NEXT_DBD));
}

/* The card needs a valid address in every link at all times, so they are written once. */
static inline void arbel_rq_init(struct arbel_wq *rq, const struct arbel_wq_layout *layout,
				 const struct arbel_wq_setup *setup)
{
	arbel_wq_init(rq, layout, setup, false);
	rq->uar = setup->uar;
	for (u32 slot = 0; slot < rq->size; slot++)
		arbel_wqe_link(arbel_wq_slot_wqe(rq, slot), ARBEL_RECV_LINK_MARK |
			       arbel_wq_slot_address(rq, arbel_wq_slot_after(rq, slot)));
}

/* Asks for a CQE in each WQE of a new queue. libmthca does, and mthca leaves it to the context. */
static inline void arbel_rq_signal(struct arbel_wq *rq)
{
	for (u32 slot = 0; slot < rq->size; slot++)
		arbel_set(arbel_wq_slot_wqe(rq, slot), ARBEL_WQE_SIGNALED, 1);
}

/* Makes @wqe, which has been filled, the end of the chain that ended at @last. */
static __always_inline void arbel_rq_append(struct arbel_wqe *last, struct arbel_wqe *wqe,
					    u32 units)
{
	arbel_recv_unsized(wqe);
	arbel_recv_link(last, units);
}

/* Gives the card @count WQEs, the first of which is at @address and has @units. */
static __always_inline void arbel_rq_ring(struct arbel_wq *rq, u32 count, u32 address, u32 units)
{
	struct arbel_uar *uar = rq->uar;

	if (unlikely(!uar) && !rq->head)
		rq->first_units = units;
	arbel_wq_advance(rq, rq->head + count);
	if (likely(uar))
		arbel_recv_doorbell(uar, rq->qpn, address, units, count);
}

/* Gives a queue that has had no doorbell page since its reset one, and rings for what it holds. */
static inline void arbel_rq_open(struct arbel_wq *rq, struct arbel_uar *uar)
{
	/* In a full ring, the link that had this has become the end of the chain. */
	u32 units = rq->first_units;

	for (u32 slot = 0; slot < rq->head; slot += ARBEL_RECV_DB_MAX_COUNT) {
		if (slot)
			units = arbel_get(arbel_wq_slot_wqe(rq, slot - 1), ARBEL_WQE_NEXT_UNITS);
		arbel_recv_doorbell(uar, rq->qpn, arbel_wq_slot_address(rq, slot), units,
				    arbel_min(rq->head - slot, ARBEL_RECV_DB_MAX_COUNT));
	}
	rq->uar = uar;
}

/* Posts WRs from *@chain on, with one doorbell, and moves *@chain past them. */
static __always_inline int arbel_rq_post_batch(struct arbel_wq *rq,
					       const struct arbel_recv_wr **chain)
{
	/* A copy stays in registers, where any store to a WQE might be thought to change *@rq. */
	const struct arbel_wq ring = {
		.wrid = rq->wrid, .mem = rq->mem, .max_sge = rq->max_sge, .size = rq->size,
		.shift = rq->shift,
	};
	const u32 most = arbel_min(arbel_wq_room(rq, rq->head), ARBEL_RECV_DB_MAX_COUNT);
	u32 slot = rq->head_slot, count = 0, first_units = 0;
	const struct arbel_recv_wr *wr = *chain;
	struct arbel_wqe *last;

	if (unlikely(!most))
		return -ENOMEM;
	last = arbel_wq_newest(rq);
	do {
		struct arbel_wqe *wqe = arbel_wq_slot_wqe(&ring, slot);
		u8 *end = arbel_put_sges(wqe + 1, wr->sg_list, wr->num_sge, ring.max_sge);
		u32 units;

		if (unlikely(!end))
			break;
		units = (u32)(end - (u8 *)wqe) / ARBEL_WQE_UNIT;
		first_units = first_units ?: units;
		ring.wrid[slot] = wr->wr_id;
		arbel_rq_append(last, wqe, units);
		last = wqe;
		slot = arbel_wq_slot_after(&ring, slot);
		wr = wr->next;
	} while (++count < most && wr);
	if (unlikely(!count))
		return -EINVAL;
	*chain = wr;
	arbel_rq_ring(rq, count, arbel_wq_slot_address(rq, rq->head_slot), first_units);
	return 0;
}

/**
 * arbel_rq_post() - post a chain of WRs to a receive queue
 * @rq: the queue
 * @wr: the chain
 * @bad: gets the first WR that was not posted, if there is one
 *
 * Context: the queue's lock is held.
 * Return: as arbel_srq_post().
 */
static __always_inline int arbel_rq_post(struct arbel_wq *rq, const struct arbel_recv_wr *wr,
					 const struct arbel_recv_wr **bad)
{
	int err = 0;

	while (wr && likely(!err))
		err = arbel_rq_post_batch(rq, &wr);
	if (unlikely(err))
		*bad = wr;
	return err;
}

/* Posts a WR of one SGE, under the queue's lock. False posts nothing: it needs arbel_rq_post(). */
static __always_inline bool arbel_rq_post_single(struct arbel_wq *rq,
						 const struct arbel_recv_wr *wr)
{
	const u32 units = (sizeof(struct arbel_wqe) + sizeof(struct arbel_data)) / ARBEL_WQE_UNIT;
	const u32 address = arbel_wq_slot_address(rq, rq->head_slot);
	const struct arbel_sge *sge = wr->sg_list;
	struct arbel_wqe *last, *wqe;

	if (unlikely(arbel_wq_full(rq, rq->head)) || unlikely(!arbel_length_fits(sge->length)))
		return false;
	last = arbel_wq_newest(rq);
	wqe = arbel_mem_at(rq->mem, address);
	rq->wrid[rq->head_slot] = wr->wr_id;
	arbel_put_buffer(wqe + 1, sge->addr, sge->length, sge->lkey);
	arbel_rq_append(last, wqe, units);
	arbel_rq_ring(rq, 1, address, units);
	return true;
}

static inline void arbel_srq_start(struct arbel_srq_ring *srq, u32 srqn, struct arbel_uar *uar)
{
	srq->srqn = srqn;
	srq->uar = uar;
	srq->newest = arbel_mem_at(srq->mem, srq->last);
}

static __always_inline u32 arbel_sentinel_key(void)
{
	return ARBEL_KEY_END_OF_LIST;
}

/* An SRQ's links have no size. */
static __always_inline void arbel_srq_mark(struct arbel_wqe *wqe)
{
	arbel_recv_unsized(wqe);
}

/*
 * Each position that is read here still holds its slot: the free list cannot come round to it
 * before the card has been told of that WQE, by a link or a doorbell.
 */
static __always_inline void arbel_srq_publish(struct arbel_srq_ring *srq, u32 count, u32 address,
					      struct arbel_wqe *newest, u32 first)
{
	struct arbel_wqe *before = srq->newest;
	u32 position = srq->first;

	srq->first = first;
	srq->newest = newest;
	/* The newest link has no DBD, even if its WQE is also the one before the batch. */
	*arbel_word(newest, ARBEL_WQE_NEXT_UNITS) = 0;
	if (likely(before != newest))
		arbel_recv_link(before, 0);
	for (; unlikely(count > ARBEL_RECV_DB_MAX_COUNT); count -= ARBEL_RECV_DB_MAX_COUNT) {
		arbel_recv_doorbell(srq->uar, srq->srqn, address, 0, ARBEL_RECV_DB_MAX_COUNT);
		position = (position + ARBEL_RECV_DB_MAX_COUNT) % srq->size;
		address = arbel_srq_address_at(srq, position);
	}
	arbel_recv_doorbell(srq->uar, srq->srqn, address, 0, count);
}

#endif
