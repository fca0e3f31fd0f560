// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Firmware commands: the command register, and waiting for a result by polling or by event. */
#include <linux/iopoll.h>
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "hca/trace.h"

/* A token is its slot's number, under a count of the slot's uses. */
#define TOKEN_SLOT(token)	((token) % ARBEL_CMD_SLOTS)

/* No event brings a polled command's token back. This one is mthca's. */
#define POLLED_TOKEN		0xffff

#define POLL_INTERVAL_US	20
#define MAX_TIMEOUT		3600

/* While an option is unproved the card has no traffic, and a boot may be waiting for it. */
#define TRIAL_TIMEOUT_MS	5000

/* Traffic can starve the firmware for a long time (mthca). */
static unsigned int cmd_timeout = 60;

static int set_cmd_timeout(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, MAX_TIMEOUT);
}

module_param_call(cmd_timeout, set_cmd_timeout, param_get_uint, &cmd_timeout, 0644);
MODULE_PARM_DESC(cmd_timeout,
		 "Seconds before an unanswered command resets the card (1 to 3600, default 60)");

static int status_to_errno(u8 status)
{
	switch (status) {
	case ARBEL_STATUS_OK:
		return 0;
	case ARBEL_STATUS_BAD_OPCODE:
		return -EOPNOTSUPP;
	case ARBEL_STATUS_BAD_PARAM:
	case ARBEL_STATUS_BAD_QP_STATE:
	case ARBEL_STATUS_BAD_SEGMENT:
	case ARBEL_STATUS_MAD_DROPPED:
	case ARBEL_STATUS_CQ_TOO_FULL:
		return -EINVAL;
	case ARBEL_STATUS_BUSY:
	case ARBEL_STATUS_WINDOWS_BOUND:
		return -EBUSY;
	case ARBEL_STATUS_OVER_LIMIT:
		return -ENOMEM;
	default:
		return -EIO;
	}
}

static size_t mailbox_offset(u32 slot, bool output)
{
	return (2 * slot + output) * ARBEL_MAILBOX_SIZE;
}

static void __iomem *hcr_word(struct arbel_hca *hca, u32 word)
{
	return hca->card->bar0 + ARBEL_HCR_OFFSET + word * sizeof(u32);
}

#define HCR_OUT_WORD		3
#define HCR_CONTROL_WORD	6

/* Where an option is to blame, the line that turns it off says enough. */
static int time_out(struct arbel_hca *hca, const char *why)
{
	why = why ?: "a firmware command timed out";
	arbel_hca_fail(hca, hca->card->trial.suspects ? NULL : why);
	return -ETIMEDOUT;
}

static bool wait_is_over(struct arbel_hca *hca, u32 *control)
{
	*control = arbel_read(hcr_word(hca, HCR_CONTROL_WORD));
	return !arbel_extract(ARBEL_HCR_GO, *control) || *control == U32_MAX || arbel_hca_dead(hca);
}

/* Waits for the go bit to fall, and gives the word that holds it. */
static int await_register(struct arbel_hca *hca, unsigned int timeout_ms, u32 *control)
{
	bool over;

	/* The register is nearly always free, so look before reading any clock. */
	if (!wait_is_over(hca, control) &&
	    read_poll_timeout(wait_is_over, over, over, POLL_INTERVAL_US,
			      (u64)timeout_ms * USEC_PER_MSEC, false, hca, control))
		return time_out(hca, NULL);
	if (*control == U32_MAX) {
		WRITE_ONCE(hca->remedy, ARBEL_RESEAT);
		arbel_hca_fail(hca, ARBEL_OFF_THE_BUS);
	}
	return arbel_hca_dead(hca) ? -EIO : 0;
}

static int post(struct arbel_hca *hca, const struct arbel_cmd *cmd, u16 token)
{
	struct arbel_commands *commands = &hca->commands;
	const struct arbel_buf *boxes = &commands->mailboxes;
	u32 slot = TOKEN_SLOT(token);
	struct arbel_hcr hcr = {};
	u32 control;
	int err;

	lockdep_assert_held(&commands->hcr_lock);
	err = await_register(hca, cmd->timeout_ms, &control);
	if (err)
		return err;

	arbel_set64(&hcr, ARBEL_HCR_IN_PARAM,
		    cmd->in ? arbel_buf_dma(boxes, mailbox_offset(slot, false)) : cmd->in_imm);
	if (cmd->out_size)
		arbel_set64(&hcr, ARBEL_HCR_OUT_PARAM,
			    arbel_buf_dma(boxes, mailbox_offset(slot, true)));
	arbel_set(&hcr, ARBEL_HCR_IN_MOD, cmd->in_mod);
	arbel_set(&hcr, ARBEL_HCR_TOKEN, commands->use_events ? token : POLLED_TOKEN);
	arbel_set(&hcr, ARBEL_HCR_OPCODE, cmd->op);
	arbel_set(&hcr, ARBEL_HCR_OP_MOD, cmd->op_mod);
	arbel_set(&hcr, ARBEL_HCR_EVENT, commands->use_events);
	arbel_set(&hcr, ARBEL_HCR_GO, 1);

	/* Whole words only, and the go bit last; each write follows the mailbox's. */
	for (u32 i = 0; i < ARRAY_SIZE(hcr.word); i++)
		arbel_write(hcr_word(hca, i), be32_to_cpu(hcr.word[i]));
	return 0;
}

static int run_polled(struct arbel_hca *hca, struct arbel_cmd *cmd, u16 token)
{
	u32 control;
	int err;

	mutex_lock(&hca->commands.hcr_lock);
	err = post(hca, cmd, token) ?: await_register(hca, cmd->timeout_ms, &control);
	if (!err) {
		cmd->status = arbel_extract(ARBEL_HCR_STATUS, control);
		cmd->out_imm = (u64)arbel_read(hcr_word(hca, HCR_OUT_WORD)) << 32 |
			       arbel_read(hcr_word(hca, HCR_OUT_WORD + 1));
	}
	mutex_unlock(&hca->commands.hcr_lock);
	return err;
}

static int run_by_event(struct arbel_hca *hca, struct arbel_cmd *cmd, u16 token)
{
	struct arbel_commands *commands = &hca->commands;
	struct arbel_cmd_slot *slot = &commands->slot[TOKEN_SLOT(token)];
	bool answered;
	int err;

	spin_lock_irq(&commands->lock);
	slot->waiting = cmd;
	spin_unlock_irq(&commands->lock);

	mutex_lock(&commands->hcr_lock);
	err = post(hca, cmd, token);
	mutex_unlock(&commands->hcr_lock);
	if (!err)
		wait_event_timeout(commands->wait, !READ_ONCE(slot->waiting) || arbel_hca_dead(hca),
				   msecs_to_jiffies(cmd->timeout_ms));

	spin_lock_irq(&commands->lock);
	answered = !slot->waiting;
	slot->waiting = NULL;
	spin_unlock_irq(&commands->lock);

	if (err || answered)
		return err;
	return arbel_hca_dead(hca) ? -EIO : time_out(hca, cmd->if_no_event);
}

/* Returns false if no command waits for this token. */
bool arbel_cmd_event(struct arbel_hca *hca, u16 token, u8 status, u64 out)
{
	struct arbel_commands *commands = &hca->commands;
	struct arbel_cmd_slot *slot = &commands->slot[TOKEN_SLOT(token)];
	bool expected;

	spin_lock(&commands->lock);
	expected = slot->waiting && slot->token == token;
	if (expected) {
		slot->waiting->status = status;
		slot->waiting->out_imm = out;
		WRITE_ONCE(slot->waiting, NULL);
	}
	spin_unlock(&commands->lock);
	wake_up_all(&commands->wait);
	return expected;
}

static u16 take_slot(struct arbel_commands *commands)
{
	u32 slot;

	/* The semaphore sees to it that a slot is free at every moment of the search. */
	down(&commands->free_slots);
	do {
		slot = ffz(READ_ONCE(commands->busy));
	} while (test_and_set_bit_lock(slot, &commands->busy));
	commands->slot[slot].token += ARBEL_CMD_SLOTS;
	return commands->slot[slot].token;
}

static int run(struct arbel_hca *hca, struct arbel_cmd *cmd)
{
	struct arbel_commands *commands = &hca->commands;
	u16 token = take_slot(commands);
	void *in = arbel_buf_cpu(&commands->mailboxes, mailbox_offset(TOKEN_SLOT(token), false));
	void *out = arbel_buf_cpu(&commands->mailboxes, mailbox_offset(TOKEN_SLOT(token), true));
	int err;

	if (cmd->in)
		memcpy(in, cmd->in, cmd->in_size);
	/* What the firmware leaves unwritten must not be another caller's answer. */
	if (cmd->out)
		memset(out, 0, cmd->out_size);

	err = commands->use_events ? run_by_event(hca, cmd, token) : run_polled(hca, cmd, token);
	err = err ?: status_to_errno(cmd->status);
	if (!err && cmd->out)
		memcpy(cmd->out, out, cmd->out_size);
	clear_bit_unlock(TOKEN_SLOT(token), &commands->busy);
	up(&commands->free_slots);
	return err;
}

/**
 * arbel_cmd() - run one firmware command
 * @hca: the card
 * @cmd: the command, which also takes the results
 *
 * A command that times out stops the card, so the wait is paid once and not by every caller.
 *
 * Return: 0, or a negative errno. After an error the card holds nothing of this command's.
 */
int arbel_cmd(struct arbel_hca *hca, struct arbel_cmd *cmd)
{
	int err = -EIO;

	if (WARN_ON_ONCE(max(cmd->in_size, cmd->out_size) > ARBEL_MAILBOX_SIZE))
		return -EINVAL;
	cmd->timeout_ms = cmd->timeout_ms ?: READ_ONCE(cmd_timeout) * MSEC_PER_SEC;
	if (hca->card->trial.suspects)
		cmd->timeout_ms = min_t(u32, cmd->timeout_ms, TRIAL_TIMEOUT_MS);
	cmd->status = ARBEL_STATUS_OK;

	if (!arbel_hca_dead(hca)) {
		err = run(hca, cmd);
		trace_arbel_cmd(hca, cmd, err);
		atomic64_inc(&hca->stats.commands);
		if (err && cmd->status != ARBEL_STATUS_NO_LAM) {
			atomic64_inc(&hca->stats.command_failures);
			pci_dbg(hca->pdev, "command %#x on %#x: status %#x, error %d\n", cmd->op,
				cmd->in_mod, cmd->status, err);
		}
	}
	if (err && arbel_hca_dead(hca))
		arbel_hca_stop(hca, NULL);
	return err;
}

static const char *released_by(enum arbel_command op)
{
	switch (op) {
	case ARBEL_CMD_2RST:
		return "reset a QP";
	case ARBEL_CMD_HW2SW_CQ:
		return "release a CQ";
	case ARBEL_CMD_HW2SW_SRQ:
		return "release an SRQ";
	case ARBEL_CMD_HW2SW_MPT:
		return "release an MR or a window";
	case ARBEL_CMD_UNMAP_ICM:
		return "release context memory";
	case ARBEL_CMD_WRITE_MGM:
		return "take a QP out of a multicast group";
	case ARBEL_CMD_CLOSE_IB:
		return "close a port";
	default:
		return "take a step of closing the HCA";
	}
}

/**
 * arbel_cmd_release() - run a command that takes something back from the card
 * @hca: the card
 * @cmd: the command
 *
 * Return: 0 if the card has let go, which a dead one has. -EBUSY if windows are bound to the MR.
 * Otherwise -EIO, after a warning; the caller must then leak whatever the card may still use.
 */
int arbel_cmd_release(struct arbel_hca *hca, struct arbel_cmd *cmd)
{
	if (!arbel_cmd(hca, cmd))
		return 0;
	if (arbel_hca_dead(hca)) {
		arbel_hca_stop(hca, NULL);
		return 0;
	}
	if (cmd->op == ARBEL_CMD_HW2SW_MPT && cmd->status == ARBEL_STATUS_WINDOWS_BOUND)
		return -EBUSY;
	dev_warn_ratelimited(&hca->pdev->dev,
			     "the firmware would not %s (command %#x on %#x, status %#x); leaking what it holds until the card is reset\n",
			     released_by(cmd->op), cmd->op, cmd->in_mod, cmd->status);
	return -EIO;
}

/* Allows as many commands in flight as the firmware takes. Call it once, with none running. */
void arbel_cmd_set_depth(struct arbel_hca *hca, u32 depth)
{
	for (u32 i = 1; i < min_t(u32, depth, ARBEL_CMD_SLOTS); i++)
		up(&hca->commands.free_slots);
}

int arbel_cmd_init(struct arbel_hca *hca)
{
	struct arbel_commands *commands = &hca->commands;

	mutex_init(&commands->hcr_lock);
	sema_init(&commands->free_slots, 1);
	spin_lock_init(&commands->lock);
	for (u32 i = 0; i < ARBEL_CMD_SLOTS; i++)
		commands->slot[i].token = i;
	return arbel_buf_alloc(hca, &commands->mailboxes, mailbox_offset(ARBEL_CMD_SLOTS, false));
}

void arbel_cmd_cleanup(struct arbel_hca *hca)
{
	arbel_buf_free(hca, &hca->commands.mailboxes);
}
