// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The DDR of a card in Tavor mode. A page takes host memory once it is touched. */
#include <stdlib.h>

#include "core/noise.h"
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
