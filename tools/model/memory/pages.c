// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The pages that the host lends to the card: the firmware area, ICM and its auxiliary area. */
#include <stdlib.h>

#include "core/cmd.h"
#include "core/dma.h"
#include "memory/mpt.h"
#include "memory/pages.h"

#define CHUNK_BYTES		16
#define MAX_CHUNKS		(ICM_PAGE_SIZE / CHUNK_BYTES)
#define CHUNK_LOG_PAGES		FIELD(0x0c, 5, 0)
/* The model's own bound, 16 GiB in each area, on what a guest can make it allocate. */
#define LOG_MAX_AREA_PAGES	22

struct chunk {
	u64 icm;
	u64 bus;
	u64 pages;
};

/* A table entry of 8 bytes for each page, and a little more: near what real firmware asks. */
u64 pages_aux_needed(const struct card *card)
{
	return howmany(card->icm->size / ICM_PAGE_SIZE * 8, ICM_PAGE_SIZE) + 2;
}

/* For reading only: the card never writes a page of doorbell records, and mthca maps those so. */
static bool is_reachable(struct card *card, u64 addr, u64 bytes)
{
	for (size_t len; bytes; addr += len, bytes -= len) {
		len = MIN(bytes, SIZE_MAX);
		if (!dma_map(card, addr, &len, false))
			return false;
	}
	return true;
}

static u8 read_chunk(struct card *card, const u8 *entry, const struct map *area,
		     struct chunk *chunk)
{
	u32 log = get(entry, CHUNK_LOG_PAGES);

	chunk->icm = get64(entry, 0) & -ICM_PAGE_SIZE;
	chunk->bus = get64(entry, 8) & -ICM_PAGE_SIZE;
	chunk->pages = BIT(log);
	if (area->count + chunk->pages > BIT(LOG_MAX_AREA_PAGES))
		return STATUS_OVER_LIMIT;
	if (chunk->bus % (chunk->pages * ICM_PAGE_SIZE)) {
		violation(card, icm_mapping, "2^%u pages at bus address 0x%llx", log, chunk->bus);
		return STATUS_BAD_PARAM;
	}
	return is_reachable(card, chunk->bus, chunk->pages * ICM_PAGE_SIZE) ? STATUS_OK :
									      STATUS_BAD_PARAM;
}

static u8 add_page(struct map *area, u64 index, u64 bus)
{
	struct icm_page *page = map_get(area, index) ?: calloc(1, sizeof(*page));

	if (!page || !map_set(area, index, page)) {
		free(page);
		return STATUS_INTERNAL;
	}
	page->addr = bus;
	return STATUS_OK;
}

static u8 add_private_chunk(struct card *card, struct map *area, const struct chunk *chunk)
{
	u8 status = STATUS_OK;

	for (u64 i = 0; i < chunk->pages && !status; i++) {
		status = add_page(area, area->count, chunk->bus + i * ICM_PAGE_SIZE);
		icm_stamp(card, chunk->bus + i * ICM_PAGE_SIZE);
	}
	return status;
}

static u8 add_icm_chunk(struct card *card, struct map *area, const struct chunk *chunk)
{
	u64 first = chunk->icm >> ICM_PAGE_SHIFT;
	u8 status = STATUS_OK;

	if (first + chunk->pages > MAX_ICM_BYTES >> ICM_PAGE_SHIFT) {
		violation(card, icm_mapping, "ICM address 0x%llx", chunk->icm);
		return STATUS_BAD_PARAM;
	}
	if (chunk->icm + chunk->pages * ICM_PAGE_SIZE > card->icm->size)
		violation(card, icm_beyond_size, "MAP_ICM at 0x%llx, past 0x%llx", chunk->icm,
			  card->icm->size);
	for (u64 i = 0; i < chunk->pages && !status; i++) {
		if (map_get(area, first + i))
			violation(card, icm_remap, "ICM address 0x%llx",
				  (first + i) * ICM_PAGE_SIZE);
		status = add_page(area, first + i, chunk->bus + i * ICM_PAGE_SIZE);
	}
	return status;
}

static u8 map_chunks(struct card *card, struct cmd *cmd, struct map *area,
		     u8 (*add)(struct card *card, struct map *area, const struct chunk *chunk))
{
	u8 box[MAX_CHUNKS * CHUNK_BYTES], status = STATUS_OK;
	struct chunk chunk;

	if (!cmd->mod || cmd->mod > MAX_CHUNKS) {
		violation(card, mailbox, "%u mapping entries", cmd->mod);
		return STATUS_BAD_PARAM;
	}
	if (!cmd_read(card, cmd, box, cmd->mod * CHUNK_BYTES))
		return STATUS_BAD_PARAM;
	card->icm->cut_off = false;
	for (u32 i = 0; i < cmd->mod && !status; i++)
		status = read_chunk(card, box + i * CHUNK_BYTES, area, &chunk) ?:
			 add(card, area, &chunk);
	return status;
}

static void audit_private(struct card *card, const struct map *area, const char *what)
{
	struct icm_page *page;

	map_for_each(area, page)
		if (!icm_check_stamp(card, page->addr, what))
			return;
}

/*
 * The card may use these pages at any moment, so all must be mapped, and those that only the card
 * writes must be as it left them. A kernel that poisons freed pages makes an early free show.
 */
void pages_audit(struct card *card)
{
	struct icm_page *page;

	if (card->icm->cut_off)
		return;
	audit_private(card, &card->icm->firmware, "the firmware area");
	audit_private(card, &card->icm->aux, "the auxiliary area");
	map_for_each(&card->icm->pages, page)
		if (!is_reachable(card, page->addr, ICM_PAGE_SIZE))
			return;
}

void pages_reset(struct card *card)
{
	map_clear(&card->icm->pages, free);
	map_clear(&card->icm->aux, free);
	map_clear(&card->icm->firmware, free);
	card->icm->size = 0;
	card->icm->map_failed = false;
}

u8 pages_cmd_map_firmware(struct card *card, struct cmd *cmd)
{
	card->state = CARD_FW_MAPPED;
	return map_chunks(card, cmd, &card->icm->firmware, add_private_chunk);
}

u8 pages_cmd_run_firmware(struct card *card, struct cmd *cmd)
{
	if (card->sw.local_memory && !card->lam_enabled) {
		violation(card, cmd_order, "RUN_FW before the board's memory is enabled");
		return STATUS_BAD_SYS_STATE;
	}
	if (card->icm->firmware.count < FIRMWARE_PAGES) {
		violation(card, icm_mapping, "RUN_FW with %u of %u pages",
			  card->icm->firmware.count, FIRMWARE_PAGES);
		return STATUS_BAD_SYS_STATE;
	}
	card->state = CARD_FW_RUNNING;
	return STATUS_OK;
}

/* Stops firmware, which forgets ICM too. */
u8 pages_cmd_unmap_firmware(struct card *card, struct cmd *cmd)
{
	pages_audit(card);
	pages_reset(card);
	card->state = CARD_COLD;
	return STATUS_OK;
}

u8 pages_cmd_set_size(struct card *card, struct cmd *cmd)
{
	if (card->icm->aux.count) {
		violation(card, cmd_order, "SET_ICM_SIZE after MAP_ICM_AUX");
		return STATUS_BAD_SYS_STATE;
	}
	if (!cmd->in || cmd->in > MAX_ICM_BYTES) {
		violation(card, icm_mapping, "an ICM size of 0x%llx", cmd->in);
		return STATUS_OVER_LIMIT;
	}
	card->icm->size = cmd->in;
	cmd->out = pages_aux_needed(card);
	return STATUS_OK;
}

u8 pages_cmd_map_aux(struct card *card, struct cmd *cmd)
{
	if (!card->icm->size) {
		violation(card, cmd_order, "MAP_ICM_AUX before SET_ICM_SIZE");
		return STATUS_BAD_SYS_STATE;
	}
	return map_chunks(card, cmd, &card->icm->aux, add_private_chunk);
}

/* The auxiliary area holds ICM's page table, so ICM goes with it. */
u8 pages_cmd_unmap_aux(struct card *card, struct cmd *cmd)
{
	pages_audit(card);
	map_clear(&card->icm->pages, free);
	map_clear(&card->icm->aux, free);
	return STATUS_OK;
}

u8 pages_cmd_map_icm(struct card *card, struct cmd *cmd)
{
	if (card->icm->aux.count < pages_aux_needed(card)) {
		violation(card, cmd_order, "MAP_ICM with %u of %llu auxiliary pages",
			  card->icm->aux.count, pages_aux_needed(card));
		return STATUS_BAD_SYS_STATE;
	}
	return map_chunks(card, cmd, &card->icm->pages, add_icm_chunk);
}

static void check_reserved_stay(struct card *card, u64 start, u64 end)
{
	if (start < icm_table_end(card, ICM_MGM) && card->icm->table[ICM_MGM].base < end)
		violation(card, mgm_unbacked, "UNMAP_ICM at 0x%llx", start);
	for (enum icm_table table = 0; table < ICM_TABLES; table++) {
		u64 base = card->icm->table[table].base;
		u64 bytes = (u64)icm_kinds[table].reserved * icm_kinds[table].entry_size;

		if (bytes && start < base + bytes && base < end)
			violation(card, icm_in_use, "the reserved entries of the %s table",
				  icm_kinds[table].name);
	}
}

u8 pages_cmd_unmap_icm(struct card *card, struct cmd *cmd)
{
	u64 end = cmd->in + cmd->mod * ICM_PAGE_SIZE;
	u32 index = cmd->in >> ICM_PAGE_SHIFT, found = 0;
	struct icm_page *page;

	if (cmd->in % ICM_PAGE_SIZE || cmd->in >= MAX_ICM_BYTES) {
		violation(card, icm_mapping, "UNMAP_ICM at 0x%llx", cmd->in);
		return STATUS_BAD_PARAM;
	}
	if (card->state == CARD_OPEN) {
		check_reserved_stay(card, cmd->in, end);
		mpt_check_unmap(card, cmd->in, end);
	}
	while ((page = map_next(&card->icm->pages, &index)) && index * ICM_PAGE_SIZE < end) {
		if (page->holds)
			violation(card, icm_in_use, "page 0x%llx holds %u contexts or records",
				  index * ICM_PAGE_SIZE, page->holds);
		/* The card may use the page until this command ends. */
		is_reachable(card, page->addr, ICM_PAGE_SIZE);
		map_set(&card->icm->pages, index, NULL);
		free(page);
		found++;
	}
	/* After a failed MAP_ICM, software cannot know how much of it to undo. */
	if (found != cmd->mod && !card->icm->map_failed)
		violation(card, icm_not_mapped, "only %u of %u pages at 0x%llx are mapped", found,
			  cmd->mod, cmd->in);
	return STATUS_OK;
}
