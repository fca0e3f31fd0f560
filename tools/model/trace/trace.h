/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Writes all that crosses the cards' boundary to a text file, by field name. */
#ifndef MODEL_TRACE_TRACE_H
#define MODEL_TRACE_TRACE_H

#include "util/base.h"

struct card;
struct trace;

/* The trace stops at @limit bytes, with a line that says so. NULL with errno set on failure. */
struct trace *trace_open(const char *path, u64 limit);
/* On the worker. False without memory. */
bool trace_attach(struct trace *trace, struct card *card);
/* Whether a line has been left out because of the limit. */
bool trace_is_cut(const struct trace *trace);
/* Once its cards are gone. Returns 0, or the errno of the first write that failed. */
int trace_close(struct trace *trace);

#endif
