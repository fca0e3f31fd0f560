// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Troubles of the card itself: its firmware, its place on the bus, and its failures. */
#include <time.h>

#include "pci.h"
#include "trouble.h"

#define RECENT_SECONDS (24 * 60 * 60)

void check_firmware(struct json_object *facts, const struct card *card)
{
	const char *version = get_text(facts, "firmware"), *board = get_text(facts, "board");
	const char *last = card->chip->last_firmware;

	if (card->chip->mode == RECOVERY)
		add_trouble(facts, "flash_recovery", "the card has found no firmware to run");
	else if (*version && strverscmp(version, last) < 0)
		add_trouble(facts, "old_firmware", "firmware %s is old, and has known faults",
			    version);
	else
		return;
	if (*board)
		add_remedy(facts, "get firmware %s for board ID (PSID) %s", last, board);
	else
		add_remedy(facts, "get firmware %s for the part number on the card's label", last);
	add_remedy(facts, "burn it with mstflint 4.1.0, since later releases refuse these cards");
	add_remedy(facts, "then power the machine off and on");
}

bool check_bus(struct json_object *facts, const struct card *card)
{
	unsigned long long size;

	if (card_reads_all_ones(card)) {
		add_trouble(facts, "not_responding",
			    "the card does not answer: its configuration space reads all ones");
		add_remedy(facts, "power the machine off and on, which a reboot does not do");
		add_remedy(facts, "if it recurs, reseat the card, cool it, or try another slot");
		return false;
	}
	if (*card->device || card->elsewhere)
		return true;
	for (int bar = REGISTER_BAR; bar <= DDR_BAR; bar += 2) {
		if ((bar == DDR_BAR && card->chip->mode != TAVOR_MODE) ||
		    card_bar(card, bar, &size) != BAR_UNASSIGNED)
			continue;
		add_trouble(facts, "bar_unassigned", "the host has given BAR%d no address", bar);
		add_remedy(facts,
			   "boot with pci=realloc, turn on \"Above 4G decoding\" in the BIOS, or try another slot");
		return false;
	}
	return true;
}

void check_state(struct json_object *facts, const struct card *card)
{
	char error[LINE];

	if (card_state_is(card, "starting")) {
		add_trouble(facts, "card_restarting", "the driver is starting the card");
		add_remedy(facts, "wait a few seconds; if it lasts, run: " READ_THE_LOG,
			   card->address);
	} else if (card_state_is(card, "stopping")) {
		add_trouble(facts, "card_restarting", "the driver is removing the card's device");
		add_remedy(facts,
			   "if this lasts, a mount or another user in the kernel holds it up");
		add_remedy(facts, "end the one that this names: dmesg | grep 'removal of'");
	} else if (card_state_is(card, "down")) {
		if (last_logged(card, error) == LOGGED_ERROR)
			add_trouble(facts, "card_stopped",
				    "the card is down, and " OUR_DRIVER " logged: %s", error);
		else
			add_trouble(facts, "card_stopped", "the card is down");
		add_remedy(facts, "see why with " READ_THE_LOG "; then run: " BIND, card->address,
			   card->address);
	} else if (!*card->state && !*card->device) {
		/* The module that is loaded may be from a release that showed no state. */
		add_trouble(facts, "card_stopped",
			    "the card is down, being reset, or in another network namespace");
		add_remedy(facts, "see dmesg; if it is down, run %s",
			   has_stock_driver() ? "arbelctl unbind and bind" :
						"rmmod " OUR_DRIVER " and modprobe " OUR_DRIVER);
	}
}

void check_resets(struct json_object *facts, const struct card *card)
{
	struct json_object *reset, *last = NULL;
	unsigned int count = 0;

	for (size_t i = 0; (reset = get_item(facts, "resets", i)); i++) {
		if (text_is(reset, "kind", "failure") &&
		    get_number(reset, "time") > time(NULL) - RECENT_SECONDS) {
			last = reset;
			count++;
		}
	}
	if (!last)
		return;
	add_trouble(facts, "recent_failure", "the card has failed %s within a day: %s",
		    count > 1 ? "more than once" : "once", get_text(last, "cause"));
	add_remedy(facts, "restart the programs that had it open");
	add_remedy(facts, "if it recurs, check its cooling and seating, and try stock_behaviour=1");
	add_remedy(facts, "for a report, run: devlink health diagnose pci/%s reporter fw_fatal",
		   card->address);
}
