/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reporting a broken hardware rule. */
#ifndef MODEL_RULES_H
#define MODEL_RULES_H

#include "base.h"

struct card;

enum {
	EXCEPT_STOCK	= 1,
	EXCEPT_IPXE	= 2,
};

enum rule {
#define RULE(name, ...) RULE_##name,
#include "rules.def"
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

/* Reports the first bit of @box that is set outside @defined, which has one mask for each word. */
void check_reserved_bits(struct card *card, const char *what, const void *box, const u32 *defined,
			 size_t words);

#endif
