/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The memory protection and translation tables (MPT and MTT). */
#ifndef MODEL_MEMORY_MPT_H
#define MODEL_MEMORY_MPT_H

#include "memory/icm.h"

#define MPT_STATUS		FIELD(0x00, 31, 28)
#define MPT_FLAGS		FIELD(0x00, 17, 0)
#define MPT_PAGE_SIZE		FIELD(0x04, 4, 0)
#define MPT_KEY			0x08
#define MPT_PD			FIELD(0x0c, 23, 0)
#define MPT_START		0x10
#define MPT_LEN			0x18
#define MPT_REGION_KEY		0x20
#define MPT_WINDOWS		0x24
#define MPT_WINDOW_LIMIT	0x28	/* Tavor mode only */
#define MPT_MTT			0x2c

#define MPT_STATUS_HARDWARE	0x0
#define MPT_STATUS_FREE		0x3
#define MPT_STATUS_SOFTWARE	0xf

#define MPT_IS_REGION	BIT(8)
#define MPT_PHYSICAL	BIT(9)
#define MPT_MEMORY_CYCLES BIT(17)	/* on Tavor; the PRM calls it reserved */
#define MPT_BYTES	64
#define MTT_BYTES	8
#define MTT_PRESENT	1

/* An MPT entry. Its keys are as in the table: see table_key(). */
struct mpt {
	u32 flags;
	u32 key;
	u32 pd;
	u32 region_key;		/* of a bound window */
	u32 windows;		/* of a region */
	u32 window_limit;	/* or 0 */
	u8 page_shift;
	u64 start;
	u64 len;
	u64 mtt;
};

struct mpt_counts {
	u64 regions, windows, mtts;
};

static inline u32 table_key(const struct card *card, u32 verbs_key)
{
	return ((u64)verbs_key << 32 | verbs_key) >> family_of(card)->key_rotation;
}

static inline bool mpt_covers(const struct mpt *mpt, u64 addr, u64 len)
{
	return addr >= mpt->start && len <= mpt->len && addr - mpt->start <= mpt->len - len;
}

static inline u32 mpt_index(const struct card *card, u32 key)
{
	return icm_index(card, ICM_MPT, key);
}

static inline u64 mpt_pages(const struct mpt *mpt)
{
	u64 mask = BIT(mpt->page_shift) - 1, last = mpt->len - 1;

	if (!mpt->len || (mpt->flags & (MPT_IS_REGION | MPT_PHYSICAL)) != MPT_IS_REGION)
		return 0;
	return (last >> mpt->page_shift) + (((last & mask) + (mpt->start & mask)) > mask) + 1;
}

/* Both return whether the entry is live. mpt_load() first reads it from ICM into @raw. */
bool mpt_decode(const struct card *card, u32 index, const u8 *raw, struct mpt *mpt);
bool mpt_load(struct card *card, u32 index, u8 *raw, struct mpt *mpt);
/* The live entry with exactly this key, straight from the table. */
bool mpt_fetch(struct card *card, u32 key, struct mpt *mpt);
bool mpt_key_is_legal(struct card *card, u32 key);
void mpt_count(struct card *card, struct mpt_counts *counts);
/* Reports a live entry, or translations of one, in this range of ICM. */
void mpt_check_unmap(struct card *card, u64 start, u64 end);

#endif
