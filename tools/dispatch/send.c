// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sends that any thread hands to the worker of a QP, which posts them many to a doorbell. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "internal.h"

#define DEFAULT_DEPTH	256
#define SENDS_PER_STEP	32

/* A packet of the queue, cut short after what the QP can use. */
struct send {
	struct ibv_send_wr wr;
	union {
		struct ibv_sge sge[ARBEL_DISPATCH_MAX_SGE];
		struct {
			struct ibv_sge sge;
			char data[ARBEL_DISPATCH_MAX_INLINE];
		} copy;
	};
};

struct arbel_dispatch_qp {
	struct ibv_qp *verbs;
	struct arbel_dispatch_cq *cq;
	struct worker *worker;
	struct arbel_dispatch_qp_attr attr;
	uint32_t max_sge, max_inline;
	struct request request;
	atomic_bool requested;		/* @request is in the worker's inbox, or about to be */
	struct rt_queue queue;

	/* The worker's. */
	struct rt_job job;
	struct blocked_qp blocked;
	bool in_callback;
};

/* Verbs lets the caller reuse an inline buffer at once, so its bytes travel with the send. */
static int copy_inline(const struct arbel_dispatch_qp *qp, struct send *send,
		       const struct ibv_send_wr *wr)
{
	uint32_t length = 0;

	for (int i = 0; i < wr->num_sge; i++) {
		const struct ibv_sge *sge = &wr->sg_list[i];

		if (sge->length > qp->max_inline - length)
			return EINVAL;
		if (sge->length)
			memcpy(send->copy.data + length, (void *)(uintptr_t)sge->addr, sge->length);
		length += sge->length;
	}
	send->copy.sge = (struct ibv_sge){ .length = length };
	send->wr.num_sge = !!length;
	return 0;
}

static int hand_over(struct arbel_dispatch_qp *qp, const struct ibv_send_wr *wr)
{
	struct send send;

	if ((uint32_t)wr->num_sge > qp->max_sge || (wr->num_sge && !wr->sg_list))
		return EINVAL;
	send.wr = *wr;
	if (wr->send_flags & IBV_SEND_INLINE) {
		if (copy_inline(qp, &send, wr))
			return EINVAL;
	} else if (wr->num_sge) {
		memcpy(send.sge, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
	}
	return rt_queue_push(&qp->queue, &send);
}

int arbel_dispatch_post_send(struct arbel_dispatch_qp *qp, struct ibv_send_wr *wr,
			     struct ibv_send_wr **bad_wr)
{
	struct ibv_send_wr *first = wr;
	int err = qp && wr ? 0 : EINVAL;

	while (!err && wr) {
		err = hand_over(qp, wr);
		if (!err)
			wr = wr->next;
	}
	/* Pairs with serve_request(): the worker sees these sends, or we ask again. */
	if (wr != first && !atomic_exchange(&qp->requested, true))
		worker_send(qp->worker, &qp->request);
	if (err && bad_wr)
		*bad_wr = wr;
	return err;
}

/* The waiting send at @index, in place and ready to post, or NULL. */
static struct ibv_send_wr *waiting(struct arbel_dispatch_qp *qp, uint64_t index)
{
	char *packet = rt_queue_peek(&qp->queue, index);
	struct ibv_send_wr *wr = (struct ibv_send_wr *)packet;

	if (!wr)
		return NULL;
	wr->next = NULL;
	wr->sg_list = (struct ibv_sge *)(packet + offsetof(struct send, sge));
	if (wr->send_flags & IBV_SEND_INLINE)
		wr->sg_list->addr = (uintptr_t)packet + offsetof(struct send, copy.data);
	return wr;
}

static uint64_t oldest(struct arbel_dispatch_qp *qp)
{
	return rt_queue_load_read_index(&qp->queue, memory_order_relaxed);
}

static void consume(struct arbel_dispatch_qp *qp, unsigned int count)
{
	rt_queue_store_read_index(&qp->queue, oldest(qp) + count, memory_order_release);
}

/* Gives back @wr, the oldest send. */
static void refuse(struct arbel_dispatch_qp *qp, struct ibv_send_wr *wr, int error)
{
	wr->next = NULL;
	qp->in_callback = true;
	qp->attr.refused(qp->attr.arg, wr, error);
	qp->in_callback = false;
	consume(qp, 1);
}

/*
 * Most providers say ENOMEM, and some ENOSPC. libmthca says -1, also for an opcode that it lacks
 * and for the excesses that hand_over() has ruled out.
 */
static bool means_full(int err, const struct ibv_send_wr *wr)
{
	if (err == -1)
		return (unsigned int)wr->opcode <= IBV_WR_ATOMIC_FETCH_AND_ADD;
	return abs(err) == ENOMEM || abs(err) == ENOSPC;
}

enum outcome {
	NOTHING_WAITS,
	PROGRESS,
	SEND_QUEUE_FULL,
};

static enum outcome post_some(struct arbel_dispatch_qp *qp)
{
	struct ibv_send_wr *list[SENDS_PER_STEP], *bad_wr = NULL;
	unsigned int count, posted = 0;
	int err;

	for (count = 0; count < SENDS_PER_STEP; count++) {
		list[count] = waiting(qp, oldest(qp) + count);
		if (!list[count])
			break;
		if (count)
			list[count - 1]->next = list[count];
	}
	if (!count)
		return NOTHING_WAITS;
	err = ibv_post_send(qp->verbs, list[0], &bad_wr);
	if (!err) {
		consume(qp, count);
		return PROGRESS;
	}
	/* A provider that fails the whole call may not say where. */
	for (unsigned int i = 0; i < count; i++)
		if (list[i] == bad_wr)
			posted = i;
	consume(qp, posted);
	if (means_full(err, list[posted]))
		return SEND_QUEUE_FULL;
	refuse(qp, list[posted], err == -1 ? EINVAL : abs(err));
	return PROGRESS;
}

static enum rt_step qp_step(struct rt_job *job)
{
	struct arbel_dispatch_qp *qp = container_of(job, struct arbel_dispatch_qp, job);
	enum outcome outcome = post_some(qp);

	if (outcome == PROGRESS) {
		set_urgency(job, qp->cq);
		return RT_STEP_MORE;
	}
	if (outcome == SEND_QUEUE_FULL)
		blocked_add(&qp->cq->blocked, &qp->blocked);
	return RT_STEP_DONE;
}

static void activate(struct arbel_dispatch_qp *qp)
{
	blocked_remove(&qp->cq->blocked, &qp->blocked);
	if (rt_job_releasable(&qp->job))
		set_urgency(&qp->job, qp->cq);
	rt_sched_kick(&qp->worker->sched, &qp->job);
}

/* Returns false if there is no QP to retry. */
static bool retry(struct blocked_qp *blocked)
{
	if (blocked)
		activate(container_of(blocked, struct arbel_dispatch_qp, blocked));
	return blocked;
}

/* Polling a completion frees slots in the send queue of the QP that it names, and in no other. */
void qps_completed(struct arbel_dispatch_cq *cq, int count)
{
	for (int i = 0; i < count && blocked_oldest(&cq->blocked); i++) {
		/* No program has QP 0, so this provider does not fill the number in. */
		cq->unnamed |= !cq->wc[i].qp_num;
		while (retry(blocked_find(&cq->blocked, cq->wc[i].qp_num)))
			;
	}
	/* A reset empties a send queue without a completion, so the others are tried in turn. */
	retry(blocked_oldest(&cq->blocked));
}

/* The CQ is empty, so no later batch may come to find the QPs that were not named. */
void qps_drained(struct arbel_dispatch_cq *cq)
{
	while (cq->unnamed && retry(blocked_oldest(&cq->blocked)))
		;
	cq->unnamed = false;
}

static void serve_request(struct request *request)
{
	struct arbel_dispatch_qp *qp = container_of(request, struct arbel_dispatch_qp, request);

	atomic_exchange(&qp->requested, false);
	activate(qp);
}

static int add_on_worker(void *arg)
{
	struct arbel_dispatch_cq *cq = arg;
	int err = cq->removed ? EINVAL : blocked_reserve(&cq->blocked, cq->qps + 1);

	if (!err)
		cq->qps++;
	return err;
}

static int make_queue(struct arbel_dispatch_qp *qp)
{
	uint32_t depth = 1, wanted = qp->attr.depth ? qp->attr.depth : DEFAULT_DEPTH;
	struct ibv_qp_init_attr init = {};
	struct ibv_qp_attr attr = {};
	size_t bytes;
	int err;

	err = ibv_query_qp(qp->verbs, &attr, IBV_QP_CAP, &init);
	if (err)
		return err > 0 ? err : EIO;
	qp->max_sge = MIN(init.cap.max_send_sge, ARBEL_DISPATCH_MAX_SGE);
	qp->max_inline = MIN(init.cap.max_inline_data, ARBEL_DISPATCH_MAX_INLINE);
	bytes = MAX(offsetof(struct send, sge) + qp->max_sge * sizeof(struct ibv_sge),
		    offsetof(struct send, copy.data) + qp->max_inline);
	while (depth < wanted)
		depth *= 2;
	return rt_queue_init(&qp->queue, depth, bytes, RT_QUEUE_MULTI);
}

int arbel_dispatch_add_qp(struct arbel_dispatch_cq *send_cq, struct ibv_qp *verbs,
			  const struct arbel_dispatch_qp_attr *attr,
			  struct arbel_dispatch_qp **handle)
{
	struct arbel_dispatch_qp *qp;
	int err;

	if (!send_cq || !verbs || verbs->send_cq != send_cq->verbs || !attr || !handle ||
	    attr->flags || !attr->refused || attr->depth > ARBEL_DISPATCH_MAX_DEPTH)
		return EINVAL;
	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return ENOMEM;
	qp->verbs = verbs;
	qp->cq = send_cq;
	qp->worker = send_cq->worker;
	qp->attr = *attr;
	qp->blocked.qp_num = verbs->qp_num;
	qp->request.serve = serve_request;
	rt_job_init(&qp->job, qp_step, 0);

	err = make_queue(qp);
	if (err)
		goto err_free;
	err = worker_call(qp->worker, add_on_worker, send_cq);
	if (err)
		goto err_destroy_queue;
	*handle = qp;
	return 0;

err_destroy_queue:
	rt_queue_destroy(&qp->queue);
err_free:
	free(qp);
	return err;
}

static int remove_on_worker(void *arg)
{
	struct arbel_dispatch_qp *qp = arg;
	struct ibv_send_wr *wr;

	if (qp->in_callback)
		return EDEADLK;
	/* Or a callback that sent again would keep us here. */
	rt_queue_inactivate(&qp->queue);
	while (post_some(qp) == PROGRESS)
		;
	while ((wr = waiting(qp, oldest(qp))))
		refuse(qp, wr, ECANCELED);

	if (atomic_load(&qp->requested))
		worker_recall(qp->worker, &qp->request);
	blocked_remove(&qp->cq->blocked, &qp->blocked);
	rt_sched_cancel(&qp->worker->sched, &qp->job);
	qp->cq->qps--;
	rt_queue_destroy(&qp->queue);
	free(qp);
	return 0;
}

int arbel_dispatch_remove_qp(struct arbel_dispatch_qp *qp)
{
	return qp ? worker_call(qp->worker, remove_on_worker, qp) : EINVAL;
}
