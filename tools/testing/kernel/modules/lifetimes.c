// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases on queues that end: cleaning, events in flight, and a card that dies. */
#include "kernel_rig.h"

void clean_one_of_three(struct rig *rig, struct rig_cq *cq, bool reset, void (*before)(void *),
			void *data)
{
	struct rig_cq *sends = rig_cq(rig, 8);
	struct loop *loops[3], *successor;

	for (int i = 0; i < ARRAY_SIZE(loops); i++)
		loops[i] = rig_loop(rig, sends, cq, NULL, 16, 0);
	for (int i = 0; i < 12; i++)
		loop_deliver(loops[i % 3], 1 + i / 6, 0);
	expect_equal(rig, rig_poll(cq, 2), 2);

	if (before)
		before(data);
	if (reset) {
		successor = loop_reset(loops[1]);
	} else {
		loop_destroy(loops[1]);
		successor = rig_loop(rig, sends, cq, NULL, 16, 0);
	}
	loops[1]->recv->closed = true;
	loop_deliver(successor, 7, 0);
	expect_equal(rig, rig_poll(cq, 64), 5 + 6 + 7);
	expect_equal(rig, successor->recv->good, 7);
}

/* Five rounds of 25 entries move the cleaning across the ring's end. NUMBER is 1 to reset. */
static void clean(struct rig *rig)
{
	struct rig_cq *cq = rig_manual_cq(rig, 31);

	for (int round = 0; round < 5; round++)
		clean_one_of_three(rig, cq, rig->arg, NULL, NULL);
}

/* NUMBER QPs are reset and destroyed in mid-flight, on a CQ that is being polled. */
static void clean_under_traffic(struct rig *rig)
{
	struct rig_cq *cq = rig_cq(rig, 1024);
	struct loop *steady = rig_loop(rig, cq, cq, NULL, 64, 0), *victim;

	for (u32 turn = 0; turn < rig->arg && !rig->failed; turn++) {
		victim = rig_loop(rig, cq, cq, NULL, 64, 0);
		for (int life = 0; life < 2; life++) {
			await(rig, !lane_pending(&steady->send) && !lane_pending(steady->recv));
			loop_recv(steady, 64);
			loop_recv(victim, 64);
			loop_send(steady, 64, 1, 0);
			loop_send(victim, 64, 1, 0);
			if (life)
				loop_destroy(victim);
			else
				victim = loop_reset(victim);
		}
	}
	await(rig, !lane_pending(&steady->send) && !lane_pending(steady->recv));
	expect_equal(rig, steady->recv->good, rig->arg * 128);
	expect_equal(rig, steady->send.good, rig->arg * 128);
}

/* NUMBER QPs on one SRQ are destroyed with receives unpolled. */
static void srq_churn(struct rig *rig)
{
	struct rig_cq *sends = rig_cq(rig, 8), *cq = rig_manual_cq(rig, 64);
	struct rig_srq *srq = rig_srq(rig, 15);
	struct loop *loop;

	srq->lane.unordered = true;
	for (u32 turn = 0; turn < rig->arg && !rig->failed; turn++) {
		loop = rig_loop(rig, sends, cq, srq, 4, 0);
		loop_deliver(loop, 3, 0);
		loop_move(loop, IB_QPS_ERR);
		await(rig, atomic_read(&loop->last_wqe_events));
		loop_destroy(loop);
		expect_equal(rig, atomic_read(&loop->last_wqe_events), 1);
	}
	expect_equal(rig, rig_poll(cq, 64), 0);
	loop_deliver(rig_loop(rig, sends, cq, srq, 16, 0), 15, 0);
	expect_equal(rig, rig_poll(cq, 64), 15);
}

/* NUMBER times, a CQ, QP and SRQ are destroyed with events on their way or being handled. */
static void destroy_with_events(struct rig *rig)
{
	struct rig_cq *sends = rig_manual_cq(rig, 8);
	struct ib_srq_attr limit = { .srq_limit = 2 };

	for (u32 turn = 0; turn < rig->arg; turn++) {
		struct rig_cq *cq = rig_manual_cq(rig, 8);
		struct rig_srq *srq = rig_srq(rig, 3);
		struct loop *loop = rig_loop(rig, sends, cq, srq, 2, 0);
		int calls;

		loop_recv(loop, 2);
		if (rig->failed)
			return;
		cq->dawdle_us = turn & 1 ? 20 * USEC_PER_MSEC : 0;
		expect_equal(rig, ib_modify_srq(srq->ib, &limit, IB_SRQ_LIMIT), 0);
		rig_arm(cq, IB_CQ_NEXT_COMP);
		/* The last objects' events must not have reached these. */
		expect_equal(rig, atomic_read(&cq->events) + atomic_read(&srq->limit_events) +
			     atomic_read(&loop->last_wqe_events), 0);

		loop_send(loop, 1, 1, 0);
		if (turn & 2)
			loop_move(loop, IB_QPS_ERR);
		loop_destroy(loop);
		calls = atomic_read(&loop->last_wqe_events);
		ib_destroy_srq(srq->ib);
		srq->ib = NULL;
		calls += atomic_read(&srq->limit_events);
		rig_destroy_cq(cq);
		calls += atomic_read(&cq->events);
		expect_equal(rig, atomic_read(&cq->running), 0);

		usleep_range(1000, 2000);
		expect_equal(rig, atomic_read(&cq->events) + atomic_read(&srq->limit_events) +
			     atomic_read(&loop->last_wqe_events), calls);
	}
}

struct destroyer {
	struct work_struct work;
	struct loop *loop;
};

static void destroy_work(struct work_struct *work)
{
	loop_destroy(container_of(work, struct destroyer, work)->loop);
}

/* NUMBER times, two QPs that use two CQs in opposite roles are destroyed at once. */
static void crossed_cqs(struct rig *rig)
{
	struct rig_cq *cqs[] = { rig_cq(rig, 64), rig_cq(rig, 64) };
	struct destroyer both[2];

	for (u32 turn = 0; turn < rig->arg && !rig->failed; turn++) {
		for (int i = 0; i < 2; i++) {
			both[i].loop = rig_loop(rig, cqs[i], cqs[!i], NULL, 8, 0);
			INIT_WORK_ONSTACK(&both[i].work, destroy_work);
			loop_recv(both[i].loop, 8);
			loop_send(both[i].loop, 8, 1, 0);
		}
		for (int i = 0; i < 2; i++)
			queue_work_on(cpumask_local_spread(i, NUMA_NO_NODE), system_long_wq,
				      &both[i].work);
		for (int i = 0; i < 2; i++) {
			flush_work(&both[i].work);
			destroy_work_on_stack(&both[i].work);
		}
	}
}

/* In the pause, the card is made to fail. */
static void outlive_the_card(struct rig *rig)
{
	struct rig_cq *cq = rig_cq(rig, 128), *manual = rig_manual_cq(rig, 32);
	struct loop *sender = rig_loop(rig, cq, cq, NULL, 16, 0);
	struct loop *receiver = rig_loop(rig, cq, manual, NULL, 16, 0);
	struct loop *shared = rig_loop(rig, cq, cq, rig_srq(rig, 7), 4, 0);
	struct rig_cq *unarmed = rig_manual_cq(rig, 32);
	struct loop *idle = rig_loop(rig, cq, unarmed, NULL, 4, 0);

	loop_send(sender, 10, 4, 0);
	loop_deliver(receiver, 3, 0);
	loop_recv(receiver, 5);
	loop_recv(idle, 2);
	rig_arm(manual, IB_CQ_SOLICITED);
	rig_pause(rig);

	await(rig, !lane_pending(&sender->send) && atomic_read(&manual->events));
	expect_equal(rig, sender->send.flushed, 10);
	/* What did complete keeps its status. */
	expect_equal(rig, rig_poll(manual, 32), 8);
	expect_equal(rig, receiver->recv->good, 3);

	expect_equal(rig, rig_arm(manual, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS), 0);
	loop_recv(receiver, 1);
	await(rig, atomic_read(&manual->events) == 2);
	expect_equal(rig, rig_poll(manual, 32), 1);

	expect_equal(rig, atomic_read(&unarmed->events), 0);
	rig_arm(unarmed, IB_CQ_NEXT_COMP);
	await(rig, atomic_read(&unarmed->events));

	expect_equal(rig, atomic_read(&shared->last_wqe_events), 0);
	loop_move(shared, IB_QPS_ERR);
	await(rig, atomic_read(&shared->last_wqe_events));
	/* Under PREEMPT_RT, a handler's spin locks sleep. */
	expect(rig, !READ_ONCE(shared->event_irqs_off));

	loop_send(sender, 4, 1, 0);
	if (rig->failed)
		return;
	ib_drain_qp(sender->ib);
	ib_drain_qp(shared->ib);
	expect_equal(rig, sender->send.flushed, 14);
	expect_equal(rig, atomic_read(&shared->last_wqe_events), 1);
}

static void dead_card(struct rig *rig)
{
	with_named_consumers(rig, outlive_the_card);
}

const struct rig_case lifetime_cases[] = {
	{ "clean", clean },
	{ "clean_under_traffic", clean_under_traffic },
	{ "srq_churn", srq_churn },
	{ "destroy_with_events", destroy_with_events },
	{ "crossed_cqs", crossed_cqs },
	{ "dead_card", dead_card },
	{}
};
