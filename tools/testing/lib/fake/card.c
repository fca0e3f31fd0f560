// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The card's side of the rings: reads and checks WQEs, records and doorbells, and writes CQEs. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "private.h"

#define SEND_DOORBELL	(0x10 / 4)
#define CQ_DOORBELL	(0x20 / 4)
#define END_OF_LIST	0x100

enum record_type { RECORD_CQ = 1, RECORD_ARM, RECORD_SQ, RECORD_RQ, RECORD_SRQ };

static uint32_t word(const void *base, unsigned int index)
{
	return be32toh(((const uint32_t *)base)[index]);
}

static uint64_t two_words(const void *base, unsigned int index)
{
	return (uint64_t)word(base, index) << 32 | word(base, index + 1);
}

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

static void clear_wqe(struct fake_wqe *wqe, uint32_t address)
{
	memset(wqe, 0, offsetof(struct fake_wqe, sge));
	wqe->address = address;
}

static void read_pointer(struct fake_wqe *wqe, const uint8_t *segment)
{
	struct ibv_sge *sge = &wqe->sge[wqe->num_sge++];

	sge->length = word(segment, 0);
	sge->lkey = word(segment, 1);
	sge->addr = two_words(segment, 2);
}

static const uint8_t *read_address(struct fake_wqe *wqe, const uint8_t *segment, bool datagram)
{
	if (datagram) {
		for (int i = 0; i < 8; i++)
			wqe->av[i] = word(segment, i);
		wqe->dest_qpn = word(segment, 8);
		wqe->qkey = word(segment, 9);
		return segment + 48;
	}
	if (wqe->opcode == FAKE_SEND || wqe->opcode == FAKE_SEND_IMM || wqe->opcode == FAKE_NOP)
		return segment;
	if (wqe->opcode == FAKE_BIND) {
		fake_require(!word(segment, 1), "a bind of type 2");
		wqe->bind_rights = word(segment, 0);
		wqe->rkey = word(segment, 2);
		wqe->bind_lkey = word(segment, 3);
		wqe->remote_addr = two_words(segment, 4);
		wqe->bind_length = two_words(segment, 6);
		return segment + 32;
	}
	fake_require(!word(segment, 3), "reserved bits in a remote address");
	wqe->remote_addr = two_words(segment, 0);
	wqe->rkey = word(segment, 2);
	if (wqe->opcode != FAKE_COMPARE_SWAP && wqe->opcode != FAKE_FETCH_ADD)
		return segment + 16;
	wqe->swap_add = two_words(segment, 4);
	wqe->compare = two_words(segment, 6);
	return segment + 32;
}

static void read_payload(struct fake_wqe *wqe, const uint8_t *segment, const uint8_t *end)
{
	if (segment < end && word(segment, 0) >> 31) {
		wqe->has_inline = true;
		wqe->inline_length = word(segment, 0) & 0x7fffffff;
		fake_require((wqe->inline_length + 4 + 15) / 16 == (end - segment) / 16,
			     "%u inline bytes do not match the WQE's size", wqe->inline_length);
		memcpy(wqe->inline_data, segment + 4, wqe->inline_length);
		return;
	}
	for (; segment < end; segment += 16)
		read_pointer(wqe, segment);
	fake_require(segment == end, "a WQE is shorter than its opcode needs");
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

static void read_send(struct fake_object *qp, struct fake_wqe *wqe)
{
	struct fake_ring *ring = &qp->sends;
	const uint8_t *link = description(ring, ring->taken);
	uint32_t address = send_address(ring, ring->taken++);
	const uint8_t *start = ring->memory + address;
	uint32_t bytes = (word(link, 1) & 0x3f) * 16;
	uint32_t control = word(start, 2);

	fake_require((word(link, 0) & ~0x1f) == address && word(link, 1) >> 7 == 1 &&
		     bytes <= ring->stride && bytes <= FAKE_MAX_WQE,
		     "bad link %08x %08x to WQE %#x", word(link, 0), word(link, 1), address);
	fake_require((control & ~0x3a) == 1, "bad control word %#x", control);
	clear_wqe(wqe, address);
	wqe->opcode = word(link, 0) & 0x1f;
	wqe->fence = word(link, 1) & 0x40;
	wqe->solicited = control & 0x02;
	wqe->signaled = control & 0x08;
	wqe->checksum = (control & 0x30) == 0x30;
	if (wqe->opcode == FAKE_SEND_IMM || wqe->opcode == FAKE_WRITE_IMM)
		wqe->imm = word(start, 3);
	read_payload(wqe, read_address(wqe, start + 16, qp->qp_type == IBV_QPT_UD), start + bytes);
}

bool fake_take_send(struct ibv_qp *ibqp, struct fake_wqe *wqe)
{
	struct fake_object *qp;
	bool found;

	pthread_mutex_lock(&fake_lock);
	qp = fake_object(ibqp->handle, KIND_QP);
	found = has_work(&qp->sends, RECORD_SQ, qp->number);
	if (found)
		read_send(qp, wqe);
	pthread_mutex_unlock(&fake_lock);
	return found;
}

static void read_recv(struct fake_ring *ring, struct fake_wqe *wqe)
{
	const uint8_t *start = ring->memory + ring->next;

	fake_require(!(ring->next % ring->stride) && ring->next / ring->stride < ring->size,
		     "a receive WQE links to %#x", ring->next);
	clear_wqe(wqe, ring->next);
	for (uint32_t at = 16; at < ring->stride && word(start + at, 1) != END_OF_LIST; at += 16)
		read_pointer(wqe, start + at);
	ring->next = word(start, 0) & ~0x3f;
	ring->taken++;
}

bool fake_take_recv(struct ibv_qp *ibqp, struct fake_wqe *wqe)
{
	struct fake_object *qp, *queue;
	bool found;

	pthread_mutex_lock(&fake_lock);
	qp = fake_object(ibqp->handle, KIND_QP);
	queue = qp->srq ?: qp;
	found = has_work(&queue->ring, qp->srq ? RECORD_SRQ : RECORD_RQ, queue->number);
	if (found)
		read_recv(&queue->ring, wqe);
	pthread_mutex_unlock(&fake_lock);
	return found;
}

unsigned int fake_check_doorbell(struct ibv_qp *ibqp)
{
	uint32_t high, low, count, first;
	struct fake_object *qp;
	const uint8_t *link;

	pthread_mutex_lock(&fake_lock);
	qp = fake_object(ibqp->handle, KIND_QP);
	high = word(qp->file->uar, SEND_DOORBELL);
	low = word(qp->file->uar, SEND_DOORBELL + 1);
	count = high >> 24;
	first = high >> 8 & 0xffff;
	link = description(&qp->sends, first);
	fake_require(count &&
		     (uint16_t)(first + count) ==
				read_counter(qp->sends.record, RECORD_SQ, qp->number) &&
		     (high & 0xff) == ((word(link, 0) & 0x1f) | (word(link, 1) & 0x40) >> 1) &&
		     low == (qp->number << 8 | (word(link, 1) & 0x3f)),
		     "bad send doorbell %08x %08x", high, low);
	pthread_mutex_unlock(&fake_lock);
	return count;
}

static uint32_t consumed(const struct fake_object *cq)
{
	return read_counter(cq->ring.record, RECORD_CQ, cq->number);
}

static uint32_t *entry_at(const struct fake_object *cq, uint32_t counter)
{
	return (uint32_t *)(cq->ring.memory + counter % cq->ring.size * 32);
}

/* The top byte of the QP's word gets none: libmthca relies on its being 0. */
static void add_noise(uint32_t *words, const struct fake_cqe *cqe)
{
	static unsigned short seed[3];
	uint32_t unused[] = { 0, 0x00ffffff, 0, 0x0e000000, 0, 0, 0x3f, 0x007fff7f };
	uint8_t operation = cqe->opcode & 0x1f;

	if (cqe->syndrome || cqe->send) {
		unused[1] = ~0U;
		unused[2] = ~0U;
		unused[3] = ~0U;
		unused[4] = cqe->syndrome ? 0xffff : ~0U;
		unused[5] = cqe->syndrome || operation < FAKE_READ ? ~0U : 0;
	} else if (operation == 0x02 || operation == FAKE_GOT_SEND) {
		unused[4] = ~0U;
	}
	for (int i = 0; i < 8; i++)
		words[i] ^= jrand48(seed) & unused[i];
}

void fake_complete(struct ibv_cq *ibcq, const struct fake_cqe *cqe)
{
	uint32_t words[] = {
		cqe->qpn,
		(uint32_t)(cqe->checksum >> 8) << 24,
		(uint32_t)cqe->checksum << 24 | cqe->src_qp,
		(uint32_t)cqe->sl << 28 | cqe->ip_ok << 24 | cqe->grh << 23 | cqe->path_bits << 16 |
			cqe->slid,
		cqe->imm,
		cqe->byte_count,
		cqe->address,
		(uint32_t)cqe->opcode << 24 | cqe->send << 23,
	};
	struct fake_object *cq;
	uint32_t *entry;

	if (cqe->syndrome) {
		words[4] = (uint32_t)cqe->syndrome << 24 | cqe->vendor_code << 16;
		/* The send bit means nothing here, so make it mislead. */
		words[7] = cqe->send ? 0xff000000 : 0xfe800000;
	}

	pthread_mutex_lock(&fake_lock);
	add_noise(words, cqe);
	cq = fake_object(ibcq->handle, KIND_CQ);
	entry = entry_at(cq, cq->ring.taken);
	if (cq->ignore_overrun) {
		fake_require(!consumed(cq), "the counter of a CQ that ignores overruns moved");
	} else {
		fake_require(cq->ring.taken - consumed(cq) < cq->ring.size - 1, "CQ overrun");
		fake_require(word(entry, 7) & 0x80, "a polled CQE was not handed back");
	}
	for (int i = 0; i < 6; i++)
		entry[i] = htobe32(words[i]);
	__atomic_store_n((uint64_t *)&entry[6], htobe64((uint64_t)words[6] << 32 | words[7]),
			 __ATOMIC_RELEASE);
	cq->ring.taken++;
	pthread_mutex_unlock(&fake_lock);
}

int fake_switch_ring(struct fake_object *cq, uint8_t *memory, uint32_t entries)
{
	if (cq->ring.taken - consumed(cq) >= entries)
		return EINVAL;
	cq->ring.memory = memory;
	cq->ring.size = entries;
	return 0;
}

void fake_raise_event(struct ibv_cq *ibcq)
{
	struct fake_object *cq = fake_object(ibcq->handle, KIND_CQ);

	cq->events++;
	if (write(cq->channel, &cq->user_handle, sizeof(cq->user_handle)) < 0)
		err(1, "fake card: event");
}

struct fake_cq_state fake_cq_state(struct ibv_cq *ibcq)
{
	struct fake_cq_state state;
	struct fake_object *cq;

	pthread_mutex_lock(&fake_lock);
	cq = fake_object(ibcq->handle, KIND_CQ);
	state = (struct fake_cq_state){
		.entries = cq->ring.size,
		.produced = cq->ring.taken,
		.consumed = consumed(cq),
		.arm_counter = read_counter(cq->arm_record, RECORD_ARM, cq->number),
		.arm_command = word(cq->arm_record, 1) & 7,
		.arm_sequence = word(cq->arm_record, 1) >> 3 & 3,
		.moderation_count = cq->moderation_count,
		.moderation_period = cq->moderation_period,
	};
	pthread_mutex_unlock(&fake_lock);
	return state;
}

void fake_check_arm(struct ibv_cq *ibcq)
{
	struct fake_object *cq = fake_object(ibcq->handle, KIND_CQ);
	struct fake_cq_state state = fake_cq_state(ibcq);
	uint32_t high = word(cq->file->uar, CQ_DOORBELL);
	uint32_t low = word(cq->file->uar, CQ_DOORBELL + 1);

	fake_require(high == (state.arm_sequence << 28 | state.arm_command << 24 | cq->number) &&
		     low == state.arm_counter, "bad CQ doorbell %08x %08x", high, low);
}

const void *fake_cq_record(struct ibv_cq *ibcq)
{
	return fake_object(ibcq->handle, KIND_CQ)->ring.record;
}

int fake_withhold(struct ibv_cq *ibcq, struct fake_withheld *cqes)
{
	struct fake_object *cq = fake_object(ibcq->handle, KIND_CQ);
	int count = 0;

	for (uint32_t counter = consumed(cq); counter != cq->ring.taken; counter++, count++) {
		uint32_t *entry = entry_at(cq, counter);

		memcpy(cqes[count].words, entry, sizeof(cqes->words));
		cqes[count].place = entry;
		entry[7] = htobe32(0x80);
	}
	return count;
}

static void evict_line(const void *line)
{
#if defined(__SSE2__)
	__builtin_ia32_clflush(line);
	__builtin_ia32_mfence();
#elif defined(__aarch64__)
	__asm__ __volatile__("dc civac, %0; dsb sy" : : "r"(line) : "memory");
#else
	errx(1, "fake card: cannot flush the caches of this CPU");
#endif
}

void fake_evict(struct ibv_cq *ibcq)
{
	struct fake_object *cq = fake_object(ibcq->handle, KIND_CQ);

	for (uint32_t counter = consumed(cq); counter != cq->ring.taken; counter++)
		evict_line(entry_at(cq, counter));
}
