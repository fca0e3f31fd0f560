// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The kernel's queues. The driver owns their rings, and the locks for posting and polling. */
#include "hca/numbers.h"
#include "verbs/flush.h"
#include "verbs/srq.h"

static int get_mem(struct arbel_owner *owner, struct arbel_queue_mem *mem, u32 pdn, size_t bytes,
		   bool writable)
{
	int err = arbel_ring_alloc(owner->hca, &mem->kernel, bytes ?: 1, pdn, writable);

	mem->key = mem->kernel.mkey.key;
	return err;
}

static void put_mem(struct arbel_owner *owner, struct arbel_queue_mem *mem)
{
	arbel_ring_free(owner->hca, &mem->kernel);
}

static int start_cq(struct arbel_cq *cq, struct ib_udata *udata)
{
	struct arbel_cq_buf buf;

	cq->kernel.qp_index_mask = arbel_table_size(cq->hca, ARBEL_QP) - 1;
	xa_init_flags(&cq->kernel.qps, XA_FLAGS_LOCK_IRQ);
	arbel_cq_buf_init(&buf, arbel_ring_mem(&cq->mem.kernel), cq->ib.cqe + 1);
	cq->hca->family->queues->start_cq(cq, &buf);
	return 0;
}

/* The CQ's lock is free while the card works, so pollers never wait for a sleeper. */
static int resize_cq(struct arbel_cq *cq, struct arbel_cmd *cmd, struct arbel_queue_mem *mem,
		     u32 entries)
{
	struct arbel_cq_buf buf;
	int err;

	arbel_cq_buf_init(&buf, arbel_ring_mem(&mem->kernel), entries);
	spin_lock_irq(&cq->lock);
	arbel_cq_resize_begin(&cq->kernel.ring, &buf);
	spin_unlock_irq(&cq->lock);

	err = arbel_cmd(cq->hca, cmd);

	spin_lock_irq(&cq->lock);
	if (cq->hca->family->queues->end_resize(&cq->kernel.ring, !err))
		arbel_cq_swap_mem(cq, mem, entries);
	spin_unlock_irq(&cq->lock);
	return err;
}

static int start_srq(struct arbel_srq *srq, struct ib_udata *udata)
{
	srq->kernel.slots = kvcalloc(srq->layout.size, sizeof(*srq->kernel.slots), GFP_KERNEL);
	if (!srq->kernel.slots)
		return -ENOMEM;
	spin_lock_init(&srq->kernel.lock);
	srq->hca->family->queues->start_srq(srq);
	return 0;
}

/*
 * Takes one queue's CQEs out of its CQ. Then it empties the queue, or with @leave takes the QP out
 * too. The receive queue goes first, and cleans for both if they share a CQ.
 */
static void clear_wq(struct arbel_qp *qp, struct arbel_kernel_wq *queue, bool leave)
{
	const struct arbel_queue_ops *family = qp->hca->family->queues;
	struct arbel_cq *cq = queue->cq;

	spin_lock_irq(&queue->lock);
	spin_lock(&cq->lock);
	cq->kernel.recent[qp->qpn % ARBEL_RECENT_QPS] = NULL;
	if (queue == &qp->kernel.recv || cq != qp->kernel.recv.cq)
		family->clean_cq(cq, qp);
	if (leave) {
		/* No reset: a card that has kept the QP would read that as 64K more WQEs. */
		xa_erase(&cq->kernel.qps, qp->qpn & cq->kernel.qp_index_mask);
	} else {
		if (!arbel_hca_dead(qp->hca))
			queue->taken_over = false;
		family->reset_wq(qp, queue);
	}
	spin_unlock(&cq->lock);
	spin_unlock_irq(&queue->lock);
}

static int join_cq(struct arbel_qp *qp, struct arbel_cq *cq)
{
	return xa_insert_irq(&cq->kernel.qps, qp->qpn & cq->kernel.qp_index_mask, qp, GFP_KERNEL);
}

static void start_wq(struct arbel_qp *qp, struct arbel_kernel_wq *queue, u64 *wrid)
{
	struct arbel_wq_setup setup = {
		.mem = arbel_ring_mem(&qp->mem.kernel),
		.wrid = wrid,
		.cq = &queue->cq->kernel.ring,
		.owner = &qp->ib,
		.qpn = qp->qpn,
	};

	qp->hca->family->queues->start_wq(qp, queue, &setup);
}

static int start_qp(struct arbel_qp *qp, const struct ib_qp_init_attr *init)
{
	struct arbel_kernel_qp *kernel = &qp->kernel;
	int err;

	kernel->send.wq = &kernel->queues.sq;
	kernel->send.cq = to_arbel_cq(init->send_cq);
	kernel->recv.wq = &kernel->queues.rq;
	kernel->recv.cq = to_arbel_cq(init->recv_cq);
	spin_lock_init(&kernel->send.lock);
	spin_lock_init(&kernel->recv.lock);
	INIT_DELAYED_WORK(&kernel->takeover, arbel_flush_work);
	arbel_consumer_init(qp, init);

	kernel->wrid = kvcalloc(qp->layout.sq.size + qp->layout.rq.size, sizeof(u64), GFP_KERNEL);
	if (!kernel->wrid)
		return -ENOMEM;
	err = arbel_special_alloc(qp);
	if (err)
		goto err_free;
	start_wq(qp, &kernel->send, kernel->wrid);
	start_wq(qp, &kernel->recv, kernel->wrid + qp->layout.sq.size);
	if (qp->ib.srq)
		kernel->queues.rq.srq = &to_arbel_srq(qp->ib.srq)->kernel.ring;

	err = join_cq(qp, kernel->recv.cq);
	if (err)
		goto err_free;
	err = kernel->send.cq == kernel->recv.cq ? 0 : join_cq(qp, kernel->send.cq);
	if (err)
		goto err_leave_cq;
	return 0;

err_leave_cq:
	clear_wq(qp, &kernel->recv, true);
	cancel_delayed_work_sync(&kernel->takeover);
err_free:
	arbel_special_free(qp);
	kvfree(kernel->wrid);
	return err;
}

static void stop_qp(struct arbel_qp *qp)
{
	arbel_consumer_moved_qp(qp, IB_QPS_RESET);
	clear_wq(qp, &qp->kernel.recv, true);
	clear_wq(qp, &qp->kernel.send, true);
	cancel_delayed_work_sync(&qp->kernel.takeover);
	arbel_special_free(qp);
	kvfree(qp->kernel.wrid);
}

static void moved_qp(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	if (qp->service == ARBEL_SERVICE_MLX)
		arbel_special_modify(qp, attr, mask);
	if (qp->state == IB_QPS_RESET) {
		clear_wq(qp, &qp->kernel.recv, false);
		clear_wq(qp, &qp->kernel.send, false);
		WRITE_ONCE(qp->kernel.suspect, false);
	} else if (qp->state == IB_QPS_ERR) {
		arbel_flush_suspect(qp);
	}
	arbel_consumer_moved_qp(qp, qp->state);
}

const struct arbel_owner_ops arbel_kernel_ops = {
	.sched_queue = 1,
	.get_mem = get_mem,
	.put_mem = put_mem,
	.start_cq = start_cq,
	.resize_cq = resize_cq,
	.start_srq = start_srq,
	.start_qp = start_qp,
	.stop_qp = stop_qp,
	.moved_qp = moved_qp,
};
