// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A CQ's raw data, for "arbelctl top": a summary from its doorbell records and its ring. Those are
 * in the host's memory, so a sample of every CQ costs the firmware nothing.
 */
#include <net/netlink.h>
#include <rdma/arbel-netlink.h>
#include <rdma/rdma_netlink.h>

#include "memfree/queues.h"

/* The CQEs that wait lie in a row from @consumed on. */
static u32 count_waiting(struct arbel_cq *cq, u32 consumed)
{
	u32 count = 1;

	if (!arbel_cq_slot_ready(cq, consumed))
		return 0;
	for (u32 step = (cq->ib.cqe + 1) / 2; step; step /= 2)
		if (arbel_cq_slot_ready(cq, consumed + count + step - 1))
			count += step;
	return count;
}

/* An arm is still open if it bears the number that follows the CQ's last event. */
static enum arbel_cq_summary_state state_of(struct arbel_cq *cq)
{
	struct arbel_dbrec arm = arbel_read_record(cq->owner, &to_memfree_cq(cq)->arm);
	u32 command = arbel_get(&arm, ARBEL_DBREC_ARM_COMMAND);
	/* A process numbers its first arm 1, where the count of its events starts at 0. */
	u32 sequence = (READ_ONCE(cq->kernel.ring.sequence) + !!cq->owner->ctx) % 4;

	if (READ_ONCE(cq->failed))
		return ARBEL_SUMMARY_FAILED;
	if (!command)
		return ARBEL_SUMMARY_DISARMED;
	if (READ_ONCE(cq->notifier.held) || arbel_get(&arm, ARBEL_DBREC_ARM_SEQUENCE) != sequence)
		return ARBEL_SUMMARY_FIRED;
	return command == ARBEL_ARM_SOLICITED ? ARBEL_SUMMARY_ARMED_SOLICITED : ARBEL_SUMMARY_ARMED;
}

static bool read_counters(struct arbel_cq *cq, struct arbel_cq_summary *summary)
{
	struct arbel_dbrec record;
	struct arbel_cqc cqc;

	/* Such a CQ keeps no consumer record. */
	if (cq->ignore_overrun) {
		if (!arbel_cq_read(cq, &cqc))
			return false;
		summary->produced = arbel_get(&cqc, ARBEL_CQC_PRODUCER_COUNTER);
		return true;
	}
	record = arbel_read_record(cq->owner, &to_memfree_cq(cq)->consumer);
	summary->consumed = arbel_get(&record, ARBEL_DBREC_CQ_COUNTER);
	summary->produced = summary->consumed + count_waiting(cq, summary->consumed);
	return true;
}

int arbel_summarise_cq(struct sk_buff *msg, struct ib_cq *ibcq)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	struct arbel_cq_summary summary = {
		.id = ibcq->res.id,
		.cqn = cq->cqn,
		.vector = cq->vector,
		.ignores_overrun = cq->ignore_overrun,
	};
	int err = 0;

	if (rdma_is_kernel_res(&ibcq->res))
		strscpy(summary.module, ibcq->res.kern_name, sizeof(summary.module));
	else
		summary.pid = task_pid_vnr(ibcq->res.task);

	mutex_lock(&cq->mutex);
	if (cq->in_card && read_counters(cq, &summary)) {
		summary.size = ibcq->cqe;
		summary.state = state_of(cq);
		err = nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, sizeof(summary), &summary);
	}
	mutex_unlock(&cq->mutex);
	return err;
}
