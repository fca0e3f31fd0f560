/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Posting to a send queue.
 *
 * A batch builds WQEs in free slots and then rings for them. Until then the card knows nothing, so
 * a batch that is dropped posts nothing.
 */
#ifndef ARBEL_PATH_SEND_H
#define ARBEL_PATH_SEND_H

#include <arbel/path/slots.h>
#include <arbel/path/wr.h>

/* Each family defines these, as slots.h explains. The queue's lock is held. */

/* Where the Next segment goes that leads to WR number @next. The queue has slots. */
static __always_inline void *arbel_sq_before(struct arbel_wq *sq, u32 next);
/* The bits that the second word of every Next segment has. */
static __always_inline u32 arbel_next_flags(void);
/* Marks a new WQE as having no successor yet. */
static __always_inline void arbel_wqe_end_chain(void *wqe);
/* Gives the card @count WQEs, of which one doorbell can tell. @link leads to the first. */
static __always_inline void arbel_sq_doorbell(struct arbel_wq *sq, struct arbel_uar *uar, u32 count,
					      u64 link);
/* The same for one WQE, whose link has yet to be written to the @newest before it. */
static __always_inline void arbel_sq_ring_one(struct arbel_wq *sq, struct arbel_uar *uar,
					      void *newest, u64 link);
/* Gives the card any number of WQEs that have been built, or none. */
static __always_inline void arbel_sq_ring_for(struct arbel_wq *sq, struct arbel_uar *uar,
					      u32 count);

/* The flags of verbs that mean something to @service on this family. */
static __always_inline unsigned int arbel_send_flags(enum arbel_service service, unsigned int flags)
{
	return arbel_service_flags(arbel_has_checksums() ? service : ARBEL_SERVICE_RC, flags);
}

static __always_inline void arbel_sq_begin(struct arbel_sq_batch *batch, struct arbel_wq *sq)
{
	batch->sq = sq;
	batch->next = sq->head + sq->held;
	batch->last = likely(sq->size) ? arbel_sq_before(sq, batch->next) : NULL;
}

static __always_inline u32 arbel_sq_index(const struct arbel_sq_batch *batch)
{
	return arbel_wq_index(batch->sq, batch->next);
}

/* Where to build the next WQE, in a queue that has room. */
static __always_inline void *arbel_sq_place(struct arbel_sq_batch *batch)
{
	batch->address = arbel_wq_address(batch->sq, batch->next);
	return arbel_mem_at(batch->sq->mem, batch->address);
}

/* The same in any queue. NULL says that it is full. */
static __always_inline void *arbel_sq_slot(struct arbel_sq_batch *batch)
{
	return unlikely(arbel_wq_full(batch->sq, batch->next)) ? NULL : arbel_sq_place(batch);
}

/* The Next segment that leads to a WQE at @address. */
static __always_inline u64 arbel_next_segment(u32 address, enum arbel_wqe_opcode opcode,
					      bool fence, u32 bytes)
{
	return arbel_pair(address | opcode, arbel_next_flags() |
			  arbel_prep(ARBEL_WQE_NEXT_FENCE, fence) | bytes / ARBEL_WQE_UNIT);
}

static __always_inline void arbel_wqe_set_next(void *before, u64 segment)
{
	/* As mthca does: the WQE, then its address, then its size, for a card that reads ahead. */
	arbel_dma_release();
	arbel_dma_store64(before, segment);
}

/*
 * Takes the WQE from @wqe to @end, in the slot last asked for, into the batch. Returns the Next
 * segment that leads to it.
 */
static __always_inline u64 arbel_sq_chain(struct arbel_sq_batch *batch, void *wqe, const void *end,
					  enum arbel_wqe_opcode opcode, bool fence)
{
	u64 link = arbel_next_segment(batch->address, opcode, fence, (const u8 *)end - (u8 *)wqe);

	arbel_wqe_end_chain(wqe);
	arbel_wqe_set_next(batch->last, link);
	batch->last = wqe;
	batch->next++;
	return link;
}

/* The same for a WR whose ID has yet to be noted. */
static __always_inline u64 arbel_sq_add(struct arbel_sq_batch *batch, void *wqe, const void *end,
					enum arbel_wqe_opcode opcode, bool fence, u64 wr_id)
{
	batch->sq->wrid[arbel_sq_index(batch)] = wr_id;
	return arbel_sq_chain(batch, wqe, end, opcode, fence);
}

/* Ends a batch by giving it to the card, with any WQEs that were held. */
static __always_inline void arbel_sq_ring(struct arbel_sq_batch *batch, struct arbel_uar *uar)
{
	batch->sq->held = 0;
	arbel_sq_ring_for(batch->sq, uar, batch->next - batch->sq->head);
}

/* Rings for every WQE that is held. */
static __always_inline void arbel_sq_ring_held(struct arbel_wq *sq, struct arbel_uar *uar)
{
	u32 count = sq->held;

	sq->held = 0;
	arbel_sq_ring_for(sq, uar, count);
}

/* Ends a batch without telling the card. Its WQEs keep their slots. */
static inline void arbel_sq_hold(struct arbel_sq_batch *batch)
{
	batch->sq->held = batch->next - batch->sq->head;
}

/* For a dead card: makes held WRs outstanding, so that arbel_wq_flush() completes them. */
static inline void arbel_sq_forfeit(struct arbel_wq *sq)
{
	arbel_wq_advance(sq, sq->head + sq->held);
	sq->held = 0;
}

/* The reserved words at the end stay zero: every WQE of a UD QP has this segment here. */
static __always_inline void *arbel_put_datagram(void *seg, const struct arbel_av *av, u32 qpn,
						u32 qkey)
{
	struct arbel_datagram *datagram = seg;

	*(struct arbel_av *)seg = *av;
	arbel_put_words(arbel_word(datagram, ARBEL_DATAGRAM_QPN),
			arbel_prep(ARBEL_DATAGRAM_QPN, qpn), qkey);
	return datagram + 1;
}

/**
 * arbel_sq_build_as() - add a WR to a batch
 * @batch: the batch
 * @wr: the WR
 * @opcode: of verbs; it stands in for the WR's own
 * @service: RC, UC or UD, and best a constant
 * @av: a datagram's address, as the family's WQEs hold it
 *
 * Return: 0; or, with the batch as it was, -ENOMEM if the queue is full and -EINVAL for a bad WR.
 */
static __always_inline int arbel_sq_build_as(struct arbel_sq_batch *batch,
					     const struct arbel_send_wr *wr, unsigned int opcode,
					     enum arbel_service service, const struct arbel_av *av)
{
	const struct arbel_wq *sq = batch->sq;
	void *wqe, *seg;

	if (unlikely(!arbel_service_has(service, opcode)))
		return -EINVAL;
	if (unlikely(arbel_wq_full(sq, batch->next)))
		return -ENOMEM;

	wqe = arbel_sq_place(batch);
	sq->wrid[arbel_sq_index(batch)] = wr->wr_id;
	seg = arbel_put_ctrl(wqe, arbel_send_flags(service, wr->send_flags), arbel_wr_imm(wr));
	if (service == ARBEL_SERVICE_UD) {
		seg = arbel_put_datagram(seg, av, arbel_ud_wr(wr)->remote_qpn,
					 arbel_ud_wr(wr)->remote_qkey);
		seg = arbel_put_payload(seg, sq, wr, ARBEL_OP_SEND);
	} else {
		seg = arbel_put_connected(seg, sq, wr, opcode);
	}
	if (unlikely(!seg))
		return -EINVAL;
	arbel_sq_chain(batch, wqe, seg, arbel_opcode_of(opcode),
		       wr->send_flags & ARBEL_VERBS(SEND_FENCE));
	return 0;
}

static __always_inline int arbel_sq_build(struct arbel_sq_batch *batch,
					  const struct arbel_send_wr *wr,
					  enum arbel_service service, const struct arbel_av *av)
{
	return arbel_sq_build_as(batch, wr, wr->opcode, service, av);
}

#endif
