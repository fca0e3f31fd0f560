// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The contexts, doorbell records and rings of a mem-free card's CQs, QPs and SRQs. */
#include <arbel/hw/memfree/rate.h>
#include <arbel/hw/memfree/srq.h>
#include <arbel/path/memfree/poll.h>
#include <arbel/path/memfree/recv.h>
#include <arbel/path/memfree/send.h>

#include "memfree/queues.h"
#include "verbs/datapath/poll.h"
#include "verbs/datapath/post.h"
#include "verbs/pd.h"

int arbel_memfree_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad) __alias(arbel_post_send);

/* The vector itself travels in the WQE. */
static __always_inline const struct arbel_av *datagram_address(struct ib_ah *ah)
{
	return &to_arbel_ah(ah)->av;
}

static int rate_of(u32 code, int port)
{
	static const u8 divisor[] = {
		[ARBEL_RATE_FULL] = 1, [ARBEL_RATE_HALF] = 2,
		[ARBEL_RATE_QUARTER] = 4, [ARBEL_RATE_EIGHTH] = 8,
	};

	return code < ARRAY_SIZE(divisor) ? port / divisor[code] : 0;
}

static int init_cq(struct arbel_cq *cq, const struct mthca_create_cq *request,
		   struct arbel_cqc *cqc)
{
	struct arbel_memfree_cq *own = to_memfree_cq(cq);
	int err;

	err = arbel_get_record(cq->owner, &own->consumer, ARBEL_DBREC_CQ_CI, request->set_db_index,
			       request->set_db_page);
	if (err)
		return err;
	err = arbel_get_record(cq->owner, &own->arm, ARBEL_DBREC_CQ_ARM, request->arm_db_index,
			       request->arm_db_page);
	if (err)
		arbel_put_record(cq->owner, &own->consumer, ARBEL_NEVER_USED);
	arbel_set(cqc, ARBEL_CQC_CI_DB_RECORD, own->consumer.index);
	arbel_set(cqc, ARBEL_CQC_STATE_DB_RECORD, own->arm.index);
	cq->status_bit = own->arm.index;
	return err;
}

static void cleanup_cq(struct arbel_cq *cq, enum arbel_end end)
{
	arbel_put_record(cq->owner, &to_memfree_cq(cq)->arm, end);
	arbel_put_record(cq->owner, &to_memfree_cq(cq)->consumer, end);
}

static void start_cq(struct arbel_cq *cq, const struct arbel_cq_buf *buf)
{
	arbel_cq_init(&cq->kernel.ring, buf, cq->cqn, to_memfree_cq(cq)->consumer.rec,
		      to_memfree_cq(cq)->arm.rec, cq->ignore_overrun);
}

static u32 user_consumer(struct arbel_cq *cq)
{
	struct arbel_dbrec record = arbel_read_record(cq->owner, &to_memfree_cq(cq)->consumer);

	return arbel_get(&record, ARBEL_DBREC_CQ_COUNTER);
}

static int init_qp(struct arbel_qp *qp, const struct mthca_create_qp *request)
{
	struct arbel_memfree_qp *own = to_memfree_qp(qp);
	int err;

	err = arbel_get_record(qp->owner, &own->sq, ARBEL_DBREC_SQ, request->sq_db_index,
			       request->sq_db_page);
	if (err)
		return err;
	err = arbel_get_record(qp->owner, &own->rq, ARBEL_DBREC_RQ, request->rq_db_index,
			       request->rq_db_page);
	if (err)
		arbel_put_record(qp->owner, &own->sq, ARBEL_NEVER_USED);
	return err;
}

static void cleanup_qp(struct arbel_qp *qp, enum arbel_end end)
{
	arbel_put_record(qp->owner, &to_memfree_qp(qp)->rq, end);
	arbel_put_record(qp->owner, &to_memfree_qp(qp)->sq, end);
}

static void fill_qpc(struct arbel_qp *qp, struct arbel_qpc *qpc, u32 sched_queue)
{
	struct arbel_memfree_qp *own = to_memfree_qp(qp);

	arbel_qpc_set_rings(qpc, &qp->layout, own->sq.index, own->rq.index);
	arbel_set(qpc, ARBEL_QPC_SCHED_QUEUE, sched_queue);
}

static void start_wq(struct arbel_qp *qp, struct arbel_kernel_wq *queue,
		     struct arbel_wq_setup *setup)
{
	if (queue == &qp->kernel.send) {
		setup->dbrec = to_memfree_qp(qp)->sq.rec;
		arbel_sq_init(queue->wq, &qp->layout.sq, setup);
	} else {
		setup->dbrec = to_memfree_qp(qp)->rq.rec;
		arbel_rq_init(queue->wq, &qp->layout.rq, setup);
	}
}

static void reset_wq(struct arbel_qp *qp, struct arbel_kernel_wq *queue)
{
	if (queue == &qp->kernel.recv && !queue->taken_over)
		queue->wq->dbrec = to_memfree_qp(qp)->rq.rec;
	arbel_wq_reset(queue->wq);
}

static void abandon_wq(struct arbel_qp *qp, struct arbel_kernel_wq *queue)
{
	if (queue == &qp->kernel.send)
		arbel_sq_forfeit(queue->wq);
	else
		queue->wq->dbrec = &to_memfree_qp(qp)->unread;
}

static int init_srq(struct arbel_srq *srq, const struct mthca_create_srq *request)
{
	return arbel_get_record(srq->owner, &to_memfree_srq(srq)->record, ARBEL_DBREC_SRQ,
				request->db_index, request->db_page);
}

static void cleanup_srq(struct arbel_srq *srq, enum arbel_end end)
{
	arbel_put_record(srq->owner, &to_memfree_srq(srq)->record, end);
}

static void start_srq(struct arbel_srq *srq)
{
	arbel_srq_init(&srq->kernel.ring, &srq->layout, arbel_ring_mem(&srq->mem.kernel),
		       srq->kernel.slots);
	arbel_srq_start(&srq->kernel.ring, srq->srqn, to_memfree_srq(srq)->record.rec);
}

static int enable_srq(struct arbel_srq *srq)
{
	struct arbel_srqc srqc = {};

	arbel_set(&srqc, ARBEL_SRQC_SRQN, srq->srqn);
	arbel_set(&srqc, ARBEL_SRQC_LOG_SIZE, ilog2(srq->layout.size));
	arbel_set(&srqc, ARBEL_SRQC_LOG_STRIDE, srq->layout.shift - ARBEL_LOG_STRIDE_BASE);
	arbel_set(&srqc, ARBEL_SRQC_L_KEY, srq->mem.key);
	arbel_set(&srqc, ARBEL_SRQC_DB_RECORD, to_memfree_srq(srq)->record.index);
	arbel_set(&srqc, ARBEL_SRQC_USR_PAGE, srq->owner->uar);
	arbel_set(&srqc, ARBEL_SRQC_EQ, 1);
	arbel_set(&srqc, ARBEL_SRQC_PD, to_arbel_pd(srq->ib.pd)->pdn);
	return arbel_cmd(srq->hca, &(struct arbel_cmd){ .op = ARBEL_CMD_SW2HW_SRQ,
							.in_mod = srq->srqn, ARBEL_IN(&srqc) });
}

static const struct ib_device_ops device_ops = {
	.fill_res_cq_entry_raw = arbel_summarise_cq,
	.poll_cq = arbel_poll_cq,
	.post_recv = arbel_post_recv,
	.post_send = arbel_post_send,
	.post_srq_recv = arbel_post_srq_recv,
	.req_notify_cq = arbel_req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, arbel_memfree_cq, cq.ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, arbel_memfree_qp, qp.ib),
	INIT_RDMA_OBJ_SIZE(ib_srq, arbel_memfree_srq, srq.ib),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, arbel_memfree_ucontext, ctx.ib),
};

const struct arbel_queue_ops arbel_memfree_queues = {
	ARBEL_SHARED_QUEUE_OPS,
	.device_ops = &device_ops,
	.init_ucontext = arbel_init_user_records,
	.cleanup_ucontext = arbel_cleanup_user_records,
	.rate_of = rate_of,
	.init_cq = init_cq,
	.cleanup_cq = cleanup_cq,
	.user_consumer = user_consumer,
	.show_cq = arbel_show_cq,
	.init_qp = init_qp,
	.cleanup_qp = cleanup_qp,
	.fill_qpc = fill_qpc,
	.qp_fields = arbel_memfree_qp_fields,
	.init_srq = init_srq,
	.cleanup_srq = cleanup_srq,
	.enable_srq = enable_srq,
	.start_cq = start_cq,
	.start_wq = start_wq,
	.start_srq = start_srq,
	.reset_wq = reset_wq,
	.abandon_wq = abandon_wq,
};
