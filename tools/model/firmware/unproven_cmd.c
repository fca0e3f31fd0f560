// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a card that does only what is proven makes of commands and table sizes. */
#include "core/cmd.h"
#include "core/noise.h"
#include "firmware/unproven_cmd.h"
#include "memory/ddr.h"
#include "memory/icm.h"
#include "queues/eq.h"

#define STOCK_NOP_MODIFIER	0x1f
#define STOCK_EQ_TABLE		32
#define STOCK_MTT_SEGMENT	8
#define STOCK_EVENT_TYPES	0x1f47feULL
#define ERROR_INTERNAL		0

static u8 reply_with_junk(struct card *card, const struct cmd *cmd, enum departure what, size_t len)
{
	u8 box[DIAG_BYTES];

	for (size_t at = 0; at < len; at += 4)
		put32(box, at, noise_word(card));
	return unproven_mishandle(card, what) ? STATUS_BAD_OP : cmd_reply(card, cmd, box, len);
}

static bool has_stock_modifiers(const struct cmd *cmd)
{
	switch (cmd->opcode) {
	case CMD_NOP:
		return !cmd->op && cmd->mod == STOCK_NOP_MODIFIER;
	case CMD_HW2SW_MPT:
	case CMD_RESIZE_CQ:
		return cmd->op == 1;
	case CMD_CONF_SPECIAL_QP:
		return cmd->op <= 1;
	case CMD_2RST_QP:
		return cmd->op == 2 || cmd->op == 3;
	case CMD_MAD_IFC:
		return cmd->op <= 7;
	default:
		return !cmd->op;
	}
}

/* mthca maps a type again only after it has destroyed the EQ, when it falls back to INTx. */
static bool maps_wrongly(struct card *card, const struct cmd *cmd, u8 *status)
{
	struct eq **first = card->events->first_eq;
	struct eq *eq = cmd->mod < MAX_EQS ? card->events->eqs[cmd->mod] : NULL;
	bool moved = false;

	if (!eq)
		return false;
	if (mishandles(card, cmd->in & ~STOCK_EVENT_TYPES, DEPARTURE_event_type, status) || *status)
		return true;
	for (u64 types = cmd->in; types; types &= types - 1) {
		unsigned int type = __builtin_ctzll(types);

		first[type] = first[type] ?: eq;
		moved |= first[type] != eq;
	}
	mishandles(card, moved, DEPARTURE_moved_event, status);
	return *status;
}

bool unproven_command(struct card *card, const struct cmd *cmd, u8 *status)
{
	*status = STATUS_OK;
	if (!card->sw.only_proven)
		return false;

	switch (cmd->opcode) {
	case CMD_DIAG_RPRT:
		*status = reply_with_junk(card, cmd, DEPARTURE_diag, DIAG_BYTES);
		return true;
	case CMD_QUERY_EQ:
		*status = reply_with_junk(card, cmd, DEPARTURE_query_eq, RING_CONTEXT_BYTES);
		return true;
	case CMD_QUERY_CQ:
	case CMD_QUERY_MPT:
	case CMD_QUERY_HCA:
	case CMD_READ_MTT:
		*status = reply_with_junk(card, cmd, DEPARTURE_query, RING_CONTEXT_BYTES);
		return true;
	case CMD_WRITE_MTT:
		if (in_tavor_mode(card) && !ddr_is_visible(card))
			break;
		__attribute__((__fallthrough__));
	case CMD_DISABLE_LAM:
	case CMD_SYNC_TPT:
	case CMD_SUSPEND_QP:
	case CMD_UNSUSPEND_QP:
		*status = unproven_mishandle(card, DEPARTURE_command) ? STATUS_BAD_OP : STATUS_OK;
		return true;
	}
	if (!has_stock_modifiers(cmd)) {
		*status = unproven_mishandle(card, DEPARTURE_modifier) ? STATUS_BAD_OP : STATUS_OK;
		return true;
	}
	return cmd->opcode == CMD_MAP_EQ && maps_wrongly(card, cmd, status);
}

/* Nothing tells where the MTT ends in DDR, so there only its use counts. */
static bool has_large_tables(const struct card *card)
{
	const struct icm *icm = card->icm;

	return icm->table[ICM_QP].entries > STOCK_QPS || icm->table[ICM_CQ].entries > STOCK_CQS ||
	       icm->table[ICM_MPT].entries > STOCK_MPTS ||
	       (!in_tavor_mode(card) && icm->table[ICM_MTT].entries > STOCK_MTTS) ||
	       icm->table[ICM_EQ].entries > STOCK_EQ_TABLE;
}

u8 unproven_tables(struct card *card)
{
	u8 status = STATUS_OK;

	mishandles(card, has_large_tables(card), DEPARTURE_large_tables, &status);
	mishandles(card, card->hca.mtt_segment > STOCK_MTT_SEGMENT, DEPARTURE_mtt_segment, &status);
	mishandles(card, icm_table_end(card, ICM_RDB) > BIT(32), DEPARTURE_high_rdb, &status);
	if (mishandles(card, !icm_table_is_backed(card, ICM_MGM), DEPARTURE_unbacked_mgm, &status))
		card_die(card, ERROR_INTERNAL);
	return status;
}
