// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The DDR of a card in Tavor mode. A page takes host memory once it is touched. */
#include <stdlib.h>

#include "core/dma.h"
#include "core/noise.h"
#include "core/trace_hooks.h"
#include "memory/ddr.h"
#include "memory/icm.h"

/* Where a real card has had its DDR. */
#define HIDDEN_DDR_START	0xfce0000000ULL
#define MIB			BIT(20)

void ddr_enable(struct card *card)
{
	struct icm *icm = card->icm;

	if (ddr_is_visible(card))
		icm->origin = card->bus->bar_address(card->bus_ctx, CARD_BAR_MEMORY);
	else
		icm->origin = card->sw.ddr_hidden_at ? 0 : HIDDEN_DDR_START;
	icm->ddr_bytes = ddr_size(card);
	icm->size = icm->ddr_bytes - MIN(card->sw.ddr_firmware_mib * MIB, icm->ddr_bytes - MIB);
}

void ddr_disable(struct card *card)
{
	map_clear(&card->icm->ddr, free);
	card->icm->origin = 0;
	card->icm->ddr_bytes = 0;
	card->icm->size = 0;
}

static void clear_tables_in_page(struct card *card, u8 *page, u64 offset)
{
	static const enum icm_table cleared[] = { ICM_MPT, ICM_MGM };

	for (size_t i = 0; i < ARRAY_SIZE(cleared); i++) {
		u64 start = MAX(card->icm->table[cleared[i]].base, offset);
		u64 end = MIN(icm_table_end(card, cleared[i]), offset + ICM_PAGE_SIZE);

		if (start < end)
			memset(page + (start - offset), 0, end - start);
	}
}

void ddr_clear_tables(struct card *card)
{
	u8 *page;

	for (u32 number = 0; (page = map_next(&card->icm->ddr, &number)); number++)
		clear_tables_in_page(card, page, number * ICM_PAGE_SIZE);
}

static u8 *add_page(struct card *card, u64 number)
{
	u8 *page = malloc(ICM_PAGE_SIZE);

	if (!page || !map_set(&card->icm->ddr, number, page)) {
		free(page);
		return NULL;
	}
	noise_fill(card, page, ICM_PAGE_SIZE);
	clear_tables_in_page(card, page, number * ICM_PAGE_SIZE);
	return page;
}

void *ddr_map(struct card *card, u64 offset, size_t *len)
{
	u64 number = offset >> ICM_PAGE_SHIFT;
	u8 *page;

	if (offset >= card->icm->ddr_bytes)
		return NULL;
	page = map_get(&card->icm->ddr, number) ?: add_page(card, number);
	*len = MIN(*len, ICM_PAGE_SIZE - offset % ICM_PAGE_SIZE);
	return page ? page + offset % ICM_PAGE_SIZE : NULL;
}

static void *map_for_host(struct card *card, u64 offset, size_t *len, bool write)
{
	return ddr_map(card, offset, len);
}

/* The card is not told where the RDB table and the MTT end, so vectors may lie behind either. */
static bool host_may_touch(struct card *card, u64 offset, size_t len)
{
	const u32 open = BIT(ICM_MPT) | BIT(ICM_MTT) | BIT(ICM_RDB);

	if (card->dead)
		return false;
	if (offset >= card->icm->size || len > card->icm->size - offset) {
		violation(card, ddr_access, "offset 0x%llx, where the host has 0x%llx bytes",
			  offset, card->icm->size);
		return false;
	}
	for (enum icm_table table = 0; table < ICM_TABLES; table++) {
		if (open & BIT(table) || offset >= icm_table_end(card, table) ||
		    offset + len <= card->icm->table[table].base)
			continue;
		violation(card, ddr_access, "offset 0x%llx, in the %s table", offset,
			  icm_kinds[table].name);
		return false;
	}
	return true;
}

void ddr_host_read(struct card *card, u64 offset, void *data, size_t len)
{
	memset(data, 0xff, len);
	if (unproven_drops(card, true, DEPARTURE_ddr_read))
		memset(data, noise_word(card), len);
	else if (host_may_touch(card, offset, len) && card->sw.ddr_reads)
		dma_copy(card, map_for_host, offset, data, len, false);
	TRACE(card, ddr_access, offset, data, len, false);
}

void ddr_host_write(struct card *card, u64 offset, const void *data, size_t len)
{
	TRACE(card, ddr_access, offset, data, len, true);
	if (host_may_touch(card, offset, len))
		dma_copy(card, map_for_host, offset, (void *)data, len, true);
}
