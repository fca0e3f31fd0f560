/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting chains of WRs, and binding windows. */
#ifndef ARBEL_DATAPATH_POST_H
#define ARBEL_DATAPATH_POST_H

#include "provider.h"

#include <arbel/path/recv.h>
#include <arbel/path/send_fast.h>

/* Each family defines this: the key that a window with @rkey gets when it is bound. */
static u32 next_window_key(u32 rkey);

/* Local write is no right of a window, but programs pass their region's flags. */
#define BIND_ACCESS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC | \
		     IBV_ACCESS_LOCAL_WRITE)

/* Callers fall back on EOPNOTSUPP, so it is for the verbs that these cards lack. */
static int send_errno(const struct ibv_send_wr *wr, int err)
{
	bool absent = (wr->opcode >= IBV_WR_LOCAL_INV && wr->opcode <= IBV_WR_TSO) ||
		      (wr->opcode >= WR_FLUSH && wr->opcode <= WR_ATOMIC_WRITE);

	return absent ? EOPNOTSUPP : -err;
}

static __always_inline const struct arbel_av *av_of(const struct ibv_send_wr *wr)
{
	return likely(wr->wr.ud.ah) ? to_av(wr->wr.ud.ah) : NULL;
}

/* IBV_WR_DRIVER1 on an RC QP: a WQE that only completes, so that a card can be tested for it. */
static __always_inline int build_nop(struct arbel_sq_batch *batch, const struct ibv_send_wr *wr)
{
	void *wqe = arbel_sq_slot(batch);

	if (!wqe)
		return -ENOMEM;
	arbel_sq_add(batch, wqe, arbel_put_ctrl(wqe, wr->send_flags & IBV_SEND_SIGNALED, 0),
		     ARBEL_OP_NOP, wr->send_flags & IBV_SEND_FENCE, wr->wr_id);
	return 0;
}

/* Each of these goes on after the WQEs that are held, rings for all, and unlocks. */
static __always_inline int post_chain(struct arbel_qp *qp, const struct ibv_send_wr *wr,
				      struct ibv_send_wr **bad,
				      enum arbel_service service)
{
	bool datagram = service == ARBEL_SERVICE_UD;
	struct arbel_sq_batch batch;
	int err = 0;

	arbel_sq_begin(&batch, &qp->queues.sq);
	for (; wr; wr = wr->next) {
		if (datagram && unlikely(!wr->wr.ud.ah))
			err = -EINVAL;
		else
			err = arbel_sq_build(&batch, wr, service,
					     datagram ? to_av(wr->wr.ud.ah) : NULL);
		if (unlikely(err) && service == ARBEL_SERVICE_RC && wr->opcode == IBV_WR_DRIVER1)
			err = build_nop(&batch, wr);
		if (unlikely(err)) {
			*bad = (struct ibv_send_wr *)wr;
			err = send_errno(wr, err);
			break;
		}
	}
	arbel_sq_ring(&batch, qp->uar);
	arbel_unlock(&qp->sq_lock);
	return unlikely(err) ? arbel_refuse(err) : 0;
}

static arbel_noinline int post_rc(struct arbel_qp *qp, const struct ibv_send_wr *wr,
				  struct ibv_send_wr **bad)
{
	return post_chain(qp, wr, bad, ARBEL_SERVICE_RC);
}

static arbel_noinline int post_uc(struct arbel_qp *qp, const struct ibv_send_wr *wr,
				  struct ibv_send_wr **bad)
{
	return post_chain(qp, wr, bad, ARBEL_SERVICE_UC);
}

static arbel_noinline int post_ud(struct arbel_qp *qp, const struct ibv_send_wr *wr,
				  struct ibv_send_wr **bad)
{
	return post_chain(qp, wr, bad, ARBEL_SERVICE_UD);
}

static __always_inline int post_connected(struct arbel_qp *qp, const struct ibv_send_wr *wr,
					  struct ibv_send_wr **bad)
{
	if (qp->service == ARBEL_SERVICE_RC)
		return post_rc(qp, wr, bad);
	return post_uc(qp, wr, bad);
}

static __always_inline int posted(struct arbel_lock *lock)
{
	arbel_unlock(lock);
	return 0;
}

static __always_inline int post_held(struct arbel_qp *qp)
{
	arbel_sq_ring_held(&qp->queues.sq, qp->uar);
	return posted(&qp->sq_lock);
}

static arbel_noinline int post_run(struct arbel_qp *qp, const struct ibv_send_wr *wr,
				   struct ibv_send_wr **bad)
{
	wr = arbel_sq_hold_run(&qp->queues.sq, wr, qp->service);
	return unlikely(wr) ? post_connected(qp, wr, bad) : post_held(qp);
}

static arbel_noinline int post_datagrams(struct arbel_qp *qp, const struct ibv_send_wr *wr,
					 struct ibv_send_wr **bad)
{
	wr = arbel_sq_hold_datagrams(&qp->queues.sq, wr, av_of);
	return unlikely(wr) ? post_ud(qp, wr, bad) : post_held(qp);
}

static arbel_noinline int post_single(struct arbel_qp *qp, const struct ibv_send_wr *wr,
				      struct ibv_send_wr **bad)
{
	if (unlikely(!arbel_sq_post_single(&qp->queues.sq, qp->uar, wr, qp->service)))
		return post_connected(qp, wr, bad);
	return posted(&qp->sq_lock);
}

static arbel_noinline int post_datagram(struct arbel_qp *qp, const struct ibv_send_wr *wr,
					struct ibv_send_wr **bad)
{
	if (unlikely(!arbel_sq_post_datagram(&qp->queues.sq, qp->uar, wr, av_of)))
		return post_ud(qp, wr, bad);
	return posted(&qp->sq_lock);
}

/* Any one WR on an RC QP, with no loop. It pays in "post inline" and "4 SGEs", at batch 1. */
static arbel_noinline int post_lone(struct arbel_qp *qp, const struct ibv_send_wr *wr,
				    struct ibv_send_wr **bad)
{
	struct arbel_sq_batch batch;
	const void *before;

	arbel_sq_begin(&batch, &qp->queues.sq);
	before = batch.last;
	if (unlikely(arbel_sq_build(&batch, wr, ARBEL_SERVICE_RC, NULL)))
		return post_rc(qp, wr, bad);
	/* Nothing is held between calls, so this is the only WQE to ring for. */
	arbel_sq_doorbell(batch.sq, qp->uar, 1, arbel_pair_get(before));
	return posted(&qp->sq_lock);
}

static __always_inline int post_holding(struct arbel_qp *qp, const struct ibv_send_wr *wr,
					struct ibv_send_wr **bad)
{
	bool fast = likely(wr) && likely(wr->num_sge == 1) && arbel_wr_is_fast(wr);

	if (qp->service == ARBEL_SERVICE_UD) {
		if (!fast)
			return post_ud(qp, wr, bad);
		return wr->next ? post_datagrams(qp, wr, bad) : post_datagram(qp, wr, bad);
	}
	if (fast)
		return unlikely(wr->next) ? post_run(qp, wr, bad) : post_single(qp, wr, bad);
	if (wr && !wr->next && likely(qp->service == ARBEL_SERVICE_RC))
		return post_lone(qp, wr, bad);
	return post_connected(qp, wr, bad);
}

static arbel_noinline int post_contended(struct arbel_qp *qp, const struct ibv_send_wr *wr,
					 struct ibv_send_wr **bad)
{
	arbel_lock(&qp->sq_lock);
	return post_holding(qp, wr, bad);
}

/* Every call from here is a jump, so no register has to be saved. */
static int post_send(struct ibv_qp *ibv, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	struct arbel_qp *qp = to_qp(ibv);

	if (unlikely(!qp->sends_allowed)) {
		*bad = wr;
		return arbel_refuse(EINVAL);
	}
	if (unlikely(!arbel_trylock(&qp->sq_lock)))
		return post_contended(qp, wr, bad);
	return post_holding(qp, wr, bad);
}

/* This and its like for an SRQ end by unlocking. With no call in them, they save few registers. */
static arbel_noinline int post_receives(struct arbel_qp *qp, const struct ibv_recv_wr *wr,
					struct ibv_recv_wr **bad)
{
	int err = arbel_rq_post(&qp->queues.rq, wr, (const struct ibv_recv_wr **)bad);

	arbel_unlock(&qp->rq_lock);
	return unlikely(err) ? arbel_refuse(-err) : 0;
}

static arbel_noinline int post_recv_contended(struct arbel_qp *qp, const struct ibv_recv_wr *wr,
					      struct ibv_recv_wr **bad)
{
	arbel_lock(&qp->rq_lock);
	return post_receives(qp, wr, bad);
}

static int post_recv(struct ibv_qp *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	struct arbel_qp *qp = to_qp(ibv);

	if (unlikely(!qp->receives_allowed)) {
		*bad = wr;
		return arbel_refuse(EINVAL);
	}
	if (unlikely(!arbel_trylock(&qp->rq_lock)))
		return post_recv_contended(qp, wr, bad);
	if (!arbel_recv_is_single(wr) || unlikely(!arbel_rq_post_single(&qp->queues.rq, wr)))
		return post_receives(qp, wr, bad);
	return posted(&qp->rq_lock);
}

static arbel_noinline int post_to_srq(struct arbel_srq *srq, const struct ibv_recv_wr *wr,
				      struct ibv_recv_wr **bad)
{
	int err = arbel_srq_post(&srq->ring, wr, (const struct ibv_recv_wr **)bad);

	arbel_unlock(&srq->post_lock);
	return unlikely(err) ? arbel_refuse(-err) : 0;
}

static arbel_noinline int post_srq_contended(struct arbel_srq *srq, const struct ibv_recv_wr *wr,
					     struct ibv_recv_wr **bad)
{
	arbel_lock(&srq->post_lock);
	return post_to_srq(srq, wr, bad);
}

static int post_srq_recv(struct ibv_srq *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	struct arbel_srq *srq = to_srq(ibv);

	if (unlikely(!arbel_trylock(&srq->post_lock)))
		return post_srq_contended(srq, wr, bad);
	if (!arbel_recv_is_single(wr) || unlikely(!arbel_srq_post_single(&srq->ring, wr)))
		return post_to_srq(srq, wr, bad);
	return posted(&srq->post_lock);
}

/* The card checks the bounds and the region's rights, and reports in the completion. */
static int post_bind(struct arbel_qp *qp, struct ibv_mw *mw, const struct ibv_mw_bind *bind)
{
	const struct ibv_mw_bind_info *info = &bind->bind_info;
	u32 rkey = next_window_key(mw->rkey);
	struct arbel_sq_batch batch;
	void *wqe, *seg;

	if (!qp->sends_allowed || qp->service == ARBEL_SERVICE_UD)
		return EINVAL;
	arbel_sq_begin(&batch, &qp->queues.sq);
	wqe = arbel_sq_slot(&batch);
	if (!wqe)
		return ENOMEM;
	seg = arbel_put_ctrl(wqe, bind->send_flags & IBV_SEND_SIGNALED, 0);
	seg = arbel_put_bind(seg, info->mw_access_flags, rkey, info->mr ? info->mr->lkey : 0,
			     info->addr, info->length);
	arbel_sq_add(&batch, wqe, seg, ARBEL_OP_BIND, bind->send_flags & IBV_SEND_FENCE,
		     bind->wr_id);
	arbel_sq_ring(&batch, qp->uar);
	mw->rkey = rkey;
	return 0;
}

static int bind_mw(struct ibv_qp *ibv, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct arbel_qp *qp = to_qp(ibv);
	int err;

	if (!check_comp_mask(bind->bind_info.mw_access_flags, BIND_ACCESS))
		return arbel_refuse(EOPNOTSUPP);
	arbel_lock(&qp->sq_lock);
	err = post_bind(qp, mw, bind);
	arbel_unlock(&qp->sq_lock);
	return unlikely(err) ? arbel_refuse(err) : 0;
}

static const struct verbs_context_ops post_verbs = {
	.bind_mw = bind_mw,
	.post_recv = post_recv,
	.post_send = post_send,
	.post_srq_recv = post_srq_recv,
};

#endif
