// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Options for ib_mthca, which do nothing for a card that ib_arbel holds. */
#include <sys/param.h>

#include "trouble.h"

/* After this line modprobe lists every alias and symbol of the kernel, which takes a while. */
#define END_OF_CONFIG	"# End of configuration files"
#define SIZES_TABLES	"table_ram_gib"

/* The parameters that both modules have. A larger value would keep ours from loading. */
static const struct namesake {
	const char *name;
	unsigned long least, most;
} namesakes[] = {
	{ "msi_x", 0, 1 },
	{ "tune_pci", 0, 1 },
	{ "rdb_per_qp", 1, 128 },
};

/* Those of ib_mthca's tables that grow with SIZES_TABLES. */
static const char *const table_sizes[] = { "num_qp", "num_mpt", "num_mtt", "log_mtts_per_seg" };

/* The words of the remedy, sorted by what is to be done about them. */
struct findings {
	char ignored[LINE], carried[LINE], resized[LINE], lost[LINE];
};

/* As for the kernel, '-' in a name is '_', and the last value counts. */
static void take_options(struct json_object *options, char *words)
{
	char *value, *name;

	while ((value = strsep(&words, " \t\n"))) {
		name = strsep(&value, "=");
		for (char *dash = name; (dash = strchr(dash, '-')); )
			*dash = '_';
		if (*name)
			set_text(options, name, value ?: "");
	}
}

/* modprobe also shows what the kernel's command line gives a module, and in the same form. */
static void read_options(struct json_object *stock, struct json_object *ours)
{
	FILE *config = popen(WITH_SBIN "modprobe --showconfig 2>/dev/null", "r");
	char module[WORD], *line = NULL;
	size_t size;
	int rest;

	while (config && getline(&line, &size, config) > 0 && !strstr(line, END_OF_CONFIG)) {
		if (sscanf(line, "options %127s%n", module, &rest) != 1)
			continue;
		if (!strcmp(module, STOCK_DRIVER))
			take_options(stock, line + rest);
		else if (!strcmp(module, OUR_DRIVER))
			take_options(ours, line + rest);
	}
	free(line);
	if (config)
		pclose(config);
}

static void add_word(char list[LINE], const char *name, const char *value)
{
	size_t used = strlen(list);

	snprintf(list + used, LINE - used, " %s%s%s", name, *value ? "=" : "", value);
}

/* A parameter of the module that is loaded, which insmod may have set. -1 if it cannot be read. */
static long value_in_use(const char *name)
{
	char text[WORD];

	sysfs_read(text, "module/" OUR_DRIVER "/parameters/%s", name);
	return !*text ? -1 : *text == 'Y' ? 1 : strtol(text, NULL, 10);
}

/* Returns whether the option calls for anything. */
static bool sort_option(struct findings *found, struct json_object *ours, const char *name,
			const char *value)
{
	char text[WORD];

	if (json_object_object_get_ex(ours, name, NULL))
		return false;
	for (const struct namesake *same = namesakes; same < namesakes + ARRAY_SIZE(namesakes);
	     same++) {
		long wanted = MAX(same->least, MIN(strtoul(value, NULL, 0), same->most));

		if (strcmp(name, same->name))
			continue;
		if (wanted == value_in_use(name))
			return false;
		snprintf(text, sizeof(text), "%ld", wanted);
		add_word(found->carried, name, text);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(table_sizes); i++) {
		if (strcmp(name, table_sizes[i]))
			continue;
		if (json_object_object_get_ex(ours, SIZES_TABLES, NULL) ||
		    value_in_use(SIZES_TABLES) > 0)
			return false;
		add_word(found->resized, name, "");
		return true;
	}
	add_word(found->lost, name, "");
	return true;
}

void check_stock_options(struct json_object *facts)
{
	struct json_object *stock = json_object_new_object(), *ours = json_object_new_object();
	struct findings found = {};

	read_options(stock, ours);
	json_object_object_foreach(stock, name, option) {
		const char *value = json_object_get_string(option) ?: "";

		if (sort_option(&found, ours, name, value))
			add_word(found.ignored, name, value);
	}
	json_object_put(stock);
	json_object_put(ours);
	if (!*found.ignored)
		return;

	add_trouble(facts, "stock_options",
		    "\"options " STOCK_DRIVER "%s\" does not apply to " OUR_DRIVER, found.ignored);
	if (*found.carried)
		add_remedy(facts, "put \"options " OUR_DRIVER "%s\" in a file in /etc/modprobe.d",
			   found.carried);
	if (*found.resized)
		add_remedy(facts, "in place of%s, give " OUR_DRIVER " " SIZES_TABLES
			   "=N to size its tables for N GiB, or 0 for this host's memory",
			   found.resized);
	if (*found.lost)
		add_remedy(facts, OUR_DRIVER " has no equivalent of%s, so remove that from %s",
			   found.lost, "/etc/modprobe.d or the kernel's command line");
	if (*found.carried || *found.resized)
		add_remedy(facts, THEN_REBOOT);
}
