// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gathers the facts about a card. */
#include <ctype.h>
#include <errno.h>

#include "facts.h"
#include "pci.h"
#include "trouble.h"

#define PORT_DIR	DEVICE_DIR "/ports/%zu"
#define GUID_LENGTH	(sizeof("0002:c902:0000:0001") - 1)

/* Turns "4: ACTIVE" into "active". */
static const char *state_name(char *text)
{
	for (char *c = text; *c; c++)
		*c = tolower(*c);
	return text + strspn(text, "0123456789: ");
}

/* The GUID with which @text ends, in the form that opensm and ibstat use. */
static void set_guid(struct json_object *object, const char *key, const char *text)
{
	char guid[WORD] = "";
	unsigned int part[4];

	if (strlen(text) >= GUID_LENGTH &&
	    sscanf(text + strlen(text) - GUID_LENGTH, "%4x:%4x:%4x:%4x", &part[0], &part[1],
		   &part[2], &part[3]) == 4)
		snprintf(guid, sizeof(guid), "0x%04x%04x%04x%04x", part[0], part[1], part[2],
			 part[3]);
	set_text(object, key, guid);
}

/* A LID is 0 until a subnet manager gives one, and the permissive LID is nobody's. */
static void set_lid(struct json_object *port, const char *key, const char *text)
{
	unsigned long lid = strtoul(text, NULL, 16);

	json_object_object_add(port, key,
			       lid && lid < UINT16_MAX ? json_object_new_int(lid) : NULL);
}

static void add_ports(struct json_object *ports, const char *device)
{
	size_t count = sysfs_count(DEVICE_DIR "/ports/*", device);
	char text[WORD];

	for (size_t number = 1; number <= count; number++) {
		struct json_object *port = append_object(ports);

		set_number(port, "port", number);
		sysfs_read(text, PORT_DIR "/state", device, number);
		set_text(port, "state", state_name(text));
		set_text(port, "rate", sysfs_read(text, PORT_DIR "/rate", device, number));
		set_guid(port, "guid", sysfs_read(text, PORT_DIR "/gids/0", device, number));
		set_lid(port, "lid", sysfs_read(text, PORT_DIR "/lid", device, number));
		set_lid(port, "sm_lid", sysfs_read(text, PORT_DIR "/sm_lid", device, number));
		sysfs_read(text, PORT_DIR "/cap_mask", device, number);
		set_flag(port, "is_sm", says_is_sm(text));
	}
}

static void add_interfaces(struct json_object *array, const struct card *card)
{
	struct interface *interfaces;
	size_t count = find_interfaces(card, &interfaces);

	for (struct interface *each = interfaces; each < interfaces + count; each++) {
		struct json_object *item = append_object(array);

		set_text(item, "name", each->name);
		set_number(item, "port", each->port);
		set_text(item, "state", !each->up ? "down" : each->carrier ? "up" : "no carrier");
	}
	free(interfaces);
}

/* The size of the board's own memory, which BAR4 shows unless the firmware hides it. */
static const char *board_memory(char text[WORD], const struct card *card)
{
	unsigned long long size = 0;

	if (card->chip->mode != TAVOR_MODE)
		return "";
	if (card_bar(card, DDR_BAR, &size) == BAR_ABSENT)
		return "hidden";
	snprintf(text, WORD, "%llu MiB", size >> 20);
	return size ? text : "";
}

/* The last few, oldest first. NULL unless ib_arbel has the card. */
static struct json_object *card_resets(const struct card *card)
{
	FILE *file = sysfs_open(CARD_DIR "/resets", card->address);
	char line[LINE], kind[WORD], cause[LINE];
	struct json_object *resets, *reset;
	long long number, time;

	if (!file)
		return NULL;
	resets = json_object_new_array();
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%lld %lld %127s %1023[^\n]", &number, &time, kind, cause) != 4)
			continue;
		reset = append_object(resets);
		set_number(reset, "number", number);
		set_number(reset, "time", time);
		set_text(reset, "kind", kind);
		set_text(reset, "cause", cause);
	}
	fclose(file);
	return resets;
}

/* Maps each name to its state. NULL unless ib_arbel has the card. */
static struct json_object *card_proofs(const struct card *card)
{
	FILE *file = sysfs_open(CARD_DIR "/proofs", card->address);
	char line[2 * WORD], name[WORD], state[WORD];
	struct json_object *proofs;

	if (!file)
		return NULL;
	proofs = json_object_new_object();
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%127s %127s", name, state) == 2)
			set_text(proofs, name, state);
	fclose(file);
	return proofs;
}

const char *proof_meaning(const char *state)
{
	if (!strcmp(state, "failed"))
		return "failed at probe, and fell back to stock's way";
	if (!strcmp(state, "off"))
		return "turned off by a module parameter";
	if (!strcmp(state, "unneeded"))
		return "unneeded on this host";
	return state;
}

/* Why the driver does without @name on this card, or NULL. */
const char *why_unused(const struct card *card, const char *name)
{
	struct json_object *proofs = card_proofs(card);
	const char *state = get_text(proofs, name), *why = NULL;

	if (!strcmp(state, "failed") || !strcmp(state, "off"))
		why = proof_meaning(state);
	json_object_put(proofs);
	return why;
}

/* Each check counts on the facts, and the causes come before what follows from them. */
static void add_troubles(struct json_object *facts, const struct card *card, int open_error)
{
	add_array(facts, "troubles");
	check_firmware(facts, card);
	if (card->chip->mode == RECOVERY || !check_bus(facts, card))
		return;
	if (card_driver_is(card, OUR_DRIVER)) {
		check_state(facts, card);
		check_resets(facts, card);
		check_stock_options(facts);
	} else {
		check_module(facts, card);
	}
	if (!card_is_ready(card))
		return;
	check_provider(facts, card, open_error);
	check_ports(facts, card);
	check_memlock(facts);
}

struct json_object *card_facts(const struct card *card)
{
	size_t messages = sysfs_count(CARD_DIR "/msi_irqs/*", card->address);
	const char *device = card_is_ready(card) ? card->device : "";
	struct ibv_context *context = *device ? card_open(card) : NULL;
	int open_error = context ? 0 : errno;
	struct json_object *facts = json_object_new_object();
	char text[WORD];

	set_text(facts, "address", card->address);
	snprintf(text, sizeof(text), "%04x:%04x", card->vendor, card->chip->device);
	set_text(facts, "pci_id", text);
	set_text(facts, "chip", card->chip->name);
	set_text(facts, "device", card->device);
	set_guid(facts, "node_guid", sysfs_read(text, DEVICE_DIR "/node_guid", device));
	set_text(facts, "board", sysfs_read(text, DEVICE_DIR "/board_id", device));
	set_text(facts, "firmware", sysfs_read(text, DEVICE_DIR "/fw_ver", device));
	set_text(facts, "ddr", board_memory(text, card));
	set_text(facts, "driver", card->driver);
	set_text(facts, "state", card->state);
	set_flag(facts, "other_namespace", card->elsewhere);
	set_text(facts, "provider", context ? provider_name(text, context) : "");
	set_text(facts, "interrupts", !*device ? "" : messages ? "MSI-X" : "INTx");
	json_object_object_add(facts, "completion_vectors",
			       context ? json_object_new_int(context->num_comp_vectors) : NULL);
	json_object_object_add(facts, "proofs", card_proofs(card));
	add_ports(add_array(facts, "ports"), device);
	add_interfaces(add_array(facts, "interfaces"), card);
	json_object_object_add(facts, "resets", card_resets(card));
	if (context)
		ibv_close_device(context);

	add_troubles(facts, card, open_error);
	return facts;
}
