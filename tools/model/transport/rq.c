// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Receive WQEs, from a QP's own ring or an SRQ's list: taking, filling and completing them. */
#include "core/trace_hooks.h"
#include "memory/dbrec.h"
#include "memory/mem.h"
#include "queues/eq.h"
#include "transport/qp.h"

static int available(struct card *card, const struct recv_queue *queue, enum dbrec_type type,
		     u32 number)
{
	const struct wq *ring = &queue->ring;
	bool is_srq = type == DBREC_SRQ;
	u32 counter;
	u16 count;

	if (!dbrec_counter(card, ring->uar, ring->record, &counter))
		return -1;
	if ((u16)counter == queue->taken)
		return 0;
	if (!dbrec_checked(card, ring->uar, ring->record, type, number, &counter))
		return -1;

	/* An SRQ's last WQE is never posted: its address is the link of the one before. */
	count = counter - queue->taken;
	if (count > ring->size - is_srq) {
		violation(card, queue_overrun, "%s %#x: %u receives in a ring of %u",
			  is_srq ? "SRQ" : "QP", number, count, ring->size);
		return -1;
	}
	return count;
}

int srq_available(struct card *card, const struct srq *srq)
{
	return srq->queue.broken ? -1 : available(card, &srq->queue, DBREC_SRQ, srq->srqn);
}

/* Reads the queue's next WQE into the QP. */
static bool fetch(struct qp *qp, const struct recv_queue *queue)
{
	const struct wq *ring = &queue->ring;
	struct recv_wqe *wqe = &qp->recv;

	wqe->address = queue->next;
	if (!mem_read(qp->card, ring->lkey, ring->pd, MEM_LOCAL_READ, queue->next, wqe->raw,
		      ring->stride))
		return false;
	TRACE(qp->card, recv_wqe, qp, wqe->raw, MIN(ring->stride, MAX_WQE_BYTES));
	if (!sg_parse_recv(qp->card, &wqe->data, wqe->raw + WQE_UNIT,
			   wqe->raw + MIN(ring->stride, MAX_WQE_BYTES)))
		return false;
	wqe->units = (wqe->data.end - wqe->raw) / WQE_UNIT;
	return true;
}

static void hold_next_slot(struct qp *qp)
{
	qp->recv.address = qp->rq.next;
	qp->rq.next = wq_address(&qp->rq.ring, ++qp->rq.taken);
	qp->holds_recv = true;
}

/* Like the next function, returns 1 for a WQE, 0 for none and -1 for a broken queue. */
static int take_from_rq(struct qp *qp)
{
	int count = available(qp->card, &qp->rq, DBREC_RECV, qp->qpn);

	if (count <= 0)
		return count;
	if (!fetch(qp, &qp->rq))
		return -1;
	hold_next_slot(qp);
	if (wqe_next_address(qp->recv.raw) != (u32)qp->rq.next)
		violation(qp->card, recv_link, "QP %#x: the WQE at %#llx leads to %#x", qp->qpn,
			  qp->recv.address, wqe_next_address(qp->recv.raw));
	return 1;
}

static int take_from_srq(struct qp *qp, struct srq *srq)
{
	const struct wq *ring = &srq->queue.ring;
	int count = srq_available(qp->card, srq);
	u32 offset;

	if (count <= 0)
		return count;
	if (!fetch(qp, &srq->queue))
		return -1;
	offset = wqe_next_address(qp->recv.raw) - (u32)ring->base;
	if (offset % ring->stride || offset / ring->stride >= ring->size) {
		violation(qp->card, recv_link, "SRQ %#x: the WQE at %#llx leads to %#x", srq->srqn,
			  qp->recv.address, wqe_next_address(qp->recv.raw));
		return -1;
	}
	srq->queue.next = ring->base + offset;
	srq->queue.taken++;
	qp->holds_recv = true;

	if (count - 1 < srq->limit) {
		srq->limit = 0;
		event_queue(qp->card, EVENT_SRQ_LIMIT, srq->srqn);
	}
	return 1;
}

bool rq_fetch(struct qp *qp)
{
	struct srq *srq = qp->srq;

	if ((srq ? take_from_srq(qp, srq) : take_from_rq(qp)) >= 0)
		return true;
	if (srq && !srq->queue.broken) {
		srq->queue.broken = true;
		event_queue(qp->card, EVENT_SRQ_FATAL, srq->srqn);
	}
	return false;
}

u8 rq_scatter(struct qp *qp, u32 offset, const void *data, u32 len)
{
	u32 pd = qp->srq ? qp->srq->queue.ring.pd : qp->pd;

	if ((u64)offset + len > MIN(qp->recv.data.length, MAX_MESSAGE))
		return SYNDROME_LOCAL_LENGTH;
	if (!sg_scatter(qp->card, pd, &qp->recv.data, offset, data, len))
		return SYNDROME_LOCAL_PROT;
	return SYNDROME_NONE;
}

struct completion rq_describe(const struct qp *qp, const struct headers *h, u32 byte_count)
{
	const struct port *port = qp->attr.port;

	return (struct completion) {
		.opcode = h->opcode,
		.byte_count = byte_count,
		.immediate = h->immediate,
		/* The MAD layer takes a P_Key index from this word, on QP0 too. */
		.has_immediate = h->traits & PKT_IMM || qp->type == QP_MLX,
		.source_qpn = qp_is_connected(qp) ? qp->attr.remote_qpn : h->source_qpn,
		.source_lid = h->slid,
		.sl = h->sl,
		.path_bits = port_owns_lid(port, h->dlid) ? h->dlid & (BIT(port->lmc) - 1) : 0,
		.grh = h->grh && !qp_is_connected(qp),
		.solicited = h->solicited,
	};
}

void rq_complete(struct qp *qp, struct completion *completion)
{
	const struct wq *ring = &qp->rq.ring;

	completion->wqe_addr = qp->recv.address;
	completion->wqe_units = qp->recv.units;
	if (completion->syndrome && !qp->srq && qp->card->sw.recv_error_quirk &&
	    qp->recv.address == wq_address(ring, ring->size - 1))
		completion->wqe_addr = ring->base - ring->stride;
	qp->holds_recv = false;
	qp_complete(qp, completion);
}

void rq_complete_error(struct qp *qp, u8 syndrome)
{
	struct completion completion = { .syndrome = syndrome };

	rq_complete(qp, &completion);
}

bool rq_flush(struct qp *qp)
{
	int count;

	if (qp->holds_recv)
		rq_complete_error(qp, SYNDROME_FLUSHED);
	if (qp->srq || qp->rq.broken)
		return false;

	count = available(qp->card, &qp->rq, DBREC_RECV, qp->qpn);
	qp->rq.broken = count < 0;
	for (int i = 0; i < count; i++) {
		hold_next_slot(qp);
		qp->recv.units = qp->rq.ring.stride / WQE_UNIT;
		rq_complete_error(qp, SYNDROME_FLUSHED);
	}
	return count > 0;
}
