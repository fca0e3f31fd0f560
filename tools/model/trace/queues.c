// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Traces doorbell records and WQEs, as the card reads them. */
#include "memory/dbrec.h"
#include "trace/layouts.h"
#include "trace/tap.h"
#include "transport/qp.h"

#define RECORD_BYTES		8
#define RECORD_TYPE		FIELD(0x04, 7, 5)
#define DATAGRAM_BYTES		48
#define DATA_IS_INLINE		FIELD(0x00, 31, 31)
#define DATA_INLINE_BYTES	FIELD(0x00, 9, 0)

const struct choice arm_commands[] = {
	{ 0, "NONE" }, { 1, "SOLICITED" }, { 2, "NEXT" }, { 3, "COUNT" },
	{}
};

static const struct choice record_types[] = {
	{ 0, "free" }, { DBREC_CQ_CONSUMER, "cq_ci" }, { DBREC_CQ_ARM, "cq_arm" },
	{ DBREC_SEND, "sq" }, { DBREC_RECV, "rq" }, { DBREC_SRQ, "srq" }, { 7, "separator" },
	{}
};

static const struct field queue_record[] = {
	HEX(qp_number, 0x04, 31, 8), DEC(counter, 0x00, 15, 0),
	{}
};

static const struct field consumer_record[] = {
	HEX(cq_number, 0x04, 31, 8), DEC(counter, 0x00, 31, 0),
	{}
};

static const struct field arm_record[] = {
	GROUP("", 0x00, consumer_record), CHOICE(cmd, 0x04, 2, 0, arm_commands),
	DEC(cmd_sn, 0x04, 4, 3),
	{}
};

/* The card polls some records, so one is shown when it has changed. */
void trace_record(struct card *card, u32 uar, u32 index, u64 record)
{
	u64 place = (u64)uar << 32 | index;
	struct seen_record *known = &tap_of(card)->records[(uar * 67 + index) % TAP_RECORDS];
	u8 raw[RECORD_BYTES];
	FILE *line;
	u32 type;

	if (known->place == place && known->value == record)
		return;
	known->place = place;
	known->value = record;

	put64(raw, 0, record);
	type = get(raw, RECORD_TYPE);
	put(raw, RECORD_TYPE, 0);
	line = line_start(card, HOST, "record", choice_name(record_types, type), NULL);
	fprintf(line, " uar=%u index=%u", uar, index);
	dump_all(card, line, raw, sizeof(raw), type == DBREC_CQ_ARM ? arm_record :
		 type == DBREC_CQ_CONSUMER ? consumer_record : queue_record);
	line_end(card);
}

const struct choice send_opcodes[] = {
	{ WQE_NOP, "NOP" }, { WQE_WRITE, "RDMA_WRITE" }, { WQE_WRITE_IMM, "RDMA_WRITE_IMM" },
	{ WQE_SEND, "SEND" }, { WQE_SEND_IMM, "SEND_IMM" }, { WQE_READ, "RDMA_READ" },
	{ WQE_COMPARE_SWAP, "COMPARE_SWAP" }, { WQE_FETCH_ADD, "FETCH_ADD" }, { WQE_BIND, "BIND" },
	{}
};

static const struct field send_next[] = {
	ADDR(nda, 0x00, 6), CHOICE(nopcode, 0x00, 4, 0, send_opcodes), DEC(nds, 0x04, 5, 0),
	FLAG(f, 0x04, 6), ONLY(MEMFREE, FLAG(always1, 0x04, 7)), ONLY(TAVOR, FLAG(dbd, 0x04, 7)),
	{}
};

static const struct field recv_next[] = {
	ADDR(nda, 0x00, 6), DEC(nds, 0x04, 5, 0),
	ONLY(TAVOR, DEC(nopcode, 0x00, 4, 0), FLAG(dbd, 0x04, 7), FLAG(e, 0x08, 2),
	     FLAG(c, 0x08, 3)),
	{}
};

static const struct field send_control[] = {
	FLAG(always1, 0x08, 0), FLAG(s, 0x08, 1), FLAG(e, 0x08, 2), FLAG(c, 0x08, 3),
	FLAG(ip, 0x08, 4), FLAG(tcp_udp, 0x08, 5), FLAG(so, 0x08, 7), HEX(immediate, 0x0c, 31, 0),
	{}
};

static const struct field mlx_control[] = {
	FLAG(e, 0x08, 2), FLAG(c, 0x08, 3), DEC(icrc, 0x08, 5, 4), DEC(sl, 0x08, 11, 8),
	DEC(max_statrate, 0x08, 15, 12), FLAG(slr, 0x08, 16), FLAG(v15, 0x08, 17),
	DEC(rlid, 0x0c, 31, 16), HEX(vcrc, 0x0c, 15, 0),
	{}
};

static const struct field address_vector[] = {
	HEX(pd, 0x00, 23, 0), GROUP("", 0x00, route_layout), DEC(msg, 0x08, 13, 12),
	{}
};

static const struct field vector_pointer[] = {
	HEX(l_key, 0x04, 31, 0), WIDE(av_address, 0x08, 5),
	{}
};

static const struct field destination[] = {
	HEX(destination_qp, 0x20, 23, 0), HEX(q_key, 0x24, 31, 0),
	{}
};

static const struct field remote_segment[] = {
	WIDE(remote_virt_addr, 0x00, 0), HEX(rkey, 0x08, 31, 0),
	{}
};

static const struct field atomic_segments[] = {
	GROUP("", 0x00, remote_segment), WIDE(swap_add, 0x10, 0), WIDE(compare, 0x18, 0),
	{}
};

static const struct field bind_segment[] = {
	FLAG(rr, 0x00, 29), FLAG(rw, 0x00, 30), FLAG(a, 0x00, 31), FLAG(zb, 0x04, 30),
	FLAG(type, 0x04, 31), HEX(new_rkey, 0x08, 31, 0), HEX(region_lkey, 0x0c, 31, 0),
	WIDE(start_address, 0x10, 0), WIDE(length, 0x18, 0),
	{}
};

static const struct field pointer_segment[] = {
	DEC(byte_count, 0x00, 30, 0), HEX(l_key, DATA_LKEY, 31, 0), WIDE(local_address, 0x08, 0),
	{}
};

/* Returns the segment's size. Inline bytes are shown with their padding. */
static size_t dump_data(struct dump *dump, unsigned int number, size_t at)
{
	bool is_inline = get(dump->left + at, DATA_IS_INLINE);
	size_t size = MIN(roundup(4 + get(dump->left + at, DATA_INLINE_BYTES), WQE_UNIT),
			  dump->len - at);
	const struct field inline_segment[] = {
		FLAG(inline, 0x00, 31), DEC(byte_count, 0x00, 9, 0), BYTES(bytes, 0x04, size - 4),
		{}
	};
	char prefix[16];

	snprintf(prefix, sizeof(prefix), "data%u.", number);
	dump_fields(dump, prefix, at, is_inline ? inline_segment : pointer_segment);
	return is_inline ? size : WQE_UNIT;
}

/* Shows what lies between the control segment and the data, and returns its size. */
static size_t dump_operands(struct dump *dump, const struct qp *qp, u8 opcode)
{
	if (opcode == WQE_NOP || qp->type == QP_MLX)
		return 0;
	if (qp->type == QP_UD) {
		dump_fields(dump, "ud.", WQE_UNIT,
			    in_tavor_mode(qp->card) ? vector_pointer : address_vector);
		dump_fields(dump, "ud.", WQE_UNIT, destination);
		return DATAGRAM_BYTES;
	}
	switch (opcode) {
	case WQE_WRITE:
	case WQE_WRITE_IMM:
	case WQE_READ:
		dump_fields(dump, "", WQE_UNIT, remote_segment);
		return WQE_UNIT;
	case WQE_COMPARE_SWAP:
	case WQE_FETCH_ADD:
		dump_fields(dump, "", WQE_UNIT, atomic_segments);
		return 2 * WQE_UNIT;
	case WQE_BIND:
		dump_fields(dump, "bind.", WQE_UNIT, bind_segment);
		return 2 * WQE_UNIT;
	}
	return 0;
}

void trace_send_link(struct card *card, const struct qp *qp, const u8 *segment)
{
	FILE *line = line_start(card, HOST, "wqe", "next", NULL);

	fprintf(line, " qpn=%#x", qp->qpn);
	dump_all(card, line, segment, WQE_NEXT_BYTES, send_next);
	line_end(card);
}

void trace_send_wqe(struct card *card, const struct qp *qp, const struct wqe_link *link,
		    const u8 *wqe)
{
	FILE *line = line_start(card, HOST, "wqe", choice_name(send_opcodes, link->opcode),
				choice_name(service_types, qp->type));
	unsigned int number = 0;
	struct dump dump;

	fprintf(line, " qpn=%#x nds=%u", qp->qpn, link->units);
	dump_start(&dump, card, line, wqe, link->units * WQE_UNIT);
	/* The Next segment may be a lap old. It gets its own line if the card follows it. */
	memset(dump.left, 0, WQE_NEXT_BYTES);
	dump_fields(&dump, "", 0, qp->type == QP_MLX ? mlx_control : send_control);
	for (size_t at = WQE_UNIT + dump_operands(&dump, qp, link->opcode); at < dump.len;)
		at += dump_data(&dump, number++, at);
	dump_rest(&dump);
	line_end(card);
}

void trace_vector(struct card *card, const struct qp *qp, const u8 *vector)
{
	FILE *line = line_start(card, HOST, "wqe", "vector", NULL);

	fprintf(line, " qpn=%#x", qp->qpn);
	dump_all(card, line, vector, VECTOR_BYTES, address_vector);
	line_end(card);
}

void trace_recv_wqe(struct card *card, const struct qp *qp, const u8 *wqe, size_t len)
{
	FILE *line = line_start(card, HOST, "wqe", "RECV", qp->srq ? "SRQ" : "QP");
	unsigned int number = 0;
	struct dump dump;

	fprintf(line, " qpn=%#x", qp->qpn);
	dump_start(&dump, card, line, wqe, len);
	dump_fields(&dump, "", 0, recv_next);
	for (size_t at = WQE_UNIT; at < len;)
		at += dump_data(&dump, number++, at);
	dump_rest(&dump);
	line_end(card);
}
