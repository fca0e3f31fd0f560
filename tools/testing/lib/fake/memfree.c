// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A mem-free card, which learns of work from doorbell records and finds WQEs by counting. */
#include "private.h"

#define END_OF_LIST	0x100

enum record_type { RECORD_CQ = 1, RECORD_ARM, RECORD_SQ, RECORD_RQ, RECORD_SRQ };

static uint32_t read_counter(const uint32_t *record, enum record_type type, uint32_t number)
{
	fake_require(word(record, 1) >> 5 == (number << 3 | type),
		     "record %#x is not of type %d for queue %#x", word(record, 1), type, number);
	return be32toh(__atomic_load_n(record, __ATOMIC_ACQUIRE));
}

static bool has_work(const struct fake_ring *ring, enum record_type type, uint32_t number)
{
	uint32_t posted = read_counter(ring->record, type, number);
	uint16_t waiting = posted - ring->taken;

	fake_require(posted <= UINT16_MAX && waiting <= ring->size,
		     "queue %#x counts %u WQEs, with %u read", number, posted, ring->taken);
	return waiting;
}

static uint32_t send_address(const struct fake_ring *ring, uint32_t counter)
{
	return ring->base + counter % ring->size * ring->stride;
}

/* A WQE is described by the one before it. */
static const uint8_t *description(const struct fake_ring *ring, uint32_t counter)
{
	return ring->memory + send_address(ring, counter - 1);
}

static bool take_send(struct fake_object *qp, struct fake_wqe *wqe)
{
	struct fake_ring *ring = &qp->sends;
	struct fake_link next;
	const uint8_t *link;

	if (!has_work(ring, RECORD_SQ, qp->number))
		return false;
	link = description(ring, ring->taken);
	next = (struct fake_link){
		.address = send_address(ring, ring->taken++),
		.bytes = (word(link, 1) & 0x3f) * 16,
		.opcode = word(link, 0) & 0x1f,
		.fence = word(link, 1) & 0x40,
	};
	fake_require((word(link, 0) & ~0x1f) == next.address && word(link, 1) >> 7 == 1 &&
		     next.bytes <= ring->stride && next.bytes <= FAKE_MAX_WQE,
		     "bad link %08x %08x to WQE %#x", word(link, 0), word(link, 1), next.address);
	fake_read_send(qp, &next, ring->memory + next.address, wqe);
	return true;
}

static bool ends_list(const void *pointer)
{
	return word(pointer, 1) == END_OF_LIST;
}

static bool take_recv(struct fake_object *queue, struct fake_wqe *wqe)
{
	struct fake_ring *ring = &queue->ring;
	struct fake_link next = { .address = ring->next, .bytes = ring->stride };

	if (!has_work(ring, queue->kind == KIND_SRQ ? RECORD_SRQ : RECORD_RQ, queue->number))
		return false;
	fake_require(!(ring->next % ring->stride) && ring->next / ring->stride < ring->size,
		     "a receive WQE links to %#x", ring->next);
	fake_read_recv(&next, ring->memory + next.address, ends_list, wqe);
	ring->next = word(ring->memory + next.address, 0) & ~0x3f;
	ring->taken++;
	return true;
}

static unsigned int check_doorbell(struct fake_object *qp)
{
	uint32_t high = word(qp->file->uar, SEND_DOORBELL / 4);
	uint32_t low = word(qp->file->uar, SEND_DOORBELL / 4 + 1);
	uint32_t count = high >> 24, first = high >> 8 & 0xffff;
	const uint8_t *link = description(&qp->sends, first);

	fake_require(count &&
		     (uint16_t)(first + count) ==
				read_counter(qp->sends.record, RECORD_SQ, qp->number) &&
		     (high & 0xff) == ((word(link, 0) & 0x1f) | (word(link, 1) & 0x40) >> 1) &&
		     low == (qp->number << 8 | (word(link, 1) & 0x3f)),
		     "bad send doorbell %08x %08x", high, low);
	return count;
}

static uint32_t consumed(struct fake_object *cq)
{
	return read_counter(cq->ring.record, RECORD_CQ, cq->number);
}

static void read_arm(struct fake_object *cq, struct fake_cq_state *state)
{
	state->arm_counter = read_counter(cq->arm_record, RECORD_ARM, cq->number);
	state->arm_command = word(cq->arm_record, 1) & 7;
	state->arm_sequence = word(cq->arm_record, 1) >> 3 & 3;
}

static void check_arm(struct fake_object *cq)
{
	uint32_t high = word(cq->file->uar, CQ_DOORBELL / 4);
	uint32_t low = word(cq->file->uar, CQ_DOORBELL / 4 + 1);
	struct fake_cq_state state;

	read_arm(cq, &state);
	fake_require(high == (state.arm_sequence << 28 | state.arm_command << 24 | cq->number) &&
		     low == state.arm_counter, "bad CQ doorbell %08x %08x", high, low);
}

const struct fake_family fake_memfree = {
	.device = 0x6282,
	.firmware = 5ULL << 32 | 3 << 16,
	.max_wr = FAKE_MAX_WR,
	.max_sge = FAKE_MAX_SGE,
	.max_srq_sge = FAKE_MAX_SGE,
	.max_wqe = FAKE_MAX_WQE,
	.take_send = take_send,
	.take_recv = take_recv,
	.check_doorbell = check_doorbell,
	.consumed = consumed,
	.read_arm = read_arm,
	.check_arm = check_arm,
};
