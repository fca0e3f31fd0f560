// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What "rdma -dd resource show" adds for CQs, QPs, SRQs and MRs. Context fields bear the names
 * that Mellanox gave them. Any user may read this, so it holds no address, and a key only for an
 * administrator: the keys of other MRs can be guessed from one.
 */
#include <net/netlink.h>
#include <rdma/rdma_netlink.h>

#include "compat.h"
#include "verbs/mr.h"
#include "verbs/objects.h"
#include "verbs/qp.h"
#include "verbs/srq.h"

static const struct arbel_shown_field cq_fields[] = {
	{ "cqn", ARBEL_BITS(ARBEL_CQC_CQN) },
	{ "status", ARBEL_BITS(ARBEL_CQC_STATUS) },
	{ "st", ARBEL_BITS(ARBEL_CQC_ST) },
	{ "oi", ARBEL_BITS(ARBEL_CQC_OI) },
	{ "log_cq_size", ARBEL_BITS(ARBEL_CQC_LOG_SIZE) },
	{ "usr_page", ARBEL_BITS(ARBEL_CQC_USR_PAGE) },
	{ "c_eqn", ARBEL_BITS(ARBEL_CQC_C_EQN) },
	{ "pd", ARBEL_BITS(ARBEL_CQC_PD) },
	{ "last_notified_indx", ARBEL_BITS(ARBEL_CQC_LAST_NOTIFIED_INDEX) },
	{ "solicit_producer_indx", ARBEL_BITS(ARBEL_CQC_SOLICIT_PRODUCER_INDEX) },
	{ "consumer_counter", ARBEL_BITS(ARBEL_CQC_CONSUMER_COUNTER) },
	{ "producer_counter", ARBEL_BITS(ARBEL_CQC_PRODUCER_COUNTER) },
	{}
};

static const struct arbel_shown_field qp_fields[] = {
	{ "local_qpn", ARBEL_BITS(ARBEL_QPC_LOCAL_QPN) },
	{ "usr_page", ARBEL_BITS(ARBEL_QPC_USR_PAGE) },
	{ "pd", ARBEL_BITS(ARBEL_QPC_PD) },
	{ "mtu", ARBEL_BITS(ARBEL_QPC_MTU) },
	{ "cqn_snd", ARBEL_BITS(ARBEL_QPC_CQN_SND) },
	{ "last_acked_psn", ARBEL_BITS(ARBEL_QPC_LAST_ACKED_PSN) },
	{ "cur_retry_cnt", ARBEL_BITS(ARBEL_QPC_CUR_RETRY_COUNT) },
	{ "cur_rnr_retry", ARBEL_BITS(ARBEL_QPC_CUR_RNR_RETRY) },
	{ "cqn_rcv", ARBEL_BITS(ARBEL_QPC_CQN_RCV) },
	{ "srq", ARBEL_BITS(ARBEL_QPC_SRQ) },
	{ "srqn", ARBEL_BITS(ARBEL_QPC_SRQN) },
	{}
};

/* These functions return true if the message is full. */
bool arbel_put_fields(struct sk_buff *msg, const void *context,
		      const struct arbel_shown_field *field)
{
	for (; field->name; field++)
		if (rdma_nl_put_driver_u32(msg, field->name, arbel_bits_get(context, field->bits)))
			return true;
	return false;
}

/* The core shows keys on the same condition, but does not tell drivers whether it holds. */
static bool put_key(struct sk_buff *msg, const char *name, u32 key)
{
	return ns_capable_noaudit(&init_user_ns, CAP_NET_ADMIN) &&
	       rdma_nl_put_driver_u32(msg, name, key);
}

static int end_table(struct sk_buff *msg, struct nlattr *table, bool full)
{
	if (!table || full) {
		nla_nest_cancel(msg, table);
		return -EMSGSIZE;
	}
	nla_nest_end(msg, table);
	return 0;
}

static const char *arm_state(const struct arbel_queue_ops *family, u32 state)
{
	if (state == family->cq_armed)
		return "armed";
	if (state == family->cq_armed_solicited)
		return "armed_solicited";
	if (state == ARBEL_CQ_STATE_FIRED)
		return "fired";
	return state == ARBEL_CQ_STATE_DISARMED ? "disarmed" : "unknown";
}

static int put_cq(struct sk_buff *msg, struct arbel_cq *cq, const struct arbel_cqc *cqc)
{
	const struct arbel_queue_ops *family = cq->hca->family->queues;
	const char *state = arm_state(family, arbel_get(cqc, ARBEL_CQC_ST));
	struct nlattr *table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);

	return end_table(msg, table,
			 arbel_put_fields(msg, cqc, cq_fields) ||
			 put_key(msg, "l_key", arbel_get(cqc, ARBEL_CQC_L_KEY)) ||
			 rdma_nl_put_driver_u64(msg, "start_address",
						arbel_get64(cqc, ARBEL_CQC_START_ADDRESS)) ||
			 rdma_nl_put_driver_string(msg, "state", state) ||
			 (family->show_cq && family->show_cq(msg, cq, cqc)) ||
			 rdma_nl_put_driver_u32(msg, "vector", cq->vector) ||
			 rdma_nl_put_driver_u32(msg, "moderation_count", cq->notifier.count) ||
			 rdma_nl_put_driver_u32(msg, "moderation_usecs", cq->notifier.period));
}

/* Under the CQ's mutex. False if the card cannot be asked. */
bool arbel_cq_read(struct arbel_cq *cq, struct arbel_cqc *cqc)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_QUERY_CQ, .in_mod = cq->cqn, ARBEL_OUT(cqc) };

	return cq->in_card && arbel_proved(&cq->hca->card->trial, ARBEL_QUERY_CQ) &&
	       !arbel_cmd(cq->hca, &cmd);
}

/* Where the card cannot be asked, what the core knows is still worth showing. */
static int fill_cq(struct sk_buff *msg, struct ib_cq *ibcq)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	struct arbel_cqc cqc;
	int err = 0;

	mutex_lock(&cq->mutex);
	if (arbel_cq_read(cq, &cqc))
		err = put_cq(msg, cq, &cqc);
	mutex_unlock(&cq->mutex);
	return err;
}

static int fill_qp(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct arbel_qp *qp = to_arbel_qp(ibqp);
	struct arbel_qp_mailbox mailbox;
	struct nlattr *table;
	int err;

	mutex_lock(&qp->mutex);
	err = arbel_qp_read(qp, &mailbox);
	mutex_unlock(&qp->mutex);
	if (err)
		return 0;

	table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	return end_table(msg, table,
			 arbel_put_fields(msg, &mailbox.qpc, qp_fields) ||
			 arbel_put_fields(msg, &mailbox.qpc, qp->hca->family->queues->qp_fields));
}

static int fill_srq(struct sk_buff *msg, struct ib_srq *ibsrq)
{
	struct arbel_srq *srq = to_arbel_srq(ibsrq);
	struct arbel_srq_mailbox srqc;
	struct nlattr *table;

	if (arbel_srq_read(srq, &srqc))
		return 0;
	table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	return end_table(msg, table,
			 rdma_nl_put_driver_u32(msg, "srqn", srq->srqn) ||
			 rdma_nl_put_driver_u32(msg, "wqes", srq->layout.size) ||
			 rdma_nl_put_driver_u32(msg, "wqe_bytes", 1U << srq->layout.shift) ||
			 rdma_nl_put_driver_u32(msg, "max_sge", srq->max_sge) ||
			 arbel_put_fields(msg, &srqc, srq->hca->family->queues->srq_fields));
}

static int fill_mr(struct sk_buff *msg, struct ib_mr *ibmr)
{
	struct nlattr *table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	struct arbel_mr *mr = to_arbel_mr(ibmr);
	u32 flags = mr->attr.flags;
	char rights[] = {
		flags & arbel_mask(ARBEL_MPT_LOCAL_WRITE) ? 'w' : '-',
		flags & arbel_mask(ARBEL_MPT_REMOTE_READ) ? 'R' : '-',
		flags & arbel_mask(ARBEL_MPT_REMOTE_WRITE) ? 'W' : '-',
		flags & arbel_mask(ARBEL_MPT_ATOMIC) ? 'A' : '-',
		flags & arbel_mask(ARBEL_MPT_BIND) ? 'B' : '-',
		'\0'
	};

	return end_table(msg, table,
			 rdma_nl_put_driver_u32(msg, "pd", mr->attr.pdn) ||
			 rdma_nl_put_driver_string(msg, "rights", rights) ||
			 rdma_nl_put_driver_u32(msg, "page_shift", mr->attr.page_shift) ||
			 rdma_nl_put_driver_u32(msg, "mtt_entries", mr->mkey.mtt.count));
}

const struct ib_device_ops arbel_res_ops = {
	.fill_res_cq_entry = fill_cq,
	.fill_res_mr_entry = fill_mr,
	.fill_res_qp_entry = fill_qp,
	ARBEL_FILL_RES_SRQ_OP(fill_srq),
};
