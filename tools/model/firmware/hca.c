// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* INIT_HCA, which lays the tables out in ICM or DDR, and its undoing. */
#include "core/cmd.h"
#include "fabric/port_cmd.h"
#include "firmware/firmware.h"
#include "firmware/unproven_cmd.h"
#include "memory/mem.h"
#include "memory/mpt.h"
#include "memory/pages.h"
#include "memory/unproven_mpt.h"
#include "queues/cq.h"
#include "transport/transport.h"

#define HCA_SINAI_KEYS		FIELD(0x0c, 0, 0)
#define HCA_CHECK_UD_PORT	FIELD(0x14, 0, 0)
#define HCA_BIG_ENDIAN		FIELD(0x14, 1, 1)
#define HCA_ONE_VECTOR_KEY	FIELD(0x14, 2, 2)
#define HCA_CHECKSUM		FIELD(0x14, 3, 3)
#define HCA_LOG_MGM_BYTES	FIELD(0xd0, 15, 0)
#define HCA_MGM_HASH_SIZE	FIELD(0xd4, 16, 0)
#define HCA_MTT_SEGMENT		FIELD(0xf8, 18, 16)
#define HCA_UAR_PAGE_SIZE	FIELD(0x128, 7, 0)
#define HCA_LOG_UAR_PAGES	FIELD(0x128, 21, 16)
#define HCA_UAR_COUNTS		FIELD(0x128, 31, 8)
#define HCA_UAR_SCRATCH		0x130
#define HCA_UAR_CONTEXTS	0x138

#define MIN_MTT_SEGMENT		8	/* entries */
#define MIN_LOG_MGM_BYTES	6
#define MAX_LOG_MGM_BYTES	10
#define MAX_LOG_UAR_PAGES	16
#define MAX_LOG_SINAI_MPTS	23

/* Where the mailbox has each table's address and log2 size. Two have no stated size. */
static const struct {
	u16 base;
	u8 base_low;	/* lower bits of that word are not the address's */
	u16 log;
	u8 log_high, log_low;
} places[ICM_TABLES] = {
	[ICM_QP]	= { 0x030, 7, 0x034, 4, 0 },
	[ICM_EQP]	= { 0x060, 0, 0x034, 4, 0 },
	[ICM_SRQ]	= { 0x048, 5, 0x04c, 4, 0 },
	[ICM_CQ]	= { 0x050, 6, 0x054, 4, 0 },
	[ICM_EQ]	= { 0x080, 6, 0x084, 3, 0 },
	[ICM_RDB]	= { .base = 0x090 },
	[ICM_MPT]	= { 0x0f0, 0, 0x0f8, 5, 0 },
	[ICM_MTT]	= { .base = 0x100 },
	[ICM_MGM]	= { 0x0c0, 0, 0x0d8, 4, 0 },
	[ICM_UAR]	= { HCA_UAR_CONTEXTS, 0, 0x128, 11, 8 },
};

static bool read_tavor_options(struct card *card, const u8 *box)
{
	if (get(box, HCA_UAR_COUNTS) || get64(box, HCA_UAR_CONTEXTS) || get(box, HCA_CHECKSUM))
		violation(card, reserved_bits, "INIT_HCA has UAR contexts or checksums");
	if (get(box, HCA_ONE_VECTOR_KEY)) {
		violation(card, hca_tables, "no driver is known to give all vectors one key");
		return false;
	}
	card->hca.mtt_segment = MIN_MTT_SEGMENT << get(box, HCA_MTT_SEGMENT);
	card->icm->table[ICM_UAR].entry_size = UAR_SCRATCH_BYTES;
	return true;
}

static bool read_options(struct card *card, const u8 *box)
{
	u32 log_mgm = get(box, HCA_LOG_MGM_BYTES), log_uar = get(box, HCA_LOG_UAR_PAGES);
	u32 uar_shift = ICM_PAGE_SHIFT + get(box, HCA_UAR_PAGE_SIZE);

	if (log_mgm < MIN_LOG_MGM_BYTES || log_mgm > MAX_LOG_MGM_BYTES ||
	    log_uar > MAX_LOG_UAR_PAGES || uar_shift >= __builtin_ctz(CARD_UAR_SIZE)) {
		violation(card, hca_tables, "log2 sizes: MGM entry %u, UAR context %u, UAR page %u",
			  log_mgm, ICM_PAGE_SHIFT + log_uar, uar_shift);
		return false;
	}
	card->icm->table[ICM_MGM].entry_size = BIT(log_mgm);
	card->icm->table[ICM_UAR].entry_size = ICM_PAGE_SIZE << log_uar;
	card->hca.uar_shift = uar_shift;
	card->hca.mgm_hash_size = get(box, HCA_MGM_HASH_SIZE);
	card->hca.check_ud_port = get(box, HCA_CHECK_UD_PORT);
	card->hca.big_endian_host = get(box, HCA_BIG_ENDIAN);
	card->hca.checksum = get(box, HCA_CHECKSUM) && card_has_checksum(card);
	card->hca.sinai_keys = get(box, HCA_SINAI_KEYS);
	card->hca.mtt_segment = 1;
	return !in_tavor_mode(card) || read_tavor_options(card, box);
}

static bool read_table(struct card *card, const u8 *box, enum icm_table table)
{
	const struct icm_kind *kind = &icm_kinds[table];
	u64 base = get64(box, places[table].base) & -BIT(places[table].base_low);
	u32 log = 0;

	if (kind->entry_size)
		card->icm->table[table].entry_size = kind->entry_size;
	if (places[table].log)
		log = get(box, places[table].log, places[table].log_high, places[table].log_low);
	if (table == ICM_UAR && in_tavor_mode(card)) {
		base = get64(box, HCA_UAR_SCRATCH);
		log = __builtin_ctz(CARD_UAR_SIZE) - card->hca.uar_shift;
	}
	if (table == ICM_EQ && log > card->sw.log_max_eqs) {
		violation(card, hca_eq_table, "2^%u EQs", log);
		log = card->sw.log_max_eqs;
	}
	if (log > kind->log_max || base - card->icm->origin >= MAX_ICM_BYTES ||
	    base % ((u64)card->icm->table[table].entry_size << log)) {
		violation(card, hca_tables, "%s table of 2^%u entries at 0x%llx", kind->name, log,
			  base);
		return false;
	}
	card->icm->table[table].base = base - card->icm->origin;
	card->icm->table[table].entries = BIT(log);
	return true;
}

/* A table of no stated size reaches to the next one. */
static void extend_table(struct card *card, enum icm_table table)
{
	u64 base = card->icm->table[table].base, end = MAX(card->icm->size, base);

	for (enum icm_table other = 0; other < ICM_TABLES; other++)
		if (card->icm->table[other].base > base)
			end = MIN(end, card->icm->table[other].base);
	card->icm->table[table].entries = MIN((end - base) / icm_kinds[table].entry_size,
					      BIT(icm_kinds[table].log_max));
}

static bool check_table(struct card *card, enum icm_table table)
{
	const struct icm_kind *kind = &icm_kinds[table];
	u64 base = card->icm->table[table].base, end = icm_table_end(card, table);

	if (in_tavor_mode(card) && (base >= card->icm->size || end > card->icm->size)) {
		violation(card, hca_tables, "the %s table ends 0x%llx into a DDR that has 0x%llx",
			  kind->name, end, card->icm->size);
		return false;
	}
	if (card->icm->table[table].entries < kind->reserved) {
		violation(card, hca_tables, "the %s table lacks room for %u reserved entries",
			  kind->name, kind->reserved);
		return false;
	}
	for (enum icm_table other = 0; other < table; other++) {
		if (base < icm_table_end(card, other) && card->icm->table[other].base < end) {
			violation(card, hca_tables, "the %s and %s tables overlap",
				  icm_kinds[other].name, kind->name);
			return false;
		}
	}
	if (end > card->icm->size)
		violation(card, icm_beyond_size, "the %s table ends at 0x%llx, ICM at 0x%llx",
			  kind->name, end, card->icm->size);
	if (!icm_is_backed(card, base, (u64)kind->reserved * kind->entry_size)) {
		violation(card, icm_unbacked, "the reserved entries of the %s table", kind->name);
		return false;
	}
	return true;
}

static bool check_options(struct card *card)
{
	const struct hca_config *hca = &card->hca;
	u32 uars = card->icm->table[ICM_UAR].entries;

	if (!icm_table_is_backed(card, ICM_MGM))
		violation(card, mgm_unbacked, "at INIT_HCA");
	if (icm_table_end(card, ICM_RDB) > BIT(32))
		violation(card, rdb_address, "it ends at 0x%llx", icm_table_end(card, ICM_RDB));

	if (!hca->mgm_hash_size || hca->mgm_hash_size > card->icm->table[ICM_MGM].entries)
		violation(card, hca_tables, "%u multicast hash entries", hca->mgm_hash_size);
	else if ((u64)uars << hca->uar_shift > CARD_UAR_SIZE)
		violation(card, hca_tables, "%u UARs do not fit their BAR", uars);
	else if (hca->sinai_keys && !card->chip->sinai)
		violation(card, hca_tables, "only Sinai has the key mode");
	else if (hca->sinai_keys && card->icm->table[ICM_MPT].entries > BIT(MAX_LOG_SINAI_MPTS))
		violation(card, hca_tables, "the MPT is too large for Sinai's key mode");
	else
		return true;
	return false;
}

static bool lay_out(struct card *card, const u8 *box)
{
	if (!read_options(card, box))
		return false;
	for (enum icm_table table = 0; table < ICM_TABLES; table++)
		if (!read_table(card, box, table))
			return false;
	extend_table(card, ICM_MTT);
	extend_table(card, ICM_RDB);
	for (enum icm_table table = 0; table < ICM_TABLES; table++)
		if (!check_table(card, table))
			return false;
	return check_options(card);
}

void hca_close(struct card *card)
{
	struct icm_page *page;

	/* No event may be written from here on. */
	eq_reset(card);
	transport_reset(card);
	ports_reset(card);
	cq_reset(card);
	tpt_invalidate_all(card);
	unproven_mpt_reset(card);
	map_for_each(&card->icm->pages, page)
		page->holds = 0;
	memset(card->icm->table, 0, sizeof(card->icm->table));
	memset(card->half_doorbell, 0, sizeof(card->half_doorbell));
	memset(&card->hca, 0, sizeof(card->hca));
}

u8 hca_cmd_init(struct card *card, struct cmd *cmd)
{
	u8 status = STATUS_BAD_PARAM;

	if (!in_tavor_mode(card) &&
	    (!card->icm->size || card->icm->aux.count < pages_aux_needed(card))) {
		violation(card, cmd_order, "INIT_HCA before ICM has a size and auxiliary pages");
		return STATUS_BAD_SYS_STATE;
	}
	if (cmd_read(card, cmd, card->hca.raw, sizeof(card->hca.raw)) &&
	    lay_out(card, card->hca.raw))
		status = unproven_tables(card);
	if (status) {
		hca_close(card);
		return status;
	}
	icm_clear_tables(card);
	card->state = CARD_OPEN;
	return STATUS_OK;
}

u8 hca_cmd_query(struct card *card, struct cmd *cmd)
{
	struct hca_config copy = card->hca;

	return cmd_reply(card, cmd, copy.raw, sizeof(copy.raw));
}

u8 hca_cmd_close(struct card *card, struct cmd *cmd)
{
	struct mpt_counts mpts;

	pages_audit(card);
	mpt_count(card, &mpts);
	card->left_at_close += card->qps.count + card->srqs.count + card->cqs.count + mpts.regions +
			       mpts.windows;
	hca_close(card);
	card->state = CARD_FW_RUNNING;
	return STATUS_OK;
}
