// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The edge values, and how the outcomes of calls are printed. */
#include <stdio.h>
#include <string.h>

#include "edge.h"

static char text[64];

const struct edge *edges_of(long limit)
{
	static struct edge edges[] = {
		{ "0", 0 }, { "1", 1 }, { "max" }, { "max+1" }, { "-1", -1 }, {}
	};

	edges[2].value = limit;
	edges[3].value = limit + 1;
	return edges;
}

void report(const char *outcome, const char *format, ...)
{
	va_list args;

	printf("EDGE ");
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	printf(": %s\n", outcome);
}

static const char *errno_name(void)
{
	return errno ? strerrorname_np(errno) : "0";
}

const char *outcome_of(int result)
{
	if (!result)
		return "ok";
	if (result > 0)
		snprintf(text, sizeof(text), "%s/%s", strerrorname_np(result), errno_name());
	else
		snprintf(text, sizeof(text), "%d/%s", result, errno_name());
	return text;
}

const char *outcome_of_creating(enum kind kind, void *object)
{
	if (object) {
		destroy(own(kind, object));
		return "ok";
	}
	snprintf(text, sizeof(text), "NULL/%s", errno_name());
	return text;
}
