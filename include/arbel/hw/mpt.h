/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory protection entries, their keys, and translation entries. */
#ifndef ARBEL_HW_MPT_H
#define ARBEL_HW_MPT_H

#include <arbel/hw/field.h>

struct arbel_mpt {
	__be32 word[16];
};

/* Clear for a window. */
#define ARBEL_MPT_REGION		ARBEL_FIELD(struct arbel_mpt, 0x00, 8, 8)
/* Addresses are bus addresses, and there are no translations. */
#define ARBEL_MPT_PHYSICAL		ARBEL_FIELD(struct arbel_mpt, 0x00, 9, 9)
#define ARBEL_MPT_LOCAL_READ		ARBEL_FIELD(struct arbel_mpt, 0x00, 10, 10)
#define ARBEL_MPT_LOCAL_WRITE		ARBEL_FIELD(struct arbel_mpt, 0x00, 11, 11)
#define ARBEL_MPT_REMOTE_READ		ARBEL_FIELD(struct arbel_mpt, 0x00, 12, 12)
#define ARBEL_MPT_REMOTE_WRITE		ARBEL_FIELD(struct arbel_mpt, 0x00, 13, 13)
#define ARBEL_MPT_ATOMIC		ARBEL_FIELD(struct arbel_mpt, 0x00, 14, 14)
#define ARBEL_MPT_BIND			ARBEL_FIELD(struct arbel_mpt, 0x00, 15, 15)
/* Reserved in the PRM layouts. Tavor needs it, and mthca sets it in every entry on every chip. */
#define ARBEL_MPT_M_IO			ARBEL_FIELD(struct arbel_mpt, 0x00, 17, 17)
/* An enum arbel_mpt_status. */
#define ARBEL_MPT_STATUS		ARBEL_FIELD(struct arbel_mpt, 0x00, 31, 28)
/* log2 of the bytes, less ARBEL_PAGE_SHIFT. */
#define ARBEL_MPT_PAGE_SIZE		ARBEL_FIELD(struct arbel_mpt, 0x04, 4, 0)
/* In the card's form: see arbel_key_to_hw(). */
#define ARBEL_MPT_MEM_KEY		ARBEL_FIELD(struct arbel_mpt, 0x08, 31, 0)
#define ARBEL_MPT_PD			ARBEL_FIELD(struct arbel_mpt, 0x0c, 23, 0)
#define ARBEL_MPT_START_ADDRESS		ARBEL_FIELD64(struct arbel_mpt, 0x10)
#define ARBEL_MPT_LENGTH		ARBEL_FIELD64(struct arbel_mpt, 0x18)
/* Of the region that a window is bound to. */
#define ARBEL_MPT_LKEY			ARBEL_FIELD(struct arbel_mpt, 0x20, 31, 0)
/* The PRM layouts call it an offset; mthca gives an ICM address, on real cards. */
#define ARBEL_MPT_MTT_ADDRESS		ARBEL_FIELD64(struct arbel_mpt, 0x2c)

enum arbel_mpt_status {
	ARBEL_MPT_STATUS_HW	= 0x0,
	ARBEL_MPT_STATUS_SW	= 0xf,
};

#define ARBEL_MTT_PRESENT	1

static inline __be64 arbel_mtt_entry(u64 page_address)
{
	return cpu_to_be64(page_address | ARBEL_MTT_PRESENT);
}

#endif
