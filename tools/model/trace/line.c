// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How a line of the trace starts and ends, and the limit on the file's size. */
#include <errno.h>

#include "core/card.h"
#include "trace/tap.h"
#include "util/engine.h"

FILE *line_start(struct card *card, enum origin origin, const char *kind, const char *name,
		 const char *variant)
{
	struct trace *trace = tap_of(card)->trace;
	u64 time = engine_now(card->engine) - trace->start;

	rewind(trace->line);
	fprintf(trace->line, "%3llu.%06llu %u %c %-9s %s", time / NSEC_PER_SEC,
		time % NSEC_PER_SEC / NSEC_PER_USEC, card->index, origin, kind, name);
	if (variant)
		fprintf(trace->line, "/%s", variant);
	return trace->line;
}

/* Each line is written at once, so that a trace can be followed and outlives a killed model. */
void line_end(struct card *card)
{
	struct trace *trace = tap_of(card)->trace;
	u64 len;

	if (trace->ended)
		return;
	fflush(trace->line);
	len = ftell(trace->line);
	if (len >= trace->room) {
		trace->ended = true;
		line_start(card, NOTE, "limit", "the trace is full and ends here", NULL);
		fflush(trace->line);
		len = ftell(trace->line);
	}
	trace->room -= len + 1;
	trace->lines++;
	if (fprintf(trace->file, "%.*s\n", (int)len, trace->text) < 0 || fflush(trace->file)) {
		trace->error = errno;
		trace->ended = true;
	}
}

u64 lines_written(const struct card *card)
{
	return tap_of(card)->trace->lines;
}
