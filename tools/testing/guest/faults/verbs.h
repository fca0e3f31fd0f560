/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The verbs that the sweeps call. */
#ifndef FAULTS_VERBS_H
#define FAULTS_VERBS_H

#include <stdbool.h>
#include <stddef.h>

/* The two calls return an errno. */
struct verb {
	const char *name;
	int (*run)(void);
	int (*undo)(void);
	bool frees;	/* takes memory from the card, so a failed command may cost a leak */
	bool flushes;	/* revokes emulated keys, so a failed command may cost a reset */
	bool shrugs;	/* the core makes a query first, and carries on if that fails */
};

#define VERB(run, ...) { #run, run, __VA_ARGS__ }

/* Each verb may use what those before it have made. A list serves the process that asked for it. */
struct verb_list {
	const struct verb *verbs;
	size_t count;
};

struct verb_list user_verbs(void);
struct verb_list kernel_verbs(void);

#endif
