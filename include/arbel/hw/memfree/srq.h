/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The shared receive queue context. */
#ifndef ARBEL_HW_MEMFREE_SRQ_H
#define ARBEL_HW_MEMFREE_SRQ_H

#include <arbel/hw/wqe.h>

struct arbel_srqc {
	__be32 word[12];
};

#define ARBEL_SRQC_SRQN			ARBEL_FIELD(struct arbel_srqc, 0x00, 23, 0)
#define ARBEL_SRQC_LOG_SIZE		ARBEL_FIELD(struct arbel_srqc, 0x00, 27, 24)
#define ARBEL_SRQC_L_KEY		ARBEL_FIELD(struct arbel_srqc, 0x04, 31, 0)
#define ARBEL_SRQC_DB_RECORD		ARBEL_FIELD(struct arbel_srqc, 0x08, 31, 0)
#define ARBEL_SRQC_USR_PAGE		ARBEL_FIELD(struct arbel_srqc, 0x0c, 23, 0)
/* log2 of the bytes, less ARBEL_LOG_STRIDE_BASE. */
#define ARBEL_SRQC_LOG_STRIDE		ARBEL_FIELD(struct arbel_srqc, 0x0c, 31, 29)
#define ARBEL_SRQC_PD			ARBEL_FIELD(struct arbel_srqc, 0x18, 23, 0)
/* Reserved in the PRM layouts. mthca writes 1, whatever number its asynchronous EQ has. */
#define ARBEL_SRQC_EQ			ARBEL_FIELD(struct arbel_srqc, 0x18, 31, 24)
/* The limit that ARM_SRQ set. It clears when its event fires. */
#define ARBEL_SRQC_LWM			ARBEL_FIELD(struct arbel_srqc, 0x1c, 31, 16)

#endif
