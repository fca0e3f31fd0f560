/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* DIAG_RPRT's report of transport errors: 32-bit counters for the whole card. */
#ifndef ARBEL_HW_DIAG_H
#define ARBEL_HW_DIAG_H

#include <arbel/hw/field.h>

/* The opcode modifier is mlx4's for the same layout. No driver is known to have sent it here. */
#define ARBEL_DIAG_TRANSPORT	2

struct arbel_diag {
	__be32 word[128];
};

#define ARBEL_DIAG_RQ_NUM_LLE		ARBEL_FIELD(struct arbel_diag, 0x000, 31, 0)
#define ARBEL_DIAG_SQ_NUM_LLE		ARBEL_FIELD(struct arbel_diag, 0x004, 31, 0)
#define ARBEL_DIAG_RQ_NUM_LQPOE		ARBEL_FIELD(struct arbel_diag, 0x008, 31, 0)
#define ARBEL_DIAG_SQ_NUM_LQPOE		ARBEL_FIELD(struct arbel_diag, 0x00c, 31, 0)
#define ARBEL_DIAG_RQ_NUM_LPE		ARBEL_FIELD(struct arbel_diag, 0x018, 31, 0)
#define ARBEL_DIAG_SQ_NUM_LPE		ARBEL_FIELD(struct arbel_diag, 0x01c, 31, 0)
#define ARBEL_DIAG_RQ_NUM_WRFE		ARBEL_FIELD(struct arbel_diag, 0x020, 31, 0)
#define ARBEL_DIAG_SQ_NUM_WRFE		ARBEL_FIELD(struct arbel_diag, 0x024, 31, 0)
#define ARBEL_DIAG_SQ_NUM_MWBE		ARBEL_FIELD(struct arbel_diag, 0x02c, 31, 0)
#define ARBEL_DIAG_SQ_NUM_BRE		ARBEL_FIELD(struct arbel_diag, 0x034, 31, 0)
#define ARBEL_DIAG_RQ_NUM_LAE		ARBEL_FIELD(struct arbel_diag, 0x038, 31, 0)
#define ARBEL_DIAG_SQ_NUM_RIRE		ARBEL_FIELD(struct arbel_diag, 0x044, 31, 0)
#define ARBEL_DIAG_RQ_NUM_RIRE		ARBEL_FIELD(struct arbel_diag, 0x048, 31, 0)
#define ARBEL_DIAG_SQ_NUM_RAE		ARBEL_FIELD(struct arbel_diag, 0x04c, 31, 0)
#define ARBEL_DIAG_RQ_NUM_RAE		ARBEL_FIELD(struct arbel_diag, 0x050, 31, 0)
#define ARBEL_DIAG_SQ_NUM_ROE		ARBEL_FIELD(struct arbel_diag, 0x054, 31, 0)
#define ARBEL_DIAG_SQ_NUM_TREE		ARBEL_FIELD(struct arbel_diag, 0x05c, 31, 0)
#define ARBEL_DIAG_SQ_NUM_RREE		ARBEL_FIELD(struct arbel_diag, 0x064, 31, 0)
#define ARBEL_DIAG_RQ_NUM_OOS		ARBEL_FIELD(struct arbel_diag, 0x100, 31, 0)
#define ARBEL_DIAG_SQ_NUM_OOS		ARBEL_FIELD(struct arbel_diag, 0x104, 31, 0)
#define ARBEL_DIAG_RQ_NUM_UDSDPRD	ARBEL_FIELD(struct arbel_diag, 0x118, 31, 0)
#define ARBEL_DIAG_RQ_NUM_UCSDPRD	ARBEL_FIELD(struct arbel_diag, 0x120, 31, 0)
#define ARBEL_DIAG_NUM_CQOVF		ARBEL_FIELD(struct arbel_diag, 0x1a0, 31, 0)
#define ARBEL_DIAG_NUM_EQOVF		ARBEL_FIELD(struct arbel_diag, 0x1a4, 31, 0)
#define ARBEL_DIAG_NUM_BADDB		ARBEL_FIELD(struct arbel_diag, 0x1a8, 31, 0)

#endif
