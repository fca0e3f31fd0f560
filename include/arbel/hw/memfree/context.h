/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the contexts of CQs, QPs, EQs and regions hold only on a mem-free card. */
#ifndef ARBEL_HW_MEMFREE_CONTEXT_H
#define ARBEL_HW_MEMFREE_CONTEXT_H

#include <arbel/hw/cqc.h>
#include <arbel/hw/eq.h>
#include <arbel/hw/mpt.h>
#include <arbel/hw/qpc.h>

/* Indexes, in the UAR's context, of the consumer record and the arm record. */
#define ARBEL_CQC_CI_DB_RECORD		ARBEL_FIELD(struct arbel_cqc, 0x34, 31, 0)
#define ARBEL_CQC_STATE_DB_RECORD	ARBEL_FIELD(struct arbel_cqc, 0x38, 31, 0)

/* More of enum arbel_cq_state. */
#define ARBEL_CQ_STATE_ARMED_SOLICITED	0x6
#define ARBEL_CQ_STATE_ARMED		0x9

#define ARBEL_QPC_SCHED_QUEUE		ARBEL_FIELD(struct arbel_qpc, 0x08, 3, 0)
/* Strides are log2 of the bytes, less ARBEL_LOG_STRIDE_BASE. */
#define ARBEL_QPC_LOG_SQ_STRIDE		ARBEL_FIELD(struct arbel_qpc, 0x08, 10, 8)
#define ARBEL_QPC_LOG_SQ_SIZE		ARBEL_FIELD(struct arbel_qpc, 0x08, 14, 11)
#define ARBEL_QPC_LOG_RQ_STRIDE		ARBEL_FIELD(struct arbel_qpc, 0x08, 18, 16)
#define ARBEL_QPC_LOG_RQ_SIZE		ARBEL_FIELD(struct arbel_qpc, 0x08, 22, 19)
/* A byte address, whose bits 5:0 are zero. */
#define ARBEL_QPC_SND_WQE_BASE		ARBEL_FIELD(struct arbel_qpc, 0x80, 31, 0)
#define ARBEL_QPC_SND_DB_RECORD		ARBEL_FIELD(struct arbel_qpc, 0x84, 31, 0)
/* A byte address, whose bits 5:0 are zero. */
#define ARBEL_QPC_RCV_WQE_BASE		ARBEL_FIELD(struct arbel_qpc, 0xa0, 31, 0)
#define ARBEL_QPC_RCV_DB_RECORD		ARBEL_FIELD(struct arbel_qpc, 0xa4, 31, 0)
#define ARBEL_QPC_SQ_WQE_COUNTER	ARBEL_FIELD(struct arbel_qpc, 0xb4, 15, 0)
#define ARBEL_QPC_RQ_WQE_COUNTER	ARBEL_FIELD(struct arbel_qpc, 0xb4, 31, 16)

/* An enum arbel_eq_state. */
#define ARBEL_EQC_ST			ARBEL_FIELD(struct arbel_eqc, 0x00, 11, 8)
#define ARBEL_EQC_PD			ARBEL_FIELD(struct arbel_eqc, 0x18, 23, 0)

enum arbel_eq_state {
	ARBEL_EQ_STATE_ARMED		= 0x9,
};

/* The card's form of a key has the table index in its low bits, and a tag above. */
static inline u32 arbel_key_to_hw(u32 key)
{
	return key >> 8 | key << 24;
}

static inline u32 arbel_key_from_hw(u32 hw_key)
{
	return hw_key << 8 | hw_key >> 24;
}

#endif
