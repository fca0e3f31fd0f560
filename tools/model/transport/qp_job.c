// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP as a job of the runtime's scheduler. */
#include <stdlib.h>

#include "core/card.h"
#include "transport/qp.h"
#include "util/engine.h"

static enum rt_step qp_step(struct rt_job *job)
{
	struct qp *qp = container_of(job, struct qp, job);
	int budget = STEP_PACKETS;

	if (qp->card->dead || qp->suspended)
		return RT_STEP_DONE;

	/* The two halves take turns at going first, so that neither can starve the other. */
	qp->requests_first = !qp->requests_first;
	while (budget && qp->requests_first && requester_step(qp))
		budget--;
	while (budget && responder_step(qp))
		budget--;
	while (budget && !qp->requests_first && requester_step(qp))
		budget--;
	qp_settle(qp);
	return budget ? RT_STEP_DONE : RT_STEP_MORE;
}

void qp_start(struct qp *qp)
{
	rt_job_init(&qp->job, qp_step, qp->type == QP_MLX ? MANAGEMENT_PRIORITY : 0);
	qp->flush_timer.fn = qp_flush_timer_expired;
}

static void qp_stop(struct qp *qp)
{
	rt_sched_cancel(engine_scheduler(qp->card->engine), &qp->job);
	timer_stop(&qp->req.timer);
	timer_stop(&qp->flush_timer);
	qp_unblock(qp);
}

void qp_free(void *item)
{
	struct qp *qp = item;

	qp_stop(qp);
	free(qp->resp.responses);
	free(qp->sq.slots);
	free(qp->rq.slots);
	free(qp);
}
