// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A live QP: its job, and the changes of state that the card makes by itself. */
#include "transport.h"

/* Nothing rings for a receive, so a QP in error looks at its record, ever less often. */
#define FLUSH_INTERVAL_MIN	NSEC_PER_MSEC
#define FLUSH_INTERVAL_MAX	(128 * NSEC_PER_MSEC)

/* The values of the late_recv switch */
enum {
	LATE_RECV_WATCHED,
	LATE_RECV_PROMPTED,
	LATE_RECV_IGNORED,
};

struct qp *qp_find(struct card *card, u32 qpn)
{
	struct qp *qp;

	if (card->state != CARD_OPEN)
		return NULL;
	qp = map_get(&card->qps, icm_index(card, ICM_QP, qpn));
	return qp && qp->qpn == qpn ? qp : NULL;
}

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

void qp_kick(struct qp *qp)
{
	rt_sched_kick(engine_scheduler(qp->card->engine), &qp->job);
}

static void watch_receives(struct qp *qp, bool busy)
{
	if (qp->srq || qp->rq.broken || qp->card->sw.late_recv != LATE_RECV_WATCHED)
		return;
	qp->flush_interval = busy ? FLUSH_INTERVAL_MIN :
				    MIN(2 * qp->flush_interval, FLUSH_INTERVAL_MAX);
	timer_start(qp->card->engine, &qp->flush_timer, qp->flush_interval);
}

static void flush_timer_expired(struct timer *timer)
{
	struct qp *qp = container_of(timer, struct qp, flush_timer);

	if (!qp->card->dead && qp->card->sw.late_recv == LATE_RECV_WATCHED)
		watch_receives(qp, rq_flush(qp));
}

void qp_start(struct qp *qp)
{
	rt_job_init(&qp->job, qp_step, qp->type == QP_MLX ? MANAGEMENT_PRIORITY : 0);
	qp->flush_timer.fn = flush_timer_expired;
}

void qp_stop(struct qp *qp)
{
	rt_sched_cancel(engine_scheduler(qp->card->engine), &qp->job);
	timer_stop(&qp->req.timer);
	timer_stop(&qp->flush_timer);
	qp_unblock(qp);
}

void qp_complete(struct qp *qp, struct completion *completion)
{
	completion->qpn = qp->qpn;
	if (!cq_complete(qp->card, completion->send ? qp->sq.cqn : qp->recv_cqn, completion))
		qp->cq_failed = true;
}

/* Software has touched a QP that was in error already. */
void qp_flush(struct qp *qp)
{
	sq_flush(qp);
	if (qp->card->sw.late_recv != LATE_RECV_IGNORED)
		rq_flush(qp);
	watch_receives(qp, true);
}

void qp_fail(struct qp *qp)
{
	if (qp->state == QP_ERROR)
		return;
	qp->state = QP_ERROR;
	timer_stop(&qp->req.timer);
	sq_flush(qp);
	rq_flush(qp);
	watch_receives(qp, true);
	if (qp->srq)
		event_queue(qp->card, EVENT_LAST_WQE, qp->qpn);
}

void qp_fatal(struct qp *qp)
{
	if (qp->state != QP_ERROR)
		event_queue(qp->card, EVENT_QP_FATAL, qp->qpn);
	qp_fail(qp);
}

void qp_settle(struct qp *qp)
{
	if (qp->cq_failed)
		qp_fatal(qp);
	if (qp->state == QP_DRAINING && qp->sq.done == qp->sq.started) {
		qp->state = QP_SQ_DRAINED;
		if (qp->drain_event)
			event_queue(qp->card, EVENT_SQ_DRAINED, qp->qpn);
	}
}
