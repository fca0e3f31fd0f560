// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* ICM: access by ICM address, and the contexts that the card keeps there. */
#include "core/cmd.h"
#include "core/dma.h"
#include "memory/ddr.h"
#include "memory/mpt.h"

#define STAMP		0x4172626c4f776e73ULL

const struct icm_kind icm_kinds[ICM_TABLES] = {
	[ICM_QP]	= { "QP", 256, BIT(LOG_RESERVED_QPS), 24 },
	[ICM_EQP]	= { "extended QP", 32, BIT(LOG_RESERVED_QPS), 24 },
	[ICM_SRQ]	= { "SRQ", 32, BIT(LOG_RESERVED_SRQS), 10 },
	[ICM_CQ]	= { "CQ", 64, BIT(LOG_RESERVED_CQS), 24 },
	[ICM_EQ]	= { "EQ", 64, 0, 6 },
	[ICM_RDB]	= { "RDB", 32, 0, 27 },
	[ICM_MPT]	= { "MPT", 64, BIT(LOG_RESERVED_MPTS), 24 },
	[ICM_MTT]	= { "MTT", MTT_BYTES, BIT(LOG_RESERVED_MTTS), 31 },
	[ICM_MGM]	= { "multicast", 0, 0, 16 },
	[ICM_UAR]	= { "UAR context", 0, RESERVED_UARS, 11 },
};

void *icm_map(struct card *card, u64 addr, size_t *len, bool write)
{
	struct icm_page *page = map_get(&card->icm->pages, addr >> ICM_PAGE_SHIFT);
	u64 offset = addr % ICM_PAGE_SIZE;

	if (addr < card->icm->ddr_bytes)
		return ddr_map(card, addr, len);
	if (!page) {
		violation(card, icm_unbacked, "ICM address 0x%llx", addr);
		return NULL;
	}
	*len = MIN(*len, ICM_PAGE_SIZE - offset);
	return dma_map(card, page->addr + offset, len, write);
}

bool icm_skip_unused(const struct card *card, u64 *addr)
{
	u32 number = *addr >> ICM_PAGE_SHIFT;

	if (!map_next(in_tavor_mode(card) ? &card->icm->ddr : &card->icm->pages, &number))
		return false;
	*addr = MAX(*addr, number * ICM_PAGE_SIZE);
	return true;
}

const u8 *icm_peek(struct card *card, u64 addr, size_t len)
{
	struct icm_page *page = icm_page_at(card, addr);
	size_t got = len;
	const u8 *host = page ? dma_try(card, page->addr + addr % ICM_PAGE_SIZE, &got, false) :
				ddr_map(card, addr, &got);

	return got == len ? host : NULL;
}

bool icm_read(struct card *card, u64 addr, void *buf, size_t len)
{
	return dma_copy(card, icm_map, addr, buf, len, false);
}

bool icm_write(struct card *card, u64 addr, const void *buf, size_t len)
{
	return dma_copy(card, icm_map, addr, (void *)buf, len, true);
}

bool icm_is_backed(const struct card *card, u64 addr, u64 len)
{
	if (in_tavor_mode(card))
		return addr <= card->icm->size && len <= card->icm->size - addr;
	for (u64 at = addr; at - addr < len; at = (at | (ICM_PAGE_SIZE - 1)) + 1)
		if (!map_get(&card->icm->pages, at >> ICM_PAGE_SHIFT))
			return false;
	return true;
}

bool icm_table_is_backed(const struct card *card, enum icm_table table)
{
	u64 base = card->icm->table[table].base;

	return icm_is_backed(card, base, icm_table_end(card, table) - base);
}

static void clear_table(struct card *card, enum icm_table table)
{
	static const u8 zeros[ICM_PAGE_SIZE];
	u64 start = card->icm->table[table].base, end = icm_table_end(card, table);

	/* A table is aligned to its size, so it is whole pages or lies within one. */
	for (u32 page = start >> ICM_PAGE_SHIFT;
	     map_next(&card->icm->pages, &page) && page * ICM_PAGE_SIZE < end; page++)
		icm_write(card, MAX(start, page * ICM_PAGE_SIZE), zeros,
			  MIN(end - start, ICM_PAGE_SIZE));
}

void icm_clear_tables(struct card *card)
{
	clear_table(card, ICM_MPT);
	clear_table(card, ICM_MGM);
	ddr_clear_tables(card);
}

bool icm_check_uar(struct card *card, u32 uar)
{
	if (uar < RESERVED_UARS)
		violation(card, reserved_entry, "UAR %u", uar);
	else if (uar >= card->icm->table[ICM_UAR].entries)
		violation(card, record_index, "there is no UAR %u", uar);
	else
		return true;
	return false;
}

void icm_stamp(struct card *card, u64 bus_addr)
{
	u64 stamp = STAMP ^ bus_addr;

	dma_write(card, bus_addr, &stamp, sizeof(stamp));
}

bool icm_check_stamp(struct card *card, u64 bus_addr, const char *what)
{
	u64 stamp;

	if (!dma_read(card, bus_addr, &stamp, sizeof(stamp)))
		return false;
	if (stamp == (STAMP ^ bus_addr))
		return true;
	violation(card, memory_reused, "%s at bus address 0x%llx", what, bus_addr);
	return false;
}

u32 icm_index(const struct card *card, enum icm_table table, u32 number)
{
	return number & (card->icm->table[table].entries - 1);
}

struct icm_page *icm_page_at(const struct card *card, u64 addr)
{
	return map_get(&card->icm->pages, addr >> ICM_PAGE_SHIFT);
}

static void hold_context(struct card *card, enum icm_table table, u32 index)
{
	u64 addr = icm_entry(card, table, index), old = 0;
	struct icm_page *page = icm_page_at(card, addr);

	/* Firmware takes new context pages for zeroed. mthca zeroes all but the EQs' page. */
	if (table != ICM_EQ && icm_read(card, addr, &old, sizeof(old)) && old)
		violation(card, icm_dirty, "%s context 0x%x", icm_kinds[table].name, index);
	icm_stamp(card, page->addr + addr % ICM_PAGE_SIZE);
	page->holds++;
}

/* The page may have been unmapped, or replaced, against the rules. */
struct icm_page *icm_drop_page(struct card *card, u64 addr)
{
	struct icm_page *page = icm_page_at(card, addr);

	if (!page || !page->holds)
		return NULL;
	page->holds--;
	return page;
}

static void drop_context(struct card *card, enum icm_table table, u32 index)
{
	u64 addr = icm_entry(card, table, index), zero = 0;
	struct icm_page *page = icm_drop_page(card, addr);

	if (page && icm_check_stamp(card, page->addr + addr % ICM_PAGE_SIZE, icm_kinds[table].name))
		icm_write(card, addr, &zero, sizeof(zero));
}

u8 icm_claim(struct card *card, enum icm_table table, u32 number)
{
	u32 index = icm_index(card, table, number);
	const char *name = icm_kinds[table].name;

	if (index < icm_kinds[table].reserved) {
		violation(card, reserved_entry, "%s 0x%x", name, number);
		return STATUS_BAD_RESOURCE;
	}
	/* DDR is always there, and the host cannot reach the contexts in it. */
	if (in_tavor_mode(card))
		return STATUS_OK;
	if (!icm_page_at(card, icm_entry(card, table, index)) ||
	    (table == ICM_QP && !icm_page_at(card, icm_entry(card, ICM_EQP, index)))) {
		violation(card, icm_unbacked, "a context of %s 0x%x", name, number);
		return STATUS_BAD_RESOURCE;
	}
	hold_context(card, table, index);
	if (table == ICM_QP)
		hold_context(card, ICM_EQP, index);
	return STATUS_OK;
}

void icm_release(struct card *card, enum icm_table table, u32 number)
{
	u32 index = icm_index(card, table, number);

	drop_context(card, table, index);
	if (table == ICM_QP)
		drop_context(card, ICM_EQP, index);
}
