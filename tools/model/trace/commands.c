// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Traces commands, their mailboxes and their results. */
#include "core/dma.h"
#include "firmware/hcr.h"
#include "memory/mpt.h"
#include "trace/layouts.h"
#include "trace/tap.h"

#define MAPPING_BYTES		16
#define MTT_LIST_START		16
#define MGM_FIRST_MEMBER	0x20
#define TAVOR_SRQ_BYTES		0x20
#define MAD_IFC_BYTES		0x100
#define MAD_IFC_EXTENDED_BYTES	0x200
#define MAD_IFC_OP_EXTENDED	BIT(2)
#define MAD_IFC_MOD_EXTENDED	BIT(8)

/* What a command's parameters mean, as fields of the command register. */
static const struct field takes_count[] = { DEC(count, 0x08, 31, 0), {} };
static const struct field takes_port[] = { DEC(port, 0x08, 7, 0), {} };
static const struct field takes_index[] = { HEX(index, 0x08, 31, 0), {} };
static const struct field takes_eqn[] = { DEC(eqn, 0x08, 7, 0), {} };
static const struct field takes_cqn[] = { HEX(cqn, 0x08, 23, 0), {} };
static const struct field takes_srqn[] = { HEX(srqn, 0x08, 23, 0), {} };
static const struct field takes_qpn[] = { HEX(qpn, 0x08, 23, 0), FLAG(sqd_event, 0x08, 31), {} };
static const struct field takes_size[] = { WIDE(bytes, 0x00, 0), {} };
static const struct field takes_range[] = { WIDE(va, 0x00, 0), DEC(pages, 0x08, 31, 0), {} };
static const struct field takes_limit[] = { HEX(srqn, 0x08, 23, 0), DEC(lwm, 0x04, 15, 0), {} };
static const struct field takes_events[] = {
	DEC(eqn, 0x08, 7, 0), FLAG(unmap, 0x08, 31), WIDE(event_mask, 0x00, 0),
	{}
};

static const struct field takes_mad[] = {
	DEC(port, 0x08, 7, 0), FLAG(mad_extended_info, 0x08, 8), DEC(rlid, 0x08, 31, 16),
	{}
};

/* Whatever the command's own fields have left. */
static const struct field command_register[] = {
	HEX(input_modifier, 0x08, 31, 0), DEC(opcode_modifier, 0x18, 15, 12),
	WIDE(in_param, 0x00, 0), WIDE(out_param, 0x0c, 0), HEX(token, 0x14, 31, 16),
	FLAG(e, 0x18, 22), HEX(status, 0x18, 31, 24),
	{}
};

static const struct field mtt_list_header[] = { WIDE(mtt_adr, 0x00, 0), {} };

#define IN(layout, len)		.in = layout##_layout, .in_len = len
#define OUT(layout)		.out = layout##_layout
#define COMMAND(id, ...)	{ .name = #id, .opcode = CMD_##id, __VA_ARGS__ }
#define TRANSITION(id)		COMMAND(id##_QP, .takes = takes_qpn, IN(qp_transition, 0x200))

/* INIT_IB's mailbox is shown as far as its fields go, which is as far as mthca clears it. */
static const struct description {
	const char *name;
	u16 opcode;
	u16 in_len;
	const struct field *takes, *in, *out;
} descriptions[] = {
	COMMAND(SYS_EN),
	COMMAND(SYS_DIS),
	COMMAND(QUERY_DDR, OUT(query_ddr)),
	COMMAND(QUERY_FW, OUT(query_fw)),
	COMMAND(QUERY_DEV_LIM, OUT(query_dev_lim)),
	COMMAND(QUERY_ADAPTER, OUT(query_adapter)),
	COMMAND(ENABLE_LAM, OUT(enable_lam)),
	COMMAND(DISABLE_LAM),
	COMMAND(MAP_FA, .takes = takes_count, IN(mapping, MAPPING_BYTES)),
	COMMAND(UNMAP_FA),
	COMMAND(RUN_FW),
	COMMAND(SET_ICM_SIZE, .takes = takes_size),
	COMMAND(MAP_ICM_AUX, .takes = takes_count, IN(mapping, MAPPING_BYTES)),
	COMMAND(UNMAP_ICM_AUX),
	COMMAND(MAP_ICM, .takes = takes_count, IN(mapping, MAPPING_BYTES)),
	COMMAND(UNMAP_ICM, .takes = takes_range),
	COMMAND(INIT_HCA, IN(init_hca, 0x200)),
	COMMAND(QUERY_HCA, OUT(init_hca)),
	COMMAND(CLOSE_HCA),
	COMMAND(NOP),
	COMMAND(DIAG_RPRT, OUT(diag)),
	COMMAND(INIT_IB, .takes = takes_port, IN(init_ib, 0x38)),
	COMMAND(CLOSE_IB, .takes = takes_port),
	COMMAND(SET_IB, .takes = takes_port, IN(set_ib, 0x40)),
	COMMAND(MAD_IFC, .takes = takes_mad, IN(mad_ifc, MAD_IFC_BYTES), OUT(mad_ifc)),
	COMMAND(SW2HW_MPT, .takes = takes_index, IN(mpt, 0x40)),
	COMMAND(QUERY_MPT, .takes = takes_index, OUT(mpt)),
	COMMAND(HW2SW_MPT, .takes = takes_index, OUT(mpt)),
	COMMAND(READ_MTT, .takes = takes_count),
	COMMAND(WRITE_MTT, .takes = takes_count, IN(mtt, MTT_BYTES)),
	COMMAND(SYNC_TPT),
	COMMAND(MAP_EQ, .takes = takes_events),
	COMMAND(SW2HW_EQ, .takes = takes_eqn, IN(eq_context, 0x40)),
	COMMAND(HW2SW_EQ, .takes = takes_eqn, OUT(eq_context)),
	COMMAND(QUERY_EQ, .takes = takes_eqn, OUT(eq_context)),
	COMMAND(SW2HW_CQ, .takes = takes_cqn, IN(cq_context, 0x40)),
	COMMAND(HW2SW_CQ, .takes = takes_cqn, OUT(cq_context)),
	COMMAND(QUERY_CQ, .takes = takes_cqn, OUT(cq_context)),
	COMMAND(RESIZE_CQ, .takes = takes_cqn, IN(resize_cq, 0x40)),
	COMMAND(SW2HW_SRQ, .takes = takes_srqn, IN(srq_context, 0x30)),
	COMMAND(HW2SW_SRQ, .takes = takes_srqn, OUT(srq_context)),
	COMMAND(QUERY_SRQ, .takes = takes_srqn, OUT(srq_context)),
	COMMAND(ARM_SRQ, .takes = takes_limit),
	TRANSITION(RST2INIT),
	TRANSITION(INIT2INIT),
	TRANSITION(INIT2RTR),
	TRANSITION(RTR2RTS),
	TRANSITION(RTS2RTS),
	TRANSITION(SQERR2RTS),
	TRANSITION(RTS2SQD),
	TRANSITION(SQD2SQD),
	TRANSITION(SQD2RTS),
	TRANSITION(2ERR),
	COMMAND(2RST_QP, .takes = takes_qpn, OUT(qp_transition)),
	COMMAND(QUERY_QP, .takes = takes_qpn, OUT(qp_transition)),
	COMMAND(SUSPEND_QP, .takes = takes_qpn),
	COMMAND(UNSUSPEND_QP, .takes = takes_qpn),
	COMMAND(CONF_SPECIAL_QP, .takes = takes_qpn),
	COMMAND(READ_MGM, .takes = takes_index, OUT(mgm)),
	COMMAND(WRITE_MGM, .takes = takes_index, IN(mgm, 0)),
	COMMAND(MGID_HASH, IN(mgid, 0x10)),
};

const struct choice command_statuses[] = {
	{ 0x00, "OK" }, { 0x01, "INTERNAL_ERROR" }, { 0x02, "BAD_OPCODE" }, { 0x03, "BAD_PARAM" },
	{ 0x04, "BAD_SYSTEM_STATE" }, { 0x05, "BAD_RESOURCE" }, { 0x06, "BUSY" },
	{ 0x07, "MEMORY_ERROR" }, { 0x08, "OVER_LIMIT" }, { 0x09, "BAD_RESOURCE_STATE" },
	{ 0x0a, "BAD_INDEX" }, { 0x0b, "BAD_IMAGE" }, { 0x10, "BAD_QP_STATE" },
	{ 0x20, "BAD_SEGMENT" }, { 0x21, "HAS_WINDOWS" }, { 0x22, "NO_LAM" },
	{ 0x30, "MAD_DROPPED" }, { 0x40, "BAD_SIZE" },
	{}
};

/* An unknown command is named by its opcode, until the next call. */
static const struct description *describe(const struct cmd *cmd)
{
	static char number[sizeof("0xffff")];
	static const struct description unknown = { .name = number };

	for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++)
		if (descriptions[i].opcode == cmd->opcode)
			return &descriptions[i];
	snprintf(number, sizeof(number), "%#x", cmd->opcode);
	return &unknown;
}

static void dump_group(struct card *card, FILE *line, const u8 *entry, size_t len)
{
	struct dump dump;
	char prefix[32];

	dump_start(&dump, card, line, entry, len);
	dump_fields(&dump, "", 0, mgm_layout);
	for (size_t at = MGM_FIRST_MEMBER; at < len; at += 4) {
		snprintf(prefix, sizeof(prefix), "member%zu.", (at - MGM_FIRST_MEMBER) / 4);
		dump_fields(&dump, prefix, at, mgm_member_layout);
	}
	dump_rest(&dump);
}

static void show_mailbox(struct card *card, enum origin origin, const char *name,
			 const struct field *layout, const u8 *box, size_t len)
{
	const char *variant = NULL;
	FILE *line;

	if (layout == qp_transition_layout)
		variant = qp_transition_variant(box);
	else if (layout == mpt_layout)
		variant = mpt_variant(box);
	line = line_start(card, origin, "mailbox", name, variant);
	if (layout == mgm_layout)
		dump_group(card, line, box, len);
	else
		dump_all(card, line, box, len, layout);
	line_end(card);
}

/* The trace reads an input mailbox itself, so that it shows a refused command's too. */
static bool show_input(struct card *card, const char *name, const struct field *layout, u64 addr,
		       size_t len)
{
	u8 box[DUMP_MAX_BYTES];

	if (!len || len > sizeof(box))
		return false;
	for (size_t done = 0, part; done < len; done += part) {
		const void *host;

		part = len - done;
		host = dma_try(card, addr + done, &part, false);
		if (!host)
			return false;
		memcpy(box + done, host, part);
	}
	show_mailbox(card, HOST, name, layout, box, len);
	return true;
}

/* A list gets a line for each entry. */
static void show_inputs(struct card *card, const struct cmd *cmd, const struct description *what)
{
	size_t len = what->in_len, start = 0;
	u32 count = 1;

	if (what->takes == takes_count)
		count = MIN(cmd->mod, ICM_PAGE_SIZE / len);
	if (cmd->opcode == CMD_WRITE_MTT) {
		start = MTT_LIST_START;
		show_input(card, what->name, mtt_list_header, cmd->in, start);
	} else if (cmd->opcode == CMD_SW2HW_SRQ && in_tavor_mode(card)) {
		len = TAVOR_SRQ_BYTES;
	} else if (cmd->opcode == CMD_WRITE_MGM) {
		len = card->icm->table[ICM_MGM].entry_size;
	} else if (cmd->opcode == CMD_MAD_IFC &&
		   (cmd->op & MAD_IFC_OP_EXTENDED || cmd->mod & MAD_IFC_MOD_EXTENDED)) {
		len = MAD_IFC_EXTENDED_BYTES;
	}
	for (u32 i = 0; i < count; i++)
		if (!show_input(card, what->name, what->in, cmd->in + start + i * len, len))
			return;
}

void trace_command(struct card *card, const struct cmd *cmd, const u32 *words)
{
	const struct description *what = describe(cmd);
	u8 raw[4 * HCR_WORDS];
	struct dump dump;

	for (size_t i = 0; i < HCR_WORDS; i++)
		put32(raw, 4 * i, words[i]);
	/* The line itself stands for the opcode and the go bit. */
	put(raw, 0x18, 11, 0, 0);
	put(raw, 0x18, 23, 23, 0);
	dump_start(&dump, card, line_start(card, HOST, "command", what->name, NULL), raw,
		   sizeof(raw));
	if (words == card->commands->doorbell)
		fputs(" by_doorbell", dump.line);
	dump_fields(&dump, "", 0, what->takes);
	dump_fields(&dump, "", 0, command_register);
	dump_rest(&dump);
	line_end(card);
	if (what->in && cmd->in)
		show_inputs(card, cmd, what);
}

void trace_reply(struct card *card, const struct cmd *cmd, const u8 *box, size_t len)
{
	const struct description *what = describe(cmd);

	if (cmd->opcode != CMD_READ_MTT) {
		show_mailbox(card, CARD, what->name, what->out, box, len);
		return;
	}
	for (size_t at = 0; at + MTT_BYTES <= len; at += MTT_BYTES)
		show_mailbox(card, CARD, what->name, mtt_layout, box + at, MTT_BYTES);
}

void trace_result(struct card *card, const struct cmd *cmd, u8 status)
{
	FILE *line = line_start(card, CARD, "result", describe(cmd)->name, NULL);

	fprintf(line, " status=%s", choice_name(command_statuses, status));
	if (cmd->opcode == CMD_SET_ICM_SIZE || cmd->opcode == CMD_MGID_HASH ||
	    status == STATUS_DDR_FAULT)
		fprintf(line, " out_param=%#llx", cmd->out);
	line_end(card);
}
