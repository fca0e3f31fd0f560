// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Encodes CQEs and writes them to their CQ. */
#include "core/noise.h"
#include "core/trace_hooks.h"
#include "queues/arm.h"
#include "queues/cq.h"
#include "queues/cqe.h"
#include "queues/unproven_queues.h"

#define CQE_LOCAL_QPN		0x00
#define CQE_CHECKSUM_HIGH	FIELD(0x04, 31, 24)
#define CQE_CHECKSUM_LOW	FIELD(0x08, 31, 24)
#define CQE_SOURCE_QPN		FIELD(0x08, 23, 0)
#define CQE_SL			FIELD(0x0c, 31, 28)
#define CQE_IP_OK		FIELD(0x0c, 24, 24)
#define CQE_GRH			FIELD(0x0c, 23, 23)
#define CQE_PATH_BITS		FIELD(0x0c, 22, 16)
#define CQE_SOURCE_LID		FIELD(0x0c, 15, 0)
#define CQE_IMMEDIATE		0x10
#define CQE_ERROR		FIELD(0x10, 31, 24)
#define CQE_VENDOR_CODE		FIELD(0x10, 23, 16)
#define CQE_DOORBELLS		FIELD(0x10, 15, 0)
#define CQE_BYTE_COUNT		0x14
#define CQE_ADDRESS		0x18
#define CQE_OPERATION		FIELD(0x1c, 31, 24)
#define CQE_IS_SEND		FIELD(0x1c, 23, 23)

#define OPCODE_SEND_ERROR	0xff
#define OPCODE_RECV_ERROR	0xfe

/* Where DIAG_RPRT counts error completions. The responder counts the NAKs that it sends itself. */
#define UNCOUNTED	0xff

static const struct {
	u8 syndrome, recv, send;
} error_counters[] = {
	{ SYNDROME_LOCAL_LENGTH, 0x00, 0x04 },
	{ SYNDROME_LOCAL_QP_OP, 0x08, 0x0c },
	{ SYNDROME_LOCAL_PROT, 0x18, 0x1c },
	{ SYNDROME_FLUSHED, 0x20, 0x24 },
	{ SYNDROME_BIND, UNCOUNTED, 0x2c },
	{ SYNDROME_BAD_RESPONSE, UNCOUNTED, 0x34 },
	{ SYNDROME_LOCAL_ACCESS, 0x38, UNCOUNTED },
	{ SYNDROME_REMOTE_INVALID, UNCOUNTED, 0x44 },
	{ SYNDROME_REMOTE_ACCESS, UNCOUNTED, 0x4c },
	{ SYNDROME_REMOTE_OP, UNCOUNTED, 0x54 },
	{ SYNDROME_RETRIES, UNCOUNTED, 0x5c },
	{ SYNDROME_RNR_RETRIES, UNCOUNTED, 0x64 },
};

static bool is_full(struct cq *cq)
{
	if (cq->ring.ignore_overrun)
		return false;
	if (cq->card->sw.cq_consumer || cq_pending(cq) >= cq->ring.size - 1)
		cq_read_consumer(cq);
	return cq_pending(cq) >= cq->ring.size - 1;
}

bool cq_push(struct cq *cq, const u8 *entry, bool solicited)
{
	if (cq->ring.status || is_full(cq)) {
		cq_fail(cq, RING_OVERFLOWED);
		return false;
	}
	if (!ring_push(cq->card, &cq->ring, entry, cq->cqn, RULE_cq_owner)) {
		cq_fail(cq, RING_WRITE_FAILED);
		return false;
	}
	TRACE(cq->card, cqe, cq->cqn, entry);
	cq->card->completions++;
	arm_entry_written(cq, solicited);
	cq->card->firmware->cqe_written(cq->card, cq->cqn);
	return true;
}

/* These three put in the fields that some driver reads. All else in the entry stays noise. */
static void encode_send(u8 *entry, const struct completion *c)
{
	if (c->has_byte_count)
		put32(entry, CQE_BYTE_COUNT, c->byte_count);
	put(entry, CQE_OPERATION, c->opcode);
	put(entry, CQE_IS_SEND, 1);
}

static void encode_receive(struct card *card, u8 *entry, const struct completion *c)
{
	if (card->hca.checksum || c->ip_ok) {
		put(entry, CQE_CHECKSUM_HIGH, c->checksum >> 8);
		put(entry, CQE_CHECKSUM_LOW, c->checksum);
	}
	put(entry, CQE_SOURCE_QPN, c->source_qpn);
	put(entry, CQE_SL, c->sl);
	put(entry, CQE_IP_OK, c->ip_ok);
	put(entry, CQE_GRH, c->grh);
	put(entry, CQE_PATH_BITS, c->path_bits);
	put(entry, CQE_SOURCE_LID, c->source_lid);
	if (c->has_immediate)
		put32(entry, CQE_IMMEDIATE, c->immediate);
	put32(entry, CQE_BYTE_COUNT, c->byte_count);
	put(entry, CQE_OPERATION, c->opcode);
	put(entry, CQE_IS_SEND, 0);
}

static void encode_error(struct card *card, u8 *entry, const struct completion *c)
{
	put(entry, CQE_ERROR, c->syndrome);
	put(entry, CQE_VENDOR_CODE, card->sw.vendor_code);
	if (in_tavor_mode(card))
		put(entry, CQE_DOORBELLS, c->doorbells);
	put(entry, CQE_OPERATION, c->send ? OPCODE_SEND_ERROR : OPCODE_RECV_ERROR);
	for (size_t i = 0; i < ARRAY_SIZE(error_counters); i++) {
		u8 counter = c->send ? error_counters[i].send : error_counters[i].recv;

		if (error_counters[i].syndrome == c->syndrome && counter != UNCOUNTED)
			diag_count(card, counter);
	}
}

static void apply_fault(struct cqe_fault *fault, u32 cqn, struct completion *c)
{
	if (!fault->field || (!fault->any_cq && fault->cqn != cqn) || --fault->countdown)
		return;
	if (fault->field == CQE_QPN)
		c->qpn = fault->value;
	else if (fault->field == CQE_WQE)
		c->wqe_addr = fault->value;
	else if (fault->field == CQE_SYNDROME)
		c->syndrome = fault->value;
	else if (fault->field == CQE_COUNT)
		c->doorbells = fault->value;
	else
		c->opcode = fault->value;
	fault->field = CQE_INTACT;
}

bool cq_complete(struct card *card, u32 cqn, const struct completion *completion)
{
	struct cq *cq = cq_find(card, cqn);
	struct completion c = *completion;
	u8 entry[RING_ENTRY_BYTES];

	if (!cq)
		return false;
	if (unproven_loses_cqe(card, cq, c.qpn))
		return true;
	/* The PRM calls the low bits zero, but every entry seen from a card has the size there. */
	c.wqe_addr = (c.wqe_addr & ~63u) | c.wqe_units;
	apply_fault(&card->cqe_fault, cqn, &c);
	noise_fill(card, entry, sizeof(entry));
	if (c.syndrome)
		encode_error(card, entry, &c);
	else if (c.send)
		encode_send(entry, &c);
	else
		encode_receive(card, entry, &c);
	/* mthca compares the whole word with a QPN. */
	put32(entry, CQE_LOCAL_QPN, c.qpn);
	put32(entry, CQE_ADDRESS, c.wqe_addr);

	if (!cq_push(cq, entry, c.syndrome || (c.solicited && !c.send)))
		return card->sw.cq_error_qps;
	if (c.force_event && !c.syndrome)
		event_completion(card, cq->eqn, cqn);
	return true;
}
