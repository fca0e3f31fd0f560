// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What "rdma -dd resource show" adds for CQs, QPs and regions. Context fields bear the names that
 * Mellanox gave them. Any user may read this, so it holds no address, and a key only for an
 * administrator: the keys of other regions can be guessed from one.
 */
#include <arbel/hw/cqc.h>
#include <net/netlink.h>
#include <rdma/rdma_netlink.h>

#include "context.h"
#include "device.h"
#include "mr.h"
#include "qp.h"

struct shown_field {
	const char *name;
	struct arbel_bits bits;
};

static const struct shown_field cq_fields[] = {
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
	{ "cq_ci_db_record", ARBEL_BITS(ARBEL_CQC_CI_DB_RECORD) },
	{ "cq_state_db_record", ARBEL_BITS(ARBEL_CQC_STATE_DB_RECORD) },
	{}
};

static const struct shown_field consumer_record_fields[] = {
	{ "ci_db_counter", ARBEL_BITS(ARBEL_DBREC_CQ_COUNTER) },
	{}
};

static const struct shown_field arm_record_fields[] = {
	{ "arm_db_counter", ARBEL_BITS(ARBEL_DBREC_CQ_COUNTER) },
	{ "arm_db_cmd", ARBEL_BITS(ARBEL_DBREC_ARM_COMMAND) },
	{ "arm_db_cmd_sn", ARBEL_BITS(ARBEL_DBREC_ARM_SEQUENCE) },
	{}
};

static const struct shown_field qp_fields[] = {
	{ "local_qpn", ARBEL_BITS(ARBEL_QPC_LOCAL_QPN) },
	{ "usr_page", ARBEL_BITS(ARBEL_QPC_USR_PAGE) },
	{ "pd", ARBEL_BITS(ARBEL_QPC_PD) },
	{ "mtu", ARBEL_BITS(ARBEL_QPC_MTU) },
	{ "cqn_snd", ARBEL_BITS(ARBEL_QPC_CQN_SND) },
	{ "log_sq_size", ARBEL_BITS(ARBEL_QPC_LOG_SQ_SIZE) },
	{ "log_sq_stride", ARBEL_BITS(ARBEL_QPC_LOG_SQ_STRIDE) },
	{ "sq_wqe_counter", ARBEL_BITS(ARBEL_QPC_SQ_WQE_COUNTER) },
	{ "snd_db_record_index", ARBEL_BITS(ARBEL_QPC_SND_DB_RECORD) },
	{ "last_acked_psn", ARBEL_BITS(ARBEL_QPC_LAST_ACKED_PSN) },
	{ "cur_retry_cnt", ARBEL_BITS(ARBEL_QPC_CUR_RETRY_COUNT) },
	{ "cur_rnr_retry", ARBEL_BITS(ARBEL_QPC_CUR_RNR_RETRY) },
	{ "cqn_rcv", ARBEL_BITS(ARBEL_QPC_CQN_RCV) },
	{ "log_rq_size", ARBEL_BITS(ARBEL_QPC_LOG_RQ_SIZE) },
	{ "log_rq_stride", ARBEL_BITS(ARBEL_QPC_LOG_RQ_STRIDE) },
	{ "rq_wqe_counter", ARBEL_BITS(ARBEL_QPC_RQ_WQE_COUNTER) },
	{ "rcv_db_record_index", ARBEL_BITS(ARBEL_QPC_RCV_DB_RECORD) },
	{ "srq", ARBEL_BITS(ARBEL_QPC_SRQ) },
	{ "srqn", ARBEL_BITS(ARBEL_QPC_SRQN) },
	{}
};

/* These functions return true if the message is full. */
static bool put_fields(struct sk_buff *msg, const void *context, const struct shown_field *field)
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

static const char *arm_state(const struct arbel_cqc *cqc)
{
	switch (arbel_get(cqc, ARBEL_CQC_ST)) {
	case ARBEL_CQ_STATE_DISARMED:
		return "disarmed";
	case ARBEL_CQ_STATE_ARMED:
		return "armed";
	case ARBEL_CQ_STATE_ARMED_SOLICITED:
		return "armed_solicited";
	case ARBEL_CQ_STATE_FIRED:
		return "fired";
	default:
		return "unknown";
	}
}

static int fill_cq(struct sk_buff *msg, struct ib_cq *ibcq)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	struct arbel_dbrec consumer, arm;
	struct arbel_cqc cqc;
	struct nlattr *table;
	int err;

	mutex_lock(&cq->mutex);
	err = arbel_cq_query(cq, &cqc);
	if (!err) {
		arbel_cq_read_record(cq, &cq->consumer_record, &consumer);
		arbel_cq_read_record(cq, &cq->arm_record, &arm);
	}
	mutex_unlock(&cq->mutex);
	/* What the core knows is still worth showing. */
	if (err)
		return 0;

	table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	return end_table(msg, table,
			 rdma_nl_put_driver_string(msg, "state", arm_state(&cqc)) ||
			 put_fields(msg, &cqc, cq_fields) ||
			 put_key(msg, "l_key", arbel_get(&cqc, ARBEL_CQC_L_KEY)) ||
			 rdma_nl_put_driver_u64(msg, "start_address",
						arbel_get64(&cqc, ARBEL_CQC_START_ADDRESS)) ||
			 put_fields(msg, &consumer, consumer_record_fields) ||
			 put_fields(msg, &arm, arm_record_fields) ||
			 rdma_nl_put_driver_u32(msg, "vector", cq->vector) ||
			 rdma_nl_put_driver_u32(msg, "moderation_count", cq->notifier.count) ||
			 rdma_nl_put_driver_u32(msg, "moderation_usecs", cq->notifier.period));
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
	return end_table(msg, table, put_fields(msg, &mailbox.qpc, qp_fields));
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
			 rdma_nl_put_driver_u32(msg, "mtt_entries", mr->region.mtt.count));
}

const struct ib_device_ops arbel_res_ops = {
	.fill_res_cq_entry = fill_cq,
	.fill_res_mr_entry = fill_mr,
	.fill_res_qp_entry = fill_qp,
};
