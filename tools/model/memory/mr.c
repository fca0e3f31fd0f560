// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Changes to the MPT and MTT: the commands for MRs and MWs, and binding an MW. */
#include "core/cmd.h"
#include "core/reserved.h"
#include "core/trace_hooks.h"
#include "memory/mem.h"
#include "memory/mpt.h"
#include "memory/mr.h"
#include "memory/unproven_mpt.h"

#define REMOTE_RIGHTS		(MEM_REMOTE_READ | MEM_REMOTE_WRITE | MEM_ATOMIC)
#define MTT_BOX_HEADER		16
#define MAX_MTTS_IN_BOX		((ICM_PAGE_SIZE - MTT_BOX_HEADER) / MTT_BYTES)

static u8 store(struct card *card, u32 index, const u8 *raw)
{
	TRACE(card, mpt_stored, index, raw);
	tpt_invalidate(card, index);
	unproven_mpt_stored(card, index, raw);
	if (!icm_write(card, icm_entry(card, ICM_MPT, index), raw, MPT_BYTES))
		return STATUS_BAD_RESOURCE;
	return STATUS_OK;
}

static u8 check_index(struct card *card, u32 index)
{
	if (index >= card->icm->table[ICM_MPT].entries) {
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
	u64 first = icm_entry(card, ICM_MTT, icm_kinds[ICM_MTT].reserved * card->hca.mtt_segment);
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

static u8 check_entry(struct card *card, u32 index, const struct mpt *mpt)
{
	if (mpt_index(card, mpt->key) != index) {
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
	if (!mpt_pages(mpt))
		return STATUS_OK;
	if (mpt->mtt % (card->hca.mtt_segment * MTT_BYTES)) {
		violation(card, mpt_entry, "MPT 0x%x starts inside a segment", index);
		return STATUS_BAD_SEGMENT;
	}
	return check_mtts(card, mpt->mtt, mpt_pages(mpt));
}

u8 mpt_cmd_sw2hw(struct card *card, struct cmd *cmd)
{
	u8 raw[MPT_BYTES], status = check_index(card, cmd->mod);
	struct mpt mpt;

	if (status)
		return status;
	if (mpt_load(card, cmd->mod, raw, &mpt)) {
		violation(card, ownership, "SW2HW_MPT of the live entry 0x%x", cmd->mod);
		return STATUS_BAD_RES_STATE;
	}
	if (!cmd_read(card, cmd, raw, sizeof(raw)))
		return STATUS_BAD_PARAM;
	check_reserved_bits(card, "an MPT entry", raw, mpt_defined_bits[family_of(card)->id],
			    CONTEXT_WORDS);
	put(raw, MPT_STATUS, MPT_STATUS_HARDWARE);
	put32(raw, MPT_WINDOWS, 0);
	mpt_decode(card, cmd->mod, raw, &mpt);
	return check_entry(card, cmd->mod, &mpt) ?: unproven_mpt(card, &mpt, raw) ?:
	       store(card, cmd->mod, raw);
}

static void count_window(struct card *card, u32 region_key, int change)
{
	u64 addr = icm_entry(card, ICM_MPT, mpt_index(card, region_key)) + MPT_WINDOWS;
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
	if (!mpt_load(card, cmd->mod, raw, &mpt)) {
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
	u64 addr;

	if (!check_mtt_count(card, cmd) ||
	    !cmd_read(card, cmd, box, MTT_BOX_HEADER + cmd->mod * MTT_BYTES))
		return STATUS_BAD_PARAM;
	addr = get64(box, 0) - card->icm->origin;
	status = check_mtts(card, addr, cmd->mod);
	if (!status && !icm_write(card, addr, box + MTT_BOX_HEADER, cmd->mod * MTT_BYTES))
		return STATUS_INTERNAL;
	return status;
}

/* No driver is known to send this: that the input is the ICM address is a guess. */
u8 mpt_cmd_read_mtt(struct card *card, struct cmd *cmd)
{
	u64 addr = cmd->in - card->icm->origin;
	u8 box[ICM_PAGE_SIZE], status;

	if (!check_mtt_count(card, cmd))
		return STATUS_BAD_PARAM;
	status = check_mtts(card, addr, cmd->mod);
	if (!status && !icm_read(card, addr, box, cmd->mod * MTT_BYTES))
		return STATUS_INTERNAL;
	return status ?: cmd_reply(card, cmd, box, cmd->mod * MTT_BYTES);
}

u8 mpt_cmd_sync(struct card *card, struct cmd *cmd)
{
	tpt_invalidate_all(card);
	return STATUS_OK;
}

static bool may_bind(struct card *card, u32 key, u32 pd, u64 start, u64 len, unsigned int rights)
{
	u32 needed = MPT_IS_REGION | MEM_BIND;
	struct mpt region;

	if (rights & (MEM_REMOTE_WRITE | MEM_ATOMIC))
		needed |= MEM_LOCAL_WRITE;
	return mpt_fetch(card, key, &region) && region.pd == pd && !(needed & ~region.flags) &&
	       mpt_covers(&region, start, len) &&
	       (!region.window_limit || region.windows < region.window_limit);
}

bool mw_bind(struct card *card, u32 pd, u32 new_rkey, u32 region_lkey, u64 start, u64 len,
	     unsigned int rights)
{
	u32 key = table_key(card, new_rkey), region_key = table_key(card, region_lkey);
	struct mpt window;
	u8 raw[MPT_BYTES];

	if (!mpt_load(card, mpt_index(card, key), raw, &window) || window.flags & MPT_IS_REGION ||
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
	return !store(card, mpt_index(card, key), raw);
}
