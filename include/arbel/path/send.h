/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Posting to a send queue.
 *
 * A batch builds WQEs in free slots and then rings for them. Until then the card knows nothing, so
 * a batch that is dropped posts nothing. The links that it leaves behind do no harm: the card
 * stops by its counter, and the newest WQE always holds a stale link from the lap before.
 */
#ifndef ARBEL_PATH_SEND_H
#define ARBEL_PATH_SEND_H

#include <arbel/path/segment.h>
#include <arbel/path/wq.h>

struct arbel_sq_batch {
	struct arbel_wq *sq;
	struct arbel_wqe *last;		/* the WQE that will describe the next */
	u32 next;			/* the number of the next request */
	u32 address;			/* of its slot, once asked for */
};

static inline void arbel_sq_init(struct arbel_wq *sq, const struct arbel_wq_layout *layout,
				 const struct arbel_wq_setup *setup)
{
	arbel_wq_init(sq, layout, setup, ARBEL_DBREC_SQ);
}

static __always_inline void arbel_sq_begin(struct arbel_sq_batch *batch, struct arbel_wq *sq)
{
	batch->sq = sq;
	batch->next = sq->head + sq->held;
	batch->last = likely(sq->size) ? arbel_wq_wqe(sq, batch->next - 1) : NULL;
}

static __always_inline u32 arbel_sq_index(const struct arbel_sq_batch *batch)
{
	return batch->next & batch->sq->mask;
}

/* Where to build the next WQE, or NULL if the queue is full. */
static __always_inline void *arbel_sq_slot(struct arbel_sq_batch *batch)
{
	if (unlikely(arbel_wq_full(batch->sq, batch->next)))
		return NULL;
	batch->address = arbel_wq_address(batch->sq, batch->next);
	return arbel_mem_at(batch->sq->mem, batch->address);
}

/* The first two words of the WQE before one at @address. */
static __always_inline u64 arbel_description(u32 address, enum arbel_wqe_opcode opcode, bool fence,
					     u32 bytes)
{
	return arbel_pair(address | opcode, arbel_mask(ARBEL_WQE_NEXT_ALWAYS1) |
			  arbel_prep(ARBEL_WQE_NEXT_FENCE, fence) | bytes / ARBEL_WQE_UNIT);
}

static __always_inline void arbel_wqe_describe(struct arbel_wqe *before, u64 description)
{
	/* As mthca does: the WQE, then its address, then its size, for a card that reads ahead. */
	arbel_dma_release();
	arbel_dma_store64(arbel_word(before, ARBEL_WQE_NEXT_OPCODE), description);
}

/* Changes the size in the description of a WQE that has not been rung for. */
static __always_inline void arbel_wqe_resize(struct arbel_wqe *before, u32 bytes)
{
	u64 rest = arbel_pair_get(before) & ~(u64)arbel_mask(ARBEL_WQE_NEXT_UNITS);

	arbel_wqe_describe(before, rest | bytes / ARBEL_WQE_UNIT);
}

/* Takes the WQE from @wqe to @end, in the slot last asked for, into the batch. */
static __always_inline void arbel_sq_add(struct arbel_sq_batch *batch, void *wqe, const void *end,
					 enum arbel_wqe_opcode opcode, bool fence, u64 wr_id)
{
	batch->sq->wrid[arbel_sq_index(batch)] = wr_id;
	arbel_wqe_describe(batch->last, arbel_description(batch->address, opcode, fence,
							  (const u8 *)end - (u8 *)wqe));
	batch->last = wqe;
	batch->next++;
}

/* A doorbell repeats @link, which is what the WQE before a batch says of the batch's first. */
static __always_inline void arbel_sq_doorbell(struct arbel_wq *sq, struct arbel_uar *uar, u32 count,
					      u64 link)
{
	u32 head = sq->head;
	u32 high = arbel_extract(ARBEL_WQE_NEXT_OPCODE, link >> 32) |
		   arbel_prep(ARBEL_SEND_DB_FENCE, arbel_extract(ARBEL_WQE_NEXT_FENCE, link)) |
		   arbel_prep(ARBEL_SEND_DB_COUNTER, head) | arbel_prep(ARBEL_SEND_DB_COUNT, count);
	u32 low = arbel_extract(ARBEL_WQE_NEXT_UNITS, link) |
		  arbel_prep(ARBEL_SEND_DB_QPN, sq->qpn);

	arbel_wq_publish(sq, head + count);
	arbel_ring_doorbell(uar, ARBEL_UAR_SEND_DOORBELL, arbel_pair(high, low));
}

static __always_inline u64 arbel_sq_link(const struct arbel_wq *sq)
{
	return arbel_pair_get(arbel_wq_wqe(sq, sq->head - 1));
}

static __always_inline void arbel_sq_ring_for(struct arbel_wq *sq, struct arbel_uar *uar, u32 count)
{
	for (; unlikely(count > ARBEL_SEND_DB_MAX_COUNT); count -= ARBEL_SEND_DB_MAX_COUNT)
		arbel_sq_doorbell(sq, uar, ARBEL_SEND_DB_MAX_COUNT, arbel_sq_link(sq));
	if (likely(count))
		arbel_sq_doorbell(sq, uar, count, arbel_sq_link(sq));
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

/* Rings for the held requests whose numbers are before @end, if any are. */
static inline void arbel_sq_release(struct arbel_wq *sq, struct arbel_uar *uar, u32 end)
{
	s32 wanted = end - sq->head;
	u32 count = wanted > 0 ? arbel_min(wanted, sq->held) : 0;

	sq->held -= count;
	arbel_sq_ring_for(sq, uar, count);
}

/* For a dead card: makes held requests outstanding, so that arbel_wq_flush() completes them. */
static inline void arbel_sq_forfeit(struct arbel_wq *sq)
{
	arbel_store_release(&sq->head, sq->head + sq->held);
	sq->held = 0;
}

/* A request's data, by pointers or inline as it asks. */
static __always_inline void *arbel_put_payload(void *seg, const struct arbel_wq *sq,
					       const struct arbel_send_wr *wr,
					       enum arbel_wqe_opcode opcode)
{
	if (wr->send_flags & ARBEL_VERBS(SEND_INLINE))
		return arbel_put_inline(seg, wr->sg_list, wr->num_sge, sq->max_sge, sq->max_inline);
	return arbel_put_gather(seg, wr->sg_list, wr->num_sge, sq->max_sge, opcode);
}

/* A bit for each verbs opcode of @service that arbel_sq_build() knows. */
static __always_inline u32 arbel_service_opcodes(enum arbel_service service)
{
	u32 opcodes = 1 << ARBEL_VERBS(WR_SEND) | 1 << ARBEL_VERBS(WR_SEND_WITH_IMM);

	if (service == ARBEL_SERVICE_RC || service == ARBEL_SERVICE_UC)
		opcodes |= 1 << ARBEL_VERBS(WR_RDMA_WRITE) |
			   1 << ARBEL_VERBS(WR_RDMA_WRITE_WITH_IMM);
	if (service == ARBEL_SERVICE_RC)
		opcodes |= 1 << ARBEL_VERBS(WR_RDMA_READ) |
			   1 << ARBEL_VERBS(WR_ATOMIC_CMP_AND_SWP) |
			   1 << ARBEL_VERBS(WR_ATOMIC_FETCH_AND_ADD);
	return opcodes;
}

static __always_inline bool arbel_service_has(enum arbel_service service, unsigned int opcode)
{
	return opcode <= ARBEL_VERBS(WR_ATOMIC_FETCH_AND_ADD) &&
	       (service == ARBEL_SERVICE_RC || arbel_service_opcodes(service) >> opcode & 1);
}

/* The card's opcode for one that arbel_service_has(). */
static __always_inline enum arbel_wqe_opcode arbel_opcode_of(unsigned int opcode)
{
	static const u8 opcodes[] = {
		[ARBEL_VERBS(WR_RDMA_WRITE)]		= ARBEL_OP_WRITE,
		[ARBEL_VERBS(WR_RDMA_WRITE_WITH_IMM)]	= ARBEL_OP_WRITE_IMM,
		[ARBEL_VERBS(WR_SEND)]			= ARBEL_OP_SEND,
		[ARBEL_VERBS(WR_SEND_WITH_IMM)]		= ARBEL_OP_SEND_IMM,
		[ARBEL_VERBS(WR_RDMA_READ)]		= ARBEL_OP_READ,
		[ARBEL_VERBS(WR_ATOMIC_CMP_AND_SWP)]	= ARBEL_OP_COMPARE_SWAP,
		[ARBEL_VERBS(WR_ATOMIC_FETCH_AND_ADD)]	= ARBEL_OP_FETCH_ADD,
	};

	return (enum arbel_wqe_opcode)opcodes[opcode];
}

/* The flags of verbs that mean something to @service. */
static __always_inline unsigned int arbel_service_flags(enum arbel_service service,
							unsigned int flags)
{
	return service == ARBEL_SERVICE_UD ? flags : flags & ~ARBEL_VERBS(SEND_IP_CSUM);
}

/* Reads and atomics. The card writes their data, so it cannot be inline. */
static __always_inline bool arbel_opcode_fetches(enum arbel_wqe_opcode opcode)
{
	return opcode >= ARBEL_OP_READ;
}

/* An atomic's operands take the place of one pointer. */
static __always_inline u32 arbel_sq_max_sge(const struct arbel_wq *sq, enum arbel_wqe_opcode opcode)
{
	return sq->max_sge - (opcode > ARBEL_OP_READ);
}

static __always_inline void *arbel_put_atomic_wr(void *seg, const struct arbel_wq *sq,
						 const struct arbel_send_wr *wr,
						 enum arbel_wqe_opcode opcode)
{
	u64 compare_add = arbel_atomic_wr(wr)->compare_add;
	bool swap = opcode == ARBEL_OP_COMPARE_SWAP;

	seg = arbel_put_remote(seg, arbel_atomic_wr(wr)->remote_addr, arbel_atomic_wr(wr)->rkey);
	seg = arbel_put_atomic(seg, swap ? arbel_atomic_wr(wr)->swap : compare_add,
			       swap ? compare_add : 0);
	return arbel_put_list(seg, wr->sg_list, wr->num_sge, arbel_sq_max_sge(sq, opcode));
}

/* Writes and reads are tested as one, which saves a mispredicted branch where they are mixed. */
static __always_inline bool arbel_opcode_is_rdma(unsigned int opcode)
{
	return (1 << ARBEL_VERBS(WR_RDMA_WRITE) | 1 << ARBEL_VERBS(WR_RDMA_WRITE_WITH_IMM) |
		1 << ARBEL_VERBS(WR_RDMA_READ)) >> opcode & 1;
}

/*
 * Adds @wr to the batch as if it had @opcode. @service is RC, UC or UD, and should be a constant.
 * @av is a datagram's address. Returns -ENOMEM if the queue is full and -EINVAL for a request or an
 * opcode that it cannot build, with the batch as it was.
 */
static __always_inline int arbel_sq_build_as(struct arbel_sq_batch *batch,
					     const struct arbel_send_wr *wr, unsigned int opcode,
					     enum arbel_service service, const struct arbel_av *av)
{
	unsigned int flags = arbel_service_flags(service, wr->send_flags);
	const struct arbel_wq *sq = batch->sq;
	void *wqe, *seg;

	if (unlikely(!arbel_service_has(service, opcode)))
		return -EINVAL;
	wqe = arbel_sq_slot(batch);
	if (unlikely(!wqe))
		return -ENOMEM;

	seg = arbel_put_ctrl(wqe, flags, arbel_wr_imm(wr));
	if (service == ARBEL_SERVICE_UD) {
		seg = arbel_put_datagram(seg, av, arbel_ud_wr(wr)->remote_qpn,
					 arbel_ud_wr(wr)->remote_qkey);
		seg = arbel_put_payload(seg, sq, wr, ARBEL_OP_SEND);
	} else if (flags & ARBEL_VERBS(SEND_INLINE) &&
		   unlikely(arbel_opcode_fetches(arbel_opcode_of(opcode)))) {
		return -EINVAL;
	} else if (arbel_opcode_is_rdma(opcode)) {
		seg = arbel_put_remote(seg, arbel_rdma_wr(wr)->remote_addr,
				       arbel_rdma_wr(wr)->rkey);
		seg = arbel_put_payload(seg, sq, wr, arbel_opcode_of(opcode));
	} else if (opcode <= ARBEL_VERBS(WR_SEND_WITH_IMM)) {
		seg = arbel_put_payload(seg, sq, wr, ARBEL_OP_SEND);
	} else {
		seg = arbel_put_atomic_wr(seg, sq, wr, arbel_opcode_of(opcode));
	}
	if (unlikely(!seg))
		return -EINVAL;
	arbel_sq_add(batch, wqe, seg, arbel_opcode_of(opcode), flags & ARBEL_VERBS(SEND_FENCE),
		     wr->wr_id);
	return 0;
}

static __always_inline int arbel_sq_build(struct arbel_sq_batch *batch,
					  const struct arbel_send_wr *wr,
					  enum arbel_service service, const struct arbel_av *av)
{
	return arbel_sq_build_as(batch, wr, wr->opcode, service, av);
}

#endif
