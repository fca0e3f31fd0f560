// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The requester: turns send WQEs into packets, and on RC follows the responses and retries. */
#include "memory/mem.h"
#include "memory/mr.h"
#include "transport/qp.h"

/* Segments, by their place in the WQE */
#define REMOTE_ADDRESS		0x10
#define REMOTE_KEY		0x18
#define ATOMIC_SWAP_ADD		0x20
#define ATOMIC_COMPARE		0x28
#define BIND_READ		FIELD(0x10, 29, 29)
#define BIND_WRITE		FIELD(0x10, 30, 30)
#define BIND_ATOMIC		FIELD(0x10, 31, 31)
#define BIND_RKEY		0x18
#define BIND_LKEY		0x1c
#define BIND_START		0x20
#define BIND_LENGTH		0x28

#define CMD_SLOT_LIMIT		256	/* packets */
#define ACK_INTERVAL		32
#define RNR_FOREVER		7
#define ACK_TIMEOUT_UNIT	4096ULL	/* nanoseconds */
/* InfiniBand sets only lower bounds on both waits, and shorter ones would burn the host's CPU. */
#define SHORTEST_WAIT		(500 * NSEC_PER_USEC)

/* From code 2 on, the wait is 20, 30, 40, 60, 80 microseconds and so on. Code 0 is longest. */
static u64 rnr_delay(unsigned int code)
{
	code = code ?: 32;
	return ((code % 2 ? 15 : 10) * NSEC_PER_USEC) << code / 2;
}

static void start_timer(struct qp *qp, u64 delay)
{
	timer_start(qp->card->engine, &qp->req.timer, MAX(delay, SHORTEST_WAIT));
}

static void restart_ack_timer(struct qp *qp)
{
	if (qp->attr.ack_timeout && qp->req.asked > qp->req.unacked)
		start_timer(qp, ACK_TIMEOUT_UNIT << qp->attr.ack_timeout);
	else
		timer_stop(&qp->req.timer);
}

static void timer_expired(struct timer *timer)
{
	struct qp *qp = container_of(timer, struct qp, req.timer);

	if (qp->card->dead)
		return;
	if (qp->req.rnr_wait) {
		qp->req.rnr_wait = false;
		qp_kick(qp);
		return;
	}
	/* The host may just have been slow. Only the probe's echo makes this a timeout. */
	qp_send_probe(qp);
	restart_ack_timer(qp);
}

void requester_start(struct qp *qp, u32 psn)
{
	qp->req = (struct requester) {
		.unacked = psn,
		.next = psn,
		.highest = psn,
		.timer.fn = timer_expired,
	};
}

static u64 end_psn(const struct qp *qp, const struct send_slot *slot)
{
	return slot->psn + qp_packets(qp, slot->length);
}

static u8 request_op(const struct send_slot *slot, unsigned int traits, bool first, bool last)
{
	/* The sends and the writes run in the same order. */
	u8 op = traits & PKT_WRITE ? OP_WRITE_FIRST : OP_SEND_FIRST;

	if (traits & PKT_READ)
		return OP_READ_REQUEST;
	if (traits & PKT_ATOMIC)
		return slot->link.opcode == WQE_FETCH_ADD ? OP_FETCH_ADD : OP_COMPARE_SWAP;
	if (!last)
		return op + (first ? OP_SEND_FIRST : OP_SEND_MIDDLE);
	return op + (first ? OP_SEND_ONLY : OP_SEND_LAST) + !!(traits & PKT_IMM);
}

/* Accounts for a request that has left. */
static void request_sent(struct qp *qp, struct send_slot *slot, const struct headers *h, bool last)
{
	struct requester *req = &qp->req;
	struct send_queue *sq = &qp->sq;

	req->next = last ? end_psn(qp, slot) : req->next + 1;
	req->highest = MAX(req->highest, req->next);
	sq->started += sq->started == sq->cursor;
	sq->cursor += last;
	if (qp->type == QP_UC) {
		req->unacked = req->next;
		if (last)
			sq_complete(qp, SYNDROME_NONE);
		return;
	}
	req->reads += wqe_fetches(slot->link.opcode);
	if (h->ack_request) {
		req->asked = req->next;
		if (!req->timer.pending)
			restart_ack_timer(qp);
	}
}

static bool send_request(struct qp *qp, const struct send_wqe *wqe)
{
	struct send_slot *slot = sq_slot(qp, wqe->counter);
	bool fetches = wqe_fetches(slot->link.opcode), last;
	struct requester *req = &qp->req;
	u8 grh[PACKET_GRH_SIZE], *payload;
	struct packet *packet;
	struct headers h;
	u32 offset;

	if (req->next - req->unacked >= CMD_SLOT_LIMIT ||
	    (fetches && req->reads >= qp->attr.initiator_depth))
		return false;
	qp_address(qp, qp->attr.path, &h, grh);
	packet = qp_reserve(qp, h.dlid, false);
	if (!packet)
		return false;

	if (wqe->counter == qp->sq.started)
		slot->psn = req->next;
	offset = (req->next - slot->psn) * qp->attr.mtu;
	last = fetches || slot->length - offset <= qp->attr.mtu;

	h.opcode = (qp->type == QP_RC ? PACKET_RC : PACKET_UC) |
		   request_op(slot, wqe->traits, !offset, last);
	h.psn = req->next;
	h.ack_request = qp->type == QP_RC && (last || req->next % ACK_INTERVAL == 0);
	h.solicited = last && slot->flags & WQE_SOLICITED && wqe->traits & (PKT_SEND | PKT_IMM);
	h.immediate = get32(wqe->raw, WQE_IMMEDIATE);
	/* The opcode picks which of these reach the wire. A retried read asks only for the rest. */
	h.va = get64(wqe->raw, REMOTE_ADDRESS) + offset;
	h.rkey = get32(wqe->raw, REMOTE_KEY);
	h.dma_length = slot->length - offset;
	h.swap_add = get64(wqe->raw, ATOMIC_SWAP_ADD);
	h.compare = get64(wqe->raw, ATOMIC_COMPARE);
	h.payload_length = fetches ? 0 : MIN(slot->length - offset, qp->attr.mtu);

	payload = packet_build(packet, &h);
	if (!sg_gather(qp->card, qp->pd, &wqe->data, offset, payload, h.payload_length)) {
		qp->sq.fault = SYNDROME_LOCAL_PROT;
		return true;
	}
	port_tx_commit(qp->attr.port, packet);
	request_sent(qp, slot, &h, last);
	return true;
}

static bool bind_window(struct qp *qp, const u8 *raw)
{
	unsigned int rights = (get(raw, BIND_READ) ? MEM_REMOTE_READ : 0) |
			      (get(raw, BIND_WRITE) ? MEM_REMOTE_WRITE : 0) |
			      (get(raw, BIND_ATOMIC) ? MEM_ATOMIC : 0);

	return mw_bind(qp->card, qp->pd, get32(raw, BIND_RKEY), get32(raw, BIND_LKEY),
		       get64(raw, BIND_START), get64(raw, BIND_LENGTH), rights);
}

static bool may_send(const struct qp *qp)
{
	if (qp->req.rnr_wait)
		return false;
	if (qp->state == QP_DRAINING)
		return qp->sq.cursor != qp->sq.started;
	return qp->state == QP_RTS && qp->sq.cursor != qp->sq.posted;
}

bool requester_step(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;
	const struct send_slot *slot = sq_slot(qp, sq->cursor);
	struct send_wqe *wqe = &sq->sending;

	if (!may_send(qp) || (slot->link.fence && qp->req.reads))
		return false;
	if (!sq->fault)
		sq->fault = sq_load(qp, sq->cursor, wqe);
	if (!sq->fault && wqe->traits)
		return qp_is_connected(qp) ? send_request(qp, wqe) : datagram_send(qp, wqe);

	/* Errors, NOPs and binds wait for the WQEs before them, so that no retry can pass them. */
	if (sq->done != sq->cursor)
		return false;
	if (!sq->fault && slot->link.opcode == WQE_BIND && !bind_window(qp, wqe->raw))
		sq->fault = SYNDROME_BIND;
	if (sq->fault)
		qp_fail_send(qp, sq->fault);
	else
		sq_complete(qp, SYNDROME_NONE);
	return true;
}

/* Sending goes on from the oldest packet that was not acknowledged. */
static void resume_at_unacked(struct qp *qp)
{
	qp->sq.cursor = qp->sq.done;
	qp->sq.fault = SYNDROME_NONE;
	qp->req.next = qp->req.unacked;
	qp->req.asked = qp->req.unacked;
	qp->req.reads = 0;
}

static void go_back(struct qp *qp)
{
	resume_at_unacked(qp);
	/* The card keeps no WQE for a retry: it reads the ring again. */
	qp->sq.sending.valid = false;
	qp->req.epoch++;
	qp->req.recovering = true;
	timer_stop(&qp->req.timer);
}

static void retry(struct qp *qp)
{
	if (qp->req.rnr_wait)
		return;
	if (qp->req.retries) {
		qp->req.retries--;
	} else if (qp->migration != PATH_ARMED || !qp_migrate(qp)) {
		qp_fail_send(qp, SYNDROME_RETRIES);
		return;
	}
	go_back(qp);
	qp_kick(qp);
}

void requester_echo(struct qp *qp, u32 epoch)
{
	if (qp->req.timer.pending && epoch == (qp->req.epoch & PSN_MASK))
		retry(qp);
}

/* Takes the oldest WQE's packets before @psn as delivered. */
static void advance(struct qp *qp, u64 psn)
{
	const struct send_slot *slot = sq_slot(qp, qp->sq.done);
	struct requester *req = &qp->req;

	req->unacked = psn;
	if (psn == end_psn(qp, slot)) {
		if (qp->sq.cursor != qp->sq.done)
			req->reads -= wqe_fetches(slot->link.opcode);
		sq_complete(qp, SYNDROME_NONE);
	}
	/* A late response has overtaken the retry. */
	if (req->next < psn)
		resume_at_unacked(qp);

	req->epoch++;
	req->recovering = false;
	req->retries = qp->attr.retries;
	req->rnr_retries = qp->attr.rnr_retries;
	if (!req->rnr_wait)
		restart_ack_timer(qp);
	if (may_send(qp))
		qp_kick(qp);
}

/* A response acknowledges all before it. False if it shows that an earlier one's data was lost. */
static bool acknowledge(struct qp *qp, u64 psn)
{
	while (qp->req.unacked < psn) {
		const struct send_slot *slot = sq_slot(qp, qp->sq.done);

		if (wqe_fetches(slot->link.opcode)) {
			if (!qp->req.recovering) {
				diag_count(qp->card, DIAG_SQ_OUT_OF_SEQUENCE);
				retry(qp);
			}
			return false;
		}
		advance(qp, MIN(psn, end_psn(qp, slot)));
	}
	return true;
}

/* Stores a read's or an atomic's data, which must be for the oldest packet. Returns a syndrome. */
static u8 store_response(struct qp *qp, const struct headers *h)
{
	const struct send_slot *slot = sq_slot(qp, qp->sq.done);
	u32 offset = (qp->req.unacked - slot->psn) * qp->attr.mtu;
	u64 original = host_order(qp->card, h->original);
	u32 len = MIN(slot->length - offset, qp->attr.mtu);
	struct send_wqe *wqe = &qp->sq.completing;
	u8 syndrome = sq_load(qp, qp->sq.done, wqe);
	bool atomic = h->traits & PKT_ATOMIC;

	if (syndrome)
		return syndrome;
	if (!(wqe->traits & h->traits & (PKT_READ | PKT_ATOMIC)) ||
	    h->payload_length != (atomic ? 0 : len) ||
	    !!(h->traits & PKT_LAST) != (offset + len == slot->length))
		return SYNDROME_BAD_RESPONSE;
	if (!sg_scatter(qp->card, qp->pd, &wqe->data, offset,
			atomic ? (const u8 *)&original : h->payload, len))
		return SYNDROME_LOCAL_PROT;
	return SYNDROME_NONE;
}

static void not_ready(struct qp *qp, unsigned int timer_code)
{
	struct requester *req = &qp->req;

	if (req->rnr_wait)
		return;
	if (!req->rnr_retries) {
		qp_fail_send(qp, SYNDROME_RNR_RETRIES);
		return;
	}
	req->rnr_retries -= qp->attr.rnr_retries != RNR_FOREVER;
	/* The responder is alive, so losses before this response no longer count. */
	req->retries = qp->attr.retries;
	go_back(qp);
	req->rnr_wait = true;
	start_timer(qp, rnr_delay(timer_code));
}

static void refused(struct qp *qp, u8 syndrome)
{
	switch (syndrome) {
	case AETH_NAK_SEQUENCE:
		diag_count(qp->card, DIAG_SQ_OUT_OF_SEQUENCE);
		retry(qp);
		break;
	case AETH_NAK_INVALID:
		qp_fail_send(qp, SYNDROME_REMOTE_INVALID);
		break;
	case AETH_NAK_ACCESS:
		qp_fail_send(qp, SYNDROME_REMOTE_ACCESS);
		break;
	case AETH_NAK_OPERATION:
		qp_fail_send(qp, SYNDROME_REMOTE_OP);
		break;
	default:
		if ((syndrome & AETH_CLASS) == AETH_RNR)
			not_ready(qp, syndrome & AETH_VALUE);
		else
			qp_fail_send(qp, SYNDROME_BAD_RESPONSE);
	}
}

void requester_receive(struct qp *qp, const struct headers *h)
{
	u64 psn = qp->req.unacked + ((h->psn - qp->req.unacked) & PSN_MASK);
	u8 syndrome;

	/* A duplicate, or the response to nothing. */
	if (psn >= qp->req.highest || !acknowledge(qp, psn))
		return;

	if ((h->syndrome & AETH_CLASS) != AETH_ACK) {
		refused(qp, h->syndrome);
	} else if (h->traits & (PKT_READ | PKT_ATOMIC)) {
		syndrome = store_response(qp, h);
		if (syndrome)
			qp_fail_send(qp, syndrome);
		else
			advance(qp, psn + 1);
	} else {
		acknowledge(qp, psn + 1);
	}
}
