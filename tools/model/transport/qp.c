// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finding a QP, waking it, and reaching its CQs. */
#include "memory/icm.h"
#include "transport/qp.h"

struct qp *qp_find(struct card *card, u32 qpn)
{
	struct qp *qp;

	if (card->state != CARD_OPEN)
		return NULL;
	qp = map_get(&card->qps, icm_index(card, ICM_QP, qpn));
	return qp && qp->qpn == qpn ? qp : NULL;
}

void qp_kick(struct qp *qp)
{
	rt_sched_kick(engine_scheduler(qp->card->engine), &qp->job);
}

void qp_complete(struct qp *qp, struct completion *completion)
{
	completion->qpn = qp->qpn;
	if (!cq_complete(qp->card, completion->send ? qp->sq.cqn : qp->recv_cqn, completion))
		qp->cq_failed = true;
}
