// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posting to the kernel's QPs. */
#include <arbel/path/memfree/recv.h>
#include <arbel/path/memfree/send_fast.h>

#include "ah.h"
#include "fastreg.h"
#include "flush.h"
#include "hca.h"

/* @service and @emulate are constants, so each kind of QP gets a loop of its own. */
static __always_inline int build_chain(struct arbel_qp *qp, struct arbel_sq_batch *batch,
				       const struct ib_send_wr *wr, const struct ib_send_wr **bad,
				       enum arbel_service service, bool emulate)
{
	int err;

	for (; wr; wr = wr->next) {
		if (emulate)
			err = arbel_fastreg_build(qp, batch, wr);
		else if (service == ARBEL_SERVICE_MLX)
			err = arbel_special_build(qp, batch, ud_wr(wr));
		else if (service == ARBEL_SERVICE_UD)
			err = arbel_sq_build(batch, wr, service, &to_arbel_ah(ud_wr(wr)->ah)->av);
		else
			err = arbel_sq_build(batch, wr, service, NULL);
		if (unlikely(err)) {
			*bad = wr;
			return err;
		}
	}
	return 0;
}

static __always_inline int post_send(struct arbel_qp *qp, const struct ib_send_wr *wr,
				     const struct ib_send_wr **bad, enum arbel_service service,
				     bool emulate)
{
	struct arbel_sq_batch batch;
	unsigned long flags;
	int err;

	spin_lock_irqsave(&qp->send.lock, flags);
	if (service == ARBEL_SERVICE_RC && !emulate && wr && wr->next)
		wr = arbel_sq_hold_run(&qp->queues.sq, wr, service);
	arbel_sq_begin(&batch, &qp->queues.sq);
	err = build_chain(qp, &batch, wr, bad, service, emulate);
	if (likely(!qp->send.taken_over)) {
		if (emulate)
			arbel_fastreg_ring(qp, &batch);
		else
			arbel_sq_ring(&batch, &qp->hca->uar);
		spin_unlock_irqrestore(&qp->send.lock, flags);
		return err;
	}

	arbel_sq_hold(&batch);
	arbel_sq_forfeit(&qp->queues.sq);
	spin_unlock_irqrestore(&qp->send.lock, flags);
	arbel_flush_posted(qp, &qp->send);
	return err;
}

/* Each is a function of its own, so that none pays for the registers and stack of another. */
static noinline int post_rc(struct arbel_qp *qp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad)
{
	return post_send(qp, wr, bad, ARBEL_SERVICE_RC, false);
}

static noinline int post_single_rc(struct arbel_qp *qp, const struct ib_send_wr *wr,
				   const struct ib_send_wr **bad)
{
	unsigned long flags;
	bool posted;

	spin_lock_irqsave(&qp->send.lock, flags);
	posted = likely(!qp->send.taken_over) &&
		 likely(arbel_sq_post_single(&qp->queues.sq, &qp->hca->uar, wr, ARBEL_SERVICE_RC));
	spin_unlock_irqrestore(&qp->send.lock, flags);
	return posted ? 0 : post_rc(qp, wr, bad);
}

static noinline int post_ud(struct arbel_qp *qp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad)
{
	return post_send(qp, wr, bad, ARBEL_SERVICE_UD, false);
}

static noinline int post_emulating(struct arbel_qp *qp, const struct ib_send_wr *wr,
				   const struct ib_send_wr **bad)
{
	return post_send(qp, wr, bad, ARBEL_SERVICE_RC, true);
}

static noinline int post_other(struct arbel_qp *qp, const struct ib_send_wr *wr,
			       const struct ib_send_wr **bad)
{
	if (qp->service == ARBEL_SERVICE_UC)
		return post_send(qp, wr, bad, ARBEL_SERVICE_UC, false);
	return post_send(qp, wr, bad, ARBEL_SERVICE_MLX, false);
}

int arbel_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	struct arbel_qp *qp = to_arbel_qp(ibqp);

	if (unlikely(qp->fastreg))
		return post_emulating(qp, wr, bad);
	if (qp->service == ARBEL_SERVICE_RC)
		return arbel_wr_is_single(wr) ? post_single_rc(qp, wr, bad) :
						post_rc(qp, wr, bad);
	if (qp->service == ARBEL_SERVICE_UD)
		return post_ud(qp, wr, bad);
	return post_other(qp, wr, bad);
}

static noinline int post_receives(struct arbel_qp *qp, const struct ib_recv_wr *wr,
				  const struct ib_recv_wr **bad)
{
	unsigned long flags;
	bool taken_over;
	int err;

	spin_lock_irqsave(&qp->recv.lock, flags);
	err = arbel_rq_post(&qp->queues.rq, wr, bad);
	taken_over = qp->recv.taken_over;
	spin_unlock_irqrestore(&qp->recv.lock, flags);

	if (unlikely(taken_over))
		arbel_flush_posted(qp, &qp->recv);
	else if (unlikely(READ_ONCE(qp->suspect)))
		arbel_flush_suspect(qp);
	/* A QP with an SRQ has a receive queue of no slots, which is wrong rather than full. */
	return unlikely(err) && qp->ib.srq ? -EINVAL : err;
}

/* What most consumers post: one request with one buffer. False posts nothing. */
static __always_inline bool post_one_receive(struct arbel_qp *qp, const struct ib_recv_wr *wr)
{
	struct arbel_wq *rq = &qp->queues.rq;
	unsigned long flags;
	bool posted;
	u32 head;

	spin_lock_irqsave(&qp->recv.lock, flags);
	head = rq->head;
	/* Whoever raises the suspicion after this look also starts the work that acts on it. */
	posted = likely(!qp->recv.taken_over) && likely(!data_race(qp->suspect)) &&
		 likely(!arbel_wq_full(rq, head));
	if (posted) {
		void *wqe = arbel_wq_wqe(rq, head);

		rq->wrid[arbel_wq_index(rq, head)] = wr->wr_id;
		posted = arbel_recv_build_one(wqe, wr->sg_list);
	}
	if (likely(posted))
		arbel_wq_publish(rq, head + 1);
	spin_unlock_irqrestore(&qp->recv.lock, flags);
	return posted;
}

int arbel_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct arbel_qp *qp = to_arbel_qp(ibqp);

	if (likely(wr && !wr->next && wr->num_sge == 1) && likely(post_one_receive(qp, wr)))
		return 0;
	return post_receives(qp, wr, bad);
}
