/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Proofs that what mthca never asks of a card works on this one. */
#ifndef ARBEL_HCA_PROOF_H
#define ARBEL_HCA_PROOF_H

#include <arbel/path/cq.h>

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
 * struct arbel_proof_qp - a QP and a CQ of the driver's own; a family extends it
 * @hca: the card
 * @usual: a route that holds nothing which mthca would not choose
 * @cqes: the ring of that route
 * @cq: the CQ, on the ring of the route being taken
 * @cqn: its number
 * @wqes: the QP's buffer
 * @layout: of that
 * @event: completed when the CQ fires, or the card fails
 * @event_eqn: the EQ on which it fired
 */
struct arbel_proof_qp {
	struct arbel_hca *hca;
	struct arbel_proof_route usual;
	struct arbel_ring cqes;
	struct arbel_cq_ring cq;
	u32 cqn;
	struct arbel_ring wqes;
	struct arbel_qp_layout layout;
	struct completion event;
	u32 event_eqn;
};

/**
 * struct arbel_proof_ops - a family's doorbells, for the proofs' QP and CQ
 * @size: of the family's structure, which starts with a &struct arbel_proof_qp
 * @init: gets what the doorbells need; may be NULL, with the next
 * @cleanup: undoes that
 * @start: prepares the CQ on @buf and the QP @qpn, and puts the CQ's doorbell state in @cqc
 * @fill_qpc: puts the rings and their doorbell state in a QP context; may be NULL
 * @decoy: for an MTT that is all backed, spoils each place that entry @index could be cut to
 * @arm: arms the CQ
 * @post_receive: posts one receive to that QP
 *
 * All run in process context, one at a time.
 */
struct arbel_proof_ops {
	size_t size;
	int (*init)(struct arbel_proof_qp *qp);
	void (*cleanup)(struct arbel_proof_qp *qp);
	void (*start)(struct arbel_proof_qp *qp, const struct arbel_cq_buf *buf, u32 qpn,
		      struct arbel_cqc *cqc);
	void (*fill_qpc)(struct arbel_proof_qp *qp, struct arbel_qpc *qpc);
	int (*decoy)(struct arbel_proof_qp *qp, u32 index);
	void (*arm)(struct arbel_proof_qp *qp);
	void (*post_receive)(struct arbel_proof_qp *qp, u32 qpn);
};

int arbel_prove_options(struct arbel_hca *hca);

/* proof_qp.c */
int arbel_with_proof_qp(struct arbel_hca *hca, int (*prove)(struct arbel_proof_qp *qp));
int arbel_proof_complete(struct arbel_proof_qp *qp, const struct arbel_proof_route *route);

#endif
