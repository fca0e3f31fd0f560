/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A bounded queue of fixed-size packets, from one or many producers to one consumer.
 *
 * The 64-bit indices run free and may wrap. A slot is a stamp followed by a packet, and the stamp
 * is written last, so the consumer sees a packet whole or not at all. Functions that return int
 * return 0 or a positive errno.
 */
#ifndef RT_QUEUE_H
#define RT_QUEUE_H

#include <stddef.h>

#include "signal.h"

#define RT_CACHE_LINE		64
#define RT_QUEUE_MAX_SIZE	(1u << 24)
#define RT_QUEUE_MAX_PACKET	(1u << 16)

enum rt_queue_type {
	RT_QUEUE_MULTI,		/* any thread may push */
	RT_QUEUE_SINGLE,	/* one thread at a time pushes */
};

/* Padded rather than aligned, so that it can be embedded in memory from malloc(). */
struct rt_queue {
	char *base;
	struct rt_signal *doorbell;
	uint32_t size;
	uint32_t packet_size;
	uint32_t slot_size;
	enum rt_queue_type type;
	bool soft;
	atomic_bool inactive;
	char pad_producers[RT_CACHE_LINE];
	atomic_uint_least64_t write_index;
	atomic_uint_least64_t read_hint;	/* an old read_index, on the producers' line */
	char pad_doorbell[RT_CACHE_LINE];
	struct rt_signal own_doorbell;
	char pad_consumer[RT_CACHE_LINE];
	atomic_uint_least64_t read_index;
	char pad_end[RT_CACHE_LINE];
};

/* A queue of @size packets, a power of two, with memory and a doorbell of its own. */
int rt_queue_init(struct rt_queue *queue, uint32_t size, uint32_t packet_size,
		  enum rt_queue_type type);
/* The same over the caller's @doorbell and rt_queue_bytes() of @memory, aligned to 8 bytes. */
int rt_queue_init_soft(struct rt_queue *queue, uint32_t size, uint32_t packet_size,
		       enum rt_queue_type type, void *memory, struct rt_signal *doorbell);
/* Returns 0 if either argument is out of range. */
size_t rt_queue_bytes(uint32_t size, uint32_t packet_size);
void rt_queue_destroy(struct rt_queue *queue);
/* Empties a queue that nobody is using, and starts both indices at @index. */
void rt_queue_reset(struct rt_queue *queue, uint64_t index);
/* Refuses further pushes and rings the doorbell. Accepted packets can still be popped. */
void rt_queue_inactivate(struct rt_queue *queue);

/* Copies @packet in and rings the doorbell. EAGAIN: full. EPIPE: inactive. */
int rt_queue_push(struct rt_queue *queue, const void *packet);
/* Copies the oldest packet out. EAGAIN: none yet. EPIPE: inactive, and no more will come. */
int rt_queue_pop(struct rt_queue *queue, void *packet);
/* As rt_queue_pop(), but spins very briefly and then sleeps, until @deadline (ETIMEDOUT). */
int rt_queue_pop_wait(struct rt_queue *queue, void *packet, uint64_t deadline);

/*
 * For a producer that claims indices itself, below: fills the slot of @index and makes it
 * visible, without ringing. EAGAIN: the slot is a lap ahead of the consumer; try again.
 */
int rt_queue_publish(struct rt_queue *queue, uint64_t index, const void *packet);
/*
 * For a consumer that moves the read index itself: the packet at @index, in place, or NULL if it
 * is not published. Such producers and consumers see to inactivation themselves.
 */
void *rt_queue_peek(struct rt_queue *queue, uint64_t index);

static inline uint32_t rt_queue_size(const struct rt_queue *queue)
{
	return queue->size;
}

static inline void *rt_queue_base(const struct rt_queue *queue)
{
	return queue->base;
}

static inline struct rt_signal *rt_queue_doorbell(const struct rt_queue *queue)
{
	return queue->doorbell;
}

static inline uint64_t rt_queue_load_read_index(struct rt_queue *queue, memory_order order)
{
	return atomic_load_explicit(&queue->read_index, order);
}

static inline void rt_queue_store_read_index(struct rt_queue *queue, uint64_t index,
					     memory_order order)
{
	atomic_store_explicit(&queue->read_index, index, order);
}

static inline uint64_t rt_queue_load_write_index(struct rt_queue *queue, memory_order order)
{
	return atomic_load_explicit(&queue->write_index, order);
}

static inline void rt_queue_store_write_index(struct rt_queue *queue, uint64_t index,
					      memory_order order)
{
	atomic_store_explicit(&queue->write_index, index, order);
}

/* Returns the index before the addition. */
static inline uint64_t rt_queue_add_write_index(struct rt_queue *queue, uint64_t count,
						memory_order order)
{
	return atomic_fetch_add_explicit(&queue->write_index, count, order);
}

/* Returns the index it found, which is @expected on success. A failure is a relaxed load. */
static inline uint64_t rt_queue_cas_write_index(struct rt_queue *queue, uint64_t expected,
						uint64_t index, memory_order order)
{
	atomic_compare_exchange_strong_explicit(&queue->write_index, &expected, index, order,
						memory_order_relaxed);
	return expected;
}

#endif
