// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Access to host memory by key, through the card's cache of MPT and MTT entries.
 *
 * How long a real card caches is not known, so this one is as stubborn as can be: a key that has
 * been used, and the translations read through it, stay until a command drops them. A key that is
 * not cached is read from the table, which is why a host edit with a new key needs no command.
 */
#include <stdlib.h>

#include "core/dma.h"
#include "core/trace_hooks.h"
#include "memory/ddr.h"
#include "memory/mem.h"
#include "memory/mpt.h"
#include "memory/unproven_mpt.h"

/* Bounds on what a guest can make the cache hold. Reaching the last one empties it. */
#define MAX_KEYS_PER_INDEX	256
#define MAX_MTTS_PER_KEY	4096
#define MAX_CACHE_BYTES		(64 << 20)

#define LOCAL_RIGHTS		(MEM_LOCAL_READ | MEM_LOCAL_WRITE)

struct cached {
	struct cached *older;
	struct mpt mpt;
	u32 slots;		/* a power of two */
	struct {
		u64 page;
		u64 entry;	/* 0 until it is read */
	} mtts[];
};

static size_t cached_bytes(u32 slots)
{
	return offsetof(struct cached, mtts[slots]);
}

static void free_list(struct card *card, struct cached *list)
{
	for (struct cached *cached = list, *older; cached; cached = older) {
		older = cached->older;
		card->tpt->bytes -= cached_bytes(cached->slots);
		free(cached);
	}
}

void tpt_invalidate(struct card *card, u32 index)
{
	free_list(card, map_get(&card->tpt->cache, index));
	map_set(&card->tpt->cache, index, NULL);
}

void tpt_invalidate_all(struct card *card)
{
	struct cached *list;

	map_for_each(&card->tpt->cache, list)
		free_list(card, list);
	map_clear(&card->tpt->cache, NULL);
}

static struct cached *fill(struct card *card, u32 index, u32 key)
{
	struct cached *cached, *newest;
	struct mpt mpt;
	u32 slots = 1;

	card->tpt->misses++;
	if (!mpt_fetch(card, key, &mpt) || !mpt_key_is_legal(card, key))
		return NULL;
	while (slots < MIN(mpt_pages(&mpt), MAX_MTTS_PER_KEY))
		slots *= 2;
	if (card->tpt->bytes + cached_bytes(slots) > MAX_CACHE_BYTES)
		tpt_invalidate_all(card);
	newest = map_get(&card->tpt->cache, index);
	cached = calloc(1, cached_bytes(slots));
	if (!cached || !map_set(&card->tpt->cache, index, cached)) {
		free(cached);
		return NULL;
	}
	cached->older = newest;
	cached->mpt = mpt;
	cached->slots = slots;
	card->tpt->bytes += cached_bytes(slots);
	return cached;
}

static struct cached *find(struct card *card, u32 key)
{
	u32 index = icm_index(card, ICM_MPT, key), depth = 0;
	struct cached *cached;

	if (!card->sw.tpt_cache)
		tpt_invalidate(card, index);
	for (cached = map_get(&card->tpt->cache, index); cached; cached = cached->older) {
		if (cached->mpt.key == key)
			return cached;
		if (++depth == MAX_KEYS_PER_INDEX) {
			free_list(card, cached->older);
			cached->older = NULL;
		}
	}
	return fill(card, index, key);
}

/* The region that translates an access which @key allows, or NULL. */
static struct cached *authorise(struct card *card, u32 key, u32 pd, enum mem_access access,
				u64 addr, u64 len)
{
	struct cached *cached = card->state == CARD_OPEN ? find(card, table_key(card, key)) : NULL;

	if (!cached || cached->mpt.pd != pd || access & ~cached->mpt.flags ||
	    !mpt_covers(&cached->mpt, addr, len))
		return NULL;
	if (cached->mpt.flags & MPT_IS_REGION)
		return cached;
	if (access & LOCAL_RIGHTS)
		return NULL;
	cached = find(card, cached->mpt.region_key);
	if (!cached || !(cached->mpt.flags & MPT_IS_REGION) || !mpt_covers(&cached->mpt, addr, len))
		return NULL;
	return cached;
}

static u64 read_mtt(struct card *card, const struct mpt *mpt, u64 page)
{
	u8 raw[MTT_BYTES];
	u64 entry;

	if (!icm_read(card, mpt->mtt + page * MTT_BYTES, raw, sizeof(raw)))
		return 0;
	TRACE(card, mtt, mpt->key, page, raw);
	entry = get64(raw, 0);
	if (entry % BIT(mpt->page_shift) == MTT_PRESENT)
		return entry;
	violation(card, mtt_entry, "page %llu of key 0x%08x, of 2^%u bytes, is 0x%llx", page,
		  mpt->key, mpt->page_shift, entry);
	return 0;
}

/* A bus address within BAR4 never leaves the card. */
static void *map_bus(struct card *card, u64 addr, size_t *len, bool write)
{
	u64 offset = addr - card->icm->origin;

	if (offset < card->icm->ddr_bytes && ddr_is_visible(card))
		return ddr_map(card, offset, len);
	return dma_map(card, addr, len, write);
}

static void *translate(struct card *card, struct cached *region, u64 addr, size_t *len, bool write)
{
	const struct mpt *mpt = &region->mpt;
	u64 size = BIT(mpt->page_shift), page, slot;

	if (unproven_misreads(card, mpt))
		return unproven_translate(card, mpt, addr, len, write);
	if (mpt->flags & MPT_PHYSICAL)
		return map_bus(card, addr, len, write);

	page = (addr - (mpt->start & -size)) >> mpt->page_shift;
	slot = page & (region->slots - 1);
	if (!region->mtts[slot].entry || region->mtts[slot].page != page) {
		region->mtts[slot].page = page;
		region->mtts[slot].entry = read_mtt(card, mpt, page);
		if (!region->mtts[slot].entry)
			return NULL;
	}
	addr &= size - 1;
	*len = MIN(*len, size - addr);
	return map_bus(card, (region->mtts[slot].entry & -size) + addr, len, write);
}

bool mem_check(struct card *card, u32 key, u32 pd, enum mem_access access, u64 addr, u64 len)
{
	return !len || authorise(card, key, pd, access, addr, len);
}

void *mem_map(struct card *card, u32 key, u32 pd, enum mem_access access, u64 addr, size_t *len)
{
	struct cached *region = authorise(card, key, pd, access, addr, *len);
	bool write = access & (MEM_LOCAL_WRITE | MEM_REMOTE_WRITE | MEM_ATOMIC);

	return region ? translate(card, region, addr, len, write) : NULL;
}

static bool copy(struct card *card, struct cached *region, u64 addr, u8 *buf, size_t len,
		 bool write)
{
	for (size_t done = 0, part; done < len; done += part) {
		void *host;

		part = len - done;
		host = region ? translate(card, region, addr + done, &part, write) : NULL;
		if (!host)
			return false;
		memcpy(write ? host : buf + done, write ? buf + done : host, part);
	}
	return true;
}

bool mem_read(struct card *card, u32 key, u32 pd, enum mem_access access, u64 addr, void *buf,
	      size_t len)
{
	struct cached *region = len ? authorise(card, key, pd, access, addr, len) : NULL;

	return copy(card, region, addr, buf, len, false);
}

bool mem_write(struct card *card, u32 key, u32 pd, enum mem_access access, u64 addr,
	       const void *buf, size_t len)
{
	struct cached *region = len ? authorise(card, key, pd, access, addr, len) : NULL;

	return copy(card, region, addr, (void *)buf, len, true);
}

bool mem_key_is_misread(struct card *card, u32 key)
{
	struct mpt mpt;

	return card->sw.only_proven && mpt_fetch(card, table_key(card, key), &mpt) &&
	       unproven_misreads(card, &mpt);
}
