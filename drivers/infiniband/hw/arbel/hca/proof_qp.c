// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A QP and a CQ that make the card write a CQE and raise its event, with no link: a receive is
 * posted to a UD QP, which then goes to the error state and flushes it. Every consumer that tears
 * down a connection has had the card do that.
 */
#include <linux/slab.h>

#include "hca/contexts.h"
#include "hca/interrupts.h"
#include "hca/numbers.h"
#include "hca/proof.h"

#define CQ_ENTRIES		(ARBEL_PROOF_CQ_BYTES / sizeof(struct arbel_cqe))
#define EVENT_TIMEOUT		(2 * HZ)

/* As a consumer's QP would have them, with one WR of one SGE on each queue. */
static const struct arbel_qp_layout layout = {
	.rq = { .size = 1, .shift = 6, .max_sge = 3 },
	.sq = { .size = 1, .shift = 7, .base = 1 << 7 },
};

static void note_completion(void *data, u32 eqn, u32 cqn)
{
	struct arbel_proof_qp *qp = data;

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
	struct arbel_proof_qp *qp = data;

	complete(&qp->event);
}

static const struct arbel_handlers handlers = {
	.completion = note_completion,
	.async = ignore_event,
	.fatal = end_wait,
};

static void describe_cq(struct arbel_proof_qp *qp, const struct arbel_proof_route *route,
			struct arbel_cqc *cqc)
{
	struct arbel_hca *hca = qp->hca;

	arbel_cqc_init(hca, cqc, qp->cqn, arbel_comp_eq(hca, route->vector)->eqn);
	arbel_set64(cqc, ARBEL_CQC_START_ADDRESS, route->iova);
	arbel_set(cqc, ARBEL_CQC_LOG_SIZE, ilog2(CQ_ENTRIES));
	arbel_set(cqc, ARBEL_CQC_L_KEY, route->key);
	arbel_set(cqc, ARBEL_CQC_USR_PAGE, hca->uar_index);
	arbel_set(cqc, ARBEL_CQC_PD, hca->pdn);
}

static int move_qp(struct arbel_proof_qp *qp, u32 qpn, enum arbel_qp_state state)
{
	const struct arbel_qpc_queues queues = {
		.qpn = qpn,
		.service = ARBEL_SERVICE_UD,
		.pdn = qp->hca->pdn,
		.uar = qp->hca->uar_index,
		.key = qp->wqes.mkey.key,
		.send_cqn = qp->cqn,
		.recv_cqn = qp->cqn,
	};
	struct arbel_qp_mailbox mailbox = {};
	struct arbel_cmd cmd = { .op = ARBEL_CMD_2ERR, .in_mod = qpn, ARBEL_IN(&mailbox) };

	arbel_qpc_init(qp->hca, &mailbox.qpc, &queues, state);
	if (qp->hca->family->proof->fill_qpc)
		qp->hca->family->proof->fill_qpc(qp, &mailbox.qpc);
	if (state == ARBEL_QP_STATE_INIT) {
		cmd.op = ARBEL_CMD_RST2INIT;
		mailbox.opt_mask = cpu_to_be32(ARBEL_QP_OPT_PKEY_INDEX | ARBEL_QP_OPT_PORT |
					       ARBEL_QP_OPT_Q_KEY);
		arbel_set(arbel_qpc_path(&mailbox.qpc, false), ARBEL_AV_PORT, 1);
	}
	return arbel_cmd(qp->hca, &cmd);
}

static int flush_receive(struct arbel_proof_qp *qp, u32 qpn)
{
	int err = move_qp(qp, qpn, ARBEL_QP_STATE_INIT);

	if (err)
		return err;
	qp->hca->family->proof->post_receive(qp, qpn);
	return move_qp(qp, qpn, ARBEL_QP_STATE_ERROR);
}

static int await_cqe(struct arbel_proof_qp *qp, const struct arbel_proof_route *route)
{
	bool announced = wait_for_completion_timeout(&qp->event, EVENT_TIMEOUT);
	const struct arbel_cqe *cqe = route->ring;
	struct arbel_hca *hca = qp->hca;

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

	/* The card did its part. Every arrangement uses the first vector, so blame MSI-X itself. */
	if (!route->vector && hca->pdev->msix_enabled)
		hca->card->trial.suspects = BIT(ARBEL_MSI_X);
	return -ETIMEDOUT;
}

static int check_query(struct arbel_proof_qp *qp, const struct arbel_cqc *given)
{
	struct arbel_cqc cqc;
	struct arbel_cmd cmd = { .op = ARBEL_CMD_QUERY_CQ, .in_mod = qp->cqn, ARBEL_OUT(&cqc) };
	int err = arbel_cmd(qp->hca, &cmd);

	if (!err && (arbel_get(&cqc, ARBEL_CQC_STATUS) != ARBEL_CQ_STATUS_OK ||
		     arbel_get(&cqc, ARBEL_CQC_LOG_SIZE) != ilog2(CQ_ENTRIES) ||
		     arbel_get(&cqc, ARBEL_CQC_USR_PAGE) != arbel_get(given, ARBEL_CQC_USR_PAGE) ||
		     arbel_get(&cqc, ARBEL_CQC_PD) != arbel_get(given, ARBEL_CQC_PD)))
		err = -EIO;
	return err;
}

/* Has a CQE take @route, and checks it. Stops the card if that fails. */
int arbel_proof_complete(struct arbel_proof_qp *qp, const struct arbel_proof_route *route)
{
	struct arbel_cmd reset_qp = arbel_reset_qp_cmd(route->qpn);
	struct arbel_cmd release_cq = { .op = ARBEL_CMD_HW2SW_CQ, .in_mod = qp->cqn,
					.out_size = sizeof(struct arbel_cqc) };
	struct arbel_hca *hca = qp->hca;
	struct arbel_cqc cqc = {};
	struct arbel_cmd give_cq = { .op = ARBEL_CMD_SW2HW_CQ, .in_mod = qp->cqn, ARBEL_IN(&cqc) };
	void *page = route->ring;
	struct arbel_cq_buf buf;
	int err;

	arbel_cq_buf_init(&buf, (struct arbel_mem){ .pages = &page }, CQ_ENTRIES);
	hca->family->proof->start(qp, &buf, route->qpn, &cqc);
	describe_cq(qp, route, &cqc);
	reinit_completion(&qp->event);

	err = arbel_cmd(hca, &give_cq);
	if (!err) {
		hca->family->proof->arm(qp);
		err = flush_receive(qp, route->qpn) ?: await_cqe(qp, route);
	}
	if (!err && route->query)
		err = check_query(qp, &cqc);
	err = err ?: arbel_cmd(hca, &reset_qp) ?: arbel_cmd(hca, &release_cq);
	if (err)
		arbel_hca_stop(hca, NULL);
	return err;
}

static int lend(struct arbel_proof_qp *qp, int (*prove)(struct arbel_proof_qp *qp))
{
	struct arbel_hca *hca = qp->hca;
	int err;

	err = arbel_number_alloc(hca, ARBEL_CQ, &qp->cqn);
	if (err)
		return err;
	err = arbel_number_alloc(hca, ARBEL_QP, &qp->usual.qpn);
	if (err)
		goto out_cqn;

	qp->usual.key = qp->cqes.mkey.key;
	qp->usual.ring = arbel_buf_cpu(&qp->cqes.buf, 0);
	arbel_set_handlers(hca, &handlers, qp);
	err = prove(qp);
	arbel_set_handlers(hca, NULL, NULL);

	arbel_number_free(hca, ARBEL_QP, qp->usual.qpn);
out_cqn:
	arbel_number_free(hca, ARBEL_CQ, qp->cqn);
	return err;
}

/* Lends @prove the queues, which take the card's events meanwhile. */
int arbel_with_proof_qp(struct arbel_hca *hca, int (*prove)(struct arbel_proof_qp *qp))
{
	const struct arbel_proof_ops *ops = hca->family->proof;
	struct arbel_proof_qp *qp = kzalloc(ops->size, GFP_KERNEL);
	int err;

	if (!qp)
		return -ENOMEM;
	qp->hca = hca;
	qp->layout = layout;
	init_completion(&qp->event);
	err = arbel_ring_alloc(hca, &qp->cqes, ARBEL_PROOF_CQ_BYTES, hca->pdn, true);
	if (err)
		goto out_qp;
	err = arbel_ring_alloc(hca, &qp->wqes, PAGE_SIZE, hca->pdn, false);
	if (err)
		goto out_cqes;
	err = ops->init ? ops->init(qp) : 0;
	if (err)
		goto out_wqes;

	err = lend(qp, prove);

	if (ops->cleanup)
		ops->cleanup(qp);
out_wqes:
	arbel_ring_free(hca, &qp->wqes);
out_cqes:
	arbel_ring_free(hca, &qp->cqes);
out_qp:
	kfree(qp);
	return err;
}
