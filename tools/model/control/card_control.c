// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The control commands that name a card. Those that change its settings are here. */
#include "control/card_control.h"
#include "control/request.h"
#include "core/card.h"
#include "core/trace_hooks.h"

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
#include "core/switches.def"
#undef SWITCH
};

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
	static const struct subcommand table[] = {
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

	return run_subcommand(&request, table);
}
