// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Event queues: their commands and registers, the events themselves, and interrupts. */
#include <stdlib.h>

#include "core.h"

#define EQC_OWNER		FIELD(0x00, 27, 24)
#define EQC_TRANSLATED		FIELD(0x00, 18, 18)
#define EQC_INTR		FIELD(0x14, 7, 0)
#define EQE_TYPE		FIELD(0x00, 23, 16)
#define EQE_SUBTYPE		FIELD(0x00, 7, 0)
#define EQE_NUMBER		FIELD(0x04, 23, 0)
#define EQE_SYNDROME		FIELD(0x0c, 7, 0)
#define EQE_PORT		FIELD(0x0c, 29, 28)
#define EQE_TOKEN		FIELD(0x04, 15, 0)
#define EQE_STATUS		FIELD(0x0c, 7, 0)
#define EQE_OUTPUT		0x10

#define MIN_EQES		4
#define PORT_WENT_DOWN		1
#define PORT_WENT_ACTIVE	4
#define STORM_MAX_WAITING	4096

/* The values of the switch eq_overflow. */
enum { OVERFLOW_EVENT, OVERFLOW_SILENT, OVERFLOW_FATAL };

const u32 eqc_defined_bits[] = {
	0xff060f00, ~0, ~0, 0x1f000000, 0, 0xff, 0xffffff, ~0, 0, 0, ~0, ~0, 0, 0, 0, 0
};

static u32 waiting(const struct eq *eq)
{
	return eq->ring.producer - eq->ring.consumer;
}

static void set_intx(struct card *card, bool level)
{
	if (card->events.intx != level)
		card->bus->intx(card->bus_ctx, level);
	card->events.intx = level;
}

static void interrupt(struct card *card, struct eq *eq)
{
	struct events *events = &card->events;
	unsigned int vector = eq->intr - EQ_INTR_MESSAGE;

	if (eq->state == EQ_FIRED || card->dead)
		return;
	eq->owed = events->held && eq != events->route[EVENT_COMMAND];
	if (eq->owed)
		return;
	if (eq->state == EQ_ARMED)
		eq->state = EQ_FIRED;

	if (eq->intr == card->sw.intapin) {
		events->intx_total++;
		set_intx(card, true);
	} else if (vector >= CARD_MSIX_VECTORS) {
		violation(card, eq_context, "EQ %u has intr 0x%x", eq->number, eq->intr);
	} else if (!(card->sw.dead_vectors & BIT(vector))) {
		events->by_vector[vector]++;
		card->bus->msix(card->bus_ctx, vector);
	}
}

static void write_entry(struct card *card, struct eq *eq, const u8 *entry)
{
	if (ring_push(card, &eq->ring, entry, eq->number, RULE_eq_owner)) {
		TRACE(card, eqe, eq->number, entry);
		card->events.total++;
		interrupt(card, eq);
		return;
	}
	eq->ring.status = RING_WRITE_FAILED;
	if (!card->dead && card->bus->is_master(card->bus_ctx) &&
	    !unproven_misreads_key(card, eq->ring.key))
		violation(card, eq_context, "the ring of EQ %u is out of reach", eq->number);
}

static void start_entry(struct card *card, u8 *entry, enum event_type type)
{
	noise_fill(card, entry, RING_ENTRY_BYTES);
	put(entry, EQE_TYPE, type);
}

static void deliver(struct card *card, struct eq *eq, const u8 *entry)
{
	eq = unproven_event_target(card, eq, get(entry, EQE_TYPE) % EVENT_TYPES);
	if (eq)
		eq_push(card, eq, entry);
}

static void route(struct card *card, const u8 *entry)
{
	deliver(card, card->events.route[get(entry, EQE_TYPE) % EVENT_TYPES], entry);
}

/*
 * Our guess: the news goes into the slot that a full ring keeps free, for mthca expects it on the
 * EQ itself and never maps its type. An EQ that the type is mapped to is told too.
 */
void eq_overflow(struct card *card, struct eq *eq)
{
	u8 entry[RING_ENTRY_BYTES];

	if (eq->ring.status)
		return;
	eq->ring.status = RING_OVERFLOWED;
	diag_count(card, DIAG_EQ_OVERFLOW);
	if (card->sw.eq_overflow == OVERFLOW_FATAL) {
		card_die(card, 0);
	} else if (card->sw.eq_overflow == OVERFLOW_EVENT) {
		start_entry(card, entry, EVENT_EQ_OVERFLOW);
		write_entry(card, eq, entry);
		route(card, entry);
	}
}

void eq_push(struct card *card, struct eq *eq, const u8 *entry)
{
	if (eq->ring.status || card->dead)
		return;
	if (eq->ring.ignore_overrun || waiting(eq) < eq->ring.size - 1) {
		write_entry(card, eq, entry);
		return;
	}
	violation(card, eq_overflow, "EQ %u, of %u entries", eq->number, eq->ring.size);
	eq_overflow(card, eq);
}

void event_queue(struct card *card, enum event_type type, u32 number)
{
	u8 entry[RING_ENTRY_BYTES];

	start_entry(card, entry, type);
	put(entry, EQE_NUMBER, number);
	route(card, entry);
}

void event_forge(struct card *card, u8 type, u32 number)
{
	u8 entry[RING_ENTRY_BYTES] = {};

	put(entry, EQE_TYPE, type);
	put(entry, EQE_NUMBER, number);
	route(card, entry);
}

void event_device_fatal(struct card *card)
{
	u8 entry[RING_ENTRY_BYTES];

	start_entry(card, entry, EVENT_DEVICE_FATAL);
	route(card, entry);
}

void event_port(struct card *card, unsigned int port, bool active)
{
	u8 entry[RING_ENTRY_BYTES];

	start_entry(card, entry, EVENT_PORT_CHANGE);
	put(entry, EQE_SUBTYPE, active ? PORT_WENT_ACTIVE : PORT_WENT_DOWN);
	put(entry, EQE_PORT, port);
	route(card, entry);
}

void event_cq_error(struct card *card, u32 cqn, u8 syndrome)
{
	u8 entry[RING_ENTRY_BYTES];

	start_entry(card, entry, EVENT_CQ_ERROR);
	put(entry, EQE_NUMBER, cqn);
	put(entry, EQE_SYNDROME, syndrome);
	route(card, entry);
}

void event_completion(struct card *card, u8 eqn, u32 cqn)
{
	u8 entry[RING_ENTRY_BYTES];

	if (eqn >= MAX_EQS || !card->events.eqs[eqn])
		return;
	start_entry(card, entry, EVENT_COMPLETION);
	put(entry, EQE_NUMBER, cqn);
	deliver(card, card->events.eqs[eqn], entry);
}

void event_command(struct card *card, const struct cmd *cmd, u8 status)
{
	u8 entry[RING_ENTRY_BYTES];

	if (!card->events.route[EVENT_COMMAND])
		violation(card, cmd_no_eq, "the result of opcode 0x%x is lost", cmd->opcode);
	start_entry(card, entry, EVENT_COMMAND);
	put(entry, EQE_TOKEN, cmd->token);
	put(entry, EQE_STATUS, status);
	put64(entry, EQE_OUTPUT, cmd->out);
	route(card, entry);
}

/* A storm refills the ring as fast as software empties it, and never overflows it. */
static void feed_storm(struct card *card, struct eq *eq)
{
	u32 level = MIN(eq->ring.size * 3 / 4, STORM_MAX_WAITING);

	for (u32 i = waiting(eq); i < level && eq->storm_left; i++, eq->storm_left--)
		event_completion(card, eq->number, eq->storm_cqn);
}

void eq_storm(struct card *card, struct eq *eq, u32 cqn, u64 count)
{
	eq->storm_cqn = cqn;
	eq->storm_left = count;
	feed_storm(card, eq);
}

/* A handler may still be running when its EQ goes, so the registers of absent EQs are harmless. */
void eq_set_consumer(struct card *card, unsigned int number, u32 counter)
{
	struct eq *eq = card->events.eqs[number];

	if (!eq)
		return;
	if (counter - eq->ring.consumer > waiting(eq)) {
		violation(card, eq_counter, "EQ %u: 0x%x is not between 0x%x and 0x%x", number,
			  counter, eq->ring.consumer, eq->ring.producer);
		return;
	}
	eq->ring.consumer = counter;
	feed_storm(card, eq);
}

void eq_arm(struct card *card, u64 mask)
{
	for (; mask; mask &= mask - 1) {
		struct eq *eq = card->events.eqs[__builtin_ctzll(mask)];

		if (!eq)
			continue;
		if (eq->state == EQ_FIRED)
			eq->state = EQ_ARMED;
		if (waiting(eq) && card->sw.eq_rearm)
			interrupt(card, eq);
	}
}

void eq_clear_interrupt(struct card *card, u64 mask)
{
	if (mask & BIT(card->sw.intapin))
		set_intx(card, false);
}

void eq_hold_events(struct card *card, bool held)
{
	card->events.held = held;
	for (unsigned int i = 0; i < MAX_EQS; i++)
		if (card->events.eqs[i] && card->events.eqs[i]->owed)
			interrupt(card, card->events.eqs[i]);
}

void eq_reset(struct card *card)
{
	for (unsigned int i = 0; i < MAX_EQS; i++)
		free(card->events.eqs[i]);
	memset(card->events.eqs, 0, sizeof(card->events.eqs));
	memset(card->events.route, 0, sizeof(card->events.route));
	card->events.held = false;
	set_intx(card, false);
}

static struct eq *live_eq(struct card *card, u32 number)
{
	if (number < MAX_EQS && card->events.eqs[number])
		return card->events.eqs[number];
	violation(card, ownership, "EQ %u is not live", number);
	return NULL;
}

u8 eq_cmd_sw2hw(struct card *card, struct cmd *cmd)
{
	struct eq new = { .number = cmd->mod }, *eq;
	u8 context[RING_CONTEXT_BYTES], status;

	if (cmd->mod >= card->icm.table[ICM_EQ].entries) {
		violation(card, eq_context, "EQ %u is past the table", cmd->mod);
		return STATUS_BAD_INDEX;
	}
	if (card->events.eqs[cmd->mod]) {
		violation(card, ownership, "SW2HW_EQ of the live EQ %u", cmd->mod);
		return STATUS_BAD_RES_STATE;
	}
	if (!cmd_read(card, cmd, context, sizeof(context)))
		return STATUS_BAD_PARAM;
	if (!cmd->mod)
		violation(card, reserved_eq, "SW2HW_EQ of EQ 0");
	check_reserved_bits(card, "an EQ context", context, eqc_defined_bits, sizeof(context) / 4);

	ring_from_context(&new.ring, context);
	new.state = get(context, RING_STATE);
	new.intr = get(context, EQC_INTR);
	new.translated = get(context, EQC_TRANSLATED);
	if (new.ring.size < MIN_EQES || new.ring.size > BIT(LOG_MAX_EQES) || waiting(&new) ||
	    new.state < EQ_ARMED || new.state > EQ_ALWAYS_ARMED) {
		violation(card, eq_context, "EQ %u has %u entries, %u waiting, and state 0x%x",
			  cmd->mod, new.ring.size, waiting(&new), new.state);
		return STATUS_BAD_PARAM;
	}
	ring_check(card, &new.ring, cmd->mod, RULE_eq_context, RULE_eq_owner);
	status = unproven_eq(card, &new);
	if (status)
		return status;

	eq = malloc(sizeof(*eq));
	status = eq ? icm_claim(card, ICM_EQ, cmd->mod) : STATUS_INTERNAL;
	if (status) {
		free(eq);
		return status;
	}
	*eq = new;
	card->events.eqs[cmd->mod] = eq;
	return STATUS_OK;
}

u8 eq_cmd_query(struct card *card, struct cmd *cmd)
{
	struct eq *eq = live_eq(card, cmd->mod);
	u8 context[RING_CONTEXT_BYTES] = {};

	if (!eq)
		return STATUS_BAD_RES_STATE;
	ring_to_context(&eq->ring, context);
	put(context, EQC_OWNER, cmd->opcode == CMD_QUERY_EQ);
	put(context, EQC_TRANSLATED, eq->translated);
	put(context, RING_STATE, eq->state);
	put(context, EQC_INTR, eq->intr);
	return cmd_reply(card, cmd, context, sizeof(context));
}

u8 eq_cmd_hw2sw(struct card *card, struct cmd *cmd)
{
	struct eq *eq = live_eq(card, cmd->mod);
	u8 status = STATUS_OK;
	struct cq *cq;

	if (!eq)
		return STATUS_BAD_RES_STATE;
	if (!cmd->op)
		status = eq_cmd_query(card, cmd);
	if (status)
		return status;

	for (unsigned int type = 0; type < EVENT_TYPES; type++) {
		if (card->events.route[type] == eq) {
			violation(card, eq_mapped, "EQ %u takes type 0x%x", eq->number, type);
			card->events.route[type] = NULL;
		}
	}
	map_for_each(&card->cqs, cq)
		if (cq->eqn == eq->number)
			violation(card, eq_in_use, "EQ %u serves CQ 0x%x", eq->number, cq->cqn);
	unproven_eq_gone(card, eq);
	icm_release(card, ICM_EQ, eq->number);
	card->events.eqs[eq->number] = NULL;
	free(eq);
	return STATUS_OK;
}

u8 eq_cmd_map(struct card *card, struct cmd *cmd)
{
	struct eq *eq = live_eq(card, cmd->mod & ~MAP_EQ_UNMAP);

	if (!eq)
		return STATUS_BAD_RES_STATE;
	for (u64 mask = cmd->in; mask; mask &= mask - 1) {
		struct eq **target = &card->events.route[__builtin_ctzll(mask)];

		if (!(cmd->mod & MAP_EQ_UNMAP))
			*target = eq;
		else if (*target == eq)
			*target = NULL;
	}
	return STATUS_OK;
}
