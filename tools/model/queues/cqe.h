/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Writing CQEs. */
#ifndef MODEL_QUEUES_CQE_H
#define MODEL_QUEUES_CQE_H

#include "util/base.h"

struct card;
struct cq;

enum syndrome {
	SYNDROME_NONE		= 0x00,
	SYNDROME_LOCAL_LENGTH	= 0x01,
	SYNDROME_LOCAL_QP_OP	= 0x02,
	SYNDROME_LOCAL_PROT	= 0x04,
	SYNDROME_FLUSHED	= 0x05,
	SYNDROME_BIND		= 0x06,
	SYNDROME_BAD_RESPONSE	= 0x10,
	SYNDROME_LOCAL_ACCESS	= 0x11,
	SYNDROME_REMOTE_INVALID	= 0x12,
	SYNDROME_REMOTE_ACCESS	= 0x13,
	SYNDROME_REMOTE_OP	= 0x14,
	SYNDROME_RETRIES	= 0x15,
	SYNDROME_RNR_RETRIES	= 0x16,
};

/* With a syndrome, only @qpn, @wqe_addr, @wqe_units, @doorbells and @send are used. */
struct completion {
	u32 qpn;
	u32 wqe_addr;
	u32 byte_count;
	u32 immediate;		/* the whole word: on QP1, the P_Key index << 16 */
	u32 source_qpn;
	u16 source_lid;
	u16 checksum;
	u16 doorbells;		/* in Tavor mode, the further ones that an error covers */
	u8 wqe_units;		/* the WQE's size */
	u8 sl;
	u8 path_bits;
	u8 opcode;		/* the WQE's for a send, the last packet's for a receive */
	u8 syndrome;
	bool send;
	bool has_immediate;	/* or a P_Key index: of a receive */
	bool has_byte_count;	/* of a send: a receive always has one */
	bool grh;
	bool ip_ok;
	bool solicited;
	bool force_event;	/* the WQE's event bit */
};

/* False if the CQ is gone or has failed: the QP must then fail with EVENT_QP_FATAL. */
bool cq_complete(struct card *card, u32 cqn, const struct completion *completion);

/* Writes any 32 bytes as the next entry. False if the CQ has failed. */
bool cq_push(struct cq *cq, const u8 *entry, bool solicited);

#endif
