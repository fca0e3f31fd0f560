// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The Tavor family: its table of operations, and its build of the data path. */
#include "tavor.h"

#include <arbel/hw/tavor/rate.h>
#include <arbel/path/tavor/poll.h>
#include <arbel/path/tavor/recv.h>
#include <arbel/path/tavor/send.h>

#include "datapath/family.h"

/* The low bits of a key choose its entry in the card's table, so it is the top byte that moves. */
static u32 next_window_key(u32 rkey)
{
	return rkey + (1U << 24);
}

static __always_inline void may_owe(struct arbel_cq *cq, u32 count)
{
	arbel_cq_may_owe(&cq->ring, count);
}

static void init_cq(struct arbel_cq *cq, u32 cqn, bool ignore_overrun)
{
	struct arbel_uar *uar = &to_context(cq->verbs.cq.context)->uar;

	arbel_cq_init(&cq->ring, &cq->first_buf, cqn, uar, ignore_overrun);
	init_polling(cq);
}

static void init_rq(struct arbel_wq *rq, const struct arbel_wq_layout *layout,
		    const struct arbel_wq_setup *setup)
{
	arbel_rq_init(rq, layout, setup);
	arbel_rq_signal(rq);
}

/* The card drops a doorbell for a QP in RESET, so those receives are rung for when it leaves. */
static void entered_state(struct arbel_qp *qp, enum ibv_qp_state state)
{
	struct arbel_wq *rq = &qp->queues.rq;
	bool reset = state == IBV_QPS_RESET;

	if (reset == !rq->uar)
		return;
	arbel_lock(&qp->rq_lock);
	if (reset)
		rq->uar = NULL;
	else
		arbel_rq_open(rq, qp->uar);
	arbel_unlock(&qp->rq_lock);
}

static void start_srq(struct arbel_srq *srq, u32 srqn)
{
	arbel_srq_start(&srq->ring, srqn, &to_context(srq->verbs.srq.context)->uar);
}

const struct arbel_family ARBEL_VARIANT(arbel_tavor) = {
	ARBEL_DATAPATH_OPS,
	.limits = { .max_wr = ARBEL_TAVOR_MAX_WR, .max_sge = 62, .max_wqe_bytes = 1008 },
	.spare_cqes = 63,
	.resizes_locked = true,
	.records = &arbel_tavor_records,
	.init_rq = init_rq,
	.entered_state = entered_state,
	.alloc_ah = arbel_tavor_alloc_ah,
	.free_ah = arbel_tavor_free_ah,
};
