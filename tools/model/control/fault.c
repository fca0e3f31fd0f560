// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The control commands that make a card misbehave. */
#include "control/request.h"
#include "fabric/port.h"
#include "firmware/hcr.h"
#include "firmware/lifecycle.h"
#include "queues/cq.h"
#include "queues/cqe.h"

#define ENTRY_WORDS	(RING_ENTRY_BYTES / 4)

static bool take_opcode(struct request *request, u16 *opcode)
{
	*opcode = CMD_ANY;
	if (take_word(request, "any"))
		return true;
	*opcode = CMD_ANY_TEARDOWN;
	if (take_word(request, "teardown"))
		return true;
	for (unsigned int kind = 0; cmd_name(kind); kind++) {
		if (take_word(request, cmd_name(kind))) {
			*opcode = cmd_opcode(kind);
			return true;
		}
	}
	return refuse(request, "there is no command '%s'", *request->words);
}

/* Which of the coming occasions, counted from 1. */
static bool take_nth(struct request *request, u64 *nth)
{
	return take_number(request, UINT32_MAX, nth) &&
	       (*nth || refuse(request, "N counts from 1"));
}

static bool fault_command(struct request *request)
{
	struct cmd_fault *faults = request->card->commands->faults;
	u64 nth = 0, how, value = STATUS_INTERNAL;
	u16 opcode;

	if (!take_opcode(request, &opcode) ||
	    !(take_word(request, "every") || take_nth(request, &nth)) ||
	    !take_choice(request, "fail|misreport|hang|late|slow", &how))
		return false;
	how += CMD_FAULT_FAIL;
	if (how >= CMD_FAULT_LATE && !request->count)
		return refuse(request, "late and slow take milliseconds");
	if (!take_number(request, how < CMD_FAULT_HANG ? UINT8_MAX : UINT32_MAX, &value))
		return false;
	for (unsigned int i = 0; i < CMD_FAULTS; i++) {
		if (!faults[i].how) {
			faults[i] = (struct cmd_fault){ how, opcode, nth, value };
			return true;
		}
	}
	return refuse(request, "%d command faults are waiting already", CMD_FAULTS);
}

static bool fault_go_stuck(struct request *request)
{
	request->card->commands->go_stuck = true;
	return true;
}

static bool fault_catastrophic(struct request *request)
{
	u64 error_class = 0;

	if (!take_number(request, UINT8_MAX, &error_class))
		return false;
	if (request->card->sw.fatal_event)
		event_device_fatal(request->card);
	card_die(request->card, error_class);
	return true;
}

static bool fault_remove(struct request *request)
{
	card_remove(request->card);
	return true;
}

static bool fault_hold_events(struct request *request)
{
	eq_hold_events(request->card, true);
	return true;
}

static bool fault_release_events(struct request *request)
{
	eq_hold_events(request->card, false);
	return true;
}

static bool fault_event(struct request *request)
{
	u64 type, number = 0;

	if (!take_number(request, EVENT_TYPES - 1, &type) ||
	    !take_number(request, BIT(24) - 1, &number))
		return false;
	event_forge(request->card, type, number);
	return true;
}

static bool take_entry(struct request *request, u8 *entry)
{
	for (unsigned int i = 0; i < ENTRY_WORDS; i++) {
		u64 word = 0;

		if (!take_number(request, UINT32_MAX, &word))
			return false;
		put32(entry, 4 * i, word);
	}
	return true;
}

static bool fault_eqe(struct request *request)
{
	struct eq *eq = take_eq(request);
	u8 entry[RING_ENTRY_BYTES];

	if (!eq || !take_entry(request, entry))
		return false;
	eq_push(request->card, eq, entry);
	return true;
}

static bool fault_storm(struct request *request)
{
	struct eq *eq = take_eq(request);
	u64 cqn, count = UINT64_MAX;

	if (!eq || !take_number(request, BIT(24) - 1, &cqn) ||
	    !take_number(request, UINT64_MAX, &count))
		return false;
	eq_storm(request->card, eq, cqn, count);
	return true;
}

static bool fault_eq_overflow(struct request *request)
{
	struct eq *eq = take_eq(request);

	if (eq)
		eq_overflow(request->card, eq);
	return eq;
}

static bool fault_advance_eq(struct request *request)
{
	struct eq *eq = take_eq(request);
	u64 delta;

	if (!eq || !take_number(request, UINT32_MAX, &delta))
		return false;
	eq->ring.producer += delta;
	eq->ring.consumer += delta;
	return true;
}

static bool fault_cqe(struct request *request)
{
	struct cq *cq = take_cq(request);
	u8 entry[RING_ENTRY_BYTES];

	if (!cq || !take_entry(request, entry))
		return false;
	return cq_push(cq, entry, true) || refuse(request, "CQ %u has failed", cq->cqn);
}

static bool fault_corrupt_cqe(struct request *request)
{
	bool any = take_word(request, "any");
	struct cq *cq = any ? NULL : take_cq(request);
	u64 nth, field, value;

	if ((!any && !cq) || !take_nth(request, &nth) ||
	    !take_choice(request, "qpn|wqe|syndrome|opcode|count", &field))
		return false;
	field += CQE_QPN;
	if (!take_number(request, field == CQE_COUNT ? UINT16_MAX :
				  field >= CQE_SYNDROME ? UINT8_MAX : UINT32_MAX, &value))
		return false;
	request->card->cqe_fault = (struct cqe_fault){ field, any, cq ? cq->cqn : 0, nth, value };
	return true;
}

static bool fault_cq_error(struct request *request)
{
	struct cq *cq = take_cq(request);
	u64 access;

	if (!cq || !take_choice(request, "overrun|access", &access))
		return false;
	cq_fail(cq, access ? RING_WRITE_FAILED : RING_OVERFLOWED);
	return true;
}

static bool fault_advance_cq(struct request *request)
{
	struct cq *cq = take_cq(request);
	u64 delta;

	if (!cq || !take_number(request, UINT32_MAX, &delta))
		return false;
	cq_peek_consumer(cq);
	cq_advance(cq, delta);
	return true;
}

static bool fault_advance_port(struct request *request)
{
	struct port *port;
	u64 number, words;

	if (!take_number(request, UINT8_MAX, &number) || !take_number(request, UINT32_MAX, &words))
		return false;
	port = card_port(request->card, number);
	if (!port)
		return refuse(request, "there is no port %llu", number);
	port->counters[COUNTER_XMIT_WORDS] += words;
	port->words_ever_sent += words;
	return true;
}

/* A catastrophic error and a failed queue stay: only software can mend those. */
static bool fault_clear(struct request *request)
{
	struct card *card = request->card;

	memset(card->commands->faults, 0, sizeof(card->commands->faults));
	card->cqe_fault.field = CQE_INTACT;
	for (unsigned int i = 0; i < MAX_EQS; i++)
		if (card->events->eqs[i])
			card->events->eqs[i]->storm_left = 0;
	if (card->removed) {
		card->removed = false;
		card_reset(card);
	}
	eq_hold_events(card, false);
	cmd_resume(card);
	return true;
}

bool run_fault(struct request *request)
{
	static const struct subcommand faults[] = {
		{ "command", 3, 4,
		  "NAME|any|teardown N|every fail [STATUS]|misreport [STATUS]|hang|late MS|slow MS",
		  fault_command },
		{ "go-stuck", 0, 0, "nothing", fault_go_stuck },
		{ "catastrophic", 0, 1, "[CLASS]", fault_catastrophic },
		{ "remove", 0, 0, "nothing", fault_remove },
		{ "hold-events", 0, 0, "nothing", fault_hold_events },
		{ "release-events", 0, 0, "nothing", fault_release_events },
		{ "event", 1, 2, "TYPE [NUMBER]", fault_event },
		{ "eqe", 2, 1 + ENTRY_WORDS, "EQN WORD...", fault_eqe },
		{ "storm", 2, 3, "EQN CQN [COUNT]", fault_storm },
		{ "eq-overflow", 1, 1, "EQN", fault_eq_overflow },
		{ "advance-eq", 2, 2, "EQN DELTA", fault_advance_eq },
		{ "cqe", 2, 1 + ENTRY_WORDS, "CQN WORD...", fault_cqe },
		{ "corrupt-cqe", 4, 4, "CQN|any N qpn|wqe|syndrome|opcode|count VALUE",
		  fault_corrupt_cqe },
		{ "cq-error", 2, 2, "CQN overrun|access", fault_cq_error },
		{ "advance-cq", 2, 2, "CQN DELTA", fault_advance_cq },
		{ "advance-port", 2, 2, "PORT WORDS", fault_advance_port },
		{ "clear", 0, 0, "nothing", fault_clear },
		{}
	};

	return run_subcommand(request, faults);
}
