// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fast registration: the send queue. Each emulated request is a NOP WQE, so the card itself gives
 * it a slot, its place in the order, its event, and its flush on error. A request that waits for a
 * cache flush is a gate: the card is told of nothing from there on until that flush is done.
 */
#include <arbel/path/memfree/send.h>

#include "device.h"
#include "qp.h"

enum arbel_step {
	ARBEL_STEP_NONE,
	ARBEL_STEP_REGISTER,
	ARBEL_STEP_INVALIDATE,
	ARBEL_STEP_SILENT,		/* either of those, performed and not signalled */
	ARBEL_STEP_FAIL,		/* either of those, found to be bad */
	ARBEL_STEP_UNSUPPORTED,
};

struct arbel_gate {
	u64 flush;
	u32 counter;			/* of the first WQE that waits for it */
};

/* Under the send queue's lock, but for @node. */
struct arbel_fastreg_qp {
	struct arbel_qp *qp;
	struct list_head node;		/* in fastreg.gated, under fastreg.lock */
	struct arbel_gate gate[2];	/* for the flush under way, and for the next */
	u32 gates;
	bool failed;			/* what is posted now will be flushed */
	u8 step[];			/* by slot */
};

static struct arbel_fastreg *fastreg_of(struct arbel_qp *qp)
{
	return &to_arbel_dev(qp->ib.device)->fastreg;
}

int arbel_fastreg_qp_init(struct arbel_qp *qp)
{
	if (!arbel_fastreg_on(fastreg_of(qp)) || qp->service != ARBEL_SERVICE_RC)
		return 0;

	qp->fastreg = kzalloc(struct_size(qp->fastreg, step, qp->layout.sq.size), GFP_KERNEL);
	if (!qp->fastreg)
		return -ENOMEM;
	qp->fastreg->qp = qp;
	INIT_LIST_HEAD(&qp->fastreg->node);
	return 0;
}

void arbel_fastreg_qp_settle(struct arbel_qp *qp)
{
	if (!qp->fastreg)
		return;

	/* Every gate waits for a flush that is running or queued. */
	flush_work(&fastreg_of(qp)->work);
	qp->fastreg->failed = false;
}

static void open_gates(struct arbel_fastreg_qp *queue, u64 done)
{
	while (queue->gates && queue->gate[0].flush <= done) {
		queue->gate[0] = queue->gate[1];
		queue->gates--;
	}
}

static void add_gate(struct arbel_fastreg *fr, struct arbel_fastreg_qp *queue, u64 flush,
		     u32 counter)
{
	/* That leaves room, since no flush is asked for but the one after the latest begun. */
	open_gates(queue, fr->done);
	if (flush <= (queue->gates ? queue->gate[queue->gates - 1].flush : fr->done))
		return;

	queue->gate[queue->gates++] = (struct arbel_gate){ .flush = flush, .counter = counter };
	if (list_empty(&queue->node))
		list_add_tail(&queue->node, &fr->gated);
}

static enum arbel_step perform(struct arbel_qp *qp, const struct ib_send_wr *wr, u32 counter)
{
	struct arbel_fastreg_qp *queue = qp->fastreg;
	struct arbel_fastreg *fr = fastreg_of(qp);
	bool invalidate = wr->opcode == IB_WR_LOCAL_INV;
	u64 flush = 0;
	bool good;

	/* A registration that is bound to be flushed must expose nothing. */
	if (!invalidate &&
	    (queue->failed || qp->send.taken_over || READ_ONCE(qp->state) == IB_QPS_ERR))
		return ARBEL_STEP_REGISTER;

	spin_lock(&fr->lock);
	if (invalidate)
		good = arbel_fast_mr_invalidate(qp->ib.pd, wr->ex.invalidate_rkey, &flush);
	else
		good = arbel_fast_mr_register(qp->ib.pd, reg_wr(wr), &flush);
	add_gate(fr, queue, flush, counter);
	spin_unlock(&fr->lock);

	if (!good)
		return ARBEL_STEP_FAIL;
	if (!qp->signal_all && !(wr->send_flags & IB_SEND_SIGNALED))
		return ARBEL_STEP_SILENT;
	return invalidate ? ARBEL_STEP_INVALIDATE : ARBEL_STEP_REGISTER;
}

static bool is_emulated(const struct ib_send_wr *wr)
{
	return wr->opcode == IB_WR_REG_MR || wr->opcode == IB_WR_LOCAL_INV;
}

static int emulate(struct arbel_qp *qp, struct arbel_sq_batch *batch, const struct ib_send_wr *wr)
{
	void *seg, *wqe = arbel_sq_slot(batch);
	u32 opcode = ARBEL_OP_NOP;
	enum arbel_step step;

	if (!wqe)
		return -ENOMEM;

	step = is_emulated(wr) ? perform(qp, wr, batch->next) : ARBEL_STEP_UNSUPPORTED;
	qp->fastreg->step[arbel_sq_index(batch)] = step;
	seg = arbel_put_ctrl(wqe, wr->send_flags & IB_SEND_SIGNALED, 0);
	/*
	 * A bad request must fail in its turn and take the QP with it. The card does just that for
	 * a send from outside a region, here the queue's own ring, and no packet leaves.
	 */
	if (step == ARBEL_STEP_FAIL || step == ARBEL_STEP_UNSUPPORTED) {
		seg = arbel_put_data(seg, BIT_ULL(32), 1, qp->ring.region.key);
		opcode = ARBEL_OP_SEND;
		qp->fastreg->failed = true;
	}
	arbel_sq_add(batch, wqe, seg, opcode, wr->send_flags & IB_SEND_FENCE, wr->wr_id);
	return 0;
}

int arbel_fastreg_build(struct arbel_qp *qp, struct arbel_sq_batch *batch,
			const struct ib_send_wr *wr)
{
	enum ib_wr_opcode opcode = wr->opcode;
	u32 slot = arbel_sq_index(batch);
	int err;

	if (is_emulated(wr))
		return emulate(qp, batch, wr);

	if (!arbel_service_has(ARBEL_SERVICE_RC, opcode)) {
		opcode = arbel_consumer_opcode(qp, wr);
		if (opcode == wr->opcode && arbel_consumer_needs_error_wc(qp, wr))
			return emulate(qp, batch, wr);
	}
	err = arbel_sq_build_as(batch, wr, opcode, ARBEL_SERVICE_RC, NULL);
	if (!err)
		qp->fastreg->step[slot] = ARBEL_STEP_NONE;
	return err;
}

void arbel_fastreg_ring(struct arbel_qp *qp, struct arbel_sq_batch *batch)
{
	struct arbel_fastreg_qp *queue = qp->fastreg;

	arbel_sq_hold(batch);
	arbel_sq_release(&qp->queues.sq, &qp->hca->uar,
			 queue->gates ? queue->gate[0].counter : batch->next);
}

static void release_queue(struct arbel_fastreg *fr, struct arbel_fastreg_qp *queue)
{
	struct arbel_qp *qp = queue->qp;
	struct arbel_sq_batch batch;

	spin_lock_irq(&qp->send.lock);
	spin_lock(&fr->lock);
	open_gates(queue, fr->done);
	if (queue->gates)
		list_move_tail(&queue->node, &fr->gated);
	else
		list_del_init(&queue->node);
	spin_unlock(&fr->lock);

	if (!qp->send.taken_over) {
		arbel_sq_begin(&batch, &qp->queues.sq);
		arbel_fastreg_ring(qp, &batch);
	}
	spin_unlock_irq(&qp->send.lock);
}

/* After a flush: rings for what waited for it. */
void arbel_fastreg_release(struct arbel_fastreg *fr)
{
	struct arbel_fastreg_qp *queue, *next;
	LIST_HEAD(waiting);

	/* Posters only add a queue that is on no list, so nobody else changes this one. */
	spin_lock_irq(&fr->lock);
	list_splice_init(&fr->gated, &waiting);
	spin_unlock_irq(&fr->lock);

	list_for_each_entry_safe(queue, next, &waiting, node)
		release_queue(fr, queue);
}

bool arbel_fastreg_complete(struct arbel_qp *qp, u32 slot, struct ib_wc *wc)
{
	enum arbel_step step = qp->fastreg->step[slot];

	if (wc->status == IB_WC_SUCCESS)
		wc->opcode = step == ARBEL_STEP_REGISTER ? IB_WC_REG_MR : IB_WC_LOCAL_INV;
	else if (wc->status == IB_WC_LOC_PROT_ERR && step == ARBEL_STEP_FAIL)
		wc->status = IB_WC_MW_BIND_ERR;
	else if (wc->status == IB_WC_LOC_PROT_ERR && step == ARBEL_STEP_UNSUPPORTED)
		wc->status = IB_WC_LOC_QP_OP_ERR;

	/* The request succeeded; only its NOP was flushed. ib_srp may have freed its wr_cqe. */
	return wc->status != IB_WC_WR_FLUSH_ERR || step != ARBEL_STEP_SILENT;
}
