// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads what ib_arbel last said of a card in the kernel log. */
#include <syslog.h>

#include "arbelctl.h"

/* The driver core's line and the driver's own, each of which follows the one that says why. */
static bool is_summary(const char *text)
{
	return strstr(text, "probe with driver ") || strstr(text, "recovery failed");
}

/*
 * The driver logs a plain line when it has started a card, which outdates the errors before it.
 * Most distributions show the log to root alone, and anyone else finds nothing.
 */
enum logged last_logged(const struct card *card, char error[LINE])
{
	FILE *log = popen("dmesg -r 2>/dev/null", "r");
	enum logged last = LOGGED_NOTHING;
	char prefix[2 * WORD], *line = NULL;
	size_t size;

	snprintf(prefix, sizeof(prefix), OUR_DRIVER " %s: ", card->address);
	while (log && getline(&line, &size, log) > 0) {
		const char *text = strstr(line, prefix);
		int level;

		if (!text || sscanf(line, "<%d>", &level) != 1 || is_summary(text))
			continue;
		text += strlen(prefix);
		if (level <= LOG_ERR) {
			snprintf(error, LINE, "%.*s", (int)strcspn(text, "\n"), text);
			last = LOGGED_ERROR;
		} else if (level == LOG_INFO) {
			last = LOGGED_SUCCESS;
		}
	}
	free(line);
	if (log)
		pclose(log);
	return last;
}
