/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the trace's files share: a card's tap, and the lines that they write. */
#ifndef MODEL_TRACE_TAP_H
#define MODEL_TRACE_TAP_H

#include "core/card.h"
#include "core/trace_hooks.h"
#include "trace/fields.h"
#include "util/map.h"

#define TAP_RECORDS	1024

struct seen_record {
	u64 place;
	u64 value;
};

/* What the trace remembers of one card, so as not to repeat itself. */
struct tap {
	struct trace_hooks hooks;
	struct trace *trace;
	struct tap *next;
	struct map mpts;		/* each entry as it was last stored or shown */
	struct seen_record records[TAP_RECORDS];	/* by a hash of the place */
	struct {
		u64 line;
		u32 offset;
		u32 value;
	} last_read;
};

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

/* Who wrote what a line shows. */
enum origin {
	HOST = '>',
	CARD = '<',
	NOTE = '#',
};

static inline struct tap *tap_of(const struct card *card)
{
	return container_of(card->trace, struct tap, hooks);
}

/* line.c. A line is its start, any number of words that begin with a space, and its end. */
FILE *line_start(struct card *card, enum origin origin, const char *kind, const char *name,
		 const char *variant);
void line_end(struct card *card);
u64 lines_written(const struct card *card);

/* registers.c */
void trace_config_write(struct card *card, size_t offset, const u8 *data, size_t len);
void trace_bar_write(struct card *card, unsigned int bar, u32 offset, const u8 *data, size_t len);
void trace_register_read(struct card *card, u32 offset, const u8 *data, size_t len);
void trace_message(struct card *card, unsigned int vector);
void trace_intx(struct card *card, bool level);

/* commands.c */
void trace_command(struct card *card, const struct cmd *cmd, const u32 *words);
void trace_reply(struct card *card, const struct cmd *cmd, const u8 *box, size_t len);
void trace_result(struct card *card, const struct cmd *cmd, u8 status);

/* queues.c */
void trace_record(struct card *card, u32 uar, u32 index, u64 record);
void trace_send_link(struct card *card, const struct qp *qp, const u8 *segment);
void trace_send_wqe(struct card *card, const struct qp *qp, const struct wqe_link *link,
		    const u8 *wqe);
void trace_vector(struct card *card, const struct qp *qp, const u8 *vector);
void trace_recv_wqe(struct card *card, const struct qp *qp, const u8 *wqe, size_t len);

/* entries.c */
void trace_cqe(struct card *card, u32 cqn, const u8 *entry);
void trace_eqe(struct card *card, u32 eqn, const u8 *entry);

/* memory.c */
void trace_ddr_access(struct card *card, u32 offset, const u8 *data, size_t len, bool write);
void trace_mtt(struct card *card, u32 key, u64 page, const u8 *entry);
void trace_mpt_loaded(struct card *card, u32 index, const u8 *entry);
void trace_mpt_stored(struct card *card, u32 index, const u8 *entry);

#endif
