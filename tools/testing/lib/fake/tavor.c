// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A card in Tavor mode, which learns of each WQE from a doorbell or from a link. */
#include <inttypes.h>

#include "private.h"

#define LINK_DBD	0x80
#define LINK_FENCE	0x40
#define CARDS_INDEX	0xffffffff

enum cq_command { CQ_ADVANCE = 1, CQ_ARM, CQ_ARM_SOLICITED };

/*
 * The card may read a link while it is being written, so ThreadSanitizer is kept out. The later
 * words come first: a link's second word vouches for its first.
 */
static __attribute__((no_sanitize("thread"), noinline))
void dma_read(uint32_t *to, const struct fake_ring *ring, uint32_t address, uint32_t bytes)
{
	fake_require(address + (uint64_t)bytes <= ring->capacity * 64ULL,
		     "WQE %#x of %u bytes lies outside its region", address, bytes);
	for (int i = bytes / 4 - 1; i >= 0; i--)
		to[i] = __atomic_load_n((uint32_t *)(ring->memory + address) + i, __ATOMIC_ACQUIRE);
}

static struct fake_link read_link(const struct fake_ring *ring, uint32_t address)
{
	uint32_t next[2];

	dma_read(next, ring, address, sizeof(next));
	fake_require(!(word(next, 0) & 0x20) && !(word(next, 1) >> 8),
		     "bad link %08x %08x in WQE %#x", word(next, 0), word(next, 1), address);
	return (struct fake_link){
		.address = word(next, 0) & ~0x3f,
		.bytes = (word(next, 1) & 0x3f) * 16,
		.opcode = word(next, 0) & 0x1f,
		.fence = word(next, 1) & LINK_FENCE,
		.doorbell = word(next, 1) & LINK_DBD,
	};
}

static struct fake_link *link_at(const struct fake_ring *ring, uint32_t counter)
{
	return &ring->links[counter % ring->capacity];
}

static struct fake_link link_after_last(const struct fake_ring *ring)
{
	return read_link(ring, link_at(ring, ring->rung - 1)->address);
}

static void append(struct fake_ring *ring, struct fake_link link)
{
	fake_require(ring->rung - ring->retired < ring->capacity, "links run in a circle");
	fake_require(ring->rung == ring->retired ||
		     link.address != link_at(ring, ring->retired)->address,
		     "WQE %#x is posted again before it has completed", link.address);
	*link_at(ring, ring->rung++) = link;
}

/* A card that is still busy with a queue only counts its doorbells, and goes by the links. */
static void check_link_to(const struct fake_ring *ring, const struct fake_link *rung)
{
	struct fake_link link;

	if (ring->rung == ring->retired)
		return;
	link = link_after_last(ring);
	fake_require(link.doorbell && link.address == rung->address && link.bytes == rung->bytes &&
		     link.opcode == rung->opcode && link.fence == rung->fence,
		     "the doorbell and the link to WQE %#x disagree", rung->address);
}

static void ring_send(struct fake_ring *ring, uint32_t high, uint32_t low)
{
	struct fake_link link = {
		.address = high & ~0x3f,
		.bytes = (low & 0x3f) * 16,
		.opcode = high & 0x1f,
		.fence = high & 0x20,
		.doorbell = true,
	};

	fake_require(link.bytes && !(low & 0xc0), "bad send doorbell %08x %08x", high, low);
	check_link_to(ring, &link);
	do {
		append(ring, link);
		link = link_after_last(ring);
	} while (link.bytes && !link.doorbell);
}

/* Where a send's link has an opcode, a receive's has a 1. Only a QP's own receives have sizes. */
static void append_recv(struct fake_object *queue, struct fake_link link)
{
	struct fake_ring *ring = &queue->ring;
	struct fake_link next;

	fake_require(link.doorbell && !link.fence && !link.bytes == (queue->kind == KIND_SRQ),
		     "bad link to receive WQE %#x", link.address);
	fake_require(!ring->rung || link.address == ring->next,
		     "receive WQE %#x is not the next, which is %#x", link.address, ring->next);
	append(ring, link);
	next = link_after_last(ring);
	fake_require(next.opcode == 1, "receive WQE %#x has no next address", link.address);
	ring->next = next.address;
}

static void ring_recv(struct fake_object *queue, uint32_t high, uint32_t low)
{
	struct fake_link link = {
		.address = high & ~0x3f, .bytes = (high & 0x3f) * 16, .opcode = 1, .doorbell = true,
	};

	check_link_to(&queue->ring, &link);
	append_recv(queue, link);
	for (uint8_t more = low - 1; more; more--)
		append_recv(queue, link_after_last(&queue->ring));
}

static void ring_cq(struct fake_object *cq, uint64_t value)
{
	uint32_t parameter = value, command = value >> 56;
	struct fake_ring *ring = &cq->ring;

	if (command == CQ_ADVANCE) {
		fake_require(parameter < ring->taken - ring->retired,
			     "%u CQEs are given back, of %u", parameter + 1,
			     ring->taken - ring->retired);
		ring->retired += parameter + 1;
		return;
	}
	fake_require((command == CQ_ARM || command == CQ_ARM_SOLICITED) && parameter == CARDS_INDEX,
		     "bad CQ doorbell %016" PRIx64, value);
	cq->last_arm = value;
}

void fake_tavor_doorbell(struct fake_file *file, uint32_t offset, uint64_t value)
{
	uint32_t high = value >> 32, low = value;
	uint32_t number = offset == CQ_DOORBELL ? high & 0xffffff : low >> 8;
	struct fake_object *queue = fake_numbered(number);
	enum fake_kind kind = queue && queue->file == file ? queue->kind : KIND_FREE;

	if (offset == SEND_DOORBELL && kind == KIND_QP)
		ring_send(&queue->sends, high, low);
	else if (offset == RECV_DOORBELL && (kind == KIND_SRQ || (kind == KIND_QP && !queue->srq)))
		ring_recv(queue, high, low);
	else if (offset == CQ_DOORBELL && kind == KIND_CQ)
		ring_cq(queue, value);
	else
		errx(1, "fake card: doorbell %016" PRIx64 " at %#x names no queue", value, offset);
	*(uint64_t *)&file->uar[offset / 4] = htobe64(value);
	file->doorbells++;
}

unsigned long fake_doorbells(struct ibv_context *context)
{
	unsigned long doorbells;

	fake_enter();
	doorbells = fake_file(context->cmd_fd)->doorbells;
	fake_leave();
	return doorbells;
}

/* With no doorbells to go by, the card starts from the link in the ring's last slot. */
static bool has_work(struct fake_object *queue, struct fake_ring *ring)
{
	struct fake_link link;

	if (ring->taken != ring->rung || !(queue->file->flags & FAKE_UNWATCHED) || !ring->size)
		return ring->taken != ring->rung;
	link = ring->rung ? link_after_last(ring) :
			    read_link(ring, ring->base + (ring->size - 1) * ring->stride);
	if (queue->kind == KIND_SRQ ? !link.doorbell : !link.bytes)
		return false;
	/* An SRQ's WQE gets a new next address when it is freed. */
	if (queue->kind == KIND_SRQ)
		link.address = ring->next;
	if (ring == &queue->sends)
		append(ring, link);
	else
		append_recv(queue, link);
	return true;
}

void fake_read_links(struct ibv_qp *ibqp)
{
	struct fake_object *qp;

	fake_enter();
	qp = fake_object(ibqp->handle, KIND_QP);
	if (is_tavor(qp->file)) {
		has_work(qp, &qp->sends);
		if (!qp->srq)
			has_work(qp, &qp->ring);
	}
	fake_leave();
}

/* The segment has a key and an address where a mem-free card's has the vector. */
static void fetch_vector(const struct fake_object *qp, struct fake_wqe *wqe)
{
	const struct fake_object *mr = fake_region(qp->file, wqe->av[1]);
	uint64_t address = (uint64_t)wqe->av[2] << 32 | wqe->av[3], offset = address - mr->iova;

	fake_require(mr->pd == qp->pd && !(address % 32) && offset < mr->length &&
		     mr->length - offset >= 32, "no address vector is at %#" PRIx64, address);
	for (int i = 0; i < 8; i++)
		wqe->av[i] = word(mr->memory + offset, i);
	fake_require((wqe->av[0] & 0xffffff) == qp->pd, "an address vector is of another PD");
}

static bool take_send(struct fake_object *qp, struct fake_wqe *wqe)
{
	uint32_t copy[FAKE_TAVOR_MAX_WQE / 4];
	const struct fake_link *link;

	if (!has_work(qp, &qp->sends))
		return false;
	link = link_at(&qp->sends, qp->sends.taken++);
	dma_read(copy, &qp->sends, link->address, link->bytes);
	fake_read_send(qp, link, (uint8_t *)copy, wqe);
	if (qp->qp_type == IBV_QPT_UD)
		fetch_vector(qp, wqe);
	return true;
}

/* Mellanox's drivers write key 1, and mthca 0x100. */
static bool ends_list(const void *pointer)
{
	return !word(pointer, 0) && (word(pointer, 1) == 1 || word(pointer, 1) == 0x100);
}

static bool take_recv(struct fake_object *queue, struct fake_wqe *wqe)
{
	struct fake_ring *ring = &queue->ring;
	uint32_t copy[FAKE_TAVOR_MAX_WQE / 4];
	bool shared = queue->kind == KIND_SRQ;
	struct fake_link link;

	if (!has_work(queue, ring))
		return false;
	link = *link_at(ring, ring->taken++);
	if (shared) {
		/* These complete in any order, so the card is done with one when it has read it. */
		ring->retired = ring->taken;
		link.bytes = ring->stride;
	}
	dma_read(copy, ring, link.address, link.bytes);
	fake_read_recv(&link, (uint8_t *)copy, shared ? ends_list : NULL, wqe);
	return true;
}

void fake_tavor_retire(const struct fake_cqe *cqe)
{
	struct fake_object *qp = fake_numbered(cqe->qpn & 0xffffff);
	struct fake_ring *ring;

	if (!qp || qp->kind != KIND_QP)
		return;
	ring = cqe->send ? &qp->sends : &qp->ring;
	for (uint32_t counter = ring->retired; counter != ring->taken; counter++)
		if (link_at(ring, counter)->address == cqe->address) {
			ring->retired = counter + 1;
			return;
		}
}

unsigned int fake_fail(struct ibv_qp *ibqp, bool send, unsigned int doorbells, struct fake_cqe *cqe)
{
	struct fake_object *qp;
	struct fake_ring *ring;
	uint32_t first;

	fake_enter();
	qp = fake_object(ibqp->handle, KIND_QP);
	ring = send ? &qp->sends : &qp->ring;
	first = ring->taken;
	fake_require(is_tavor(qp->file) && first != ring->rung, "there is no WQE to fail");
	*cqe = (struct fake_cqe){
		.qpn = qp->number, .address = link_at(ring, first)->address, .send = send,
	};
	while (++ring->taken != ring->rung) {
		if (link_at(ring, ring->taken)->doorbell && cqe->doorbells == doorbells)
			break;
		cqe->doorbells += link_at(ring, ring->taken)->doorbell;
	}
	ring->retired = ring->taken;
	doorbells = ring->taken - first;
	fake_leave();
	return doorbells;
}

void fake_forge_link(struct ibv_qp *qp, uint32_t address, uint32_t first, uint32_t second)
{
	uint32_t *link;

	fake_enter();
	link = (uint32_t *)(fake_object(qp->handle, KIND_QP)->ring.memory + address);
	link[0] = htobe32(first);
	link[1] = htobe32(second);
	fake_leave();
}

/* The last doorbell describes a WQE that the card has found, as the link to it does. */
static unsigned int check_doorbell(struct fake_object *qp)
{
	uint64_t value = two_words(qp->file->uar, SEND_DOORBELL / 4);
	const struct fake_ring *ring = &qp->sends;
	const struct fake_link *first;
	uint32_t count = 0;

	do {
		fake_require(count < ring->rung, "no send doorbell was rung");
		first = link_at(ring, ring->rung - ++count);
	} while (!first->doorbell);
	fake_require(value >> 32 == (first->address | first->fence << 5 | first->opcode) &&
		     (uint32_t)value == (qp->number << 8 | first->bytes / 16),
		     "bad send doorbell %016" PRIx64, value);
	return count;
}

static uint32_t consumed(struct fake_object *cq)
{
	struct fake_ring *ring = &cq->ring;

	while (cq->file->flags & FAKE_UNWATCHED && ring->retired != ring->taken &&
	       word(ring->memory + ring->retired % ring->size * 32, 7) & 0x80)
		ring->retired++;
	return ring->retired;
}

static void read_arm(struct fake_object *cq, struct fake_cq_state *state)
{
	state->arm_command = cq->last_arm >> 56;
	state->arm_counter = consumed(cq);
}

static void check_arm(struct fake_object *cq)
{
	uint64_t value = two_words(cq->file->uar, CQ_DOORBELL / 4);

	fake_require((value >> 56 == CQ_ARM || value >> 56 == CQ_ARM_SOLICITED) &&
		     (value >> 32 & 0xffffff) == cq->number && (uint32_t)value == CARDS_INDEX,
		     "bad CQ doorbell %016" PRIx64, value);
}

const struct fake_family fake_tavor = {
	.device = 0x6278,
	.firmware = 4ULL << 32 | 8 << 16 | 200,
	.max_wr = FAKE_TAVOR_MAX_WR,
	.max_sge = FAKE_TAVOR_MAX_SGE,
	.max_srq_sge = FAKE_TAVOR_MAX_SRQ_SGE,
	.max_wqe = FAKE_TAVOR_MAX_WQE,
	.take_send = take_send,
	.take_recv = take_recv,
	.check_doorbell = check_doorbell,
	.consumed = consumed,
	.read_arm = read_arm,
	.check_arm = check_arm,
};
