// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tests of the queue and its doorbell signal. */
#include <sys/eventfd.h>

#include "runtime/queue.h"
#include "testing/lib/stress.h"

#define PACKETS		4000
#define NEAR_WRAP	(UINT64_MAX - 100)

/* Longer than a cache line, so that a torn one shows. */
struct packet {
	uint32_t producer, number;
	uint32_t echo[23];
};

static struct rt_queue queue;
static struct crowd crowd;
static atomic_uint accepted;

static struct packet make_packet(uint32_t producer, uint32_t number)
{
	struct packet packet = { .producer = producer, .number = number };

	for (size_t i = 0; i < ARRAY_SIZE(packet.echo); i++)
		packet.echo[i] = producer << 20 ^ number;
	return packet;
}

static void open_queue(uint32_t size, enum rt_queue_type type, uint64_t index)
{
	assert_int_equal(rt_queue_init(&queue, size, sizeof(struct packet), type), 0);
	rt_queue_reset(&queue, index);
	accepted = 0;
}

/* Pops until @limit packets or the end, checking that each is whole and in its producer's order. */
static unsigned int consume(uint32_t *next, unsigned int limit)
{
	struct packet got, expected;
	unsigned int count;

	for (count = 0; count < limit; count++) {
		int err = rt_queue_pop_wait(&queue, &got, patience());

		if (err == EPIPE)
			break;
		REQUIRE(!err && got.producer < CROWD_MAX);
		expected = make_packet(got.producer, next[got.producer]++);
		REQUIRE(!memcmp(&got, &expected, sizeof(got)));
	}
	return count;
}

static void bad_arguments_are_refused(void **state)
{
	struct rt_signal signal = {};
	uint64_t memory[9];

	assert_int_equal(rt_queue_init(&queue, 0, 8, RT_QUEUE_MULTI), EINVAL);
	assert_int_equal(rt_queue_init(&queue, 12, 8, RT_QUEUE_MULTI), EINVAL);
	assert_int_equal(rt_queue_init(&queue, 2 * RT_QUEUE_MAX_SIZE, 8, RT_QUEUE_MULTI), EINVAL);
	assert_int_equal(rt_queue_init(&queue, 4, 0, RT_QUEUE_MULTI), EINVAL);
	assert_int_equal(rt_queue_init(&queue, 4, UINT32_MAX, RT_QUEUE_MULTI), EINVAL);
	assert_int_equal(rt_queue_init(&queue, 4, 8, 7), EINVAL);
	assert_int_equal(rt_queue_init_soft(&queue, 4, 8, RT_QUEUE_MULTI, NULL, &signal), EINVAL);
	assert_int_equal(rt_queue_init_soft(&queue, 4, 8, RT_QUEUE_MULTI, memory, NULL), EINVAL);
	assert_int_equal(rt_queue_init_soft(&queue, 4, 8, RT_QUEUE_MULTI, (char *)memory + 1,
					    &signal), EINVAL);
}

static void fills_and_empties_across_each_wrap(void **state)
{
	static const uint64_t starts[] = { 0, UINT32_MAX - 5, INT64_MAX - 5, UINT64_MAX - 5 };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(starts); i++) {
		uint32_t size = i % 2 ? 4 : 1, sent = 0, next[1] = {};
		struct packet packet;

		open_queue(size, RT_QUEUE_SINGLE, starts[i / 2]);
		for (int lap = 0; lap < 9; lap++) {
			assert_int_equal(rt_queue_pop(&queue, &packet), EAGAIN);
			for (uint32_t n = 0; n < size; n++) {
				packet = make_packet(0, sent++);
				assert_int_equal(rt_queue_push(&queue, &packet), 0);
			}
			assert_int_equal(rt_queue_push(&queue, &packet), EAGAIN);
			assert_int_equal(consume(next, size), size);
		}
		assert_int_equal(rt_queue_load_read_index(&queue, memory_order_relaxed),
				 starts[i / 2] + sent);
		rt_queue_destroy(&queue);
	}
}

static void soft_queue_with_indices_by_hand(void **state)
{
	uint64_t memory[4], first = 11, second = 22, got;
	struct rt_signal signal = {};

	memset(memory, 0xff, sizeof(memory));
	assert_int_equal(rt_queue_bytes(2, 8), sizeof(memory));
	assert_int_equal(rt_queue_init_soft(&queue, 2, 8, RT_QUEUE_MULTI, memory, &signal), 0);
	assert_ptr_equal(rt_queue_base(&queue), memory);
	assert_ptr_equal(rt_queue_doorbell(&queue), &signal);
	assert_int_equal(rt_queue_size(&queue), 2);

	assert_int_equal(rt_queue_add_write_index(&queue, 2, memory_order_relaxed), 0);
	assert_int_equal(rt_queue_cas_write_index(&queue, 1, 9, memory_order_release), 2);
	assert_int_equal(rt_queue_cas_write_index(&queue, 2, 3, memory_order_acq_rel), 2);
	assert_int_equal(rt_queue_load_write_index(&queue, memory_order_acquire), 3);
	assert_int_equal(rt_queue_publish(&queue, 2, &first), EAGAIN);
	assert_int_equal(rt_queue_publish(&queue, 1, &second), 0);
	assert_int_equal(rt_queue_pop(&queue, &got), EAGAIN);
	assert_int_equal(rt_queue_publish(&queue, 0, &first), 0);
	assert_memory_equal(rt_queue_peek(&queue, 0), &first, 8);
	assert_null(rt_queue_peek(&queue, 2));
	rt_queue_store_read_index(&queue, 1, memory_order_release);
	assert_int_equal(rt_queue_publish(&queue, 2, &first), 0);
	assert_int_equal(rt_queue_pop(&queue, &got), 0);
	assert_int_equal(got, second);

	assert_int_equal(rt_signal_wait(&signal, 0, 0), ETIMEDOUT);
	assert_int_equal(rt_queue_push(&queue, &first), 0);
	assert_int_equal(rt_signal_wait(&signal, 0, 0), 0);
	rt_queue_destroy(&queue);
}

static void produce(unsigned int producer)
{
	if (producer && queue.type == RT_QUEUE_SINGLE)
		return;
	for (uint32_t number = 0; number < PACKETS; number++) {
		struct packet packet = make_packet(producer, number);
		int err;

		while ((err = rt_queue_push(&queue, &packet)) == EAGAIN)
			usleep(1);
		if (err == EPIPE)
			return;
		REQUIRE(!err);
		accepted++;
	}
}

static void stress(enum rt_queue_type type, unsigned int packets)
{
	uint32_t next[CROWD_MAX] = {};
	struct packet packet;

	open_queue(32, type, NEAR_WRAP);
	crowd_start(&crowd, produce);
	assert_int_equal(consume(next, packets), packets);
	crowd_join(&crowd);
	assert_int_equal(rt_queue_pop_wait(&queue, &packet, rt_now() + RT_MSEC), ETIMEDOUT);
	rt_queue_destroy(&queue);
}

static void one_producer_across_the_wrap(void **state)
{
	stress(RT_QUEUE_SINGLE, PACKETS);
}

static void many_producers_across_the_wrap(void **state)
{
	stress(RT_QUEUE_MULTI, crowd_size() * PACKETS);
}

static void inactivation_loses_no_accepted_packet(void **state)
{
	for (unsigned int round = 0; round < 30; round++) {
		uint32_t next[CROWD_MAX] = {};
		unsigned int count;

		open_queue(1024, RT_QUEUE_MULTI, NEAR_WRAP);
		crowd_start(&crowd, produce);
		count = consume(next, 7 * round);
		rt_queue_inactivate(&queue);
		count += consume(next, UINT32_MAX);
		crowd_join(&crowd);
		assert_int_equal(count, accepted);
		assert_int_equal(rt_queue_push(&queue, &(struct packet){}), EPIPE);
		rt_queue_destroy(&queue);
	}
}

static struct tally baton;

/* Every thread sleeps on one signal, and each ring is the only thing that lets the next one go. */
static void relay(unsigned int number)
{
	for (unsigned int lap = 0; lap < 100; lap++) {
		tally_await(&baton, lap * crowd_size() + number);
		tally_add(&baton, 1);
	}
}

static void no_sleeper_is_forgotten(void **state)
{
	baton.changed.word = -100 * RT_SIGNAL_RING;
	crowd_start(&crowd, relay);
	crowd_join(&crowd);
	assert_int_equal(baton.value, 100 * crowd_size());
}

static void a_wait_lasts_until_its_deadline(void **state)
{
	uint64_t deadline = rt_now() + 5 * RT_MSEC;
	struct rt_signal signal = {};

	assert_int_equal(rt_signal_wait(&signal, rt_signal_load(&signal), deadline), ETIMEDOUT);
	assert_true(rt_now() >= deadline);
	assert_int_equal(rt_signal_poll(&signal, 0, deadline, 0), EINVAL);
}

static void a_pollable_signal_also_hears_a_file(void **state)
{
	int fd = eventfd(0, 0);
	struct rt_signal signal;
	eventfd_t wakes;
	uint32_t seen;

	assert_int_equal(rt_signal_init_pollable(&signal), 0);
	assert_int_equal(rt_signal_poll(&signal, 0, rt_now() + RT_MSEC, fd), ETIMEDOUT);
	/* With nobody asleep, a ring stays out of the kernel. */
	rt_signal_ring(&signal);
	assert_int_equal(eventfd_read(signal.fd, &wakes), -1);
	assert_int_equal(rt_signal_poll(&signal, 0, patience(), fd), 0);
	seen = rt_signal_load(&signal);
	eventfd_write(fd, 1);
	assert_int_equal(rt_signal_poll(&signal, seen, patience(), fd), 0);
	rt_signal_destroy(&signal);
	close(fd);
}

static void *ring_while_cancelled(void *signal)
{
	pthread_cancel(pthread_self());
	rt_signal_ring(signal);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	return NULL;
}

static void a_cancelled_ringer_still_wakes_the_sleeper(void **state)
{
	struct rt_signal signal;
	pthread_t thread;
	eventfd_t wakes;

	assert_int_equal(rt_signal_init_pollable(&signal), 0);
	signal.word = RT_SIGNAL_SLEEPER;
	assert_int_equal(pthread_create(&thread, NULL, ring_while_cancelled, &signal), 0);
	pthread_join(thread, NULL);
	assert_int_equal(eventfd_read(signal.fd, &wakes), 0);
	rt_signal_destroy(&signal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bad_arguments_are_refused),
		cmocka_unit_test(fills_and_empties_across_each_wrap),
		cmocka_unit_test(soft_queue_with_indices_by_hand),
		cmocka_unit_test(one_producer_across_the_wrap),
		cmocka_unit_test(many_producers_across_the_wrap),
		cmocka_unit_test(inactivation_loses_no_accepted_packet),
		cmocka_unit_test(no_sleeper_is_forgotten),
		cmocka_unit_test(a_wait_lasts_until_its_deadline),
		cmocka_unit_test(a_pollable_signal_also_hears_a_file),
		cmocka_unit_test(a_cancelled_ringer_still_wakes_the_sleeper),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
