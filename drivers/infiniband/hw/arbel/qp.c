// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating and destroying QPs. The card hears of a QP only when it leaves the reset state. */
#include <arbel/path/memfree/recv.h>
#include <arbel/path/memfree/send.h>
#include <rdma/arbel-abi.h>

#include "context.h"
#include "device.h"
#include "events.h"
#include "flush.h"
#include "mr.h"
#include "pd.h"
#include "record.h"
#include "srq.h"

void arbel_qp_limits(const struct arbel_hca *hca, struct arbel_wqe_limits *limits)
{
	*limits = (struct arbel_wqe_limits){
		.max_wr = hca->caps.max_qp_wr,
		.max_sge = hca->caps.max_sge,
		.max_wqe_bytes = hca->caps.max_wqe_bytes,
	};
}

void arbel_qp_caps(const struct arbel_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = qp->layout.sq.size;
	cap->max_send_sge = qp->layout.sq.max_sge;
	cap->max_inline_data = qp->layout.sq.max_inline;
	cap->max_recv_wr = qp->layout.rq.size;
	cap->max_recv_sge = qp->layout.rq.max_sge;
}

static int choose_layout(struct arbel_qp *qp, const struct ib_qp_init_attr *init)
{
	struct ib_qp_cap cap = init->cap;
	struct arbel_wqe_limits limits;

	switch (init->qp_type) {
	case IB_QPT_RC:
		qp->service = ARBEL_SERVICE_RC;
		break;
	case IB_QPT_UC:
		qp->service = ARBEL_SERVICE_UC;
		break;
	case IB_QPT_UD:
		qp->service = ARBEL_SERVICE_UD;
		break;
	case IB_QPT_SMI:
	case IB_QPT_GSI:
		if (qp->ctx)
			return -EOPNOTSUPP;
		if (!rdma_is_port_valid(qp->ib.device, init->port_num))
			return -EINVAL;
		qp->service = ARBEL_SERVICE_MLX;
		qp->port = init->port_num;
		break;
	default:
		return -EOPNOTSUPP;
	}

	/* A provider lays its ring out from the numbers that it passes, needed or not. */
	if (init->srq && !qp->ctx) {
		cap.max_recv_wr = 0;
		cap.max_recv_sge = 0;
	}
	arbel_qp_limits(qp->hca, &limits);
	return arbel_qp_layout(&qp->layout, qp->service, &cap, &limits);
}

static int get_memory(struct arbel_qp *qp, u32 lkey)
{
	u32 pdn = to_arbel_pd(qp->ib.pd)->pdn;
	int err;

	if (qp->ctx) {
		qp->user_ring = arbel_claim_ring(qp->ctx, lkey, pdn, qp->layout.bytes, false);
		return PTR_ERR_OR_ZERO(qp->user_ring);
	}

	qp->wrid = kvcalloc(qp->layout.sq.size + qp->layout.rq.size, sizeof(*qp->wrid), GFP_KERNEL);
	if (!qp->wrid)
		return -ENOMEM;
	err = arbel_fastreg_qp_init(qp);
	if (err)
		goto err_free_wrid;
	err = arbel_ring_alloc(qp->hca, &qp->ring, max(qp->layout.bytes, 1U), pdn, false);
	if (err)
		goto err_free_fastreg;
	err = arbel_special_alloc(qp);
	if (err)
		goto err_free_ring;
	return 0;

err_free_ring:
	arbel_ring_free(qp->hca, &qp->ring);
err_free_fastreg:
	kfree(qp->fastreg);
err_free_wrid:
	kvfree(qp->wrid);
	return err;
}

static void put_memory(struct arbel_qp *qp)
{
	if (qp->ctx) {
		arbel_unclaim_ring(qp->user_ring);
		return;
	}
	arbel_special_free(qp);
	arbel_ring_free(qp->hca, &qp->ring);
	kfree(qp->fastreg);
	kvfree(qp->wrid);
}

static int get_number(struct arbel_qp *qp)
{
	int err;

	if (qp->service == ARBEL_SERVICE_MLX) {
		qp->ib.qp_num = qp->ib.qp_type == IB_QPT_GSI;
		qp->qpn = qp->hca->special_qpn + qp->ib.qp_num * ARBEL_MAX_PORTS + qp->port - 1;
		return 0;
	}
	err = arbel_context_alloc(qp->hca, ARBEL_QP, &qp->qpn);
	qp->ib.qp_num = qp->qpn;
	return err;
}

static void put_number(struct arbel_qp *qp)
{
	if (qp->service != ARBEL_SERVICE_MLX)
		arbel_context_free(qp->hca, ARBEL_QP, qp->qpn);
}

static u32 index_of(const struct arbel_qp *qp)
{
	return arbel_context_index(qp->hca, ARBEL_QP, qp->qpn);
}

static struct arbel_wq_setup setup_of(struct arbel_qp *qp, struct arbel_side *side, u64 *wrid)
{
	return (struct arbel_wq_setup){
		.mem = arbel_ring_mem(&qp->ring),
		.wrid = wrid,
		.dbrec = side->record.rec,
		.cq = &side->cq->ring,
		.owner = &qp->ib,
		.qpn = qp->qpn,
	};
}

/*
 * Empties one queue and takes its entries out of its CQ, and with @leave the QP too. The receive
 * side goes first, and cleans for both if they share a CQ.
 */
static void clear_side(struct arbel_qp *qp, struct arbel_side *side, bool leave)
{
	struct arbel_cq *cq = side->cq;

	spin_lock_irq(&side->lock);
	spin_lock(&cq->lock);
	if (side == &qp->recv || cq != qp->recv.cq)
		arbel_cq_forget(cq, qp);
	if (leave)
		xa_erase(&cq->qps, index_of(qp));
	if (!arbel_hca_dead(qp->hca)) {
		side->taken_over = false;
		side->wq->dbrec = side->record.rec;
	}
	arbel_wq_reset(side->wq);
	spin_unlock(&cq->lock);
	spin_unlock_irq(&side->lock);
}

void arbel_qp_rewind(struct arbel_qp *qp)
{
	clear_side(qp, &qp->recv, false);
	clear_side(qp, &qp->send, false);
	WRITE_ONCE(qp->suspect, false);
}

static void leave_cqs(struct arbel_qp *qp)
{
	clear_side(qp, &qp->recv, true);
	clear_side(qp, &qp->send, true);
}

static int join_cqs(struct arbel_qp *qp)
{
	struct arbel_wq_setup setup;
	int err;

	setup = setup_of(qp, &qp->send, qp->wrid);
	arbel_sq_init(&qp->queues.sq, &qp->layout.sq, &setup);
	setup = setup_of(qp, &qp->recv, qp->wrid + qp->layout.sq.size);
	arbel_rq_init(&qp->queues.rq, &qp->layout.rq, &setup);
	if (qp->ib.srq)
		qp->queues.rq.srq = &to_arbel_srq(qp->ib.srq)->queue;

	err = xa_insert_irq(&qp->recv.cq->qps, index_of(qp), qp, GFP_KERNEL);
	if (err || qp->send.cq == qp->recv.cq)
		return err;
	err = xa_insert_irq(&qp->send.cq->qps, index_of(qp), qp, GFP_KERNEL);
	if (err)
		leave_cqs(qp);
	return err;
}

static int publish(struct arbel_qp *qp)
{
	struct arbel_objects *objects = &to_arbel_dev(qp->ib.device)->objects;
	int err;

	/* Either arbel_queues_fail() finds the QP, or we find the card dead. */
	mutex_lock(&objects->qps_mutex);
	if (arbel_hca_dead(qp->hca))
		err = -EIO;
	else
		err = xa_insert(&objects->qps, index_of(qp), qp, GFP_KERNEL);
	if (!err && !qp->ctx) {
		err = join_cqs(qp);
		if (err)
			xa_erase(&objects->qps, index_of(qp));
	}
	mutex_unlock(&objects->qps_mutex);
	return err;
}

/* For a QP that is in no table any more: waits for those who found it earlier. */
static void quiesce(struct arbel_qp *qp)
{
	arbel_sync_events(qp->hca);
	cancel_delayed_work_sync(&qp->takeover);
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct arbel_hca *hca = to_arbel_dev(ibqp->device)->hca;
	struct arbel_qp *qp = to_arbel_qp(ibqp);
	struct mthca_create_qp request = {};
	int err;

	if (init->create_flags)
		return -EOPNOTSUPP;
	qp->hca = hca;
	qp->ctx = arbel_ucontext_of(udata);
	err = choose_layout(qp, init);
	if (!err && udata)
		err = ib_copy_validate_udata_in(udata, request, rq_db_index);
	if (err)
		return err;
	if (request.reserved || !init->send_cq || !init->recv_cq)
		return -EINVAL;

	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->send.wq = &qp->queues.sq;
	qp->send.cq = to_arbel_cq(init->send_cq);
	qp->recv.wq = &qp->queues.rq;
	qp->recv.cq = to_arbel_cq(init->recv_cq);
	spin_lock_init(&qp->send.lock);
	spin_lock_init(&qp->recv.lock);
	mutex_init(&qp->mutex);
	arbel_flush_init(qp);
	arbel_consumer_init(qp, init);

	err = get_memory(qp, request.lkey);
	if (err)
		return err;
	err = arbel_get_record(hca, qp->ctx, &qp->send.record, ARBEL_DBREC_SQ, request.sq_db_index,
			       request.sq_db_page);
	if (err)
		goto err_put_memory;
	err = arbel_get_record(hca, qp->ctx, &qp->recv.record, ARBEL_DBREC_RQ, request.rq_db_index,
			       request.rq_db_page);
	if (err)
		goto err_drop_send_record;
	err = get_number(qp);
	if (err)
		goto err_drop_recv_record;
	err = publish(qp);
	if (err)
		goto err_quiesce;
	arbel_qp_caps(qp, &init->cap);
	return 0;

err_quiesce:
	quiesce(qp);
	put_number(qp);
err_drop_recv_record:
	arbel_drop_record(hca, qp->ctx, &qp->recv.record);
err_drop_send_record:
	arbel_drop_record(hca, qp->ctx, &qp->send.record);
err_put_memory:
	put_memory(qp);
	return err;
}

/* A QP that the card has kept must find no new owner behind any number in its context. */
static void leak_numbers(struct arbel_qp *qp)
{
	struct arbel_hca *hca = qp->hca;

	if (qp->service != ARBEL_SERVICE_MLX)
		arbel_context_leak(hca, ARBEL_QP, qp->qpn);
	arbel_context_leak(hca, ARBEL_PD, to_arbel_pd(qp->ib.pd)->pdn);
	arbel_context_leak(hca, ARBEL_CQ, qp->send.cq->cqn);
	arbel_context_leak(hca, ARBEL_CQ, qp->recv.cq->cqn);
	if (qp->ib.srq)
		arbel_context_leak(hca, ARBEL_SRQ, to_arbel_srq(qp->ib.srq)->srqn);
	arbel_region_leak_key(hca, qp->ctx ? qp->user_ring->region.key : qp->ring.region.key);
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct arbel_objects *objects = &to_arbel_dev(ibqp->device)->objects;
	struct arbel_qp *qp = to_arbel_qp(ibqp);
	bool leak;

	mutex_lock(&qp->mutex);
	leak = arbel_qp_stop(qp);
	mutex_unlock(&qp->mutex);

	mutex_lock(&objects->qps_mutex);
	xa_erase(&objects->qps, index_of(qp));
	mutex_unlock(&objects->qps_mutex);
	if (!qp->ctx)
		leave_cqs(qp);
	quiesce(qp);

	if (leak)
		leak_numbers(qp);
	arbel_put_record(qp->hca, qp->ctx, &qp->recv.record, leak);
	arbel_put_record(qp->hca, qp->ctx, &qp->send.record, leak);
	put_number(qp);
	put_memory(qp);
	return 0;
}

const struct ib_device_ops arbel_qp_ops = {
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	.modify_qp = arbel_modify_qp,
	.post_recv = arbel_post_recv,
	.post_send = arbel_post_send,
	.query_qp = arbel_query_qp,

	INIT_RDMA_OBJ_SIZE(ib_qp, arbel_qp, ib),
};
