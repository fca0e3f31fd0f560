/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The fields of a QP context that tell a mem-free card where the rings and their records are. */
#ifndef ARBEL_MEMFREE_QPC_H
#define ARBEL_MEMFREE_QPC_H

#include <arbel/hw/memfree/context.h>
#include <arbel/path/layout.h>

static inline void arbel_qpc_set_rings(struct arbel_qpc *qpc, const struct arbel_qp_layout *layout,
				       u32 sq_record, u32 rq_record)
{
	const struct arbel_wq_layout *sq = &layout->sq, *rq = &layout->rq;

	arbel_set(qpc, ARBEL_QPC_LOG_SQ_SIZE, order_base_2(sq->size));
	arbel_set(qpc, ARBEL_QPC_LOG_SQ_STRIDE, sq->shift - ARBEL_LOG_STRIDE_BASE);
	arbel_set(qpc, ARBEL_QPC_SND_WQE_BASE, sq->base);
	arbel_set(qpc, ARBEL_QPC_SND_DB_RECORD, sq_record);
	arbel_set(qpc, ARBEL_QPC_LOG_RQ_SIZE, order_base_2(rq->size));
	arbel_set(qpc, ARBEL_QPC_LOG_RQ_STRIDE, rq->shift - ARBEL_LOG_STRIDE_BASE);
	arbel_set(qpc, ARBEL_QPC_RCV_WQE_BASE, rq->base);
	arbel_set(qpc, ARBEL_QPC_RCV_DB_RECORD, rq_record);
}

#endif
