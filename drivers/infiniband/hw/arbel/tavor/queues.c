// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The contexts and rings of CQs, QPs and SRQs in Tavor mode, where doorbells are all there is. */
#include <arbel/hw/tavor/context.h>
#include <arbel/hw/tavor/rate.h>
#include <arbel/path/tavor/poll.h>
#include <arbel/path/tavor/recv.h>
#include <arbel/path/tavor/send.h>
#include <linux/highmem.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "tavor/ah.h"
#include "tavor/tavor.h"
#include "verbs/datapath/poll.h"
#include "verbs/datapath/post.h"
#include "verbs/pd.h"
#include "verbs/ucontext.h"

/* Moderation needs to know how far a process has polled, which no record says here. */
struct arbel_tavor_cq {
	struct arbel_cq cq;
	u64 counter_address;		/* in the process; libmthca gives 0 */
	struct page *counter_page;	/* pinned once the CQ has been given a count */
	struct mm_struct *mm;		/* which pays for that */
};

struct arbel_tavor_qp {
	struct arbel_qp qp;
	bool late_send;			/* one was posted in the error state */
};

#define to_tavor_cq(p)	container_of(p, struct arbel_tavor_cq, cq)
#define to_tavor_qp(p)	container_of(p, struct arbel_tavor_qp, qp)

static __always_inline const struct arbel_av *datagram_address(struct ib_ah *ah)
{
	return &to_tavor_ah(ah)->reference;
}

/* The PRM layouts have the card drop a doorbell that finds its queue in the wrong state. */
static int arbel_tavor_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
				 const struct ib_send_wr **bad)
{
	struct arbel_qp *qp = to_arbel_qp(ibqp);
	int err = arbel_post_send(ibqp, wr, bad);
	bool late = READ_ONCE(qp->state) == IB_QPS_ERR;

	if (unlikely(late))
		WRITE_ONCE(to_tavor_qp(qp)->late_send, true);
	if (unlikely(late) || unlikely(READ_ONCE(qp->kernel.suspect)))
		arbel_flush_suspect(qp);
	return err;
}

/* Its doorbell would be lost, and with it the order in which receives must complete. */
static int arbel_tavor_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
				 const struct ib_recv_wr **bad)
{
	/* A post that races with the move out of reset may get either outcome. */
	if (likely(data_race(to_arbel_qp(ibqp)->state) != IB_QPS_RESET))
		return arbel_post_recv(ibqp, wr, bad);
	*bad = wr;
	return -EINVAL;
}

/*
 * Unsignalled sends stay outstanding even when they have succeeded, and nobody waits for them. But
 * ib_drain_sq() posts one in the error state, and counts on its being flushed.
 */
static bool awaits_send(struct arbel_qp *qp)
{
	const struct arbel_wq *sq = &qp->kernel.queues.sq;
	bool signalled = false;
	u32 slot;

	spin_lock_irq(&qp->kernel.send.lock);
	slot = sq->head_slot;
	for (u32 left = arbel_wq_outstanding(sq); left && !signalled; left--) {
		slot = (slot ?: sq->size) - 1;
		signalled = qp->signal_all || READ_ONCE(to_tavor_qp(qp)->late_send) ||
			    arbel_get(arbel_wq_slot_wqe(sq, slot), ARBEL_WQE_SIGNALED);
	}
	spin_unlock_irq(&qp->kernel.send.lock);
	return signalled;
}

static int init_cq(struct arbel_cq *cq, const struct mthca_create_cq *request,
		   struct arbel_cqc *cqc)
{
	cq->status_bit = request->arm_db_index;
	to_tavor_cq(cq)->counter_address = request->set_db_page;
	return 0;
}

/* The page is charged as an MR's is. It is no umem, because the card must not get to see it. */
static int watch_consumer(struct arbel_cq *cq)
{
	struct arbel_tavor_cq *own = to_tavor_cq(cq);
	unsigned long address = own->counter_address;
	struct mm_struct *mm = current->mm;
	int pinned = -ENOMEM;

	if (own->mm)
		return 0;
	if (!address)
		return -EOPNOTSUPP;
	if (address != own->counter_address || !IS_ALIGNED(address, sizeof(u32)))
		return -EINVAL;
	/* Pinned for writing, or the user's next store could move to a copy that we lack. */
	if (atomic64_inc_return(&mm->pinned_vm) <= rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT ||
	    capable(CAP_IPC_LOCK))
		pinned = pin_user_pages_fast(address & PAGE_MASK, 1, FOLL_WRITE | FOLL_LONGTERM,
					     &own->counter_page);
	if (pinned != 1) {
		atomic64_dec(&mm->pinned_vm);
		return pinned ?: -EFAULT;
	}
	mmgrab(mm);
	own->mm = mm;
	return 0;
}

static u32 user_consumer(struct arbel_cq *cq)
{
	struct arbel_tavor_cq *own = to_tavor_cq(cq);
	void *page = kmap_local_page(own->counter_page);
	u32 counter = READ_ONCE(*(u32 *)(page + offset_in_page(own->counter_address)));

	kunmap_local(page);
	return counter;
}

static void cleanup_cq(struct arbel_cq *cq, enum arbel_end end)
{
	struct arbel_tavor_cq *own = to_tavor_cq(cq);

	if (own->mm) {
		unpin_user_page(own->counter_page);
		atomic64_dec(&own->mm->pinned_vm);
		mmdrop(own->mm);
	}
	arbel_queue_ended(cq->owner, end);
}

static void start_cq(struct arbel_cq *cq, const struct arbel_cq_buf *buf)
{
	arbel_cq_init(&cq->kernel.ring, buf, cq->cqn, &cq->hca->uar, cq->ignore_overrun);
}

static void cleanup_qp(struct arbel_qp *qp, enum arbel_end end)
{
	arbel_queue_ended(qp->owner, end);
}

static void fill_qpc(struct arbel_qp *qp, struct arbel_qpc *qpc, u32 sched_queue)
{
	arbel_set(qpc, ARBEL_QPC_SCHED_QUEUE, sched_queue);
}

static const struct arbel_shown_field qp_fields[] = {
	{ "sched_queue", ARBEL_BITS(ARBEL_QPC_SCHED_QUEUE) },
	{}
};

static void start_wq(struct arbel_qp *qp, struct arbel_kernel_wq *queue,
		     struct arbel_wq_setup *setup)
{
	setup->uar = &qp->hca->uar;
	if (queue == &qp->kernel.send)
		arbel_sq_init(queue->wq, &qp->layout.sq, setup);
	else
		arbel_rq_init(queue->wq, &qp->layout.rq, setup);
}

static void reset_wq(struct arbel_qp *qp, struct arbel_kernel_wq *queue)
{
	if (queue == &qp->kernel.recv && !queue->taken_over)
		queue->wq->uar = &qp->hca->uar;
	WRITE_ONCE(to_tavor_qp(qp)->late_send, false);
	arbel_wq_reset(queue->wq);
}

static void abandon_wq(struct arbel_qp *qp, struct arbel_kernel_wq *queue)
{
	if (queue == &qp->kernel.send)
		arbel_sq_forfeit(queue->wq);
	else
		queue->wq->uar = NULL;
}

static void cleanup_srq(struct arbel_srq *srq, enum arbel_end end)
{
	arbel_queue_ended(srq->owner, end);
}

static void start_srq(struct arbel_srq *srq)
{
	arbel_srq_init(&srq->kernel.ring, &srq->layout, arbel_ring_mem(&srq->mem.kernel),
		       srq->kernel.slots);
	arbel_srq_start(&srq->kernel.ring, srq->srqn, &srq->hca->uar);
}

static int enable_srq(struct arbel_srq *srq)
{
	struct arbel_srqc srqc = {};
	struct arbel_cmd cmd = { .op = ARBEL_CMD_SW2HW_SRQ, .in_mod = srq->srqn, ARBEL_IN(&srqc) };

	arbel_set(&srqc, ARBEL_SRQC_UNITS, BIT(srq->layout.shift) / ARBEL_WQE_UNIT);
	arbel_set(&srqc, ARBEL_SRQC_PD, to_arbel_pd(srq->ib.pd)->pdn);
	arbel_set(&srqc, ARBEL_SRQC_L_KEY, srq->mem.key);
	arbel_set(&srqc, ARBEL_SRQC_USR_PAGE, srq->owner->uar);
	return arbel_cmd(srq->hca, &cmd);
}

static const struct ib_device_ops device_ops = {
	.create_ah = arbel_tavor_create_ah,
	.destroy_ah = arbel_tavor_destroy_ah,
	.poll_cq = arbel_poll_cq,
	.post_recv = arbel_tavor_post_recv,
	.post_send = arbel_tavor_post_send,
	.post_srq_recv = arbel_post_srq_recv,
	.req_notify_cq = arbel_req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, arbel_tavor_ah, ah.ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, arbel_tavor_cq, cq.ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, arbel_tavor_qp, qp.ib),
	INIT_RDMA_OBJ_SIZE(ib_srq, arbel_srq, ib),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, arbel_ucontext, ib),
};

const struct arbel_queue_ops arbel_tavor_queues = {
	ARBEL_SHARED_QUEUE_OPS,
	.device_ops = &device_ops,
	.rate_of = arbel_rate_of,
	.init_cq = init_cq,
	.cleanup_cq = cleanup_cq,
	.watch_consumer = watch_consumer,
	.user_consumer = user_consumer,
	.cleanup_qp = cleanup_qp,
	.fill_qpc = fill_qpc,
	.qp_fields = qp_fields,
	.cleanup_srq = cleanup_srq,
	.enable_srq = enable_srq,
	.start_cq = start_cq,
	.start_wq = start_wq,
	.start_srq = start_srq,
	.awaits_send = awaits_send,
	.reset_wq = reset_wq,
	.abandon_wq = abandon_wq,
};
