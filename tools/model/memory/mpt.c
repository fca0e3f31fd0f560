// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The memory protection and translation tables, as they stand in ICM.
 * The host may edit both tables directly, so an entry is live if ICM says so, and in no other way.
 */
#include <stdatomic.h>

#include "core/trace_hooks.h"
#include "memory/mpt.h"
#include "memory/unproven_mpt.h"

/* A zeroed entry is not live, as its key lacks its index. */
bool mpt_decode(const struct card *card, u32 index, const u8 *raw, struct mpt *mpt)
{
	u32 status = get(raw, MPT_STATUS);

	*mpt = (struct mpt){
		.flags = get(raw, MPT_FLAGS),
		.key = get32(raw, MPT_KEY),
		.pd = get(raw, MPT_PD),
		.region_key = get32(raw, MPT_REGION_KEY),
		.windows = get32(raw, MPT_WINDOWS),
		.window_limit = in_tavor_mode(card) ? get32(raw, MPT_WINDOW_LIMIT) : 0,
		.page_shift = ICM_PAGE_SHIFT + get(raw, MPT_PAGE_SIZE),
		.start = get64(raw, MPT_START),
		.len = get64(raw, MPT_LEN),
		.mtt = (get64(raw, MPT_MTT) & family_of(card)->mtt_address_mask) -
		       card->icm->origin,
	};
	return status != MPT_STATUS_SOFTWARE && status != MPT_STATUS_FREE &&
	       index >= icm_kinds[ICM_MPT].reserved && mpt_index(card, mpt->key) == index;
}

/* A key from the wire can name any entry, so one that is not backed breaks no rule. */
bool mpt_load(struct card *card, u32 index, u8 *raw, struct mpt *mpt)
{
	u64 addr = icm_entry(card, ICM_MPT, index);

	/* The host makes an entry live by its first word, after the rest: read in that order. */
	if (!icm_is_backed(card, addr, MPT_BYTES) || !icm_read(card, addr, raw, 4))
		return false;
	atomic_thread_fence(memory_order_acquire);
	if (!icm_read(card, addr + 4, raw + 4, MPT_BYTES - 4) || !mpt_decode(card, index, raw, mpt))
		return false;
	TRACE(card, mpt_loaded, index, raw);
	return true;
}

bool mpt_fetch(struct card *card, u32 key, struct mpt *mpt)
{
	u8 raw[MPT_BYTES];

	return mpt_load(card, mpt_index(card, key), raw, mpt) && mpt->key == key &&
	       !unproven_mpt_edited(card, mpt_index(card, key), raw);
}

/* The next live entry from *@index on. It looks without DMA being counted or a rule broken. */
static bool next_live(struct card *card, u32 *index, u32 end, struct mpt *mpt)
{
	u64 base = card->icm->table[ICM_MPT].base;

	for (; *index < end; ++*index) {
		u64 addr = icm_entry(card, ICM_MPT, *index);
		const u8 *raw;

		if (!icm_skip_unused(card, &addr) || addr >= icm_entry(card, ICM_MPT, end))
			break;
		*index = (addr - base) / MPT_BYTES;
		raw = icm_peek(card, addr, MPT_BYTES);
		if (raw && mpt_decode(card, *index, raw, mpt))
			return true;
	}
	return false;
}

void mpt_count(struct card *card, struct mpt_counts *counts)
{
	struct mpt mpt;

	*counts = (struct mpt_counts){};
	for (u32 i = 0; next_live(card, &i, card->icm->table[ICM_MPT].entries, &mpt); i++) {
		if (mpt.flags & MPT_IS_REGION)
			counts->regions++;
		else
			counts->windows++;
		counts->mtts += mpt_pages(&mpt);
	}
}

void mpt_check_unmap(struct card *card, u64 start, u64 end)
{
	u64 base = card->icm->table[ICM_MPT].base, table_end = icm_table_end(card, ICM_MPT);
	struct mpt mpt;

	if (start < table_end && base < end) {
		u32 i = (MAX(start, base) - base) / MPT_BYTES;

		if (next_live(card, &i, (MIN(end, table_end) - base) / MPT_BYTES, &mpt))
			violation(card, icm_in_use, "MPT 0x%x is live", i);
	}
	if (start >= icm_table_end(card, ICM_MTT) || card->icm->table[ICM_MTT].base >= end)
		return;
	for (u32 i = 0; next_live(card, &i, card->icm->table[ICM_MPT].entries, &mpt); i++) {
		u64 bytes = mpt_pages(&mpt) * MTT_BYTES;

		if (bytes && start < mpt.mtt + bytes && mpt.mtt < end)
			violation(card, icm_in_use, "translations of the live MPT 0x%x", i);
	}
}

bool mpt_key_is_legal(struct card *card, u32 key)
{
	if (!card->hca.sinai_keys || bits(key, 23, 23) == bits(key, 3, 3))
		return true;
	violation(card, sinai_key, "key 0x%08x", key);
	return false;
}
