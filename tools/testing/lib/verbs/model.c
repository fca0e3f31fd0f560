// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Speaks to the model's control socket, which the lab shows a guest as a character device. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

const char *model(const char *format, ...)
{
	const char *path = lab_setting("ARBEL_MODEL_CONTROL");
	static char reply[MODEL_REPLY_BYTES];
	FILE *control = fopen(path, "r+");
	char command[256];
	va_list args;

	if (!control)
		die("%s: %m", path);
	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	dprintf(fileno(control), "%s\n", command);
	assert_non_null(fgets(reply, sizeof(reply), control));
	fclose(control);

	reply[strcspn(reply, "\n")] = 0;
	if (strncmp(reply, "ok", 2))
		die("%s: %s", command, reply);
	return reply;
}

static const char *reply_text(const char *reply, const char *key)
{
	const char *found;
	char word[64];
	int length = snprintf(word, sizeof(word), " %s=", key);

	found = strstr(reply, word);
	if (!found)
		die("the model's reply has no %s: %s", key, reply);
	return found + length;
}

static uint64_t reply_value(const char *reply, const char *key)
{
	return strtoull(reply_text(reply, key), NULL, 10);
}

uint64_t model_stat(const struct port *port, const char *key)
{
	return reply_value(model("stats %d", port->card), key);
}

uint64_t model_cq_field(const struct port *port, uint32_t cqn, const char *key)
{
	return reply_value(model("cq %d %u", port->card, cqn), key);
}

void assert_cq_counter(const struct port *port, uint32_t cqn, const char *key, uint32_t counter)
{
	if (in_tavor_mode()) {
		/* The counter moves by a doorbell, a posted write, which a command cannot pass. */
		port_attr(port);
		counter %= model_cq_field(port, cqn, "size");
	}
	assert_int_equal(model_cq_field(port, cqn, key), counter);
}

/* The bitwise difference of two such sums is the number of a CQ that only one of them has. */
static uint32_t sum_of_cqns(const struct port *port)
{
	char *next = (char *)reply_text(model("cqs %d", port->card), "cqns");
	uint32_t sum = 0;

	for (; *next; next += *next == ',')
		sum ^= strtoul(next, &next, 10);
	return sum;
}

static uint32_t noted_cqns;

void model_note_cqs(const struct port *port)
{
	noted_cqns = sum_of_cqns(port);
}

uint32_t model_new_cqn(const struct port *port)
{
	return noted_cqns ^ sum_of_cqns(port);
}

int model_cqs_on_eq_of(const struct port *port, uint32_t cqn)
{
	char *list = strdup(reply_text(model("cqs %d", port->card), "cqns"));
	uint64_t eqn = model_cq_field(port, cqn, "c_eqn");
	int count = 0;

	for (char *next = list; *next; next += *next == ',')
		count += model_cq_field(port, strtoul(next, &next, 10), "c_eqn") == eqn;
	free(list);
	return count;
}

static void count_objects(int card, char *text)
{
	static const char *const keys[] = {
		"qps", "srqs", "cqs", "regions", "windows", "mtts", "violations",
	};
	const char *stats = model("stats %d", card);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		text += sprintf(text, " %s=%lu", keys[i], reply_value(stats, keys[i]));
}

void model_take_census(struct model_census *census)
{
	for (int i = 0; i < card_count(); i++) {
		count_objects(card_number(i), census[i].objects);
		strcpy(census[i].switches, model("get %d", card_number(i)));
	}
}

static void restore_switches(int card, char *before)
{
	char *after = strdup(model("get %d", card)), *rest = after;

	for (char *was; (was = strsep(&before, " "));) {
		if (strcmp(was, strsep(&rest, " "))) {
			*strchr(was, '=') = ' ';
			model("set %d %s", card, was);
		}
	}
	free(after);
}

bool model_restore(struct model_census *census)
{
	char objects[sizeof(census->objects)];
	bool same = true;

	for (int i = 0; i < card_count(); i++) {
		int card = card_number(i);

		model("fault %d clear", card);
		model("loss %d.1 off", card);
		restore_switches(card, census[i].switches);
		count_objects(card, objects);
		if (strcmp(objects, census[i].objects)) {
			printf("card %d had%s\n   and has%s\n", card, census[i].objects, objects);
			same = false;
		}
	}
	return same;
}
