/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * For speed alone, on RC and UC. A WR is fast if it sends, writes or reads one SGE, and is neither
 * inline nor fenced. Its WQE has one of two shapes, so the compiler does most of the work. The rows
 * "post write" of the benchmark pay for this file.
 */
#ifndef ARBEL_PATH_SEND_FAST_H
#define ARBEL_PATH_SEND_FAST_H

#include <arbel/path/send.h>

/* env.h may do these two with vectors. */
#ifndef ARBEL_ENV_VECTORS
static __always_inline void arbel_put_sge(void *seg, const struct arbel_sge *sge)
{
	arbel_put_buffer(seg, sge->addr, sge->length, sge->lkey);
}

static __always_inline void arbel_put_rdma_wr(void *seg, const struct arbel_send_wr *wr)
{
	arbel_put_remote(seg, arbel_rdma_wr(wr)->remote_addr, arbel_rdma_wr(wr)->rkey);
}
#endif

/* The number of SGEs and the opcode, which lie side by side, to compare in one go. */
static __always_inline u64 arbel_wr_shape(const struct arbel_send_wr *wr)
{
	enum { FIRST = offsetof(struct arbel_send_wr, num_sge) };
	u64 shape = ARBEL_ASSERT(offsetof(struct arbel_send_wr, opcode) == FIRST + sizeof(u32));

	__builtin_memcpy(&shape, (const u8 *)wr + FIRST, sizeof(shape));
	return shape;
}

/* Whether a WR of one SGE is not empty, and has no flag that changes its Next segment. */
static __always_inline bool arbel_wr_is_fast(const struct arbel_send_wr *wr)
{
	return likely(!(wr->send_flags & (ARBEL_VERBS(SEND_INLINE) | ARBEL_VERBS(SEND_FENCE)))) &&
	       likely(arbel_length_fits(wr->sg_list->length));
}

static __always_inline bool arbel_fast_is_remote(unsigned int opcode, enum arbel_service service)
{
	return opcode <= ARBEL_VERBS(WR_RDMA_WRITE_WITH_IMM) ||
	       (opcode == ARBEL_VERBS(WR_RDMA_READ) && service == ARBEL_SERVICE_RC);
}

/* For an opcode that is not remote. */
static __always_inline bool arbel_fast_is_send(unsigned int opcode)
{
	return opcode <= ARBEL_VERBS(WR_SEND_WITH_IMM);
}

static __always_inline u32 arbel_fast_header(bool remote)
{
	return sizeof(struct arbel_wqe) + remote * sizeof(struct arbel_remote);
}

static __always_inline u64 arbel_fast_next(u32 address, const struct arbel_send_wr *wr, bool remote)
{
	return arbel_next_segment(address, arbel_opcode_of(wr->opcode), false,
				  arbel_fast_header(remote) + sizeof(struct arbel_data));
}

static __always_inline void arbel_put_fast(void *wqe, const struct arbel_send_wr *wr, bool remote)
{
	void *seg;

	arbel_wqe_end_chain(wqe);
	arbel_put_sge((u8 *)wqe + arbel_fast_header(remote), wr->sg_list);
	seg = arbel_put_ctrl(wqe, arbel_service_flags(ARBEL_SERVICE_RC, wr->send_flags),
			     arbel_wr_imm(wr));
	if (remote)
		arbel_put_rdma_wr(seg, wr);
}

static __always_inline const struct arbel_send_wr *
arbel_sq_hold_run_of(struct arbel_wq *sq, const struct arbel_send_wr *wr, bool remote)
{
	const u32 next = sq->head + sq->held, index = arbel_wq_index(sq, next);
	const u32 room = arbel_min(arbel_wq_room(sq, next), sq->size - index);
	const u32 address = arbel_wq_address(sq, next);
	u64 segment = arbel_fast_next(address, wr, remote);
	u64 *wrid = &sq->wrid[index];
	u32 left = arbel_mem_span(address, sq->shift, room);
	const u64 shape = arbel_wr_shape(wr);
	const size_t stride = 1U << sq->shift;
	const u64 step = 1ULL << 32 << sq->shift;
	void *last, *wqe;

	if (unlikely(!left || wr->num_sge != 1 || !arbel_wr_is_fast(wr)))
		return wr;
	last = arbel_sq_before(sq, next);
	wqe = arbel_mem_at(sq->mem, address);
	sq->held += left;
	do {
		arbel_put_fast(wqe, wr, remote);
		*wrid++ = wr->wr_id;
		arbel_wqe_set_next(last, segment);
		last = wqe;
		wqe = (u8 *)wqe + stride;
		segment += step;
		wr = wr->next;
	} while (likely(--left) && likely(wr) && likely(arbel_wr_shape(wr) == shape) &&
		 arbel_wr_is_fast(wr));
	sq->held -= left;
	return wr;
}

/*
 * Builds WRs from the start of a chain for as long as they are fast and alike, and lie side by
 * side. They are held: the next batch goes on after them. Returns the rest of the chain.
 */
static __always_inline const struct arbel_send_wr *
arbel_sq_hold_run(struct arbel_wq *sq, const struct arbel_send_wr *wr, enum arbel_service service)
{
	if (arbel_fast_is_remote(wr->opcode, service))
		return arbel_sq_hold_run_of(sq, wr, true);
	if (arbel_fast_is_send(wr->opcode))
		return arbel_sq_hold_run_of(sq, wr, false);
	return wr;
}

/* Whether arbel_sq_post_single() may be given @wr. */
static __always_inline bool arbel_wr_is_single(const struct arbel_send_wr *wr)
{
	return likely(wr) && !wr->next && likely(wr->num_sge == 1) && arbel_wr_is_fast(wr);
}

static __always_inline bool arbel_sq_post_single_of(struct arbel_wq *sq, struct arbel_uar *uar,
						    const struct arbel_send_wr *wr, bool remote)
{
	const u32 head = sq->head, address = arbel_wq_address(sq, head);
	u64 segment = arbel_fast_next(address, wr, remote);
	void *last, *wqe;

	if (unlikely(arbel_wq_full(sq, head)))
		return false;
	last = arbel_sq_before(sq, head);
	wqe = arbel_mem_at(sq->mem, address);
	sq->wrid[arbel_wq_index(sq, head)] = wr->wr_id;
	arbel_put_fast(wqe, wr, remote);
	arbel_wqe_set_next(last, segment);
	arbel_sq_doorbell(sq, uar, 1, segment);
	return true;
}

/* Posts one WR to a queue that holds no WQE back. False changes nothing: the WR needs a batch. */
static __always_inline bool arbel_sq_post_single(struct arbel_wq *sq, struct arbel_uar *uar,
						 const struct arbel_send_wr *wr,
						 enum arbel_service service)
{
	if (arbel_fast_is_remote(wr->opcode, service))
		return arbel_sq_post_single_of(sq, uar, wr, true);
	return arbel_fast_is_send(wr->opcode) && arbel_sq_post_single_of(sq, uar, wr, false);
}

#endif
