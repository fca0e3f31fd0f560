// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Traces the entries that the card writes to CQs and EQs. */
#include "queues/ring.h"
#include "trace/fields.h"
#include "trace/layouts.h"
#include "trace/tap.h"

#define CQE_OPCODE_FIELD	FIELD(0x1c, 31, 24)
#define CQE_IS_SEND		FIELD(0x1c, 23, 23)
#define CQE_SEND_ERROR		0xff
#define CQE_RECV_ERROR		0xfe
#define EQE_TYPE_FIELD		FIELD(0x00, 23, 16)

static const struct choice syndromes[] = {
	{ 0x01, "LOC_LEN" }, { 0x02, "LOC_QP_OP" }, { 0x03, "LOC_EEC_OP" }, { 0x04, "LOC_PROT" },
	{ 0x05, "WR_FLUSH" }, { 0x06, "MW_BIND" }, { 0x10, "BAD_RESP" }, { 0x11, "LOC_ACCESS" },
	{ 0x12, "REM_INV_REQ" }, { 0x13, "REM_ACCESS" }, { 0x14, "REM_OP" }, { 0x15, "RETRY_EXC" },
	{ 0x16, "RNR_RETRY_EXC" },
	{}
};

/* Real cards put the WQE's size below its address, where the layouts have zeros. */
static const struct field cqe_common[] = {
	HEX(my_qpn, 0x00, 23, 0), DEC(ver, 0x00, 31, 28), ADDR(wqe_adr, 0x18, 6),
	DEC(nds, 0x18, 5, 0), FLAG(owner, 0x1c, 7),
	{}
};

static const struct field cqe_success[] = {
	DEC(byte_cnt, 0x14, 31, 0), HEX(immediate, 0x10, 31, 0), HEX(rqpn, 0x08, 23, 0),
	DEC(rlid, 0x0c, 15, 0), DEC(ml_path, 0x0c, 22, 16), FLAG(g, 0x0c, 23), FLAG(ipok, 0x0c, 24),
	DEC(sl, 0x0c, 31, 28), HEX(my_ee, 0x04, 23, 0), HEX(checksum_15_8, 0x04, 31, 24),
	HEX(checksum_7_0, 0x08, 31, 24),
	{}
};

static const struct field cqe_send[] = {
	CHOICE(opcode, 0x1c, 31, 24, send_opcodes), GROUP("", 0x00, cqe_success),
	{}
};

/* The opcode is that of the message's last packet. */
static const struct field cqe_recv[] = {
	HEX(opcode, 0x1c, 31, 24), GROUP("", 0x00, cqe_success),
	{}
};

static const struct field cqe_error[] = {
	CHOICE(syndrome, 0x10, 31, 24, syndromes), HEX(vendor_code, 0x10, 23, 16),
	ONLY(TAVOR, DEC(db_cnt, 0x10, 15, 0)),
	{}
};

void trace_cqe(struct card *card, u32 cqn, const u8 *entry)
{
	u32 opcode = get(entry, CQE_OPCODE_FIELD);
	bool failed = opcode == CQE_SEND_ERROR || opcode == CQE_RECV_ERROR;
	bool send = failed ? opcode == CQE_SEND_ERROR : get(entry, CQE_IS_SEND);
	FILE *line = line_start(card, CARD, "cqe", send ? "send" : "recv", failed ? "error" : NULL);
	struct dump dump;

	fprintf(line, " cqn=%#x", cqn);
	dump_start(&dump, card, line, entry, RING_ENTRY_BYTES);
	/* The line's name stands for this field. */
	if (failed)
		put(dump.left, CQE_OPCODE_FIELD, 0);
	else
		put(dump.left, CQE_IS_SEND, 0);
	dump_fields(&dump, "", 0, cqe_common);
	dump_fields(&dump, "", 0, failed ? cqe_error : send ? cqe_send : cqe_recv);
	dump_rest(&dump);
	line_end(card);
}

static const struct field eqe_common[] = {
	DEC(event_sub_type, 0x00, 7, 0), FLAG(owner, 0x1c, 7),
	{}
};

static const struct field about_cq[] = { HEX(cqn, 0x04, 23, 0), {} };
static const struct field about_qp[] = { HEX(qpn, 0x04, 23, 0), FLAG(e_q, 0x0c, 28), {} };
static const struct field about_srq[] = { HEX(srqn, 0x04, 23, 0), {} };
static const struct field about_port[] = { DEC(port, 0x0c, 29, 28), {} };
static const struct field cq_error[] = { HEX(cqn, 0x04, 23, 0), DEC(syndrome, 0x0c, 7, 0), {} };
static const struct field command_done[] = {
	HEX(token, 0x04, 15, 0), CHOICE(status, 0x0c, 7, 0, command_statuses),
	WIDE(out_param, 0x10, 0),
	{}
};

/* By type. The numbers are from mthca. */
static const struct event {
	const char *name;
	const struct field *layout;
} events[256] = {
	[0x00] = { "completion", about_cq },
	[0x01] = { "path_migrated", about_qp },
	[0x02] = { "established", about_qp },
	[0x03] = { "sq_drained", about_qp },
	[0x04] = { "cq_error", cq_error },
	[0x05] = { "qp_fatal", about_qp },
	[0x06] = { "ee_fatal", about_qp },
	[0x07] = { "migration_failed", about_qp },
	[0x08] = { "device_fatal", NULL },
	[0x09] = { "port_change", about_port },
	[0x0a] = { "command", command_done },
	[0x0e] = { "ecc", NULL },
	[0x0f] = { "eq_overflow", NULL },
	[0x10] = { "invalid_request", about_qp },
	[0x11] = { "access_violation", about_qp },
	[0x12] = { "srq_fatal", about_srq },
	[0x13] = { "last_wqe_reached", about_qp },
	[0x14] = { "srq_limit", about_srq },
};

void trace_eqe(struct card *card, u32 eqn, const u8 *entry)
{
	const struct event *event = &events[get(entry, EQE_TYPE_FIELD)];
	FILE *line = line_start(card, CARD, "eqe", event->name ?: "unknown", NULL);
	struct dump dump;

	fprintf(line, " eqn=%u", eqn);
	dump_start(&dump, card, line, entry, RING_ENTRY_BYTES);
	if (event->name)
		put(dump.left, EQE_TYPE_FIELD, 0);
	dump_fields(&dump, "", 0, event->layout);
	dump_fields(&dump, "", 0, eqe_common);
	dump_rest(&dump);
	line_end(card);
}
