// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The packet queue: claiming, publishing and consuming slots. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "mutex.h"
#include "queue.h"

/* A few microseconds in all. */
#define LOOKS		3
#define PAUSES_PER_LOOK	32

/* The slot was claimed by a push that then found the queue inactive, and holds no packet. */
#define STAMP_VOID	1

struct slot {
	atomic_uint_least64_t stamp;
	char packet[];
};

static uint64_t stamp_of(uint64_t index)
{
	return index << 1;
}

static struct slot *slot_of(struct rt_queue *queue, uint64_t index)
{
	return (struct slot *)(queue->base + (index & (queue->size - 1)) * queue->slot_size);
}

size_t rt_queue_bytes(uint32_t size, uint32_t packet_size)
{
	size_t bytes;

	if (!size || size > RT_QUEUE_MAX_SIZE || size & (size - 1) ||
	    !packet_size || packet_size > RT_QUEUE_MAX_PACKET ||
	    __builtin_mul_overflow(size, sizeof(struct slot) + ((packet_size + 7) & ~7u), &bytes))
		return 0;
	return bytes;
}

int rt_queue_init_soft(struct rt_queue *queue, uint32_t size, uint32_t packet_size,
		       enum rt_queue_type type, void *memory, struct rt_signal *doorbell)
{
	size_t bytes = rt_queue_bytes(size, packet_size);

	if (!bytes || (type != RT_QUEUE_MULTI && type != RT_QUEUE_SINGLE) ||
	    !memory || (uintptr_t)memory % 8 || !doorbell)
		return EINVAL;
	*queue = (struct rt_queue){
		.base = memory,
		.doorbell = doorbell,
		.size = size,
		.packet_size = packet_size,
		.slot_size = bytes / size,
		.type = type,
		.soft = true,
	};
	rt_queue_reset(queue, 0);
	return 0;
}

int rt_queue_init(struct rt_queue *queue, uint32_t size, uint32_t packet_size,
		  enum rt_queue_type type)
{
	size_t bytes = rt_queue_bytes(size, packet_size);
	void *memory;
	int err;

	if (!bytes)
		return EINVAL;
	err = posix_memalign(&memory, RT_CACHE_LINE, bytes);
	if (err)
		return err;
	err = rt_queue_init_soft(queue, size, packet_size, type, memory, &queue->own_doorbell);
	if (err) {
		free(memory);
		return err;
	}
	queue->soft = false;
	return 0;
}

void rt_queue_destroy(struct rt_queue *queue)
{
	if (!queue->soft)
		free(queue->base);
	queue->base = NULL;
}

void rt_queue_reset(struct rt_queue *queue, uint64_t index)
{
	/* As if the lap before had been published and consumed. */
	for (uint64_t old = index - queue->size; old != index; old++)
		atomic_init(&slot_of(queue, old)->stamp, stamp_of(old));
	atomic_init(&queue->write_index, index);
	atomic_init(&queue->read_hint, index);
	atomic_init(&queue->read_index, index);
	atomic_init(&queue->inactive, false);
}

void rt_queue_inactivate(struct rt_queue *queue)
{
	atomic_store(&queue->inactive, true);
	rt_signal_ring(queue->doorbell);
}

/*
 * Has the consumer left the slot of @index? The distance is signed because @index may be stale,
 * and so behind the consumer; claiming it then fails.
 */
static bool has_room(struct rt_queue *queue, uint64_t index)
{
	uint64_t read = atomic_load_explicit(&queue->read_hint, memory_order_acquire);

	if ((int64_t)(index - read) < queue->size)
		return true;
	/* Acquire: the consumer's reads of the old packet come before our writes of the new. */
	read = rt_queue_load_read_index(queue, memory_order_acquire);
	if ((int64_t)(index - read) >= queue->size)
		return false;
	atomic_store_explicit(&queue->read_hint, read, memory_order_release);
	return true;
}

static void fill(struct rt_queue *queue, uint64_t index, const void *packet)
{
	struct slot *slot = slot_of(queue, index);

	memcpy(slot->packet, packet, queue->packet_size);
	atomic_store_explicit(&slot->stamp, stamp_of(index), memory_order_release);
}

int rt_queue_publish(struct rt_queue *queue, uint64_t index, const void *packet)
{
	if (!has_room(queue, index))
		return EAGAIN;
	fill(queue, index, packet);
	return 0;
}

static int claim(struct rt_queue *queue, uint64_t *index)
{
	*index = rt_queue_load_write_index(queue, memory_order_relaxed);
	for (;;) {
		uint64_t found;

		if (!has_room(queue, *index))
			return EAGAIN;
		if (queue->type == RT_QUEUE_SINGLE) {
			rt_queue_store_write_index(queue, *index + 1, memory_order_seq_cst);
			return 0;
		}
		found = rt_queue_cas_write_index(queue, *index, *index + 1, memory_order_seq_cst);
		if (found == *index)
			return 0;
		*index = found;
	}
}

int rt_queue_push(struct rt_queue *queue, const void *packet)
{
	uint64_t index;
	int err;

	if (atomic_load_explicit(&queue->inactive, memory_order_relaxed))
		return EPIPE;
	err = claim(queue, &index);
	if (err)
		return err;
	/*
	 * We claim and then read the flag; the consumer reads the flag and then the write index.
	 * All four are sequentially consistent, so it waits for this slot or we refuse the packet.
	 */
	if (atomic_load(&queue->inactive)) {
		atomic_store_explicit(&slot_of(queue, index)->stamp, stamp_of(index) | STAMP_VOID,
				      memory_order_release);
		err = EPIPE;
	} else {
		fill(queue, index, packet);
	}
	rt_signal_ring(queue->doorbell);
	return err;
}

void *rt_queue_peek(struct rt_queue *queue, uint64_t index)
{
	struct slot *slot = slot_of(queue, index);

	if (atomic_load_explicit(&slot->stamp, memory_order_acquire) != stamp_of(index))
		return NULL;
	return slot->packet;
}

int rt_queue_pop(struct rt_queue *queue, void *packet)
{
	uint64_t index = rt_queue_load_read_index(queue, memory_order_relaxed);

	for (;;) {
		struct slot *slot = slot_of(queue, index);
		uint64_t stamp = atomic_load_explicit(&slot->stamp, memory_order_acquire);

		if (stamp == stamp_of(index)) {
			memcpy(packet, slot->packet, queue->packet_size);
			rt_queue_store_read_index(queue, index + 1, memory_order_release);
			return 0;
		}
		if (stamp != (stamp_of(index) | STAMP_VOID))
			break;
		rt_queue_store_read_index(queue, ++index, memory_order_release);
	}
	if (atomic_load(&queue->inactive) &&
	    rt_queue_load_write_index(queue, memory_order_seq_cst) == index)
		return EPIPE;
	return EAGAIN;
}

int rt_queue_pop_wait(struct rt_queue *queue, void *packet, uint64_t deadline)
{
	int err = rt_queue_pop(queue, packet);

	/*
	 * While packets flow, the next is due sooner than a sleep could start. Looking seldom lets
	 * the producer keep the cache lines of the slots and of the doorbell.
	 */
	for (int look = 0; look < LOOKS && err == EAGAIN; look++) {
		for (int i = 0; i < PAUSES_PER_LOOK; i++)
			rt_pause();
		err = rt_queue_pop(queue, packet);
	}
	while (err == EAGAIN) {
		uint32_t seen = rt_signal_load(queue->doorbell);

		err = rt_queue_pop(queue, packet);
		if (err == EAGAIN && rt_signal_wait(queue->doorbell, seen, deadline))
			return ETIMEDOUT;
	}
	return err;
}
