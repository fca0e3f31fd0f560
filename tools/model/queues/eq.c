// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Event queues: their registers, their EQEs and their interrupts. */
#include <stdlib.h>

#include "core/card.h"
#include "core/cmd.h"
#include "core/noise.h"
#include "core/trace_hooks.h"
#include "memory/mem.h"
#include "queues/eq.h"
#include "queues/unproven_queues.h"

#define EQE_TYPE		FIELD(0x00, 23, 16)
#define EQE_SUBTYPE		FIELD(0x00, 7, 0)
#define EQE_NUMBER		FIELD(0x04, 23, 0)
#define EQE_SYNDROME		FIELD(0x0c, 7, 0)
#define EQE_PORT		FIELD(0x0c, 29, 28)
#define EQE_TOKEN		FIELD(0x04, 15, 0)
#define EQE_STATUS		FIELD(0x0c, 7, 0)
#define EQE_OUTPUT		0x10

#define PORT_WENT_DOWN		1
#define PORT_WENT_ACTIVE	4
#define STORM_MAX_WAITING	4096

/* The values of the switch eq_overflow. */
enum { OVERFLOW_EVENT, OVERFLOW_SILENT, OVERFLOW_FATAL };

static void set_intx(struct card *card, bool level)
{
	if (card->events->intx != level)
		card->bus->intx(card->bus_ctx, level);
	card->events->intx = level;
}

static void interrupt(struct card *card, struct eq *eq)
{
	struct events *events = card->events;
	unsigned int vector = eq->intr - EQ_INTR_MESSAGE;

	if (eq->state == EQ_FIRED || card->dead ||
	    (eq->intr == EQ_INTR_NONE && in_tavor_mode(card)))
		return;
	eq->owed = events->held && eq != events->route[EVENT_COMMAND];
	if (eq->owed)
		return;
	if (eq->state == EQ_ARMED)
		eq->state = EQ_FIRED;

	if (eq->intr == card->sw.intapin || card->sw.ecr_with_msix)
		events->ecr |= BIT(eq->number);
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
		card->events->total++;
		interrupt(card, eq);
		return;
	}
	eq->ring.status = RING_WRITE_FAILED;
	if (!card->dead && card->bus->is_master(card->bus_ctx) &&
	    !mem_key_is_misread(card, eq->ring.key))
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
	deliver(card, card->events->route[get(entry, EQE_TYPE) % EVENT_TYPES], entry);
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

/* The interrupt pin is no part of the bus, so it may be seen before a write that came first. */
static bool interrupt_overtakes(const struct card *card, const struct eq *eq)
{
	return card->sw.intx_overtakes && in_tavor_mode(card) && eq->intr == card->sw.intapin &&
	       eq->state == EQ_ARMED && !card->events->held;
}

static void write_late_entry(struct card *card, struct eq *eq)
{
	if (!eq->overtaken)
		return;
	eq->overtaken = false;
	write_entry(card, eq, eq->late_entry);
}

void eq_push(struct card *card, struct eq *eq, const u8 *entry)
{
	write_late_entry(card, eq);
	if (eq->ring.status || card->dead)
		return;
	if (!eq->ring.ignore_overrun && eq_waiting(eq) >= eq->ring.size - 1) {
		violation(card, eq_overflow, "EQ %u, of %u entries", eq->number, eq->ring.size);
		eq_overflow(card, eq);
	} else if (interrupt_overtakes(card, eq)) {
		eq->overtaken = true;
		memcpy(eq->late_entry, entry, sizeof(eq->late_entry));
		interrupt(card, eq);
	} else {
		write_entry(card, eq, entry);
	}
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

	if (eqn >= MAX_EQS || !card->events->eqs[eqn])
		return;
	start_entry(card, entry, EVENT_COMPLETION);
	put(entry, EQE_NUMBER, cqn);
	deliver(card, card->events->eqs[eqn], entry);
}

void event_command(struct card *card, const struct cmd *cmd, u8 status)
{
	u8 entry[RING_ENTRY_BYTES];

	if (!card->events->route[EVENT_COMMAND])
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

	for (u32 i = eq_waiting(eq); i < level && eq->storm_left; i++, eq->storm_left--)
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
	struct eq *eq = card->events->eqs[number];

	if (!eq)
		return;
	if (counter - eq->ring.consumer > eq_waiting(eq)) {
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
		struct eq *eq = card->events->eqs[__builtin_ctzll(mask)];

		if (!eq)
			continue;
		if (eq->state == EQ_FIRED)
			eq->state = EQ_ARMED;
		write_late_entry(card, eq);
		if (eq_waiting(eq) && card->sw.eq_rearm)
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
	card->events->held = held;
	for (unsigned int i = 0; i < MAX_EQS; i++)
		if (card->events->eqs[i] && card->events->eqs[i]->owed)
			interrupt(card, card->events->eqs[i]);
}

void eq_reset(struct card *card)
{
	for (unsigned int i = 0; i < MAX_EQS; i++)
		free(card->events->eqs[i]);
	memset(card->events->eqs, 0, sizeof(card->events->eqs));
	memset(card->events->route, 0, sizeof(card->events->route));
	card->events->held = false;
	card->events->ecr = 0;
	unproven_eq_reset(card);
	set_intx(card, false);
}
