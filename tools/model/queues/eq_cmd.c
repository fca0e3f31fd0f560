// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The firmware commands for EQs. */
#include <stdlib.h>

#include "core/cmd.h"
#include "core/reserved.h"
#include "memory/icm.h"
#include "queues/cq.h"
#include "queues/eq_cmd.h"
#include "queues/unproven_queues.h"

#define EQC_OWNER		FIELD(0x00, 27, 24)
#define EQC_TRANSLATED		FIELD(0x00, 18, 18)
#define EQC_INTR		FIELD(0x14, 7, 0)
#define EQC_TAVOR_UAR		FIELD(0x0c, 23, 0)
#define EQC_TAVOR_PD		FIELD(0x10, 23, 0)
#define MIN_EQES		4

static struct eq *live_eq(struct card *card, u32 number)
{
	if (number < MAX_EQS && card->events->eqs[number])
		return card->events->eqs[number];
	violation(card, ownership, "EQ %u is not live", number);
	return NULL;
}

u8 eq_cmd_sw2hw(struct card *card, struct cmd *cmd)
{
	struct eq new = { .number = cmd->mod }, *eq;
	u8 context[RING_CONTEXT_BYTES], status;

	if (cmd->mod >= card->icm->table[ICM_EQ].entries) {
		violation(card, eq_context, "EQ %u is past the table", cmd->mod);
		return STATUS_BAD_INDEX;
	}
	if (card->events->eqs[cmd->mod]) {
		violation(card, ownership, "SW2HW_EQ of the live EQ %u", cmd->mod);
		return STATUS_BAD_RES_STATE;
	}
	if (!cmd_read(card, cmd, context, sizeof(context)))
		return STATUS_BAD_PARAM;
	if (!cmd->mod)
		violation(card, reserved_eq, "SW2HW_EQ of EQ 0");
	check_reserved_bits(card, "an EQ context", context, eqc_defined_bits[family_of(card)->id],
			    CONTEXT_WORDS);

	ring_from_context(&new.ring, context);
	new.state = get(context, RING_STATE);
	new.intr = get(context, EQC_INTR);
	new.translated = get(context, EQC_TRANSLATED);
	if (in_tavor_mode(card)) {
		new.state ^= EQ_STATE_MEMFREE;
		new.uar = get(context, EQC_TAVOR_UAR);
		new.ring.pd = get(context, EQC_TAVOR_PD);
		if (!icm_check_uar(card, new.uar))
			return STATUS_BAD_RESOURCE;
	}
	if (new.ring.size < MIN_EQES || new.ring.size > BIT(LOG_MAX_EQES) || eq_waiting(&new) ||
	    new.state < EQ_ARMED || new.state > EQ_ALWAYS_ARMED) {
		violation(card, eq_context, "EQ %u has %u entries, %u waiting, and state 0x%x",
			  cmd->mod, new.ring.size, eq_waiting(&new), get(context, RING_STATE));
		return STATUS_BAD_PARAM;
	}
	ring_check(card, &new.ring, cmd->mod, RULE_eq_context, RULE_eq_owner);
	status = unproven_eq(card, &new);
	if (status)
		return status;

	eq = malloc(sizeof(*eq));
	status = eq ? icm_claim(card, ICM_EQ, cmd->mod) : STATUS_INTERNAL;
	if (status) {
		free(eq);
		return status;
	}
	*eq = new;
	card->events->eqs[cmd->mod] = eq;
	return STATUS_OK;
}

u8 eq_cmd_query(struct card *card, struct cmd *cmd)
{
	struct eq *eq = live_eq(card, cmd->mod);
	u8 context[RING_CONTEXT_BYTES] = {};

	if (!eq)
		return STATUS_BAD_RES_STATE;
	ring_to_context(card, &eq->ring, context);
	put(context, EQC_OWNER, cmd->opcode == CMD_QUERY_EQ);
	put(context, EQC_TRANSLATED, eq->translated);
	put(context, RING_STATE, eq_shown_state(card, eq));
	put(context, EQC_INTR, eq->intr);
	if (in_tavor_mode(card)) {
		put(context, EQC_TAVOR_UAR, eq->uar);
		put(context, EQC_TAVOR_PD, eq->ring.pd);
		put(context, RING_PD, 0);	/* the count of lost events */
	}
	return cmd_reply(card, cmd, context, sizeof(context));
}

u8 eq_cmd_hw2sw(struct card *card, struct cmd *cmd)
{
	struct eq *eq = live_eq(card, cmd->mod);
	u8 status = STATUS_OK;
	struct cq *cq;

	if (!eq)
		return STATUS_BAD_RES_STATE;
	if (!cmd->op)
		status = eq_cmd_query(card, cmd);
	if (status)
		return status;

	for (unsigned int type = 0; type < EVENT_TYPES; type++) {
		if (card->events->route[type] == eq) {
			violation(card, eq_mapped, "EQ %u takes type 0x%x", eq->number, type);
			card->events->route[type] = NULL;
		}
	}
	map_for_each(&card->cqs, cq)
		if (cq->eqn == eq->number)
			violation(card, eq_in_use, "EQ %u serves CQ 0x%x", eq->number, cq->cqn);
	unproven_eq_gone(card, eq);
	icm_release(card, ICM_EQ, eq->number);
	card->events->eqs[eq->number] = NULL;
	free(eq);
	return STATUS_OK;
}

u8 eq_cmd_map(struct card *card, struct cmd *cmd)
{
	struct eq *eq = live_eq(card, cmd->mod & ~MAP_EQ_UNMAP);

	if (!eq)
		return STATUS_BAD_RES_STATE;
	for (u64 mask = cmd->in; mask; mask &= mask - 1) {
		struct eq **target = &card->events->route[__builtin_ctzll(mask)];

		if (!(cmd->mod & MAP_EQ_UNMAP))
			*target = eq;
		else if (*target == eq)
			*target = NULL;
	}
	return STATUS_OK;
}
