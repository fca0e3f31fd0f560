// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Traces the MPT and MTT entries that the host writes straight into ICM, as the card reads them. */
#include <stdlib.h>

#include "memory/mpt.h"
#include "trace/layouts.h"
#include "trace/tap.h"

#define MPT_ENTRY_BYTES		0x40
#define MPT_WINDOW_COUNT	0x24

/* An access may be of any width. What it means is shown when the card reads it. */
void trace_ddr_access(struct card *card, u32 offset, const u8 *data, size_t len, bool write)
{
	FILE *line = line_start(card, write ? HOST : CARD, write ? "write" : "read", "ddr", NULL);

	fprintf(line, " offset=%#x width=%zu bytes=", offset, len);
	for (size_t i = 0; i < MIN(len, DUMP_MAX_BYTES); i++)
		fprintf(line, "%02x", data[i]);
	line_end(card);
}

void trace_mtt(struct card *card, u32 key, u64 page, const u8 *entry)
{
	FILE *line = line_start(card, HOST, "icm", "MTT", NULL);

	fprintf(line, " mem_key=%#x page=%llu", key, page);
	dump_all(card, line, entry, MTT_BYTES, mtt_layout);
	line_end(card);
}

/* Without memory the entry is not remembered, and is only shown once too often. */
void trace_mpt_stored(struct card *card, u32 index, const u8 *entry)
{
	struct map *known = &tap_of(card)->mpts;
	u8 *copy = map_get(known, index) ?: malloc(MPT_ENTRY_BYTES);

	if (copy && map_set(known, index, copy))
		memcpy(copy, entry, MPT_ENTRY_BYTES);
	else
		free(copy);
}

/* An entry that is as the card stored it came by a command or a bind, which was shown. */
void trace_mpt_loaded(struct card *card, u32 index, const u8 *entry)
{
	u8 *known = map_get(&tap_of(card)->mpts, index);
	FILE *line;

	if (known) {
		/* The card keeps this count itself. */
		put32(known, MPT_WINDOW_COUNT, get32(entry, MPT_WINDOW_COUNT));
		if (!memcmp(known, entry, MPT_ENTRY_BYTES))
			return;
	}
	trace_mpt_stored(card, index, entry);
	line = line_start(card, HOST, "icm", "MPT", mpt_variant(entry));
	fprintf(line, " index=%#x", index);
	dump_all(card, line, entry, MPT_ENTRY_BYTES, mpt_layout);
	line_end(card);
}
