/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The two doorbells of a UAR page, and the doorbell records that the card reads by DMA. */
#ifndef ARBEL_HW_MEMFREE_DOORBELL_H
#define ARBEL_HW_MEMFREE_DOORBELL_H

#include <arbel/hw/field.h>

/* Each is one 64-bit write. Receive queues and CQ consumption have records only. */
#define ARBEL_UAR_SEND_DOORBELL	0x10
#define ARBEL_UAR_CQ_DOORBELL	0x20

/* The low bits of its words repeat the opcode and size of the first WQE of a batch. */
struct arbel_send_db {
	__be32 word[2];
};

#define ARBEL_SEND_DB_FENCE		ARBEL_FIELD(struct arbel_send_db, 0x00, 5, 5)
/* WQEs posted before this batch. */
#define ARBEL_SEND_DB_COUNTER		ARBEL_FIELD(struct arbel_send_db, 0x00, 23, 8)
#define ARBEL_SEND_DB_COUNT		ARBEL_FIELD(struct arbel_send_db, 0x00, 31, 24)
#define ARBEL_SEND_DB_QPN		ARBEL_FIELD(struct arbel_send_db, 0x04, 31, 8)

#define ARBEL_SEND_DB_MAX_COUNT	255

/* The CQN is in the low 24 bits of the first word, and the second is the consumer counter. */
struct arbel_cq_db {
	__be32 word[2];
};

/* An enum arbel_arm. */
#define ARBEL_CQ_DB_COMMAND		ARBEL_FIELD(struct arbel_cq_db, 0x00, 26, 24)
#define ARBEL_CQ_DB_SEQUENCE		ARBEL_FIELD(struct arbel_cq_db, 0x00, 29, 28)

enum arbel_arm {
	ARBEL_ARM_SOLICITED	= 1,
	ARBEL_ARM_NEXT		= 2,
};

struct arbel_dbrec {
	__be32 word[2];
};

#define ARBEL_DBREC_CQ_COUNTER		ARBEL_FIELD(struct arbel_dbrec, 0x00, 31, 0)
#define ARBEL_DBREC_WQE_COUNTER		ARBEL_FIELD(struct arbel_dbrec, 0x00, 15, 0)
#define ARBEL_DBREC_ARM_COMMAND		ARBEL_FIELD(struct arbel_dbrec, 0x04, 2, 0)
#define ARBEL_DBREC_ARM_SEQUENCE	ARBEL_FIELD(struct arbel_dbrec, 0x04, 4, 3)
#define ARBEL_DBREC_TYPE		ARBEL_FIELD(struct arbel_dbrec, 0x04, 7, 5)
#define ARBEL_DBREC_QUEUE		ARBEL_FIELD(struct arbel_dbrec, 0x04, 31, 8)

#define ARBEL_DBREC_PAGE_SIZE	4096
#define ARBEL_DBRECS_PER_PAGE	512

enum arbel_dbrec_type {
	ARBEL_DBREC_FREE	= 0,
	ARBEL_DBREC_CQ_CI	= 1,
	ARBEL_DBREC_CQ_ARM	= 2,
	ARBEL_DBREC_SQ		= 3,
	ARBEL_DBREC_RQ		= 4,
	ARBEL_DBREC_SRQ		= 5,
};

/*
 * Records that stand behind a doorbell take indexes from 0 upward, and the others from the top
 * downward. Our guess is that firmware scans the first group to recover dropped doorbells.
 */
static inline bool arbel_dbrec_grows_up(enum arbel_dbrec_type type)
{
	return type == ARBEL_DBREC_CQ_ARM || type == ARBEL_DBREC_SQ;
}

/* The second word of a record. */
static __always_inline u32 arbel_dbrec_label(enum arbel_dbrec_type type, u32 queue)
{
	return arbel_prep(ARBEL_DBREC_TYPE, type) | arbel_prep(ARBEL_DBREC_QUEUE, queue);
}

static inline void arbel_dbrec_init(struct arbel_dbrec *rec, enum arbel_dbrec_type type, u32 queue)
{
	arbel_dma_store64(rec->word, arbel_dbrec_label(type, queue));
}

#endif
