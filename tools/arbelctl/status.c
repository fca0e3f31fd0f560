// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* arbelctl status: shows the facts about each card. */
#include <time.h>

#include "facts.h"
#include "trouble.h"

static void show_line(struct json_object *facts, const char *key, const char *otherwise)
{
	const char *value = get_text(facts, key);

	if (*value || otherwise)
		printf("  %-9s %s\n", key, *value ? value : otherwise);
}

static void show_proofs(struct json_object *proofs)
{
	if (!proofs)
		return;
	json_object_object_foreach(proofs, name, state)
		printf("  proof     %s: %s\n", name, proof_meaning(json_object_get_string(state)));
}

static void show_port(struct json_object *port)
{
	bool linked = !text_is(port, "state", "down");

	printf("  port %-4s %s", get_text(port, "port"), get_text(port, "state"));
	if (linked)
		printf(", %s", get_text(port, "rate"));
	if (linked && get_number(port, "lid"))
		printf(", LID %s", get_text(port, "lid"));
	if (*get_text(port, "guid"))
		printf(", GUID %s", get_text(port, "guid"));
	if (get_number(port, "is_sm"))
		printf(", runs a subnet manager");
	else if (text_is(port, "state", "active") && get_number(port, "sm_lid"))
		printf(", managed from LID %s", get_text(port, "sm_lid"));
	putchar('\n');
}

static void show_reset(struct json_object *reset)
{
	const struct tm *time = localtime(&(time_t){ get_number(reset, "time") });
	char when[WORD] = "?";

	if (time)
		strftime(when, sizeof(when), "%F %T", time);
	printf("  reset %-3s %s, %s: %s\n", get_text(reset, "number"), when,
	       get_text(reset, "kind"), get_text(reset, "cause"));
}

static void show(struct json_object *facts, const struct card *card)
{
	struct json_object *item;

	printf("%s%s%s\n", card->address, *card->device ? "  " : "", card->device);
	show_line(facts, "chip", NULL);
	show_line(facts, "board", NULL);
	show_line(facts, "firmware", "unknown");
	show_line(facts, "ddr", NULL);
	if (*get_text(facts, "node_guid"))
		printf("  node      GUID %s\n", get_text(facts, "node_guid"));
	show_line(facts, "driver", "none");
	if (card->elsewhere) {
		puts("  state     running in another network namespace; run arbelctl there");
	} else {
		show_line(facts, "state", NULL);
		show_line(facts, "provider", "none");
	}
	if (*get_text(facts, "completion_vectors"))
		printf("  vectors   %s for completions, by %s\n",
		       get_text(facts, "completion_vectors"), get_text(facts, "interrupts"));
	show_proofs(json_object_object_get(facts, "proofs"));
	for (size_t i = 0; (item = get_item(facts, "ports", i)); i++)
		show_port(item);
	for (size_t i = 0; (item = get_item(facts, "interfaces", i)); i++)
		printf("  ipoib     %s on port %s: %s\n", get_text(item, "name"),
		       get_text(item, "port"), get_text(item, "state"));
	for (size_t i = 0; (item = get_item(facts, "resets", i)); i++)
		show_reset(item);
	show_troubles(facts);
}

int run_status(const struct request *request)
{
	struct json_object *all = json_object_new_object();
	struct json_object *cards = add_array(all, "cards");
	int status = request->count ? EXIT_SUCCESS : EXIT_FAILURE;

	for (size_t i = 0; i < request->count; i++) {
		struct json_object *facts = card_facts(&request->cards[i]);

		json_object_array_add(cards, facts);
		if (request->check && get_item(facts, "troubles", 0))
			status = EXIT_TROUBLE;
		if (request->json)
			continue;
		if (i)
			putchar('\n');
		show(facts, &request->cards[i]);
	}
	if (request->json)
		print_json(all);
	json_object_put(all);
	return status;
}
