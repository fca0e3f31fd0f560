/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A rig for each cmocka case. A violation that the case has not taken fails it. */
#ifndef FIXTURE_H
#define FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>

#include "core/card.h"
#include "core/rules.h"
#include "model_rig.h"

#include <cmocka.h>

static struct rig *rig;
static struct host *host;	/* the first */

static inline int use_rig(struct rig *new)
{
	rig = new;
	host = rig->hosts;
	card_set_log(host->card, NULL);
	return 0;
}

static inline int cold_rig(void **state)
{
	return use_rig(rig_create(*state ?: "arbel"));
}

static inline int open_rig(void **state)
{
	return use_rig(rig_open(*state ?: "arbel"));
}

static inline int end_rig(void **state)
{
	for (unsigned int i = 0; i < RULE_COUNT; i++)
		if (host->card->broken[i])
			print_error("violation: %s\n", rules[i].name);
	return rig_destroy(rig) ? -1 : 0;
}

/* Whether the first card has seen @rule broken since the last such call. */
static inline bool took(enum rule rule)
{
	u64 count = host->card->broken[rule];

	host->card->violations -= count;
	host->card->broken[rule] = 0;
	return count;
}

#define COLD_TEST(name)		cmocka_unit_test_setup_teardown(name, cold_rig, end_rig)
#define OPEN_TEST(name)		cmocka_unit_test_setup_teardown(name, open_rig, end_rig)
#define COLD_SINAI_TEST(name) \
	cmocka_unit_test_prestate_setup_teardown(name, cold_rig, end_rig, "sinai")
#define TAVOR_TEST(name, setup) \
	{ #name " in Tavor mode", name, setup, end_rig, "compat" }

#endif
