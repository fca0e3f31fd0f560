// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Send queues: fetching and checking WQEs, and completing them. */
#include "core/trace_hooks.h"
#include "memory/mem.h"
#include "transport/qp.h"
#include "transport/unproven_qp.h"

#define DATAGRAM_SEGMENT	48
#define REMOTE_SEGMENT		16
#define ATOMIC_SEGMENT		16
#define BIND_SEGMENT		32

#define ON_RC		BIT(QP_RC)
#define ON_CONNECTED	(ON_RC | BIT(QP_UC))
#define ON_ANY		(ON_CONNECTED | BIT(QP_UD) | BIT(QP_MLX))

static const struct operation {
	u8 types;
	u8 segments;		/* bytes between the control segment and the data */
	u16 traits;
} operations[32] = {
	[WQE_NOP]		= { ON_ANY, 0, 0 },
	[WQE_WRITE]		= { ON_CONNECTED, REMOTE_SEGMENT, PKT_WRITE },
	[WQE_WRITE_IMM]		= { ON_CONNECTED, REMOTE_SEGMENT, PKT_WRITE | PKT_IMM },
	[WQE_SEND]		= { ON_ANY, 0, PKT_SEND },
	[WQE_SEND_IMM]		= { ON_ANY, 0, PKT_SEND | PKT_IMM },
	[WQE_READ]		= { ON_RC, REMOTE_SEGMENT, PKT_READ },
	[WQE_COMPARE_SWAP]	= { ON_RC, REMOTE_SEGMENT + ATOMIC_SEGMENT, PKT_ATOMIC },
	[WQE_FETCH_ADD]		= { ON_RC, REMOTE_SEGMENT + ATOMIC_SEGMENT, PKT_ATOMIC },
	[WQE_BIND]		= { ON_CONNECTED, BIND_SEGMENT, 0 },
};

/* In Tavor mode the datagram segment only points to the address vector. */
#define VECTOR_LKEY		0x14
#define VECTOR_ADDRESS		0x18

/* Decodes a Next segment. False unless it has bit 7 and leads to the WQE at @address. */
static bool follow_link(struct qp *qp, const u8 *raw, u64 address, struct wqe_link *link)
{
	TRACE(qp->card, send_link, qp, raw);
	*link = wqe_next_link(raw);
	return get(raw, WQE_NEXT_ALWAYS_1) && wqe_next_address(raw) == (u32)address;
}

static bool load_vector(struct qp *qp, struct send_wqe *wqe)
{
	u64 address = get64(wqe->raw, VECTOR_ADDRESS);

	if (!in_tavor_mode(qp->card)) {
		memcpy(wqe->vector, wqe->raw + WQE_UNIT, VECTOR_BYTES);
		return true;
	}
	if (!mem_read(qp->card, get32(wqe->raw, VECTOR_LKEY), qp->pd, MEM_LOCAL_READ,
		      address & -(u64)VECTOR_BYTES, wqe->vector, VECTOR_BYTES))
		return false;
	TRACE(qp->card, vector, qp, wqe->vector);
	if (address % VECTOR_BYTES || get(wqe->vector, ADDRESS_PD) != qp->pd)
		violation(qp->card, vector_pointer, "QP %#x of PD %u: PD %u at %#llx", qp->qpn,
			  qp->pd, get(wqe->vector, ADDRESS_PD), address);
	return true;
}

static u8 parse(struct qp *qp, struct wqe_link link, struct send_wqe *wqe)
{
	size_t size = link.units * WQE_UNIT, header = WQE_UNIT;
	struct card *card = qp->card;
	const struct operation *op;

	/* On a datagram QP, the PRM gives the write opcodes the meaning of the two sends. */
	if (qp->type == QP_UD && (link.opcode == WQE_WRITE || link.opcode == WQE_WRITE_IMM))
		link.opcode += WQE_SEND - WQE_WRITE;
	op = &operations[link.opcode];
	if (!(op->types & BIT(qp->type))) {
		violation(card, wqe_opcode, "QP %#x of type %d: opcode %#x", qp->qpn, qp->type,
			  link.opcode);
		return SYNDROME_LOCAL_QP_OP;
	}
	if (qp->type != QP_MLX && !(get(wqe->raw, WQE_FLAGS) & WQE_ALWAYS_1))
		violation(card, wqe_control, "QP %#x", qp->qpn);

	header += qp->type == QP_UD && op->traits ? DATAGRAM_SEGMENT : op->segments;
	if (size < header) {
		violation(card, wqe_size, "QP %#x: %zu bytes, and opcode %#x needs %zu", qp->qpn,
			  size, link.opcode, header);
		return SYNDROME_LOCAL_QP_OP;
	}
	wqe->traits = op->traits;
	if (!sg_parse_send(card, &wqe->data, wqe->raw + header,
			   wqe->raw + (op->traits ? size : header)))
		return SYNDROME_LOCAL_QP_OP;
	if (wqe->data.has_inline && wqe_fetches(link.opcode)) {
		violation(card, wqe_inline, "QP %#x: opcode %#x", qp->qpn, link.opcode);
		return SYNDROME_LOCAL_QP_OP;
	}

	/* UCX's users have seen a real Sinai fail an RDMA write that has no data segment. */
	if (card->chip->sinai && link.opcode == WQE_WRITE && size == header)
		return SYNDROME_LOCAL_QP_OP;
	if (op->traits & (PKT_WRITE | PKT_READ | PKT_ATOMIC) & ~qp->attr.may_request)
		return SYNDROME_LOCAL_QP_OP;
	if (wqe->data.length > qp->attr.max_message ||
	    (op->traits & PKT_ATOMIC && wqe->data.length != sizeof(u64)))
		return SYNDROME_LOCAL_LENGTH;
	return SYNDROME_NONE;
}

u8 sq_load(struct qp *qp, u32 counter, struct send_wqe *wqe)
{
	struct send_slot *slot = sq_slot(qp, counter), *next = sq_slot(qp, counter + 1);
	size_t size = slot->link.units * WQE_UNIT;
	struct send_queue *sq = &qp->sq;
	u8 syndrome;

	if (wqe->valid && wqe->counter == counter)
		return SYNDROME_NONE;
	wqe->valid = false;
	if (!size || size > wq_max_wqe(qp->card, &sq->ring)) {
		violation(qp->card, wqe_size, "QP %#x: %zu bytes in a stride of %u", qp->qpn, size,
			  sq->ring.stride);
		return SYNDROME_LOCAL_QP_OP;
	}
	if (!mem_read(qp->card, sq->ring.lkey, sq->ring.pd, MEM_LOCAL_READ, slot->address, wqe->raw,
		      size))
		return SYNDROME_LOCAL_PROT;
	TRACE(qp->card, send_wqe, qp, &slot->link, wqe->raw);
	syndrome = parse(qp, slot->link, wqe);
	if (syndrome)
		return syndrome;

	if (counter == sq->started) {
		slot->flags = get(wqe->raw, WQE_FLAGS);
		slot->length = wqe->data.length;
		/* A special QP has other fields in place of the flags. */
		if (qp->type != QP_MLX && unproven_wqe(qp->card, slot->link.opcode, &slot->flags))
			return SYNDROME_LOCAL_QP_OP;
		if (counter + 1 != sq->posted && !next->linked &&
		    !follow_link(qp, wqe->raw, next->address, &next->link))
			violation(qp->card, wqe_link, "QP %#x: WQE %u has %08x %08x", qp->qpn,
				  counter, get32(wqe->raw, 0), get32(wqe->raw, 4));
	} else if (slot->length != wqe->data.length) {
		violation(qp->card, wqe_changed, "QP %#x: WQE %u", qp->qpn, counter);
		return SYNDROME_LOCAL_QP_OP;
	}
	/* A datagram QP has no class of its own. */
	if (qp->type == QP_UD && wqe->traits) {
		if (!load_vector(qp, wqe))
			return SYNDROME_LOCAL_PROT;
		qp->job.priority = get(wqe->vector, ADDRESS_SL);
	}
	wqe->counter = counter;
	wqe->valid = true;
	return SYNDROME_NONE;
}

static void retire(struct send_queue *sq)
{
	sq->cursor += sq->cursor == sq->done;
	sq->started += sq->started == sq->done;
	sq->done++;
}

/*
 * In Tavor mode an error entry also stands for the rest of its batch, and for as many further
 * doorbells as it says. Retires those WQEs, and returns that number.
 */
static u16 cover_later_sends(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;
	u16 doorbells = 0;

	for (; in_tavor_mode(qp->card) && sq->done != sq->posted; retire(sq)) {
		bool rung = sq_slot(qp, sq->done)->rung;

		if (rung && qp->card->sw.error_entries != COVERS_QUEUE)
			break;
		doorbells += rung;
	}
	return doorbells;
}

void sq_complete(struct qp *qp, u8 syndrome)
{
	struct send_queue *sq = &qp->sq;
	const struct send_slot *slot = sq_slot(qp, sq->done);

	retire(sq);
	if (syndrome || qp->attr.signal_all || slot->flags & WQE_SIGNALLED) {
		struct completion completion = {
			.send = true,
			.syndrome = syndrome,
			.wqe_addr = slot->address,
			.doorbells = syndrome ? cover_later_sends(qp) : 0,
			/* A WQE that is flushed before its link was read counts as a whole slot. */
			.wqe_units = slot->link.units ?: sq->ring.stride / WQE_UNIT,
			.opcode = slot->link.opcode,
			.byte_count = slot->length,
			.has_byte_count = wqe_fetches(slot->link.opcode),
			.force_event = !syndrome && slot->flags & WQE_EVENT,
		};

		qp_complete(qp, &completion);
	}
}

void sq_flush(struct qp *qp)
{
	while (qp->sq.done != qp->sq.posted)
		sq_complete(qp, SYNDROME_FLUSHED);
	qp->sq.fault = SYNDROME_NONE;
}

/* A card that is still busy reaches a batch through the WQE before it, not through the doorbell. */
void sq_check_first_link(struct qp *qp, u64 before, const struct send_slot *first)
{
	const struct wqe_link *rung = &first->link;
	u8 raw[WQE_NEXT_BYTES];
	struct wqe_link link;

	if (!wq_read_link(qp->card, &qp->sq.ring, before, raw))
		return;
	if (!follow_link(qp, raw, first->address, &link) || link.opcode != rung->opcode ||
	    link.units != rung->units || link.fence != rung->fence)
		violation(qp->card, doorbell_link,
			  "QP %#x: opcode %#x, size %u, fence %d after a WQE with %08x %08x",
			  qp->qpn, rung->opcode, rung->units, rung->fence, get32(raw, 0),
			  get32(raw, 4));
}
