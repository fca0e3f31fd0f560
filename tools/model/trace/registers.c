// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Traces configuration space, registers, doorbells and interrupts. */
#include "core/regs.h"
#include "firmware/hcr.h"
#include "pci/bar.h"
#include "queues/eq.h"
#include "trace/layouts.h"
#include "trace/tap.h"

#define HCR_CONTROL_WORD	(REG_HCR + 0x18)
#define HCR_GO			FIELD(0x00, 23, 23)
#define DOORBELL_BYTES		8
#define CONFIG_HEADER_BYTES	0x40

/* A table of these ends with an empty entry. */
static const struct config_register {
	const char *name;
	u16 offset;
	u8 len;
} config_header[] = {
	{ "vendor_id", 0x00, 2 }, { "device_id", 0x02, 2 }, { "command", 0x04, 2 },
	{ "status", 0x06, 2 }, { "class_revision", 0x08, 4 }, { "cache_line_size", 0x0c, 1 },
	{ "latency_timer", 0x0d, 1 }, { "header_type", 0x0e, 1 }, { "bist", 0x0f, 1 },
	{ "bar0", 0x10, 4 }, { "bar1", 0x14, 4 }, { "bar2", 0x18, 4 }, { "bar3", 0x1c, 4 },
	{ "bar4", 0x20, 4 }, { "bar5", 0x24, 4 }, { "cardbus_cis", 0x28, 4 },
	{ "subsystem", 0x2c, 4 }, { "expansion_rom", 0x30, 4 }, { "capabilities", 0x34, 4 },
	{ "interrupt_line", 0x3c, 1 }, { "interrupt_pin", 0x3d, 1 }, { "min_gnt", 0x3e, 1 },
	{ "max_latency", 0x3f, 1 },
	{}
}, express_capabilities[] = {
	{ "pm_control", 0x44, 2 }, { "vpd_address", 0x4a, 2 },
	{ "vpd_data", 0x4c, 4 }, { "device_control", 0x68, 2 }, { "device_status", 0x6a, 2 },
	{ "link_control", 0x70, 2 }, { "link_status", 0x72, 2 }, { "msix_control", 0x86, 2 },
	{ "msi_control", 0x92, 2 }, { "msi_address_low", 0x94, 4 }, { "msi_address_high", 0x98, 4 },
	{ "msi_data", 0x9c, 2 }, { "aer_uncorrectable_status", 0x104, 4 },
	{ "aer_uncorrectable_mask", 0x108, 4 }, { "aer_uncorrectable_severity", 0x10c, 4 },
	{ "aer_correctable_status", 0x110, 4 }, { "aer_correctable_mask", 0x114, 4 },
	{ "aer_control", 0x118, 4 },
	{}
}, pci_x_capabilities[] = {
	{ "msix_control", 0x42, 2 }, { "vpd_address", 0x52, 2 }, { "vpd_data", 0x54, 4 },
	{ "msi_control", 0x62, 2 }, { "msi_address_low", 0x64, 4 }, { "msi_address_high", 0x68, 4 },
	{ "msi_data", 0x6c, 2 }, { "pcix_capability", 0x70, 2 }, { "pcix_command", 0x72, 2 },
	{ "pcix_status", 0x74, 4 },
	{}
};

static const struct config_register *find_config(const struct card *card, size_t offset)
{
	const struct config_register *reg =
		offset < CONFIG_HEADER_BYTES ? config_header :
		card->chip->pci_x ? pci_x_capabilities : express_capabilities;

	while (reg->name && offset - reg->offset >= reg->len)
		reg++;
	return reg->name ? reg : NULL;
}

/* A write gets a line for each register that it touches. Configuration space is little-endian. */
void trace_config_write(struct card *card, size_t offset, const u8 *data, size_t len)
{
	for (size_t at = offset, end = offset + len; at < end;) {
		const struct config_register *reg = find_config(card, at);
		size_t start = reg ? reg->offset : at & ~3;
		char number[sizeof("0xffff")];
		u32 value = 0;

		do {
			value |= (u32)data[at - offset] << 8 * (at - start);
		} while (++at < end && at < start + 4 && find_config(card, at) == reg);
		snprintf(number, sizeof(number), "%#x", (u16)start);
		fprintf(line_start(card, HOST, "config", reg ? reg->name : number, NULL),
			" value=%#x", value);
		line_end(card);
	}
}

static const struct field any_word[] = { HEX(value, 0x00, 31, 0), {} };
static const struct field mask_word[] = { HEX(mask, 0x00, 31, 0), {} };
static const struct field counter_word[] = { DEC(counter, 0x00, 31, 0), {} };
static const struct field control_word[] = {
	FLAG(go, 0x00, 23), FLAG(e, 0x00, 22), CHOICE(status, 0x00, 31, 24, command_statuses),
	HEX(opcode, 0x00, 11, 0), DEC(opcode_modifier, 0x00, 15, 12),
	{}
};

/* @count registers of one word each, @stride bytes apart, which @index tells apart. */
static const struct bar_register {
	const char *name;
	u32 offset;
	const struct field *layout;
	const char *index;
	u8 count, stride;
} bar_registers[] = {
	{ "hcr_control", HCR_CONTROL_WORD, control_word, NULL, 1, 4 },
	{ "hcr_out_param_h", REG_HCR + 0x0c, any_word, NULL, 1, 4 },
	{ "hcr_out_param_l", REG_HCR + 0x10, any_word, NULL, 1, 4 },
	{ "hcr", REG_HCR, any_word, "word", HCR_WORDS, 4 },
	{ "reset", REG_RESET, any_word, NULL, 1, 4 },
	{ "clr_int_h", REG_CLEAR_INT, mask_word, NULL, 1, 4 },
	{ "clr_int_l", REG_CLEAR_INT + 4, mask_word, NULL, 1, 4 },
	{ "ecr_h", REG_ECR, mask_word, NULL, 1, 4 },
	{ "ecr_l", REG_ECR + 4, mask_word, NULL, 1, 4 },
	{ "clr_ecr_h", REG_CLEAR_ECR, mask_word, NULL, 1, 4 },
	{ "clr_ecr_l", REG_CLEAR_ECR + 4, mask_word, NULL, 1, 4 },
	{ "eq_arm_h", REG_EQ_ARM, mask_word, NULL, 1, 4 },
	{ "eq_arm_l", REG_EQ_ARM + 4, mask_word, NULL, 1, 4 },
	{ "eq_set_ci", REG_EQ_CONSUMER, counter_word, "eqn", MAX_EQS, 8 },
	{ "error_buffer", REG_ERROR_BUFFER, any_word, "word", ERROR_BUFFER_WORDS, 4 },
};

static void show_unknown(struct card *card, enum origin origin, unsigned int bar, u32 offset,
			 const u8 *word)
{
	FILE *line = line_start(card, origin, origin == HOST ? "write" : "read", "unknown", NULL);

	fprintf(line, " bar=%u offset=%#x", bar, offset);
	dump_all(card, line, word, 4, any_word);
	line_end(card);
}

static void show_register(struct card *card, enum origin origin, u32 offset, const u8 *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(bar_registers); i++) {
		const struct bar_register *reg = &bar_registers[i];
		u32 index = (offset - reg->offset) / reg->stride;
		FILE *line;

		if (index >= reg->count || offset != reg->offset + index * reg->stride)
			continue;
		line = line_start(card, origin, origin == HOST ? "write" : "read", reg->name, NULL);
		if (reg->index)
			fprintf(line, " %s=%u", reg->index, index);
		dump_all(card, line, word, 4, reg->layout);
		line_end(card);
		return;
	}
	show_unknown(card, origin, CARD_BAR_REGS, offset, word);
}

/* A driver that waits for a register reads it over and over. Only the first such read is shown. */
void trace_register_read(struct card *card, u32 offset, const u8 *data, size_t len)
{
	struct tap *tap = tap_of(card);

	for (size_t i = 0; i < len; i += 4) {
		if (tap->last_read.line != lines_written(card) ||
		    tap->last_read.offset != offset + i || tap->last_read.value != get32(data, i))
			show_register(card, CARD, offset + i, data + i);
		tap->last_read.line = lines_written(card);
		tap->last_read.offset = offset + i;
		tap->last_read.value = get32(data, i);
	}
}

static const struct field send_doorbell[] = {
	HEX(qpn, 0x04, 31, 8), ONLY(TAVOR, ADDR(nda, 0x00, 6)),
	ONLY(MEMFREE, DEC(wqe_counter, 0x00, 23, 8), DEC(wqe_cnt, 0x00, 31, 24)),
	CHOICE(nopcode, 0x00, 4, 0, send_opcodes), DEC(nds, 0x04, 5, 0), FLAG(f, 0x00, 5),
	{}
};

static const struct field recv_doorbell[] = {
	HEX(qpn, 0x04, 31, 8), ADDR(nda, 0x00, 6), DEC(nds, 0x00, 5, 0), DEC(credits, 0x04, 7, 0),
	{}
};

static const struct choice tavor_cq_commands[] = {
	{ 1, "ADVANCE" }, { 2, "NEXT" }, { 3, "SOLICITED" }, { 4, "SET_CI" }, { 5, "COUNT" },
	{}
};

static const struct field cq_doorbell[] = {
	HEX(cqn, 0x00, 23, 0),
	ONLY(MEMFREE, CHOICE(cmd, 0x00, 26, 24, arm_commands), DEC(cmd_sn, 0x00, 29, 28),
	     DEC(cq_param, 0x04, 31, 0)),
	ONLY(TAVOR, CHOICE(cq_cmd, 0x00, 31, 24, tavor_cq_commands), HEX(cq_param, 0x04, 31, 0)),
	{}
};

static const struct choice eq_commands[] = {
	{ 1, "ADVANCE" }, { 2, "ARM" }, { 3, "DISARM_CQ" }, { 4, "SET_CI" }, { 5, "STAY_ARMED" },
	{}
};

static const struct field eq_doorbell[] = {
	DEC(eqn, 0x00, 5, 0), CHOICE(eq_cmd, 0x00, 31, 24, eq_commands), DEC(eq_param, 0x04, 31, 0),
	{}
};

/* In Tavor mode a CQ or EQ doorbell is named by its command too, as its parameter depends on it. */
static const struct doorbell {
	const char *name;
	const struct field *layout;
	const struct choice *tavor_variants;
} doorbells[] = {
	[UAR_SEND_DOORBELL / DOORBELL_BYTES] = { "send", send_doorbell, NULL },
	[UAR_RECV_DOORBELL / DOORBELL_BYTES] = { "recv", recv_doorbell, NULL },
	[UAR_CQ_DOORBELL / DOORBELL_BYTES] = { "cq", cq_doorbell, tavor_cq_commands },
	[UAR_EQ_DOORBELL / DOORBELL_BYTES] = { "eq", eq_doorbell, eq_commands },
};

/* A doorbell that comes as two words is shown with the second. False if this is no doorbell. */
static bool show_doorbell(struct card *card, u32 address, const u8 *data, size_t len)
{
	unsigned int shift = card->hca.uar_shift ?: ICM_PAGE_SHIFT;
	u32 uar = address >> shift, offset = address - (uar << shift), start = offset & ~4;
	const struct doorbell *kind;
	u8 doorbell[DOORBELL_BYTES];
	FILE *line;

	if (!card_has_doorbell(card, start))
		return false;
	if (len < DOORBELL_BYTES && offset == start)
		return true;
	put32(doorbell, 0, card->half_doorbell[uar].word);
	memcpy(doorbell + offset - start, data, len);

	kind = &doorbells[start / DOORBELL_BYTES];
	line = line_start(card, HOST, "doorbell", kind->name,
			  kind->tavor_variants && in_tavor_mode(card) ?
			  choice_name(kind->tavor_variants, doorbell[0]) : NULL);
	fprintf(line, " uar=%u%s", uar, len < DOORBELL_BYTES ? " in_halves" : "");
	dump_all(card, line, doorbell, sizeof(doorbell), kind->layout);
	line_end(card);
	return true;
}

/* The words that make up a command are shown together, once the card takes it. */
static bool is_part_of_command(unsigned int bar, u32 offset, const u8 *word)
{
	if (bar == CARD_BAR_UAR)
		return offset - UAR_COMMAND < 4 * (HCR_WORDS + 1);
	if (offset == HCR_CONTROL_WORD)
		return get(word, HCR_GO);
	return offset - REG_HCR < 4 * HCR_WORDS;
}

void trace_bar_write(struct card *card, unsigned int bar, u32 offset, const u8 *data, size_t len)
{
	if (bar == CARD_BAR_UAR && show_doorbell(card, offset, data, len))
		return;
	for (size_t i = 0; i < len; i += 4) {
		if (is_part_of_command(bar, offset + i, data + i) && !card->dead)
			continue;
		if (bar == CARD_BAR_REGS)
			show_register(card, HOST, offset + i, data + i);
		else
			show_unknown(card, HOST, bar, offset + i, data + i);
	}
}

void trace_message(struct card *card, unsigned int vector)
{
	fprintf(line_start(card, CARD, "interrupt", "msix", NULL), " vector=%u", vector);
	line_end(card);
}

void trace_intx(struct card *card, bool level)
{
	fprintf(line_start(card, CARD, "interrupt", "intx", NULL), " level=%d", level);
	line_end(card);
}
