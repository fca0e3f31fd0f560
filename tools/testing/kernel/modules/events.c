// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases on events: arming, moderation, vectors and the SRQ limit. */
#include "kernel_rig.h"

#define QUIET_MS	30	/* long enough for an event that should not come */

static void expect_events(struct rig_cq *cq, int count)
{
	await(cq->rig, atomic_read(&cq->events) >= count);
	msleep(QUIET_MS);
	expect_equal(cq->rig, atomic_read(&cq->events), count);
}

static void arm_modes(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 32);
	struct loop *loop = rig_loop(rig, rig_cq(rig, 8), cq, NULL, 8, 0);

	loop_deliver(loop, 1, IB_SEND_SOLICITED);
	expect_events(cq, 0);
	rig_poll(cq, 8);

	/* However often it is armed, and however many entries follow: one event. */
	rig_arm(cq, IB_CQ_NEXT_COMP);
	rig_arm(cq, IB_CQ_NEXT_COMP);
	loop_deliver(loop, 3, 0);
	expect_events(cq, 1);
	rig_poll(cq, 8);

	rig_arm(cq, IB_CQ_SOLICITED);
	loop_deliver(loop, 2, 0);
	expect_events(cq, 1);
	loop_deliver(loop, 1, IB_SEND_SOLICITED);
	expect_events(cq, 2);
	rig_poll(cq, 8);

	/* Of two arms, the wider holds, in either order. */
	for (int order = 0; order < 2; order++) {
		rig_arm(cq, order ? IB_CQ_SOLICITED : IB_CQ_NEXT_COMP);
		rig_arm(cq, order ? IB_CQ_NEXT_COMP : IB_CQ_SOLICITED);
		loop_deliver(loop, 1, 0);
		expect_events(cq, 3 + order);
		rig_poll(cq, 8);
	}

	/* An error counts as solicited. */
	rig_arm(cq, IB_CQ_SOLICITED);
	loop_recv(loop, 1);
	loop_move(loop, IB_QPS_ERR);
	expect_events(cq, 5);
	expect_equal(rig, rig_poll(cq, 8), 1);
}

/* For a consumer that is not told of them: CQEs that follow its last poll must raise an event. */
static void missed_events_fire(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 32);
	struct loop *loop = rig_loop(rig, rig_cq(rig, 8), cq, NULL, 8, 0);

	for (int events = 1; events <= 2; events++) {
		loop_deliver(loop, 2, 0);
		expect_equal(rig, rig_arm(cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS), 0);
		expect_events(cq, events);
		expect_equal(rig, rig_poll(cq, 8), 2);
	}
}

static void missed_events(struct rig *rig)
{
	const int flags = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct rig_cq *cq = rig_manual_cq(rig, 32);
	struct loop *loop = rig_loop(rig, rig_cq(rig, 8), cq, NULL, 8, 0);

	loop_deliver(loop, 2, 0);
	expect_equal(rig, rig_arm(cq, flags), 1);
	expect_equal(rig, rig_poll(cq, 1), 1);
	expect_equal(rig, rig_arm(cq, flags), 1);
	expect_equal(rig, rig_arm(cq, IB_CQ_NEXT_COMP), 0);
	expect_equal(rig, rig_poll(cq, 8), 1);
	expect_equal(rig, rig_arm(cq, flags), 0);
}

/* NUMBER times: poll, arm and wait, while an entry lands before, during or after the arm. */
static void arm_race(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 32);
	struct loop *loop = rig_loop(rig, rig_cq(rig, 8), cq, NULL, 8, 0);
	int arms = 0, seen, mode;

	for (u32 turn = 0; turn < rig->arg && !rig->failed; turn++) {
		mode = turn & 1 ? IB_CQ_SOLICITED : IB_CQ_NEXT_COMP;
		loop_recv(loop, 1);
		loop_send(loop, 1, 1, IB_SEND_SOLICITED);
		udelay(turn * 7 % 300);
		do {
			seen = atomic_read(&cq->events);
			arms++;
			if (!rig_arm(cq, mode | IB_CQ_REPORT_MISSED_EVENTS))
				await(rig, atomic_read(&cq->events) != seen);
		} while (!rig_poll(cq, 8) && !rig->failed);
		await(rig, !lane_pending(&loop->send));
	}
	expect(rig, atomic_read(&cq->events) <= arms);
}

/* Each event is held for at most the period, and a full count or a new setting releases it. */
static void moderation(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 64);
	struct loop *loop = rig_loop(rig, rig_cq(rig, 8), cq, NULL, 32, 0);
	int events = 0;

	if (rig->failed || !expect_equal(rig, rdma_set_cq_moderation(cq->ib, 8, U16_MAX), 0))
		return;
	for (int count = 1; count <= 16; count *= 2) {
		ktime_t start = ktime_get();

		rig_arm(cq, IB_CQ_NEXT_COMP);
		loop_deliver(loop, count, 0);
		await(rig, atomic_read(&cq->events) > events);
		if (count < 8)
			expect(rig, ktime_us_delta(ktime_get(), start) >= U16_MAX / 2);
		expect_events(cq, ++events);
		expect_equal(rig, rig_poll(cq, 32), count);
	}

	rig_arm(cq, IB_CQ_NEXT_COMP);
	loop_deliver(loop, 1, 0);
	expect_equal(rig, rdma_set_cq_moderation(cq->ib, 0, 0), 0);
	expect_events(cq, ++events);
	rig_poll(cq, 32);

	/* The rig destroys the CQ with an event held. */
	expect_equal(rig, rdma_set_cq_moderation(cq->ib, 8, U16_MAX), 0);
	rig_arm(cq, IB_CQ_NEXT_COMP);
	loop_deliver(loop, 1, 0);
}

/* Notes the events that 128 spaced messages cause, with a count of NUMBER. */
static void moderated_stream(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 1023), *sends = rig_manual_cq(rig, 1023);
	struct loop *loop = rig_loop(rig, sends, cq, NULL, 128, 0);
	ktime_t start = ktime_get();
	int seen = 0;

	if (rig->failed || !expect_equal(rig, rdma_set_cq_moderation(cq->ib, rig->arg, U16_MAX), 0))
		return;
	loop_recv(loop, 128);
	rig_arm(cq, IB_CQ_NEXT_COMP);
	while (lane_pending(loop->recv) && !rig->failed) {
		if (loop->send.posted < 128) {
			loop_send(loop, 1, 1, 0);
			await(rig, rig_poll(sends, 1));
		}
		if (rig->arg <= 1 || loop->send.posted == 128)
			await(rig, atomic_read(&cq->events) != seen);
		if (atomic_read(&cq->events) != seen) {
			seen++;
			rig_poll(cq, 128);
			rig_arm(cq, IB_CQ_NEXT_COMP);
		}
	}
	rig_note(rig, "events=%d periods=%d", seen,
		 (int)div_s64(ktime_us_delta(ktime_get(), start), U16_MAX));
}

/* An event that the driver's watch finds before its interrupt does is handled on any CPU. */
static int usual_cpu(struct rig_cq *cq, struct loop *loop)
{
	int cpu[3];

	for (int i = 0; i < ARRAY_SIZE(cpu); i++) {
		rig_arm(cq, IB_CQ_NEXT_COMP);
		loop_deliver(loop, 1, 0);
		expect_events(cq, i + 1);
		cpu[i] = READ_ONCE(cq->cpu);
		rig_poll(cq, 1);
	}
	return cpu[0] == cpu[1] ? cpu[0] : cpu[2];
}

/* Notes the CPU that each vector interrupts. */
static void vectors(struct rig *rig)
{
	struct ib_cq_init_attr attr = { .cqe = 8 };
	struct rig_cq *sends = rig_cq(rig, 8);
	struct ib_cq *beyond;

	rig_note(rig, "cpus=");
	for (; attr.comp_vector < rig->dev->num_comp_vectors; attr.comp_vector++) {
		struct rig_cq *cq = rig_manual_cq_ex(rig, &attr);

		rig_note(rig, "%s%d", attr.comp_vector ? "," : "",
			 usual_cpu(cq, rig_loop(rig, sends, cq, NULL, 2, 0)));
	}
	beyond = ib_create_cq(rig->dev, NULL, NULL, NULL, &attr);
	expect_equal(rig, PTR_ERR_OR_ZERO(beyond), -EINVAL);
	if (!IS_ERR(beyond))
		ib_destroy_cq(beyond);
}

static void srq_limit(struct rig *rig)
{
	struct rig_cq *cq = rig_cq(rig, 64);
	struct rig_srq *srq = rig_srq(rig, 15);
	struct loop *loop = rig_loop(rig, cq, cq, srq, 16, 0);
	struct ib_srq_attr attr = { .srq_limit = 4 };

	loop_recv(loop, 8);
	if (rig->failed)
		return;
	expect_equal(rig, ib_modify_srq(srq->ib, &attr, IB_SRQ_LIMIT), 0);
	loop_send(loop, 4, 1, 0);
	await(rig, srq->lane.good == 4);
	expect_equal(rig, ib_query_srq(srq->ib, &attr), 0);
	expect_equal(rig, attr.srq_limit, 4);
	expect_equal(rig, atomic_read(&srq->limit_events), 0);

	loop_send(loop, 2, 1, 0);
	await(rig, srq->lane.good == 6 && atomic_read(&srq->limit_events));
	expect_equal(rig, ib_query_srq(srq->ib, &attr), 0);
	expect_equal(rig, attr.srq_limit, 0);
	expect_equal(rig, atomic_read(&srq->limit_events), 1);

	attr.srq_limit = attr.max_wr + 1;
	expect_equal(rig, ib_modify_srq(srq->ib, &attr, IB_SRQ_LIMIT), -EINVAL);
}

const struct rig_case event_cases[] = {
	{ "arm_modes", arm_modes },
	{ "missed_events", missed_events },
	{ "missed_events_fire", missed_events_fire },
	{ "arm_race", arm_race },
	{ "moderation", moderation },
	{ "moderated_stream", moderated_stream },
	{ "vectors", vectors },
	{ "srq_limit", srq_limit },
	{}
};
