// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A QP and a CQ that make the card write a CQE and raise its event, with no link: a receive is
 * posted to a UD QP, which then goes to the error state and flushes it. Every consumer that tears
 * down a connection has had the card do that.
 */
#include <arbel/path/memfree/cq.h>
#include <arbel/path/memfree/recv.h>

#include "hca/contexts.h"
#include "hca/interrupts.h"
#include "hca/numbers.h"
#include "hca/proof.h"
#include "memfree/memfree.h"

#define CQ_ENTRIES		(ARBEL_PROOF_CQ_BYTES / sizeof(struct arbel_cqe))
#define EVENT_TIMEOUT		(2 * HZ)

/* As a consumer's QP would have them, with one WR of one SGE on each queue. */
static const struct arbel_qp_layout layout = {
	.rq = { .size = 1, .shift = 6, .max_sge = 3 },
	.sq = { .size = 1, .shift = 7, .base = 1 << 7 },
};

struct proof_queues {
	struct arbel_proof_qp common;
	struct arbel_ring wqes;
	struct arbel_record records[4];		/* by type, from ARBEL_DBREC_CQ_CI */
	u32 cqn;
	struct completion event;
	u32 event_eqn;
};

static struct arbel_record *record(struct proof_queues *qp, enum arbel_dbrec_type type)
{
	return &qp->records[type - ARBEL_DBREC_CQ_CI];
}

static void note_completion(void *data, u32 eqn, u32 cqn)
{
	struct proof_queues *qp = data;

	if (cqn == qp->cqn) {
		qp->event_eqn = eqn;
		complete(&qp->event);
	}
}

static bool ignore_event(void *data, const struct arbel_eqe *eqe)
{
	return true;
}

static void end_wait(void *data)
{
	struct proof_queues *qp = data;

	complete(&qp->event);
}

static const struct arbel_handlers handlers = {
	.completion = note_completion,
	.async = ignore_event,
	.fatal = end_wait,
};

static void describe_cq(struct proof_queues *qp, const struct arbel_proof_route *route,
			struct arbel_cqc *cqc)
{
	struct arbel_hca *hca = qp->common.hca;

	arbel_cqc_init(hca, cqc, qp->cqn, arbel_comp_eq(hca, route->vector)->eqn);
	arbel_set64(cqc, ARBEL_CQC_START_ADDRESS, route->iova);
	arbel_set(cqc, ARBEL_CQC_LOG_SIZE, ilog2(CQ_ENTRIES));
	arbel_set(cqc, ARBEL_CQC_L_KEY, route->key);
	arbel_set(cqc, ARBEL_CQC_USR_PAGE, hca->uar_index);
	arbel_set(cqc, ARBEL_CQC_PD, hca->pdn);
	arbel_set(cqc, ARBEL_CQC_CI_DB_RECORD, record(qp, ARBEL_DBREC_CQ_CI)->index);
	arbel_set(cqc, ARBEL_CQC_STATE_DB_RECORD, record(qp, ARBEL_DBREC_CQ_ARM)->index);
}

static int move_qp(struct proof_queues *qp, u32 qpn, enum arbel_qp_state state)
{
	const struct arbel_qpc_queues queues = {
		.qpn = qpn,
		.service = ARBEL_SERVICE_UD,
		.pdn = qp->common.hca->pdn,
		.uar = qp->common.hca->uar_index,
		.key = qp->wqes.mkey.key,
		.send_cqn = qp->cqn,
		.recv_cqn = qp->cqn,
	};
	struct arbel_qp_mailbox mailbox = {};
	struct arbel_cmd cmd = { .op = ARBEL_CMD_2ERR, .in_mod = qpn, ARBEL_IN(&mailbox) };

	arbel_qpc_init(qp->common.hca, &mailbox.qpc, &queues, state);
	arbel_qpc_set_rings(&mailbox.qpc, &layout, record(qp, ARBEL_DBREC_SQ)->index,
			    record(qp, ARBEL_DBREC_RQ)->index);
	if (state == ARBEL_QP_STATE_INIT) {
		cmd.op = ARBEL_CMD_RST2INIT;
		mailbox.opt_mask = cpu_to_be32(ARBEL_QP_OPT_PKEY_INDEX | ARBEL_QP_OPT_PORT |
					       ARBEL_QP_OPT_Q_KEY);
		arbel_set(arbel_qpc_path(&mailbox.qpc, false), ARBEL_AV_PORT, 1);
	}
	return arbel_cmd(qp->common.hca, &cmd);
}

static int flush_receive(struct proof_queues *qp, u32 qpn)
{
	const struct arbel_wq_setup setup = {
		.mem = arbel_ring_mem(&qp->wqes),
		.dbrec = record(qp, ARBEL_DBREC_RQ)->rec,
		.qpn = qpn,
	};
	struct arbel_wq rq;
	int err;

	arbel_dbrec_init(record(qp, ARBEL_DBREC_SQ)->rec, ARBEL_DBREC_SQ, qpn);
	arbel_rq_init(&rq, &layout.rq, &setup);
	err = move_qp(qp, qpn, ARBEL_QP_STATE_INIT);
	if (err)
		return err;
	/* A new slot holds a receive with no SGEs. */
	arbel_wq_publish(&rq, 1);
	return move_qp(qp, qpn, ARBEL_QP_STATE_ERROR);
}

static int await_cqe(struct proof_queues *qp, const struct arbel_proof_route *route)
{
	bool announced = wait_for_completion_timeout(&qp->event, EVENT_TIMEOUT);
	const struct arbel_cqe *cqe = route->ring;
	struct arbel_hca *hca = qp->common.hca;

	if (!arbel_cqe_ready(cqe))
		return announced ? -EIO : -ETIMEDOUT;
	/* The owner bit before the rest of the CQE. */
	dma_rmb();
	if (arbel_get(cqe, ARBEL_CQE_QPN) != route->qpn ||
	    arbel_get(cqe, ARBEL_CQE_OPCODE) != ARBEL_CQE_RECV_ERROR ||
	    arbel_get(cqe, ARBEL_CQE_SYNDROME) != ARBEL_SYNDROME_FLUSHED)
		return -EIO;
	if (announced)
		return qp->event_eqn == arbel_comp_eq(hca, route->vector)->eqn ? 0 : -EIO;

	/* The card did its part, and the first vector is no option: the host loses messages. */
	if (!route->vector && hca->pdev->msix_enabled)
		hca->card->trial.suspects = BIT(ARBEL_MSI_X);
	return -ETIMEDOUT;
}

static int check_query(struct proof_queues *qp, const struct arbel_cqc *given)
{
	struct arbel_cqc cqc;
	struct arbel_cmd cmd = { .op = ARBEL_CMD_QUERY_CQ, .in_mod = qp->cqn, ARBEL_OUT(&cqc) };
	int err = arbel_cmd(qp->common.hca, &cmd);

	if (!err && (arbel_get(&cqc, ARBEL_CQC_STATUS) != ARBEL_CQ_STATUS_OK ||
		     arbel_get(&cqc, ARBEL_CQC_LOG_SIZE) != ilog2(CQ_ENTRIES) ||
		     arbel_get(&cqc, ARBEL_CQC_USR_PAGE) != arbel_get(given, ARBEL_CQC_USR_PAGE) ||
		     arbel_get(&cqc, ARBEL_CQC_PD) != arbel_get(given, ARBEL_CQC_PD)))
		err = -EIO;
	return err;
}

static int complete_by(struct arbel_proof_qp *common, const struct arbel_proof_route *route)
{
	struct proof_queues *qp = container_of(common, struct proof_queues, common);
	struct arbel_cmd reset_qp = arbel_reset_qp_cmd(route->qpn);
	struct arbel_cmd release_cq = { .op = ARBEL_CMD_HW2SW_CQ, .in_mod = qp->cqn,
					.out_size = sizeof(struct arbel_cqc) };
	struct arbel_hca *hca = qp->common.hca;
	struct arbel_cqc cqc = {};
	struct arbel_cmd give_cq = { .op = ARBEL_CMD_SW2HW_CQ, .in_mod = qp->cqn, ARBEL_IN(&cqc) };
	void *page = route->ring;
	struct arbel_cq_ring ring;
	struct arbel_cq_buf buf;
	int err;

	arbel_cq_buf_init(&buf, (struct arbel_mem){ .pages = &page }, CQ_ENTRIES);
	arbel_cq_init(&ring, &buf, qp->cqn, record(qp, ARBEL_DBREC_CQ_CI)->rec,
		      record(qp, ARBEL_DBREC_CQ_ARM)->rec, false);
	describe_cq(qp, route, &cqc);
	reinit_completion(&qp->event);

	err = arbel_cmd(hca, &give_cq);
	if (!err) {
		arbel_cq_arm(&ring, &hca->uar, false);
		err = flush_receive(qp, route->qpn) ?: await_cqe(qp, route);
	}
	if (!err && route->query)
		err = check_query(qp, &cqc);
	err = err ?: arbel_cmd(hca, &reset_qp) ?: arbel_cmd(hca, &release_cq);
	if (err)
		arbel_hca_stop(hca, NULL);
	return err;
}

int arbel_memfree_with_proof_qp(struct arbel_hca *hca, int (*prove)(struct arbel_proof_qp *qp))
{
	struct proof_queues qp = { .common = { .hca = hca, .complete = complete_by } };
	u32 records;
	int err;

	init_completion(&qp.event);
	err = arbel_ring_alloc(hca, &qp.common.cqes, ARBEL_PROOF_CQ_BYTES, hca->pdn, true);
	if (err)
		return err;
	err = arbel_ring_alloc(hca, &qp.wqes, PAGE_SIZE, hca->pdn, false);
	if (err)
		goto out_cqes;
	for (records = 0; records < ARRAY_SIZE(qp.records); records++) {
		err = arbel_record_alloc(hca, &qp.records[records], ARBEL_DBREC_CQ_CI + records);
		if (err)
			goto out_records;
	}
	err = arbel_number_alloc(hca, ARBEL_CQ, &qp.cqn);
	if (err)
		goto out_records;
	err = arbel_number_alloc(hca, ARBEL_QP, &qp.common.usual.qpn);
	if (err)
		goto out_cqn;

	qp.common.usual.key = qp.common.cqes.mkey.key;
	qp.common.usual.ring = arbel_buf_cpu(&qp.common.cqes.buf, 0);
	arbel_set_handlers(hca, &handlers, &qp);
	err = prove(&qp.common);
	arbel_set_handlers(hca, NULL, NULL);

	arbel_number_free(hca, ARBEL_QP, qp.common.usual.qpn);
out_cqn:
	arbel_number_free(hca, ARBEL_CQ, qp.cqn);
out_records:
	while (records--)
		arbel_record_free(hca, &qp.records[records]);
	arbel_ring_free(hca, &qp.wqes);
out_cqes:
	arbel_ring_free(hca, &qp.common.cqes);
	return err;
}
