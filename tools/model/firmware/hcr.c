// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Takes commands from the command register or doorbells, runs them, and reports their results. */
#include "core/noise.h"
#include "core/trace_hooks.h"
#include "fabric/port_cmd.h"
#include "firmware/firmware.h"
#include "firmware/hcr.h"
#include "firmware/unproven_cmd.h"
#include "memory/icm.h"
#include "memory/mr.h"
#include "memory/pages.h"
#include "queues/cq_cmd.h"
#include "queues/eq.h"
#include "queues/eq_cmd.h"
#include "transport/mgm.h"
#include "transport/transport.h"

#define HCR_OUT_HIGH	3
#define HCR_OUT_LOW	4
#define HCR_CONTROL	6
#define HCR_EVENT	BIT(22)
#define HCR_GO		BIT(23)

#define IN_COLD		BIT(CARD_COLD)
#define IN_MAPPED	BIT(CARD_FW_MAPPED)
#define IN_RUNNING	BIT(CARD_FW_RUNNING)
#define IN_OPEN		BIT(CARD_OPEN)
#define IN_ANY		(IN_COLD | IN_MAPPED | IN_RUNNING | IN_OPEN)

static u8 do_nothing(struct card *card, struct cmd *cmd)
{
	return STATUS_OK;
}

/* The states in which each family takes a command. With none, it does not know it. */
#define BY_FAMILY(name, memfree, tavor, handler) { #name, CMD_##name, { memfree, tavor }, handler }
#define MEMFREE_ONLY(name, states, handler)	 BY_FAMILY(name, states, 0, handler)
#define TAVOR_ONLY(name, states, handler)	 BY_FAMILY(name, 0, states, handler)
#define COMMAND(name, states, handler) \
	{ #name, CMD_##name, { [MEMFREE ... TAVOR] = (states) }, handler }

static const struct command {
	const char *name;
	u16 opcode;
	u8 states[FAMILIES];
	u8 (*handler)(struct card *card, struct cmd *cmd);
} commands[CMD_KINDS] = {
	TAVOR_ONLY(SYS_EN, IN_COLD, sys_cmd_enable),
	TAVOR_ONLY(QUERY_DDR, IN_RUNNING | IN_OPEN, sys_cmd_query_ddr),
	BY_FAMILY(QUERY_FW, IN_ANY, IN_RUNNING | IN_OPEN, fw_cmd_query),
	COMMAND(NOP, IN_ANY, do_nothing),
	MEMFREE_ONLY(ENABLE_LAM, IN_COLD | IN_MAPPED | IN_RUNNING, lam_cmd_enable),
	MEMFREE_ONLY(DISABLE_LAM, IN_COLD | IN_MAPPED | IN_RUNNING, lam_cmd_disable),
	COMMAND(SYS_DIS, IN_COLD | IN_MAPPED | IN_RUNNING, sys_cmd_disable),
	MEMFREE_ONLY(MAP_FA, IN_COLD | IN_MAPPED, pages_cmd_map_firmware),
	MEMFREE_ONLY(UNMAP_FA, IN_COLD | IN_MAPPED | IN_RUNNING, pages_cmd_unmap_firmware),
	MEMFREE_ONLY(RUN_FW, IN_MAPPED, pages_cmd_run_firmware),
	COMMAND(QUERY_DEV_LIM, IN_RUNNING | IN_OPEN, fw_cmd_query_limits),
	COMMAND(QUERY_ADAPTER, IN_RUNNING | IN_OPEN, fw_cmd_query_adapter),
	MEMFREE_ONLY(SET_ICM_SIZE, IN_RUNNING, pages_cmd_set_size),
	MEMFREE_ONLY(MAP_ICM_AUX, IN_RUNNING, pages_cmd_map_aux),
	MEMFREE_ONLY(UNMAP_ICM_AUX, IN_RUNNING, pages_cmd_unmap_aux),
	MEMFREE_ONLY(MAP_ICM, IN_RUNNING | IN_OPEN, pages_cmd_map_icm),
	MEMFREE_ONLY(UNMAP_ICM, IN_RUNNING | IN_OPEN, pages_cmd_unmap_icm),
	COMMAND(INIT_HCA, IN_RUNNING, hca_cmd_init),
	COMMAND(QUERY_HCA, IN_OPEN, hca_cmd_query),
	COMMAND(CLOSE_HCA, IN_OPEN, hca_cmd_close),
	COMMAND(DIAG_RPRT, IN_OPEN, fw_cmd_diag),
	COMMAND(INIT_IB, IN_OPEN, port_cmd_init),
	COMMAND(CLOSE_IB, IN_OPEN, port_cmd_close),
	COMMAND(SET_IB, IN_OPEN, port_cmd_set),
	COMMAND(MAD_IFC, IN_OPEN, mad_cmd_ifc),
	COMMAND(SW2HW_MPT, IN_OPEN, mpt_cmd_sw2hw),
	COMMAND(QUERY_MPT, IN_OPEN, mpt_cmd_query),
	COMMAND(HW2SW_MPT, IN_OPEN, mpt_cmd_hw2sw),
	COMMAND(READ_MTT, IN_OPEN, mpt_cmd_read_mtt),
	COMMAND(WRITE_MTT, IN_OPEN, mpt_cmd_write_mtt),
	COMMAND(SYNC_TPT, IN_OPEN, mpt_cmd_sync),
	COMMAND(MAP_EQ, IN_OPEN, eq_cmd_map),
	COMMAND(SW2HW_EQ, IN_OPEN, eq_cmd_sw2hw),
	COMMAND(HW2SW_EQ, IN_OPEN, eq_cmd_hw2sw),
	COMMAND(QUERY_EQ, IN_OPEN, eq_cmd_query),
	COMMAND(SW2HW_CQ, IN_OPEN, cq_cmd_sw2hw),
	COMMAND(HW2SW_CQ, IN_OPEN, cq_cmd_hw2sw),
	COMMAND(QUERY_CQ, IN_OPEN, cq_cmd_query),
	COMMAND(RESIZE_CQ, IN_OPEN, cq_cmd_resize),
	COMMAND(SW2HW_SRQ, IN_OPEN, srq_cmd_sw2hw),
	COMMAND(HW2SW_SRQ, IN_OPEN, srq_cmd_hw2sw),
	COMMAND(QUERY_SRQ, IN_OPEN, srq_cmd_query),
	COMMAND(ARM_SRQ, IN_OPEN, srq_cmd_arm),
	COMMAND(RST2INIT_QP, IN_OPEN, qp_cmd_modify),
	COMMAND(INIT2INIT_QP, IN_OPEN, qp_cmd_modify),
	COMMAND(INIT2RTR_QP, IN_OPEN, qp_cmd_modify),
	COMMAND(RTR2RTS_QP, IN_OPEN, qp_cmd_modify),
	COMMAND(RTS2RTS_QP, IN_OPEN, qp_cmd_modify),
	COMMAND(SQERR2RTS_QP, IN_OPEN, qp_cmd_modify),
	COMMAND(RTS2SQD_QP, IN_OPEN, qp_cmd_modify),
	COMMAND(SQD2SQD_QP, IN_OPEN, qp_cmd_modify),
	COMMAND(SQD2RTS_QP, IN_OPEN, qp_cmd_modify),
	COMMAND(2ERR_QP, IN_OPEN, qp_cmd_modify),
	COMMAND(2RST_QP, IN_OPEN, qp_cmd_modify),
	COMMAND(QUERY_QP, IN_OPEN, qp_cmd_query),
	COMMAND(SUSPEND_QP, IN_OPEN, qp_cmd_suspend),
	COMMAND(UNSUSPEND_QP, IN_OPEN, qp_cmd_suspend),
	COMMAND(CONF_SPECIAL_QP, IN_OPEN, qp_cmd_conf_special),
	COMMAND(READ_MGM, IN_OPEN, mgm_cmd_read),
	COMMAND(WRITE_MGM, IN_OPEN, mgm_cmd_write),
	COMMAND(MGID_HASH, IN_OPEN, mgm_cmd_hash),
};

const char *cmd_name(unsigned int kind)
{
	return commands[kind].name;
}

u16 cmd_opcode(unsigned int kind)
{
	return commands[kind].opcode;
}

/* An unknown opcode gives the empty entry that ends the table. */
static const struct command *find_command(u16 opcode)
{
	const struct command *command = commands;

	while (command->name && command->opcode != opcode)
		command++;
	return command;
}

static u8 dispatch(struct card *card, struct cmd *cmd)
{
	const struct command *command = find_command(cmd->opcode);
	u8 status, states = command->states[family_of(card)->id];

	if (!states) {
		rule_broken(card, !command->name ? RULE_cmd_unknown :
			    in_tavor_mode(card) ? RULE_cmd_memfree : RULE_cmd_tavor,
			    "opcode 0x%x", cmd->opcode);
		return STATUS_BAD_OP;
	}
	if (!(states & BIT(card->state))) {
		violation(card, cmd_order, "%s while the card is %s", command->name,
			  card_state_names[card->state]);
		return STATUS_BAD_SYS_STATE;
	}
	return unproven_command(card, cmd, &status) ? status : command->handler(card, cmd);
}

static void report(struct cmd_slot *slot)
{
	struct card *card = slot->card;
	u32 *hcr = card->commands->hcr;

	TRACE(card, result, &slot->cmd, slot->status);
	noise_in_immediate(card, &slot->cmd, slot->status);
	slot->phase = CMD_SLOT_FREE;
	card->commands->failed += slot->status != STATUS_OK;
	card->icm->map_failed |= slot->status && slot->cmd.opcode == CMD_MAP_ICM;
	if (slot->cmd.event) {
		event_command(card, &slot->cmd, slot->status);
		return;
	}
	hcr[HCR_OUT_HIGH] = slot->cmd.out >> 32;
	hcr[HCR_OUT_LOW] = slot->cmd.out;
	hcr[HCR_CONTROL] = bits(hcr[HCR_CONTROL], 22, 0) | (u32)slot->status << 24;
}

/* Takes a command as far as it may go now. Dead firmware finishes nothing. */
static void proceed(struct timer *timer)
{
	struct cmd_slot *slot = container_of(timer, struct cmd_slot, timer);
	struct card *card = slot->card;

	timer_stop(timer);
	if (card->commands->resize == slot)
		card->commands->resize = NULL;
	if (card->dead)
		return;
	if (slot->phase == CMD_SLOT_WAITING) {
		slot->phase = CMD_SLOT_DONE;
		slot->status = dispatch(card, &slot->cmd) ?: slot->false_status;
		if (card->dead)
			return;
		if (slot->report_delay) {
			timer_start(card->engine, timer, slot->report_delay);
			return;
		}
	}
	report(slot);
}

void cmd_saw_completion(struct card *card, u32 cqn)
{
	struct cmd_slot *slot = card->commands->resize;

	if (slot && slot->cmd.mod == cqn && !--slot->cqes_to_wait)
		proceed(&slot->timer);
}

/* WRITE_MGM is left out: nothing in the command tells a detach from an attach. */
static bool is_teardown(const struct cmd *cmd)
{
	switch (cmd->opcode) {
	case CMD_2RST_QP:
	case CMD_HW2SW_SRQ:
	case CMD_HW2SW_CQ:
	case CMD_HW2SW_EQ:
	case CMD_HW2SW_MPT:
	case CMD_CLOSE_IB:
	case CMD_CLOSE_HCA:
	case CMD_UNMAP_ICM:
	case CMD_UNMAP_ICM_AUX:
	case CMD_UNMAP_FA:
	case CMD_DISABLE_LAM:
	case CMD_SYS_DIS:
		return true;
	case CMD_MAP_EQ:
		return cmd->mod & MAP_EQ_UNMAP;
	case CMD_CONF_SPECIAL_QP:
		return !cmd->mod;
	default:
		return false;
	}
}

static bool fault_matches(const struct cmd_fault *fault, const struct cmd *cmd)
{
	if (fault->opcode == CMD_ANY_TEARDOWN)
		return is_teardown(cmd);
	return fault->opcode == CMD_ANY || fault->opcode == cmd->opcode;
}

static struct cmd_fault take_fault(struct commands *state, const struct cmd *cmd)
{
	struct cmd_fault taken = {};

	for (struct cmd_fault *fault = state->faults; fault < state->faults + CMD_FAULTS; fault++) {
		if (!fault->how || !fault_matches(fault, cmd))
			continue;
		if (fault->countdown > 1) {
			fault->countdown--;
		} else if (!taken.how) {
			taken = *fault;
			if (fault->countdown)
				fault->how = CMD_FAULT_NONE;
		}
	}
	state->faulted += !!taken.how;
	return taken;
}

static struct cmd_slot *find_free_slot(struct card *card, const struct cmd *cmd)
{
	size_t limit = BIT(family_of(card)->log_max_commands);
	struct cmd_slot *free = NULL;

	for (size_t i = 0; i < limit; i++) {
		struct cmd_slot *slot = &card->commands->slots[i];

		if (slot->phase == CMD_SLOT_FREE)
			free = slot;
		else if (slot->cmd.event != cmd->event)
			violation(card, cmd_flight, "polled and event commands are mixed");
		else if (slot->cmd.token == cmd->token)
			violation(card, cmd_flight, "token 0x%x is in flight already", cmd->token);
	}
	if (!free)
		violation(card, cmd_flight, "more than %zu commands", limit);
	return free;
}

static void start(struct card *card, const u32 *words)
{
	u16 opcode = bits(words[HCR_CONTROL], 11, 0);
	struct cmd cmd = {
		.in = (u64)words[0] << 32 | words[1],
		.mod = words[2],
		.out = (u64)words[HCR_OUT_HIGH] << 32 | words[HCR_OUT_LOW],
		.token = bits(words[5], 31, 16),
		.opcode = opcode,
		.name = find_command(opcode)->name,
		.op = bits(words[HCR_CONTROL], 15, 12),
		.event = words[HCR_CONTROL] & HCR_EVENT,
	};
	struct cmd_slot *slot = find_free_slot(card, &cmd);
	u64 delay = card->sw.cmd_us * NSEC_PER_USEC;
	struct cmd_fault fault = {};

	TRACE(card, command, &cmd, words);
	card->commands->total++;
	card->commands->by_kind[find_command(cmd.opcode) - commands]++;
	if (!slot)
		return;
	*slot = (struct cmd_slot){
		.card = card, .cmd = cmd, .phase = CMD_SLOT_WAITING, .timer.fn = proceed
	};

	/* These come at any time, and would take the fault that a test means for a verb. */
	if (mad_cmd_is_counter_read(card, &cmd))
		card->commands->counter_reads++;
	else
		fault = take_fault(card->commands, &cmd);
	switch (fault.how) {
	case CMD_FAULT_HANG:
		return;
	case CMD_FAULT_FAIL:
		slot->phase = CMD_SLOT_DONE;
		slot->status = fault.value;
		break;
	case CMD_FAULT_MISREPORT:
		slot->false_status = fault.value;
		break;
	case CMD_FAULT_LATE:
		delay += fault.value * NSEC_PER_MSEC;
		break;
	case CMD_FAULT_SLOW:
		slot->report_delay = fault.value * NSEC_PER_MSEC;
		break;
	case CMD_FAULT_NONE:
		break;
	}
	if (cmd.opcode == CMD_RESIZE_CQ) {
		delay += card->sw.resize_before_us * NSEC_PER_USEC;
		slot->report_delay += card->sw.resize_after_us * NSEC_PER_USEC;
		slot->cqes_to_wait = card->sw.resize_before_cqes;
		if (slot->cqes_to_wait)
			card->commands->resize = slot;
	}
	if (delay)
		timer_start(card->engine, &slot->timer, delay);
	else
		proceed(&slot->timer);
}

u32 hcr_read(struct card *card, unsigned int word)
{
	bool stuck = word == HCR_CONTROL && card->commands->go_stuck;

	return card->commands->hcr[word] | (stuck ? HCR_GO : 0);
}

void hcr_write(struct card *card, unsigned int word, u32 value)
{
	u32 *hcr = card->commands->hcr;

	if (hcr[HCR_CONTROL] & HCR_GO) {
		violation(card, hcr_busy, "write to word %u", word);
		return;
	}
	hcr[word] = value;
	if (word != HCR_CONTROL || !(value & HCR_GO) || card->dead || card->commands->go_stuck)
		return;
	if (value & HCR_EVENT)
		hcr[HCR_CONTROL] &= ~HCR_GO;
	start(card, hcr);
}

void cmd_doorbell_write(struct card *card, unsigned int word, u32 value)
{
	u32 *words = card->commands->doorbell;

	if (word < HCR_WORDS) {
		words[word] = value;
		return;
	}
	card->commands->by_doorbell++;
	if (value || ~words[HCR_CONTROL] & (HCR_GO | HCR_EVENT))
		violation(card, cmd_flight, "a doorbell command needs go, e and a last word of 0");
	else if (!card->dead)
		start(card, words);
	words[HCR_CONTROL] = 0;
}

void cmd_resume(struct card *card)
{
	struct commands *state = card->commands;
	bool was_stuck = state->go_stuck, polled = false;

	state->go_stuck = false;
	for (size_t i = 0; i < ARRAY_SIZE(state->slots); i++) {
		struct cmd_slot *slot = &state->slots[i];

		if (slot->phase == CMD_SLOT_FREE)
			continue;
		polled |= !slot->cmd.event;
		slot->report_delay = 0;
		proceed(&slot->timer);
	}
	/* A command that was written under the stuck bit has yet to be taken. */
	if (was_stuck && !polled && state->hcr[HCR_CONTROL] & HCR_GO) {
		u32 control = state->hcr[HCR_CONTROL];

		state->hcr[HCR_CONTROL] = 0;
		hcr_write(card, HCR_CONTROL, control);
	}
}

void cmd_reset(struct card *card)
{
	struct commands *state = card->commands;

	for (size_t i = 0; i < ARRAY_SIZE(state->slots); i++) {
		timer_stop(&state->slots[i].timer);
		state->slots[i].phase = CMD_SLOT_FREE;
	}
	memset(state->hcr, 0, sizeof(state->hcr));
	memset(state->doorbell, 0, sizeof(state->doorbell));
	state->resize = NULL;
	state->go_stuck = false;
}
