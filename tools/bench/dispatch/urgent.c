// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * How long an urgent completion waits behind eight saturated CQs on one core, under the dispatcher
 * and under the three loops that servers usually write.
 *
 * The device runs inside the handlers' clock reads, so it needs no second core. That clock stands
 * still while none of our threads has the core, so other programs do not count.
 */
#include <arbel-dispatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "parts.h"
#include "runtime/clock.h"
#include "runtime/signal.h"
#include "testing/lib/dispatch/mock.h"

#define BULK_CQS	8
#define BULK_DEPTH	1024
#define BATCH		16
#define HANDLER_NS	RT_USEC
#define LONGEST_QUIET	(256 * RT_USEC)	/* between one urgent completion and the next */
#define STALL		(20 * RT_USEC)	/* between two clock reads: the core was taken away */
#define MAX_SAMPLES	100000

/* Full again as soon as it has been seen empty, or draining it would never end. */
struct bulk_cq {
	struct ibv_cq verbs;
	unsigned int left;
	uint64_t produced, expected;
};

struct contender {
	const char *name;
	void (*run)(void);
	double latency[MAX_SAMPLES];
	size_t samples;
	double p99, rate;
	uint64_t most_ahead, stalled, ran;
};

enum urgent_state { QUIET, VISIBLE };

static struct {
	struct contender *contender;
	struct mock_channel channel;
	struct mock_cq urgent;
	struct bulk_cq bulk[BULK_CQS];
	atomic_uint_least64_t last_read, clock, stalled, handled, arrival, handled_at_arrival;
	atomic_int urgent_state;
	uint64_t length;
	unsigned int seed;
	atomic_bool over;
	struct rt_signal ended;
} run;

static void run_device(uint64_t now)
{
	int quiet = QUIET;

	if (now >= run.length) {
		if (!atomic_exchange(&run.over, true))
			rt_signal_ring(&run.ended);
		return;
	}
	if (run.urgent_state != QUIET || now < run.arrival ||
	    !atomic_compare_exchange_strong(&run.urgent_state, &quiet, VISIBLE))
		return;
	run.arrival = now;
	run.handled_at_arrival = run.handled;
	check(mock_complete(&run.urgent, 0), "the urgent CQ is full");
}

static uint64_t read_clock(void)
{
	uint64_t last = run.last_read, now = rt_now();

	if (atomic_compare_exchange_strong(&run.last_read, &last, now) && last)
		*(now - last < STALL ? &run.clock : &run.stalled) += now - last;
	return run.clock;
}

static void work(void)
{
	uint64_t start = read_clock(), now;

	do {
		now = read_clock();
		run_device(now);
	} while (now - start < HANDLER_NS);
	run.handled++;
}

static void handle_urgent(void)
{
	struct contender *contender = run.contender;

	check(run.urgent_state == VISIBLE, "an urgent completion was handled twice");
	if (!run.over && contender->samples < MAX_SAMPLES) {
		contender->latency[contender->samples++] = read_clock() - run.arrival;
		contender->most_ahead = MAX(contender->most_ahead,
					    run.handled - run.handled_at_arrival);
	}
	work();
	run.arrival = read_clock() + rand_r(&run.seed) % LONGEST_QUIET;
	run.urgent_state = QUIET;
}

static void handler(void *cq, const struct ibv_wc *wc, int count)
{
	struct bulk_cq *bulk = cq;

	check(count > 0, "a CQ failed");
	for (int i = 0; i < count; i++) {
		if (cq == &run.urgent) {
			handle_urgent();
		} else {
			check(wc[i].wr_id == bulk->expected++, "a completion is out of order");
			work();
		}
	}
}

static int poll_bulk(struct ibv_cq *verbs, int budget, struct ibv_wc *wc)
{
	struct bulk_cq *cq = (struct bulk_cq *)verbs;
	int count = run.over ? 0 : MIN((unsigned int)budget, cq->left);

	for (int i = 0; i < count; i++)
		wc[i] = (struct ibv_wc){ .wr_id = cq->produced++ };
	cq->left = count ? cq->left - count : BULK_DEPTH;
	return count;
}

static int arm_bulk(struct ibv_cq *verbs, int solicited_only)
{
	return 0;
}

/* The urgent CQ is the last. */
static struct ibv_cq *nth_cq(int n)
{
	return n < BULK_CQS ? &run.bulk[n].verbs : &run.urgent.verbs;
}

static int serve_batch(struct ibv_cq *cq)
{
	struct ibv_wc wc[BATCH];
	int count = ibv_poll_cq(cq, BATCH, wc);

	if (count)
		handler(cq, wc, count);
	return count;
}

static void *visit_in_turn(void *drain)
{
	while (!run.over)
		for (int i = 0; i <= BULK_CQS; i++)
			while (serve_batch(nth_cq(i)) && drain)
				;
	return NULL;
}

static void run_drain(void)
{
	pthread_join(start_on(nth_cpu(0), visit_in_turn, &run), NULL);
}

static void run_round_robin(void)
{
	pthread_join(start_on(nth_cpu(0), visit_in_turn, NULL), NULL);
}

static void *serve_bulk(void *cq)
{
	while (!run.over)
		serve_batch(cq);
	return NULL;
}

static void *sleep_for_urgent(void *cq)
{
	struct ibv_cq *event_cq;
	void *context;

	for (;;) {
		ibv_req_notify_cq(cq, 0);
		while (serve_batch(cq))
			;
		if (ibv_get_cq_event(&run.channel.verbs, &event_cq, &context))
			return NULL;
		ibv_ack_cq_events(event_cq, 1);
	}
}

static void run_threads(void)
{
	pthread_t urgent = start_on(nth_cpu(0), sleep_for_urgent, &run.urgent), bulk[BULK_CQS];

	for (int i = 0; i < BULK_CQS; i++)
		bulk[i] = start_on(nth_cpu(0), serve_bulk, nth_cq(i));
	for (int i = 0; i < BULK_CQS; i++)
		pthread_join(bulk[i], NULL);
	mock_channel_break(&run.channel);
	pthread_join(urgent, NULL);
}

static void run_dispatcher(void)
{
	int cpu = nth_cpu(0);
	struct arbel_dispatch_attr attr = { .workers = 1, .cpus = &cpu };
	struct arbel_dispatch_cq *handles[BULK_CQS + 1];
	struct arbel_dispatch *dispatch;

	check(!arbel_dispatch_create(&attr, &dispatch), "cannot create the dispatcher");
	for (int i = BULK_CQS; i >= 0; i--) {
		struct arbel_dispatch_cq_attr cq_attr = {
			.handler = handler, .arg = nth_cq(i), .priority = i == BULK_CQS,
		};

		check(!arbel_dispatch_add_cq(dispatch, nth_cq(i), &cq_attr, &handles[i]),
		      "cannot add a CQ");
	}
	rt_signal_wait(&run.ended, 0, RT_FOREVER);
	for (int i = 0; i <= BULK_CQS; i++)
		check(!arbel_dispatch_remove_cq(handles[i]), "cannot remove a CQ");
	check(!arbel_dispatch_destroy(dispatch), "cannot destroy the dispatcher");
}

static void measure(struct contender *contender, uint64_t length, unsigned int seed)
{
	static struct ibv_context bulk_device = {
		.ops = { .poll_cq = poll_bulk, .req_notify_cq = arm_bulk },
	};

	memset(&run, 0, sizeof(run));
	run.contender = contender;
	run.length = length;
	run.seed = seed;
	mock_channel_init(&run.channel);
	mock_cq_init(&run.urgent, &run.channel);
	for (int i = 0; i < BULK_CQS; i++)
		run.bulk[i] = (struct bulk_cq){
			.verbs = { .context = &bulk_device, .channel = &run.channel.verbs },
			.left = BULK_DEPTH,
		};
	contender->run();
	mock_channel_destroy(&run.channel);
	for (int i = 0; i < BULK_CQS; i++)
		check(run.bulk[i].expected == run.bulk[i].produced, "a completion was lost");
	contender->rate = MAX(contender->rate, 1e3 * run.handled / run.clock);
	contender->stalled += run.stalled;
	contender->ran += run.clock;
}

void bench_urgent(bool quick)
{
	static struct contender ours, drain, round_robin, threads;
	struct contender *all[] = { &ours, &drain, &round_robin, &threads };
	double cost;

	ours.name = "libarbel-dispatch";
	ours.run = run_dispatcher;
	drain.name = "drain until empty";
	drain.run = run_drain;
	round_robin.name = "round-robin";
	round_robin.run = run_round_robin;
	threads.name = "a thread per CQ";
	threads.run = run_threads;
	for (int round = 0; round < (quick ? 1 : 10); round++)
		for (size_t i = 0; i < ARRAY_SIZE(all); i++)
			measure(all[i], (quick ? 100 : 200) * RT_MSEC, round);

	printf("%-26s %9s %9s %10s %12s %8s %9s\n", "One urgent CQ, eight bulk", "p50 us", "p99 us",
	       "most ahead", "M handled/s", "samples", "off core");
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		struct contender *c = all[i];

		check(c->samples, "no urgent completion was handled");
		c->p99 = quantile(c->latency, c->samples, 0.99);
		printf("  %-24s %9.1f %9.1f %10llu %12.3f %8zu %8.0f%%\n", c->name,
		       quantile(c->latency, c->samples, 0.5) / RT_USEC, c->p99 / RT_USEC,
		       (unsigned long long)c->most_ahead, c->rate, c->samples,
		       100.0 * c->stalled / (c->stalled + c->ran));
	}
	cost = 100 * (1 - ours.rate / MAX(drain.rate, round_robin.rate));
	goal(ours.most_ahead <= BATCH, "bulk completions ahead of an urgent one: %llu (goal 16)",
	     (unsigned long long)ours.most_ahead);
	goal(drain.p99 >= 10 * ours.p99, "urgent p99 below drain until empty: %.0fx (goal 10x)",
	     drain.p99 / ours.p99);
	goal(round_robin.p99 >= 2 * ours.p99, "urgent p99 below round-robin: %.1fx (goal 2x)",
	     round_robin.p99 / ours.p99);
	goal(cost < 5, "throughput lost to the better of those: %.1f%% (goal under 5%%)", cost);
}
