// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Building and parsing InfiniBand packets, and their checksums. */
#include "fabric/packet.h"
#include "util/base.h"

#define LRH_VL		FIELD(0, 31, 28)
#define LRH_SL		FIELD(0, 23, 20)
#define LRH_NEXT	FIELD(0, 17, 16)
#define LRH_DLID	FIELD(0, 15, 0)
#define LRH_WORDS	FIELD(4, 26, 16)
#define LRH_SLID	FIELD(4, 15, 0)
#define LRH_NEXT_BTH	2
#define LRH_NEXT_GRH	3

#define GRH_CLASS_FLOW	FIELD(0, 27, 0)
#define GRH_LENGTH	FIELD(4, 31, 16)
#define GRH_HOP_LIMIT	FIELD(4, 7, 0)
#define GRH_VERSION	6
#define GRH_NEXT_BTH	0x1b

#define BTH_OPCODE	FIELD(0, 31, 24)
#define BTH_SOLICITED	FIELD(0, 23, 23)
#define BTH_MIGRATED	FIELD(0, 22, 22)
#define BTH_PAD		FIELD(0, 21, 20)
#define BTH_PKEY	FIELD(0, 15, 0)
#define BTH_RESERVED	FIELD(4, 31, 24)
#define BTH_QPN		FIELD(4, 23, 0)
#define BTH_ACK_REQUEST	FIELD(8, 31, 31)
#define BTH_PSN		FIELD(8, 23, 0)

#define PKT_ONLY	(PKT_FIRST | PKT_LAST)

static const u16 op_traits[32] = {
	[OP_SEND_FIRST]		= PKT_SEND | PKT_FIRST,
	[OP_SEND_MIDDLE]	= PKT_SEND,
	[OP_SEND_LAST]		= PKT_SEND | PKT_LAST,
	[OP_SEND_LAST_IMM]	= PKT_SEND | PKT_LAST | PKT_IMM,
	[OP_SEND_ONLY]		= PKT_SEND | PKT_ONLY,
	[OP_SEND_ONLY_IMM]	= PKT_SEND | PKT_ONLY | PKT_IMM,
	[OP_WRITE_FIRST]	= PKT_WRITE | PKT_FIRST | PKT_RETH,
	[OP_WRITE_MIDDLE]	= PKT_WRITE,
	[OP_WRITE_LAST]		= PKT_WRITE | PKT_LAST,
	[OP_WRITE_LAST_IMM]	= PKT_WRITE | PKT_LAST | PKT_IMM,
	[OP_WRITE_ONLY]		= PKT_WRITE | PKT_ONLY | PKT_RETH,
	[OP_WRITE_ONLY_IMM]	= PKT_WRITE | PKT_ONLY | PKT_RETH | PKT_IMM,
	[OP_READ_REQUEST]	= PKT_READ | PKT_ONLY | PKT_RETH,
	[OP_READ_FIRST]		= PKT_RESPONSE | PKT_READ | PKT_FIRST | PKT_AETH,
	[OP_READ_MIDDLE]	= PKT_RESPONSE | PKT_READ,
	[OP_READ_LAST]		= PKT_RESPONSE | PKT_READ | PKT_LAST | PKT_AETH,
	[OP_READ_ONLY]		= PKT_RESPONSE | PKT_READ | PKT_ONLY | PKT_AETH,
	[OP_ACK]		= PKT_RESPONSE | PKT_ONLY | PKT_AETH,
	[OP_ATOMIC_ACK]		= PKT_RESPONSE | PKT_ATOMIC | PKT_ONLY | PKT_AETH | PKT_ATOMIC_AETH,
	[OP_COMPARE_SWAP]	= PKT_ATOMIC | PKT_ONLY | PKT_ATOMIC_ETH,
	[OP_FETCH_ADD]		= PKT_ATOMIC | PKT_ONLY | PKT_ATOMIC_ETH,
};

unsigned int packet_traits(u8 opcode)
{
	unsigned int op = opcode & ~PACKET_SERVICE;

	switch (opcode & PACKET_SERVICE) {
	case PACKET_RC:
		return op_traits[op];
	case PACKET_UC:
		return op <= OP_WRITE_ONLY_IMM ? op_traits[op] : 0;
	case PACKET_UD:
		return op == OP_SEND_ONLY || op == OP_SEND_ONLY_IMM ? op_traits[op] | PKT_DETH : 0;
	default:
		return 0;
	}
}

/* Where each extended header starts, counting from the BTH. No packet has two of one group. */
struct layout {
	size_t first;		/* DETH, RETH, AtomicETH or AETH */
	size_t second;		/* immediate data or AtomicAckETH */
	size_t payload;
};

static struct layout layout_of(unsigned int traits)
{
	struct layout at = { .first = PACKET_BTH_SIZE };

	at.second = at.first + (traits & PKT_DETH ? 8 : 0) + (traits & PKT_RETH ? 16 : 0) +
		    (traits & PKT_ATOMIC_ETH ? 28 : 0) + (traits & PKT_AETH ? 4 : 0);
	at.payload = at.second + (traits & PKT_IMM ? 4 : 0) + (traits & PKT_ATOMIC_AETH ? 8 : 0);
	return at;
}

static size_t bth_offset(bool grh)
{
	return PACKET_LRH_SIZE + (grh ? PACKET_GRH_SIZE : 0);
}

static void build_extended(u8 *bth, struct layout at, unsigned int traits, const struct headers *h)
{
	u8 *first = bth + at.first;

	if (traits & PKT_DETH) {
		put32(first, 0, h->qkey);
		put32(first, 4, h->source_qpn);
	}
	if (traits & (PKT_RETH | PKT_ATOMIC_ETH)) {
		put64(first, 0, h->va);
		put32(first, 8, h->rkey);
	}
	if (traits & PKT_RETH)
		put32(first, 12, h->dma_length);
	if (traits & PKT_ATOMIC_ETH) {
		put64(first, 12, h->swap_add);
		put64(first, 20, h->compare);
	}
	if (traits & PKT_AETH)
		put32(first, 0, (u32)h->syndrome << 24 | (h->msn & PSN_MASK));
	if (traits & PKT_ATOMIC_AETH)
		put64(bth, at.second, h->original);
	if (traits & PKT_IMM)
		put32(bth, at.second, h->immediate);
}

static void parse_extended(const u8 *bth, struct layout at, struct headers *h)
{
	const u8 *first = bth + at.first;

	if (h->traits & PKT_DETH) {
		h->qkey = get32(first, 0);
		h->source_qpn = get(first, 4, 23, 0);
	}
	if (h->traits & (PKT_RETH | PKT_ATOMIC_ETH)) {
		h->va = get64(first, 0);
		h->rkey = get32(first, 8);
	}
	if (h->traits & PKT_RETH)
		h->dma_length = get32(first, 12);
	if (h->traits & PKT_ATOMIC_ETH) {
		h->swap_add = get64(first, 12);
		h->compare = get64(first, 20);
	}
	if (h->traits & PKT_AETH) {
		h->syndrome = get(first, 0, 31, 24);
		h->msn = get(first, 0, 23, 0);
	}
	if (h->traits & PKT_ATOMIC_AETH)
		h->original = get64(bth, at.second);
	if (h->traits & PKT_IMM)
		h->immediate = get32(bth, at.second);
}

u8 *packet_build(struct packet *packet, const struct headers *h)
{
	unsigned int traits = packet_traits(h->opcode), pad = -h->payload_length % 4;
	u8 *lrh = packet->bytes, *bth = lrh + bth_offset(h->grh);
	struct layout at = layout_of(traits);
	size_t from_bth = at.payload + h->payload_length + pad + PACKET_ICRC_SIZE;

	packet->kind = PACKET_WIRE;
	packet->length = bth - lrh + from_bth;

	memset(lrh, 0, PACKET_LRH_SIZE);
	packet_route(packet, h->vl, h->slid);
	put(lrh, LRH_SL, h->sl);
	put(lrh, LRH_NEXT, h->grh ? LRH_NEXT_GRH : LRH_NEXT_BTH);
	put(lrh, LRH_DLID, h->dlid);
	put(lrh, LRH_WORDS, packet->length / 4);
	if (h->grh) {
		memcpy(lrh + PACKET_LRH_SIZE, h->grh, PACKET_GRH_SIZE);
		put(lrh + PACKET_LRH_SIZE, GRH_LENGTH, from_bth);
	}

	memset(bth, 0, PACKET_BTH_SIZE);
	put(bth, BTH_OPCODE, h->opcode);
	put(bth, BTH_SOLICITED, h->solicited);
	put(bth, BTH_MIGRATED, h->migrated);
	put(bth, BTH_PAD, pad);
	put(bth, BTH_PKEY, h->pkey);
	put(bth, BTH_QPN, h->dest_qpn);
	put(bth, BTH_ACK_REQUEST, h->ack_request);
	put(bth, BTH_PSN, h->psn);
	build_extended(bth, at, traits, h);

	/* The last word before the ICRC, so that padding never carries an earlier packet's data. */
	if (pad)
		put32(lrh, packet->length - PACKET_ICRC_SIZE - 4, 0);
	return bth + at.payload;
}

void packet_route(struct packet *packet, u8 vl, u16 slid)
{
	put(packet->bytes, LRH_VL, vl);
	put(packet->bytes, LRH_SLID, slid);
}

void packet_make_grh(u8 grh[PACKET_GRH_SIZE], u32 class_flow, u8 hop_limit)
{
	put32(grh, 0, GRH_VERSION << 28);
	put(grh, GRH_CLASS_FLOW, class_flow);
	put32(grh, 4, GRH_NEXT_BTH << 8 | hop_limit);
}

bool packet_parse(const struct packet *packet, struct headers *h)
{
	const u8 *lrh = packet->bytes;
	u32 next = get(lrh, LRH_NEXT);
	const u8 *bth = lrh + bth_offset(next == LRH_NEXT_GRH);
	struct layout at;
	size_t overhead;

	if (next < LRH_NEXT_BTH || packet->length != get(lrh, LRH_WORDS) * 4)
		return false;
	*h = (struct headers) {
		.dlid = get(lrh, LRH_DLID),
		.slid = get(lrh, LRH_SLID),
		.vl = get(lrh, LRH_VL),
		.sl = get(lrh, LRH_SL),
		.grh = next == LRH_NEXT_GRH ? lrh + PACKET_LRH_SIZE : NULL,
		.opcode = get(bth, BTH_OPCODE),
		.solicited = get(bth, BTH_SOLICITED),
		.migrated = get(bth, BTH_MIGRATED),
		.ack_request = get(bth, BTH_ACK_REQUEST),
		.pkey = get(bth, BTH_PKEY),
		.dest_qpn = get(bth, BTH_QPN),
		.psn = get(bth, BTH_PSN),
		.traits = packet_traits(get(bth, BTH_OPCODE)),
	};
	at = layout_of(h->traits);
	overhead = bth - lrh + at.payload + get(bth, BTH_PAD) + PACKET_ICRC_SIZE;
	if (packet->length < overhead || packet->length > overhead + PACKET_MTU)
		return false;

	parse_extended(bth, at, h);
	h->payload = bth + at.payload;
	h->payload_length = packet->length - overhead;
	return true;
}

/* Both of InfiniBand's CRCs are reflected, start and end inverted, and go low byte first. */
static void append_crc(u8 *to, size_t size, u32 polynomial, const u8 *data, size_t len)
{
	u32 crc = BIT(8 * size) - 1;

	for (size_t i = 0; i < len; i++) {
		crc ^= data[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? polynomial : 0);
	}
	crc = htole32(~crc);
	memcpy(to, &crc, size);
}

size_t packet_seal(const struct packet *packet, u8 wire[PACKET_MAX + PACKET_VCRC_SIZE])
{
	size_t body = packet->length - PACKET_ICRC_SIZE;
	bool grh = get(packet->bytes, LRH_NEXT) == LRH_NEXT_GRH;

	/* The ICRC takes what switches and routers may change as all ones. */
	memcpy(wire, packet->bytes, body);
	put(wire, LRH_VL, ~0U);
	if (grh) {
		memset(wire, 0xff, PACKET_LRH_SIZE);
		put(wire + PACKET_LRH_SIZE, GRH_CLASS_FLOW, ~0U);
		put(wire + PACKET_LRH_SIZE, GRH_HOP_LIMIT, ~0U);
	}
	put(wire + bth_offset(grh), BTH_RESERVED, ~0U);
	append_crc(wire + body, PACKET_ICRC_SIZE, 0xedb88320, wire, body);

	memcpy(wire, packet->bytes, body);
	append_crc(wire + packet->length, PACKET_VCRC_SIZE, 0xd008, wire, packet->length);
	return packet->length + PACKET_VCRC_SIZE;
}
