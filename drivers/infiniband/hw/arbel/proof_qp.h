/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A QP and a CQ that make the card write a CQE and raise its event, with no link. */
#ifndef ARBEL_PROOF_QP_H
#define ARBEL_PROOF_QP_H

#include <linux/completion.h>

#include "hca.h"

/* The size of the CQ's ring. */
#define ARBEL_PROOF_CQ_BYTES	ARBEL_PAGE_SIZE

/**
 * struct arbel_proof_route - the way that a CQE takes
 * @qpn: the QP that causes it
 * @key: the MR that holds the CQ's ring
 * @iova: the ring's address in that MR
 * @ring: the same place, as the CPU sees it
 * @vector: the completion vector that must announce it
 * @query: whether QUERY_CQ must describe the CQ afterwards
 */
struct arbel_proof_route {
	u32 qpn;
	u32 key;
	u64 iova;
	void *ring;
	u32 vector;
	bool query;
};

struct arbel_proof_qp {
	struct arbel_hca *hca;
	struct arbel_proof_route usual;		/* holds nothing that mthca would not choose */
	struct arbel_ring cqes, wqes;
	struct arbel_record records[4];		/* by type, from ARBEL_DBREC_CQ_CI */
	u32 cqn;
	struct completion event;
	u32 event_eqn;
};

int arbel_proof_qp_init(struct arbel_hca *hca, struct arbel_proof_qp *qp);
void arbel_proof_qp_cleanup(struct arbel_proof_qp *qp);
int arbel_proof_qp_complete(struct arbel_proof_qp *qp, const struct arbel_proof_route *route);

#endif
