// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Parses the control commands that name a card, and runs those that change its settings. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include "request.h"

/* In the order of their bits, after "none". */
#define EXCEPTION_LISTS	"none|stock|ipxe"

static const struct switch_info {
	const char *name;
	size_t offset;
	u64 initial, max;
	const char *choices;
} switches[] = {
#define SWITCH(name, initial, max, names, ...) \
	{ #name, offsetof(struct switches, name), initial, max, names },
#include "switches.def"
#undef SWITCH
};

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
	if (!request->card->events.eqs[eqn])
		refuse(request, "there is no EQ %llu", eqn);
	return request->card->events.eqs[eqn];
}

bool run_verb(struct request *request, const struct verb *verbs)
{
	for (const struct verb *verb = verbs; verb->name; verb++) {
		if (!take_word(request, verb->name))
			continue;
		if (request->count < verb->min_words || request->count > verb->max_words)
			return refuse(request, "%s takes %s", verb->name, verb->usage);
		return verb->run(request);
	}
	refuse(request, "'%s' is not one of", request->count ? *request->words : "");
	for (const struct verb *verb = verbs; verb->name; verb++)
		refuse(request, " %s", verb->name);
	return false;
}

static bool set_exceptions(struct request *request)
{
	u64 list;

	if (!take_choice(request, EXCEPTION_LISTS, &list))
		return false;
	request->card->exceptions = BIT(list) >> 1;
	return true;
}

static bool expect(struct request *request)
{
	struct card *card = request->card;
	bool none = take_word(request, "none"), all = take_word(request, "all"), found = false;

	for (unsigned int i = 0; i < RULE_COUNT; i++) {
		if (none || all || take_word(request, rules[i].name)) {
			card->expected[i] = !none;
			card->printed[i] = 0;
			found = true;
		}
	}
	return found || refuse(request, "there is no rule '%s'", *request->words);
}

static const struct switch_info *take_switch(struct request *request)
{
	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		if (take_word(request, switches[i].name))
			return &switches[i];
	refuse(request, "there is no switch '%s'", *request->words);
	return NULL;
}

static u64 *switch_value(struct card *card, const struct switch_info *info)
{
	return (u64 *)((char *)&card->sw + info->offset);
}

static bool set_switch(struct request *request)
{
	const struct switch_info *info;
	u64 value;

	if (take_word(request, "exceptions"))
		return set_exceptions(request);
	info = take_switch(request);
	if (!info)
		return false;
	value = info->initial;
	if (!take_word(request, "default") &&
	    !(info->choices ? take_choice(request, info->choices, &value) :
			      take_number(request, info->max, &value)))
		return false;
	*switch_value(request->card, info) = value;
	return true;
}

static void print_switch(struct request *request, const struct switch_info *info)
{
	u64 value = *switch_value(request->card, info);
	const char *choice = info->choices;

	if (!choice) {
		fprintf(request->reply, " %s=%llu", info->name, value);
		return;
	}
	for (; value && strchr(choice, '|'); value--)
		choice = strchr(choice, '|') + 1;
	fprintf(request->reply, " %s=%.*s", info->name, (int)strcspn(choice, "|"), choice);
}

static bool get_switches(struct request *request)
{
	const struct switch_info *info;

	if (!request->count) {
		for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
			print_switch(request, &switches[i]);
		return true;
	}
	info = take_switch(request);
	if (info)
		print_switch(request, info);
	return info;
}

static bool mark(struct request *request)
{
	TRACE(request->card, mark, *request->words);
	return true;
}

bool card_control(struct card *card, int argc, char *const *argv, FILE *reply)
{
	static const struct verb verbs[] = {
		{ "exceptions", 1, 1, "CARD " EXCEPTION_LISTS, set_exceptions },
		{ "expect", 1, 1, "CARD RULE|all|none", expect },
		{ "set", 2, 2, "CARD SWITCH VALUE|default", set_switch },
		{ "get", 0, 1, "CARD [SWITCH]", get_switches },
		{ "stats", 0, 0, "CARD", report_stats },
		{ "cq", 1, 1, "CARD CQN", report_cq },
		{ "cqs", 0, 0, "CARD", report_cqs },
		{ "eq", 1, 1, "CARD EQN", report_eq },
		{ "eqs", 0, 0, "CARD", report_eqs },
		{ "mark", 1, 1, "CARD WORD", mark },
		{ "fault", 0, INT32_MAX, "CARD FAULT ...", run_fault },
		{}
	};
	struct request request = { card, argv, argc, reply };

	return run_verb(&request, verbs);
}
