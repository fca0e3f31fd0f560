// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A command's mailboxes, as its handler reads and writes them. */
#include "core/card.h"
#include "core/cmd.h"
#include "core/dma.h"
#include "core/noise.h"
#include "core/trace_hooks.h"

#define MAILBOX_ALIGN	16

u8 cmd_bad_modifier(struct card *card, const struct cmd *cmd)
{
	violation(card, cmd_unknown, "%s with opcode modifier %u", cmd->name, cmd->op);
	return STATUS_BAD_OP;
}

static bool check_mailbox(struct card *card, const struct cmd *cmd, u64 addr)
{
	if (addr && !(addr % MAILBOX_ALIGN))
		return true;
	violation(card, mailbox, "%s with a mailbox at 0x%llx", cmd->name, addr);
	return false;
}

bool cmd_read(struct card *card, const struct cmd *cmd, void *box, size_t len)
{
	return check_mailbox(card, cmd, cmd->in) && dma_read(card, cmd->in, box, len);
}

u8 cmd_reply(struct card *card, const struct cmd *cmd, void *box, size_t len)
{
	noise_in_mailbox(card, cmd, box, len);
	TRACE(card, reply, cmd, box, len);
	if (check_mailbox(card, cmd, cmd->out) && dma_write(card, cmd->out, box, len))
		return STATUS_OK;
	return STATUS_BAD_PARAM;
}
