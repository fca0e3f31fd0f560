// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The doorbell records of the QP and the CQ that the proofs use. */
#include <arbel/path/memfree/cq.h>
#include <arbel/path/memfree/recv.h>

#include "hca/proof.h"
#include "memfree/memfree.h"

#define NUM_RECORDS	4

struct memfree_proof {
	struct arbel_proof_qp qp;
	struct arbel_record records[NUM_RECORDS];	/* by type, from ARBEL_DBREC_CQ_CI */
	struct arbel_wq rq;
};

#define to_memfree_proof(p)	container_of(p, struct memfree_proof, qp)

static struct arbel_record *record(struct arbel_proof_qp *qp, enum arbel_dbrec_type type)
{
	return &to_memfree_proof(qp)->records[type - ARBEL_DBREC_CQ_CI];
}

static void free_some(struct arbel_proof_qp *qp, u32 count)
{
	while (count--)
		arbel_record_free(qp->hca, &to_memfree_proof(qp)->records[count]);
}

static int alloc_records(struct arbel_proof_qp *qp)
{
	for (u32 i = 0; i < NUM_RECORDS; i++) {
		int err = arbel_record_alloc(qp->hca, &to_memfree_proof(qp)->records[i],
					     ARBEL_DBREC_CQ_CI + i);

		if (err) {
			free_some(qp, i);
			return err;
		}
	}
	return 0;
}

static void free_records(struct arbel_proof_qp *qp)
{
	free_some(qp, NUM_RECORDS);
}

static void start(struct arbel_proof_qp *qp, const struct arbel_cq_buf *buf, u32 qpn,
		  struct arbel_cqc *cqc)
{
	const struct arbel_wq_setup setup = {
		.mem = arbel_ring_mem(&qp->wqes),
		.dbrec = record(qp, ARBEL_DBREC_RQ)->rec,
		.qpn = qpn,
	};

	arbel_cq_init(&qp->cq, buf, qp->cqn, record(qp, ARBEL_DBREC_CQ_CI)->rec,
		      record(qp, ARBEL_DBREC_CQ_ARM)->rec, false);
	arbel_set(cqc, ARBEL_CQC_CI_DB_RECORD, record(qp, ARBEL_DBREC_CQ_CI)->index);
	arbel_set(cqc, ARBEL_CQC_STATE_DB_RECORD, record(qp, ARBEL_DBREC_CQ_ARM)->index);
	arbel_dbrec_init(record(qp, ARBEL_DBREC_SQ)->rec, ARBEL_DBREC_SQ, qpn);
	arbel_rq_init(&to_memfree_proof(qp)->rq, &qp->layout.rq, &setup);
}

static void fill_qpc(struct arbel_proof_qp *qp, struct arbel_qpc *qpc)
{
	arbel_qpc_set_rings(qpc, &qp->layout, record(qp, ARBEL_DBREC_SQ)->index,
			    record(qp, ARBEL_DBREC_RQ)->index);
}

static void arm(struct arbel_proof_qp *qp)
{
	arbel_cq_arm(&qp->cq, &qp->hca->uar, false);
}

/* A new slot holds a receive with no SGEs. */
static void post_receive(struct arbel_proof_qp *qp, u32 qpn)
{
	arbel_wq_publish(&to_memfree_proof(qp)->rq, 1);
}

const struct arbel_proof_ops arbel_memfree_proof_ops = {
	.size = sizeof(struct memfree_proof),
	.init = alloc_records,
	.cleanup = free_records,
	.start = start,
	.fill_qpc = fill_qpc,
	.arm = arm,
	.post_receive = post_receive,
};
