// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The responder of RC and UC QPs: carries out requests, and answers them in order. */
#include "memory/icm.h"
#include "memory/mem.h"
#include "queues/eq.h"
#include "transport/qp.h"

#define PSN_HALF		0x800000
#define RDB_ENTRY_BYTES		32

/* How a request ended: with one of these, or with the syndrome of a NAK. */
enum {
	EXECUTED = 0,
	NOT_READY = AETH_RNR,
};

static struct response *response_at(struct qp *qp, u32 counter)
{
	return &qp->resp.responses[counter % MAX_RESPONSES];
}

bool responder_busy(const struct qp *qp)
{
	const struct responder *resp = &qp->resp;

	return qp->state != QP_ERROR && (resp->ack_due || resp->responding != resp->response_end);
}

static void queue_ack(struct qp *qp, u8 syndrome, u32 psn)
{
	qp->resp.ack_due = true;
	qp->resp.ack_syndrome = syndrome;
	qp->resp.ack_psn = psn;
}

/* Ends the connection, once the responses before the NAK have left. */
static void queue_fatal_nak(struct qp *qp, u8 syndrome, u32 psn)
{
	diag_count(qp->card, syndrome == AETH_NAK_INVALID ? DIAG_RQ_INVALID_REQUEST :
			     syndrome == AETH_NAK_ACCESS ? DIAG_RQ_REMOTE_ACCESS :
							   DIAG_RQ_REMOTE_OP);
	queue_ack(qp, syndrome, psn);
	/* An error that no completion has reported is an event. */
	if (!qp->resp.failing)
		event_queue(qp->card, syndrome == AETH_NAK_ACCESS ? EVENT_QP_ACCESS :
								    EVENT_QP_INVALID_REQUEST,
			    qp->qpn);
	qp->resp.failing = true;
}

static bool send_ack(struct qp *qp, struct headers *h)
{
	struct packet *packet = qp_reserve(qp, h->dlid, true);
	struct responder *resp = &qp->resp;

	if (!packet)
		return false;
	h->opcode = OP_ACK;
	h->psn = resp->ack_psn;
	h->syndrome = resp->ack_syndrome;
	h->msn = resp->msn;
	packet_build(packet, h);
	port_tx_commit(qp->attr.port, packet);
	resp->ack_due = false;
	if (resp->failing)
		qp_fail(qp);
	return true;
}

static u8 response_op(const struct response *response)
{
	bool first = response->sent == response->resumed;

	if (response->atomic)
		return OP_ATOMIC_ACK;
	if (response->sent + 1 == response->packets)
		return first ? OP_READ_ONLY : OP_READ_LAST;
	return first ? OP_READ_FIRST : OP_READ_MIDDLE;
}

static bool send_response(struct qp *qp, struct headers *h)
{
	struct responder *resp = &qp->resp;
	struct response *response = response_at(qp, resp->responding);
	struct packet *packet;

	/* Among the repeated responses may lie some that were not asked for again. */
	while (response->sent == response->packets)
		response = response_at(qp, ++resp->responding);
	packet = qp_reserve(qp, h->dlid, false);
	if (!packet)
		return false;
	h->opcode = response_op(response);
	h->psn = response->psn + response->sent;
	h->syndrome = AETH_ACK | AETH_NO_CREDITS;
	h->msn = response->msn;
	h->original = response->value;
	h->payload_length = MIN(response->left, qp->attr.mtu);
	if (!mem_read(qp->card, response->rkey, qp->pd, MEM_REMOTE_READ, response->value,
		      packet_build(packet, h), h->payload_length)) {
		resp->response_end = resp->responding;
		queue_fatal_nak(qp, AETH_NAK_ACCESS, h->psn);
		return true;
	}
	port_tx_commit(qp->attr.port, packet);

	response->value += h->payload_length;
	response->left -= h->payload_length;
	if (++response->sent == response->packets) {
		response->finished = true;
		resp->responding++;
	}
	return true;
}

bool responder_step(struct qp *qp)
{
	u8 grh[PACKET_GRH_SIZE];
	struct headers h;

	if (!responder_busy(qp))
		return false;
	qp_address(qp, qp->attr.path, &h, grh);
	if (qp->resp.responding != qp->resp.response_end)
		return send_response(qp, &h);
	return send_ack(qp, &h);
}

static u8 fail_receive(struct qp *qp, u8 syndrome, u8 nak)
{
	rq_complete_error(qp, syndrome);
	qp->resp.failing = true;
	return nak;
}

static u8 execute_send(struct qp *qp, const struct headers *h)
{
	u8 syndrome;

	if (!qp_take_recv(qp))
		return NOT_READY;
	syndrome = rq_scatter(qp, qp->resp.received, h->payload, h->payload_length);
	if (!syndrome)
		return EXECUTED;
	return fail_receive(qp, syndrome, syndrome == SYNDROME_LOCAL_LENGTH ? AETH_NAK_INVALID :
									      AETH_NAK_OPERATION);
}

static u8 execute_write(struct qp *qp, const struct headers *h)
{
	struct responder *resp = &qp->resp;
	bool first = h->traits & PKT_FIRST;
	u32 left;

	if (first) {
		resp->va = h->va;
		resp->rkey = h->rkey;
		resp->length = h->dma_length;
	}
	left = resp->length - resp->received;
	if (resp->length > MAX_MESSAGE ||
	    (h->traits & PKT_LAST ? h->payload_length != left : h->payload_length >= left))
		return AETH_NAK_INVALID;
	if (h->traits & PKT_IMM && !qp_take_recv(qp))
		return NOT_READY;

	/* A write that runs past its region changes nothing, not even the part inside. */
	if ((!first || h->traits & PKT_LAST ||
	     mem_check(qp->card, resp->rkey, qp->pd, MEM_REMOTE_WRITE, resp->va, resp->length)) &&
	    mem_write(qp->card, resp->rkey, qp->pd, MEM_REMOTE_WRITE, resp->va + resp->received,
		      h->payload, h->payload_length))
		return EXECUTED;
	if (h->traits & PKT_IMM && qp->type == QP_RC)
		return fail_receive(qp, SYNDROME_LOCAL_ACCESS, AETH_NAK_ACCESS);
	return AETH_NAK_ACCESS;
}

static u8 execute_atomic(struct qp *qp, const struct headers *h, struct response *response)
{
	size_t len = sizeof(u64);
	u64 *target, seen, wanted;

	if (h->va % sizeof(u64))
		return AETH_NAK_INVALID;
	if (!mem_check(qp->card, h->rkey, qp->pd, MEM_ATOMIC, h->va, len))
		return AETH_NAK_ACCESS;
	target = mem_map(qp->card, h->rkey, qp->pd, MEM_ATOMIC, h->va, &len);
	if (!target)
		return AETH_NAK_ACCESS;
	if (len != sizeof(u64) || (uintptr_t)target % sizeof(u64))
		return AETH_NAK_INVALID;

	seen = __atomic_load_n(target, __ATOMIC_ACQUIRE);
	do {
		response->value = host_order(qp->card, seen);
		if (h->opcode == OP_COMPARE_SWAP && response->value != h->compare)
			break;
		wanted = h->swap_add + (h->opcode == OP_FETCH_ADD ? response->value : 0);
	} while (!__atomic_compare_exchange_n(target, &seen, host_order(qp->card, wanted), false,
					      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
	return EXECUTED;
}

static void aim_read(struct response *response, const struct headers *h)
{
	response->value = h->va;
	response->rkey = h->rkey;
	response->left = h->dma_length;
}

static u8 accept_read_or_atomic(struct qp *qp, const struct headers *h)
{
	struct responder *resp = &qp->resp;
	u32 depth = qp->attr.responder_depth;
	struct response response = {
		.psn = h->psn,
		.packets = qp_packets(qp, h->dma_length),
		.msn = resp->msn + 1,
		.atomic = h->traits & PKT_ATOMIC,
	};
	const struct response *oldest = response_at(qp, resp->accepted - depth);
	u8 entry[RDB_ENTRY_BYTES], result = EXECUTED;

	if (h->payload_length || h->dma_length > MAX_MESSAGE ||
	    (oldest->packets && !oldest->finished))
		return AETH_NAK_INVALID;
	/* The card keeps its responses in ICM, so the entry must be there. */
	if (!icm_read(qp->card, qp->attr.rdb_base + resp->accepted % depth * sizeof(entry),
		      entry, sizeof(entry)))
		return AETH_NAK_OPERATION;

	if (response.atomic)
		result = execute_atomic(qp, h, &response);
	else if (mem_check(qp->card, h->rkey, qp->pd, MEM_REMOTE_READ, h->va, h->dma_length))
		aim_read(&response, h);
	else
		result = AETH_NAK_ACCESS;
	if (result != EXECUTED)
		return result;

	/* The requester has had the oldest response, even if a repeat of it is still due. */
	if (resp->accepted - resp->responding >= depth)
		resp->responding = resp->accepted - depth + 1;
	*response_at(qp, resp->accepted++) = response;
	resp->response_end = resp->accepted;
	return EXECUTED;
}

static bool is_well_formed(const struct qp *qp, const struct headers *h)
{
	unsigned int kind = h->traits & (PKT_SEND | PKT_WRITE | PKT_READ | PKT_ATOMIC);

	if (!(kind & (PKT_SEND | qp->attr.may_serve)))
		return false;
	if (qp->resp.message != (h->traits & PKT_FIRST ? 0 : kind))
		return false;
	return h->traits & PKT_LAST ? h->payload_length <= qp->attr.mtu :
				      h->payload_length == qp->attr.mtu;
}

/* Carries out the packet that was expected next. */
static u8 execute(struct qp *qp, const struct headers *h)
{
	struct responder *resp = &qp->resp;
	u8 result;

	if (!is_well_formed(qp, h))
		return AETH_NAK_INVALID;
	if (h->traits & PKT_FIRST)
		resp->received = 0;
	if (h->traits & PKT_SEND)
		result = execute_send(qp, h);
	else if (h->traits & PKT_WRITE)
		result = execute_write(qp, h);
	else
		result = accept_read_or_atomic(qp, h);
	if (result != EXECUTED)
		return result;

	resp->psn = h->psn + (h->traits & PKT_READ ? qp_packets(qp, h->dma_length) : 1);
	resp->psn &= PSN_MASK;
	resp->received += h->payload_length;
	resp->message = h->traits & PKT_LAST ? 0 : h->traits & (PKT_SEND | PKT_WRITE);
	if (!(h->traits & PKT_LAST))
		return EXECUTED;
	resp->msn++;
	if (h->traits & (PKT_SEND | PKT_IMM)) {
		struct completion completion = rq_describe(qp, h, resp->received);

		rq_complete(qp, &completion);
	}
	return EXECUTED;
}

/* A read runs again from where it is asked to; an atomic only repeats its result. */
static void respond_again(struct qp *qp, const struct headers *h)
{
	struct responder *resp = &qp->resp;

	for (u32 age = 1; age <= qp->attr.responder_depth; age++) {
		u32 counter = resp->accepted - age;
		struct response *response = response_at(qp, counter);
		u32 skip = (h->psn - response->psn) & PSN_MASK;

		if (skip >= response->packets)
			continue;
		if (response->atomic != !!(h->traits & PKT_ATOMIC) ||
		    skip + qp_packets(qp, h->dma_length) != response->packets)
			return;
		if (!response->atomic)
			aim_read(response, h);
		response->sent = skip;
		response->resumed = skip;
		/* The requester has gone back, and will ask again for those that follow. */
		if (resp->responding == resp->response_end ||
		    resp->accepted - resp->responding < age)
			resp->responding = counter;
		resp->response_end = counter + 1;
		return;
	}
}

static void receive_reliable(struct qp *qp, const struct headers *h)
{
	struct responder *resp = &qp->resp;
	u32 ahead = (h->psn - resp->psn) & PSN_MASK;
	bool fetches = h->traits & (PKT_READ | PKT_ATOMIC);
	u8 result;

	if (ahead >= PSN_HALF) {
		if (fetches)
			respond_again(qp, h);
		else if (h->ack_request && !resp->ack_due)
			queue_ack(qp, AETH_ACK | AETH_NO_CREDITS, h->psn);
		return;
	}
	if (ahead) {
		if (!resp->nak_sent) {
			diag_count(qp->card, DIAG_RQ_OUT_OF_SEQUENCE);
			queue_ack(qp, AETH_NAK_SEQUENCE, resp->psn);
		}
		resp->nak_sent = true;
		return;
	}

	result = execute(qp, h);
	/* A NAK that has not left yet is out of date, and a response acknowledges by itself. */
	if (resp->nak_sent || fetches)
		resp->ack_due = false;
	resp->nak_sent = result != EXECUTED;
	if (result == NOT_READY)
		queue_ack(qp, AETH_RNR | qp->attr.rnr_timer, h->psn);
	else if (result != EXECUTED)
		queue_fatal_nak(qp, result, h->psn);
	else if (h->ack_request && !fetches)
		queue_ack(qp, AETH_ACK | AETH_NO_CREDITS, h->psn);
}

/* A message that loses a packet or is refused just vanishes, and the next takes its WQE. */
static void receive_unreliable(struct qp *qp, const struct headers *h)
{
	struct responder *resp = &qp->resp;

	if (h->psn != resp->psn || h->traits & PKT_FIRST)
		resp->message = 0;
	if (execute(qp, h) == EXECUTED)
		return;
	diag_count(qp->card, DIAG_RQ_UC_DROPPED);
	resp->message = 0;
	if (resp->failing)
		qp_fail(qp);
}

void responder_receive(struct qp *qp, const struct headers *h)
{
	struct responder *resp = &qp->resp;

	if (resp->failing)
		return;
	if (qp->state == QP_RTR && !resp->established) {
		resp->established = true;
		event_queue(qp->card, EVENT_ESTABLISHED, qp->qpn);
	}
	if (qp->type == QP_UC) {
		receive_unreliable(qp, h);
		return;
	}
	receive_reliable(qp, h);
	/* A bare ACK does not wait for the scheduler. */
	if (resp->responding == resp->response_end)
		responder_step(qp);
	else
		qp_kick(qp);
}
