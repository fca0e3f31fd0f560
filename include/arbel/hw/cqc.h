/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The completion queue context: SW2HW_CQ, QUERY_CQ, HW2SW_CQ and RESIZE_CQ. */
#ifndef ARBEL_HW_CQC_H
#define ARBEL_HW_CQC_H

#include <arbel/hw/field.h>

struct arbel_cqc {
	__be32 word[16];
};

/* The event delivery state machine, an enum arbel_cq_state. */
#define ARBEL_CQC_ST			ARBEL_FIELD(struct arbel_cqc, 0x00, 11, 8)
/* Ignore overruns. Software may then neither arm the CQ nor update its consumer record. */
#define ARBEL_CQC_OI			ARBEL_FIELD(struct arbel_cqc, 0x00, 17, 17)
/*
 * The PRM layouts reserve this bit and E_EQN. On Tavor they turn address translation on and name
 * the EQ for errors. mthca fills them on every chip, and no card has run a translated ring without.
 */
#define ARBEL_CQC_TR			ARBEL_FIELD(struct arbel_cqc, 0x00, 18, 18)
#define ARBEL_CQC_E_EQN			ARBEL_FIELD(struct arbel_cqc, 0x10, 7, 0)
/* An enum arbel_cq_status. No command clears it. */
#define ARBEL_CQC_STATUS		ARBEL_FIELD(struct arbel_cqc, 0x00, 31, 28)
/* Of the ring, within the region that L_KEY names. */
#define ARBEL_CQC_START_ADDRESS		ARBEL_FIELD64(struct arbel_cqc, 0x04)
/* The UAR that may ring this CQ's doorbell, and whose context holds its records. */
#define ARBEL_CQC_USR_PAGE		ARBEL_FIELD(struct arbel_cqc, 0x0c, 23, 0)
#define ARBEL_CQC_LOG_SIZE		ARBEL_FIELD(struct arbel_cqc, 0x0c, 28, 24)
/* The EQ that gets completion events. */
#define ARBEL_CQC_C_EQN			ARBEL_FIELD(struct arbel_cqc, 0x14, 7, 0)
#define ARBEL_CQC_PD			ARBEL_FIELD(struct arbel_cqc, 0x18, 23, 0)
#define ARBEL_CQC_L_KEY			ARBEL_FIELD(struct arbel_cqc, 0x1c, 31, 0)
/* The card keeps these two. The PRM layouts do not say exactly what they mean. */
#define ARBEL_CQC_LAST_NOTIFIED_INDEX	ARBEL_FIELD(struct arbel_cqc, 0x20, 31, 0)
#define ARBEL_CQC_SOLICIT_PRODUCER_INDEX	ARBEL_FIELD(struct arbel_cqc, 0x24, 31, 0)
/* Both counters run freely over 32 bits, through resizes too. */
#define ARBEL_CQC_CONSUMER_COUNTER	ARBEL_FIELD(struct arbel_cqc, 0x28, 31, 0)
#define ARBEL_CQC_PRODUCER_COUNTER	ARBEL_FIELD(struct arbel_cqc, 0x2c, 31, 0)
#define ARBEL_CQC_CQN			ARBEL_FIELD(struct arbel_cqc, 0x30, 23, 0)

/* RESIZE_CQ reads only START_ADDRESS, LOG_SIZE and L_KEY. */

#define ARBEL_CQ_MAX_LOG_SIZE	17

/* Each family has its own codes for the two armed states. */
enum arbel_cq_state {
	ARBEL_CQ_STATE_DISARMED		= 0x0,
	ARBEL_CQ_STATE_FIRED		= 0xa,
};

enum arbel_cq_status {
	ARBEL_CQ_STATUS_OK		= 0x0,
	ARBEL_CQ_STATUS_OVERFLOW	= 0x9,
};

#endif
