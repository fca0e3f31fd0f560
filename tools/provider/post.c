// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posting chains of work requests, and binding windows. */
#include "provider.h"

#define WINDOW_ACCESS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)

/* Callers fall back on EOPNOTSUPP, so it is for the verbs that these cards lack. */
static int send_errno(const struct ibv_send_wr *wr, int err)
{
	bool absent = wr->opcode >= IBV_WR_LOCAL_INV && wr->opcode <= IBV_WR_TSO;

	return absent ? EOPNOTSUPP : -err;
}

static __always_inline int post_chain(struct arbel_qp *qp, struct ibv_send_wr *wr,
				      struct ibv_send_wr **bad, enum arbel_service service)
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
		if (unlikely(err)) {
			*bad = wr;
			err = send_errno(wr, err);
			break;
		}
	}
	arbel_sq_ring(&batch, qp->uar);
	return err;
}

static int post_send(struct ibv_qp *ibv, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	struct arbel_qp *qp = to_qp(ibv);
	struct rt_mutex *held = arbel_lock(&qp->sq_lock);
	int err;

	if (unlikely(!qp->sends_allowed)) {
		*bad = wr;
		err = EINVAL;
	} else if (qp->service == ARBEL_SERVICE_RC) {
		err = post_chain(qp, wr, bad, ARBEL_SERVICE_RC);
	} else if (qp->service == ARBEL_SERVICE_UD) {
		err = post_chain(qp, wr, bad, ARBEL_SERVICE_UD);
	} else {
		err = post_chain(qp, wr, bad, ARBEL_SERVICE_UC);
	}
	rt_mutex_unlock(held);
	return err;
}

static int post_recv(struct ibv_qp *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	struct arbel_qp *qp = to_qp(ibv);
	struct rt_mutex *held;
	int err;

	if (unlikely(!qp->receives_allowed)) {
		*bad = wr;
		return EINVAL;
	}
	held = arbel_lock(&qp->rq_lock);
	err = arbel_rq_post(&qp->queues.rq, wr, (const struct ibv_recv_wr **)bad);
	rt_mutex_unlock(held);
	return -err;
}

static int post_srq_recv(struct ibv_srq *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	struct arbel_srq *srq = to_srq(ibv);
	struct rt_mutex *held = arbel_lock(&srq->post_lock);
	int err = arbel_srq_post(&srq->ring, wr, (const struct ibv_recv_wr **)bad);

	rt_mutex_unlock(held);
	return -err;
}

/* The card checks the bounds and the region's rights, and reports in the completion. */
static int post_bind(struct arbel_qp *qp, struct ibv_mw *mw, const struct ibv_mw_bind *bind)
{
	const struct ibv_mw_bind_info *info = &bind->bind_info;
	u32 rkey = ibv_inc_rkey(mw->rkey);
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
	struct rt_mutex *held;
	int err;

	/* Local write is no right of a window, but programs pass their region's flags. */
	if (!check_comp_mask(bind->bind_info.mw_access_flags, WINDOW_ACCESS | IBV_ACCESS_LOCAL_WRITE))
		return EOPNOTSUPP;
	held = arbel_lock(&qp->sq_lock);
	err = post_bind(qp, mw, bind);
	rt_mutex_unlock(held);
	return err;
}

void ARBEL_VARIANT(arbel_set_post_verbs)(struct verbs_context *context)
{
	static const struct verbs_context_ops ops = {
		.bind_mw = bind_mw,
		.post_recv = post_recv,
		.post_send = post_send,
		.post_srq_recv = post_srq_recv,
	};

	verbs_set_ops(context, &ops);
}
