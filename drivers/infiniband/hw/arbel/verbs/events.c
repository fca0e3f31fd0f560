// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The tables of queues, and asynchronous events. */
#include "hca/numbers.h"
#include "verbs/device.h"
#include "verbs/flush.h"
#include "verbs/srq.h"

void arbel_objects_init(struct arbel_objects *objects)
{
	for (int eqn = 0; eqn < ARBEL_MAX_EQS; eqn++) {
		xa_init(&objects->cqs[eqn].all);
		INIT_LIST_HEAD(&objects->cqs[eqn].deferred);
	}
	xa_init(&objects->qps);
	xa_init(&objects->srqs);
	mutex_init(&objects->qps_mutex);
	INIT_LIST_HEAD(&objects->contexts);
	mutex_init(&objects->contexts_mutex);
}

void arbel_objects_cleanup(struct arbel_objects *objects)
{
	for (int eqn = 0; eqn < ARBEL_MAX_EQS; eqn++)
		WARN_ON(!xa_empty(&objects->cqs[eqn].all));
	WARN_ON(!xa_empty(&objects->qps) || !xa_empty(&objects->srqs));
	mutex_destroy(&objects->qps_mutex);
	mutex_destroy(&objects->contexts_mutex);
}

static bool cq_error(struct arbel_dev *dev, u32 cqn, u32 syndrome)
{
	struct ib_event event = { .device = &dev->ib, .event = IB_EVENT_CQ_ERR };
	struct arbel_queue_stats *stats = &dev->objects.stats;
	bool overrun = syndrome == ARBEL_CQ_ERROR_OVERRUN;
	const char *cause = overrun ? "overrun" : "access error";
	struct arbel_cq *cq = NULL;

	for (int eqn = 0; eqn < ARBEL_MAX_EQS && !cq; eqn++)
		cq = arbel_find_cq(dev, eqn, cqn);
	if (!cq)
		return false;
	/* A CQ fails once, though the card may say so for each CQE that it loses. */
	if (cq->failed)
		return true;
	WRITE_ONCE(cq->failed, true);
	atomic64_inc(overrun ? &stats->cq_overruns : &stats->cq_access_errors);

	/* ib_core's own CQs have no event handler, and many programs read no asynchronous event. */
	if (cq->owner->ctx) {
		dev_warn_ratelimited(&dev->ib.dev, "CQ %#x of process %d has failed: %s\n", cqn,
				     cq->tgid, cause);
		/* A process that sleeps on the CQ must poll to learn of it. */
		if (arbel_user_cq_failed(cq))
			cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
	} else {
		dev_err_ratelimited(&dev->ib.dev, "CQ %#x has failed: %s\n", cqn, cause);
		arbel_flush_cq_failed(cq);
	}
	event.element.cq = &cq->ib;
	if (cq->ib.event_handler)
		cq->ib.event_handler(&event, cq->ib.cq_context);
	return true;
}

static bool qp_event(struct arbel_dev *dev, u32 qpn, enum ib_event_type type)
{
	struct arbel_qp *qp;

	qp = xa_load(&dev->objects.qps, arbel_number_index(dev->hca, ARBEL_QP, qpn));
	if (!qp || qp->qpn != qpn)
		return false;

	if (type == IB_EVENT_PATH_MIG && READ_ONCE(qp->alt_port))
		WRITE_ONCE(qp->port, READ_ONCE(qp->alt_port));
	if (type == IB_EVENT_QP_FATAL || type == IB_EVENT_QP_REQ_ERR ||
	    type == IB_EVENT_QP_ACCESS_ERR) {
		atomic64_inc(&dev->objects.stats.qp_errors);
		if (!qp->owner->ctx)
			arbel_flush_suspect(qp);
	}
	arbel_qp_report(qp, type);
	return true;
}

static bool srq_event(struct arbel_dev *dev, u32 srqn, enum ib_event_type type)
{
	struct ib_event event = { .device = &dev->ib, .event = type };
	struct arbel_srq *srq;

	srq = xa_load(&dev->objects.srqs, arbel_number_index(dev->hca, ARBEL_SRQ, srqn));
	if (!srq || srq->srqn != srqn)
		return false;
	if (type == IB_EVENT_SRQ_ERR)
		atomic64_inc(&dev->objects.stats.srq_errors);
	event.element.srq = &srq->ib;
	if (srq->ib.event_handler)
		srq->ib.event_handler(&event, srq->ib.srq_context);
	return true;
}

/* No QP event is 0 in verbs. */
static const enum ib_event_type qp_events[] = {
	[ARBEL_EVENT_PATH_MIGRATED] = IB_EVENT_PATH_MIG,
	[ARBEL_EVENT_MIGRATION_FAILED] = IB_EVENT_PATH_MIG_ERR,
	[ARBEL_EVENT_COMM_ESTABLISHED] = IB_EVENT_COMM_EST,
	[ARBEL_EVENT_SQ_DRAINED] = IB_EVENT_SQ_DRAINED,
	[ARBEL_EVENT_QP_FATAL] = IB_EVENT_QP_FATAL,
	[ARBEL_EVENT_QP_INVALID_REQUEST] = IB_EVENT_QP_REQ_ERR,
	[ARBEL_EVENT_QP_ACCESS_ERROR] = IB_EVENT_QP_ACCESS_ERR,
	[ARBEL_EVENT_LAST_WQE] = IB_EVENT_QP_LAST_WQE_REACHED,
};

bool arbel_async_event(void *context, const struct arbel_eqe *eqe)
{
	u32 type = arbel_get(eqe, ARBEL_EQE_TYPE);
	struct arbel_dev *dev = context;

	switch (type) {
	case ARBEL_EVENT_PORT_CHANGE:
		return arbel_link_changed(dev, arbel_get(eqe, ARBEL_EQE_PORT),
					  arbel_get(eqe, ARBEL_EQE_SUBTYPE) ==
					  ARBEL_PORT_CHANGE_ACTIVE);
	case ARBEL_EVENT_CQ_ERROR:
		return cq_error(dev, arbel_get(eqe, ARBEL_EQE_CQN),
				arbel_get(eqe, ARBEL_EQE_CQ_SYNDROME));
	case ARBEL_EVENT_SRQ_FATAL:
		return srq_event(dev, arbel_get(eqe, ARBEL_EQE_SRQN), IB_EVENT_SRQ_ERR);
	case ARBEL_EVENT_SRQ_LIMIT:
		return srq_event(dev, arbel_get(eqe, ARBEL_EQE_SRQN), IB_EVENT_SRQ_LIMIT_REACHED);
	default:
		return type < ARRAY_SIZE(qp_events) && qp_events[type] &&
		       qp_event(dev, arbel_get(eqe, ARBEL_EQE_QPN), qp_events[type]);
	}
}
