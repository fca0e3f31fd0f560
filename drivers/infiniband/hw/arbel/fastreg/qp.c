// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fast registration: the send queue. Each emulated WR is a NOP WQE, so the card itself gives
 * it a slot, its place in the order, its event, and its flush on error. A WR that waits for a
 * sync is a gate: the card is told of nothing from there on until that sync is done.
 */
#include "fastreg/internal.h"
#include "memfree/queues.h"

enum arbel_step {
	ARBEL_STEP_NONE,
	ARBEL_STEP_REGISTER,
	ARBEL_STEP_INVALIDATE,
	ARBEL_STEP_SILENT,		/* either of those, performed and not signalled */
	ARBEL_STEP_FAIL,		/* either of those, found to be bad */
	ARBEL_STEP_UNSUPPORTED,
};

struct arbel_gate {
	u64 sync;
	u32 counter;			/* of the first WQE that waits for it */
};

/* Under the send queue's lock, but for @node. */
struct arbel_fastreg_qp {
	struct arbel_send_filter filter;
	struct arbel_qp *qp;
	struct list_head node;		/* in fastreg.gated, under fastreg.lock */
	struct arbel_gate gate[2];	/* for the sync under way, and for the next */
	u32 gates;
	bool failed;			/* what is posted now will be flushed */
	u8 step[];			/* by slot */
};

/* NULL for a QP that needs no emulation. */
static struct arbel_fastreg_qp *state_of(struct arbel_qp *qp)
{
	static_assert(!offsetof(struct arbel_fastreg_qp, filter));
	return container_of(qp->kernel.filter, struct arbel_fastreg_qp, filter);
}

static void open_gates(struct arbel_fastreg_qp *queue, u64 done)
{
	while (queue->gates && queue->gate[0].sync <= done) {
		queue->gate[0] = queue->gate[1];
		queue->gates--;
	}
}

static void add_gate(struct arbel_fastreg *fr, struct arbel_fastreg_qp *queue, u64 sync,
		     u32 counter)
{
	/* That leaves room, since no sync is asked for but the one after the latest begun. */
	open_gates(queue, fr->done);
	if (sync <= (queue->gates ? queue->gate[queue->gates - 1].sync : fr->done))
		return;

	queue->gate[queue->gates++] = (struct arbel_gate){ .sync = sync, .counter = counter };
	if (list_empty(&queue->node))
		list_add_tail(&queue->node, &fr->gated);
}

static enum arbel_step perform(struct arbel_qp *qp, const struct ib_send_wr *wr, u32 counter)
{
	struct arbel_fastreg_qp *queue = state_of(qp);
	struct arbel_fastreg *fr = arbel_fastreg_of(qp->ib.device);
	bool invalidate = wr->opcode == IB_WR_LOCAL_INV;
	u64 sync = 0;
	bool good;

	/* A registration that is bound to be flushed must expose nothing. */
	if (!invalidate &&
	    (queue->failed || qp->kernel.send.taken_over || READ_ONCE(qp->state) == IB_QPS_ERR))
		return ARBEL_STEP_REGISTER;

	spin_lock(&fr->lock);
	if (invalidate)
		good = arbel_fast_mr_invalidate(qp->ib.pd, wr->ex.invalidate_rkey, &sync);
	else
		good = arbel_fast_mr_register(qp->ib.pd, reg_wr(wr), &sync);
	add_gate(fr, queue, sync, counter);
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
	state_of(qp)->step[arbel_sq_index(batch)] = step;
	seg = arbel_put_ctrl(wqe, wr->send_flags & IB_SEND_SIGNALED, 0);
	/*
	 * A bad WR must fail in its turn and take the QP with it. The card does just that for
	 * a send from outside an MR, here the queue's own ring, and no packet leaves.
	 */
	if (step == ARBEL_STEP_FAIL || step == ARBEL_STEP_UNSUPPORTED) {
		seg = arbel_put_data(seg, BIT_ULL(32), 1, qp->mem.key);
		opcode = ARBEL_OP_SEND;
		state_of(qp)->failed = true;
	}
	arbel_sq_add(batch, wqe, seg, opcode, wr->send_flags & IB_SEND_FENCE, wr->wr_id);
	return 0;
}

static int build(struct arbel_qp *qp, struct arbel_sq_batch *batch, const struct ib_send_wr *wr)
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
		state_of(qp)->step[slot] = ARBEL_STEP_NONE;
	return err;
}

static void ring(struct arbel_qp *qp, struct arbel_sq_batch *batch)
{
	struct arbel_fastreg_qp *queue = state_of(qp);

	arbel_sq_hold(batch);
	arbel_sq_release(&qp->kernel.queues.sq, &qp->hca->uar,
			 queue->gates ? queue->gate[0].counter : batch->next);
}

int arbel_fastreg_post_send(struct ib_qp *ib, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad)
{
	struct arbel_qp *qp = to_arbel_qp(ib);
	struct arbel_sq_batch batch;
	unsigned long flags;
	int err = 0;

	if (!state_of(qp))
		return arbel_memfree_post_send(ib, wr, bad);

	spin_lock_irqsave(&qp->kernel.send.lock, flags);
	arbel_sq_begin(&batch, &qp->kernel.queues.sq);
	for (; wr && !err; wr = wr->next) {
		err = build(qp, &batch, wr);
		if (err)
			*bad = wr;
	}
	if (qp->kernel.send.taken_over) {
		arbel_forfeit_batch(qp, &batch, flags);
		return err;
	}
	ring(qp, &batch);
	spin_unlock_irqrestore(&qp->kernel.send.lock, flags);
	return err;
}

static void release_queue(struct arbel_fastreg *fr, struct arbel_fastreg_qp *queue)
{
	struct arbel_qp *qp = queue->qp;
	struct arbel_sq_batch batch;

	spin_lock_irq(&qp->kernel.send.lock);
	spin_lock(&fr->lock);
	open_gates(queue, fr->done);
	if (queue->gates)
		list_move_tail(&queue->node, &fr->gated);
	else
		list_del_init(&queue->node);
	spin_unlock(&fr->lock);

	if (!qp->kernel.send.taken_over) {
		arbel_sq_begin(&batch, &qp->kernel.queues.sq);
		ring(qp, &batch);
	}
	spin_unlock_irq(&qp->kernel.send.lock);
}

/* After a sync: rings for what waited for it. */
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

static bool amend_completion(struct arbel_qp *qp, u32 slot, struct ib_wc *wc)
{
	enum arbel_step step = state_of(qp)->step[slot];

	if (wc->status == IB_WC_SUCCESS)
		wc->opcode = step == ARBEL_STEP_REGISTER ? IB_WC_REG_MR : IB_WC_LOCAL_INV;
	else if (wc->status == IB_WC_LOC_PROT_ERR && step == ARBEL_STEP_FAIL)
		wc->status = IB_WC_MW_BIND_ERR;
	else if (wc->status == IB_WC_LOC_PROT_ERR && step == ARBEL_STEP_UNSUPPORTED)
		wc->status = IB_WC_LOC_QP_OP_ERR;

	/* The WR succeeded; only its NOP was flushed. ib_srp may have freed its wr_cqe. */
	return wc->status != IB_WC_WR_FLUSH_ERR || step != ARBEL_STEP_SILENT;
}

/* Only the kernel's RC QPs get the emulation. */
int arbel_fastreg_create_qp(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct arbel_qp *qp = to_arbel_qp(ib);
	int err = arbel_create_qp(ib, init, udata);
	struct arbel_fastreg_qp *queue;

	if (err || udata || init->qp_type != IB_QPT_RC)
		return err;
	queue = kzalloc(struct_size(queue, step, qp->layout.sq.size), GFP_KERNEL);
	if (!queue) {
		arbel_destroy_qp(ib, NULL);
		return -ENOMEM;
	}
	queue->filter.complete = amend_completion;
	queue->qp = qp;
	INIT_LIST_HEAD(&queue->node);
	qp->kernel.filter = &queue->filter;
	return 0;
}

/* Before a QP is reset: waits until the card has all that was held back. */
static void settle(struct arbel_qp *qp)
{
	/* Every gate waits for a sync that is running or queued. */
	if (state_of(qp))
		flush_work(&arbel_fastreg_of(qp->ib.device)->work);
}

int arbel_fastreg_modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask,
			    struct ib_udata *udata)
{
	bool reset = mask & IB_QP_STATE && attr->qp_state == IB_QPS_RESET;
	struct arbel_qp *qp = to_arbel_qp(ib);
	int err;

	if (reset)
		settle(qp);
	err = arbel_modify_qp(ib, attr, mask, udata);
	if (!err && reset && state_of(qp))
		state_of(qp)->failed = false;
	return err;
}

int arbel_fastreg_destroy_qp(struct ib_qp *ib, struct ib_udata *udata)
{
	settle(to_arbel_qp(ib));
	arbel_destroy_qp(ib, udata);
	kfree(state_of(to_arbel_qp(ib)));
	return 0;
}
