// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The fields that only a mem-free card has, in "rdma -dd resource show". */
#include "memfree/queues.h"

static const struct arbel_shown_field cq_fields[] = {
	{ "cq_ci_db_record", ARBEL_BITS(ARBEL_CQC_CI_DB_RECORD) },
	{ "cq_state_db_record", ARBEL_BITS(ARBEL_CQC_STATE_DB_RECORD) },
	{}
};

static const struct arbel_shown_field consumer_record_fields[] = {
	{ "ci_db_counter", ARBEL_BITS(ARBEL_DBREC_CQ_COUNTER) },
	{}
};

static const struct arbel_shown_field arm_record_fields[] = {
	{ "arm_db_counter", ARBEL_BITS(ARBEL_DBREC_CQ_COUNTER) },
	{ "arm_db_cmd", ARBEL_BITS(ARBEL_DBREC_ARM_COMMAND) },
	{ "arm_db_cmd_sn", ARBEL_BITS(ARBEL_DBREC_ARM_SEQUENCE) },
	{}
};

const struct arbel_shown_field arbel_memfree_qp_fields[] = {
	{ "log_sq_size", ARBEL_BITS(ARBEL_QPC_LOG_SQ_SIZE) },
	{ "log_sq_stride", ARBEL_BITS(ARBEL_QPC_LOG_SQ_STRIDE) },
	{ "sq_wqe_counter", ARBEL_BITS(ARBEL_QPC_SQ_WQE_COUNTER) },
	{ "snd_db_record_index", ARBEL_BITS(ARBEL_QPC_SND_DB_RECORD) },
	{ "log_rq_size", ARBEL_BITS(ARBEL_QPC_LOG_RQ_SIZE) },
	{ "log_rq_stride", ARBEL_BITS(ARBEL_QPC_LOG_RQ_STRIDE) },
	{ "rq_wqe_counter", ARBEL_BITS(ARBEL_QPC_RQ_WQE_COUNTER) },
	{ "rcv_db_record_index", ARBEL_BITS(ARBEL_QPC_RCV_DB_RECORD) },
	{}
};

bool arbel_show_cq(struct sk_buff *msg, struct arbel_cq *cq, const struct arbel_cqc *cqc)
{
	struct arbel_dbrec consumer = arbel_read_record(cq->owner, &to_memfree_cq(cq)->consumer);
	struct arbel_dbrec arm = arbel_read_record(cq->owner, &to_memfree_cq(cq)->arm);

	return arbel_put_fields(msg, cqc, cq_fields) ||
	       arbel_put_fields(msg, &consumer, consumer_record_fields) ||
	       arbel_put_fields(msg, &arm, arm_record_fields);
}
