// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The trace's file: how a line starts and ends, and the limit on its size. */
#include <errno.h>
#include <stdlib.h>

#include "tap.h"
#include "trace.h"

/* More than the longest line, which is a mailbox with no bit in a known field. */
#define LINE_BYTES	(8 * DUMP_MAX_BYTES)

struct trace {
	FILE *file;
	FILE *line;
	struct tap *taps;
	u64 start;
	u64 lines;
	u64 room;
	int error;
	bool ended;
	char text[LINE_BYTES];
};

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

static void trace_mark(struct card *card, const char *word)
{
	line_start(card, NOTE, "mark", word, NULL);
	line_end(card);
}

static const struct trace_hooks hooks = {
	.config_write = trace_config_write,
	.bar_write = trace_bar_write,
	.register_read = trace_register_read,
	.command = trace_command,
	.reply = trace_reply,
	.result = trace_result,
	.record = trace_record,
	.send_link = trace_send_link,
	.send_wqe = trace_send_wqe,
	.recv_wqe = trace_recv_wqe,
	.mtt = trace_mtt,
	.mpt_loaded = trace_mpt_loaded,
	.mpt_stored = trace_mpt_stored,
	.cqe = trace_cqe,
	.eqe = trace_eqe,
	.message = trace_message,
	.intx = trace_intx,
	.mark = trace_mark,
};

struct trace *trace_open(const char *path, u64 limit)
{
	struct trace *trace = calloc(1, sizeof(*trace));

	if (!trace)
		return NULL;
	trace->room = limit;
	trace->line = fmemopen(trace->text, sizeof(trace->text), "w");
	if (!trace->line)
		goto err_free;
	trace->file = fopen(path, "we");
	if (!trace->file)
		goto err_close_line;
	return trace;

err_close_line:
	fclose(trace->line);
err_free:
	free(trace);
	return NULL;
}

bool trace_attach(struct trace *trace, struct card *card)
{
	struct tap *tap = calloc(1, sizeof(*tap));

	if (!tap)
		return false;
	if (!trace->taps)
		trace->start = engine_now(card->engine);
	tap->hooks = hooks;
	tap->trace = trace;
	tap->next = trace->taps;
	trace->taps = tap;
	card->trace = &tap->hooks;
	return true;
}

int trace_close(struct trace *trace)
{
	int error = trace->error;

	for (struct tap *tap = trace->taps, *next; tap; tap = next) {
		next = tap->next;
		map_clear(&tap->mpts, free);
		free(tap);
	}
	if (fclose(trace->file) && !error)
		error = errno;
	fclose(trace->line);
	free(trace);
	return error;
}
