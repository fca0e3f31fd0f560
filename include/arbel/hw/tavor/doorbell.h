/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The doorbells of a UAR page in Tavor mode, by the MT23108 PRM layouts. Each is one 64-bit write.
 * No record stands behind them, so each must arrive once, and in order with others of its queue.
 */
#ifndef ARBEL_HW_TAVOR_DOORBELL_H
#define ARBEL_HW_TAVOR_DOORBELL_H

#include <arbel/hw/field.h>

#define ARBEL_UAR_SEND_DOORBELL	0x10
#define ARBEL_UAR_RECV_DOORBELL	0x18
#define ARBEL_UAR_CQ_DOORBELL	0x20

/* It repeats the address, opcode and size from the Next segment that leads to a batch. */
struct arbel_send_db {
	__be32 word[2];
};

#define ARBEL_SEND_DB_FENCE		ARBEL_FIELD(struct arbel_send_db, 0x00, 5, 5)
#define ARBEL_SEND_DB_QPN		ARBEL_FIELD(struct arbel_send_db, 0x04, 31, 8)

/* The rest of its first word is the address of the first WQE. */
struct arbel_recv_db {
	__be32 word[2];
};

/* The size of that WQE; 0 on an SRQ. */
#define ARBEL_RECV_DB_UNITS		ARBEL_FIELD(struct arbel_recv_db, 0x00, 5, 0)
/* 0 stands for ARBEL_RECV_DB_MAX_COUNT. */
#define ARBEL_RECV_DB_COUNT		ARBEL_FIELD(struct arbel_recv_db, 0x04, 7, 0)
/* A QPN or an SRQN. */
#define ARBEL_RECV_DB_QUEUE		ARBEL_FIELD(struct arbel_recv_db, 0x04, 31, 8)

#define ARBEL_RECV_DB_MAX_COUNT	256

/* The CQN is in the low 24 bits of the first word, and the second is the command's parameter. */
struct arbel_cq_db {
	__be32 word[2];
};

#define ARBEL_CQ_DB_COMMAND		ARBEL_FIELD(struct arbel_cq_db, 0x00, 31, 24)

enum arbel_cq_command {
	ARBEL_CQ_ADVANCE	= 1,	/* by one more than the parameter */
	ARBEL_CQ_ARM_NEXT	= 2,
	ARBEL_CQ_ARM_SOLICITED	= 3,
};

/* The parameter of an arm that counts from the card's own consumer index. */
#define ARBEL_CQ_ARM_AT_CONSUMER	0xffffffff

#endif
