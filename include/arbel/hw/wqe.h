/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Work queue entries: a header, and then segments in units of 16 bytes. */
#ifndef ARBEL_HW_WQE_H
#define ARBEL_HW_WQE_H

#include <arbel/hw/field.h>

#define ARBEL_WQE_UNIT		16
#define ARBEL_LOG_STRIDE_BASE	4
#define ARBEL_MIN_LOG_STRIDE	6

/* The header. Its first two words are the Next segment, which leads to the following WQE. */
struct arbel_wqe {
	__be32 word[4];
};

#define ARBEL_WQE_NEXT_OPCODE		ARBEL_FIELD(struct arbel_wqe, 0x00, 4, 0)
#define ARBEL_WQE_NEXT_ADDRESS		ARBEL_FIELD(struct arbel_wqe, 0x00, 31, 6)
#define ARBEL_WQE_NEXT_UNITS		ARBEL_FIELD(struct arbel_wqe, 0x04, 5, 0)
#define ARBEL_WQE_NEXT_FENCE		ARBEL_FIELD(struct arbel_wqe, 0x04, 6, 6)

/* The other two are this WQE's control segment, and are zero in a receive. */
#define ARBEL_WQE_ALWAYS1		ARBEL_FIELD(struct arbel_wqe, 0x08, 0, 0)
#define ARBEL_WQE_SOLICITED		ARBEL_FIELD(struct arbel_wqe, 0x08, 1, 1)
#define ARBEL_WQE_SIGNALED		ARBEL_FIELD(struct arbel_wqe, 0x08, 3, 3)
#define ARBEL_WQE_IP_CHECKSUM		ARBEL_FIELD(struct arbel_wqe, 0x08, 4, 4)
#define ARBEL_WQE_TCP_UDP_CHECKSUM	ARBEL_FIELD(struct arbel_wqe, 0x08, 5, 5)
#define ARBEL_WQE_IMMEDIATE		ARBEL_FIELD(struct arbel_wqe, 0x0c, 31, 0)

/* On an MLX QP they hold these instead, and SIGNALED. The card computes both CRCs. */
#define ARBEL_WQE_MLX_SL		ARBEL_FIELD(struct arbel_wqe, 0x08, 11, 8)
#define ARBEL_WQE_MLX_KEEP_SLID		ARBEL_FIELD(struct arbel_wqe, 0x08, 16, 16)
#define ARBEL_WQE_MLX_VL15		ARBEL_FIELD(struct arbel_wqe, 0x08, 17, 17)
#define ARBEL_WQE_MLX_DLID		ARBEL_FIELD(struct arbel_wqe, 0x0c, 31, 16)

enum arbel_wqe_opcode {
	ARBEL_OP_NOP		= 0x00,
	ARBEL_OP_WRITE		= 0x08,
	ARBEL_OP_WRITE_IMM	= 0x09,
	ARBEL_OP_SEND		= 0x0a,
	ARBEL_OP_SEND_IMM	= 0x0b,
	ARBEL_OP_READ		= 0x10,
	ARBEL_OP_COMPARE_SWAP	= 0x11,
	ARBEL_OP_FETCH_ADD	= 0x12,
	ARBEL_OP_BIND		= 0x18,
};

struct arbel_remote {
	__be32 word[4];
};

#define ARBEL_REMOTE_ADDRESS		ARBEL_FIELD64(struct arbel_remote, 0x00)
#define ARBEL_REMOTE_KEY		ARBEL_FIELD(struct arbel_remote, 0x08, 31, 0)

/* Follows the remote address. */
struct arbel_atomic {
	__be32 word[4];
};

#define ARBEL_ATOMIC_SWAP_ADD		ARBEL_FIELD64(struct arbel_atomic, 0x00)
#define ARBEL_ATOMIC_COMPARE		ARBEL_FIELD64(struct arbel_atomic, 0x08)

/* It begins with a struct arbel_av: the address vector, or in Tavor mode a reference to one. */
struct arbel_datagram {
	__be32 word[12];
};

/* The Q_Key is the next word. */
#define ARBEL_DATAGRAM_QPN		ARBEL_FIELD(struct arbel_datagram, 0x20, 23, 0)

struct arbel_bind {
	__be32 word[8];
};

#define ARBEL_BIND_READ			ARBEL_FIELD(struct arbel_bind, 0x00, 29, 29)
#define ARBEL_BIND_WRITE		ARBEL_FIELD(struct arbel_bind, 0x00, 30, 30)
#define ARBEL_BIND_ATOMIC		ARBEL_FIELD(struct arbel_bind, 0x00, 31, 31)
#define ARBEL_BIND_NEW_KEY		ARBEL_FIELD(struct arbel_bind, 0x08, 31, 0)
#define ARBEL_BIND_REGION_KEY		ARBEL_FIELD(struct arbel_bind, 0x0c, 31, 0)
#define ARBEL_BIND_ADDRESS		ARBEL_FIELD64(struct arbel_bind, 0x10)
#define ARBEL_BIND_LENGTH		ARBEL_FIELD64(struct arbel_bind, 0x18)

/* A data segment: one SGE; or, with INLINE, one word and then the data, padded to a unit. */
struct arbel_data {
	__be32 word[4];
};

/* A length of 0 is said to mean 2 GiB, so an empty SGE is never written. */
#define ARBEL_DATA_LENGTH		ARBEL_FIELD(struct arbel_data, 0x00, 30, 0)
#define ARBEL_DATA_INLINE		ARBEL_FIELD(struct arbel_data, 0x00, 31, 31)
/* The L_Key is the word before this. */
#define ARBEL_DATA_ADDRESS		ARBEL_FIELD64(struct arbel_data, 0x08)

#define ARBEL_INLINE_HEADER	4

#endif
