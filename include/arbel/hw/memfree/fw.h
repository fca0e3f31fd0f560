/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What only a mem-free card's firmware reports or is told: mostly, of its memory in the host. */
#ifndef ARBEL_HW_MEMFREE_FW_H
#define ARBEL_HW_MEMFREE_FW_H

#include <arbel/hw/fw.h>

#define ARBEL_FW_PAGES				ARBEL_FIELD(struct arbel_fw, 0x00, 31, 16)
#define ARBEL_FW_CLEAR_INT			ARBEL_FIELD64(struct arbel_fw, 0x20)
#define ARBEL_FW_EQ_ARM				ARBEL_FIELD64(struct arbel_fw, 0x40)
#define ARBEL_FW_EQ_SET_CI			ARBEL_FIELD64(struct arbel_fw, 0x48)

#define ARBEL_LIM_RQ_WQE_BYTES			ARBEL_FIELD(struct arbel_lim, 0x54, 15, 0)
#define ARBEL_LIM_RQ_SGES			ARBEL_FIELD(struct arbel_lim, 0x54, 23, 16)
#define ARBEL_LIM_MPT_SIZE			ARBEL_FIELD(struct arbel_lim, 0x90, 15, 0)
#define ARBEL_LIM_MAX_ICM			ARBEL_FIELD64(struct arbel_lim, 0xa0)

/* One piece of memory for MAP_FA, MAP_ICM_AUX or MAP_ICM, aligned to its own size. */
struct arbel_map {
	__be32 word[4];
};

#define ARBEL_MAP_ICM_ADDRESS			ARBEL_FIELD64(struct arbel_map, 0x00)
#define ARBEL_MAP_BUS_ADDRESS			ARBEL_FIELD64(struct arbel_map, 0x08)
#define ARBEL_MAP_LOG_PAGES			ARBEL_FIELD(struct arbel_map, 0x0c, 5, 0)

#define ARBEL_INIT_SINAI_KEYS			ARBEL_FIELD(struct arbel_init, 0x0c, 0, 0)
#define ARBEL_INIT_CHECKSUMS			ARBEL_FIELD(struct arbel_init, 0x14, 5, 3)
#define ARBEL_INIT_LOG_UARS			ARBEL_FIELD(struct arbel_init, 0x128, 11, 8)
#define ARBEL_INIT_LOG_UARC_PAGES		ARBEL_FIELD(struct arbel_init, 0x128, 21, 16)
#define ARBEL_INIT_UARC_BASE			ARBEL_FIELD64(struct arbel_init, 0x138)

#endif
