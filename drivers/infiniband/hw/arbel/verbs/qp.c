// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating and destroying QPs. The card hears of a QP only when it leaves the reset state. */
#include "hca/interrupts.h"
#include "hca/numbers.h"
#include "verbs/pd.h"
#include "verbs/qp.h"
#include "verbs/srq.h"
#include "verbs/ucontext.h"

static int choose_layout(struct arbel_qp *qp, const struct ib_qp_init_attr *init, bool user)
{
	struct arbel_wqe_limits limits = arbel_wqe_limits(qp->hca, qp->hca->caps.max_qp_wr);
	struct ib_qp_cap cap = init->cap;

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
		if (user)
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
	if (init->srq && !user) {
		cap.max_recv_wr = 0;
		cap.max_recv_sge = 0;
	}
	return qp->hca->family->queues->qp_layout(&qp->layout, qp->service, &cap, &limits);
}

static int get_number(struct arbel_qp *qp)
{
	int err;

	if (qp->service == ARBEL_SERVICE_MLX) {
		qp->ib.qp_num = qp->ib.qp_type == IB_QPT_GSI;
		qp->qpn = qp->hca->special_qpn + qp->ib.qp_num * ARBEL_MAX_PORTS + qp->port - 1;
		return 0;
	}
	err = arbel_number_alloc(qp->hca, ARBEL_QP, &qp->qpn);
	qp->ib.qp_num = qp->qpn;
	return err;
}

static int publish(struct arbel_qp *qp)
{
	struct arbel_objects *objects = &to_arbel_dev(qp->ib.device)->objects;
	int err = -EIO;

	/* Either arbel_queues_fail() finds the QP, or we find the card dead. */
	mutex_lock(&objects->qps_mutex);
	if (!arbel_hca_dead(qp->hca))
		err = xa_insert(&objects->qps, arbel_number_index(qp->hca, ARBEL_QP, qp->qpn), qp,
				GFP_KERNEL);
	mutex_unlock(&objects->qps_mutex);
	return err;
}

static void put_number(struct arbel_qp *qp)
{
	if (qp->service != ARBEL_SERVICE_MLX)
		arbel_number_free(qp->hca, ARBEL_QP, qp->qpn);
}

int arbel_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct arbel_owner *owner = arbel_owner_of(ibqp->device, udata);
	const struct arbel_queue_ops *family = owner->hca->family->queues;
	struct arbel_qp *qp = to_arbel_qp(ibqp);
	struct mthca_create_qp request = {};
	int err;

	if (init->create_flags)
		return -EOPNOTSUPP;
	qp->hca = owner->hca;
	qp->owner = owner;
	err = choose_layout(qp, init, udata);
	if (!err && udata)
		err = ib_copy_validate_udata_in(udata, request, rq_db_index);
	if (err)
		return err;
	if (request.reserved || !init->send_cq || !init->recv_cq)
		return -EINVAL;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->mem.key = request.lkey;
	mutex_init(&qp->mutex);

	err = owner->ops->get_mem(owner, &qp->mem, to_arbel_pd(ibqp->pd)->pdn, qp->layout.bytes,
				  false);
	if (err)
		return err;
	err = family->init_qp ? family->init_qp(qp, &request) : 0;
	if (err)
		goto err_put_mem;
	err = get_number(qp);
	if (err)
		goto err_cleanup;
	err = owner->ops->start_qp ? owner->ops->start_qp(qp, init) : 0;
	if (err)
		goto err_put_number;
	err = publish(qp);
	if (err)
		goto err_stop;
	arbel_qp_caps(qp, &init->cap);
	return 0;

err_stop:
	if (owner->ops->stop_qp)
		owner->ops->stop_qp(qp);
err_put_number:
	put_number(qp);
err_cleanup:
	family->cleanup_qp(qp, ARBEL_NEVER_USED);
err_put_mem:
	owner->ops->put_mem(owner, &qp->mem);
	return err;
}

/* A QP that the card has kept must find no new owner behind any number in its context. */
static void leak_numbers(struct arbel_qp *qp)
{
	struct arbel_hca *hca = qp->hca;

	if (qp->service != ARBEL_SERVICE_MLX)
		arbel_number_leak(hca, ARBEL_QP, qp->qpn);
	arbel_number_leak(hca, ARBEL_PD, to_arbel_pd(qp->ib.pd)->pdn);
	arbel_number_leak(hca, ARBEL_CQ, to_arbel_cq(qp->ib.send_cq)->cqn);
	arbel_number_leak(hca, ARBEL_CQ, to_arbel_cq(qp->ib.recv_cq)->cqn);
	if (qp->ib.srq)
		arbel_number_leak(hca, ARBEL_SRQ, to_arbel_srq(qp->ib.srq)->srqn);
	arbel_mkey_leak_key(hca, qp->mem.key);
}

int arbel_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct arbel_objects *objects = &to_arbel_dev(ibqp->device)->objects;
	struct arbel_qp *qp = to_arbel_qp(ibqp);
	struct arbel_owner *owner = qp->owner;
	bool leak;

	mutex_lock(&qp->mutex);
	leak = arbel_qp_stop(qp);
	mutex_unlock(&qp->mutex);

	mutex_lock(&objects->qps_mutex);
	xa_erase(&objects->qps, arbel_number_index(qp->hca, ARBEL_QP, qp->qpn));
	mutex_unlock(&objects->qps_mutex);
	arbel_sync_events(qp->hca);
	if (owner->ops->stop_qp)
		owner->ops->stop_qp(qp);

	if (leak)
		leak_numbers(qp);
	put_number(qp);
	qp->hca->family->queues->cleanup_qp(qp, leak ? ARBEL_LEAKED : ARBEL_DESTROYED);
	owner->ops->put_mem(owner, &qp->mem);
	return 0;
}

const struct ib_device_ops arbel_qp_ops = {
	.create_qp = arbel_create_qp,
	.destroy_qp = arbel_destroy_qp,
	.modify_qp = arbel_modify_qp,
	.query_qp = arbel_query_qp,
};
