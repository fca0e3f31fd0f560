// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Processes that make the card raise events as fast as it can. */
#include <sched.h>

#include "card.h"
#include "stream.h"

#define DEEPEST 16384
/* Together they raise more events than the asynchronous EQ holds. */
#define DEEP_QPS 5
#define BURST 1000
#define HANDLER_BUDGET 64
#define HOG_SECONDS 3

static struct stream open_bystander(void)
{
	model("set 0 eq_overflow fatal");
	return open_stream(near_port(), near_port(), 0);
}

SCENARIO(flood_of_cq_errors_costs_only_its_process, 0)
{
	struct stream bystander = open_bystander();
	unsigned long life = card_life(0);
	struct end *ends[DEEP_QPS];
	struct ibv_cq *cq;
	uint32_t cqn;

	/* Otherwise one CQE would flush a whole queue. */
	if (in_tavor_mode())
		model("set 0 error_entries receive");
	model("set 0 cq_error_events each");
	model("set 0 cq_error_qps continue");
	model_note_cqs(near_port());
	cq = new_cq(near_port(), 7);
	cqn = model_new_cqn(near_port());
	for (int i = 0; i < DEEP_QPS; i++) {
		ends[i] = new_end(near_port(), SHAPE(.cq = cq, .depth = DEEPEST));
		take_step(ends[i], IBV_QPS_INIT);
		post_receives(ends[i], 0, DEEPEST);
	}

	/* As if the CPU that takes the interrupt were busy throughout. */
	model("fault 0 hold-events");
	for (int i = 0; i < DEEP_QPS; i++)
		set_state(ends[i], IBV_QPS_ERR);
	model("fault 0 release-events");

	expect_async(cq->context, IBV_EVENT_CQ_ERR, cq);
	assert_no_async(cq->context);
	shell("dmesg | grep -q 'CQ %#x of process %d has failed: overrun'", cqn, getpid());
	run_round(&bystander);
	assert_int_equal(card_life(0), life);
}

SCENARIO(flood_of_completion_events_is_merged, 0)
{
	struct stream bystander = open_bystander();
	struct ibv_cq *cq;
	int events = 0;

	model_note_cqs(near_port());
	cq = new_event_cq(near_port(), 1, 0);
	model("fault 0 hold-events");
	model("fault 0 storm %d %u %d", completion_eq(), model_new_cqn(near_port()), BURST);
	assert_ok(ibv_req_notify_cq(bystander.pair.rx->cq, 0));
	deliver(bystander.pair, 0, 1);
	model("fault 0 release-events");

	/* This event is behind all of the flood's. */
	expect_cq_event(bystander.pair.rx->cq);
	for (; readable_within(cq->channel->fd, 0); events++)
		expect_cq_event(cq);
	assert_in_range(events, HANDLER_BUDGET + 1, BURST / 4);
}

static double hogs_end;

/* Computes at the highest priority there is, arming @cq all the while if there is one. */
static void *hog(void *cq)
{
	struct sched_param param = { sched_get_priority_max(SCHED_FIFO) };

	assert_ok(pthread_setschedparam(pthread_self(), SCHED_FIFO, &param));
	while (now() < hogs_end)
		if (cq)
			assert_ok(ibv_req_notify_cq(cq, 0));
	return NULL;
}

SCENARIO(flood_of_arms_costs_only_its_process, LONG)
{
	struct stream bystander = open_bystander();
	struct ibv_cq *cq = new_cq(near_port(), 7);
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);
	unsigned long life = card_life(0), events = counter("comp_events_0");
	pthread_t *hogs = calloc(cpus, sizeof(*hogs));

	model("set 0 arm_sn ignored");
	model("set 0 arm_pending all");
	deliver(feeder_of(cq, 1), 0, 1);
	hogs_end = now() + HOG_SECONDS;
	for (int i = 0; i < cpus; i++)
		assert_ok(pthread_create(&hogs[i], NULL, hog, i ? NULL : cq));
	for (int i = 0; i < cpus; i++)
		assert_ok(pthread_join(hogs[i], NULL));
	free(hogs);

	run_round(&bystander);
	assert_true(counter("comp_events_0") > events + HANDLER_BUDGET);
	assert_int_equal(card_life(0), life);
}
