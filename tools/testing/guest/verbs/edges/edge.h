/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The cases of this program call verbs with edge arguments and print "EDGE call: outcome" for each.
 * test_verbs.py compares what our pair prints with what the stock pair prints.
 */
#ifndef VERBS_EDGE_H
#define VERBS_EDGE_H

#include "traffic.h"

/* No verb gives this bit of a flag word or a mask a meaning. */
#define UNKNOWN_FLAG (1 << 30)

struct edge {
	const char *name;
	long value;
};

/* 0, 1, @limit, one past it and -1, in storage that the next call reuses. */
const struct edge *edges_of(long limit);

/* Runs the statement that follows with "e" at each of them. */
#define for_each_edge(limit) for (const struct edge *e = edges_of(limit); e->name; e++)

void report(const char *outcome, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* "ok", or the return value and errno, as in "EINVAL/EINVAL" or "-1/0". */
const char *outcome_of(int result);
/* "ok", after destroying the object, or "NULL/" and errno. */
const char *outcome_of_creating(enum kind kind, void *object);

#define CALL(call, ...)		report(outcome_of((errno = 0, (call))), __VA_ARGS__)
#define CREATE(kind, call, ...)	report(outcome_of_creating(kind, (errno = 0, (call))), __VA_ARGS__)

#endif
