/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The sizes and limits that the chips report. */
#ifndef MODEL_CORE_CAPS_H
#define MODEL_CORE_CAPS_H

#include "util/base.h"

#define VENDOR_MELLANOX		0x15b3

#define CARD_BAR_REGS		0
#define CARD_BAR_UAR		2
#define CARD_BAR_MEMORY		4
#define CARD_REGS_SIZE		0x100000
#define CARD_UAR_SIZE		0x800000
#define CARD_MEMORY_SIZE	0x8000000
#define CARD_MIN_DDR_SIZE	0x800000
#define CARD_MSIX_VECTORS	32
#define CARD_MSIX_TABLE		0x82000		/* in CARD_BAR_REGS; the bus serves both */
#define CARD_MSIX_PBA		0x82200

#define LOG_MAX_COMMANDS	6	/* of any family, as is MAX_WQE_BYTES */
#define LOG_MAX_QP_WQES		14	/* these two of a mem-free card */
#define LOG_MAX_SRQ_WQES	14
#define LOG_MAX_CQES		17
#define LOG_MAX_EQES		17
#define LOG_MAX_RESPONDER_READS	7
#define LOG_MAX_INITIATOR_READS	7
#define LOG_MAX_MGM_QPS		8
#define MAX_WQE_BYTES		1008
#define MAX_MTU_CODE		4	/* 2048 bytes */
#define MAX_VL_CODE		4	/* data VLs */
#define MAX_PORT_WIDTH		3	/* 1X and 4X */
#define ACK_DELAY		15

#define LOG_RESERVED_QPS	10
#define LOG_RESERVED_SRQS	6
#define LOG_RESERVED_CQS	7
#define LOG_RESERVED_MPTS	4
#define LOG_RESERVED_MTTS	4
#define RESERVED_UARS		1
#define UAR_SCRATCH_BYTES	32
#define MAX_ICM_BYTES		(523264ULL << 20)
#define FIRMWARE_PAGES		1284

#define ICM_PAGE_SHIFT	12
#define ICM_PAGE_SIZE	BIT(ICM_PAGE_SHIFT)

/* What mthca puts above the PD of an SRQ: its own name for the async EQ, not that EQ's number. */
#define SRQ_EQ_BYTE		1

#endif
