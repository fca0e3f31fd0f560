// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases on what a CQ returns: order, capacity, errors, and requests that are refused. */
#include "kernel_rig.h"

/* NUMBER messages, in chains that need several doorbells, with few sends signalled. */
static void stream_through(struct rig *rig, struct rig_srq *srq)
{
	struct rig_cq *cq = rig_cq(rig, 2048);

	loop_stream(rig_loop(rig, cq, cq, srq, 1024, 0), rig->arg, 255, 600, 61);
}

static void stream(struct rig *rig)
{
	stream_through(rig, NULL);
}

static void stream_srq(struct rig *rig)
{
	stream_through(rig, rig_srq(rig, 1024));
}

/* A ring that one signalled send retires whole. */
static void whole_ring(struct rig *rig)
{
	struct rig_cq *cq = rig_cq(rig, 128);

	loop_stream(rig_loop(rig, cq, cq, NULL, 16, 0), 160, 16, 16, 16);
}

static void sizes(struct rig *rig)
{
	const u32 most = rig->dev->attrs.max_cqe, wanted[] = { 1, 2, 3, 127, 128, 4097, most };
	struct rig_cq *sends = rig_cq(rig, 4);
	struct ib_cq *too_big;

	for (int i = 0; i < ARRAY_SIZE(wanted); i++) {
		struct rig_cq *cq = rig_manual_cq(rig, wanted[i]);
		struct loop *loop = rig_loop(rig, sends, cq, NULL, 1, 0);

		if (rig->failed || !expect(rig, cq->ib->cqe >= wanted[i]))
			return;
		for (int lap = 0; lap < 5; lap++) {
			loop_deliver(loop, 1, 0);
			expect_equal(rig, rig_poll(cq, 2), 1);
		}
	}
	too_big = ib_alloc_cq(rig->dev, NULL, most + 1, 0, IB_POLL_DIRECT);
	expect_equal(rig, PTR_ERR_OR_ZERO(too_big), -EINVAL);
	if (!IS_ERR(too_big))
		ib_free_cq(too_big);
}

void fill_and_overrun(struct rig *rig, struct rig_cq *cq)
{
	struct rig_cq *sends = rig_cq(rig, 512), *bystander = rig_manual_cq(rig, 8);
	struct loop *other = rig_loop(rig, sends, bystander, NULL, 4, 0);
	struct loop *loop = rig_loop(rig, sends, cq, NULL, 256, 0);
	int room = rig->failed ? 0 : cq->ib->cqe;

	for (int lap = 0; lap < 2; lap++) {
		loop_deliver(loop, room, 0);
		expect_equal(rig, rig_poll(cq, room + 1), room);
	}
	loop_deliver(loop, room, 0);
	expect_equal(rig, atomic_read(&cq->errors), 0);

	loop_recv(loop, 1);
	loop_send(loop, 1, 1, 0);
	await(rig, atomic_read(&cq->errors));
	loop_deliver(other, 1, 0);
	expect_equal(rig, rig_poll(bystander, 2), 1);
	expect_equal(rig, atomic_read(&bystander->errors), 0);
	expect_equal(rig, atomic_read(&cq->errors), 1);
}

static void overrun(struct rig *rig)
{
	fill_and_overrun(rig, rig_manual_cq(rig, 31));
}

static void ignore_overrun(struct rig *rig)
{
	struct ib_cq_init_attr attr = { .cqe = 7, .flags = IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN };
	struct rig_cq *cq = rig_manual_cq_ex(rig, &attr);
	struct loop *loop = rig_loop(rig, rig_cq(rig, 4), cq, NULL, 64, 0);

	for (int lap = 0; lap < 6; lap++) {
		loop_deliver(loop, 5, 0);
		expect_equal(rig, rig_poll(cq, 8), 5);
	}
	expect(rig, rig_arm(cq, IB_CQ_NEXT_COMP) < 0);
#ifdef HAVE_IB_RESIZE_CQ
	if (!rig->failed)
		expect_equal(rig, ib_resize_cq(cq->ib, 31), -EOPNOTSUPP);
#endif
	loop_deliver(loop, 30, 0);
	msleep(20);
	expect_equal(rig, atomic_read(&cq->errors), 0);
}

/*
 * In the pause, the card is told to spoil the third entry of the CQ of 2048. NUMBER is how many
 * completions that entry should give: none, or one with an error.
 */
static void bad_entry(struct rig *rig)
{
	struct rig_cq *sends = rig_cq(rig, 8), *cq = rig_manual_cq(rig, 2047);
	struct loop *loop = rig_loop(rig, sends, cq, NULL, 4, 0);
	struct loop *other = rig_loop(rig, sends, cq, NULL, 4, 0);

	rig_pause(rig);
	loop_deliver(loop, 3, 0);
	loop_deliver(other, 1, 0);
	expect_equal(rig, rig_poll(cq, 8), 3 + rig->arg);
	expect_equal(rig, loop->recv->good, 2);
	expect_equal(rig, loop->recv->bad, rig->arg);
	expect_equal(rig, other->recv->good, 1);
	/* For a look at the consumer counter. */
	rig_pause(rig);
}

/* The third of eight sends names no region. NUMBER is 1 to drain, 0 to wait unaided. */
static void failure(struct rig *rig)
{
	struct rig_cq *cq = rig_cq(rig, 64);
	struct loop *loop = rig_loop(rig, cq, cq, NULL, 16, 0);
	struct ib_sge nowhere = loop->send_sge;

	nowhere.lkey ^= 0x5a00005a;
	loop_recv(loop, 8);
	loop_send(loop, 2, 1, 0);
	await(rig, loop->send.good == 2);
	loop_prepare(loop, 6, 1, 0);
	if (rig->failed)
		return;
	loop->chain[0].wr.sg_list = &nowhere;
	expect_equal(rig, loop_post(loop, 6), 0);
	await(rig, !lane_pending(&loop->send) && !lane_pending(loop->recv));
	expect_equal(rig, loop->send.first_error, IB_WC_LOC_PROT_ERR);
	expect_equal(rig, loop->send.flushed, 5);
	expect_equal(rig, loop->recv->flushed, 6);

	for (int late = 1; late <= 2 && !rig->failed; late++) {
		loop_recv(loop, 3);
		if (rig->arg)
			ib_drain_qp(loop->ib);
		else
			await(rig, !lane_pending(loop->recv));
		expect_equal(rig, loop->recv->flushed, 6 + 3 * late);
	}

	/* The QP is as good as new after a reset. */
	loop_stream(loop_reset(loop), 40, 1, 8, 3);
}

/* The card fails the QP, and a send is posted before anybody has polled the CQE that says so. */
static void send_after_failure(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 15);
	struct loop *loop = rig_loop(rig, cq, cq, NULL, 8, 0);

	loop->send_sge.lkey = 0xbad;
	loop_send(loop, 1, 1, 0);
	await(rig, rig_arm(cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0);
	loop_send(loop, 3, 3, 0);
	await(rig, rig_poll(cq, 8) >= 0 && !lane_pending(&loop->send));
	expect_equal(rig, loop->send.flushed, 3);
}

/* For a card that would drop the doorbell, and then complete later receives out of order. */
static void receive_in_reset(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 8);
	struct loop *loop = rig_loop(rig, cq, cq, NULL, 4, 0);
	const struct ib_recv_wr *bad = NULL;
	struct ib_recv_wr wr = {};

	loop_move(loop, IB_QPS_RESET);
	if (rig->failed)
		return;
	expect_equal(rig, ib_post_recv(loop->ib, &wr, &bad), -EINVAL);
	expect(rig, bad == &wr);
}

/* Requests that cannot finish, as nothing receives, and receives that nothing sends to. */
static void drain(struct rig *rig)
{
	struct rig_cq *cq = rig_cq(rig, 64);
	struct loop *sender = rig_loop(rig, cq, cq, NULL, 16, 0);
	struct loop *receiver = rig_loop(rig, cq, cq, NULL, 16, 0);

	loop_send(sender, 10, 4, 0);
	loop_recv(receiver, 10);
	if (rig->failed)
		return;
	ib_drain_qp(sender->ib);
	ib_drain_qp(receiver->ib);
	expect_equal(rig, sender->send.flushed, 10);
	expect_equal(rig, receiver->recv->flushed, 10);
}

/* The card writes nothing more to a CQ that has overrun, not even flushes. */
static void drain_failed_cq(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 3);
	struct loop *loop = rig_loop(rig, cq, cq, NULL, 8, 0);

	loop_recv(loop, 8);
	loop_send(loop, 6, 1, 0);
	await(rig, atomic_read(&cq->errors));
	loop_move(loop, IB_QPS_ERR);
	loop_send(loop, 1, 1, 0);
	await(rig, rig_poll(cq, 64) >= 0 &&
	      !lane_pending(&loop->send) && !lane_pending(loop->recv));
	expect_equal(rig, loop->send.good + loop->recv->good, 3);
}

/* A QP that failed long before its CQ did gets no event of its own. */
static void drain_after_cq_fails(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 3);
	struct loop *early = rig_loop(rig, cq, cq, NULL, 8, 0);
	struct loop *flood = rig_loop(rig, cq, cq, NULL, 8, 0);

	loop_move(early, IB_QPS_ERR);
	msleep(300);
	loop_recv(flood, 8);
	loop_send(flood, 6, 1, 0);
	await(rig, atomic_read(&cq->errors));
	loop_send(early, 1, 1, 0);
	await(rig, rig_poll(cq, 64) >= 0 && !lane_pending(&early->send));
	expect_equal(rig, early->send.flushed, 1);
}

enum { TOO_MANY_SGES, HUGE_INLINE, BAD_OPCODE, FULL_QUEUE };

/* A chain with a request that must be refused. NUMBER says for which of the reasons above. */
static void bad_request(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 64);
	struct loop *loop = rig_loop(rig, cq, cq, NULL, 8, 0);
	u32 good = rig->arg == FULL_QUEUE ? 8 : 2;
	struct ib_sge many[32];
	struct ib_send_wr *bad;

	loop_recv(loop, 8);
	loop_prepare(loop, good + 2, 1, 0);
	if (rig->failed)
		return;
	for (int i = 0; i < ARRAY_SIZE(many); i++)
		many[i] = (struct ib_sge){ rig->dma, 1, rig->pd->local_dma_lkey };

	bad = &loop->chain[good].wr;
	bad->sg_list = many;
	if (rig->arg == TOO_MANY_SGES) {
		bad->num_sge = loop->cap.max_send_sge + 1;
	} else if (rig->arg == HUGE_INLINE) {
		many[0] = (struct ib_sge){ (uintptr_t)rig->memory, U32_MAX - 2 };
		bad->send_flags |= IB_SEND_INLINE;
	} else if (rig->arg == BAD_OPCODE) {
		bad->opcode = IB_WR_RESERVED1;
	}
	expect_equal(rig, loop_post(loop, good + 2), rig->arg == FULL_QUEUE ? -ENOMEM : -EINVAL);
	expect_equal(rig, loop->send.posted, good);
	await(rig, rig_poll(cq, 64) >= 0 && !lane_pending(&loop->send) && loop->recv->good == good);

	/* Two in one chain: the second is found through the first one's link. */
	loop_recv(loop, 2);
	loop_send(loop, 2, 1, 0);
	await(rig, rig_poll(cq, 64) >= 0 && !lane_pending(&loop->send));
	expect_equal(rig, loop->send.good, good + 2);
}

static void empty(struct rig *rig)
{
	struct rig_cq *cq = rig_cq(rig, 16);
	struct loop *loop = rig_loop(rig, cq, cq, NULL, 4, 0);
	struct ib_sge sges[] = { { .lkey = 0xbad }, loop->send_sge };

	for (int count = 0; count <= ARRAY_SIZE(sges); count++) {
		loop_recv(loop, 1);
		loop_prepare(loop, 1, 1, 0);
		if (rig->failed)
			return;
		loop->chain->wr.sg_list = sges;
		loop->chain->wr.num_sge = count;
		expect_equal(rig, loop_post(loop, 1), 0);
		await(rig, !lane_pending(&loop->send) && !lane_pending(loop->recv));
		expect_equal(rig, loop->send.first_error, IB_WC_SUCCESS);
		expect_equal(rig, loop->recv->last_length, count == 2 ? RIG_MESSAGE : 0);
	}
}

/* NUMBER is the status that an RDMA write of no SGEs should have. One of an empty SGE succeeds. */
static void empty_write(struct rig *rig)
{
	struct rig_cq *cq = rig_cq(rig, 16);
	struct loop *loop = rig_loop(rig, cq, cq, NULL, 4, 0);
	struct ib_sge sge = { .lkey = 0xbad };

	for (int form = 2; form >= 0; form--) {
		loop_prepare(loop, 1, 1, 0);
		if (rig->failed)
			return;
		loop->chain->wr.opcode = IB_WR_RDMA_WRITE;
		loop->chain->wr.sg_list = &sge;
		loop->chain->wr.num_sge = form > 0;
		loop->chain->wr.send_flags |= form == 2 ? IB_SEND_INLINE : 0;
		expect_equal(rig, loop_post(loop, 1), 0);
		await(rig, !lane_pending(&loop->send));
		if (!expect_equal(rig, loop->send.first_error, form ? IB_WC_SUCCESS : rig->arg))
			return;
	}
	ib_drain_sq(loop->ib);
}

static void inline_send(struct rig *rig)
{
	struct rig_cq *cq = rig_cq(rig, 16);
	struct loop *loop = rig_loop(rig, cq, cq, NULL, 4, RIG_MESSAGE);
	u8 text[RIG_MESSAGE];

	for (int length = 1; length <= RIG_MESSAGE && !rig->failed; length += 9) {
		for (int i = 0; i < length; i++)
			text[i] = length + i;
		loop->send_sge = (struct ib_sge){ (uintptr_t)text, length };
		loop_send(loop, 1, 1, IB_SEND_INLINE);
		/* The send waits for its receive, by which time the caller's bytes are gone. */
		memzero_explicit(text, sizeof(text));
		loop_recv(loop, 1);
		await(rig, !lane_pending(&loop->send) && !lane_pending(loop->recv));
		expect_equal(rig, loop->recv->last_length, length);
		for (int i = 0; i < length; i++)
			expect_equal(rig, rig->memory[RIG_MESSAGE + i], length + i);
	}
}

const struct rig_case completion_cases[] = {
	{ "stream", stream },
	{ "stream_srq", stream_srq },
	{ "whole_ring", whole_ring },
	{ "sizes", sizes },
	{ "overrun", overrun },
	{ "ignore_overrun", ignore_overrun },
	{ "bad_entry", bad_entry },
	{ "failure", failure },
	{ "send_after_failure", send_after_failure },
	{ "receive_in_reset", receive_in_reset },
	{ "drain", drain },
	{ "drain_failed_cq", drain_failed_cq },
	{ "drain_after_cq_fails", drain_after_cq_fails },
	{ "bad_request", bad_request },
	{ "empty", empty },
	{ "empty_write", empty_write },
	{ "inline", inline_send },
	{}
};
