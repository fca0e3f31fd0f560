// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Real cards leave stray values in the unused bits of what they write. So does the model, in every
 * bit of a command's output that the PRM gives no meaning and that no stock driver reads.
 */
#include <stdlib.h>

#include "core.h"

#define AT(offset)		[(offset) / 4]
#define FROM(first, last)	[(first) / 4 ... (last) / 4]

static const u32 query_fw[] = {
	FROM(0x00, 0x04) = ~0, AT(0x08) = 0xc000ffff, AT(0x0c) = 0x800000ff, AT(0x10) = 1,
	FROM(0x20, 0x24) = ~0, FROM(0x30, 0x38) = ~0, FROM(0x40, 0x64) = ~0,
};

/* A real card's log shows the whole capability word, and mthca reads all of the byte at 0x97. */
static const u32 query_dev_lim[] = {
	AT(0x10) = 0xffff0f1f, AT(0x14) = 0xf01f0f1f, AT(0x18) = 0x00ff0f1f, AT(0x1c) = 0xff3f0f07,
	AT(0x20) = 0xf0ff0f3f, AT(0x28) = 0x003f003f, AT(0x2c) = 0xf000003f, AT(0x30) = 1,
	AT(0x34) = 0x001fffff, AT(0x38) = 0x0000000f, AT(0x3c) = 0xffff000f, AT(0x44) = ~0,
	AT(0x48) = 0xf03f00ff, FROM(0x50, 0x54) = 0x00ffffff, AT(0x60) = 0x00ff0fff,
	AT(0x64) = 0xf03ff03f, FROM(0x80, 0x90) = ~0, AT(0x94) = 0x00003fff, AT(0x98) = ~0,
	AT(0x9c) = 1, FROM(0xa0, 0xa4) = ~0,
};

/* Of the vendor's data, only the place of Topspin's signature and the board's name count. */
static const u32 query_adapter[] = {
	AT(0x10) = 0xff000000, AT(0x20) = 0xffff0000, FROM(0xf0, 0xfc) = ~0,
};

static const u32 enable_lam[] = { FROM(0x00, 0x0c) = ~0, AT(0x10) = 0x1f };

static const u32 query_hca[] = {
	AT(0x0c) = 0xffff0001, AT(0x10) = 0x80ffff00, AT(0x14) = 0xffff0f3b, FROM(0x30, 0x34) = ~0,
	FROM(0x40, 0x54) = ~0, FROM(0x60, 0x64) = ~0, FROM(0x70, 0x74) = ~0, FROM(0x80, 0x84) = ~0,
	FROM(0x90, 0x94) = ~0, FROM(0xc0, 0xc4) = ~0, AT(0xd0) = 0x0000ffff, AT(0xd4) = 0x0001ffff,
	AT(0xd8) = 0x0700001f, FROM(0xf0, 0xf4) = ~0, AT(0xf8) = 0x00001f3f,
	FROM(0x100, 0x104) = ~0, AT(0x120) = ~0, AT(0x124) = 0xfff00000, AT(0x128) = 0x003f0fff,
	FROM(0x130, 0x13c) = ~0,
};

static const u32 diag_rprt[] = {
	FROM(0x00, 0x24) = ~0, AT(0x2c) = ~0, FROM(0x34, 0x38) = ~0, FROM(0x44, 0x5c) = ~0,
	AT(0x64) = ~0, FROM(0x6c, 0x70) = ~0, AT(0x7c) = ~0, AT(0x84) = ~0, AT(0x8c) = ~0,
	FROM(0x100, 0x108) = ~0, FROM(0x110, 0x118) = ~0, AT(0x120) = ~0, FROM(0x1a0, 0x1a8) = ~0,
};

/* mthca reads four bits for the static rate, which has three. */
#define PATH(at)	AT(at) = 0x0300007f, AT((at) + 0x04) = 0xe0ffffff, \
			AT((at) + 0x08) = 0xf83f0fff, FROM((at) + 0x0c, (at) + 0x1c) = ~0

/* The context starts at 0x08. */
static const u32 qp_context[] = {
	AT(0x08) = 0xf0071900, AT(0x10) = 0xff7f7f1f, FROM(0x14, 0x1c) = 0x00ffffff,
	PATH(0x28), PATH(0x48), FROM(0x68, 0x6c) = 0x00ffffff, FROM(0x70, 0x74) = ~0,
	AT(0x78) = 0xffe7eff8, FROM(0x80, 0x84) = 0x00ffffff, AT(0x88) = 0xffffffc0, AT(0x8c) = ~0,
	FROM(0x90, 0x94) = 0x00ffffff, AT(0x98) = 0x00e0e018, AT(0x9c) = 0x1fffffff,
	AT(0xa0) = 0xffffffe0, AT(0xa4) = 0x00ffffff, AT(0xa8) = 0xffffffc0, FROM(0xac, 0xb0) = ~0,
	AT(0xb4) = 0x01ffffff, AT(0xb8) = 0x00ffffff, AT(0xbc) = ~0,
};

static const u32 srq_context[] = {
	FROM(0x00, 0x08) = ~0, AT(0x0c) = 0xe0ffffff, AT(0x10) = ~0, AT(0x14) = 0xffffffc0,
	AT(0x18) = 0x00ffffff, AT(0x1c) = ~0, AT(0x20) = 0x0000ffff,
};

static const u32 mgm_entry[] = { AT(0x00) = 0xffffffc0, FROM(0x10, 0x3fc) = ~0 };

#define OUTPUT(command, defined) { CMD_##command, ARRAY_SIZE(defined), defined }

/* The outputs that are not here, a MAD and translations, have no spare bits. */
static const struct output {
	u16 opcode;
	u16 words;
	const u32 *defined;
} outputs[] = {
	OUTPUT(QUERY_FW, query_fw),
	OUTPUT(QUERY_DEV_LIM, query_dev_lim),
	OUTPUT(QUERY_ADAPTER, query_adapter),
	OUTPUT(ENABLE_LAM, enable_lam),
	OUTPUT(QUERY_HCA, query_hca),
	OUTPUT(DIAG_RPRT, diag_rprt),
	OUTPUT(QUERY_MPT, mpt_defined_bits),
	OUTPUT(HW2SW_MPT, mpt_defined_bits),
	OUTPUT(QUERY_EQ, eqc_defined_bits),
	OUTPUT(HW2SW_EQ, eqc_defined_bits),
	OUTPUT(QUERY_CQ, cqc_defined_bits),
	OUTPUT(HW2SW_CQ, cqc_defined_bits),
	OUTPUT(QUERY_SRQ, srq_context),
	OUTPUT(HW2SW_SRQ, srq_context),
	OUTPUT(QUERY_QP, qp_context),
	OUTPUT(2RST_QP, qp_context),
	OUTPUT(READ_MGM, mgm_entry),
};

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
			u32 keep = i < out->words ? out->defined[i] : 0;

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
	noise = (u64)noise_word(card) << 32;
	noise |= noise_word(card);
	cmd->out = (cmd->out & keep) | (noise & ~keep);
}
