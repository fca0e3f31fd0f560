/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The facts about a card, as "status --json" gives them, and the troubles that follow from them. */
#ifndef ARBELCTL_STATUS_H
#define ARBELCTL_STATUS_H

#include "arbelctl.h"
#include "json.h"

struct json_object *card_facts(const struct card *card);
const char *why_unused(const struct card *card, const char *name);
void add_troubles(struct json_object *facts, const struct card *card, int open_error);

#endif
