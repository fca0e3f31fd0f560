// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What both kinds of card do alike: they decode WQEs and write CQEs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "private.h"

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

void fake_read_send(const struct fake_object *qp, const struct fake_link *link,
		    const uint8_t *start, struct fake_wqe *wqe)
{
	uint32_t control = word(start, 2), allowed = is_tavor(qp->file) ? 0x0a : 0x3a;

	fake_require((control & ~allowed) == 1, "bad control word %#x", control);
	clear_wqe(wqe, link->address);
	wqe->opcode = link->opcode;
	wqe->fence = link->fence;
	wqe->solicited = control & 0x02;
	wqe->signaled = control & 0x08;
	wqe->checksum = (control & 0x30) == 0x30;
	if (wqe->opcode == FAKE_SEND_IMM || wqe->opcode == FAKE_WRITE_IMM)
		wqe->imm = word(start, 3);
	read_payload(wqe, read_address(wqe, start + 16, qp->qp_type == IBV_QPT_UD),
		     start + link->bytes);
}

void fake_read_recv(const struct fake_link *link, const uint8_t *start, bool (*ends)(const void *),
		    struct fake_wqe *wqe)
{
	clear_wqe(wqe, link->address);
	for (uint32_t at = 16; at < link->bytes && !(ends && ends(start + at)); at += 16)
		read_pointer(wqe, start + at);
}

bool fake_take_send(struct ibv_qp *ibqp, struct fake_wqe *wqe)
{
	struct fake_object *qp;
	bool found;

	fake_enter();
	qp = fake_object(ibqp->handle, KIND_QP);
	found = qp->file->family->take_send(qp, wqe);
	fake_leave();
	return found;
}

bool fake_take_recv(struct ibv_qp *ibqp, struct fake_wqe *wqe)
{
	struct fake_object *qp;
	bool found;

	fake_enter();
	qp = fake_object(ibqp->handle, KIND_QP);
	found = qp->file->family->take_recv(qp->srq ?: qp, wqe);
	fake_leave();
	return found;
}

unsigned int fake_check_doorbell(struct ibv_qp *ibqp)
{
	struct fake_object *qp;
	unsigned int count;

	fake_enter();
	qp = fake_object(ibqp->handle, KIND_QP);
	count = qp->file->family->check_doorbell(qp);
	fake_leave();
	return count;
}

static uint32_t consumed(struct fake_object *cq)
{
	return cq->file->family->consumed(cq);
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

	fake_enter();
	add_noise(words, cqe);
	cq = fake_object(ibcq->handle, KIND_CQ);
	if (is_tavor(cq->file)) {
		if (cqe->syndrome)
			words[4] = (words[4] & ~0xffff) | cqe->doorbells;
		fake_tavor_retire(cqe);
	}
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
	fake_leave();
}

int fake_switch_ring(struct fake_object *cq, uint8_t *memory, uint32_t entries)
{
	uint32_t waiting = cq->ring.taken - consumed(cq);

	if (waiting >= entries)
		return EINVAL;
	/* In Tavor mode the card knows no more of its indexes than their places in the old ring. */
	if (is_tavor(cq->file)) {
		cq->ring.taken %= cq->ring.size;
		cq->ring.retired = cq->ring.taken - waiting;
	}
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

	fake_enter();
	cq = fake_object(ibcq->handle, KIND_CQ);
	state = (struct fake_cq_state){
		.entries = cq->ring.size,
		.produced = cq->ring.taken,
		.consumed = consumed(cq),
		.moderation_count = cq->moderation_count,
		.moderation_period = cq->moderation_period,
	};
	cq->file->family->read_arm(cq, &state);
	fake_leave();
	return state;
}

void fake_check_arm(struct ibv_cq *ibcq)
{
	struct fake_object *cq;

	fake_enter();
	cq = fake_object(ibcq->handle, KIND_CQ);
	cq->file->family->check_arm(cq);
	fake_leave();
}

const void *fake_cq_record(struct ibv_cq *ibcq)
{
	struct fake_object *cq = fake_object(ibcq->handle, KIND_CQ);

	return is_tavor(cq->file) ? cq->file->uar : cq->ring.record;
}

void *fake_cq_ring(struct ibv_cq *ibcq)
{
	return fake_object(ibcq->handle, KIND_CQ)->ring.memory;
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
