/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The mailboxes of bring-up: what the firmware reports, and the memory and tables it is given. */
#ifndef ARBEL_HW_FW_H
#define ARBEL_HW_FW_H

#include <arbel/hw/field.h>

/* The unit of the firmware's memory, whatever the host's page size. */
#define ARBEL_PAGE_SHIFT	12
#define ARBEL_PAGE_SIZE		4096U

/* QUERY_FW. The addresses are bus addresses within BAR0. */
struct arbel_fw {
	__be32 word[64];
};

#define ARBEL_FW_MAJOR				ARBEL_FIELD(struct arbel_fw, 0x00, 15, 0)
#define ARBEL_FW_MINOR				ARBEL_FIELD(struct arbel_fw, 0x04, 15, 0)
#define ARBEL_FW_SUBMINOR			ARBEL_FIELD(struct arbel_fw, 0x04, 31, 16)
#define ARBEL_FW_LOG_MAX_COMMANDS		ARBEL_FIELD(struct arbel_fw, 0x0c, 7, 0)
#define ARBEL_FW_ERROR_BUF			ARBEL_FIELD64(struct arbel_fw, 0x30)
#define ARBEL_FW_ERROR_WORDS			ARBEL_FIELD(struct arbel_fw, 0x38, 31, 0)

/* QUERY_DEV_LIM */
struct arbel_lim {
	__be32 word[64];
};

#define ARBEL_LIM_LOG_QPS			ARBEL_FIELD(struct arbel_lim, 0x10, 4, 0)
#define ARBEL_LIM_LOG_RSVD_QPS			ARBEL_FIELD(struct arbel_lim, 0x10, 11, 8)
#define ARBEL_LIM_LOG_QP_DEPTH			ARBEL_FIELD(struct arbel_lim, 0x10, 23, 16)
#define ARBEL_LIM_LOG_SRQ_DEPTH			ARBEL_FIELD(struct arbel_lim, 0x10, 31, 24)
#define ARBEL_LIM_LOG_SRQS			ARBEL_FIELD(struct arbel_lim, 0x14, 20, 16)
#define ARBEL_LIM_LOG_RSVD_SRQS			ARBEL_FIELD(struct arbel_lim, 0x14, 31, 28)
#define ARBEL_LIM_LOG_CQS			ARBEL_FIELD(struct arbel_lim, 0x18, 4, 0)
#define ARBEL_LIM_LOG_RSVD_CQS			ARBEL_FIELD(struct arbel_lim, 0x18, 11, 8)
#define ARBEL_LIM_LOG_CQ_DEPTH			ARBEL_FIELD(struct arbel_lim, 0x18, 23, 16)
#define ARBEL_LIM_LOG_EQS			ARBEL_FIELD(struct arbel_lim, 0x1c, 2, 0)
#define ARBEL_LIM_RSVD_EQS			ARBEL_FIELD(struct arbel_lim, 0x1c, 11, 8)
#define ARBEL_LIM_LOG_MPTS			ARBEL_FIELD(struct arbel_lim, 0x1c, 21, 16)
#define ARBEL_LIM_LOG_MTTS			ARBEL_FIELD(struct arbel_lim, 0x20, 5, 0)
#define ARBEL_LIM_LOG_RSVD_MPTS			ARBEL_FIELD(struct arbel_lim, 0x20, 11, 8)
#define ARBEL_LIM_LOG_RSVD_MTTS			ARBEL_FIELD(struct arbel_lim, 0x20, 31, 28)
#define ARBEL_LIM_LOG_RESPONDER			ARBEL_FIELD(struct arbel_lim, 0x28, 5, 0)
#define ARBEL_LIM_LOG_INITIATOR			ARBEL_FIELD(struct arbel_lim, 0x28, 21, 16)
#define ARBEL_LIM_PORTS				ARBEL_FIELD(struct arbel_lim, 0x34, 3, 0)
#define ARBEL_LIM_VL				ARBEL_FIELD(struct arbel_lim, 0x34, 7, 4)
#define ARBEL_LIM_PORT_WIDTH			ARBEL_FIELD(struct arbel_lim, 0x34, 11, 8)
#define ARBEL_LIM_MTU				ARBEL_FIELD(struct arbel_lim, 0x34, 15, 12)
#define ARBEL_LIM_ACK_DELAY			ARBEL_FIELD(struct arbel_lim, 0x34, 20, 16)
#define ARBEL_LIM_LOG_GIDS			ARBEL_FIELD(struct arbel_lim, 0x38, 3, 0)
#define ARBEL_LIM_LOG_PKEYS			ARBEL_FIELD(struct arbel_lim, 0x3c, 3, 0)
#define ARBEL_LIM_RATES				ARBEL_FIELD(struct arbel_lim, 0x3c, 31, 16)
#define ARBEL_LIM_FLAGS				ARBEL_FIELD(struct arbel_lim, 0x44, 31, 0)
#define ARBEL_LIM_LOG_PAGE_SIZE			ARBEL_FIELD(struct arbel_lim, 0x48, 7, 0)
#define ARBEL_LIM_LOG_UAR_MIB			ARBEL_FIELD(struct arbel_lim, 0x48, 21, 16)
#define ARBEL_LIM_RSVD_UARS			ARBEL_FIELD(struct arbel_lim, 0x48, 31, 28)
#define ARBEL_LIM_SQ_WQE_BYTES			ARBEL_FIELD(struct arbel_lim, 0x50, 15, 0)
#define ARBEL_LIM_SQ_SGES			ARBEL_FIELD(struct arbel_lim, 0x50, 23, 16)
#define ARBEL_LIM_LOG_PDS			ARBEL_FIELD(struct arbel_lim, 0x64, 21, 16)
#define ARBEL_LIM_RSVD_PDS			ARBEL_FIELD(struct arbel_lim, 0x64, 31, 28)
#define ARBEL_LIM_QPC_SIZE			ARBEL_FIELD(struct arbel_lim, 0x80, 15, 0)
#define ARBEL_LIM_EQPC_SIZE			ARBEL_FIELD(struct arbel_lim, 0x84, 15, 0)
#define ARBEL_LIM_CQC_SIZE			ARBEL_FIELD(struct arbel_lim, 0x88, 15, 0)
#define ARBEL_LIM_EQC_SIZE			ARBEL_FIELD(struct arbel_lim, 0x88, 31, 16)
#define ARBEL_LIM_SCRATCH_SIZE			ARBEL_FIELD(struct arbel_lim, 0x8c, 15, 0)
#define ARBEL_LIM_SRQC_SIZE			ARBEL_FIELD(struct arbel_lim, 0x8c, 31, 16)

/* ARBEL_LIM_FLAGS */
enum arbel_cap {
	ARBEL_CAP_SRQ			= 1 << 6,
	ARBEL_CAP_CHECKSUM		= 1 << 7,
	ARBEL_CAP_PKEY_COUNTER		= 1 << 8,
	ARBEL_CAP_QKEY_COUNTER		= 1 << 9,
	ARBEL_CAP_WINDOWS		= 1 << 16,
	ARBEL_CAP_APM			= 1 << 17,
	ARBEL_CAP_ATOMIC		= 1 << 18,
	ARBEL_CAP_RAW_MULTICAST		= 1 << 19,
	ARBEL_CAP_AV_PORT_CHECK		= 1 << 20,
};

/* QUERY_ADAPTER. The vendor's data runs from 0x20 to the end. */
struct arbel_adapter {
	__be32 word[64];
};

#define ARBEL_ADAPTER_INTA_PIN			ARBEL_FIELD(struct arbel_adapter, 0x10, 31, 24)
#define ARBEL_ADAPTER_VSD_HEAD			ARBEL_FIELD(struct arbel_adapter, 0x20, 31, 16)
#define ARBEL_ADAPTER_VSD_TAIL			ARBEL_FIELD(struct arbel_adapter, 0xfc, 15, 0)

/* Where the board's name is: Topspin's boards sign the vendor's data at both ends (mthca). */
#define ARBEL_VSD_TOPSPIN		0x05ad
#define ARBEL_TOPSPIN_BOARD_OFFSET	0x40
#define ARBEL_MELLANOX_BOARD_OFFSET	0xf0
#define ARBEL_MELLANOX_BOARD_WORDS	4

/* INIT_HCA. A table's size shares the low bits of its base: set the base first. */
struct arbel_init {
	__be32 word[128];
};

#define ARBEL_INIT_CHECK_UD_PORT		ARBEL_FIELD(struct arbel_init, 0x14, 0, 0)
#define ARBEL_INIT_BIG_ENDIAN			ARBEL_FIELD(struct arbel_init, 0x14, 1, 1)
#define ARBEL_INIT_QPC_BASE			ARBEL_FIELD64(struct arbel_init, 0x30)
#define ARBEL_INIT_LOG_QPS			ARBEL_FIELD(struct arbel_init, 0x34, 4, 0)
#define ARBEL_INIT_EEC_BASE			ARBEL_FIELD64(struct arbel_init, 0x40)
#define ARBEL_INIT_SRQC_BASE			ARBEL_FIELD64(struct arbel_init, 0x48)
#define ARBEL_INIT_LOG_SRQS			ARBEL_FIELD(struct arbel_init, 0x4c, 4, 0)
#define ARBEL_INIT_CQC_BASE			ARBEL_FIELD64(struct arbel_init, 0x50)
#define ARBEL_INIT_LOG_CQS			ARBEL_FIELD(struct arbel_init, 0x54, 4, 0)
#define ARBEL_INIT_EQPC_BASE			ARBEL_FIELD64(struct arbel_init, 0x60)
#define ARBEL_INIT_EEEC_BASE			ARBEL_FIELD64(struct arbel_init, 0x70)
#define ARBEL_INIT_EQC_BASE			ARBEL_FIELD64(struct arbel_init, 0x80)
#define ARBEL_INIT_LOG_EQS			ARBEL_FIELD(struct arbel_init, 0x84, 3, 0)
#define ARBEL_INIT_RDB_BASE			ARBEL_FIELD64(struct arbel_init, 0x90)
#define ARBEL_INIT_MGM_BASE			ARBEL_FIELD64(struct arbel_init, 0xc0)
#define ARBEL_INIT_LOG_MGM_SIZE			ARBEL_FIELD(struct arbel_init, 0xd0, 15, 0)
#define ARBEL_INIT_MGM_HASH_SIZE		ARBEL_FIELD(struct arbel_init, 0xd4, 16, 0)
#define ARBEL_INIT_LOG_MGMS			ARBEL_FIELD(struct arbel_init, 0xd8, 4, 0)
#define ARBEL_INIT_MPT_BASE			ARBEL_FIELD64(struct arbel_init, 0xf0)
#define ARBEL_INIT_LOG_MPTS			ARBEL_FIELD(struct arbel_init, 0xf8, 5, 0)
#define ARBEL_INIT_MTT_BASE			ARBEL_FIELD64(struct arbel_init, 0x100)
#define ARBEL_INIT_LOG_UAR_PAGES		ARBEL_FIELD(struct arbel_init, 0x128, 7, 0)
#define ARBEL_INIT_SCRATCH_BASE			ARBEL_FIELD64(struct arbel_init, 0x130)

#endif
