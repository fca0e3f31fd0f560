// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The worker with its thread running: messages from several threads, and timers. */
#include <pthread.h>
#include <semaphore.h>

#include "fixture.h"
#include "util/engine.h"

#define SENDERS		3
#define MESSAGES	20000	/* several times what the queue holds */

static struct engine *engine;
static u64 received[SENDERS];
static struct timer timers[3];
static unsigned int fired;
static sem_t last_fired;

static void receive(void *arg, u64 number, u64 unused)
{
	u64 *count = arg;

	*count += *count == number;
}

static void *send_all(void *count)
{
	for (u64 i = 0; i < MESSAGES; i++)
		engine_post(engine, receive, count, i, 0);
	return NULL;
}

static void each_senders_messages_keep_their_order(void **state)
{
	pthread_t threads[SENDERS];

	engine = engine_create();
	assert_int_equal(engine_start(engine), 0);
	for (int i = 0; i < SENDERS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, send_all, &received[i]), 0);
	for (int i = 0; i < SENDERS; i++)
		pthread_join(threads[i], NULL);
	engine_destroy(engine);
	for (int i = 0; i < SENDERS; i++)
		assert_int_equal(received[i], MESSAGES);
}

static void on_timer(struct timer *timer)
{
	fired |= BIT(timer - timers);
	if (timer == &timers[2])
		sem_post(&last_fired);
}

static void start_timers(void *arg)
{
	for (size_t i = 0; i < ARRAY_SIZE(timers); i++) {
		timers[i].fn = on_timer;
		timer_start(engine, &timers[i], i * NSEC_PER_MSEC);
	}
	timer_stop(&timers[1]);
}

static void a_timer_wakes_the_sleeping_worker(void **state)
{
	engine = engine_create();
	sem_init(&last_fired, 0, 0);
	assert_int_equal(engine_start(engine), 0);
	engine_call(engine, start_timers, NULL);
	sem_wait(&last_fired);
	engine_destroy(engine);
	assert_int_equal(fired, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_senders_messages_keep_their_order),
		cmocka_unit_test(a_timer_wakes_the_sleeping_worker),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
