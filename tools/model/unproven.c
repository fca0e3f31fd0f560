// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The worst card that twenty years of mthca do not rule out: it gets wrong whatever that driver
 * never does. Sizes, numbers and orders within mthca's range are not held against a driver.
 */
#include <stdlib.h>

#include "core.h"
#include "wqe.h"

/* mthca's defaults. */
#define STOCK_QPS		BIT(16)
#define STOCK_CQS		BIT(16)
#define STOCK_MPTS		BIT(17)
#define STOCK_MTTS		BIT(23)
#define STOCK_EQ_TABLE		32
#define STOCK_EQS		3
#define STOCK_EVENT_TYPES	0x1f47feULL
#define STOCK_NOP_MODIFIER	0x1f
#define STOCK_LOG_RING_PAGES	2	/* a small ring is one page, of up to four of the host's */
#define STOCK_WQE_FLAGS		(WQE_ALWAYS_1 | WQE_SOLICITED | WQE_SIGNALLED | WQE_IP_CHECKSUM | \
				 WQE_TCP_UDP_CHECKSUM)

#define ERROR_INTERNAL		0
#define ERROR_UPLINK_BUS	3

/* The values of the switch. MIXED leaves the choice to each departure. */
enum manner { OFF, MIXED, REFUSE, HANG, SILENT };

static const struct {
	const char *name;
	enum manner mixed;
} departures[DEPARTURE_COUNT] = {
#define DEPARTURE(name, mixed, ...) { #name, mixed },
#include "unproven.def"
#undef DEPARTURE
};

/* What mthca may set in each word of an MPT entry. */
static const u32 stock_mpt_bits[MPT_BYTES / 4] = {
	0xf0027f00, 0x1f, ~0, 0xffffff, ~0, ~0, ~0, ~0, 0, 0, 0, ~0, ~0
};

/*
 * Counts a departure, and returns the status that refuses it, or 0 to get it wrong in silence.
 * A hang stops the whole card until a reset, with nothing in the error buffer.
 */
static u8 mishandle(struct card *card, enum departure what)
{
	enum manner manner = card->sw.only_proven;

	card->unproven.seen[what]++;
	if (manner == MIXED)
		manner = departures[what].mixed;
	card->dead |= manner == HANG;
	return manner == SILENT ? STATUS_OK : STATUS_BAD_PARAM;
}

/* True if the card is shown this departure and goes on with it. *@status keeps a refusal. */
static bool goes_wrong(struct card *card, bool shown, enum departure what, u8 *status)
{
	if (!shown || !card->sw.only_proven || *status)
		return false;
	*status = mishandle(card, what);
	return !*status;
}

void unproven_reset(struct card *card)
{
	struct unproven *state = &card->unproven;

	state->extra_eqs = 0;
	state->lost_types = 0;
	memset(state->first_eq, 0, sizeof(state->first_eq));
	map_clear(&state->mpts, free);
}

void unproven_report(const struct card *card, FILE *reply)
{
	u64 total = 0;

	for (enum departure what = 0; what < DEPARTURE_COUNT; what++) {
		if (card->unproven.seen[what])
			fprintf(reply, " mishandled.%s=%llu", departures[what].name,
				card->unproven.seen[what]);
		total += card->unproven.seen[what];
	}
	fprintf(reply, " mishandled=%llu", total);
}

static u8 reply_with_junk(struct card *card, const struct cmd *cmd, enum departure what, size_t len)
{
	u8 box[DIAG_BYTES];

	for (size_t at = 0; at < len; at += 4)
		put32(box, at, noise_word(card));
	return mishandle(card, what) ? STATUS_BAD_OP : cmd_reply(card, cmd, box, len);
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
	struct eq **first = card->unproven.first_eq;
	struct eq *eq = cmd->mod < MAX_EQS ? card->events.eqs[cmd->mod] : NULL;
	bool moved = false;

	if (!eq)
		return false;
	if (goes_wrong(card, cmd->in & ~STOCK_EVENT_TYPES, DEPARTURE_event_type, status) || *status)
		return true;
	for (u64 types = cmd->in; types; types &= types - 1) {
		unsigned int type = __builtin_ctzll(types);

		first[type] = first[type] ?: eq;
		moved |= first[type] != eq;
	}
	goes_wrong(card, moved, DEPARTURE_moved_event, status);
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
	case CMD_DISABLE_LAM:
	case CMD_WRITE_MTT:
	case CMD_SYNC_TPT:
	case CMD_SUSPEND_QP:
	case CMD_UNSUSPEND_QP:
		*status = mishandle(card, DEPARTURE_command) ? STATUS_BAD_OP : STATUS_OK;
		return true;
	}
	if (!has_stock_modifiers(cmd)) {
		*status = mishandle(card, DEPARTURE_modifier) ? STATUS_BAD_OP : STATUS_OK;
		return true;
	}
	return cmd->opcode == CMD_MAP_EQ && maps_wrongly(card, cmd, status);
}

static bool has_large_tables(const struct icm *icm)
{
	return icm->table[ICM_QP].entries > STOCK_QPS || icm->table[ICM_CQ].entries > STOCK_CQS ||
	       icm->table[ICM_MPT].entries > STOCK_MPTS ||
	       icm->table[ICM_MTT].entries > STOCK_MTTS ||
	       icm->table[ICM_EQ].entries > STOCK_EQ_TABLE;
}

u8 unproven_tables(struct card *card)
{
	u8 status = STATUS_OK;

	goes_wrong(card, has_large_tables(&card->icm), DEPARTURE_large_tables, &status);
	goes_wrong(card, icm_table_end(card, ICM_RDB) > BIT(32), DEPARTURE_high_rdb, &status);
	if (goes_wrong(card, !icm_table_is_backed(card, ICM_MGM), DEPARTURE_unbacked_mgm, &status))
		card_die(card, ERROR_INTERNAL);
	return status;
}

/* The size of a UAR is that of the host's pages. */
static bool has_large_pages(const struct card *card, const struct mpt *mpt)
{
	return mpt_pages(mpt) && mpt->page_shift > card->hca.uar_shift + STOCK_LOG_RING_PAGES;
}

u8 unproven_mpt(struct card *card, const struct mpt *mpt, const u8 *raw)
{
	u8 status = STATUS_OK;
	u32 flags = 0;

	for (size_t i = 0; i < ARRAY_SIZE(stock_mpt_bits); i++)
		flags |= get32(raw, 4 * i) & ~stock_mpt_bits[i];
	goes_wrong(card, flags, DEPARTURE_mpt_flags, &status);
	goes_wrong(card, !(mpt->flags & MPT_MEMORY_CYCLES), DEPARTURE_io_cycles, &status);
	goes_wrong(card, has_large_pages(card, mpt), DEPARTURE_large_pages, &status);
	return status;
}

static bool dma_is_lost(const struct card *card, const struct mpt *mpt)
{
	u64 pages = mpt_pages(mpt);

	return !(mpt->flags & MPT_MEMORY_CYCLES) ||
	       icm_index(card, ICM_MPT, mpt->key) >= STOCK_MPTS ||
	       (pages && mpt->mtt + pages * MTT_BYTES > icm_entry(card, ICM_MTT, STOCK_MTTS));
}

bool unproven_misreads(const struct card *card, const struct mpt *mpt)
{
	return card->sw.only_proven && (dma_is_lost(card, mpt) || has_large_pages(card, mpt));
}

bool unproven_misreads_key(struct card *card, u32 key)
{
	struct mpt mpt;

	return card->sw.only_proven && mpt_fetch(card, table_key(key), &mpt) &&
	       unproven_misreads(card, &mpt);
}

/* With small pages the card soon runs past the region's MTT entries, and uses what it finds. */
void *unproven_translate(struct card *card, const struct mpt *mpt, u64 addr, size_t *len,
			 bool write)
{
	u64 page = (addr >> ICM_PAGE_SHIFT) - (mpt->start >> ICM_PAGE_SHIFT);
	u64 offset = addr % ICM_PAGE_SIZE, at = mpt->mtt + page * MTT_BYTES;
	u8 entry[MTT_BYTES];

	*len = MIN(*len, ICM_PAGE_SIZE - offset);
	if (dma_is_lost(card, mpt))
		return card->unproven.nowhere + offset;
	if (at >= icm_table_end(card, ICM_MTT) || !icm_is_backed(card, at, sizeof(entry)) ||
	    !icm_read(card, at, entry, sizeof(entry)) || !(get64(entry, 0) & MTT_PRESENT))
		return NULL;
	return dma_map(card, (get64(entry, 0) & -ICM_PAGE_SIZE) + offset, len, write);
}

void unproven_mpt_stored(struct card *card, u32 index, const u8 *raw)
{
	struct map *mpts = &card->unproven.mpts;
	u8 *copy = card->sw.only_proven ? malloc(MPT_BYTES) : NULL;

	free(map_get(mpts, index));
	if (copy)
		memcpy(copy, raw, MPT_BYTES);
	if (!map_set(mpts, index, copy))
		free(copy);
}

bool unproven_mpt_edited(struct card *card, u32 index, const u8 *raw)
{
	const u8 *copy = card->sw.only_proven ? map_get(&card->unproven.mpts, index) : NULL;

	if (!copy || !memcmp(copy, raw, MPT_BYTES))
		return false;
	mishandle(card, DEPARTURE_host_edit);
	return true;
}

u8 unproven_eq(struct card *card, struct eq *eq)
{
	unsigned int live = 0;
	u8 status = STATUS_OK;

	for (unsigned int i = 0; i < MAX_EQS; i++)
		live += !!card->events.eqs[i];
	if (goes_wrong(card, !eq->translated || eq->state != EQ_ARMED || eq->ring.ignore_overrun,
		       DEPARTURE_eq_flags, &status)) {
		eq->state = EQ_ARMED;
		eq->ring.ignore_overrun = false;
	}
	card->unproven.extra_eqs &= ~BIT(eq->number);
	if (goes_wrong(card, live >= STOCK_EQS || eq->intr >= EQ_INTR_MESSAGE + STOCK_EQS,
		       DEPARTURE_extra_eq, &status))
		card->unproven.extra_eqs |= BIT(eq->number);
	return status;
}

void unproven_eq_gone(struct card *card, const struct eq *eq)
{
	for (unsigned int type = 0; type < EVENT_TYPES; type++)
		if (card->unproven.first_eq[type] == eq)
			card->unproven.first_eq[type] = NULL;
}

struct eq *unproven_event_target(struct card *card, struct eq *eq, u8 type)
{
	const struct unproven *state = &card->unproven;
	unsigned int lowest = 0;

	if (!eq || !card->sw.only_proven)
		return eq;
	if (state->lost_types & BIT(type))
		return NULL;
	eq = state->first_eq[type] ?: eq;
	if (!(state->extra_eqs & BIT(eq->number)))
		return eq;
	if (card->sw.only_proven != MIXED)
		return NULL;
	while (!card->events.eqs[lowest])
		lowest++;
	return card->events.eqs[lowest];
}

u8 unproven_cq(struct card *card, struct cq *cq)
{
	u8 status = STATUS_OK;

	goes_wrong(card, !cq->translated, DEPARTURE_untranslated_cq, &status);
	if (goes_wrong(card, !cq_names_error_eq(cq), DEPARTURE_cq_error_eq, &status))
		card->unproven.lost_types |= BIT(EVENT_CQ_ERROR);
	if (goes_wrong(card, cq->ring.ignore_overrun || cq->eqn >= MAX_EQS, DEPARTURE_cq_flags,
		       &status))
		cq->ring.ignore_overrun = false;
	return status;
}

bool unproven_loses_cqe(const struct card *card, const struct cq *cq, u32 qpn)
{
	return card->sw.only_proven &&
	       (!cq->translated || icm_index(card, ICM_CQ, cq->cqn) >= STOCK_CQS ||
		icm_index(card, ICM_QP, qpn) >= STOCK_QPS);
}

bool unproven_drops_arm_n(struct card *card)
{
	if (card->sw.only_proven)
		mishandle(card, DEPARTURE_arm_n);
	return card->sw.only_proven;
}

u8 unproven_srq(struct card *card, u8 eq_byte)
{
	u8 status = STATUS_OK;

	if (goes_wrong(card, eq_byte != SRQ_EQ_BYTE, DEPARTURE_srq_eq, &status))
		card->unproven.lost_types |= BIT(EVENT_SRQ_LIMIT);
	return status;
}

u8 unproven_qp_fields(struct card *card, u32 unasked, u32 *options)
{
	u8 status = STATUS_OK;

	if (goes_wrong(card, unasked, DEPARTURE_qp_fields, &status))
		*options |= unasked;
	return status;
}

u8 unproven_wqe(struct card *card, u8 opcode, u8 *flags)
{
	u8 status = STATUS_OK;

	if (goes_wrong(card, opcode == WQE_NOP || opcode == WQE_BIND || *flags & ~STOCK_WQE_FLAGS,
		       DEPARTURE_wqe, &status))
		*flags &= ~(WQE_SIGNALLED | WQE_EVENT);
	return status ? SYNDROME_LOCAL_QP_OP : SYNDROME_NONE;
}

/* Nothing can refuse this. */
void unproven_master_off(struct card *card)
{
	if (!card->sw.only_proven || card->state < CARD_FW_RUNNING || card->dead)
		return;
	mishandle(card, DEPARTURE_master_off);
	card_die(card, ERROR_UPLINK_BUS);
}
