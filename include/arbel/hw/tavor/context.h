/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the contexts of CQs, QPs and SRQs hold in Tavor mode, by the MT23108 PRM layouts. */
#ifndef ARBEL_HW_TAVOR_CONTEXT_H
#define ARBEL_HW_TAVOR_CONTEXT_H

#include <arbel/hw/cqc.h>
#include <arbel/hw/qpc.h>

/* More of enum arbel_cq_state. */
#define ARBEL_CQ_STATE_ARMED		0x1
#define ARBEL_CQ_STATE_ARMED_SOLICITED	0x4

/* A QP context says nothing of the rings: the card learns of each WQE by a doorbell or a link. */
#define ARBEL_QPC_SCHED_QUEUE		ARBEL_FIELD(struct arbel_qpc, 0x04, 3, 0)

struct arbel_srqc {
	__be32 word[8];
};

/* The stride, in WQE units. */
#define ARBEL_SRQC_UNITS		ARBEL_FIELD(struct arbel_srqc, 0x04, 5, 0)
#define ARBEL_SRQC_PD			ARBEL_FIELD(struct arbel_srqc, 0x08, 23, 0)
#define ARBEL_SRQC_L_KEY		ARBEL_FIELD(struct arbel_srqc, 0x0c, 31, 0)
#define ARBEL_SRQC_USR_PAGE		ARBEL_FIELD(struct arbel_srqc, 0x10, 23, 0)
/* The limit that ARM_SRQ set. */
#define ARBEL_SRQC_LWM			ARBEL_FIELD(struct arbel_srqc, 0x14, 31, 16)

#endif
