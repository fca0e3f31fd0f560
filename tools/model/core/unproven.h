/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The switch only_proven: a card that mishandles all that mthca and libmthca never show it.
 *
 * Each layer has unproven_*() checks, which its handlers show what they were given. A status other
 * than 0 ends the command. Otherwise the card has either nothing against it, or will get it wrong
 * in silence. While the switch is off, none of the checks changes anything.
 */
#ifndef MODEL_CORE_UNPROVEN_H
#define MODEL_CORE_UNPROVEN_H

#include <stdio.h>

#include "util/base.h"

struct card;

/* mthca's defaults. */
#define STOCK_QPS		BIT(16)
#define STOCK_CQS		BIT(16)
#define STOCK_MPTS		BIT(17)
#define STOCK_MTTS		BIT(23)

/* The values of the switch. MIXED leaves the choice to each departure. */
enum manner { OFF, MIXED, REFUSE, HANG, SILENT };

enum departure {
#define DEPARTURE(name, ...) DEPARTURE_##name,
#include "core/unproven.def"
#undef DEPARTURE
	DEPARTURE_COUNT
};

/*
 * Counts a departure, and returns the status that refuses it, or 0 to get it wrong in silence.
 * A hang stops the whole card until a reset, with nothing in the error buffer.
 */
u8 unproven_mishandle(struct card *card, enum departure what);
/* True if the card is shown this departure and goes on with it. *@status keeps a refusal. */
bool mishandles(struct card *card, bool shown, enum departure what, u8 *status);
/* For what nothing can refuse, such as a doorbell: true if the card is to get it wrong. */
bool unproven_drops(struct card *card, bool shown, enum departure what);

/* Writes " mishandled=COUNT", and the count of each departure. */
void unproven_report(const struct card *card, FILE *reply);
void unproven_master_off(struct card *card);

#endif
