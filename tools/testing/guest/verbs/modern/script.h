/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One fixed run of mixed traffic, for comparing two ways of posting it or of polling for it. */
#ifndef VERBS_SCRIPT_H
#define VERBS_SCRIPT_H

#include "traffic.h"

#define RC_SEND_OPS (UC_SEND_OPS | IBV_QP_EX_WITH_RDMA_READ | \
		     IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)
#define UC_SEND_OPS (UD_SEND_OPS | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM)
#define UD_SEND_OPS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)

struct method {
	void (*submit)(struct end *end, struct request *chain);
	/* Takes from one to @most completions if there are any, and returns how many. */
	int (*poll)(struct ibv_cq *cq, int most, struct ibv_wc *wc);
};

/* Runs the script by classic calls and then by @method, on the same QPs and CQs. */
void assert_same_as_classic(struct method method, uint32_t cq_flags);

#endif
