// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tests of the mutex. */
#include <sys/resource.h>

#include "runtime/mutex.h"
#include "testing/lib/stress.h"

#define ROUNDS 20000

static struct rt_mutex mutex;
static unsigned long guarded;
static struct crowd crowd;

static void trylock_fails_while_held(void **state)
{
	assert_true(rt_mutex_trylock(&mutex));
	assert_false(rt_mutex_trylock(&mutex));
	rt_mutex_unlock(&mutex);
	assert_true(rt_mutex_trylock(&mutex));
	rt_mutex_unlock(&mutex);
}

static void increment(unsigned int number)
{
	for (int i = 0; i < ROUNDS; i++) {
		unsigned long old;

		rt_mutex_lock(&mutex);
		old = guarded;
		if (i % 4000 == 0)
			usleep(1);
		guarded = old + 1;
		rt_mutex_unlock(&mutex);
	}
}

static void excludes_with_preempted_holders(void **state)
{
	guarded = 0;
	crowd_start(&crowd, increment);
	crowd_join(&crowd);
	assert_int_equal(guarded, crowd_size() * ROUNDS);
}

static void *count_own_sleeps(void *arg)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	tally_add(arg, 1);
	rt_mutex_lock(&mutex);
	getrusage(RUSAGE_THREAD, &after);
	guarded = after.ru_nvcsw - before.ru_nvcsw;
	rt_mutex_unlock(&mutex);
	return NULL;
}

static long sleeps_of_a_waiter(void)
{
	struct tally started = {};
	pthread_t thread;
	void *result;

	rt_mutex_lock(&mutex);
	assert_int_equal(pthread_create(&thread, NULL, count_own_sleeps, &started), 0);
	tally_await(&started, 1);
	pthread_cancel(thread);
	usleep(500000);
	rt_mutex_unlock(&mutex);
	pthread_join(thread, &result);
	assert_null(result);
	return guarded;
}

/* On a busy host the waiter may not reach the lock while it is held. */
static void a_waiter_sleeps_and_is_not_cancelled(void **state)
{
	for (uint64_t deadline = patience(); !sleeps_of_a_waiter();)
		assert_true(rt_now() < deadline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(trylock_fails_while_held),
		cmocka_unit_test(excludes_with_preempted_holders),
		cmocka_unit_test(a_waiter_sleeps_and_is_not_cancelled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
