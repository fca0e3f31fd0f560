// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The runtime's queue beside a mutex-and-condition queue and Concurrency Kit's ring. */
#include <ck_ring.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>

#include "parts.h"
#include "runtime/queue.h"

#define SLOTS		1024
#define MAX_PRODUCERS	2
#define ROUNDS		15

struct contender {
	const char *name;
	void (*push)(uint64_t packet);
	uint64_t (*pop)(void);
};

static uint64_t packets_each;
static const struct contender *current;
static struct rt_queue queue;

static struct {
	pthread_mutex_t lock;
	pthread_cond_t not_empty, not_full;
	unsigned int head, tail;
	uint64_t slot[SLOTS];
} locked = {
	.lock = PTHREAD_MUTEX_INITIALIZER,
	.not_empty = PTHREAD_COND_INITIALIZER,
	.not_full = PTHREAD_COND_INITIALIZER,
};

static struct ck_ring ring __attribute__((aligned(RT_CACHE_LINE)));
static struct ck_ring_buffer ring_slots[SLOTS];

static void push_ours(uint64_t packet)
{
	while (rt_queue_push(&queue, &packet) == EAGAIN)
		sched_yield();
}

static uint64_t pop_ours(void)
{
	uint64_t packet;

	check(!rt_queue_pop_wait(&queue, &packet, RT_FOREVER), "the queue failed");
	return packet;
}

static void push_locked(uint64_t packet)
{
	pthread_mutex_lock(&locked.lock);
	while (locked.head - locked.tail == SLOTS)
		pthread_cond_wait(&locked.not_full, &locked.lock);
	locked.slot[locked.head++ % SLOTS] = packet;
	pthread_mutex_unlock(&locked.lock);
	pthread_cond_signal(&locked.not_empty);
}

static uint64_t pop_locked(void)
{
	uint64_t packet;

	pthread_mutex_lock(&locked.lock);
	while (locked.head == locked.tail)
		pthread_cond_wait(&locked.not_empty, &locked.lock);
	packet = locked.slot[locked.tail++ % SLOTS];
	pthread_mutex_unlock(&locked.lock);
	pthread_cond_signal(&locked.not_full);
	return packet;
}

static void push_ck(uint64_t packet)
{
	while (!ck_ring_enqueue_mpsc(&ring, ring_slots, (void *)(uintptr_t)packet))
		sched_yield();
}

static uint64_t pop_ck(void)
{
	void *packet;

	while (!ck_ring_dequeue_mpsc(&ring, ring_slots, &packet))
		sched_yield();
	return (uintptr_t)packet;
}

static void *produce(void *number)
{
	for (uint64_t i = 0; i < packets_each; i++)
		current->push(i * MAX_PRODUCERS + (uintptr_t)number);
	return NULL;
}

static void *consume(void *producers)
{
	uint64_t next[MAX_PRODUCERS] = {};

	for (uint64_t i = 0; i < packets_each * (uintptr_t)producers; i++) {
		uint64_t packet = current->pop();

		check(packet / MAX_PRODUCERS == next[packet % MAX_PRODUCERS]++,
		      "a packet is out of order");
	}
	return NULL;
}

/* Nanoseconds for each packet: elapsed, and of CPU time over all threads. */
static void measure(uintptr_t producers, double *elapsed, double *cpu)
{
	pthread_t threads[MAX_PRODUCERS + 1];
	clock_t cpu_start = clock();
	uint64_t start = rt_now();

	threads[producers] = start_on(nth_cpu(0), consume, (void *)producers);
	for (uintptr_t i = 0; i < producers; i++)
		threads[i] = start_on(nth_cpu(1 + i), produce, (void *)i);
	for (uintptr_t i = 0; i <= producers; i++)
		pthread_join(threads[i], NULL);
	*elapsed = (double)(rt_now() - start) / packets_each / producers;
	*cpu = 1e9 / CLOCKS_PER_SEC * (clock() - cpu_start) / packets_each / producers;
}

static void compare(unsigned int producers, int rounds)
{
	static const struct contender all[] = {
		{ "rt_queue", push_ours, pop_ours },
		{ "mutex and conditions", push_locked, pop_locked },
		{ "ck_ring (never sleeps)", push_ck, pop_ck },
	};
	double elapsed[ARRAY_SIZE(all)][ROUNDS], cpu[ARRAY_SIZE(all)][ROUNDS];
	double median[ARRAY_SIZE(all)];

	for (int round = 0; round < rounds; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
			current = &all[i];
			measure(producers, &elapsed[i][round], &cpu[i][round]);
		}
	}
	printf("\nQueue, %u to 1, per packet %12s %9s\n", producers, "elapsed ns", "CPU ns");
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		median[i] = quantile(elapsed[i], rounds, 0.5);
		printf("  %-24s %11.1f %9.1f\n", all[i].name, median[i],
		       quantile(cpu[i], rounds, 0.5));
	}
	goal(median[1] >= 2 * median[0],
	     "queue rate over mutex and conditions, %u to 1: %.1fx (goal 2x)", producers,
	     median[1] / median[0]);
}

void bench_queue(bool quick)
{
	check(!rt_queue_init(&queue, SLOTS, sizeof(uint64_t), RT_QUEUE_MULTI), "no queue");
	ck_ring_init(&ring, SLOTS);
	for (unsigned int producers = 1; producers <= MAX_PRODUCERS; producers++) {
		packets_each = (quick ? 10000 : 300000) / producers;
		compare(producers, quick ? 1 : ROUNDS);
	}
	rt_queue_destroy(&queue);
}
