// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tests of the dispatcher's handling of CQs, against the mock device. */
#include <arbel-dispatch.h>
#include <fcntl.h>

#include "testing/lib/dispatch/mock.h"
#include "testing/lib/stress.h"

#define BULK	8
#define BATCH	16

/* A CQ whose completions are numbered from 0. */
struct source {
	struct mock_cq cq;
	struct mock_channel channel;
	struct arbel_dispatch_cq *handle;
	unsigned int produced, expected;
	struct tally handled, errors;
	atomic_bool in_handler;
	int error;
	pthread_t thread;
	/* Runs in the handler, before the batch is counted. */
	void (*also)(struct source *source, int count);
};

static struct arbel_dispatch *dispatch;
static struct source sources[CROWD_MAX];
static struct source *const urgent = &sources[BULK];
static struct crowd crowd;
static struct tally gate;

static void produce(struct source *source, unsigned int count)
{
	while (count-- && mock_complete(&source->cq, source->produced))
		source->produced++;
}

static void handler(void *arg, const struct ibv_wc *wc, int count)
{
	struct source *source = arg;

	REQUIRE(count && count <= BATCH && !atomic_exchange(&source->in_handler, true));
	source->thread = pthread_self();
	if (source->also)
		source->also(source, count);
	for (int i = 0; i < count; i++)
		REQUIRE(wc[i].wr_id == source->expected++);
	source->in_handler = false;
	if (count < 0)
		source->error = -count;
	tally_add(count < 0 ? &source->errors : &source->handled, count < 0 ? 1 : count);
}

static int try_add(struct source *source, struct arbel_dispatch_cq_attr attr)
{
	attr.handler = handler;
	attr.arg = source;
	return arbel_dispatch_add_cq(dispatch, &source->cq.verbs, &attr, &source->handle);
}

#define TRY_ADD(source, ...) try_add(source, (struct arbel_dispatch_cq_attr){ __VA_ARGS__ })
#define ADD(...) REQUIRE(!TRY_ADD(__VA_ARGS__))

static void drop(struct source *source)
{
	REQUIRE(!arbel_dispatch_remove_cq(source->handle));
	source->handle = NULL;
}

static void start(uint32_t workers, uint32_t flags)
{
	struct arbel_dispatch_attr attr = { .workers = workers, .flags = flags };

	assert_int_equal(arbel_dispatch_create(&attr, &dispatch), 0);
	assert_int_equal(arbel_dispatch_workers(dispatch), workers);
}

static int setup(void **state)
{
	memset(sources, 0, sizeof(sources));
	memset(&gate, 0, sizeof(gate));
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		mock_channel_init(&sources[i].channel);
		mock_cq_init(&sources[i].cq, &sources[i].channel);
	}
	return 0;
}

static int teardown(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i].handle)
			drop(&sources[i]);
	REQUIRE(!arbel_dispatch_destroy(dispatch));
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		REQUIRE(!sources[i].cq.unacked);
		REQUIRE(!(fcntl(sources[i].channel.verbs.fd, F_GETFL) & O_NONBLOCK));
		mock_channel_destroy(&sources[i].channel);
	}
	return 0;
}

static void await_armed(struct source *source)
{
	for (uint64_t deadline = patience(); !mock_is_armed(&source->cq); usleep(100))
		REQUIRE(rt_now() < deadline);
}

static void bad_arguments_and_states_are_refused(void **state)
{
	struct arbel_dispatch_attr attr = { .flags = 1 << 9 };
	struct arbel_dispatch_cq_attr no_handler = {};
	struct arbel_dispatch_cq *handle;

	assert_int_equal(arbel_dispatch_create(&attr, &dispatch), EINVAL);
	attr = (struct arbel_dispatch_attr){ .workers = UINT32_MAX };
	assert_int_equal(arbel_dispatch_create(&attr, &dispatch), EINVAL);
	assert_int_equal(arbel_dispatch_create(NULL, NULL), EINVAL);
	assert_int_equal(arbel_dispatch_destroy(NULL), EINVAL);
	assert_int_equal(arbel_dispatch_remove_cq(NULL), EINVAL);
	start(2, 0);
	assert_int_equal(arbel_dispatch_add_cq(dispatch, &sources->cq.verbs, &no_handler, &handle),
			 EINVAL);
	assert_int_equal(TRY_ADD(sources, .flags = 2), EINVAL);
	assert_int_equal(TRY_ADD(sources, .batch = ARBEL_DISPATCH_MAX_BATCH + 1), EINVAL);
	assert_int_equal(TRY_ADD(sources, .deadline_us = 5), EINVAL);
	assert_int_equal(TRY_ADD(sources, .worker = 1), EINVAL);
	assert_int_equal(TRY_ADD(sources, .flags = ARBEL_DISPATCH_CQ_WORKER, .worker = 2), EINVAL);
	sources[1].cq.verbs.channel = NULL;
	assert_int_equal(TRY_ADD(&sources[1]), EINVAL);

	ADD(sources);
	assert_int_equal(TRY_ADD(sources), EEXIST);
	assert_int_equal(arbel_dispatch_destroy(dispatch), EBUSY);
	produce(sources, 3);
	tally_await(&sources->handled, 3);
}

static void cqs_spread_over_workers_unless_they_share_a_channel(void **state)
{
	start(2, 0);
	sources[2].cq.verbs.channel = &sources[1].channel.verbs;
	ADD(&sources[0]);
	ADD(&sources[1]);
	assert_int_equal(TRY_ADD(&sources[2], .flags = ARBEL_DISPATCH_CQ_WORKER), EINVAL);
	ADD(&sources[2]);
	ADD(&sources[3], .flags = ARBEL_DISPATCH_CQ_WORKER, .worker = 1);
	for (int i = 0; i < 4; i++) {
		await_armed(&sources[i]);
		produce(&sources[i], 1);
		tally_await(&sources[i].handled, 1);
		assert_int_equal(!!pthread_equal(sources[i].thread, sources[1].thread), i > 0);
	}
	/* The channel goes on working, even with an event for a CQ that has left. */
	await_armed(&sources[1]);
	await_armed(&sources[2]);
	drop(&sources[1]);
	produce(&sources[1], 1);
	produce(&sources[2], 1);
	tally_await(&sources[2].handled, 2);
	assert_true(process_rests());
	assert_int_equal(sources[1].handled.value, 1);
}

static void slip_one_in(struct mock_cq *cq)
{
	if (!sources->produced)
		produce(sources, 1);
}

static void a_completion_just_before_the_arm_is_not_lost(void **state)
{
	start(1, 0);
	sources->cq.before_arm = slip_one_in;
	ADD(sources);
	tally_await(&sources->handled, 1);
}

/* Each completion comes as the worker is on its way to sleep, and nothing follows to rescue it. */
static void ping(unsigned int number)
{
	struct source *source = &sources[number];

	for (unsigned int round = 0; round < 1000; round++) {
		if (round % 100 == 0) {
			if (round)
				drop(source);
			ADD(source, .priority = (number + round / 100) % 3);
		}
		produce(source, round % 50 ? 1 : 40);
		tally_await(&source->handled, source->produced);
	}
}

static void no_wake_up_is_lost_with_more_threads_than_cores(void **state)
{
	start(crowd_size() / 2, ARBEL_DISPATCH_NO_SPIN | ARBEL_DISPATCH_UNPINNED);
	crowd_start(&crowd, ping);
	crowd_join(&crowd);
	assert_true(process_rests());
}

static unsigned int bulk_since_urgent;

static void raise_urgent(struct mock_cq *cq)
{
	static unsigned int polls;

	/* The worst moment: the worker has just chosen a bulk CQ. */
	if (++polls % 7 == 0 && urgent->produced == urgent->expected) {
		bulk_since_urgent = 0;
		produce(urgent, 1);
	}
}

static void bulk_work(struct source *source, int count)
{
	bulk_since_urgent += count;
	REQUIRE(urgent->produced == urgent->expected || bulk_since_urgent <= BATCH);
}

static void urgent_overtakes(uint32_t flags, struct arbel_dispatch_cq_attr urgent_attr,
			     struct arbel_dispatch_cq_attr bulk_attr)
{
	start(1, flags);
	REQUIRE(!try_add(urgent, urgent_attr));
	await_armed(urgent);
	/* Idle CQs of the bulk class must not hide the urgent one. */
	for (int i = BULK + 1; i < 100; i++)
		REQUIRE(!try_add(&sources[i], bulk_attr));
	for (int i = 0; i < BULK; i++) {
		produce(&sources[i], MOCK_CQ_SIZE);
		sources[i].cq.before_poll = raise_urgent;
		sources[i].also = bulk_work;
		REQUIRE(!try_add(&sources[i], bulk_attr));
	}
	for (int i = 0; i < BULK; i++)
		tally_await(&sources[i].handled, MOCK_CQ_SIZE);
	assert_true(urgent->handled.value > BULK * MOCK_CQ_SIZE / BATCH / 8);
}

static void at_most_one_batch_runs_ahead_by_priority(void **state)
{
	urgent_overtakes(0, (struct arbel_dispatch_cq_attr){ .priority = 1 },
			 (struct arbel_dispatch_cq_attr){ .priority = -1 });
}

static void at_most_one_batch_runs_ahead_by_deadline(void **state)
{
	urgent_overtakes(ARBEL_DISPATCH_DEADLINES,
			 (struct arbel_dispatch_cq_attr){ .deadline_us = 10 },
			 (struct arbel_dispatch_cq_attr){ .deadline_us = 600000000 });
	assert_int_equal(TRY_ADD(&sources[100]), EINVAL);
	assert_int_equal(TRY_ADD(&sources[100], .deadline_us = 1, .priority = 1), EINVAL);
}

static void refill(struct source *source, int count)
{
	produce(source, count);
}

/* The urgent CQ never empties. The other has 20 completions. */
static void overload(uint32_t flags, struct arbel_dispatch_cq_attr high,
		     struct arbel_dispatch_cq_attr low)
{
	start(1, flags);
	produce(urgent, 2 * BATCH);
	urgent->also = refill;
	REQUIRE(!try_add(urgent, high));
	for (int i = 1; i < BULK; i++)
		REQUIRE(!try_add(&sources[i], low));
	REQUIRE(!try_add(sources, low));
	tally_await(&urgent->handled, urgent->handled.value + 100 * BATCH);
	produce(sources, 20);
}

static void overload_starves_a_lower_priority_but_loses_nothing(void **state)
{
	overload(0, (struct arbel_dispatch_cq_attr){ .priority = 1 },
		 (struct arbel_dispatch_cq_attr){});
	tally_await(&urgent->handled, urgent->handled.value + 100 * BATCH);
	assert_int_equal(sources->handled.value, 0);
	drop(urgent);
	tally_await(&sources->handled, 20);
}

static void overload_does_not_starve_an_equal(void **state)
{
	overload(0, (struct arbel_dispatch_cq_attr){}, (struct arbel_dispatch_cq_attr){});
	tally_await(&sources->handled, 20);
}

static void overload_does_not_starve_a_later_deadline(void **state)
{
	overload(ARBEL_DISPATCH_DEADLINES, (struct arbel_dispatch_cq_attr){ .deadline_us = 1 },
		 (struct arbel_dispatch_cq_attr){ .deadline_us = 2000 });
	tally_await(&sources->handled, 20);
}

static void removal_delivers_what_was_already_polled(void **state)
{
	struct ibv_wc rest[BATCH];

	start(1, 0);
	ADD(sources);
	await_armed(sources);
	produce(urgent, 2 * BATCH);
	urgent->also = refill;
	ADD(urgent, .priority = 1);
	produce(sources, 20);
	tally_await(&urgent->handled, urgent->handled.value + 100 * BATCH);
	drop(sources);
	assert_true(sources->handled.value > 0);
	assert_int_equal(sources->handled.value + ibv_poll_cq(&sources->cq.verbs, BATCH, rest) +
			 ibv_poll_cq(&sources->cq.verbs, BATCH, rest), 20);
}

static void linger(struct source *source, int count)
{
	tally_add(&gate, 1);
	usleep(50000);
}

static void removal_waits_for_the_handler(void **state)
{
	start(1, 0);
	sources->also = linger;
	ADD(sources);
	produce(sources, 1);
	tally_await(&gate, 1);
	drop(sources);
	assert_int_equal(sources->handled.value, 1);
}

static void rearrange(struct source *source, int count)
{
	REQUIRE(arbel_dispatch_remove_cq(sources[1].handle) == EDEADLK);
	REQUIRE(TRY_ADD(&sources[2], .flags = ARBEL_DISPATCH_CQ_WORKER, .worker = 1) == EDEADLK);
	REQUIRE(arbel_dispatch_destroy(dispatch) == EDEADLK);
	ADD(&sources[2]);
	drop(source);
}

static void a_handler_adds_and_removes_on_its_own_worker(void **state)
{
	start(2, 0);
	ADD(&sources[1], .flags = ARBEL_DISPATCH_CQ_WORKER, .worker = 1);
	produce(&sources[2], 1);
	produce(sources, 5);
	sources->also = rearrange;
	ADD(sources, .batch = 2);
	tally_await(&sources[2].handled, 1);
	assert_true(pthread_equal(sources[2].thread, sources->thread));
	assert_int_equal(sources->handled.value, 2);
}

static void a_failure_is_reported_once_and_spares_the_others(void **state)
{
	static const int errors[] = { EIO, ENODEV, EIO };

	start(1, 0);
	sources[0].cq.poll_fails = true;
	sources[1].cq.arm_error = ENODEV;
	for (int i = 0; i < 4; i++)
		ADD(&sources[i]);
	await_armed(&sources[2]);
	mock_channel_break(&sources[2].channel);
	for (int i = 0; i < 3; i++)
		tally_await(&sources[i].errors, 1);
	produce(&sources[3], 1);
	tally_await(&sources[3].handled, 1);
	assert_true(process_rests());
	for (int i = 0; i < 3; i++) {
		assert_int_equal(sources[i].errors.value, 1);
		assert_int_equal(sources[i].error, errors[i]);
	}
	sources[4].cq.verbs.channel = &sources[2].channel.verbs;
	assert_int_equal(TRY_ADD(&sources[4]), EIO);
}

static void report(struct source *source, enum ibv_event_type type)
{
	struct ibv_async_event event = { .element.cq = &source->cq.verbs, .event_type = type };

	REQUIRE(!arbel_dispatch_async_event(dispatch, &event));
}

static void report_overrun(struct source *source, int count)
{
	report(source, IBV_EVENT_CQ_ERR);
}

static void an_overrun_is_reported_once_after_the_last_completion(void **state)
{
	start(2, 0);
	assert_int_equal(arbel_dispatch_async_event(dispatch, NULL), EINVAL);
	report(&sources[3], IBV_EVENT_CQ_ERR);
	produce(&sources[0], MOCK_CQ_SIZE);
	sources[0].also = report_overrun;
	for (int i = 0; i < 3; i++)
		ADD(&sources[i]);
	await_armed(&sources[1]);
	report(&sources[1], IBV_EVENT_CQ_ERR);
	report(&sources[2], IBV_EVENT_PORT_ERR);
	for (int i = 0; i < 2; i++)
		tally_await(&sources[i].errors, 1);
	assert_true(process_rests());
	assert_int_equal(sources[0].handled.value, MOCK_CQ_SIZE);
	for (int i = 0; i < 3; i++) {
		assert_int_equal(sources[i].errors.value, i < 2);
		assert_int_equal(sources[i].error, i < 2 ? EIO : 0);
	}
}

/* As a handler does that destroys its CQ, and gets a new one at the same address. */
static void replace_cq(struct source *source, int count)
{
	source->also = NULL;
	tally_add(&gate, 1);
	tally_await(&gate, 2);
	drop(source);
	ADD(source);
}

static void a_late_overrun_spares_the_next_cq_at_that_address(void **state)
{
	start(1, 0);
	sources->also = replace_cq;
	produce(sources, 1);
	ADD(sources);
	tally_await(&gate, 1);
	report(sources, IBV_EVENT_CQ_ERR);
	tally_add(&gate, 1);
	tally_await(&sources->handled, 1);
	produce(sources, 1);
	tally_await(&sources->handled, 2);
	assert_true(process_rests());
	assert_int_equal(sources->errors.value, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(bad_arguments_and_states_are_refused),
		TEST(cqs_spread_over_workers_unless_they_share_a_channel),
		TEST(a_completion_just_before_the_arm_is_not_lost),
		TEST(no_wake_up_is_lost_with_more_threads_than_cores),
		TEST(at_most_one_batch_runs_ahead_by_priority),
		TEST(at_most_one_batch_runs_ahead_by_deadline),
		TEST(overload_starves_a_lower_priority_but_loses_nothing),
		TEST(overload_does_not_starve_an_equal),
		TEST(overload_does_not_starve_a_later_deadline),
		TEST(removal_delivers_what_was_already_polled),
		TEST(removal_waits_for_the_handler),
		TEST(a_handler_adds_and_removes_on_its_own_worker),
		TEST(a_failure_is_reported_once_and_spares_the_others),
		TEST(an_overrun_is_reported_once_after_the_last_completion),
		TEST(a_late_overrun_spares_the_next_cq_at_that_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
