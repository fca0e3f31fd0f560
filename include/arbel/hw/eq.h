/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The event queue context and its entries. */
#ifndef ARBEL_HW_EQ_H
#define ARBEL_HW_EQ_H

#include <arbel/hw/field.h>

struct arbel_eqc {
	__be32 word[16];
};

/* The ring is reached through a translated region. */
#define ARBEL_EQC_TR			ARBEL_FIELD(struct arbel_eqc, 0x00, 18, 18)
/* An enum arbel_eq_owner. */
#define ARBEL_EQC_OWNER			ARBEL_FIELD(struct arbel_eqc, 0x00, 27, 24)
#define ARBEL_EQC_STATUS		ARBEL_FIELD(struct arbel_eqc, 0x00, 31, 28)
#define ARBEL_EQC_LOG_SIZE		ARBEL_FIELD(struct arbel_eqc, 0x0c, 28, 24)
/* ARBEL_EQ_INTR_MSIX plus a vector, or the adapter's INTx pin. */
#define ARBEL_EQC_INTR			ARBEL_FIELD(struct arbel_eqc, 0x14, 7, 0)
#define ARBEL_EQC_L_KEY			ARBEL_FIELD(struct arbel_eqc, 0x1c, 31, 0)

#define ARBEL_EQ_INTR_MSIX	0x80

enum arbel_eq_owner {
	ARBEL_EQ_OWNER_HW		= 1,
};

struct arbel_eqe {
	__be32 word[8];
};

#define ARBEL_EQE_SUBTYPE		ARBEL_FIELD(struct arbel_eqe, 0x00, 7, 0)
/* An enum arbel_event. */
#define ARBEL_EQE_TYPE			ARBEL_FIELD(struct arbel_eqe, 0x00, 23, 16)
/* Set means the card's. Software sets it again after reading. */
#define ARBEL_EQE_OWNER			ARBEL_FIELD(struct arbel_eqe, 0x1c, 7, 7)

/* What the rest holds depends on the type. */
#define ARBEL_EQE_CQN			ARBEL_FIELD(struct arbel_eqe, 0x04, 23, 0)
#define ARBEL_EQE_QPN			ARBEL_FIELD(struct arbel_eqe, 0x04, 23, 0)
#define ARBEL_EQE_SRQN			ARBEL_FIELD(struct arbel_eqe, 0x04, 23, 0)
#define ARBEL_EQE_CQ_SYNDROME		ARBEL_FIELD(struct arbel_eqe, 0x0c, 7, 0)
#define ARBEL_EQE_PORT			ARBEL_FIELD(struct arbel_eqe, 0x0c, 29, 28)
#define ARBEL_EQE_CMD_TOKEN		ARBEL_FIELD(struct arbel_eqe, 0x04, 15, 0)
#define ARBEL_EQE_CMD_STATUS		ARBEL_FIELD(struct arbel_eqe, 0x0c, 7, 0)
#define ARBEL_EQE_CMD_OUT_PARAM		ARBEL_FIELD64(struct arbel_eqe, 0x10)

/* The numbers are those that mthca uses. Each is also its bit in MAP_EQ's mask. */
enum arbel_event {
	ARBEL_EVENT_COMPLETION		= 0x00,
	ARBEL_EVENT_PATH_MIGRATED	= 0x01,
	ARBEL_EVENT_COMM_ESTABLISHED	= 0x02,
	ARBEL_EVENT_SQ_DRAINED		= 0x03,
	ARBEL_EVENT_CQ_ERROR		= 0x04,
	ARBEL_EVENT_QP_FATAL		= 0x05,
	ARBEL_EVENT_MIGRATION_FAILED	= 0x07,
	ARBEL_EVENT_DEVICE_FATAL	= 0x08,
	ARBEL_EVENT_PORT_CHANGE		= 0x09,
	ARBEL_EVENT_COMMAND		= 0x0a,
	ARBEL_EVENT_ECC			= 0x0e,
	ARBEL_EVENT_EQ_OVERFLOW		= 0x0f,
	ARBEL_EVENT_QP_INVALID_REQUEST	= 0x10,
	ARBEL_EVENT_QP_ACCESS_ERROR	= 0x11,
	ARBEL_EVENT_SRQ_FATAL		= 0x12,
	ARBEL_EVENT_LAST_WQE		= 0x13,
	ARBEL_EVENT_SRQ_LIMIT		= 0x14,
};

/* The subtype of a port change. */
#define ARBEL_PORT_CHANGE_ACTIVE	4

enum arbel_cq_error {
	ARBEL_CQ_ERROR_OVERRUN		= 1,
};

#endif
