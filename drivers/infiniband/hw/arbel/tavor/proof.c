// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The doorbells of the QP and the CQ that the proofs use. */
#include <arbel/path/tavor/cq.h>
#include <arbel/path/tavor/recv.h>

#include "hca/proof.h"
#include "hca/tables.h"
#include "tavor/tavor.h"

static void start(struct arbel_proof_qp *qp, const struct arbel_cq_buf *buf, u32 qpn,
		  struct arbel_cqc *cqc)
{
	arbel_cq_init(&qp->cq, buf, qp->cqn, &qp->hca->uar, false);
}

/* A card that keeps to any smaller size of the table then writes to the wrong page. */
static int decoy(struct arbel_proof_qp *qp, u32 index)
{
	int err = 0;

	for (u32 size = BIT(ARBEL_LOG_MTTS); !err && size <= index; size *= 2)
		err = arbel_ddr_write_mtts(qp->hca, index % size, qp->wqes.buf.dma, 1);
	return err;
}

static void arm(struct arbel_proof_qp *qp)
{
	arbel_cq_arm(&qp->cq, &qp->hca->uar, false);
}

/* The QP never gets as far as receiving, so nothing is written to the buffer. */
static void post_receive(struct arbel_proof_qp *qp, u32 qpn)
{
	struct ib_sge buffer = { .length = sizeof(struct arbel_cqe), .lkey = qp->cqes.mkey.key };
	const struct ib_recv_wr wr = { .sg_list = &buffer, .num_sge = 1 };
	u64 wr_id;
	const struct arbel_wq_setup setup = {
		.mem = arbel_ring_mem(&qp->wqes),
		.wrid = &wr_id,
		.uar = &qp->hca->uar,
		.qpn = qpn,
	};
	struct arbel_wq rq;

	arbel_rq_init(&rq, &qp->layout.rq, &setup);
	arbel_rq_post_single(&rq, &wr);
}

const struct arbel_proof_ops arbel_tavor_proof_ops = {
	.size = sizeof(struct arbel_proof_qp),
	.start = start,
	.decoy = decoy,
	.arm = arm,
	.post_receive = post_receive,
};
