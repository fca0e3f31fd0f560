// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The worst card that twenty years of mthca do not rule out: it gets wrong whatever that driver
 * never does. Sizes, numbers and orders within mthca's range are not held against a driver.
 */
#include "core/card.h"
#include "core/cmd.h"
#include "core/unproven.h"

#define ERROR_UPLINK_BUS	3

static const struct {
	const char *name;
	enum manner mixed;
} departures[DEPARTURE_COUNT] = {
#define DEPARTURE(name, mixed, ...) { #name, mixed },
#include "core/unproven.def"
#undef DEPARTURE
};

u8 unproven_mishandle(struct card *card, enum departure what)
{
	enum manner manner = card->sw.only_proven;

	card->mishandled[what]++;
	if (manner == MIXED)
		manner = departures[what].mixed;
	card->dead |= manner == HANG;
	return manner == SILENT ? STATUS_OK : STATUS_BAD_PARAM;
}

bool mishandles(struct card *card, bool shown, enum departure what, u8 *status)
{
	if (!shown || !card->sw.only_proven || *status)
		return false;
	*status = unproven_mishandle(card, what);
	return !*status;
}

bool unproven_drops(struct card *card, bool shown, enum departure what)
{
	if (!shown || !card->sw.only_proven)
		return false;
	unproven_mishandle(card, what);
	return true;
}

void unproven_report(const struct card *card, FILE *reply)
{
	u64 total = 0;

	for (enum departure what = 0; what < DEPARTURE_COUNT; what++) {
		if (card->mishandled[what])
			fprintf(reply, " mishandled.%s=%llu", departures[what].name,
				card->mishandled[what]);
		total += card->mishandled[what];
	}
	fprintf(reply, " mishandled=%llu", total);
}

/* Nothing can refuse this. */
void unproven_master_off(struct card *card)
{
	if (!card->sw.only_proven || card->state < CARD_FW_RUNNING || card->dead)
		return;
	unproven_mishandle(card, DEPARTURE_master_off);
	card_die(card, ERROR_UPLINK_BUS);
}
