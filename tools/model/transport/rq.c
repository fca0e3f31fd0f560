// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Receive WQEs, from a QP's own ring or an SRQ's list: taking, filling and completing them. */
#include "queues/eq.h"
#include "transport/qp.h"

static const struct recv_ops *const recv_ops[FAMILIES] = {
	[MEMFREE] = &memfree_recv_ops,
	[TAVOR] = &tavor_recv_ops,
};

void rq_init(struct card *card, struct recv_queue *queue, const struct wq *ring, u32 number)
{
	queue->ops = recv_ops[family_of(card)->id];
	queue->ring = *ring;
	queue->number = number;
	queue->next = ring->base;
}

int rq_available(struct card *card, const struct recv_queue *queue)
{
	return queue->broken ? -1 : queue->ops->available(card, queue);
}

void srq_break(struct card *card, struct srq *srq)
{
	if (!srq->queue.broken)
		event_queue(card, EVENT_SRQ_FATAL, srq->srqn);
	srq->queue.broken = true;
}

bool rq_fetch(struct qp *qp)
{
	struct srq *srq = qp->srq;
	struct recv_queue *queue = srq ? &srq->queue : &qp->rq;
	int count = rq_available(qp->card, queue);

	if (!count)
		return true;
	if (count < 0 || !queue->ops->take(qp, queue)) {
		if (srq)
			srq_break(qp->card, srq);
		return false;
	}
	qp->holds_recv = true;
	if (srq && count - 1 < srq->limit) {
		srq->limit = 0;
		event_queue(qp->card, EVENT_SRQ_LIMIT, srq->srqn);
	}
	return true;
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
	completion->wqe_addr = qp->recv.address;
	completion->wqe_units = qp->recv.units;
	if (completion->syndrome && !qp->srq)
		qp->rq.ops->fail(qp, completion);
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

	count = rq_available(qp->card, &qp->rq);
	qp->rq.broken = count < 0;
	for (u32 first = qp->rq.taken; (int)(qp->rq.taken - first) < count;) {
		qp->rq.ops->skip(qp);
		rq_complete_error(qp, SYNDROME_FLUSHED);
	}
	return count > 0;
}
