// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Resizing a CQ loses, repeats and reorders nothing, whether it succeeds or fails. */
#include <time.h>
#include <unistd.h>

#include "model.h"
#include "traffic.h"

#define SLOW_COMMAND_MS 1000
#define BRIEF_COMMAND_MS 150
#define LAST_MOMENT 6

CASE(resize_keeps_pending_entries_at_every_ring_position, ANY_PAIR)
{
	static const int sizes[] = { 15, 7, 63, 15, 127, 7 };
	struct ibv_cq *cq = new_cq(near_port(), 7);
	struct pair feeder = feeder_of(cq, 16);
	uint64_t next = 0;

	for (int round = 0; round < 24; round++) {
		int before = round % 7 + 1, after = 7 - before;

		deliver(feeder, next, before);
		assert_ok(ibv_resize_cq(cq, sizes[round % ARRAY_SIZE(sizes)]));
		assert_int_equal(cq->cqe, sizes[round % ARRAY_SIZE(sizes)]);
		if (after)
			deliver(feeder, next + before, after);
		expect_run(cq, next, 7, IBV_WC_SUCCESS);
		assert_empty(cq);
		next += 7;
	}
}

struct resizer {
	struct ibv_cq *cq;
	int entries;
	int result;
	pthread_t thread;
	atomic_bool done;
};

static void *run_resizer(void *arg)
{
	struct resizer *resizer = arg;

	resizer->result = ibv_resize_cq(resizer->cq, resizer->entries);
	resizer->done = true;
	return NULL;
}

static void start_resize(struct resizer *resizer, struct ibv_cq *cq, int entries)
{
	*resizer = (struct resizer){ .cq = cq, .entries = entries };
	assert_ok(pthread_create(&resizer->thread, NULL, run_resizer, resizer));
}

static int finish_resize(struct resizer *resizer)
{
	assert_ok(pthread_join(resizer->thread, NULL));
	return resizer->result;
}

/* Sends for as long as the resize lasts, but never more than the smallest ring holds. */
static void resize_under_traffic(struct pair feeder, int entries, uint64_t *sent)
{
	struct resizer resizer;

	start_resize(&resizer, feeder.rx->cq, entries);
	for (int room = 63; room && !resizer.done; room -= 3, *sent += 3) {
		deliver(feeder, *sent, 3);
		usleep(3000);
	}
	assert_ok(finish_resize(&resizer));
}

CASE(resize_under_traffic_with_each_moment_of_switching, ANY_PAIR)
{
	const int card = near_port()->card;
	struct pair feeder = feeder_of(new_cq(near_port(), 63), 64);
	struct poller *poller = start_poller(feeder.rx);
	uint64_t sent = 0;

	/* The card switches at once, after each of the first few entries, or at the very end. */
	for (int moment = 0; moment <= LAST_MOMENT; moment++) {
		model("set %d resize_before_us %d", card, moment ? 30000 : 0);
		model("set %d resize_before_cqes %d", card, moment % LAST_MOMENT);
		model("set %d resize_after_us %d", card, moment < LAST_MOMENT ? 20000 : 0);
		for (int round = 0; round < 2; round++) {
			resize_under_traffic(feeder, round % 2 ? 63 : 511, &sent);
			await_poller(poller, sent);
		}
	}
	stop_poller(poller, sent);
	assert_no_async(near_port()->ctx);
}

CASE(arm_survives_a_resize, ANY_PAIR)
{
	struct ibv_cq *cq = new_event_cq(near_port(), 15, 0);
	struct pair feeder = feeder_of(cq, 16);

	for (int i = 0; i < 2; i++) {
		assert_ok(ibv_req_notify_cq(cq, 0));
		assert_ok(ibv_resize_cq(cq, i ? 7 : 255));
		assert_no_cq_event(cq);
		deliver(feeder, i, 1);
		expect_cq_event(cq);
		expect(cq, i, IBV_WC_SUCCESS);
	}
}

static double cpu_seconds(pthread_t thread)
{
	struct timespec used;
	clockid_t clock;

	assert_ok(pthread_getcpuclockid(thread, &clock));
	assert_ok(clock_gettime(clock, &used));
	return used.tv_sec + used.tv_nsec / 1e9;
}

/* A spinning thread uses all the CPU time that it can get, and a sleeping one next to none. */
CASE(poller_does_not_spin_while_a_resize_sleeps, OUR_PROVIDER)
{
	struct ibv_cq *cq = new_cq(near_port(), 15);
	struct resizer resizer;
	double start, used;

	model("set %d resize_after_us %d", near_port()->card, SLOW_COMMAND_MS * 1000);
	start = now();
	used = cpu_seconds(pthread_self());
	start_resize(&resizer, cq, 255);
	while (!resizer.done) {
		assert_empty(cq);
		usleep(20000);
	}
	assert_ok(finish_resize(&resizer));
	used = cpu_seconds(pthread_self()) - used;
	if (used > 0.6 * (now() - start))
		die("the poller used %.2f s of CPU in %.2f s", used, now() - start);
}

static void assert_ring_is_whole(struct pair feeder, uint64_t first, int pending)
{
	struct ibv_cq *cq = feeder.rx->cq;

	assert_int_equal(cq->cqe, 63);
	deliver(feeder, first + pending, 63 - pending);
	expect_run(cq, first, 63, IBV_WC_SUCCESS);
	assert_ok(ibv_resize_cq(cq, 15));
	assert_carries_data(feeder);
}

CASE(shrinking_below_the_pending_count_is_refused, OUR_DRIVER)
{
	struct pair feeder = feeder_of(new_cq(near_port(), 63), 64);
	int err;

	deliver(feeder, 0, 16);
	err = ibv_resize_cq(feeder.rx->cq, 15);
	assert_ring_is_whole(feeder, 0, 16);
	assert_int_equal(err, EINVAL);
}

CASE(failed_resize_leaves_a_polled_ring_whole, ANY_PAIR)
{
	struct pair feeder = feeder_of(new_cq(near_port(), 63), 64);
	struct poller *poller = start_poller(feeder.rx);
	struct resizer resizer;
	uint64_t sent = 0;

	for (int round = 0; round < 5; round++, sent += 40) {
		model("fault %d command RESIZE_CQ 1 fail", near_port()->card);
		start_resize(&resizer, feeder.rx->cq, 255);
		deliver(feeder, sent, 40);
		assert_int_equal(finish_resize(&resizer), EIO);
		await_poller(poller, sent + 40);
	}
	stop_poller(poller, sent);
	assert_ring_is_whole(feeder, sent, 0);
}

CASE(qp_destroyed_during_a_resize_leaves_no_entries, ANY_PAIR)
{
	struct ibv_cq *cq = new_cq(near_port(), 63);
	struct pair kept = feeder_of(cq, 64), doomed = feeder_of(cq, 64);
	struct resizer resizer;

	deliver(doomed, 1000, 5);
	deliver(kept, 0, 5);
	model("set %d resize_after_us %d", near_port()->card, BRIEF_COMMAND_MS * 1000);
	start_resize(&resizer, cq, 255);
	usleep(BRIEF_COMMAND_MS * 1000 / 3);
	deliver(doomed, 1005, 5);
	deliver(kept, 5, 5);
	destroy(doomed.rx->qp);
	assert_ok(finish_resize(&resizer));
	expect_run(cq, 0, 10, IBV_WC_SUCCESS);
	assert_empty(cq);
}
