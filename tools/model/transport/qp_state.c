// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The changes of state that the card makes to a QP by itself, and flushing. */
#include "core/card.h"
#include "queues/eq.h"
#include "transport/qp.h"
#include "util/engine.h"

/* Nothing rings for a mem-free receive, so a QP in error looks at its record, ever less often. */
#define FLUSH_INTERVAL_MIN	NSEC_PER_MSEC
#define FLUSH_INTERVAL_MAX	(128 * NSEC_PER_MSEC)

/* The values of the late_recv switch */
enum {
	LATE_RECV_WATCHED,
	LATE_RECV_PROMPTED,
	LATE_RECV_IGNORED,
};

static void watch_receives(struct qp *qp, bool busy)
{
	if (in_tavor_mode(qp->card) || qp->srq || qp->rq.broken ||
	    qp->card->sw.late_recv != LATE_RECV_WATCHED)
		return;
	qp->flush_interval = busy ? FLUSH_INTERVAL_MIN :
				    MIN(2 * qp->flush_interval, FLUSH_INTERVAL_MAX);
	timer_start(qp->card->engine, &qp->flush_timer, qp->flush_interval);
}

void qp_flush_timer_expired(struct timer *timer)
{
	struct qp *qp = container_of(timer, struct qp, flush_timer);

	if (!qp->card->dead && qp->card->sw.late_recv == LATE_RECV_WATCHED)
		watch_receives(qp, rq_flush(qp));
}

void qp_flush_late_receives(struct qp *qp)
{
	if (qp->card->sw.late_recv == LATE_RECV_WATCHED)
		rq_flush(qp);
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

void qp_fail_send(struct qp *qp, u8 syndrome)
{
	sq_complete(qp, syndrome);
	if (qp->type == QP_RC) {
		qp_fail(qp);
	} else {
		qp->state = QP_SQ_ERROR;
		sq_flush(qp);
	}
}

bool qp_take_recv(struct qp *qp)
{
	if (qp->holds_recv || rq_fetch(qp))
		return qp->holds_recv;
	qp_fatal(qp);
	return false;
}
