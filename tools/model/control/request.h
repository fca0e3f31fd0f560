/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A control command that names a card, while it is being parsed and answered. */
#ifndef MODEL_CONTROL_REQUEST_H
#define MODEL_CONTROL_REQUEST_H

#include <stdio.h>

#include "util/base.h"

struct request {
	struct card *card;
	char *const *words;	/* those not yet taken */
	int count;
	FILE *reply;
};

struct subcommand {
	const char *name;
	int min_words, max_words;
	const char *usage;
	bool (*run)(struct request *request);
};

/* These return false, or NULL, once they have written the reason to the reply. */
bool refuse(struct request *request, const char *fmt, ...) __printf(2, 3);
/* Runs the entry of @table, which ends with a NULL name, that the next word names. */
bool run_subcommand(struct request *request, const struct subcommand *table);
/* Decimal, or hexadecimal after 0x. With no word left, *@value keeps its default. */
bool take_number(struct request *request, u64 max, u64 *value);
/* The place of the next word in @choices, as in "a|b|c". */
bool take_choice(struct request *request, const char *choices, u64 *value);
struct cq *take_cq(struct request *request);
struct eq *take_eq(struct request *request);

/* Takes the next word if it is @word, in either case. */
bool take_word(struct request *request, const char *word);

bool run_fault(struct request *request);
bool report_stats(struct request *request);
bool report_cq(struct request *request);
bool report_cqs(struct request *request);
bool report_eq(struct request *request);
bool report_eqs(struct request *request);

#endif
