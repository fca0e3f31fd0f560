// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that start and stop a card in Tavor mode, and that describe its DDR. */
#include "core/cmd.h"
#include "firmware/firmware.h"
#include "memory/ddr.h"
#include "memory/icm.h"

enum { SYS_EN_NORMAL = 0, SYS_EN_TEST = 2, SYS_EN_PRESERVE = 3 };
#define SYS_EN_SYNDROME_SHIFT	6

#define DDR_OUTPUT_BYTES	0x100
#define DDR_START		0x00
#define DDR_END			0x08
#define DDR_HIDDEN		FIELD(0x10, 4, 4)
#define DIMM0_MIB		FIELD(0x40, 15, 0)
#define DIMM0_HIDDEN		FIELD(0x40, 25, 25)
#define DIMM0_START		0x50

u8 sys_cmd_enable(struct card *card, struct cmd *cmd)
{
	if (cmd->op != SYS_EN_NORMAL && cmd->op != SYS_EN_TEST && cmd->op != SYS_EN_PRESERVE)
		return cmd_bad_modifier(card, cmd);
	if (card->sw.ddr_syndrome) {
		cmd->out = card->sw.ddr_syndrome << SYS_EN_SYNDROME_SHIFT;
		return STATUS_DDR_FAULT;
	}
	ddr_enable(card);
	card->state = CARD_FW_RUNNING;
	return STATUS_OK;
}

u8 sys_cmd_disable(struct card *card, struct cmd *cmd)
{
	if (!in_tavor_mode(card))
		return lam_cmd_disable(card, cmd);
	ddr_disable(card);
	card->state = CARD_COLD;
	return STATUS_OK;
}

u8 sys_cmd_query_ddr(struct card *card, struct cmd *cmd)
{
	const struct icm *icm = card->icm;
	u8 box[DDR_OUTPUT_BYTES] = {};

	put64(box, DDR_START, icm->origin);
	put64(box, DDR_END, icm->origin + icm->ddr_bytes - 1);
	put(box, DDR_HIDDEN, !ddr_is_visible(card));
	put(box, DIMM0_MIB, icm->ddr_bytes >> 20);
	put(box, DIMM0_HIDDEN, !ddr_is_visible(card));
	put64(box, DIMM0_START, icm->origin);
	return cmd_reply(card, cmd, box, sizeof(box));
}

u32 card_memory_bar_size(const struct card *card)
{
	if (in_tavor_mode(card))
		return ddr_is_visible(card) ? ddr_size(card) : 0;
	return lam_is_visible(card) ? CARD_MEMORY_SIZE : 0;
}
