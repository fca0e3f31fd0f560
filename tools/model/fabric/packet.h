/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * InfiniBand packets in their wire format, and the same headers as plain values.
 */
#ifndef MODEL_FABRIC_PACKET_H
#define MODEL_FABRIC_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PACKET_LRH_SIZE		8
#define PACKET_GRH_SIZE		40
#define PACKET_BTH_SIZE		12
#define PACKET_ICRC_SIZE	4
#define PACKET_VCRC_SIZE	2
#define PACKET_MTU		2048
#define PACKET_MAX		(PACKET_MTU + 120)

#define PACKET_VL_MANAGEMENT	15
#define PACKET_QPN_MULTICAST	0xffffff
#define PSN_MASK		0xffffff

/*
 * A probe is the model's own and is no part of InfiniBand. It travels in line with the packets,
 * and its echo tells a requester that silence means loss rather than a peer that has not run yet.
 * Cables never lose, count or capture either one, whatever the state of the link.
 */
enum packet_kind {
	PACKET_WIRE,
	PACKET_PROBE,
	PACKET_ECHO,
};

struct packet {
	uint32_t length;		/* from the LRH through the ICRC, which is left unset */
	enum packet_kind kind;
	uint8_t bytes[PACKET_MAX];
};

/* The top three bits of a BTH opcode */
enum packet_service {
	PACKET_RC = 0x00,
	PACKET_UC = 0x20,
	PACKET_UD = 0x60,
	PACKET_SERVICE = 0xe0,
};

/* The low five */
enum packet_op {
	OP_SEND_FIRST,
	OP_SEND_MIDDLE,
	OP_SEND_LAST,
	OP_SEND_LAST_IMM,
	OP_SEND_ONLY,
	OP_SEND_ONLY_IMM,
	OP_WRITE_FIRST,
	OP_WRITE_MIDDLE,
	OP_WRITE_LAST,
	OP_WRITE_LAST_IMM,
	OP_WRITE_ONLY,
	OP_WRITE_ONLY_IMM,
	OP_READ_REQUEST,
	OP_READ_FIRST,
	OP_READ_MIDDLE,
	OP_READ_LAST,
	OP_READ_ONLY,
	OP_ACK,
	OP_ATOMIC_ACK,
	OP_COMPARE_SWAP,
	OP_FETCH_ADD,
};

/* What an opcode means, and which headers follow its BTH */
enum packet_trait {
	PKT_SEND = 1 << 0,
	PKT_WRITE = 1 << 1,
	PKT_READ = 1 << 2,
	PKT_ATOMIC = 1 << 3,
	PKT_RESPONSE = 1 << 4,
	PKT_FIRST = 1 << 5,
	PKT_LAST = 1 << 6,
	PKT_DETH = 1 << 7,
	PKT_RETH = 1 << 8,
	PKT_ATOMIC_ETH = 1 << 9,
	PKT_AETH = 1 << 10,
	PKT_ATOMIC_AETH = 1 << 11,
	PKT_IMM = 1 << 12,
};

/* AETH syndromes: a class in bits 6:5, and a credit count, timer or code below */
enum {
	AETH_CLASS = 0x60,
	AETH_VALUE = 0x1f,
	AETH_ACK = 0x00,
	AETH_NO_CREDITS = 0x1f,
	AETH_RNR = 0x20,
	AETH_NAK = 0x60,
	AETH_NAK_SEQUENCE = 0x60,
	AETH_NAK_INVALID = 0x61,
	AETH_NAK_ACCESS = 0x62,
	AETH_NAK_OPERATION = 0x63,
};

struct headers {
	/* LRH */
	uint16_t dlid;
	uint16_t slid;
	uint8_t vl;
	uint8_t sl;
	/* The GRH as on the wire, or NULL. Building fills in its payload length. */
	const uint8_t *grh;
	/* BTH */
	uint8_t opcode;
	bool solicited;
	bool migrated;
	bool ack_request;
	uint16_t pkey;
	uint32_t dest_qpn;
	uint32_t psn;
	/* DETH */
	uint32_t qkey;
	uint32_t source_qpn;
	/* RETH and AtomicETH */
	uint64_t va;
	uint32_t rkey;
	uint32_t dma_length;
	uint64_t swap_add;
	uint64_t compare;
	/* AETH and AtomicAckETH */
	uint8_t syndrome;
	uint32_t msn;
	uint64_t original;

	uint32_t immediate;
	uint32_t payload_length;
	/* Set by parsing only */
	const uint8_t *payload;
	unsigned int traits;
};

#define GRH_SGID		8
#define GRH_DGID		24

/* The traits of a BTH opcode, or 0 if this card does not know it. */
unsigned int packet_traits(uint8_t opcode);
/* Writes the headers and padding, and returns the place for up to PACKET_MTU bytes of payload. */
uint8_t *packet_build(struct packet *packet, const struct headers *h);
/* Sets the two fields of the LRH that the sending port decides. */
void packet_route(struct packet *packet, uint8_t vl, uint16_t slid);
/* Fills in a GRH up to its GIDs. @class_flow is the traffic class above the 20-bit flow label. */
void packet_make_grh(uint8_t grh[PACKET_GRH_SIZE], uint32_t class_flow, uint8_t hop_limit);
/* False if the packet is malformed; an unknown opcode is not. @h points into @packet afterwards. */
bool packet_parse(const struct packet *packet, struct headers *h);
/* Copies a packet with its ICRC and VCRC worked out, for a capture. Returns the length. */
size_t packet_seal(const struct packet *packet, uint8_t wire[PACKET_MAX + PACKET_VCRC_SIZE]);

static inline uint8_t packet_vl(const struct packet *packet)
{
	return packet->bytes[0] >> 4;
}

static inline uint16_t packet_dlid(const struct packet *packet)
{
	return packet->bytes[2] << 8 | packet->bytes[3];
}

#endif
