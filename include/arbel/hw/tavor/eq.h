/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The context, the doorbell and the registers of EQs in Tavor mode, by the MT23108 PRM layouts. */
#ifndef ARBEL_HW_TAVOR_EQ_H
#define ARBEL_HW_TAVOR_EQ_H

#include <arbel/hw/eq.h>

/* An enum arbel_eq_state. */
#define ARBEL_EQC_ST			ARBEL_FIELD(struct arbel_eqc, 0x00, 9, 8)
/* The UAR that may ring this EQ's doorbell. */
#define ARBEL_EQC_USR_PAGE		ARBEL_FIELD(struct arbel_eqc, 0x0c, 23, 0)
#define ARBEL_EQC_PD			ARBEL_FIELD(struct arbel_eqc, 0x10, 23, 0)

enum arbel_eq_state {
	ARBEL_EQ_STATE_ARMED	= 1,
};

#define ARBEL_UAR_EQ_DOORBELL	0x28

/* The second word is the command's parameter. */
struct arbel_eq_db {
	__be32 word[2];
};

#define ARBEL_EQ_DB_EQN			ARBEL_FIELD(struct arbel_eq_db, 0x00, 5, 0)
#define ARBEL_EQ_DB_COMMAND		ARBEL_FIELD(struct arbel_eq_db, 0x00, 31, 24)

enum arbel_eq_command {
	ARBEL_EQ_ARM		= 2,
	ARBEL_EQ_DISARM_CQ	= 3,	/* a CQ that has fired takes no arm before this */
	ARBEL_EQ_SET_CONSUMER	= 4,	/* to an index, which is less than the ring's size */
};

/* In BAR0. The event cause register (ECR) has a bit for each EQ; these words serve the first 32. */
#define ARBEL_ECR_OFFSET	0x80704
#define ARBEL_CLEAR_ECR_OFFSET	0x8070c
#define ARBEL_CLEAR_INT_OFFSET	0xf00d8

#endif
