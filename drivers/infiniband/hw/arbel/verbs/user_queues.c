// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A process's queues. It owns their rings, and posts and polls without the kernel. */
#include "hca/interrupts.h"
#include "verbs/mr.h"
#include "verbs/qp.h"
#include "verbs/srq.h"
#include "verbs/ucontext.h"

static int start_cq(struct arbel_cq *cq, struct ib_udata *udata)
{
	struct arbel_status_page *status = cq->owner->ctx->status;

	if (cq->status_bit < BITS_PER_TYPE(status->failed_cqs))
		clear_bit_le(cq->status_bit, status->failed_cqs);
	return ib_respond_udata(udata, (struct mthca_create_cq_resp){ .cqn = cq->cqn });
}

/* Any context. Marks a CQ as failed, and returns whether its process can see the mark. */
bool arbel_user_cq_failed(struct arbel_cq *cq)
{
	struct arbel_ucontext *ctx = cq->owner->ctx;

	if (cq->status_bit >= BITS_PER_TYPE(ctx->status->failed_cqs))
		return false;
	/* The card's last CQEs before the mark: a provider that sees it polls once more. */
	smp_mb__before_atomic();
	set_bit_le(cq->status_bit, ctx->status->failed_cqs);
	WRITE_ONCE(ctx->status->health, ARBEL_HEALTH_SEE_CQS);
	return READ_ONCE(ctx->status_mapped);
}

static int resize_cq(struct arbel_cq *cq, struct arbel_cmd *cmd, struct arbel_queue_mem *mem,
		     u32 entries)
{
	int err = arbel_cmd(cq->hca, cmd);

	if (!err) {
		spin_lock_irq(&cq->lock);
		arbel_cq_swap_mem(cq, mem, entries);
		spin_unlock_irq(&cq->lock);
	}
	return err;
}

static int start_srq(struct arbel_srq *srq, struct ib_udata *udata)
{
	return ib_respond_udata(udata, (struct mthca_create_srq_resp){ .srqn = srq->srqn });
}

/* A flush may raise an event for each WQE: the process waits for them before it can cause more. */
static void moved_qp(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	if (qp->state == IB_QPS_ERR)
		arbel_sync_events(qp->hca);
}

const struct arbel_owner_ops arbel_user_ops = {
	.sched_queue = 2,
	.get_mem = arbel_claim_ring,
	.put_mem = arbel_unclaim_ring,
	.start_cq = start_cq,
	.resize_cq = resize_cq,
	.start_srq = start_srq,
	.moved_qp = moved_qp,
};
