// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The mem-free family: its table of operations, and setting up its work queues. */
#include "memfree.h"

#include <arbel/path/memfree/cq.h>
#include <arbel/path/memfree/recv.h>
#include <arbel/path/memfree/send.h>

static void init_qp(struct arbel_qp *qp, const struct arbel_qp_layout *layout)
{
	struct ibv_qp *ibv = &qp->verbs.qp;
	struct arbel_wq_setup setup = { .mem = qp->memory.mem, .qpn = ibv->qp_num };

	setup.wrid = qp->wrid;
	setup.dbrec = to_dbrec(&qp->records[false]);
	setup.cq = &to_cq(ibv->recv_cq)->ring;
	arbel_rq_init(&qp->queues.rq, &layout->rq, &setup);

	setup.wrid = qp->wrid + layout->rq.size;
	setup.dbrec = to_dbrec(&qp->records[true]);
	setup.cq = &to_cq(ibv->send_cq)->ring;
	arbel_sq_init(&qp->queues.sq, &layout->sq, &setup);
}

static void init_srq(struct arbel_srq *srq, const struct arbel_wq_layout *layout)
{
	arbel_srq_init(&srq->ring, layout, srq->memory.mem, srq->ring.slots,
		       to_dbrec(&srq->record));
}

static void start_srq(struct arbel_srq *srq, u32 srqn)
{
	arbel_dbrec_init(srq->ring.dbrec, ARBEL_DBREC_SRQ, srqn);
}

const struct arbel_family ARBEL_VARIANT(arbel_memfree) = {
	.verbs = {
		&arbel_ah_ops, &ARBEL_VARIANT(arbel_poll_verbs), &ARBEL_VARIANT(arbel_post_verbs),
	},
	.limits = { .max_wr = 32768, .max_sge = 62, .max_wqe_bytes = 1008 },
	.open = arbel_records_open,
	.close = arbel_records_close,
	.get_records = arbel_records_get,
	.put_records = arbel_records_put,
	.qp_layout = arbel_qp_layout,
	.srq_layout = arbel_srq_layout,
	.init_cq = ARBEL_VARIANT(arbel_init_cq),
	.init_qp = init_qp,
	.init_wr = ARBEL_VARIANT(arbel_init_wr),
	.init_srq = init_srq,
	.start_srq = start_srq,
	.clean_cq = ARBEL_VARIANT(arbel_clean_cq),
	.reset_wq = arbel_wq_reset,
	.resize_end = arbel_cq_resize_end,
};
