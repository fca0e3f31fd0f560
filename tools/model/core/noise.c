// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Real cards leave stray values in the unused bits of what they write. So does the model, in every
 * bit of a command's output that the PRM gives no meaning and that no stock driver reads.
 */
#include <stdlib.h>

#include "core/card.h"
#include "core/cmd.h"
#include "core/noise.h"
#include "core/reserved.h"

/* For each word of an output, the bits that stay. */
static const u32 query_fw[] = {
	[0x00 / 4 ... 0x04 / 4] = ~0, [0x08 / 4] = 0xc000ffff, [0x0c / 4] = 0x800000ff,
	[0x10 / 4] = 1, [0x20 / 4 ... 0x24 / 4] = ~0, [0x30 / 4 ... 0x38 / 4] = ~0,
	[0x40 / 4 ... 0x64 / 4] = ~0,
};

/* A real card's log shows the whole capability word, and mthca reads all of the byte at 0x97. */
static const u32 query_dev_lim[] = {
	[0x10 / 4] = 0xffff0f1f, [0x14 / 4] = 0xf01f0f1f, [0x18 / 4] = 0x00ff0f1f,
	[0x1c / 4] = 0xff3f0f07, [0x20 / 4] = 0xf0ff0f3f, [0x28 / 4] = 0x003f003f,
	[0x2c / 4] = 0xf000003f, [0x30 / 4] = 1, [0x34 / 4] = 0x001fffff, [0x38 / 4] = 0x0000000f,
	[0x3c / 4] = 0xffff000f, [0x44 / 4] = ~0, [0x48 / 4] = 0xf03f00ff,
	[0x50 / 4 ... 0x54 / 4] = 0x00ffffff, [0x60 / 4] = 0x00ff0fff, [0x64 / 4] = 0xf03ff03f,
	[0x80 / 4 ... 0x90 / 4] = ~0, [0x94 / 4] = 0x00003fff, [0x98 / 4] = ~0, [0x9c / 4] = 1,
	[0xa0 / 4 ... 0xa4 / 4] = ~0,
};

/* Of the vendor's data, only the place of Topspin's signature and the board's name count. */
static const u32 query_adapter[] = {
	[0x10 / 4] = 0xff000000, [0x20 / 4] = 0xffff0000, [0xf0 / 4 ... 0xfc / 4] = ~0,
};

static const u32 enable_lam[] = {
	[0x00 / 4 ... 0x0c / 4] = ~0, [0x10 / 4] = 0x1f,
};

static const u32 query_hca[] = {
	[0x0c / 4] = 0xffff0001, [0x10 / 4] = 0x80ffff00, [0x14 / 4] = 0xffff0f3b,
	[0x30 / 4 ... 0x34 / 4] = ~0, [0x40 / 4 ... 0x54 / 4] = ~0, [0x60 / 4 ... 0x64 / 4] = ~0,
	[0x70 / 4 ... 0x74 / 4] = ~0, [0x80 / 4 ... 0x84 / 4] = ~0, [0x90 / 4 ... 0x94 / 4] = ~0,
	[0xc0 / 4 ... 0xc4 / 4] = ~0, [0xd0 / 4] = 0x0000ffff, [0xd4 / 4] = 0x0001ffff,
	[0xd8 / 4] = 0x0700001f, [0xf0 / 4 ... 0xf4 / 4] = ~0, [0xf8 / 4] = 0x00001f3f,
	[0x100 / 4 ... 0x104 / 4] = ~0, [0x120 / 4] = ~0, [0x124 / 4] = 0xfff00000,
	[0x128 / 4] = 0x003f0fff, [0x130 / 4 ... 0x13c / 4] = ~0,
};

static const u32 diag_rprt[] = {
	[0x00 / 4 ... 0x24 / 4] = ~0, [0x2c / 4] = ~0, [0x34 / 4 ... 0x38 / 4] = ~0,
	[0x44 / 4 ... 0x5c / 4] = ~0, [0x64 / 4] = ~0, [0x6c / 4 ... 0x70 / 4] = ~0,
	[0x7c / 4] = ~0, [0x84 / 4] = ~0, [0x8c / 4] = ~0, [0x100 / 4 ... 0x108 / 4] = ~0,
	[0x110 / 4 ... 0x118 / 4] = ~0, [0x120 / 4] = ~0, [0x1a0 / 4 ... 0x1a8 / 4] = ~0,
};

/* The context starts at 0x08. mthca reads four bits for a static rate, which has three. */
static const u32 qp_context[] = {
	[0x08 / 4] = 0xf0071900, [0x10 / 4] = 0xff7f7f1f, [0x14 / 4 ... 0x1c / 4] = 0x00ffffff,
	[0x28 / 4] = 0x0300007f, [0x2c / 4] = 0xe0ffffff, [0x30 / 4] = 0xf83f0fff,
	[0x34 / 4 ... 0x44 / 4] = ~0, [0x48 / 4] = 0x0300007f, [0x4c / 4] = 0xe0ffffff,
	[0x50 / 4] = 0xf83f0fff, [0x54 / 4 ... 0x64 / 4] = ~0, [0x68 / 4 ... 0x6c / 4] = 0x00ffffff,
	[0x70 / 4 ... 0x74 / 4] = ~0, [0x78 / 4] = 0xffe7eff8, [0x80 / 4 ... 0x84 / 4] = 0x00ffffff,
	[0x88 / 4] = 0xffffffc0, [0x8c / 4] = ~0, [0x90 / 4 ... 0x94 / 4] = 0x00ffffff,
	[0x98 / 4] = 0x00e0e018, [0x9c / 4] = 0x1fffffff, [0xa0 / 4] = 0xffffffe0,
	[0xa4 / 4] = 0x00ffffff, [0xa8 / 4] = 0xffffffc0, [0xac / 4 ... 0xb0 / 4] = ~0,
	[0xb4 / 4] = 0x01ffffff, [0xb8 / 4] = 0x00ffffff, [0xbc / 4] = ~0,
};

static const u32 srq_context[] = {
	[0x00 / 4 ... 0x08 / 4] = ~0, [0x0c / 4] = 0xe0ffffff, [0x10 / 4] = ~0,
	[0x14 / 4] = 0xffffffc0, [0x18 / 4] = 0x00ffffff, [0x1c / 4] = ~0, [0x20 / 4] = 0x0000ffff,
};

static const u32 mgm_entry[] = {
	[0x00 / 4] = 0xffffffc0, [0x10 / 4 ... 0x3fc / 4] = ~0,
};

/* In Tavor mode. mthca reads the mask of static rates and the vendor's data here too. */
static const u32 tavor_query_fw[] = {
	[0x00 / 4] = 0x0000ffff, [0x04 / 4] = ~0, [0x08 / 4] = 0x0000ffff, [0x0c / 4] = 0x800000ff,
	[0x10 / 4] = 1, [0x20 / 4 ... 0x38 / 4] = ~0, [0x50 / 4 ... 0x64 / 4] = ~0,
};

static const u32 tavor_query_dev_lim[] = {
	[0x10 / 4] = 0xffff0f1f, [0x14 / 4] = 0xf01f0f1f, [0x18 / 4] = 0x00ff0f1f,
	[0x1c / 4] = 0x003f0f07, [0x20 / 4] = 0xf0ff0f3f, [0x24 / 4] = 0x0000003f,
	[0x28 / 4] = 0x003f003f, [0x2c / 4] = 0x0000003f, [0x34 / 4] = 0x001fffff,
	[0x38 / 4] = 0x0000000f, [0x3c / 4] = 0xffff000f, [0x44 / 4] = ~0, [0x48 / 4] = 0xf03f00ff,
	[0x50 / 4] = 0x00ffffff, [0x60 / 4] = 0x00ff0fff, [0x64 / 4] = 0xf03ff03f,
	[0x80 / 4 ... 0x8c / 4] = ~0,
};

static const u32 tavor_query_adapter[] = {
	[0x00 / 4 ... 0x08 / 4] = ~0, [0x10 / 4] = 0xff000000, [0x14 / 4] = 3,
	[0x20 / 4] = 0xffff0000, [0xf0 / 4 ... 0xfc / 4] = ~0,
};

static const u32 query_ddr[] = {
	[0x00 / 4 ... 0x0c / 4] = ~0, [0x10 / 4] = 0x1f, [0x40 / 4 ... 0xbc / 4] = ~0,
};

/* Where an output is as on a mem-free card but for a few words. */
static const struct {
	u16 opcode;
	u16 offset;
	u32 defined;
} tavor_words[] = {
	{ CMD_QUERY_HCA, 0x0c, 0xff000000 }, { CMD_QUERY_HCA, 0x14, 0xffff0f07 },
	{ CMD_QUERY_HCA, 0xf8, 0x00071f3f }, { CMD_QUERY_HCA, 0x128, 0xff },
	{ CMD_QUERY_HCA, 0x138, 0 }, { CMD_QUERY_HCA, 0x13c, 0 },
	{ CMD_QUERY_QP, 0x0c, 0xf }, { CMD_QUERY_QP, 0x10, 0xff000000 }, { CMD_QUERY_QP, 0xbc, 0 },
	{ CMD_2RST_QP, 0x0c, 0xf }, { CMD_2RST_QP, 0x10, 0xff000000 }, { CMD_2RST_QP, 0xbc, 0 },
};

#define MASKS(words)	{ sizeof(words) / sizeof(u32), words }

/* The outputs that are not here, a MAD and translations, have no spare bits. */
static const struct output {
	u16 opcode;
	struct masks {
		u16 words;
		const u32 *defined;
	} of[FAMILIES];		/* Tavor mode has its own only where they differ */
} outputs[] = {
	{ CMD_QUERY_FW, { MASKS(query_fw), MASKS(tavor_query_fw) } },
	{ CMD_QUERY_DEV_LIM, { MASKS(query_dev_lim), MASKS(tavor_query_dev_lim) } },
	{ CMD_QUERY_ADAPTER, { MASKS(query_adapter), MASKS(tavor_query_adapter) } },
	{ CMD_ENABLE_LAM, { MASKS(enable_lam) } },
	{ CMD_QUERY_DDR, { MASKS(query_ddr) } },
	{ CMD_QUERY_HCA, { MASKS(query_hca) } },
	{ CMD_DIAG_RPRT, { MASKS(diag_rprt) } },
	{ CMD_QUERY_MPT, { MASKS(mpt_defined_bits[MEMFREE]), MASKS(mpt_defined_bits[TAVOR]) } },
	{ CMD_HW2SW_MPT, { MASKS(mpt_defined_bits[MEMFREE]), MASKS(mpt_defined_bits[TAVOR]) } },
	{ CMD_QUERY_EQ, { MASKS(eqc_defined_bits[MEMFREE]), MASKS(eqc_defined_bits[TAVOR]) } },
	{ CMD_HW2SW_EQ, { MASKS(eqc_defined_bits[MEMFREE]), MASKS(eqc_defined_bits[TAVOR]) } },
	{ CMD_QUERY_CQ, { MASKS(cqc_defined_bits[MEMFREE]), MASKS(cqc_defined_bits[TAVOR]) } },
	{ CMD_HW2SW_CQ, { MASKS(cqc_defined_bits[MEMFREE]), MASKS(cqc_defined_bits[TAVOR]) } },
	{ CMD_QUERY_SRQ, { MASKS(srq_context), MASKS(tavor_srqc_defined_bits) } },
	{ CMD_HW2SW_SRQ, { MASKS(srq_context), MASKS(tavor_srqc_defined_bits) } },
	{ CMD_QUERY_QP, { MASKS(qp_context) } },
	{ CMD_2RST_QP, { MASKS(qp_context) } },
	{ CMD_READ_MGM, { MASKS(mgm_entry) } },
};

static u32 defined_bits(const struct card *card, const struct output *out, size_t word)
{
	const struct masks *masks = &out->of[family_of(card)->id];

	if (!masks->defined)
		masks = &out->of[MEMFREE];
	for (size_t i = 0; in_tavor_mode(card) && i < ARRAY_SIZE(tavor_words); i++)
		if (tavor_words[i].opcode == out->opcode && tavor_words[i].offset == 4 * word)
			return tavor_words[i].defined;
	return word < masks->words ? masks->defined[word] : 0;
}

u32 noise_word(struct card *card)
{
	return jrand48(card->noise_state);
}

void noise_fill(struct card *card, void *entry, size_t len)
{
	for (size_t at = 0; at < len; at += 4)
		put32(entry, at, card->sw.noise ? noise_word(card) : 0);
}

void noise_in_mailbox(struct card *card, const struct cmd *cmd, void *box, size_t len)
{
	if (!card->sw.noise)
		return;
	for (const struct output *out = outputs; out < outputs + ARRAY_SIZE(outputs); out++) {
		if (out->opcode != cmd->opcode)
			continue;
		for (size_t i = 0; i < len / 4; i++) {
			u32 keep = defined_bits(card, out, i);

			put32(box, 4 * i, (get32(box, 4 * i) & keep) | (noise_word(card) & ~keep));
		}
	}
}

void noise_in_immediate(struct card *card, struct cmd *cmd, u8 status)
{
	u64 keep = 0, noise;

	if (!card->sw.noise)
		return;
	if (!status && cmd->opcode == CMD_SET_ICM_SIZE)
		keep = UINT64_MAX;
	else if (!status && cmd->opcode == CMD_MGID_HASH)
		keep = UINT16_MAX;
	else if (!status && cmd->opcode == CMD_RESIZE_CQ && !cmd->op)
		keep = (u64)UINT32_MAX << 32;
	else if (status == STATUS_DDR_FAULT && cmd->opcode == CMD_SYS_EN)
		keep = BIT(10) - 1;
	noise = (u64)noise_word(card) << 32;
	noise |= noise_word(card);
	cmd->out = (cmd->out & keep) | (noise & ~keep);
}
