// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Counts and prints broken rules, apart from those of the exception list in force. */
#include <stdarg.h>

#include "core/card.h"
#include "core/rules.h"

/* A driver in a loop must not fill the disk. */
#define MAX_LINES_PER_RULE	20

const struct rule_info rules[RULE_COUNT] = {
#define RULE(name, excepted, text) { #name, excepted, text },
#include "core/rules.def"
#undef RULE
};

void rule_broken(struct card *card, enum rule rule, const char *fmt, ...)
{
	char detail[256];
	va_list args;

	if (rules[rule].excepted & card->exceptions)
		return;
	card->broken[rule]++;
	card->violations += !card->expected[rule];
	if (!card->log || card->printed[rule] == MAX_LINES_PER_RULE)
		return;
	card->printed[rule]++;

	va_start(args, fmt);
	vsnprintf(detail, sizeof(detail), fmt, args);
	va_end(args);
	fprintf(card->log, "%s: %s: card %u: %s (rule: %s)\n",
		card->expected[rule] ? "declared" : "violation", rules[rule].name, card->index,
		detail, rules[rule].text);
}

void card_set_log(struct card *card, FILE *log)
{
	card->log = log;
}

u64 card_violations(const struct card *card)
{
	return card->violations;
}

void card_list_violations(const struct card *card, FILE *reply)
{
	for (unsigned int i = 0; i < RULE_COUNT; i++)
		if (card->broken[i])
			fprintf(reply, " %u.%s=%llu", card->index, rules[i].name, card->broken[i]);
}
