/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Where the registers are. */
#ifndef MODEL_CORE_REGS_H
#define MODEL_CORE_REGS_H

/* Offsets in the register BAR. A mem-free QUERY_FW gives all but the first two. */
#define REG_HCR			0x80680
#define REG_RESET		0xf0010
#define REG_CLEAR_INT		0xf00d8
#define REG_EQ_ARM		0x61748		/* these two are mem-free only */
#define REG_EQ_CONSUMER		0x72000
#define REG_ERROR_BUFFER	0x82a50
#define ERROR_BUFFER_WORDS	16

/* Tavor mode only */
#define REG_ECR			0x80700
#define REG_CLEAR_ECR		0x80708

/* Offsets in a UAR */
#define UAR_SEND_DOORBELL	0x10
#define UAR_RECV_DOORBELL	0x18	/* Tavor mode only */
#define UAR_CQ_DOORBELL		0x20
#define UAR_EQ_DOORBELL		0x28	/* Tavor mode only */
#define UAR_COMMAND		0x100	/* in UAR 0 */

#endif
