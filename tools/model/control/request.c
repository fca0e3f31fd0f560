// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Parses the words of a control command. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include "control/request.h"
#include "core/card.h"
#include "queues/cq.h"
#include "queues/eq.h"

bool refuse(struct request *request, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vfprintf(request->reply, fmt, args);
	va_end(args);
	return false;
}

static void skip_word(struct request *request)
{
	request->words++;
	request->count--;
}

bool take_word(struct request *request, const char *word)
{
	if (!request->count || strcasecmp(*request->words, word))
		return false;
	skip_word(request);
	return true;
}

bool take_number(struct request *request, u64 max, u64 *value)
{
	const char *word;
	char *end;

	if (!request->count)
		return true;
	word = *request->words;
	errno = 0;
	*value = strtoull(word, &end, strncasecmp(word, "0x", 2) ? 10 : 16);
	if (!isdigit((u8)*word) || *end || errno || *value > max)
		return refuse(request, "'%s' is not a number from 0 to %llu", word, max);
	skip_word(request);
	return true;
}

bool take_choice(struct request *request, const char *choices, u64 *value)
{
	const char *word = *request->words, *choice = choices;

	for (*value = 0; *choice; ++*value) {
		size_t len = strcspn(choice, "|");
		char digit[] = { '0' + *value, 0 };

		if ((strlen(word) == len && !strncasecmp(word, choice, len)) ||
		    !strcmp(word, digit)) {
			skip_word(request);
			return true;
		}
		choice += len + !!choice[len];
	}
	return refuse(request, "'%s' is not one of %s", word, choices);
}

struct cq *take_cq(struct request *request)
{
	struct cq *cq;
	u64 cqn = 0;

	if (!take_number(request, BIT(24) - 1, &cqn))
		return NULL;
	cq = cq_find(request->card, cqn);
	if (!cq)
		refuse(request, "there is no CQ %llu", cqn);
	return cq;
}

struct eq *take_eq(struct request *request)
{
	u64 eqn = 0;

	if (!take_number(request, MAX_EQS - 1, &eqn))
		return NULL;
	if (!request->card->events->eqs[eqn])
		refuse(request, "there is no EQ %llu", eqn);
	return request->card->events->eqs[eqn];
}

bool run_subcommand(struct request *request, const struct subcommand *table)
{
	for (const struct subcommand *sub = table; sub->name; sub++) {
		if (!take_word(request, sub->name))
			continue;
		if (request->count < sub->min_words || request->count > sub->max_words)
			return refuse(request, "%s takes %s", sub->name, sub->usage);
		return sub->run(request);
	}
	refuse(request, "'%s' is not one of", request->count ? *request->words : "");
	for (const struct subcommand *sub = table; sub->name; sub++)
		refuse(request, " %s", sub->name);
	return false;
}
