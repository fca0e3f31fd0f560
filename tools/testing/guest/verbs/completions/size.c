// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A CQ holds as many entries as it says, and one more is an error of that CQ alone. */
#include <limits.h>
#include <sys/param.h>

#include "traffic.h"

#define LARGEST_CQ 131071
#define FEEDER_DEPTH 8192

/* A QP's queue is shorter than the largest CQ, so that takes several. */
static void fill_and_drain(struct ibv_cq *cq)
{
	for (int done = 0, count; done < cq->cqe; done += count) {
		count = MIN(cq->cqe - done, FEEDER_DEPTH);
		deliver(feeder_of(cq, count), done, count);
	}
	assert_no_async(cq->context);
	expect_run(cq, 0, cq->cqe, IBV_WC_SUCCESS);
	assert_empty(cq);
}

CASE(cq_of_any_size_holds_what_it_reports, ANY_PAIR)
{
	static const int sizes[] = { 1, 2, 3, 4, 127, 128, 1000 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct ibv_cq *cq = new_cq(near_port(), sizes[i]);

		assert_in_range(cq->cqe, sizes[i], 2 * sizes[i] + 1);
		fill_and_drain(cq);
	}
}

CASE(largest_cq_works_and_larger_is_refused, ANY_PAIR)
{
	struct port *port = near_port();
	struct ibv_cq *cq = new_cq(port, LARGEST_CQ);

	assert_int_equal(device_attr(port).max_cqe, LARGEST_CQ);
	assert_int_equal(cq->cqe, LARGEST_CQ);
	assert_carries_data(feeder_of(cq, 4));
	assert_null(ibv_create_cq(port->ctx, LARGEST_CQ + 1, NULL, NULL, 0));
	assert_int_equal(errno, EINVAL);
	assert_int_equal(ibv_resize_cq(cq, LARGEST_CQ + 1), EINVAL);
	assert_int_equal(cq->cqe, LARGEST_CQ);
}

CASE(largest_cq_fills_exactly, LONG)
{
	fill_and_drain(new_cq(near_port(), LARGEST_CQ));
}

CASE(absurd_cq_size_sets_errno, OUR_PROVIDER)
{
	static const int sizes[] = { 0, -1, INT_MIN, 2 * LARGEST_CQ, INT_MAX };
	struct ibv_cq *cq = new_cq(near_port(), 15);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		errno = 0;
		assert_null(ibv_create_cq(cq->context, sizes[i], NULL, NULL, 0));
		assert_int_equal(errno, EINVAL);
		assert_int_equal(ibv_resize_cq(cq, sizes[i]), EINVAL);
		assert_int_equal(cq->cqe, 15);
	}
}

static void overrun(struct ibv_cq *cq, struct pair feeder)
{
	struct pair bystander = in_loopback(SHAPE(), SHAPE());
	struct ibv_async_event event;
	int cq_errors = 0;

	deliver(feeder, 0, cq->cqe);
	assert_no_async(cq->context);

	post_receives(feeder.rx, cq->cqe, 2);
	submit(feeder.tx, build_chain(feeder.tx, IBV_WR_SEND, 0, 2, 8));
	/* The QP that lost its completion may fail too, before or after the CQ. */
	while (readable_within(cq->context->async_fd, cq_errors ? QUIET_MS : PATIENCE_MS)) {
		assert_ok(ibv_get_async_event(cq->context, &event));
		ibv_ack_async_event(&event);
		if (event.event_type == IBV_EVENT_CQ_ERR) {
			assert_ptr_equal(event.element.cq, cq);
			cq_errors++;
		} else if (event.event_type == IBV_EVENT_QP_FATAL) {
			assert_ptr_equal(event.element.qp, feeder.rx->qp);
		}
	}
	assert_int_equal(cq_errors, 1);

	assert_carries_data(bystander);
	destroy(feeder.rx->qp);
	destroy(cq);
	assert_carries_data(bystander);
}

CASE(overrun_is_one_error_on_that_cq_alone, ANY_PAIR)
{
	struct ibv_cq *cq = new_cq(near_port(), 15);

	overrun(cq, feeder_of(cq, 64));
}

static void overrun_after_resize(int from, int to)
{
	struct ibv_cq *cq = new_cq(near_port(), from);
	struct pair feeder = feeder_of(cq, 128);

	deliver(feeder, 0, 5);
	assert_ok(ibv_resize_cq(cq, to));
	expect_run(cq, 0, 5, IBV_WC_SUCCESS);
	overrun(cq, feeder);
}

CASE(overrun_follows_growth, ANY_PAIR)
{
	overrun_after_resize(7, 63);
}

CASE(overrun_follows_shrinking, ANY_PAIR)
{
	overrun_after_resize(63, 7);
}
