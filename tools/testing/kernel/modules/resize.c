// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases on resizing. The card's switches choose the moment at which it changes rings. */
#include "kernel_rig.h"

static void resize_to(struct rig_cq *cq, int cqe, int result)
{
	if (!cq->rig->failed && expect_equal(cq->rig, ib_resize_cq(cq->ib, cqe), result) && !result)
		expect(cq->rig, cq->ib->cqe >= cqe && cq->ib->cqe <= 2 * cqe);
}

/* Resizes a CQ from another thread, at least once and then until told to stop. */
struct resizer {
	struct work_struct work;
	struct rig_cq *cq;
	int result;
	bool started, stop;
	u32 resizes;
};

static void resize_work(struct work_struct *work)
{
	static const int sizes[] = { 1023, 255, 4095, 511 };
	struct resizer *resizer = container_of(work, struct resizer, work);

	WRITE_ONCE(resizer->started, true);
	do {
		resize_to(resizer->cq, sizes[resizer->resizes % ARRAY_SIZE(sizes)],
			  resizer->result);
		WRITE_ONCE(resizer->resizes, resizer->resizes + 1);
	} while (!READ_ONCE(resizer->stop) && !READ_ONCE(resizer->cq->rig->failed));
}

static void resizer_start(void *data)
{
	struct resizer *resizer = data;

	INIT_WORK_ONSTACK(&resizer->work, resize_work);
	queue_work_on(cpumask_last(cpu_online_mask), system_long_wq, &resizer->work);
	await(resizer->cq->rig, READ_ONCE(resizer->started));
}

static void resizer_stop(struct resizer *resizer)
{
	WRITE_ONCE(resizer->stop, true);
	flush_work(&resizer->work);
	destroy_work_on_stack(&resizer->work);
}

/* Pending entries lie across the end of the old ring, the new one, or both. */
static void resize_wrapped(struct rig *rig)
{
	static const int sizes[] = { 63, 15, 31, 15, 255, 31, 15 };
	struct rig_cq *cq = rig_manual_cq(rig, 15);
	struct loop *loop = rig_loop(rig, rig_cq(rig, 8), cq, NULL, 16, 0);

	for (int turn = 0; turn < 3 * ARRAY_SIZE(sizes); turn++) {
		loop_deliver(loop, 11, 0);
		resize_to(cq, sizes[turn % ARRAY_SIZE(sizes)], 0);
		loop_deliver(loop, 4, 0);
		expect_equal(rig, rig_poll(cq, 64), 15);
	}
}

static void resize_armed(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 15);
	struct loop *loop = rig_loop(rig, rig_cq(rig, 8), cq, NULL, 16, 0);

	for (int turn = 1; turn <= 5; turn++) {
		rig_arm(cq, IB_CQ_NEXT_COMP);
		resize_to(cq, turn & 1 ? 127 : 7, 0);
		expect_equal(rig, atomic_read(&cq->events), turn - 1);
		loop_deliver(loop, 1, 0);
		await(rig, atomic_read(&cq->events) == turn);
		expect_equal(rig, rig_poll(cq, 8), 1);
	}
}

/* Streams until NUMBER resizes have each ended in @result. */
static void stream_while_resizing(struct rig *rig, int result)
{
	struct resizer resizer = { .cq = rig_cq(rig, 127), .result = result };
	struct loop *loop = rig_loop(rig, resizer.cq, resizer.cq, NULL, 60, 0);

	resizer_start(&resizer);
	while (READ_ONCE(resizer.resizes) < rig->arg && !rig->failed)
		loop_stream(loop, 200, 1, 40, 1);
	resizer_stop(&resizer);
	loop_stream(loop, 600, 1, 40, 1);
	rig_note(rig, "messages=%u", loop->recv->good);
}

static void resize_under_traffic(struct rig *rig)
{
	stream_while_resizing(rig, 0);
}

/* The card is told to refuse every RESIZE_CQ as an internal error. */
static void resize_fails(struct rig *rig)
{
	stream_while_resizing(rig, -EIO);
}

/* The card is told to take its time, during which completions must keep coming. */
static void resize_slowly(struct rig *rig)
{
	struct resizer resizer = { .cq = rig_cq(rig, 127), .stop = true };
	struct loop *loop = rig_loop(rig, resizer.cq, resizer.cq, NULL, 4, 0);
	int rounds = 0;

	resizer_start(&resizer);
	for (; !READ_ONCE(resizer.resizes) && !rig->failed; rounds++)
		loop_stream(loop, 4, 4, 4, 1);
	resizer_stop(&resizer);
	expect(rig, rounds > 2);
}

static void resize_too_small(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 63);
	struct loop *loop = rig_loop(rig, rig_cq(rig, 8), cq, NULL, 64, 0);

	loop_deliver(loop, 16, 0);
	resize_to(cq, 15, -EINVAL);
	resize_to(cq, 0, -EINVAL);
	resize_to(cq, rig->dev->attrs.max_cqe + 1, -EINVAL);
	loop_deliver(loop, 47, 0);
	expect_equal(rig, rig_poll(cq, 48), 48);
	resize_to(cq, 15, 0);
	expect_equal(rig, rig_poll(cq, 64), 15);
}

static void resize_overrun(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 63);

	resize_to(cq, rig->arg, 0);
	fill_and_overrun(rig, cq);
}

/* A QP goes while the card is slow to finish a resize. NUMBER is 1 to reset it. */
static void resize_clean(struct rig *rig)
{
	struct resizer resizer = { .cq = rig_manual_cq(rig, 31), .stop = true };

	clean_one_of_three(rig, resizer.cq, rig->arg, resizer_start, &resizer);
	resizer_stop(&resizer);
	expect_equal(rig, rig_poll(resizer.cq, 64), 0);
}

const struct rig_case resize_cases[] = {
	{ "resize_wrapped", resize_wrapped },
	{ "resize_armed", resize_armed },
	{ "resize_under_traffic", resize_under_traffic },
	{ "resize_slowly", resize_slowly },
	{ "resize_fails", resize_fails },
	{ "resize_too_small", resize_too_small },
	{ "resize_overrun", resize_overrun },
	{ "resize_clean", resize_clean },
	{}
};
