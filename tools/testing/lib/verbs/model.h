/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Asks the card's model what it sees, and makes it misbehave. */
#ifndef VERBS_MODEL_H
#define VERBS_MODEL_H

#include "fixture.h"

#define MODEL_REPLY_BYTES 8192

/* Sends one control command, which must succeed. The next call reuses the reply's storage. */
const char *model(const char *format, ...) __attribute__((format(printf, 1, 2)));
uint64_t model_stat(const struct port *port, const char *key);

/* The card's number for the one CQ that has been created since model_note_cqs(). */
void model_note_cqs(const struct port *port);
uint32_t model_new_cqn(const struct port *port);
/* How many CQs, the kernel's too, report to the EQ that CQ @cqn reports to. */
int model_cqs_on_eq_of(const struct port *port, uint32_t cqn);
uint64_t model_cq_field(const struct port *port, uint32_t cqn, const char *key);
/* @key is "producer" or "consumer". In Tavor mode the card has only the counter's index. */
void assert_cq_counter(const struct port *port, uint32_t cqn, const char *key, uint32_t counter);

/* What a case must leave as it found it. These calls take one for each card. */
struct model_census {
	char objects[256];
	char switches[MODEL_REPLY_BYTES];
};

void model_take_census(struct model_census *census);
/* Ends a case's faults and puts the switches back. False if it leaked or broke a hardware rule. */
bool model_restore(struct model_census *census);

#endif
