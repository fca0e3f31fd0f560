/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reporting a broken hardware rule. */
#ifndef MODEL_CORE_RULES_H
#define MODEL_CORE_RULES_H

#include <stdio.h>

#include "util/base.h"

struct card;

enum {
	EXCEPT_STOCK	= 1,
	EXCEPT_IPXE	= 2,
};

enum rule {
#define RULE(name, ...) RULE_##name,
#include "core/rules.def"
#undef RULE
	RULE_COUNT
};

struct rule_info {
	const char *name;
	unsigned int excepted;
	const char *text;
};

extern const struct rule_info rules[RULE_COUNT];

/* Only reports: the caller goes on to do what the card would. */
#define violation(card, name, ...) rule_broken(card, RULE_##name, __VA_ARGS__)
void rule_broken(struct card *card, enum rule rule, const char *fmt, ...) __printf(3, 4);

/* Where violations are printed: stderr at first, and nowhere if NULL. */
void card_set_log(struct card *card, FILE *log);
/* Violations so far that were neither declared nor excepted. */
u64 card_violations(const struct card *card);
/* Writes " CARD.NAME=COUNT" for each rule broken so far, declared or not. */
void card_list_violations(const struct card *card, FILE *reply);

#endif
