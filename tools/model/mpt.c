// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The memory protection and translation tables, as they stand in ICM: their commands, and binding.
 * The host may edit both tables directly, so an entry is live if ICM says so, and in no other way.
 */
#include <stdatomic.h>

#include "core.h"

#define MPT_STATUS		FIELD(0x00, 31, 28)
#define MPT_FLAGS		FIELD(0x00, 17, 0)
#define MPT_PAGE_SIZE		FIELD(0x04, 4, 0)
#define MPT_KEY			0x08
#define MPT_PD			FIELD(0x0c, 23, 0)
#define MPT_START		0x10
#define MPT_LEN			0x18
#define MPT_REGION_KEY		0x20
#define MPT_WINDOWS		0x24
#define MPT_MTT			0x2c

#define MPT_STATUS_HARDWARE	0x0
#define MPT_STATUS_FREE		0x3
#define MPT_STATUS_SOFTWARE	0xf
#define MPT_MTT_MASK		(BIT(38) - MTT_BYTES)
#define REMOTE_RIGHTS		(MEM_REMOTE_READ | MEM_REMOTE_WRITE | MEM_ATOMIC)

#define MTT_BOX_HEADER		16
#define MAX_MTTS_IN_BOX		((ICM_PAGE_SIZE - MTT_BOX_HEADER) / MTT_BYTES)

const u32 mpt_defined_bits[] = {
	0xf002ff00, 0xffffff9f, ~0, 0x1effffff, ~0, ~0, ~0, ~0, ~0, ~0, 0, 0x3f, ~7, ~0, 0, 0
};

static u32 index_of(const struct card *card, u32 key)
{
	return icm_index(card, ICM_MPT, key);
}

/* Returns whether the entry is live. A zeroed one is not, as its key lacks its index. */
static bool decode(const struct card *card, u32 index, const u8 *raw, struct mpt *mpt)
{
	u32 status = get(raw, MPT_STATUS);

	*mpt = (struct mpt){
		.flags = get(raw, MPT_FLAGS),
		.key = get32(raw, MPT_KEY),
		.pd = get(raw, MPT_PD),
		.region_key = get32(raw, MPT_REGION_KEY),
		.windows = get32(raw, MPT_WINDOWS),
		.page_shift = ICM_PAGE_SHIFT + get(raw, MPT_PAGE_SIZE),
		.start = get64(raw, MPT_START),
		.len = get64(raw, MPT_LEN),
		.mtt = get64(raw, MPT_MTT) & MPT_MTT_MASK,
	};
	return status != MPT_STATUS_SOFTWARE && status != MPT_STATUS_FREE &&
	       index >= icm_kinds[ICM_MPT].reserved && index_of(card, mpt->key) == index;
}

/* A key from the wire can name any entry, so one that is not backed breaks no rule. */
static bool load(struct card *card, u32 index, u8 *raw, struct mpt *mpt)
{
	u64 addr = icm_entry(card, ICM_MPT, index);

	/* The host makes an entry live by its first word, after the rest: read in that order. */
	if (!icm_is_backed(card, addr, MPT_BYTES) || !icm_read(card, addr, raw, 4))
		return false;
	atomic_thread_fence(memory_order_acquire);
	if (!icm_read(card, addr + 4, raw + 4, MPT_BYTES - 4) || !decode(card, index, raw, mpt))
		return false;
	TRACE(card, mpt_loaded, index, raw);
	return true;
}

static u8 store(struct card *card, u32 index, const u8 *raw)
{
	TRACE(card, mpt_stored, index, raw);
	mem_forget(card, index);
	unproven_mpt_stored(card, index, raw);
	if (!icm_write(card, icm_entry(card, ICM_MPT, index), raw, MPT_BYTES))
		return STATUS_BAD_RESOURCE;
	return STATUS_OK;
}

bool mpt_fetch(struct card *card, u32 key, struct mpt *mpt)
{
	u8 raw[MPT_BYTES];

	return load(card, index_of(card, key), raw, mpt) && mpt->key == key &&
	       !unproven_mpt_edited(card, index_of(card, key), raw);
}

u64 mpt_pages(const struct mpt *mpt)
{
	u64 mask = BIT(mpt->page_shift) - 1, last = mpt->len - 1;

	if (!mpt->len || (mpt->flags & (MPT_IS_REGION | MPT_PHYSICAL)) != MPT_IS_REGION)
		return 0;
	return (last >> mpt->page_shift) + (((last & mask) + (mpt->start & mask)) > mask) + 1;
}

/* The next live entry from *@index on. It looks without DMA being counted or a rule broken. */
static bool next_live(struct card *card, u32 *index, u32 end, struct mpt *mpt)
{
	u64 base = card->icm.table[ICM_MPT].base;

	for (; *index < end; ++*index) {
		u64 addr = icm_entry(card, ICM_MPT, *index);
		u32 number = addr >> ICM_PAGE_SHIFT;
		struct icm_page *page = map_next(&card->icm.pages, &number);
		size_t len = MPT_BYTES;
		const u8 *raw;

		if (!page || number * ICM_PAGE_SIZE >= icm_entry(card, ICM_MPT, end))
			break;
		addr = MAX(addr, number * ICM_PAGE_SIZE);
		*index = (addr - base) / MPT_BYTES;
		raw = dma_try(card, page->addr + addr % ICM_PAGE_SIZE, &len, false);
		if (raw && len == MPT_BYTES && decode(card, *index, raw, mpt))
			return true;
	}
	return false;
}

void mpt_count(struct card *card, struct mpt_census *census)
{
	struct mpt mpt;

	*census = (struct mpt_census){};
	for (u32 i = 0; next_live(card, &i, card->icm.table[ICM_MPT].entries, &mpt); i++) {
		if (mpt.flags & MPT_IS_REGION)
			census->regions++;
		else
			census->windows++;
		census->mtts += mpt_pages(&mpt);
	}
}

void mpt_check_unmap(struct card *card, u64 start, u64 end)
{
	u64 base = card->icm.table[ICM_MPT].base, table_end = icm_table_end(card, ICM_MPT);
	struct mpt mpt;

	if (start < table_end && base < end) {
		u32 i = (MAX(start, base) - base) / MPT_BYTES;

		if (next_live(card, &i, (MIN(end, table_end) - base) / MPT_BYTES, &mpt))
			violation(card, icm_in_use, "MPT 0x%x is live", i);
	}
	if (start >= icm_table_end(card, ICM_MTT) || card->icm.table[ICM_MTT].base >= end)
		return;
	for (u32 i = 0; next_live(card, &i, card->icm.table[ICM_MPT].entries, &mpt); i++) {
		u64 bytes = mpt_pages(&mpt) * MTT_BYTES;

		if (bytes && start < mpt.mtt + bytes && mpt.mtt < end)
			violation(card, icm_in_use, "translations of the live MPT 0x%x", i);
	}
}

static u8 check_index(struct card *card, u32 index)
{
	if (index >= card->icm.table[ICM_MPT].entries) {
		violation(card, mpt_entry, "index 0x%x is past the table", index);
		return STATUS_BAD_INDEX;
	}
	if (index < icm_kinds[ICM_MPT].reserved) {
		violation(card, reserved_entry, "MPT 0x%x", index);
		return STATUS_BAD_RESOURCE;
	}
	return STATUS_OK;
}

static u8 check_mtts(struct card *card, u64 addr, u64 count)
{
	u64 first = icm_entry(card, ICM_MTT, icm_kinds[ICM_MTT].reserved);
	u64 end = icm_table_end(card, ICM_MTT);

	if (addr < first || addr > end || addr % MTT_BYTES || count > (end - addr) / MTT_BYTES) {
		violation(card, mpt_entry, "%llu translations at 0x%llx, outside 0x%llx to 0x%llx",
			  count, addr, first, end);
		return STATUS_BAD_SEGMENT;
	}
	if (!icm_is_backed(card, addr, count * MTT_BYTES)) {
		violation(card, icm_unbacked, "%llu translations at 0x%llx", count, addr);
		return STATUS_BAD_SEGMENT;
	}
	return STATUS_OK;
}

bool mpt_key_is_legal(struct card *card, u32 key)
{
	if (!card->hca.sinai_keys || bits(key, 23, 23) == bits(key, 3, 3))
		return true;
	violation(card, sinai_key, "key 0x%08x", key);
	return false;
}

static u8 check_entry(struct card *card, u32 index, const struct mpt *mpt)
{
	if (index_of(card, mpt->key) != index) {
		violation(card, mpt_entry, "key 0x%08x at index 0x%x", mpt->key, index);
		return STATUS_BAD_PARAM;
	}
	if (!(mpt->flags & MPT_MEMORY_CYCLES))
		violation(card, mpt_memory_cycles, "MPT 0x%x", index);
	if (!mpt_key_is_legal(card, mpt->key))
		return STATUS_BAD_PARAM;
	if (!(mpt->flags & MPT_IS_REGION) && (mpt->len || !card_has_windows(card))) {
		violation(card, mpt_entry, "window 0x%x %s", index,
			  mpt->len ? "has a length before it is bound" : "on firmware without any");
		return STATUS_BAD_PARAM;
	}
	return mpt_pages(mpt) ? check_mtts(card, mpt->mtt, mpt_pages(mpt)) : STATUS_OK;
}

u8 mpt_cmd_sw2hw(struct card *card, struct cmd *cmd)
{
	u8 raw[MPT_BYTES], status = check_index(card, cmd->mod);
	struct mpt mpt;

	if (status)
		return status;
	if (load(card, cmd->mod, raw, &mpt)) {
		violation(card, ownership, "SW2HW_MPT of the live entry 0x%x", cmd->mod);
		return STATUS_BAD_RES_STATE;
	}
	if (!cmd_read(card, cmd, raw, sizeof(raw)))
		return STATUS_BAD_PARAM;
	check_reserved_bits(card, "an MPT entry", raw, mpt_defined_bits, MPT_BYTES / 4);
	put(raw, MPT_STATUS, MPT_STATUS_HARDWARE);
	put32(raw, MPT_WINDOWS, 0);
	decode(card, cmd->mod, raw, &mpt);
	return check_entry(card, cmd->mod, &mpt) ?: unproven_mpt(card, &mpt, raw) ?:
	       store(card, cmd->mod, raw);
}

static void count_window(struct card *card, u32 region_key, int change)
{
	u64 addr = icm_entry(card, ICM_MPT, index_of(card, region_key)) + MPT_WINDOWS;
	struct mpt region;
	u8 word[4];

	if (!mpt_fetch(card, region_key, &region))
		return;
	put32(word, 0, region.windows + change);
	icm_write(card, addr, word, sizeof(word));
}

static void unbind(struct card *card, const struct mpt *mpt)
{
	if (!(mpt->flags & MPT_IS_REGION) && mpt->len)
		count_window(card, mpt->region_key, -1);
}

u8 mpt_cmd_hw2sw(struct card *card, struct cmd *cmd)
{
	u8 raw[MPT_BYTES], status = check_index(card, cmd->mod);
	struct mpt mpt;

	if (status)
		return status;
	if (cmd->op > 1)
		return cmd_bad_modifier(card, cmd);
	if (!load(card, cmd->mod, raw, &mpt)) {
		if (card->bus->is_master(card->bus_ctx))
			violation(card, ownership, "MPT 0x%x is not live", cmd->mod);
		return STATUS_BAD_RES_STATE;
	}
	if (mpt.flags & MPT_IS_REGION && mpt.windows)
		return STATUS_HAS_WINDOWS;
	unbind(card, &mpt);
	put(raw, MPT_STATUS, MPT_STATUS_SOFTWARE);
	status = store(card, cmd->mod, raw);
	return status || cmd->op ? status : cmd_reply(card, cmd, raw, sizeof(raw));
}

u8 mpt_cmd_query(struct card *card, struct cmd *cmd)
{
	u8 raw[MPT_BYTES], status = check_index(card, cmd->mod);

	if (status)
		return status;
	if (!icm_read(card, icm_entry(card, ICM_MPT, cmd->mod), raw, sizeof(raw)))
		return STATUS_BAD_RESOURCE;
	return cmd_reply(card, cmd, raw, sizeof(raw));
}

static bool check_mtt_count(struct card *card, const struct cmd *cmd)
{
	if (cmd->mod && cmd->mod <= MAX_MTTS_IN_BOX)
		return true;
	violation(card, mailbox, "%u translations", cmd->mod);
	return false;
}

u8 mpt_cmd_write_mtt(struct card *card, struct cmd *cmd)
{
	u8 box[ICM_PAGE_SIZE], status;

	if (!check_mtt_count(card, cmd) ||
	    !cmd_read(card, cmd, box, MTT_BOX_HEADER + cmd->mod * MTT_BYTES))
		return STATUS_BAD_PARAM;
	status = check_mtts(card, get64(box, 0), cmd->mod);
	if (!status && !icm_write(card, get64(box, 0), box + MTT_BOX_HEADER, cmd->mod * MTT_BYTES))
		return STATUS_INTERNAL;
	return status;
}

/* No driver is known to send this: that the input is the ICM address is a guess. */
u8 mpt_cmd_read_mtt(struct card *card, struct cmd *cmd)
{
	u8 box[ICM_PAGE_SIZE], status;

	if (!check_mtt_count(card, cmd))
		return STATUS_BAD_PARAM;
	status = check_mtts(card, cmd->in, cmd->mod);
	if (!status && !icm_read(card, cmd->in, box, cmd->mod * MTT_BYTES))
		return STATUS_INTERNAL;
	return status ?: cmd_reply(card, cmd, box, cmd->mod * MTT_BYTES);
}

u8 mpt_cmd_sync(struct card *card, struct cmd *cmd)
{
	mem_forget_all(card);
	return STATUS_OK;
}

static bool may_bind(struct card *card, u32 key, u32 pd, u64 start, u64 len, unsigned int rights)
{
	u32 needed = MPT_IS_REGION | MEM_BIND;
	struct mpt region;

	if (rights & (MEM_REMOTE_WRITE | MEM_ATOMIC))
		needed |= MEM_LOCAL_WRITE;
	return mpt_fetch(card, key, &region) && region.pd == pd && !(needed & ~region.flags) &&
	       mpt_covers(&region, start, len);
}

bool mem_bind(struct card *card, u32 pd, u32 new_rkey, u32 region_lkey, u64 start, u64 len,
	      unsigned int rights)
{
	u32 key = table_key(new_rkey), region_key = table_key(region_lkey);
	struct mpt window;
	u8 raw[MPT_BYTES];

	if (!load(card, index_of(card, key), raw, &window) || window.flags & MPT_IS_REGION ||
	    window.pd != pd || !mpt_key_is_legal(card, key))
		return false;
	/* A length of 0 only unbinds, whatever the region. */
	if (len && !may_bind(card, region_key, pd, start, len, rights))
		return false;

	unbind(card, &window);
	if (len)
		count_window(card, region_key, 1);
	put(raw, MPT_FLAGS, (window.flags & ~REMOTE_RIGHTS) | (rights & REMOTE_RIGHTS));
	put32(raw, MPT_KEY, key);
	put32(raw, MPT_REGION_KEY, region_key);
	put64(raw, MPT_START, start);
	put64(raw, MPT_LEN, len);
	return !store(card, index_of(card, key), raw);
}
