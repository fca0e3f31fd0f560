// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The host's accesses to the DDR of a card in Tavor mode, through BAR4. */
#include "core/dma.h"
#include "core/noise.h"
#include "core/trace_hooks.h"
#include "memory/ddr.h"
#include "memory/icm.h"
#include "pci/ddr_bar.h"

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
