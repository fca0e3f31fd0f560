// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues: their commands, their entries and overrun. Arming is in arm.c. */
#include <stdlib.h>

#include "core.h"

#define CQC_TRANSLATED		FIELD(0x00, 18, 18)
#define CQC_UAR			FIELD(0x0c, 23, 0)
#define CQC_ERROR_EQN		FIELD(0x10, 7, 0)
#define CQC_EQN			FIELD(0x14, 7, 0)
#define CQC_NOTIFIED		0x20
#define CQC_SOLICITED		0x24
#define CQC_CQN			FIELD(0x30, 23, 0)
#define CQC_CONSUMER_RECORD	0x34
#define CQC_ARM_RECORD		0x38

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
#define CQE_BYTE_COUNT		0x14
#define CQE_ADDRESS		0x18
#define CQE_OPERATION		FIELD(0x1c, 31, 24)
#define CQE_IS_SEND		FIELD(0x1c, 23, 23)

#define OPCODE_SEND_ERROR	0xff
#define OPCODE_RECV_ERROR	0xfe
#define ERROR_OVERRUN		1
#define ERROR_ACCESS		2
#define RESIZE_OP		1

const u32 cqc_defined_bits[] = {
	0xf0060f00, ~0, ~0, 0x1fffffff, 0xff, 0xff, 0xffffff, ~0,
	~0, ~0, ~0, ~0, 0xffffff, ~0, ~0, 0
};

static const u32 resize_defined_bits[RING_CONTEXT_BYTES / 4] = {
	0, ~0, ~0, 0x1f000000, 0, 0, 0, ~0
};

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

struct cq *cq_find(const struct card *card, u32 cqn)
{
	struct cq *cq = map_get(&card->cqs, icm_index(card, ICM_CQ, cqn));

	return cq && cq->cqn == cqn ? cq : NULL;
}

static struct cq *live_cq(struct card *card, u32 cqn)
{
	struct cq *cq = cq_find(card, cqn);

	if (!cq)
		violation(card, ownership, "CQ 0x%x is not live", cqn);
	return cq;
}

bool cq_hold(struct card *card, u32 cqn)
{
	struct cq *cq = live_cq(card, cqn);

	if (cq)
		cq->holds++;
	return cq;
}

void cq_release(struct card *card, u32 cqn)
{
	struct cq *cq = cq_find(card, cqn);

	if (cq && cq->holds)
		cq->holds--;
}

/* Entries that software has not yet published as consumed, as far as the card knows. */
static u32 pending(const struct cq *cq)
{
	u32 count = cq->ring.producer - cq->ring.consumer;

	return cq->card->sw.cq_compare ? count : count & (cq->ring.size - 1);
}

static void read_consumer(struct cq *cq)
{
	struct ring *ring = &cq->ring;

	if (dbrec_checked(cq->card, cq->uar, cq->consumer_record, DBREC_CQ_CONSUMER, cq->cqn,
			  &ring->consumer) && ring->producer - ring->consumer >= ring->size)
		violation(cq->card, cq_counter, "CQ 0x%x of %u: consumer 0x%x, producer 0x%x",
			  cq->cqn, ring->size, ring->consumer, ring->producer);
}

void cq_peek_consumer(struct cq *cq)
{
	struct card *card = cq->card;
	u64 accesses = card->dma_accesses;
	u32 counter;

	if (!cq->ring.ignore_overrun &&
	    dbrec_counter(card, cq->uar, cq->consumer_record, &counter) &&
	    cq->ring.producer - counter < cq->ring.size)
		cq->ring.consumer = counter;
	card->dma_accesses = accesses;
}

static bool is_full(struct cq *cq)
{
	if (cq->ring.ignore_overrun)
		return false;
	if (cq->card->sw.cq_consumer || pending(cq) >= cq->ring.size - 1)
		read_consumer(cq);
	return pending(cq) >= cq->ring.size - 1;
}

void cq_fail(struct cq *cq, enum ring_status status)
{
	if (cq->ring.status && !cq->card->sw.cq_error_events)
		return;
	if (!cq->ring.status && status == RING_OVERFLOWED)
		diag_count(cq->card, DIAG_CQ_OVERFLOW);
	cq->ring.status = cq->ring.status ?: status;
	event_cq_error(cq->card, cq->cqn,
		       cq->ring.status == RING_OVERFLOWED ? ERROR_OVERRUN : ERROR_ACCESS);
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
	cmd_saw_completion(cq->card, cq->cqn);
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

void cq_advance(struct cq *cq, u32 delta)
{
	cq->ring.producer += delta;
	cq->ring.consumer += delta;
	cq->notified += delta;
	cq->solicited += delta;
	cq->target += delta;
}

static u8 check_size(struct card *card, u32 cqn, u32 size)
{
	if (size > BIT(LOG_MAX_CQES)) {
		violation(card, cq_context, "CQ 0x%x has %u entries", cqn, size);
		return STATUS_OVER_LIMIT;
	}
	return size < BIT(card->sw.cq_min_log_size) ? STATUS_BAD_PARAM : STATUS_OK;
}

/* The EQ that CQ errors are mapped to, or before that is settled, any live one. */
bool cq_names_error_eq(const struct cq *cq)
{
	const struct events *events = &cq->card->events;
	const struct eq *mapped = events->route[EVENT_CQ_ERROR];

	if (mapped)
		return cq->error_eqn == mapped->number;
	return cq->error_eqn < MAX_EQS && events->eqs[cq->error_eqn];
}

static u8 parse_context(struct card *card, const u8 *context, struct cq *cq)
{
	check_reserved_bits(card, "a CQ context", context, cqc_defined_bits,
			    ARRAY_SIZE(cqc_defined_bits));
	ring_from_context(&cq->ring, context);
	cq->uar = get(context, CQC_UAR);
	cq->eqn = get(context, CQC_EQN);
	cq->error_eqn = get(context, CQC_ERROR_EQN);
	cq->translated = get(context, CQC_TRANSLATED);
	cq->consumer_record = get32(context, CQC_CONSUMER_RECORD);
	cq->arm_record = get32(context, CQC_ARM_RECORD);
	cq->notified = cq->ring.producer;
	cq->solicited = cq->ring.producer;

	if (cq->eqn < MAX_EQS && !card->events.eqs[cq->eqn])
		violation(card, cq_context, "CQ 0x%x names the absent EQ %u", cq->cqn, cq->eqn);
	if (!cq->translated)
		violation(card, cq_translated, "CQ 0x%x", cq->cqn);
	if (!cq_names_error_eq(cq))
		violation(card, cq_error_eq, "CQ 0x%x names EQ %u", cq->cqn, cq->error_eqn);
	if (cq->consumer_record == cq->arm_record)
		violation(card, cq_context, "CQ 0x%x has one record for both uses", cq->cqn);
	if (cq->ring.producer != cq->ring.consumer)
		violation(card, cq_context, "CQ 0x%x does not start empty", cq->cqn);
	return check_size(card, cq->cqn, cq->ring.size) ?: unproven_cq(card, cq);
}

u8 cq_cmd_sw2hw(struct card *card, struct cmd *cmd)
{
	u32 index = icm_index(card, ICM_CQ, cmd->mod);
	u8 context[RING_CONTEXT_BYTES], status;
	struct cq *cq;

	if (cmd->mod >> 24) {
		violation(card, cq_context, "the number 0x%x has more than 24 bits", cmd->mod);
		return STATUS_BAD_INDEX;
	}
	if (map_get(&card->cqs, index)) {
		violation(card, ownership, "SW2HW_CQ of 0x%x, whose entry is live", cmd->mod);
		return STATUS_BAD_RES_STATE;
	}
	if (!cmd_read(card, cmd, context, sizeof(context)))
		return STATUS_BAD_PARAM;
	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return STATUS_INTERNAL;
	cq->card = card;
	cq->cqn = cmd->mod;

	status = parse_context(card, context, cq) ?: icm_claim(card, ICM_CQ, cq->cqn);
	if (status)
		goto err_free;
	status = dbrec_claim(card, cq->uar, cq->consumer_record);
	if (status)
		goto err_release_context;
	status = dbrec_claim(card, cq->uar, cq->arm_record);
	if (status)
		goto err_release_consumer;
	if (!map_set(&card->cqs, index, cq)) {
		status = STATUS_INTERNAL;
		goto err_release_arm;
	}
	/* A real card is not known to look before it writes, so a bad ring fails only then. */
	ring_check(card, &cq->ring, cq->cqn, RULE_cq_context, RULE_cq_owner);
	return STATUS_OK;

err_release_arm:
	dbrec_release(card, cq->uar, cq->arm_record);
err_release_consumer:
	dbrec_release(card, cq->uar, cq->consumer_record);
err_release_context:
	icm_release(card, ICM_CQ, cq->cqn);
err_free:
	free(cq);
	return status;
}

static u8 reply_with_context(struct cq *cq, const struct cmd *cmd)
{
	u8 context[RING_CONTEXT_BYTES] = {};

	cq_peek_consumer(cq);
	ring_to_context(&cq->ring, context);
	put(context, RING_STATE, cq->state);
	put(context, CQC_UAR, cq->uar);
	put(context, CQC_EQN, cq->eqn);
	put(context, CQC_ERROR_EQN, cq->error_eqn);
	put(context, CQC_TRANSLATED, cq->translated);
	put32(context, CQC_NOTIFIED, cq->notified);
	put32(context, CQC_SOLICITED, cq->solicited);
	put(context, CQC_CQN, cq->cqn);
	put32(context, CQC_CONSUMER_RECORD, cq->consumer_record);
	put32(context, CQC_ARM_RECORD, cq->arm_record);
	return cmd_reply(cq->card, cmd, context, sizeof(context));
}

u8 cq_cmd_query(struct card *card, struct cmd *cmd)
{
	struct cq *cq = live_cq(card, cmd->mod);

	return cq ? reply_with_context(cq, cmd) : STATUS_BAD_RES_STATE;
}

static void free_cq(void *item)
{
	struct cq *cq = item;

	timer_stop(&cq->late_arm);
	free(cq);
}

u8 cq_cmd_hw2sw(struct card *card, struct cmd *cmd)
{
	struct cq *cq = live_cq(card, cmd->mod);
	u32 counter;

	if (!cq)
		return STATUS_BAD_RES_STATE;
	if (!cmd->op && reply_with_context(cq, cmd))
		return STATUS_BAD_PARAM;
	if (cq->holds)
		violation(card, cq_in_use, "%u queues complete on CQ 0x%x", cq->holds, cq->cqn);
	if (cq->ring.ignore_overrun &&
	    dbrec_counter(card, cq->uar, cq->consumer_record, &counter) &&
	    counter && counter != cq->ring.consumer)
		violation(card, cq_ignores_overrun, "CQ 0x%x has the consumer counter 0x%x",
			  cq->cqn, counter);

	dbrec_release(card, cq->uar, cq->arm_record);
	dbrec_release(card, cq->uar, cq->consumer_record);
	icm_release(card, ICM_CQ, cq->cqn);
	map_set(&card->cqs, icm_index(card, ICM_CQ, cq->cqn), NULL);
	free_cq(cq);
	return STATUS_OK;
}

/* The card copies nothing and leaves no marker: the next entry just goes into the new ring. */
u8 cq_cmd_resize(struct card *card, struct cmd *cmd)
{
	struct cq *cq = live_cq(card, cmd->mod);
	u8 box[RING_CONTEXT_BYTES], status;
	struct ring new;

	if (!cq)
		return STATUS_BAD_RES_STATE;
	if (cmd->op != RESIZE_OP)
		return cmd_bad_modifier(card, cmd);
	if (!cmd_read(card, cmd, box, sizeof(box)))
		return STATUS_BAD_PARAM;
	check_reserved_bits(card, "RESIZE_CQ", box, resize_defined_bits, sizeof(box) / 4);
	ring_from_context(&new, box);
	new.pd = cq->ring.pd;
	status = check_size(card, cq->cqn, new.size);
	if (status)
		return status;
	if (cq->ring.status || (cq->ring.ignore_overrun && !card->sw.resize_oi))
		return STATUS_BAD_RES_STATE;
	if (!cq->ring.ignore_overrun) {
		read_consumer(cq);
		if (pending(cq) + card->sw.resize_spare >= new.size)
			return STATUS_BAD_SIZE;
	}

	ring_check(card, &new, cq->cqn, RULE_cq_context, RULE_cq_owner);
	cq->ring.start = new.start;
	cq->ring.key = new.key;
	cq->ring.size = new.size;
	cq->resizes++;
	return STATUS_OK;
}

void cq_reset(struct card *card)
{
	map_clear(&card->cqs, free_cq);
}
