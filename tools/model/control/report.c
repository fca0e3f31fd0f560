// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The control commands that show a card's counters and queues. All numbers are decimal. */
#include "control/request.h"
#include "firmware/hcr.h"
#include "memory/mem.h"
#include "memory/mpt.h"
#include "queues/cq.h"

struct figure {
	const char *name;
	u64 value;
};

static void print_figures(FILE *reply, const struct figure *figures)
{
	for (; figures->name; figures++)
		fprintf(reply, " %s=%llu", figures->name, figures->value);
}

static void report_objects(struct card *card, FILE *reply)
{
	struct mpt_counts mpts;
	u64 eqs = 0;

	mpt_count(card, &mpts);
	for (unsigned int i = 0; i < MAX_EQS; i++)
		eqs += !!card->events->eqs[i];
	print_figures(reply, (const struct figure[]){
		{ "qps", card->qps.count },
		{ "srqs", card->srqs.count },
		{ "cqs", card->cqs.count },
		{ "eqs", eqs },
		{ "regions", mpts.regions },
		{ "windows", mpts.windows },
		{ "mtts", mpts.mtts },
		{ "icm_pages", card->icm->pages.count },
		{ "aux_pages", card->icm->aux.count },
		{ "firmware_pages", card->icm->firmware.count },
		{ "lam_enabled", card->lam_enabled },
		{ "left_at_close", card->left_at_close },
		{}
	});
}

static void report_commands(const struct commands *commands, FILE *reply)
{
	u64 in_flight = 0;

	for (size_t i = 0; i < ARRAY_SIZE(commands->slots); i++)
		in_flight += commands->slots[i].phase != CMD_SLOT_FREE;
	print_figures(reply, (const struct figure[]){
		{ "commands", commands->total },
		{ "commands_failed", commands->failed },
		{ "commands_faulted", commands->faulted },
		{ "commands_by_doorbell", commands->by_doorbell },
		{ "commands_in_flight", in_flight },
		{ "counter_reads", commands->counter_reads },
		{}
	});
	for (unsigned int kind = 0; cmd_name(kind); kind++)
		fprintf(reply, " cmd.%s=%llu", cmd_name(kind), commands->by_kind[kind]);
}

static void report_interrupts(const struct events *events, FILE *reply)
{
	u64 total = events->intx_total;

	for (unsigned int i = 0; i < CARD_MSIX_VECTORS; i++) {
		fprintf(reply, " vector.%u=%llu", i, events->by_vector[i]);
		total += events->by_vector[i];
	}
	fprintf(reply, " intx=%llu interrupts=%llu", events->intx_total, total);
}

bool report_stats(struct request *request)
{
	struct card *card = request->card;

	fprintf(request->reply, " chip=%s state=%s", card->chip->name,
		card->removed ? "removed" : card->dead ? "dead" : card_state_names[card->state]);
	print_figures(request->reply, (const struct figure[]){
		{ "resets", card->resets },
		{ "dma", card->dma_accesses },
		{ "doorbells", card->doorbells },
		{ "completions", card->completions },
		{ "events", card->events->total },
		{ "tpt_misses", card->tpt->misses },
		{ "violations", card->violations },
		{}
	});
	report_objects(card, request->reply);
	report_commands(card->commands, request->reply);
	report_interrupts(card->events, request->reply);
	unproven_report(card, request->reply);
	return true;
}

static void report_ring(struct request *request, const struct ring *ring, u8 state)
{
	print_figures(request->reply, (const struct figure[]){
		{ "status", ring->status },
		{ "st", state },
		{ "oi", ring->ignore_overrun },
		{ "size", ring->size },
		{ "producer", ring_shown(request->card, ring, ring->producer) },
		{ "consumer", ring_shown(request->card, ring, ring->consumer) },
		{ "pd", ring->pd },
		{ "l_key", ring->key },
		{}
	});
}

bool report_cq(struct request *request)
{
	struct cq *cq = take_cq(request);

	if (!cq)
		return false;
	cq_peek_consumer(cq);
	print_figures(request->reply, (const struct figure[]){
		{ "cqn", cq->cqn },
		{ "c_eqn", cq->eqn },
		{ "uar", cq->uar },
		{ "consumer_record", cq->consumer_record },
		{ "arm_record", cq->arm_record },
		{ "last_notified", ring_shown(cq->card, &cq->ring, cq->notified) },
		{ "solicit_producer", ring_shown(cq->card, &cq->ring, cq->solicited) },
		{ "queues", cq->holds },
		{ "arms", cq->arms },
		{ "events", cq->events },
		{ "resizes", cq->resizes },
		{}
	});
	report_ring(request, &cq->ring, cq_shown_state(cq));
	return true;
}

bool report_cqs(struct request *request)
{
	const char *separator = "";
	struct cq *cq;

	fprintf(request->reply, " count=%u cqns=", request->card->cqs.count);
	map_for_each(&request->card->cqs, cq) {
		fprintf(request->reply, "%s%u", separator, cq->cqn);
		separator = ",";
	}
	return true;
}

bool report_eq(struct request *request)
{
	struct eq *eq = take_eq(request);
	u64 types = 0;

	if (!eq)
		return false;
	for (unsigned int type = 0; type < EVENT_TYPES; type++)
		if (request->card->events->route[type] == eq)
			types |= BIT(type);
	fprintf(request->reply, " eqn=%u intr=%u types=%llu", eq->number, eq->intr, types);
	report_ring(request, &eq->ring, eq_shown_state(request->card, eq));
	return true;
}

bool report_eqs(struct request *request)
{
	const struct events *events = request->card->events;
	const char *separator = "";

	if (events->route[EVENT_COMMAND])
		fprintf(request->reply, " command=%u", events->route[EVENT_COMMAND]->number);
	if (events->route[EVENT_CQ_ERROR])
		fprintf(request->reply, " async=%u", events->route[EVENT_CQ_ERROR]->number);
	fputs(" eqns=", request->reply);
	for (unsigned int i = 0; i < MAX_EQS; i++) {
		if (events->eqs[i]) {
			fprintf(request->reply, "%s%u", separator, i);
			separator = ",";
		}
	}
	return true;
}
