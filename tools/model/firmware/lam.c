// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Locally attached memory, which some boards have. Firmware uses it, and the host does not. */
#include "core/card.h"
#include "core/cmd.h"
#include "firmware/firmware.h"

#define LAM_OUTPUT_BYTES	0x100
#define LAM_START		0x00
#define LAM_END			0x08
#define LAM_HIDDEN		FIELD(0x10, 4, 4)

/* The values of the switch local_memory. */
enum { LAM_NONE, LAM_IN_BAR, LAM_NOT_IN_BAR };

bool lam_is_visible(const struct card *card)
{
	return card->sw.local_memory == LAM_IN_BAR;
}

u8 lam_cmd_enable(struct card *card, struct cmd *cmd)
{
	bool visible = lam_is_visible(card);
	u64 start = visible ? card->bus->bar_address(card->bus_ctx, CARD_BAR_MEMORY) : 0;
	u8 box[LAM_OUTPUT_BYTES] = {};

	if (!card->sw.local_memory)
		return STATUS_NO_LAM;
	put64(box, LAM_START, start);
	put64(box, LAM_END, start + CARD_MEMORY_SIZE - 1);
	put(box, LAM_HIDDEN, !visible);
	card->lam_enabled = true;
	return cmd_reply(card, cmd, box, sizeof(box));
}

/* The PRM lists DISABLE_LAM, but mthca has always sent Tavor's SYS_DIS instead. Both work here. */
u8 lam_cmd_disable(struct card *card, struct cmd *cmd)
{
	if (!card->sw.local_memory && cmd->opcode == CMD_SYS_DIS) {
		violation(card, cmd_tavor, "SYS_DIS on a board without memory");
		return STATUS_BAD_OP;
	}
	if (!card->sw.local_memory)
		return STATUS_NO_LAM;
	if (card->state >= CARD_FW_RUNNING) {
		violation(card, cmd_order, "the board's memory is disabled under running firmware");
		return STATUS_BAD_SYS_STATE;
	}
	card->lam_enabled = false;
	return STATUS_OK;
}
