// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds the InfiniHost cards, and what holds each. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>

#include "arbelctl.h"

#define VENDOR_MELLANOX	0x15b3
#define VENDOR_TOPSPIN	0x1867

#define NO_FIRMWARE	"%s is an %s, which no driver can run; see: arbelctl status"

static const struct chip chips[] = {
	{ 0x6282, MEM_FREE, "MT25208 (Arbel)", "5.3.0" },
	{ 0x6274, MEM_FREE, "MT25204 (Sinai)", "1.2.0" },
	{ 0x5e8c, MEM_FREE, "MT25204 (early Sinai)", "1.2.0" },
	{ 0x6278, TAVOR_MODE, "MT25208 (Arbel) on Tavor-compatible firmware", "4.8.200" },
	{ 0x5a44, TAVOR_MODE, "MT23108 (Tavor)", "3.5.0" },
	{ 0x6279, RECOVERY, "MT25208 (Arbel) in flash recovery mode", "5.3.0" },
	{ 0x5e8d, RECOVERY, "MT25204 (Sinai) in flash recovery mode", "1.2.0" },
	{ 0x5a45, RECOVERY, "MT23108 (Tavor) in flash recovery mode", "3.5.0" },
};

/* The last part of the real name of the card's first file that matches. */
static void find_name(char name[WORD], const struct card *card, const char *pattern)
{
	char path[PATH_MAX];
	glob_t found;

	name[0] = '\0';
	if (sysfs_glob(&found, CARD_DIR "/%s", card->address, pattern) &&
	    realpath(found.gl_pathv[0], path))
		snprintf(name, WORD, "%s", basename(path));
	globfree(&found);
}

void card_refresh(struct card *card)
{
	char before[WORD];

	/* Reading the state on both sides of the name tells a restart from a move. */
	sysfs_read(before, CARD_DIR "/state", card->address);
	find_name(card->driver, card, "driver");
	find_name(card->device, card, "infiniband/*");
	sysfs_read(card->state, CARD_DIR "/state", card->address);
	if (!card_driver_is(card, OUR_DRIVER))
		card->state[0] = '\0';
	card->elsewhere = !*card->device && card_state_is(card, "running") &&
			  card_state_is(card, before);
}

static bool identify(struct card *card)
{
	char text[WORD];
	unsigned int device;

	if (sscanf(sysfs_read(text, CARD_DIR "/modalias", card->address), "pci:v%8xd%8x",
		   &card->vendor, &device) != 2 ||
	    (card->vendor != VENDOR_MELLANOX && card->vendor != VENDOR_TOPSPIN))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
		if (chips[i].device == device)
			card->chip = &chips[i];
	return card->chip;
}

size_t find_cards(struct card **cards)
{
	size_t count = 0;
	glob_t found;

	*cards = resize_array(NULL, sysfs_glob(&found, CARD_DIR, "*"), sizeof(**cards));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct card card = {};

		snprintf(card.address, sizeof(card.address), "%s", basename(found.gl_pathv[i]));
		if (identify(&card)) {
			card_refresh(&card);
			(*cards)[count++] = card;
		}
	}
	globfree(&found);
	return count;
}

/* lspci leaves the domain out, so an address without one may be in any. */
static bool has_address(const struct card *card, const char *name)
{
	unsigned int domain, bus, slot, function;
	char address[WORD];
	int end = 0;

	if (sscanf(name, "%x:%x:%x.%x%n", &domain, &bus, &slot, &function, &end) == 4 &&
	    !name[end]) {
		snprintf(address, sizeof(address), "%04x:%02x:%02x.%x", domain, bus, slot,
			 function);
		return !strcmp(card->address, address);
	}
	if (sscanf(name, "%x:%x.%x%n", &bus, &slot, &function, &end) == 3 && !name[end]) {
		snprintf(address, sizeof(address), ":%02x:%02x.%x", bus, slot, function);
		return strstr(card->address, address);
	}
	return false;
}

static bool has_name(const struct card *card, const char *name)
{
	bool found = *name && !strcasecmp(card->device, name);
	struct interface *interfaces;

	for (size_t i = find_interfaces(card, &interfaces); i--; )
		found |= !strcasecmp(interfaces[i].name, name);
	free(interfaces);
	return found;
}

struct card *pick_card(struct card *cards, size_t count, const char *name)
{
	struct card *picked = NULL;

	for (struct card *card = cards; card < cards + count; card++) {
		if (!has_address(card, name) && !has_name(card, name))
			continue;
		if (picked)
			errx(EXIT_FAILURE, "'%s' could be %s or %s; give the whole address", name,
			     picked->address, card->address);
		picked = card;
	}
	if (!picked)
		errx(EXIT_FAILURE,
		     "no InfiniHost card has the PCI address, name or interface '%s'; see: arbelctl status",
		     name);
	return picked;
}

/* Whether ib_arbel is loaded, and has been told to leave this card to ib_mthca. */
bool card_is_declined(const struct card *card)
{
	char value[WORD];

	return card->chip->mode == TAVOR_MODE && !card_driver_is(card, OUR_DRIVER) &&
	       *sysfs_read(value, TAKE_TAVOR) == 'N';
}

/* Whether driver_override keeps the card for a driver other than @driver. */
bool card_is_reserved(const struct card *card, const char *driver, char owner[WORD])
{
	sysfs_read(owner, CARD_DIR "/driver_override", card->address);
	return *owner && strcmp(owner, "(null)") && strcmp(owner, driver);
}

void card_require_firmware(const struct card *card)
{
	if (card->chip->mode == RECOVERY)
		errx(EXIT_FAILURE, NO_FIRMWARE, card->address, card->chip->name);
}

/* Why no program here can use the card through ib_arbel, or NULL. */
const char *card_obstacle(const struct card *card, char text[LINE])
{
	const char *address = card->address;

	if (card->chip->mode == RECOVERY)
		snprintf(text, LINE, NO_FIRMWARE, address, card->chip->name);
	else if (!card_driver_is(card, OUR_DRIVER))
		snprintf(text, LINE,
			 "this needs " OUR_DRIVER ", but %s has %s; run: arbelctl bind %s",
			 address, *card->driver ? card->driver : "no driver", address);
	else if (card->elsewhere)
		snprintf(text, LINE, "%s is in another network namespace; run this command there",
			 address);
	else if (card_state_is(card, "down"))
		snprintf(text, LINE, "%s is down; run: arbelctl bind %s", address, address);
	else if (!card_is_ready(card))
		snprintf(text, LINE, "%s has no RDMA device now; see: arbelctl status", address);
	else
		return NULL;
	return text;
}

/* If there is none, it says what is wrong with each. */
void require_a_usable_card(const struct request *request)
{
	char text[LINE];

	for (size_t i = 0; i < request->count; i++)
		if (!card_obstacle(&request->cards[i], text))
			return;
	for (size_t i = 0; i < request->count; i++)
		warnx("%s", card_obstacle(&request->cards[i], text));
	exit(EXIT_FAILURE);
}

/* Red Hat's kernels have no ib_mthca. */
bool has_stock_driver(void)
{
	return sysfs_count("bus/pci/drivers/" STOCK_DRIVER) ||
	       !system(WITH_SBIN "modinfo " STOCK_DRIVER " >/dev/null 2>&1");
}

/* Sets errno on failure, to ENODEV if no provider takes the card. */
struct ibv_context *card_open(const struct card *card)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	int error = ENODEV;

	for (int i = 0; devices && devices[i]; i++) {
		if (!strcmp(ibv_get_device_name(devices[i]), card->device)) {
			context = ibv_open_device(devices[i]);
			error = errno;
		}
	}
	if (devices)
		ibv_free_device_list(devices);
	errno = error;
	return context;
}

/* The library that really holds the context's verbs, such as "libmthca". */
char *provider_name(char name[WORD], struct ibv_context *context)
{
	Dl_info library;

	snprintf(name, WORD, "%s",
		 dladdr(context->ops.poll_cq, &library) ? basename(library.dli_fname) : "unknown");
	name[strcspn(name, "-")] = '\0';
	return name;
}
