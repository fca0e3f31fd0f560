/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the self-test says: a text that names no host and no GUID, and the same as JSON. */
#ifndef ARBELCTL_REPORT_H
#define ARBELCTL_REPORT_H

#include "json.h"
#include "loopback.h"

struct report {
	FILE *file;
	const char *path;
	char default_path[WORD];
	bool as_json;			/* standard output gets the JSON, and not the text */
	struct json_object *json;

	/* The card that is being tested. */
	struct json_object *card;
	unsigned int counts[NOTE + 1];
};

void report_open(struct report *report, const struct request *request);
void report_close(struct report *report);

/* For each card, in this order. A check that was not run only counts as skipped. */
void report_card(struct report *report, struct json_object *facts, bool named);
void report_limits(struct report *report, const struct ibv_device_attr *limits);
void report_check(struct report *report, const struct check *check, enum verdict verdict,
		  const char *detail);
void report_result(struct report *report, enum verdict result, const char *why_not_all);

#endif
