// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Between a QP's attributes and its context. Each transition reads the fields that it requires, and
 * those that the option mask names.
 */
#include "verbs/ah.h"
#include "verbs/device.h"
#include "verbs/pd.h"
#include "verbs/qp.h"
#include "verbs/srq.h"

#define ARBEL_LOG_MAX_MESSAGE	31

#define ARBEL_QP_OPT_ACCESS	(ARBEL_QP_OPT_RRE | ARBEL_QP_OPT_RWE | ARBEL_QP_OPT_RAE)

static const u8 card_states[] = {
	[IB_QPS_RESET] = ARBEL_QP_STATE_RESET,
	[IB_QPS_INIT] = ARBEL_QP_STATE_INIT,
	[IB_QPS_RTR] = ARBEL_QP_STATE_RTR,
	[IB_QPS_RTS] = ARBEL_QP_STATE_RTS,
	[IB_QPS_SQD] = ARBEL_QP_STATE_SQD,
	[IB_QPS_SQE] = ARBEL_QP_STATE_SQE,
	[IB_QPS_ERR] = ARBEL_QP_STATE_ERROR,
};

static const u8 card_migrations[] = {
	[IB_MIG_MIGRATED] = ARBEL_PM_MIGRATED,
	[IB_MIG_REARM] = ARBEL_PM_REARM,
	[IB_MIG_ARMED] = ARBEL_PM_ARMED,
};

static const struct {
	int attribute;
	u32 options;
} options[] = {
	{ IB_QP_ACCESS_FLAGS, ARBEL_QP_OPT_ACCESS },
	{ IB_QP_ALT_PATH, ARBEL_QP_OPT_ALT_PATH },
	{ IB_QP_AV, ARBEL_QP_OPT_PRIMARY_PATH },
	{ IB_QP_MAX_DEST_RD_ATOMIC, ARBEL_QP_OPT_RRA_MAX | ARBEL_QP_OPT_ACCESS },
	{ IB_QP_MAX_QP_RD_ATOMIC, ARBEL_QP_OPT_SRA_MAX },
	{ IB_QP_MIN_RNR_TIMER, ARBEL_QP_OPT_RNR_TIMER },
	{ IB_QP_PATH_MIG_STATE, ARBEL_QP_OPT_PM_STATE },
	{ IB_QP_PKEY_INDEX, ARBEL_QP_OPT_PKEY_INDEX },
	{ IB_QP_PORT, ARBEL_QP_OPT_PORT },
	{ IB_QP_QKEY, ARBEL_QP_OPT_Q_KEY },
	{ IB_QP_RETRY_CNT, ARBEL_QP_OPT_RETRY_COUNT },
	{ IB_QP_RNR_RETRY, ARBEL_QP_OPT_RNR_RETRY | ARBEL_QP_OPT_ALT_RNR_RETRY },
	{ IB_QP_TIMEOUT, ARBEL_QP_OPT_ACK_TIMEOUT },
};

#define largest(field)	arbel_extract(field, U32_MAX)

static bool attributes_valid(const struct arbel_caps *caps, const struct ib_qp_attr *attr, int mask)
{
	const struct {
		int attribute;
		u32 value, least, most;
	} ranges[] = {
		{ IB_QP_ALT_PATH, attr->alt_pkey_index, 0, caps->pkey_table_len - 1 },
		{ IB_QP_ALT_PATH, attr->alt_port_num, 1, caps->num_ports },
		{ IB_QP_ALT_PATH, attr->alt_timeout, 0, largest(ARBEL_AV_ACK_TIMEOUT) },
		{ IB_QP_DEST_QPN, attr->dest_qp_num, 0, largest(ARBEL_QPC_REMOTE_QPN) },
		{ IB_QP_MAX_DEST_RD_ATOMIC, attr->max_dest_rd_atomic, 0,
		  caps->max_responder_depth },
		{ IB_QP_MAX_QP_RD_ATOMIC, attr->max_rd_atomic, 0, caps->max_initiator_depth },
		{ IB_QP_MIN_RNR_TIMER, attr->min_rnr_timer, 0, largest(ARBEL_QPC_MIN_RNR_NAK) },
		{ IB_QP_PATH_MIG_STATE, attr->path_mig_state, 0, ARRAY_SIZE(card_migrations) - 1 },
		{ IB_QP_PATH_MTU, attr->path_mtu, IB_MTU_256, caps->max_mtu },
		{ IB_QP_PKEY_INDEX, attr->pkey_index, 0, caps->pkey_table_len - 1 },
		{ IB_QP_PORT, attr->port_num, 1, caps->num_ports },
		{ IB_QP_RETRY_CNT, attr->retry_cnt, 0, largest(ARBEL_QPC_RETRY_COUNT) },
		{ IB_QP_RNR_RETRY, attr->rnr_retry, 0, largest(ARBEL_AV_RNR_RETRY) },
		{ IB_QP_TIMEOUT, attr->timeout, 0, largest(ARBEL_AV_ACK_TIMEOUT) },
	};

	for (int i = 0; i < ARRAY_SIZE(ranges); i++)
		if (mask & ranges[i].attribute &&
		    (ranges[i].value < ranges[i].least || ranges[i].value > ranges[i].most))
			return false;
	return true;
}

static bool connected(const struct arbel_qp *qp)
{
	return qp->service == ARBEL_SERVICE_RC || qp->service == ARBEL_SERVICE_UC;
}

static void put_queues(struct arbel_qp *qp, struct arbel_qpc *qpc, enum ib_qp_state state)
{
	const struct arbel_qpc_queues queues = {
		.qpn = qp->qpn,
		.service = qp->service,
		.pdn = to_arbel_pd(qp->ib.pd)->pdn,
		.uar = qp->owner->uar,
		.key = qp->mem.key,
		.send_cqn = to_arbel_cq(qp->ib.send_cq)->cqn,
		.recv_cqn = to_arbel_cq(qp->ib.recv_cq)->cqn,
	};

	arbel_qpc_init(qp->hca, qpc, &queues, card_states[state]);
	arbel_set(qpc, ARBEL_QPC_SSC, qp->signal_all);
	if (qp->ib.srq) {
		arbel_set(qpc, ARBEL_QPC_SRQ, 1);
		arbel_set(qpc, ARBEL_QPC_SRQN, to_arbel_srq(qp->ib.srq)->srqn);
		arbel_set(qpc, ARBEL_QPC_RIC, 1);
	}
}

static int put_address(struct arbel_qp *qp, struct arbel_av *path, const struct rdma_ah_attr *ah,
		       u32 port)
{
	int err = arbel_av_build(to_arbel_dev(qp->ib.device), path, ah, port);

	/* Unlike a datagram's vector, a path counts GIDs within its own port, as mthca has it. */
	if (!err && rdma_ah_get_ah_flags(ah) & IB_AH_GRH)
		arbel_set(path, ARBEL_AV_GID_INDEX, rdma_ah_read_grh(ah)->sgid_index);
	return err;
}

static int put_paths(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask,
		     struct arbel_qpc *qpc)
{
	struct arbel_av *primary = arbel_qpc_path(qpc, false), *alt = arbel_qpc_path(qpc, true);
	u32 port = mask & IB_QP_PORT ? attr->port_num : READ_ONCE(qp->port);
	int err;

	if (mask & IB_QP_AV) {
		err = put_address(qp, primary, &attr->ah_attr, port);
		if (err)
			return err;
	}
	/* mthca gives the port only where it is set, and at every step of QP0 and QP1. */
	arbel_set(primary, ARBEL_AV_PORT,
		  mask & IB_QP_PORT || qp->service == ARBEL_SERVICE_MLX ? port : 0);
	if (mask & IB_QP_PKEY_INDEX)
		arbel_set(primary, ARBEL_AV_PKEY_INDEX, attr->pkey_index);
	if (mask & IB_QP_TIMEOUT)
		arbel_set(primary, ARBEL_AV_ACK_TIMEOUT, attr->timeout);

	if (mask & IB_QP_ALT_PATH) {
		err = put_address(qp, alt, &attr->alt_ah_attr, attr->alt_port_num);
		if (err)
			return err;
		arbel_set(alt, ARBEL_AV_PKEY_INDEX, attr->alt_pkey_index);
		arbel_set(alt, ARBEL_AV_ACK_TIMEOUT, attr->alt_timeout);
	}

	if (mask & IB_QP_RNR_RETRY) {
		arbel_set(primary, ARBEL_AV_RNR_RETRY, attr->rnr_retry);
		arbel_set(alt, ARBEL_AV_RNR_RETRY, attr->rnr_retry);
	}
	if (mask & IB_QP_PATH_MIG_STATE)
		arbel_set(qpc, ARBEL_QPC_PM_STATE, card_migrations[attr->path_mig_state]);
	if (connected(qp) && mask & IB_QP_PATH_MTU) {
		arbel_set(qpc, ARBEL_QPC_MTU, attr->path_mtu);
		arbel_set(qpc, ARBEL_QPC_MSG_MAX, ARBEL_LOG_MAX_MESSAGE);
	}
	return 0;
}

static void put_requester(const struct ib_qp_attr *attr, int mask, struct arbel_qpc *qpc)
{
	if (mask & IB_QP_MAX_QP_RD_ATOMIC && attr->max_rd_atomic) {
		arbel_set(qpc, ARBEL_QPC_SRE, 1);
		arbel_set(qpc, ARBEL_QPC_SAE, 1);
		arbel_set(qpc, ARBEL_QPC_SRA_MAX, order_base_2(attr->max_rd_atomic));
	}
	if (mask & IB_QP_DEST_QPN)
		arbel_set(qpc, ARBEL_QPC_REMOTE_QPN, attr->dest_qp_num);
	if (mask & IB_QP_SQ_PSN)
		arbel_set(qpc, ARBEL_QPC_NEXT_SEND_PSN, attr->sq_psn);
	if (mask & IB_QP_RETRY_CNT)
		arbel_set(qpc, ARBEL_QPC_RETRY_COUNT, attr->retry_cnt);
}

static void put_responder(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask,
			  struct arbel_qpc *qpc)
{
	u32 depth = mask & IB_QP_MAX_DEST_RD_ATOMIC ? attr->max_dest_rd_atomic :
						      qp->responder_depth;
	int access = mask & IB_QP_ACCESS_FLAGS ? attr->qp_access_flags : qp->access;

	/* The depth is a logarithm, so none at all is said by taking the rights away. */
	if (mask & (IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC)) {
		arbel_set(qpc, ARBEL_QPC_RWE, !!(access & IB_ACCESS_REMOTE_WRITE));
		arbel_set(qpc, ARBEL_QPC_RRE, depth && access & IB_ACCESS_REMOTE_READ);
		arbel_set(qpc, ARBEL_QPC_RAE, depth && access & IB_ACCESS_REMOTE_ATOMIC);
	}
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		arbel_set(qpc, ARBEL_QPC_RRA_MAX, order_base_2(depth));
	if (mask & IB_QP_RQ_PSN)
		arbel_set(qpc, ARBEL_QPC_NEXT_RCV_PSN, attr->rq_psn);
	if (mask & IB_QP_MIN_RNR_TIMER)
		arbel_set(qpc, ARBEL_QPC_MIN_RNR_NAK, attr->min_rnr_timer);
	if (mask & IB_QP_QKEY)
		arbel_set(qpc, ARBEL_QPC_Q_KEY, attr->qkey);
}

int arbel_qpc_build(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask,
		    enum ib_qp_state from, enum ib_qp_state to, struct arbel_qp_mailbox *mailbox)
{
	struct arbel_qpc *qpc = &mailbox->qpc;
	u32 opt_mask = 0, sched_queue = 0;

	if (!attributes_valid(&qp->hca->caps, attr, mask))
		return -EINVAL;

	for (int i = 0; i < ARRAY_SIZE(options); i++)
		if (mask & options[i].attribute)
			opt_mask |= options[i].options;
	/* Bulk traffic from users then does not hold up the kernel's, or datagrams. */
	if (qp->service == ARBEL_SERVICE_RC && from == IB_QPS_INIT && to == IB_QPS_RTR) {
		sched_queue = qp->owner->ops->sched_queue;
		opt_mask |= ARBEL_QP_OPT_SCHED_QUEUE;
	}
	mailbox->opt_mask = cpu_to_be32(opt_mask);

	put_queues(qp, qpc, to);
	qp->hca->family->queues->fill_qpc(qp, qpc, sched_queue);
	put_requester(attr, mask, qpc);
	put_responder(qp, attr, mask, qpc);
	return put_paths(qp, attr, mask, qpc);
}

enum ib_qp_state arbel_qpc_state(const struct arbel_qpc *qpc)
{
	u32 state = arbel_get(qpc, ARBEL_QPC_STATE);

	if (state == ARBEL_QP_STATE_DRAINING)
		return IB_QPS_SQD;
	for (int i = IB_QPS_INIT; i < ARRAY_SIZE(card_states); i++)
		if (card_states[i] == state)
			return i;
	return IB_QPS_ERR;
}

void arbel_qpc_decode(struct arbel_qp *qp, struct arbel_qpc *qpc, struct ib_qp_attr *attr)
{
	struct arbel_av *primary = arbel_qpc_path(qpc, false), *alt = arbel_qpc_path(qpc, true);
	struct arbel_dev *dev = to_arbel_dev(qp->ib.device);

	attr->sq_draining = arbel_get(qpc, ARBEL_QPC_STATE) == ARBEL_QP_STATE_DRAINING;
	attr->path_mtu = arbel_get(qpc, ARBEL_QPC_MTU);
	attr->port_num = arbel_get(primary, ARBEL_AV_PORT);
	attr->pkey_index = arbel_get(primary, ARBEL_AV_PKEY_INDEX);
	attr->qkey = arbel_get(qpc, ARBEL_QPC_Q_KEY);
	attr->sq_psn = arbel_get(qpc, ARBEL_QPC_NEXT_SEND_PSN);
	attr->rq_psn = arbel_get(qpc, ARBEL_QPC_NEXT_RCV_PSN);
	if (!connected(qp))
		return;

	attr->dest_qp_num = arbel_get(qpc, ARBEL_QPC_REMOTE_QPN);
	attr->qp_access_flags = (arbel_get(qpc, ARBEL_QPC_RWE) ? IB_ACCESS_REMOTE_WRITE : 0) |
				(arbel_get(qpc, ARBEL_QPC_RRE) ? IB_ACCESS_REMOTE_READ : 0) |
				(arbel_get(qpc, ARBEL_QPC_RAE) ? IB_ACCESS_REMOTE_ATOMIC : 0);
	attr->max_rd_atomic = qp->initiator_depth ? BIT(arbel_get(qpc, ARBEL_QPC_SRA_MAX)) : 0;
	attr->max_dest_rd_atomic = qp->responder_depth ? BIT(arbel_get(qpc, ARBEL_QPC_RRA_MAX)) : 0;
	attr->min_rnr_timer = arbel_get(qpc, ARBEL_QPC_MIN_RNR_NAK);
	attr->retry_cnt = arbel_get(qpc, ARBEL_QPC_RETRY_COUNT);
	attr->rnr_retry = arbel_get(primary, ARBEL_AV_RNR_RETRY);
	attr->timeout = arbel_get(primary, ARBEL_AV_ACK_TIMEOUT);
	arbel_av_query(dev, primary, &attr->ah_attr);

	for (int i = 0; i < ARRAY_SIZE(card_migrations); i++)
		if (card_migrations[i] == arbel_get(qpc, ARBEL_QPC_PM_STATE))
			attr->path_mig_state = i;
	attr->alt_port_num = arbel_get(alt, ARBEL_AV_PORT);
	attr->alt_pkey_index = arbel_get(alt, ARBEL_AV_PKEY_INDEX);
	attr->alt_timeout = arbel_get(alt, ARBEL_AV_ACK_TIMEOUT);
	arbel_av_query(dev, alt, &attr->alt_ah_attr);
}
