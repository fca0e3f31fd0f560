/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The geometry of rings.
 *
 * The user ABI exchanges only the sizes asked for. The kernel and the provider each work out
 * strides and offsets from them, so these rules are part of the ABI. libmthca follows them too.
 */
#ifndef ARBEL_PATH_LAYOUT_H
#define ARBEL_PATH_LAYOUT_H

#include <arbel/hw/cqc.h>
#include <arbel/hw/qpc.h>

/* A CQ's ring always has one slot free. */
#define ARBEL_CQ_MAX_CQE	((1 << ARBEL_CQ_MAX_LOG_SIZE) - 1)

/**
 * struct arbel_wqe_limits - the largest queue that may be asked for
 * @max_wr: WRs in a queue
 * @max_sge: SGEs in a WR
 * @max_wqe_bytes: bytes in a WQE
 */
struct arbel_wqe_limits {
	u32 max_wr, max_sge, max_wqe_bytes;
};

/**
 * struct arbel_wq_layout - where a work queue lies in its buffer, and what each WQE holds
 * @size: the number of slots, which may be 0
 * @shift: log2 of the stride
 * @base: the byte offset of the first slot
 * @max_sge: SGEs in a WR
 * @max_inline: bytes of inline data in a WR
 */
struct arbel_wq_layout {
	u32 size, shift, base;
	u32 max_sge, max_inline;
};

/**
 * struct arbel_qp_layout - a QP's buffer
 * @rq: the receive queue, which starts it
 * @sq: the send queue
 * @bytes: the length of both
 */
struct arbel_qp_layout {
	struct arbel_wq_layout rq, sq;
	u32 bytes;
};

static inline u32 arbel_log2_up(u32 n)
{
	return n > 1 ? 32 - __builtin_clz(n - 1) : 0;
}

static inline u32 arbel_min(u32 a, u32 b)
{
	return a < b ? a : b;
}

static inline u32 arbel_max(u32 a, u32 b)
{
	return a > b ? a : b;
}

/* The slots of a ring that holds @cqe CQEs, which is 1 to ARBEL_CQ_MAX_CQE. */
static inline u32 arbel_cq_entries(u32 cqe)
{
	return 1U << arbel_log2_up(cqe + 1);
}

/* The units that @bytes of inline data take. */
static __always_inline u32 arbel_inline_units(u32 bytes)
{
	return (ARBEL_INLINE_HEADER + bytes + ARBEL_WQE_UNIT - 1) / ARBEL_WQE_UNIT;
}

/* Lays out WQEs of @overhead bytes and @units of data, and offers whatever the stride has spare. */
static inline int arbel_wq_layout(struct arbel_wq_layout *wq, u32 depth, u32 overhead, u32 units,
				  const struct arbel_wqe_limits *limits)
{
	u32 bytes = overhead + units * ARBEL_WQE_UNIT;
	u32 room;

	if (depth > limits->max_wr || bytes > limits->max_wqe_bytes)
		return -EINVAL;
	wq->size = depth;
	wq->shift = arbel_max(arbel_log2_up(bytes), ARBEL_MIN_LOG_STRIDE);
	wq->base = 0;
	room = arbel_min(1U << wq->shift, limits->max_wqe_bytes) - overhead;
	wq->max_sge = arbel_min(room / ARBEL_WQE_UNIT, limits->max_sge);
	wq->max_inline = room - ARBEL_INLINE_HEADER;
	return 0;
}

/* What a send needs beside its data. An atomic or a bind fits the smallest stride. */
static inline u32 arbel_send_overhead(enum arbel_service service)
{
	switch (service) {
	case ARBEL_SERVICE_UD:
		return sizeof(struct arbel_wqe) + sizeof(struct arbel_datagram);
	case ARBEL_SERVICE_MLX:
		/* The packet's headers and its ICRC. */
		return sizeof(struct arbel_wqe) + 2 * sizeof(struct arbel_data);
	default:
		return sizeof(struct arbel_wqe) + sizeof(struct arbel_remote);
	}
}

/* Gives both queues their strides, and exactly the depths asked for. Returns 0 or -EINVAL. */
static inline int arbel_qp_measure(struct arbel_qp_layout *qp, enum arbel_service service,
				   const struct arbel_qp_cap *cap,
				   const struct arbel_wqe_limits *limits)
{
	struct arbel_wqe_limits sq_limits = *limits;

	/* On an MLX QP, the headers and the ICRC count as SGEs. */
	if (service == ARBEL_SERVICE_MLX)
		sq_limits.max_sge -= 2;
	if (cap->max_recv_sge > limits->max_sge || cap->max_send_sge > sq_limits.max_sge ||
	    cap->max_inline_data > limits->max_wqe_bytes)
		return -EINVAL;
	return arbel_wq_layout(&qp->rq, cap->max_recv_wr, sizeof(struct arbel_wqe),
			       cap->max_recv_sge, limits) ?:
	       arbel_wq_layout(&qp->sq, cap->max_send_wr, arbel_send_overhead(service),
			       arbel_max(cap->max_send_sge,
					 arbel_inline_units(cap->max_inline_data)), &sq_limits);
}

/* The receive ring comes first, and then the send ring, aligned to its stride. */
static inline void arbel_qp_place(struct arbel_qp_layout *qp)
{
	u32 stride = 1U << qp->sq.shift;

	qp->sq.base = ((qp->rq.size << qp->rq.shift) + stride - 1) & -stride;
	qp->bytes = qp->sq.base + qp->sq.size * stride;
}

/* Gives an SRQ its stride, and one slot more than it holds WRs. Returns 0 or -EINVAL. */
static inline int arbel_srq_measure(struct arbel_wq_layout *srq, u32 max_wr, u32 max_sge,
				    const struct arbel_wqe_limits *limits)
{
	if (!max_wr || max_sge > limits->max_sge ||
	    arbel_wq_layout(srq, max_wr, sizeof(struct arbel_wqe), max_sge, limits))
		return -EINVAL;
	srq->size++;
	return 0;
}

#endif
