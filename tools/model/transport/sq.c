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

static bool read_wqe(struct qp *qp, u32 counter, u8 *raw, size_t len)
{
	const struct wq *ring = &qp->sq.ring;

	return mem_read(qp->card, ring->lkey, ring->pd, MEM_LOCAL_READ, wq_address(ring, counter),
			raw, len);
}

/* Decodes a Next segment. False unless it is well formed and leads to the WQE at @counter. */
static bool follow_link(struct qp *qp, const u8 *raw, u32 counter, struct wqe_link *link)
{
	TRACE(qp->card, send_link, qp, raw);
	link->opcode = get(raw, WQE_NEXT_OPCODE);
	link->units = get(raw, WQE_NEXT_UNITS);
	link->fence = get(raw, WQE_NEXT_FENCE);
	return get(raw, WQE_NEXT_ALWAYS_1) &&
	       wqe_next_address(raw) == (u32)wq_address(&qp->sq.ring, counter);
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
	if (!size || size > MIN(sq->ring.stride, MAX_WQE_BYTES)) {
		violation(qp->card, wqe_size, "QP %#x: %zu bytes in a stride of %u", qp->qpn, size,
			  sq->ring.stride);
		return SYNDROME_LOCAL_QP_OP;
	}
	if (!read_wqe(qp, counter, wqe->raw, size))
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
		if (counter + 1 != sq->posted && !next->rung &&
		    !follow_link(qp, wqe->raw, counter + 1, &next->link))
			violation(qp->card, wqe_link, "QP %#x: WQE %u has %08x %08x", qp->qpn,
				  counter, get32(wqe->raw, 0), get32(wqe->raw, 4));
	} else if (slot->length != wqe->data.length) {
		violation(qp->card, wqe_changed, "QP %#x: WQE %u", qp->qpn, counter);
		return SYNDROME_LOCAL_QP_OP;
	}
	/* A datagram QP has no class of its own. */
	if (qp->type == QP_UD && wqe->traits)
		qp->job.priority = get(wqe->raw + WQE_UNIT, ADDRESS_SL);
	wqe->counter = counter;
	wqe->valid = true;
	return SYNDROME_NONE;
}

void sq_complete(struct qp *qp, u8 syndrome)
{
	struct send_queue *sq = &qp->sq;
	const struct send_slot *slot = sq_slot(qp, sq->done);

	if (syndrome || qp->attr.signal_all || slot->flags & WQE_SIGNALLED) {
		struct completion completion = {
			.send = true,
			.syndrome = syndrome,
			.wqe_addr = wq_address(&sq->ring, sq->done),
			/* A WQE that is flushed before its link was read counts as a whole slot. */
			.wqe_units = slot->link.units ?: sq->ring.stride / WQE_UNIT,
			.opcode = slot->link.opcode,
			.byte_count = slot->length,
			.has_byte_count = wqe_fetches(slot->link.opcode),
			.force_event = !syndrome && slot->flags & WQE_EVENT,
		};

		qp_complete(qp, &completion);
	}
	sq->cursor += sq->cursor == sq->done;
	sq->started += sq->started == sq->done;
	sq->done++;
}

void sq_flush(struct qp *qp)
{
	while (qp->sq.done != qp->sq.posted)
		sq_complete(qp, SYNDROME_FLUSHED);
	qp->sq.fault = SYNDROME_NONE;
}

/* A card that is still busy reaches a batch through the WQE before it, not through the doorbell. */
void sq_check_first_link(struct qp *qp, const struct wqe_link *rung)
{
	struct wqe_link link;
	u8 raw[8];

	if (!read_wqe(qp, qp->sq.posted - 1, raw, sizeof(raw)))
		return;
	if (!follow_link(qp, raw, qp->sq.posted, &link) || link.opcode != rung->opcode ||
	    link.units != rung->units || link.fence != rung->fence)
		violation(qp->card, doorbell_link,
			  "QP %#x: opcode %#x, size %u, fence %d after a WQE with %08x %08x",
			  qp->qpn, rung->opcode, rung->units, rung->fence, get32(raw, 0),
			  get32(raw, 4));
}
