// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opens the trace's file, and attaches it to cards. */
#include <errno.h>
#include <stdlib.h>

#include "trace/tap.h"
#include "trace/trace.h"
#include "util/engine.h"

static void trace_mark(struct card *card, const char *word)
{
	line_start(card, NOTE, "mark", word, NULL);
	line_end(card);
}

static const struct trace_hooks hooks = {
	.config_write = trace_config_write,
	.bar_write = trace_bar_write,
	.register_read = trace_register_read,
	.ddr_access = trace_ddr_access,
	.command = trace_command,
	.reply = trace_reply,
	.result = trace_result,
	.record = trace_record,
	.send_link = trace_send_link,
	.send_wqe = trace_send_wqe,
	.vector = trace_vector,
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

bool trace_is_cut(const struct trace *trace)
{
	return trace->ended && !trace->error;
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
