/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Tables of fields, and how a structure is printed by them. */
#ifndef MODEL_TRACE_FIELDS_H
#define MODEL_TRACE_FIELDS_H

#include <stdio.h>

#include "core/card.h"

#define DUMP_MAX_BYTES	1024

enum field_kind {
	FIELD_DECIMAL,
	FIELD_HEX,
	FIELD_FLAG,
	FIELD_CHOICE,
	FIELD_ADDRESS,
	FIELD_WIDE,
	FIELD_BYTES,
	FIELD_TEXT,
	FIELD_GROUP,
	FIELD_FAMILY,
};

/* A table of either ends with an empty entry. */
struct choice {
	u16 value;
	const char *name;
};

struct field {
	const char *name;
	u16 offset;
	u16 len;
	u8 high, low;
	enum field_kind kind;
	const struct choice *choices;
	const struct field *members;
};

/* Bits @high to @low of the big-endian word at @at. */
#define DEC(name, at, high, low)	{ #name, at, 4, high, low, FIELD_DECIMAL, NULL, NULL }
#define HEX(name, at, high, low)	{ #name, at, 4, high, low, FIELD_HEX, NULL, NULL }
#define FLAG(name, at, bit)		{ #name, at, 4, 0, bit, FIELD_FLAG, NULL, NULL }
#define CHOICE(name, at, high, low, of)	{ #name, at, 4, high, low, FIELD_CHOICE, of, NULL }
/* One word, or two, whose bits below @low are not the field's. They are printed in place. */
#define ADDR(name, at, low)		{ #name, at, 4, 31, low, FIELD_ADDRESS, NULL, NULL }
#define WIDE(name, at, low)		{ #name, at, 8, 31, low, FIELD_WIDE, NULL, NULL }
#define BYTES(name, at, len)		{ #name, at, len, 0, 0, FIELD_BYTES, NULL, NULL }
#define TEXT(name, at, len)		{ #name, at, len, 0, 0, FIELD_TEXT, NULL, NULL }
/* Another table's fields, @at bytes on, with @prefix before their names. */
#define GROUP(prefix, at, members)	{ prefix, at, 0, 0, 0, FIELD_GROUP, NULL, members }
/* Fields that only one family has. */
#define ONLY(family, ...) \
	{ "", 0, 0, 0, family, FIELD_FAMILY, NULL, (const struct field[]){ __VA_ARGS__, {} } }

/* A structure that is being printed. Printing a field clears its bits here. */
struct dump {
	FILE *line;
	enum family_id family;
	size_t len;
	u8 left[DUMP_MAX_BYTES];
};

void dump_start(struct dump *dump, const struct card *card, FILE *line, const u8 *bytes,
		size_t len);
/* Prints those of @fields, placed from @base on, that lie within the structure and are not zero. */
void dump_fields(struct dump *dump, const char *prefix, size_t base, const struct field *fields);
/* Prints each word that has bits left, as other@OFFSET. */
void dump_rest(struct dump *dump);
/* All three. */
void dump_all(const struct card *card, FILE *line, const u8 *bytes, size_t len,
	      const struct field *fields);

/* The name of @value, or else its number in a buffer that the next such call reuses. */
const char *choice_name(const struct choice *choices, u32 value);

#endif
