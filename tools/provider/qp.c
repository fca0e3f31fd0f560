// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, changing and destroying queue pairs. */
#include "provider.h"

static int check_attr(const struct ibv_qp_init_attr_ex *attr, enum arbel_service *service)
{
	if (!check_comp_mask(attr->comp_mask, IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS |
			     IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) ||
	    (attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS && attr->create_flags))
		return EOPNOTSUPP;
	switch (attr->qp_type) {
	case IBV_QPT_RC:
		*service = ARBEL_SERVICE_RC;
		break;
	case IBV_QPT_UC:
		*service = ARBEL_SERVICE_UC;
		break;
	case IBV_QPT_UD:
		*service = ARBEL_SERVICE_UD;
		break;
	case IBV_QPT_RAW_PACKET:
	case IBV_QPT_XRC_SEND:
	case IBV_QPT_XRC_RECV:
	case IBV_QPT_DRIVER:
		return EOPNOTSUPP;
	default:
		return EINVAL;
	}
	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_PD) || !attr->pd || !attr->send_cq ||
	    !attr->recv_cq)
		return EINVAL;
	/* Each of these flags is 1 shifted by the opcode. */
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS &&
	    !check_comp_mask(attr->send_ops_flags, arbel_service_opcodes(*service)))
		return EOPNOTSUPP;
	return 0;
}

static void free_qp(struct arbel_context *context, struct arbel_qp *qp)
{
	context->family->records->put(context, ARBEL_QUEUE_QP, qp->records);
	arbel_ring_free(&qp->memory);
	free(qp);
}

static int tell_kernel(struct arbel_qp *qp, struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct {
		struct ibv_create_qp core;
		struct mthca_create_qp driver;
	} cmd = {
		.driver = {
			.lkey = qp->memory.mr->lkey,
			.sq_db_page = (uintptr_t)qp->records[true].page,
			.rq_db_page = (uintptr_t)qp->records[false].page,
			.sq_db_index = qp->records[true].index,
			.rq_db_index = qp->records[false].index,
		},
	};
	struct ib_uverbs_create_qp_resp resp;

	return ibv_cmd_create_qp(pd, &qp->verbs.qp, attr, &cmd.core, sizeof(cmd), &resp,
				 sizeof(resp));
}

static void init_queues(struct arbel_context *context, struct arbel_qp *qp,
			const struct arbel_qp_layout *layout)
{
	struct ibv_qp *ibv = &qp->verbs.qp;
	struct arbel_wq_setup setup = {
		.mem = qp->memory.mem,
		.uar = &context->uar,
		.qpn = ibv->qp_num,
	};

	setup.wrid = qp->wrid;
	setup.dbrec = qp->records[false].rec;
	setup.cq = &to_cq(ibv->recv_cq)->ring;
	context->family->init_rq(&qp->queues.rq, &layout->rq, &setup);

	setup.wrid = qp->wrid + layout->rq.size;
	setup.dbrec = qp->records[true].rec;
	setup.cq = &to_cq(ibv->send_cq)->ring;
	context->family->init_sq(&qp->queues.sq, &layout->sq, &setup);
}

/* Polling frees an SRQ's WQEs, so a CQ outside the SRQ's thread domain brings other threads. */
static void attach_to_srq(struct arbel_qp *qp, struct arbel_srq *srq, struct arbel_cq *cq)
{
	struct ibv_td *td = arbel_td_of(srq->memory.source);

	qp->queues.rq.srq = &srq->ring;
	if (td && td != cq->td)
		arbel_lock_share(&srq->free_lock);
}

static void count_as_user(struct ibv_qp *qp, int change)
{
	to_cq(qp->send_cq)->users += change;
	to_cq(qp->recv_cq)->users += change;
	if (qp->srq)
		to_srq(qp->srq)->users += change;
}

static void note_state(struct arbel_qp *qp, enum ibv_qp_state state)
{
	const struct arbel_family *family = to_context(qp->verbs.qp.context)->family;
	/* libmthca takes receives in RESET, and programs rely on it. It has no extended QPs. */
	bool lenient = !(qp->verbs.comp_mask & VERBS_QP_EX);

	qp->sends_allowed = state >= IBV_QPS_RTS;
	qp->receives_allowed = !qp->queues.rq.srq && (lenient || state != IBV_QPS_RESET);
	if (family->entered_state)
		family->entered_state(qp, state);
}

static struct ibv_qp *create_qp_ex(struct ibv_context *ibv, struct ibv_qp_init_attr_ex *attr_ex);

/*
 * The kernel may hand out a number whose last holder still has completions in CQs. The thread that
 * is destroying that QP may be waiting for ours, to acknowledge an event, so we cannot wait for it.
 */
static struct ibv_qp *create_another(struct arbel_qp *unwanted, struct ibv_qp_init_attr_ex *attr)
{
	struct ibv_context *context = unwanted->verbs.qp.context;
	struct ibv_qp *qp = create_qp_ex(context, attr);
	int err = errno;

	ibv_cmd_destroy_qp(&unwanted->verbs.qp);
	free_qp(to_context(context), unwanted);
	errno = err;
	return qp;
}

static struct ibv_qp *create_qp_ex(struct ibv_context *ibv, struct ibv_qp_init_attr_ex *attr_ex)
{
	struct ibv_qp_init_attr attr = *(struct ibv_qp_init_attr *)attr_ex;
	struct arbel_context *context = to_context(ibv);
	struct arbel_qp_layout layout;
	enum arbel_service service;
	struct arbel_pd *pd;
	struct arbel_qp *qp;
	int err;

	err = check_attr(attr_ex, &service);
	if (err)
		return arbel_fail(err);
	if (attr.srq) {
		attr.cap.max_recv_wr = 0;
		attr.cap.max_recv_sge = 0;
	}
	if (context->family->qp_layout(&layout, service, &attr.cap, &context->family->limits))
		return arbel_fail(EINVAL);

	pd = to_pd(attr_ex->pd);
	qp = arbel_alloc_aligned(sizeof(*qp) + (layout.rq.size + layout.sq.size) * sizeof(u64));
	if (!qp)
		return NULL;
	err = context->family->records->get(context, ARBEL_QUEUE_QP, qp->records) ?:
	      arbel_ring_alloc(&qp->memory, layout.bytes, &pd->ibv, 0, pd) ?:
	      tell_kernel(qp, &pd->ibv, &attr);
	if (err) {
		free_qp(context, qp);
		return arbel_fail(err);
	}

	/* Only the kernel knows how large a WQE the card takes. */
	layout.rq.max_sge = arbel_min(layout.rq.max_sge, attr.cap.max_recv_sge);
	layout.sq.max_sge = arbel_min(layout.sq.max_sge, attr.cap.max_send_sge);
	layout.sq.max_inline = arbel_min(layout.sq.max_inline, attr.cap.max_inline_data);
	init_queues(context, qp, &layout);
	qp->service = service;
	qp->uar = &context->uar;
	arbel_lock_init(&qp->sq_lock, arbel_td_of(pd));
	arbel_lock_init(&qp->rq_lock, arbel_td_of(pd));
	if (attr.srq)
		attach_to_srq(qp, to_srq(attr.srq), to_cq(attr.recv_cq));
	if (attr_ex->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) {
		qp->verbs.comp_mask |= VERBS_QP_EX;
		context->family->init_wr(&qp->verbs.qp_ex);
	}
	note_state(qp, IBV_QPS_RESET);
	if (!arbel_qp_table_add(&context->qps, qp->verbs.qp.qp_num, &qp->queues))
		return create_another(qp, attr_ex);
	count_as_user(&qp->verbs.qp, 1);
	attr_ex->cap = attr.cap;
	return &qp->verbs.qp;
}

static struct ibv_qp *create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex attr_ex = {};
	struct ibv_qp *qp;

	/* The extended structure begins as the classic one does, and goes on in its padding. */
	memcpy(&attr_ex, attr, sizeof(*attr));
	attr_ex.comp_mask = IBV_QP_INIT_ATTR_PD;
	attr_ex.pd = pd;
	qp = create_qp_ex(pd->context, &attr_ex);
	attr->cap = attr_ex.cap;
	return qp;
}

static void clean_cq(struct arbel_cq *cq, struct arbel_qp *qp)
{
	arbel_cq_lock(cq);
	to_context(cq->verbs.cq.context)->family->clean_cq(cq, qp);
	arbel_unlock(&cq->lock);
}

static void forget_completions(struct arbel_qp *qp)
{
	struct ibv_qp *ibv = &qp->verbs.qp;

	clean_cq(to_cq(ibv->recv_cq), qp);
	if (ibv->send_cq != ibv->recv_cq)
		clean_cq(to_cq(ibv->send_cq), qp);
}

/* With its completions gone, no poller comes near the queue. */
static void reset_queue(struct arbel_qp *qp, struct arbel_wq *wq, struct arbel_lock *lock)
{
	arbel_lock(lock);
	to_context(qp->verbs.qp.context)->family->reset_wq(wq);
	arbel_unlock(lock);
}

static int modify_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask)
{
	struct arbel_qp *qp = to_qp(ibv);
	struct ibv_modify_qp cmd = {};
	int err;

	/* The kernel is sent only the low byte, and could take that for another state. */
	if (mask & IBV_QP_STATE && attr->qp_state > IBV_QPS_ERR)
		return arbel_refuse(EINVAL);
	err = ibv_cmd_modify_qp(ibv, attr, mask, &cmd, sizeof(cmd));
	if (err || !(mask & IBV_QP_STATE))
		return err;
	note_state(qp, attr->qp_state);
	if (attr->qp_state == IBV_QPS_RESET) {
		forget_completions(qp);
		reset_queue(qp, &qp->queues.sq, &qp->sq_lock);
		reset_queue(qp, &qp->queues.rq, &qp->rq_lock);
	}
	return 0;
}

static int query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		    struct ibv_qp_init_attr *init_attr)
{
	struct ibv_query_qp cmd = {};

	return ibv_cmd_query_qp(qp, attr, mask, init_attr, &cmd, sizeof(cmd));
}

/* Once the table has lost a QP, this waits for pollers that a stray CQE may have led to it. */
static void leave_cq(struct arbel_cq *cq)
{
	arbel_cq_lock(cq);
	arbel_run_end(&cq->ring);
	arbel_unlock(&cq->lock);
}

static int destroy_qp(struct ibv_qp *ibv)
{
	struct arbel_context *context = to_context(ibv->context);
	u32 leaks = arbel_leaks(context);
	int err = ibv_cmd_destroy_qp(ibv);

	if (err)
		return err;
	arbel_keep_if_leaked(context, leaks, to_qp(ibv)->records);
	forget_completions(to_qp(ibv));
	arbel_qp_table_remove(&context->qps, ibv->qp_num);
	leave_cq(to_cq(ibv->recv_cq));
	leave_cq(to_cq(ibv->send_cq));
	count_as_user(ibv, -1);
	free_qp(context, to_qp(ibv));
	return 0;
}

const struct verbs_context_ops arbel_qp_ops = {
	.attach_mcast = ibv_cmd_attach_mcast,
	.create_qp = create_qp,
	.create_qp_ex = create_qp_ex,
	.destroy_qp = destroy_qp,
	.detach_mcast = ibv_cmd_detach_mcast,
	.modify_qp = modify_qp,
	.query_qp = query_qp,
};
