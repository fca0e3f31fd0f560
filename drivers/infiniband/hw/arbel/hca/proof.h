/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Proofs that what mthca never asks of a card works on this one. */
#ifndef ARBEL_HCA_PROOF_H
#define ARBEL_HCA_PROOF_H

#include "hca/hca.h"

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

/**
 * struct arbel_proof_qp - a QP and a CQ of the driver's own; a family may extend it
 * @hca: the card
 * @usual: a route that holds nothing which mthca would not choose
 * @cqes: the ring of that route
 * @complete: has a CQE take a route, with no link, and checks it; stops the card if that fails
 */
struct arbel_proof_qp {
	struct arbel_hca *hca;
	struct arbel_proof_route usual;
	struct arbel_ring cqes;
	int (*complete)(struct arbel_proof_qp *qp, const struct arbel_proof_route *route);
};

int arbel_prove_options(struct arbel_hca *hca);

#endif
