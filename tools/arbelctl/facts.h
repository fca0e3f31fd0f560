/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The facts about a card, as "status --json" gives them. */
#ifndef ARBELCTL_FACTS_H
#define ARBELCTL_FACTS_H

#include "arbelctl.h"
#include "json.h"

struct json_object *card_facts(const struct card *card);
const char *proof_meaning(const char *state);
const char *why_unused(const struct card *card, const char *name);

#endif
