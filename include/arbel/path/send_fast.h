/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * For speed alone. A WR is fast if it sends, writes or reads one SGE, and is neither inline nor
 * fenced. Its WQE has one of three headers, so the compiler does most of the work. The rows "post
 * write" and "post UD send" of the benchmark pay for this file.
 */
#ifndef ARBEL_PATH_SEND_FAST_H
#define ARBEL_PATH_SEND_FAST_H

#include <arbel/path/send.h>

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

/* What lies between a fast WQE's control segment and its data segment, by its size. */
enum arbel_fast_header {
	ARBEL_FAST_NONE		= 0,
	ARBEL_FAST_REMOTE	= sizeof(struct arbel_remote),
	ARBEL_FAST_DATAGRAM	= sizeof(struct arbel_datagram),
};

/* Gives a datagram's address as WQEs hold it, or NULL. Pass a constant, so that it is inlined. */
typedef const struct arbel_av *(*arbel_av_fn)(const struct arbel_send_wr *wr);

static __always_inline bool arbel_fast_fits(const struct arbel_send_wr *wr, arbel_av_fn av_of)
{
	return arbel_wr_is_fast(wr) && (!av_of || likely(av_of(wr)));
}

static __always_inline u64 arbel_fast_next(u32 address, const struct arbel_send_wr *wr,
					   enum arbel_fast_header header)
{
	return arbel_next_segment(address, arbel_opcode_of(wr->opcode), false,
				  sizeof(struct arbel_wqe) + header + sizeof(struct arbel_data));
}

static __always_inline void arbel_put_fast(struct arbel_wqe *wqe, const struct arbel_send_wr *wr,
					   enum arbel_fast_header header, arbel_av_fn av_of)
{
	enum arbel_service service = av_of ? ARBEL_SERVICE_UD : ARBEL_SERVICE_RC;

	arbel_wqe_end_chain(wqe);
	arbel_put_sge((u8 *)(wqe + 1) + header, wr->sg_list);
	arbel_put_ctrl(wqe, arbel_send_flags(service, wr->send_flags), arbel_wr_imm(wr));
	if (header == ARBEL_FAST_REMOTE)
		arbel_put_rdma_wr(wqe + 1, wr);
	if (header == ARBEL_FAST_DATAGRAM)
		arbel_put_datagram(wqe + 1, av_of(wr), arbel_ud_wr(wr)->remote_qpn,
				   arbel_ud_wr(wr)->remote_qkey);
}

static __always_inline const struct arbel_send_wr *
arbel_sq_hold_run_of(struct arbel_wq *sq, const struct arbel_send_wr *wr,
		     enum arbel_fast_header header, arbel_av_fn av_of)
{
	const u32 next = sq->head + sq->held, index = arbel_wq_index(sq, next);
	const u32 room = arbel_min(arbel_wq_room(sq, next), sq->size - index);
	const u32 address = arbel_wq_address(sq, next);
	u64 segment = arbel_fast_next(address, wr, header);
	u64 *wrid = &sq->wrid[index];
	u32 left = arbel_mem_span(address, sq->shift, room);
	const u64 shape = arbel_wr_shape(wr);
	const size_t stride = 1U << sq->shift;
	const u64 step = 1ULL << 32 << sq->shift;
	void *last, *wqe;

	if (unlikely(!left || wr->num_sge != 1 || !arbel_fast_fits(wr, av_of)))
		return wr;
	last = arbel_sq_before(sq, next);
	wqe = arbel_mem_at(sq->mem, address);
	sq->held += left;
	do {
		arbel_put_fast(wqe, wr, header, av_of);
		*wrid++ = wr->wr_id;
		arbel_wqe_set_next(last, segment);
		last = wqe;
		wqe = (u8 *)wqe + stride;
		segment += step;
		wr = wr->next;
	} while (likely(--left) && likely(wr) && likely(arbel_wr_shape(wr) == shape) &&
		 arbel_fast_fits(wr, av_of));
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
		return arbel_sq_hold_run_of(sq, wr, ARBEL_FAST_REMOTE, NULL);
	if (arbel_fast_is_send(wr->opcode))
		return arbel_sq_hold_run_of(sq, wr, ARBEL_FAST_NONE, NULL);
	return wr;
}

/* The same on a UD QP. */
static __always_inline const struct arbel_send_wr *
arbel_sq_hold_datagrams(struct arbel_wq *sq, const struct arbel_send_wr *wr, arbel_av_fn av_of)
{
	if (unlikely(!arbel_service_has(ARBEL_SERVICE_UD, wr->opcode)))
		return wr;
	return arbel_sq_hold_run_of(sq, wr, ARBEL_FAST_DATAGRAM, av_of);
}

/* Whether arbel_sq_post_single() may be given @wr. */
static __always_inline bool arbel_wr_is_single(const struct arbel_send_wr *wr)
{
	return likely(wr) && likely(!wr->next) && likely(wr->num_sge == 1) &&
	       arbel_wr_is_fast(wr);
}

static __always_inline bool arbel_sq_post_single_of(struct arbel_wq *sq, struct arbel_uar *uar,
						    const struct arbel_send_wr *wr,
						    enum arbel_fast_header header,
						    arbel_av_fn av_of)
{
	const u32 head = sq->head, address = arbel_wq_address(sq, head);
	u64 segment = arbel_fast_next(address, wr, header);
	void *last, *wqe;

	if (unlikely(arbel_wq_full(sq, head)))
		return false;
	last = arbel_wq_newest(sq);
	wqe = arbel_mem_at(sq->mem, address);
	sq->wrid[arbel_wq_index(sq, head)] = wr->wr_id;
	arbel_put_fast(wqe, wr, header, av_of);
	arbel_sq_ring_one(sq, uar, last, segment);
	return true;
}

/* Posts one WR to a queue that holds no WQE back. False changes nothing: the WR needs a batch. */
static __always_inline bool arbel_sq_post_single(struct arbel_wq *sq, struct arbel_uar *uar,
						 const struct arbel_send_wr *wr,
						 enum arbel_service service)
{
	if (arbel_fast_is_remote(wr->opcode, service))
		return arbel_sq_post_single_of(sq, uar, wr, ARBEL_FAST_REMOTE, NULL);
	return arbel_fast_is_send(wr->opcode) &&
	       arbel_sq_post_single_of(sq, uar, wr, ARBEL_FAST_NONE, NULL);
}

/* The same on a UD QP. */
static __always_inline bool arbel_sq_post_datagram(struct arbel_wq *sq, struct arbel_uar *uar,
						   const struct arbel_send_wr *wr,
						   arbel_av_fn av_of)
{
	return likely(arbel_service_has(ARBEL_SERVICE_UD, wr->opcode)) && likely(av_of(wr)) &&
	       arbel_sq_post_single_of(sq, uar, wr, ARBEL_FAST_DATAGRAM, av_of);
}

#endif
