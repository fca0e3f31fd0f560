/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A completion queue entry. */
#ifndef ARBEL_HW_CQE_H
#define ARBEL_HW_CQE_H

#include <arbel/hw/field.h>

struct arbel_cqe {
	__be32 word[8];
};

#define ARBEL_CQE_SHIFT	5

#define ARBEL_CQE_QPN			ARBEL_FIELD(struct arbel_cqe, 0x00, 23, 0)
#define ARBEL_CQE_CHECKSUM_HIGH		ARBEL_FIELD(struct arbel_cqe, 0x04, 31, 24)
#define ARBEL_CQE_SOURCE_QPN		ARBEL_FIELD(struct arbel_cqe, 0x08, 23, 0)
#define ARBEL_CQE_CHECKSUM_LOW		ARBEL_FIELD(struct arbel_cqe, 0x08, 31, 24)
#define ARBEL_CQE_SLID			ARBEL_FIELD(struct arbel_cqe, 0x0c, 15, 0)
#define ARBEL_CQE_PATH_BITS		ARBEL_FIELD(struct arbel_cqe, 0x0c, 22, 16)
#define ARBEL_CQE_GRH			ARBEL_FIELD(struct arbel_cqe, 0x0c, 23, 23)
#define ARBEL_CQE_IP_OK			ARBEL_FIELD(struct arbel_cqe, 0x0c, 24, 24)
#define ARBEL_CQE_SL			ARBEL_FIELD(struct arbel_cqe, 0x0c, 31, 28)
#define ARBEL_CQE_IMMEDIATE		ARBEL_FIELD(struct arbel_cqe, 0x10, 31, 0)
/* On QP1, in place of immediate data. */
#define ARBEL_CQE_PKEY_INDEX		ARBEL_FIELD(struct arbel_cqe, 0x10, 31, 16)
#define ARBEL_CQE_BYTE_COUNT		ARBEL_FIELD(struct arbel_cqe, 0x14, 31, 0)
/* The layouts say that bits 5:0 are zero, but real cards put the WQE's size there. */
#define ARBEL_CQE_WQE_ADDRESS		ARBEL_FIELD(struct arbel_cqe, 0x18, 31, 0)
/* Set means the card's. It is a plain flag, not a phase: software sets it again after reading. */
#define ARBEL_CQE_OWNER			ARBEL_FIELD(struct arbel_cqe, 0x1c, 7, 7)
/* Not valid in an error entry. */
#define ARBEL_CQE_SEND			ARBEL_FIELD(struct arbel_cqe, 0x1c, 23, 23)
/* The WQE's opcode for a send; for a receive, the wire opcode of the last packet. */
#define ARBEL_CQE_OPCODE		ARBEL_FIELD(struct arbel_cqe, 0x1c, 31, 24)

/* An error entry has only QPN, WQE_ADDRESS, OWNER, OPCODE and these. */
#define ARBEL_CQE_VENDOR_CODE		ARBEL_FIELD(struct arbel_cqe, 0x10, 23, 16)
#define ARBEL_CQE_SYNDROME		ARBEL_FIELD(struct arbel_cqe, 0x10, 31, 24)

enum arbel_cqe_opcode {
	/* Wire opcodes: the top three bits are the transport, and the rest the operation. */
	ARBEL_WIRE_SEND_LAST		= 0x02,
	ARBEL_WIRE_SEND_LAST_IMM	= 0x03,
	ARBEL_WIRE_SEND_ONLY		= 0x04,
	ARBEL_WIRE_SEND_ONLY_IMM	= 0x05,
	ARBEL_WIRE_WRITE_LAST_IMM	= 0x09,
	ARBEL_WIRE_WRITE_ONLY_IMM	= 0x0b,
	ARBEL_WIRE_OPERATION		= 0x1f,
	ARBEL_WIRE_DATAGRAM		= 0x60,

	ARBEL_CQE_RECV_ERROR		= 0xfe,
	ARBEL_CQE_SEND_ERROR		= 0xff,
};

enum arbel_syndrome {
	ARBEL_SYNDROME_LOCAL_LENGTH		= 0x01,
	ARBEL_SYNDROME_LOCAL_QP_OPERATION	= 0x02,
	ARBEL_SYNDROME_LOCAL_EE_OPERATION	= 0x03,
	ARBEL_SYNDROME_LOCAL_PROTECTION		= 0x04,
	ARBEL_SYNDROME_FLUSHED			= 0x05,
	ARBEL_SYNDROME_WINDOW_BIND		= 0x06,
	ARBEL_SYNDROME_BAD_RESPONSE		= 0x10,
	ARBEL_SYNDROME_LOCAL_ACCESS		= 0x11,
	ARBEL_SYNDROME_REMOTE_INVALID_REQUEST	= 0x12,
	ARBEL_SYNDROME_REMOTE_ACCESS		= 0x13,
	ARBEL_SYNDROME_REMOTE_OPERATION		= 0x14,
	ARBEL_SYNDROME_RETRIES_EXHAUSTED	= 0x15,
	ARBEL_SYNDROME_RNR_RETRIES_EXHAUSTED	= 0x16,
	ARBEL_SYNDROME_LOCAL_RDD_VIOLATION	= 0x20,
	ARBEL_SYNDROME_REMOTE_INVALID_RD	= 0x21,
	ARBEL_SYNDROME_REMOTE_ABORTED		= 0x22,
	ARBEL_SYNDROME_INVALID_EE_NUMBER	= 0x23,
	ARBEL_SYNDROME_INVALID_EE_STATE		= 0x24,
};

#endif
