// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The firmware commands for CQs. */
#include <stdlib.h>

#include "core/cmd.h"
#include "core/reserved.h"
#include "memory/dbrec.h"
#include "memory/icm.h"
#include "queues/cq.h"
#include "queues/cq_cmd.h"
#include "queues/unproven_queues.h"

#define CQC_TRANSLATED		FIELD(0x00, 18, 18)
#define CQC_UAR			FIELD(0x0c, 23, 0)
#define CQC_ERROR_EQN		FIELD(0x10, 7, 0)
#define CQC_EQN			FIELD(0x14, 7, 0)
#define CQC_NOTIFIED		0x20
#define CQC_SOLICITED		0x24
#define CQC_CQN			FIELD(0x30, 23, 0)
#define CQC_CONSUMER_RECORD	0x34
#define CQC_ARM_RECORD		0x38

enum { RESIZE_FROM_ZERO, RESIZE_IN_PLACE };

static const u32 resize_defined_bits[RING_CONTEXT_BYTES / 4] = {
	0, ~0, ~0, 0x1f000000, 0, 0, 0, ~0
};

static u8 check_size(struct card *card, u32 cqn, u32 size)
{
	if (size > BIT(LOG_MAX_CQES)) {
		violation(card, cq_context, "CQ 0x%x has %u entries", cqn, size);
		return STATUS_OVER_LIMIT;
	}
	return size < BIT(card->sw.cq_min_log_size) ? STATUS_BAD_PARAM : STATUS_OK;
}

static u8 parse_context(struct card *card, const u8 *context, struct cq *cq)
{
	check_reserved_bits(card, "a CQ context", context, cqc_defined_bits[family_of(card)->id],
			    CONTEXT_WORDS);
	ring_from_context(&cq->ring, context);
	cq->uar = get(context, CQC_UAR);
	cq->eqn = get(context, CQC_EQN);
	cq->error_eqn = get(context, CQC_ERROR_EQN);
	cq->translated = get(context, CQC_TRANSLATED);
	cq->consumer_record = get32(context, CQC_CONSUMER_RECORD);
	cq->arm_record = get32(context, CQC_ARM_RECORD);
	cq->notified = cq->ring.producer;
	cq->solicited = cq->ring.producer;

	if (cq->eqn < MAX_EQS && !card->events->eqs[cq->eqn])
		violation(card, cq_context, "CQ 0x%x names the absent EQ %u", cq->cqn, cq->eqn);
	if (!cq->translated)
		violation(card, cq_translated, "CQ 0x%x", cq->cqn);
	if (!cq_names_error_eq(cq))
		violation(card, cq_error_eq, "CQ 0x%x names EQ %u", cq->cqn, cq->error_eqn);
	if (!in_tavor_mode(card) && cq->consumer_record == cq->arm_record)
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
	ring_to_context(cq->card, &cq->ring, context);
	put(context, RING_STATE, cq_shown_state(cq));
	put(context, CQC_UAR, cq->uar);
	put(context, CQC_EQN, cq->eqn);
	put(context, CQC_ERROR_EQN, cq->error_eqn);
	put(context, CQC_TRANSLATED, cq->translated);
	put32(context, CQC_NOTIFIED, ring_shown(cq->card, &cq->ring, cq->notified));
	put32(context, CQC_SOLICITED, ring_shown(cq->card, &cq->ring, cq->solicited));
	put(context, CQC_CQN, cq->cqn);
	put32(context, CQC_CONSUMER_RECORD, cq->consumer_record);
	put32(context, CQC_ARM_RECORD, cq->arm_record);
	return cmd_reply(cq->card, cmd, context, sizeof(context));
}

u8 cq_cmd_query(struct card *card, struct cmd *cmd)
{
	struct cq *cq = cq_find_live(card, cmd->mod);

	return cq ? reply_with_context(cq, cmd) : STATUS_BAD_RES_STATE;
}

u8 cq_cmd_hw2sw(struct card *card, struct cmd *cmd)
{
	struct cq *cq = cq_find_live(card, cmd->mod);
	u32 counter;

	if (!cq)
		return STATUS_BAD_RES_STATE;
	if (!cmd->op && reply_with_context(cq, cmd))
		return STATUS_BAD_PARAM;
	if (cq->holds)
		violation(card, cq_in_use, "%u queues complete on CQ 0x%x", cq->holds, cq->cqn);
	if (cq->ring.ignore_overrun && !in_tavor_mode(card) &&
	    dbrec_counter(card, cq->uar, cq->consumer_record, &counter) &&
	    counter && counter != cq->ring.consumer)
		violation(card, cq_ignores_overrun, "CQ 0x%x has the consumer counter 0x%x",
			  cq->cqn, counter);

	dbrec_release(card, cq->uar, cq->arm_record);
	dbrec_release(card, cq->uar, cq->consumer_record);
	icm_release(card, ICM_CQ, cq->cqn);
	map_set(&card->cqs, icm_index(card, ICM_CQ, cq->cqn), NULL);
	cq_free(cq);
	return STATUS_OK;
}

/* The card copies nothing and leaves no marker: the next entry just goes into the new ring. */
u8 cq_cmd_resize(struct card *card, struct cmd *cmd)
{
	struct cq *cq = cq_find_live(card, cmd->mod);
	u8 box[RING_CONTEXT_BYTES], status;
	struct ring new;

	if (!cq)
		return STATUS_BAD_RES_STATE;
	if (cmd->op != RESIZE_IN_PLACE && (cmd->op != RESIZE_FROM_ZERO || !in_tavor_mode(card)))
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
		cq_read_consumer(cq);
		if (cq_pending(cq) + card->sw.resize_spare >= new.size)
			return STATUS_BAD_SIZE;
	}

	ring_check(card, &new, cq->cqn, RULE_cq_context, RULE_cq_owner);
	if (cmd->op == RESIZE_FROM_ZERO) {
		cq_advance(cq, -cq->ring.consumer);
		cmd->out = (u64)cq->ring.producer << 32;
	} else {
		/* In Tavor mode only the producer's index in the old ring is carried over. */
		cq_advance(cq, ring_shown(card, &cq->ring, cq->ring.producer) - cq->ring.producer);
	}
	cq->ring.start = new.start;
	cq->ring.key = new.key;
	cq->ring.size = new.size;
	cq->resizes++;
	return STATUS_OK;
}
