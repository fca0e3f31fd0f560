/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Takes a QP from RESET to RTS. The guest tests and the benchmarks use this too. */
#ifndef ARBELCTL_BRING_UP_H
#define ARBELCTL_BRING_UP_H

#include <stdbool.h>

#include <infiniband/verbs.h>

/* The attributes that the step to INIT, RTR or RTS requires. */
static inline int bring_up_mask(enum ibv_qp_type type, enum ibv_qp_state state)
{
	bool datagram = type == IBV_QPT_UD, reliable = type == IBV_QPT_RC;
	int mask = IBV_QP_STATE;

	if (state == IBV_QPS_INIT)
		mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			(datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	if (state == IBV_QPS_RTR && !datagram)
		mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	if (state == IBV_QPS_RTR && reliable)
		mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	if (state == IBV_QPS_RTS)
		mask |= IBV_QP_SQ_PSN;
	if (state == IBV_QPS_RTS && reliable)
		mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC;
	return mask;
}

/* Takes all three steps with the values in @attr. Returns the error of the first that fails. */
static inline int bring_up(struct ibv_qp *qp, struct ibv_qp_attr *attr)
{
	int err = 0;

	for (enum ibv_qp_state state = IBV_QPS_INIT; !err && state <= IBV_QPS_RTS; state++) {
		attr->qp_state = state;
		err = ibv_modify_qp(qp, attr, bring_up_mask(qp->qp_type, state));
	}
	return err;
}

#endif
