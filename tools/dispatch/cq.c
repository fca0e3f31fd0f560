// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A registered CQ: a job whose step hands one batch of completions to the handler. */
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define DEFAULT_BATCH	16

struct addition {
	struct arbel_dispatch_cq *cq;
	struct arbel_dispatch_cq **handle;
};

struct arbel_dispatch_cq *cq_find(struct worker *worker, struct ibv_cq *verbs)
{
	struct arbel_dispatch_cq **node = tfind(&verbs, &worker->cq_tree, compare_keys);

	return node ? *node : NULL;
}

static void remember(struct arbel_dispatch_cq *cq)
{
	if (!cq->is_recent)
		LIST_INSERT_HEAD(&cq->worker->recent, cq, recent);
	cq->is_recent = true;
}

static void forget(struct arbel_dispatch_cq *cq)
{
	if (cq->is_recent)
		LIST_REMOVE(cq, recent);
	cq->is_recent = false;
}

static void activate(struct arbel_dispatch_cq *cq)
{
	remember(cq);
	set_urgency(&cq->job, cq);
	rt_sched_kick(&cq->worker->sched, &cq->job);
}

/* The job tells the handler, after any completions that it holds. */
void cq_fail(struct arbel_dispatch_cq *cq, int error)
{
	if (cq->error)
		return;
	cq->error = error;
	activate(cq);
}

static void fetch(struct arbel_dispatch_cq *cq)
{
	int count = ibv_poll_cq(cq->verbs, cq->attr.batch, cq->wc);

	/* Providers do not agree on what a negative count means. */
	if (count < 0 || (!count && cq->error_event_served))
		cq->error = EIO;
	else
		cq->held = count;
}

/* Verbs cannot look without taking, so what a probe finds is held until the job's turn. */
void cq_probe(struct arbel_dispatch_cq *cq)
{
	if (!rt_job_releasable(&cq->job) || cq->error)
		return;
	fetch(cq);
	if (cq->held || cq->error)
		activate(cq);
}

void cq_arm(struct arbel_dispatch_cq *cq)
{
	int err;

	forget(cq);
	if (cq->armed || cq->error)
		return;
	err = ibv_req_notify_cq(cq->verbs, 0);
	if (err) {
		cq_fail(cq, err > 0 ? err : EIO);
		return;
	}
	cq->armed = true;
	/* A completion that came between the last poll and the arm raises no event. */
	cq_probe(cq);
}

void cq_notified(struct arbel_dispatch_cq *cq)
{
	cq->armed = false;
	remember(cq);
	cq_probe(cq);
}

/* The CQ gets no more completions. fetch() fails it once those that it holds are delivered. */
static void serve_error_event(struct request *request)
{
	struct arbel_dispatch_cq *cq = container_of(request, struct arbel_dispatch_cq, error_event);

	cq->error_event_served = true;
	cq_probe(cq);
}

/* It must not wait for the worker, where ibv_destroy_cq() may wait for this event's ack. */
int arbel_dispatch_async_event(struct arbel_dispatch *dispatch, const struct ibv_async_event *event)
{
	struct arbel_dispatch_cq *cq = NULL;

	if (!dispatch || !event)
		return EINVAL;
	if (event->event_type != IBV_EVENT_CQ_ERR)
		return 0;
	pthread_mutex_lock(&dispatch->lock);
	for (unsigned int i = 0; i < dispatch->count && !cq; i++)
		cq = cq_find(&dispatch->worker[i], event->element.cq);
	if (cq && !cq->error_event_sent) {
		cq->error_event_sent = true;
		worker_send(cq->worker, &cq->error_event);
	}
	pthread_mutex_unlock(&dispatch->lock);
	return 0;
}

static void call_handler(struct arbel_dispatch_cq *cq, int count)
{
	cq->held = 0;
	cq->in_handler = true;
	cq->attr.handler(cq->attr.arg, cq->wc, count);
	cq->in_handler = false;
}

static enum rt_step cq_step(struct rt_job *job)
{
	struct arbel_dispatch_cq *cq = container_of(job, struct arbel_dispatch_cq, job);
	int count;

	if (!cq->held && !cq->error)
		fetch(cq);
	count = cq->held ? cq->held : -cq->error;
	if (!count) {
		qps_drained(cq);
		return RT_STEP_DONE;
	}
	call_handler(cq, count);
	if (cq->removed) {
		free(cq);
		return RT_STEP_DONE;
	}
	qps_completed(cq, count);
	set_urgency(job, cq);
	return count > 0 ? RT_STEP_MORE : RT_STEP_DONE;
}

static bool more_urgent(const struct arbel_dispatch_cq *a, const struct arbel_dispatch_cq *b)
{
	return a->attr.priority > b->attr.priority || a->attr.deadline_us < b->attr.deadline_us;
}

static int enlist(struct worker *worker, struct arbel_dispatch_cq *cq)
{
	unsigned int at;
	void *node;

	if (cq->channel->error)
		return cq->channel->error;
	if (cq_find(worker, cq->verbs))
		return EEXIST;
	if (worker->count == worker->capacity) {
		unsigned int capacity = 2 * worker->capacity + 8;
		void *cqs = reallocarray(worker->cqs, capacity, sizeof(*worker->cqs));

		if (!cqs)
			return ENOMEM;
		worker->cqs = cqs;
		worker->capacity = capacity;
	}
	pthread_mutex_lock(&worker->dispatch->lock);
	node = tsearch(cq, &worker->cq_tree, compare_keys);
	pthread_mutex_unlock(&worker->dispatch->lock);
	if (!node)
		return ENOMEM;
	for (at = worker->count++; at && more_urgent(cq, worker->cqs[at - 1]); at--)
		worker->cqs[at] = worker->cqs[at - 1];
	worker->cqs[at] = cq;
	return 0;
}

static void delist(struct worker *worker, struct arbel_dispatch_cq *cq)
{
	unsigned int at = 0;

	while (worker->cqs[at] != cq)
		at++;
	memmove(&worker->cqs[at], &worker->cqs[at + 1], (--worker->count - at) * sizeof(cq));
	if (worker->cursor > at)
		worker->cursor--;
	pthread_mutex_lock(&worker->dispatch->lock);
	tdelete(cq, &worker->cq_tree, compare_keys);
	pthread_mutex_unlock(&worker->dispatch->lock);
	if (cq->error_event_sent && !cq->error_event_served)
		worker_recall(worker, &cq->error_event);
}

static int add_on_worker(void *arg)
{
	struct addition *addition = arg;
	struct arbel_dispatch_cq *cq = addition->cq;
	int err = enlist(cq->worker, cq);

	if (err) {
		channel_put(cq->channel);
		return err;
	}
	*addition->handle = cq;
	activate(cq);
	return 0;
}

static bool attr_is_valid(const struct arbel_dispatch *dispatch,
			  const struct arbel_dispatch_cq_attr *attr)
{
	if (attr->flags & ~ARBEL_DISPATCH_CQ_WORKER || !attr->handler ||
	    attr->batch > ARBEL_DISPATCH_MAX_BATCH)
		return false;
	if (attr->worker >= (attr->flags & ARBEL_DISPATCH_CQ_WORKER ? dispatch->count : 1))
		return false;
	if (dispatch->policy == RT_EARLIEST_DEADLINE)
		return attr->deadline_us && !attr->priority;
	return !attr->deadline_us;
}

int arbel_dispatch_add_cq(struct arbel_dispatch *dispatch, struct ibv_cq *verbs,
			  const struct arbel_dispatch_cq_attr *attr,
			  struct arbel_dispatch_cq **handle)
{
	struct worker *wanted = NULL;
	struct arbel_dispatch_cq *cq;
	uint32_t batch;
	int err;

	if (!dispatch || !verbs || !verbs->channel || !attr || !handle ||
	    !attr_is_valid(dispatch, attr))
		return EINVAL;
	if (attr->flags & ARBEL_DISPATCH_CQ_WORKER)
		wanted = &dispatch->worker[attr->worker];
	batch = attr->batch ? attr->batch : DEFAULT_BATCH;
	cq = calloc(1, sizeof(*cq) + batch * sizeof(*cq->wc));
	if (!cq)
		return ENOMEM;
	cq->verbs = verbs;
	cq->attr = *attr;
	cq->attr.batch = batch;
	cq->error_event.serve = serve_error_event;
	TAILQ_INIT(&cq->blocked.by_age);
	rt_job_init(&cq->job, cq_step, 0);

	err = channel_get(dispatch, verbs->channel, wanted, &cq->channel);
	if (!err) {
		cq->worker = cq->channel->worker;
		err = worker_call(cq->worker, add_on_worker, &(struct addition){ cq, handle });
	}
	if (err)
		free(cq);
	return err;
}

static int remove_on_worker(void *arg)
{
	struct arbel_dispatch_cq *cq = arg;

	if (cq->removed)
		return EALREADY;
	if (cq->qps)
		return EBUSY;
	cq->removed = true;
	rt_sched_cancel(&cq->worker->sched, &cq->job);
	forget(cq);
	delist(cq->worker, cq);
	channel_put(cq->channel);
	free(cq->blocked.buckets);
	/* These have left the CQ, so nobody else can have them. */
	if (cq->held)
		call_handler(cq, cq->held);
	/* A handler that removes its own CQ is still reading @wc; its step frees the CQ. */
	if (!cq->in_handler)
		free(cq);
	return 0;
}

int arbel_dispatch_remove_cq(struct arbel_dispatch_cq *cq)
{
	return cq ? worker_call(cq->worker, remove_on_worker, cq) : EINVAL;
}
