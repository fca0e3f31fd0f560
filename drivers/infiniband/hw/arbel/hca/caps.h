/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a card can do, as its firmware reports it and the driver has checked it. */
#ifndef ARBEL_HCA_CAPS_H
#define ARBEL_HCA_CAPS_H

#include <arbel/hw/fw.h>

#define ARBEL_MAX_PORTS		2

/* Multicast entries, as in mthca: 56 members each, half of them hashed and half overflow. */
#define ARBEL_MGM_ENTRY_SIZE	256
#define ARBEL_MGM_ENTRIES	8192
#define ARBEL_MGM_HASHED	(ARBEL_MGM_ENTRIES / 2)

/* The reads and atomics that a QP may be serving at once: by default, and at most. */
#define ARBEL_RESPONDER_DEPTH		4
#define ARBEL_MAX_RESPONDER_DEPTH	128

struct arbel_caps {
	u64 fw_ver;		/* major << 32 | minor << 16 | subminor */
	char board_id[64];
	u32 revision;		/* of the chip; 0 if only NodeInfo has it */
	u32 flags;		/* enum arbel_cap */
	u8 key_bits;		/* of an MPT entry's number: its index, and a generation */
	bool low_key_tags;	/* a key's low byte is no part of the index */
	u8 inta_pin;
	u8 num_ports;
	u8 max_mtu;		/* coded as in PortInfo */
	u16 rate_support;	/* bit n: static rate code n works */
	u32 gid_table_len;
	u32 pkey_table_len;
	u32 min_page_size;
	u32 page_sizes;		/* a bit for each that an MR may use */
	u32 max_cqe;
	u32 max_qp_wr;
	u32 max_srq_wr;		/* one less than the largest ring */
	u32 max_sge;		/* fits any WQE, a datagram's too */
	u32 max_srq_sge;
	u32 max_wqe_bytes;
	u32 max_initiator_depth;
	u32 max_responder_depth;
};

#endif
