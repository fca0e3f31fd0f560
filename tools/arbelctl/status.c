// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* arbelctl status: gathers the facts about each card, and shows them. */
#include <ctype.h>
#include <errno.h>

#include "status.h"

#define DEVICE_DIR "class/infiniband/%s"
#define DDR_BAR 4

/* Turns "4: ACTIVE" into "active". */
static const char *state_name(char *text)
{
	for (char *c = text; *c; c++)
		*c = tolower(*c);
	return text + strspn(text, "0123456789: ");
}

static void add_ports(struct json_object *ports, const char *device)
{
	size_t count = sysfs_count(DEVICE_DIR "/ports/*", device);
	char text[WORD];

	for (size_t number = 1; number <= count; number++) {
		struct json_object *port = append_object(ports);

		set_number(port, "port", number);
		sysfs_read(text, DEVICE_DIR "/ports/%zu/state", device, number);
		set_text(port, "state", state_name(text));
		sysfs_read(text, DEVICE_DIR "/ports/%zu/rate", device, number);
		set_text(port, "rate", text);
	}
}

/* The size of the board's own memory, which BAR4 shows unless the firmware hides it. */
static const char *board_memory(char text[WORD], const struct card *card)
{
	FILE *file = card->chip->mode == TAVOR_MODE ?
		     sysfs_open(CARD_DIR "/resource", card->address) : NULL;
	unsigned long long first, last;

	*text = '\0';
	for (int bar = 0; file && fscanf(file, "%llx %llx %*x", &first, &last) == 2; bar++)
		if (bar == DDR_BAR)
			snprintf(text, WORD, last ? "%llu MiB" : "hidden",
				 (last - first + 1) >> 20);
	if (file)
		fclose(file);
	return text;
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

static const char *proof_meaning(const char *state)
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

struct json_object *card_facts(const struct card *card)
{
	size_t messages = sysfs_count(CARD_DIR "/msi_irqs/*", card->address);
	struct ibv_context *context = *card->device ? card_open(card) : NULL;
	struct json_object *facts = json_object_new_object();
	int open_error = context ? 0 : errno;
	char text[WORD];

	set_text(facts, "address", card->address);
	snprintf(text, sizeof(text), "%04x:%04x", card->vendor, card->chip->device);
	set_text(facts, "pci_id", text);
	set_text(facts, "chip", card->chip->name);
	set_text(facts, "device", card->device);
	set_text(facts, "board", sysfs_read(text, DEVICE_DIR "/board_id", card->device));
	set_text(facts, "firmware", sysfs_read(text, DEVICE_DIR "/fw_ver", card->device));
	set_text(facts, "ddr", board_memory(text, card));
	set_text(facts, "driver", card->driver);
	set_text(facts, "provider", context ? provider_name(text, context) : "");
	set_text(facts, "interrupts", !*card->device ? "" : messages ? "MSI-X" : "INTx");
	json_object_object_add(facts, "completion_vectors",
			       context ? json_object_new_int(context->num_comp_vectors) : NULL);
	json_object_object_add(facts, "proofs", card_proofs(card));
	add_ports(add_array(facts, "ports"), card->device);
	if (context)
		ibv_close_device(context);

	add_troubles(facts, card, open_error);
	return facts;
}

static void show_line(struct json_object *facts, const char *key, const char *otherwise)
{
	const char *value = get_text(facts, key);

	printf("  %-9s %s\n", key, *value ? value : otherwise);
}

static void show_proofs(struct json_object *proofs)
{
	if (!proofs)
		return;
	json_object_object_foreach(proofs, name, state)
		printf("  proof     %s: %s\n", name, proof_meaning(json_object_get_string(state)));
}

static void show(struct json_object *facts, const struct card *card)
{
	struct json_object *item;

	printf("%s%s%s\n", card->address, *card->device ? "  " : "", card->device);
	show_line(facts, "chip", "");
	show_line(facts, "firmware", "unknown");
	if (*get_text(facts, "ddr"))
		show_line(facts, "ddr", "");
	show_line(facts, "driver", "none");
	show_line(facts, "provider", "none");
	if (*get_text(facts, "completion_vectors"))
		printf("  vectors   %s for completions, by %s\n",
		       get_text(facts, "completion_vectors"), get_text(facts, "interrupts"));
	show_proofs(json_object_object_get(facts, "proofs"));
	for (size_t i = 0; (item = get_item(facts, "ports", i)); i++) {
		const char *state = get_text(item, "state");

		if (!strcmp(state, "down"))
			printf("  port %zu    down\n", i + 1);
		else
			printf("  port %zu    %s, %s\n", i + 1, state, get_text(item, "rate"));
	}
	for (size_t i = 0; (item = get_item(facts, "troubles", i)); i++) {
		show_line(item, "trouble", "");
		show_line(item, "remedy", "");
	}
}

int run_status(const struct request *request)
{
	struct json_object *all = json_object_new_object();
	struct json_object *cards = add_array(all, "cards");

	for (size_t i = 0; i < request->count; i++) {
		struct json_object *facts = card_facts(&request->cards[i]);

		json_object_array_add(cards, facts);
		if (request->json)
			continue;
		if (i)
			putchar('\n');
		show(facts, &request->cards[i]);
	}
	if (request->json)
		puts(json_object_to_json_string_ext(all, JSON_C_TO_STRING_PRETTY |
						    JSON_C_TO_STRING_SPACED |
						    JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(all);
	return request->count ? EXIT_SUCCESS : EXIT_FAILURE;
}
