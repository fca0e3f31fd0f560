// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The dispatcher on a card, in a guest: what a handler learns when its CQ overruns. */
#include <arbel-dispatch.h>

#include "traffic.h"

static struct arbel_dispatch *dispatch;
static struct arbel_dispatch_cq *handle;
static atomic_int handled, error;

static void handler(void *arg, const struct ibv_wc *wc, int count)
{
	if (error)
		die("a call came after the one that told of the failure");
	for (int i = 0; i < count; i++)
		if (wc[i].status || wc[i].wr_id != (uint64_t)handled++)
			die("completion %d is wrong", handled);
	if (count < 0)
		error = -count;
}

/* Leaves the asynchronous event unread. Returns the end whose CQ has lost a completion. */
static struct end *overrun(void)
{
	struct ibv_cq *cq = new_event_cq(near_port(), 15, 0);
	struct pair feeder = feeder_of(cq, 64);

	deliver(feeder, 0, cq->cqe);
	post_receives(feeder.rx, cq->cqe, 1);
	post(feeder.tx, IBV_WR_SEND, 0, 8);
	assert_true(readable_within(cq->context->async_fd, PATIENCE_MS));
	return feeder.rx;
}

static void serve(struct ibv_cq *cq)
{
	struct arbel_dispatch_cq_attr attr = { .handler = handler };

	assert_ok(arbel_dispatch_create(NULL, &dispatch));
	assert_ok(arbel_dispatch_add_cq(dispatch, cq, &attr, &handle));
}

static void expect_failure(struct ibv_cq *cq)
{
	for (double since = now(); !error;)
		keep_waiting(since, "the handler to be told");
	assert_ok(arbel_dispatch_remove_cq(handle));
	assert_ok(arbel_dispatch_destroy(dispatch));
	assert_int_equal(error, EIO);
	assert_int_equal(handled, cq->cqe);
}

CASE(overrun_reaches_the_handler_through_the_program, ANY_PAIR)
{
	struct ibv_cq *cq = overrun()->cq;
	struct ibv_async_event event;

	serve(cq);
	do {
		assert_ok(ibv_get_async_event(cq->context, &event));
		assert_ok(arbel_dispatch_async_event(dispatch, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type != IBV_EVENT_CQ_ERR);
	expect_failure(cq);
}

CASE(overrun_reaches_the_handler_unasked, OUR_PAIR)
{
	struct ibv_cq *bystander = new_cq(near_port(), 15);
	struct end *end = overrun();

	/* This would wake a worker that had emptied the CQ before the driver heard of the loss. */
	expect_cq_event(end->cq);
	serve(end->cq);
	expect_failure(end->cq);
	assert_empty(bystander);

	/* The next CQ gets the failed one's doorbell records. */
	destroy(end->qp);
	destroy(end->cq);
	assert_empty(new_cq(near_port(), 15));
}
