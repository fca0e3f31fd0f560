/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Work queue entries: their segments, and the data that they point to. */
#ifndef MODEL_TRANSPORT_WQE_H
#define MODEL_TRANSPORT_WQE_H

#include "core/caps.h"

#define WQE_UNIT		16
#define WQE_MIN_STRIDE		64
#define WQE_MAX_STRIDE		512	/* of a mem-free ring */
#define WQE_SENTINEL_LKEY	0x100
#define VECTOR_BYTES		32
#define WQE_ADDRESS_MASK	(~(WQE_MIN_STRIDE - 1ULL))

/* The first segment: what follows this WQE, then its own control words */
#define WQE_NEXT_OPCODE		FIELD(0x00, 4, 0)
#define WQE_NEXT_UNITS		FIELD(0x04, 5, 0)
#define WQE_NEXT_FENCE		FIELD(0x04, 6, 6)
#define WQE_NEXT_ALWAYS_1	FIELD(0x04, 7, 7)
#define WQE_NEXT_DOORBELL	WQE_NEXT_ALWAYS_1	/* DBD, in Tavor mode */
#define WQE_NEXT_BYTES		8
#define WQE_FLAGS		FIELD(0x08, 7, 0)
#define WQE_IMMEDIATE		0x0c

#define DATA_LENGTH		FIELD(0x00, 30, 0)
#define DATA_LKEY		0x04

enum wqe_flag {
	WQE_ALWAYS_1		= 1 << 0,
	WQE_SOLICITED		= 1 << 1,
	WQE_EVENT		= 1 << 2,
	WQE_SIGNALLED		= 1 << 3,
	WQE_IP_CHECKSUM		= 1 << 4,
	WQE_TCP_UDP_CHECKSUM	= 1 << 5,
};

enum wqe_opcode {
	WQE_NOP			= 0x00,
	WQE_WRITE		= 0x08,
	WQE_WRITE_IMM		= 0x09,
	WQE_SEND		= 0x0a,
	WQE_SEND_IMM		= 0x0b,
	WQE_READ		= 0x10,
	WQE_COMPARE_SWAP	= 0x11,
	WQE_FETCH_ADD		= 0x12,
	WQE_BIND		= 0x18,
};

/* What a doorbell, or the WQE before, says of a send WQE. */
struct wqe_link {
	u8 opcode;
	u8 units;
	bool fence;
};

/* A checked run of data segments. */
struct sg_list {
	const u8 *start;
	const u8 *end;
	u64 length;
	bool has_inline;
	bool huge_zero;		/* a pointer of length 0 stands for 2 GiB */
};

struct send_wqe {
	bool valid;
	u32 counter;
	unsigned int traits;	/* PKT_SEND, _WRITE, _READ, _ATOMIC and _IMM; 0 for a local one */
	struct sg_list data;
	u8 vector[VECTOR_BYTES];	/* of a datagram */
	u8 raw[MAX_WQE_BYTES];
};

struct recv_wqe {
	u64 address;
	u8 units;
	struct sg_list data;
	u8 raw[MAX_WQE_BYTES];
};

struct card;

static inline u32 wqe_next_address(const u8 *wqe)
{
	return get32(wqe, 0) & WQE_ADDRESS_MASK;
}

static inline struct wqe_link wqe_next_link(const u8 *wqe)
{
	return (struct wqe_link) {
		.opcode = get(wqe, WQE_NEXT_OPCODE),
		.units = get(wqe, WQE_NEXT_UNITS),
		.fence = get(wqe, WQE_NEXT_FENCE),
	};
}

static inline bool wqe_fetches(u8 opcode)
{
	return opcode >= WQE_READ && opcode <= WQE_FETCH_ADD;
}

/* Both report what is malformed and return false. */
bool sg_parse_send(struct card *card, struct sg_list *list, const u8 *start, const u8 *end);
bool sg_parse_recv(struct card *card, struct sg_list *list, const u8 *start, const u8 *end);

/* The range must lie within the list. False is a protection error. */
bool sg_gather(struct card *card, u32 pd, const struct sg_list *list, u64 offset, void *to,
	       u32 len);
bool sg_scatter(struct card *card, u32 pd, const struct sg_list *list, u64 offset,
		const void *from, u32 len);

#endif
