// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A worker's loop: serve requests, look for completions, run the most urgent job, or sleep. */
#include <errno.h>
#include <semaphore.h>

#include "internal.h"

/* How many CQs, beyond the more urgent ones, are looked at before each step. */
#define LOOKS_PER_STEP	8

struct call {
	struct request request;
	int (*function)(void *arg);
	void *arg;
	int result;
	sem_t done;
};

static __thread struct worker *self;

/* The worker that the calling thread is, or NULL. */
struct worker *worker_self(void)
{
	return self;
}

void worker_send(struct worker *worker, struct request *request)
{
	rt_mutex_lock(&worker->inbox_lock);
	TAILQ_INSERT_TAIL(&worker->inbox, request, link);
	worker->inbox_length++;
	rt_mutex_unlock(&worker->inbox_lock);
	rt_signal_ring(&worker->doorbell);
}

/* Takes @request, or the oldest one if that is NULL, out of the inbox. */
static struct request *take_request(struct worker *worker, struct request *request)
{
	rt_mutex_lock(&worker->inbox_lock);
	if (!request)
		request = TAILQ_FIRST(&worker->inbox);
	if (request) {
		TAILQ_REMOVE(&worker->inbox, request, link);
		worker->inbox_length--;
	}
	rt_mutex_unlock(&worker->inbox_lock);
	return request;
}

/* Withdraws a request that was sent and has not been served. */
void worker_recall(struct worker *worker, struct request *request)
{
	take_request(worker, request);
}

/* Later requests ring again, so they can wait for the next turn and cannot starve the jobs. */
static void serve_inbox(struct worker *worker)
{
	unsigned int length;

	rt_mutex_lock(&worker->inbox_lock);
	length = worker->inbox_length;
	rt_mutex_unlock(&worker->inbox_lock);
	while (length--) {
		struct request *request = take_request(worker, NULL);

		if (request)
			request->serve(request);
	}
}

static void serve_call(struct request *request)
{
	struct call *call = container_of(request, struct call, request);

	call->result = call->function(call->arg);
	sem_post(&call->done);
}

/* Runs @function on @worker and waits. Two workers that waited for each other would hang. */
int worker_call(struct worker *worker, int (*function)(void *arg), void *arg)
{
	struct call call = { .request.serve = serve_call, .function = function, .arg = arg };
	int cancel_state;

	if (self)
		return self == worker ? function(arg) : EDEADLK;
	/* The request lives on this stack. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	sem_init(&call.done, 0, 0);
	worker_send(worker, &call.request);
	while (sem_wait(&call.done))
		;
	sem_destroy(&call.done);
	pthread_setcancelstate(cancel_state, &cancel_state);
	return call.result;
}

static bool would_run_before(const struct arbel_dispatch_cq *cq, const struct rt_job *job,
			     uint64_t now)
{
	if (cq->attr.deadline_us)
		return now + cq->attr.deadline_us * RT_USEC < job->deadline;
	return cq->attr.priority > job->priority;
}

/* Polls even the armed ones: an event would arrive many batches after the completion. */
static void look_at_more_urgent(struct worker *worker)
{
	uint64_t now = worker->sched.policy == RT_EARLIEST_DEADLINE ? rt_now() : 0;

	for (unsigned int i = 0; i < worker->count; i++) {
		if (!would_run_before(worker->cqs[i], rt_sched_next(&worker->sched), now))
			break;
		cq_probe(worker->cqs[i]);
	}
}

static void look_at_next_few(struct worker *worker)
{
	for (unsigned int i = 0; i < LOOKS_PER_STEP && i < worker->count; i++) {
		if (worker->cursor >= worker->count)
			worker->cursor = 0;
		cq_probe(worker->cqs[worker->cursor++]);
	}
}

static void look_at_recent(struct worker *worker)
{
	for (struct arbel_dispatch_cq *cq = LIST_FIRST(&worker->recent); cq;
	     cq = LIST_NEXT(cq, recent))
		cq_probe(cq);
}

/* Sleeps only if every CQ is armed and was empty afterwards. */
static void try_to_sleep(struct worker *worker, uint32_t seen)
{
	while (!LIST_EMPTY(&worker->recent)) {
		cq_arm(LIST_FIRST(&worker->recent));
		if (!rt_sched_idle(&worker->sched))
			return;
	}
	rt_signal_poll(&worker->doorbell, seen, RT_FOREVER, worker->epoll_fd);
	channels_read(worker);
}

int worker_run(void *arg)
{
	struct worker *worker = arg;
	uint64_t spin_until = 0;
	bool was_busy = false;
	uint32_t seen = 0;

	self = worker;
	for (;;) {
		uint32_t ticket = rt_signal_load(&worker->doorbell);

		if (ticket != seen) {
			seen = ticket;
			serve_inbox(worker);
			if (worker->stopping)
				return 0;
		}
		look_at_next_few(worker);
		if (!rt_sched_idle(&worker->sched)) {
			look_at_more_urgent(worker);
			was_busy = rt_sched_step(&worker->sched);
		} else if (was_busy) {
			was_busy = false;
			spin_until = rt_now() + worker->spin_ns;
		} else if (rt_now() < spin_until) {
			look_at_recent(worker);
			rt_pause();
		} else {
			try_to_sleep(worker, seen);
		}
	}
}
