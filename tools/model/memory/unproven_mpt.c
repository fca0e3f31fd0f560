// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a card that does only what is proven makes of MPT entries. */
#include <stdlib.h>

#include "core/cmd.h"
#include "core/dma.h"
#include "memory/mem.h"
#include "memory/mpt.h"
#include "memory/unproven_mpt.h"

#define STOCK_LOG_RING_PAGES	2	/* a small ring is one page, of up to four of the host's */

/* What mthca may set in each word of an MPT entry. */
static const u32 stock_mpt_bits[MPT_BYTES / 4] = {
	0xf0027f00, 0x1f, ~0, 0xffffff, ~0, ~0, ~0, ~0, 0, 0, 0, ~0, ~0
};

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
	mishandles(card, flags, DEPARTURE_mpt_flags, &status);
	mishandles(card, !(mpt->flags & MPT_MEMORY_CYCLES), DEPARTURE_io_cycles, &status);
	mishandles(card, has_large_pages(card, mpt), DEPARTURE_large_pages, &status);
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

/* With small pages the card soon runs past the region's MTT entries, and uses what it finds. */
void *unproven_translate(struct card *card, const struct mpt *mpt, u64 addr, size_t *len,
			 bool write)
{
	u64 page = (addr >> ICM_PAGE_SHIFT) - (mpt->start >> ICM_PAGE_SHIFT);
	u64 offset = addr % ICM_PAGE_SIZE, at = mpt->mtt + page * MTT_BYTES;
	u8 entry[MTT_BYTES];

	*len = MIN(*len, ICM_PAGE_SIZE - offset);
	if (dma_is_lost(card, mpt))
		return card->tpt->nowhere + offset;
	if (at >= icm_table_end(card, ICM_MTT) || !icm_is_backed(card, at, sizeof(entry)) ||
	    !icm_read(card, at, entry, sizeof(entry)) || !(get64(entry, 0) & MTT_PRESENT))
		return NULL;
	return dma_map(card, (get64(entry, 0) & -ICM_PAGE_SIZE) + offset, len, write);
}

void unproven_mpt_stored(struct card *card, u32 index, const u8 *raw)
{
	struct map *mpts = &card->tpt->stored;
	u8 *copy = card->sw.only_proven ? malloc(MPT_BYTES) : NULL;

	free(map_get(mpts, index));
	if (copy)
		memcpy(copy, raw, MPT_BYTES);
	if (!map_set(mpts, index, copy))
		free(copy);
}

bool unproven_mpt_edited(struct card *card, u32 index, const u8 *raw)
{
	const u8 *copy = card->sw.only_proven ? map_get(&card->tpt->stored, index) : NULL;

	if (!copy || !memcmp(copy, raw, MPT_BYTES))
		return false;
	unproven_mishandle(card, DEPARTURE_host_edit);
	return true;
}

void unproven_mpt_reset(struct card *card)
{
	map_clear(&card->tpt->stored, free);
}
