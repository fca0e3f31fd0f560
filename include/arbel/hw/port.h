/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Mailboxes of the port commands: INIT_IB, SET_IB and MAD_IFC. */
#ifndef ARBEL_HW_PORT_H
#define ARBEL_HW_PORT_H

#include <arbel/hw/field.h>

struct arbel_init_ib {
	__be32 word[64];
};

#define ARBEL_INIT_IB_MTU_CAP		ARBEL_FIELD(struct arbel_init_ib, 0x00, 15, 12)
#define ARBEL_INIT_IB_PORT_WIDTH_CAP	ARBEL_FIELD(struct arbel_init_ib, 0x00, 11, 8)
#define ARBEL_INIT_IB_VL_CAP		ARBEL_FIELD(struct arbel_init_ib, 0x00, 7, 4)
#define ARBEL_INIT_IB_MAX_GID		ARBEL_FIELD(struct arbel_init_ib, 0x04, 15, 0)
#define ARBEL_INIT_IB_MAX_PKEY		ARBEL_FIELD(struct arbel_init_ib, 0x08, 15, 0)

struct arbel_set_ib {
	__be32 word[16];
};

/* RQK resets the Q_Key violation counter. */
#define ARBEL_SET_IB_RQK		ARBEL_FIELD(struct arbel_set_ib, 0x00, 0, 0)
#define ARBEL_SET_IB_CAPABILITY_MASK	ARBEL_FIELD(struct arbel_set_ib, 0x04, 31, 0)

/* A MAD and then, with ARBEL_MAD_IFC_RECEIVED, how it arrived. */
struct arbel_mad_ifc {
	__be32 word[128];
};

/* The PRM layouts have SENDER_QPN to PKEY_INDEX one word lower. We follow mthca, which has run. */
#define ARBEL_MAD_IFC_MY_QPN		ARBEL_FIELD(struct arbel_mad_ifc, 0x100, 23, 0)
#define ARBEL_MAD_IFC_SENDER_QPN	ARBEL_FIELD(struct arbel_mad_ifc, 0x108, 23, 0)
#define ARBEL_MAD_IFC_SENDER_SL		ARBEL_FIELD(struct arbel_mad_ifc, 0x10c, 31, 28)
#define ARBEL_MAD_IFC_HAS_GRH		ARBEL_FIELD(struct arbel_mad_ifc, 0x10c, 23, 23)
#define ARBEL_MAD_IFC_PATH_BITS		ARBEL_FIELD(struct arbel_mad_ifc, 0x10c, 22, 16)
#define ARBEL_MAD_IFC_SENDER_LID	ARBEL_FIELD(struct arbel_mad_ifc, 0x10c, 15, 0)
#define ARBEL_MAD_IFC_PKEY_INDEX	ARBEL_FIELD(struct arbel_mad_ifc, 0x110, 15, 0)
#define ARBEL_MAD_IFC_GRH_WORD		(0x140 / 4)

/* The input modifier is the port, with the sender's LID above it. */
#define ARBEL_MAD_IFC_LID_SHIFT		16

/* Bits of the opcode modifier */
enum {
	ARBEL_MAD_IFC_NO_MKEY_CHECK	= 1 << 0,
	ARBEL_MAD_IFC_NO_BKEY_CHECK	= 1 << 1,
	ARBEL_MAD_IFC_RECEIVED		= 1 << 2,
};

#endif
