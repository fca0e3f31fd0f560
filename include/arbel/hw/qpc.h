/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The queue pair context, and the mailbox of the commands that change and query it. */
#ifndef ARBEL_HW_QPC_H
#define ARBEL_HW_QPC_H

#include <arbel/hw/av.h>
#include <arbel/hw/wqe.h>

struct arbel_qpc {
	__be32 word[48];
};

/* mthca always sets it. */
#define ARBEL_QPC_DE			ARBEL_FIELD(struct arbel_qpc, 0x00, 8, 8)
/* An enum arbel_migration. */
#define ARBEL_QPC_PM_STATE		ARBEL_FIELD(struct arbel_qpc, 0x00, 12, 11)
/* An enum arbel_service. */
#define ARBEL_QPC_ST			ARBEL_FIELD(struct arbel_qpc, 0x00, 18, 16)
/* An enum arbel_qp_state. */
#define ARBEL_QPC_STATE			ARBEL_FIELD(struct arbel_qpc, 0x00, 31, 28)
/* log2 of the largest message. */
#define ARBEL_QPC_MSG_MAX		ARBEL_FIELD(struct arbel_qpc, 0x08, 28, 24)
#define ARBEL_QPC_MTU			ARBEL_FIELD(struct arbel_qpc, 0x08, 31, 29)
#define ARBEL_QPC_USR_PAGE		ARBEL_FIELD(struct arbel_qpc, 0x0c, 23, 0)
#define ARBEL_QPC_LOCAL_QPN		ARBEL_FIELD(struct arbel_qpc, 0x10, 23, 0)
#define ARBEL_QPC_REMOTE_QPN		ARBEL_FIELD(struct arbel_qpc, 0x14, 23, 0)
#define ARBEL_QPC_PD			ARBEL_FIELD(struct arbel_qpc, 0x64, 23, 0)
#define ARBEL_QPC_WQE_LKEY		ARBEL_FIELD(struct arbel_qpc, 0x6c, 31, 0)
/* Every send is signalled. */
#define ARBEL_QPC_SSC			ARBEL_FIELD(struct arbel_qpc, 0x70, 3, 3)
#define ARBEL_QPC_CUR_RETRY_COUNT	ARBEL_FIELD(struct arbel_qpc, 0x70, 7, 5)
#define ARBEL_QPC_CUR_RNR_RETRY		ARBEL_FIELD(struct arbel_qpc, 0x70, 10, 8)
/* The send queue may do atomics, writes and reads. */
#define ARBEL_QPC_SAE			ARBEL_FIELD(struct arbel_qpc, 0x70, 13, 13)
#define ARBEL_QPC_SWE			ARBEL_FIELD(struct arbel_qpc, 0x70, 14, 14)
#define ARBEL_QPC_SRE			ARBEL_FIELD(struct arbel_qpc, 0x70, 15, 15)
#define ARBEL_QPC_RETRY_COUNT		ARBEL_FIELD(struct arbel_qpc, 0x70, 18, 16)
/* log2 of the reads and atomics in flight as initiator. */
#define ARBEL_QPC_SRA_MAX		ARBEL_FIELD(struct arbel_qpc, 0x70, 23, 21)
#define ARBEL_QPC_FLIGHT_LIM		ARBEL_FIELD(struct arbel_qpc, 0x70, 27, 24)
#define ARBEL_QPC_ACK_REQ_FREQ		ARBEL_FIELD(struct arbel_qpc, 0x70, 31, 28)
#define ARBEL_QPC_NEXT_SEND_PSN		ARBEL_FIELD(struct arbel_qpc, 0x78, 23, 0)
#define ARBEL_QPC_CQN_SND		ARBEL_FIELD(struct arbel_qpc, 0x7c, 23, 0)
#define ARBEL_QPC_LAST_ACKED_PSN	ARBEL_FIELD(struct arbel_qpc, 0x88, 23, 0)
/* Every receive is signalled. */
#define ARBEL_QPC_RSC			ARBEL_FIELD(struct arbel_qpc, 0x90, 3, 3)
/* The receiver gives no end-to-end credits. An SRQ needs this. */
#define ARBEL_QPC_RIC			ARBEL_FIELD(struct arbel_qpc, 0x90, 4, 4)
/* The peer may do atomics, writes and reads. */
#define ARBEL_QPC_RAE			ARBEL_FIELD(struct arbel_qpc, 0x90, 13, 13)
#define ARBEL_QPC_RWE			ARBEL_FIELD(struct arbel_qpc, 0x90, 14, 14)
#define ARBEL_QPC_RRE			ARBEL_FIELD(struct arbel_qpc, 0x90, 15, 15)
/* log2 of the reads and atomics in flight as responder. */
#define ARBEL_QPC_RRA_MAX		ARBEL_FIELD(struct arbel_qpc, 0x90, 23, 21)
#define ARBEL_QPC_NEXT_RCV_PSN		ARBEL_FIELD(struct arbel_qpc, 0x94, 23, 0)
#define ARBEL_QPC_MIN_RNR_NAK		ARBEL_FIELD(struct arbel_qpc, 0x94, 28, 24)
/* The ICM address of the QP's first RDB entry, whose bits 4:0 are zero. */
#define ARBEL_QPC_RA_BUFF_ADDRESS	ARBEL_FIELD(struct arbel_qpc, 0x98, 31, 0)
#define ARBEL_QPC_CQN_RCV		ARBEL_FIELD(struct arbel_qpc, 0x9c, 23, 0)
#define ARBEL_QPC_Q_KEY			ARBEL_FIELD(struct arbel_qpc, 0xa8, 31, 0)
#define ARBEL_QPC_SRQN			ARBEL_FIELD(struct arbel_qpc, 0xac, 23, 0)
#define ARBEL_QPC_SRQ			ARBEL_FIELD(struct arbel_qpc, 0xac, 24, 24)

static inline struct arbel_av *arbel_qpc_path(struct arbel_qpc *qpc, bool alternate)
{
	return (struct arbel_av *)&qpc->word[(alternate ? 0x40 : 0x20) / 4];
}

struct arbel_qp_mailbox {
	__be32 opt_mask;	/* enum arbel_qp_option */
	__be32 reserved0;
	struct arbel_qpc qpc;
	__be32 reserved1[78];
};

enum arbel_qp_state {
	ARBEL_QP_STATE_RESET	= 0,
	ARBEL_QP_STATE_INIT	= 1,
	ARBEL_QP_STATE_RTR	= 2,
	ARBEL_QP_STATE_RTS	= 3,
	ARBEL_QP_STATE_SQE	= 4,
	ARBEL_QP_STATE_SQD	= 5,
	ARBEL_QP_STATE_ERROR	= 6,
	ARBEL_QP_STATE_DRAINING	= 7,
};

enum arbel_service {
	ARBEL_SERVICE_RC	= 0,
	ARBEL_SERVICE_UC	= 1,
	ARBEL_SERVICE_UD	= 3,
	ARBEL_SERVICE_MLX	= 7,	/* QP0 and QP1, whose packets software builds */
};

enum arbel_migration {
	ARBEL_PM_ARMED		= 0,
	ARBEL_PM_REARM		= 1,
	ARBEL_PM_MIGRATED	= 3,
};

/* The optional fields of a transition, as mthca numbers them. */
enum arbel_qp_option {
	ARBEL_QP_OPT_ALT_PATH		= 1 << 0,
	ARBEL_QP_OPT_RRE		= 1 << 1,
	ARBEL_QP_OPT_RAE		= 1 << 2,
	ARBEL_QP_OPT_RWE		= 1 << 3,
	ARBEL_QP_OPT_PKEY_INDEX		= 1 << 4,
	ARBEL_QP_OPT_Q_KEY		= 1 << 5,
	ARBEL_QP_OPT_RNR_TIMER		= 1 << 6,
	ARBEL_QP_OPT_PRIMARY_PATH	= 1 << 7,
	ARBEL_QP_OPT_SRA_MAX		= 1 << 8,
	ARBEL_QP_OPT_RRA_MAX		= 1 << 9,
	ARBEL_QP_OPT_PM_STATE		= 1 << 10,
	ARBEL_QP_OPT_PORT		= 1 << 11,
	ARBEL_QP_OPT_RETRY_COUNT	= 1 << 12,
	ARBEL_QP_OPT_ALT_RNR_RETRY	= 1 << 13,
	ARBEL_QP_OPT_ACK_TIMEOUT	= 1 << 14,
	ARBEL_QP_OPT_RNR_RETRY		= 1 << 15,
	ARBEL_QP_OPT_SCHED_QUEUE	= 1 << 16,
};

#endif
