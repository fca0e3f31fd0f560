// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Prints a structure field by field, and then whatever bits no field has claimed. */
#include <ctype.h>

#include "trace/fields.h"

const char *choice_name(const struct choice *choices, u32 value)
{
	static char number[sizeof("0xffffffff")];

	for (; choices->name; choices++)
		if (choices->value == value)
			return choices->name;
	snprintf(number, sizeof(number), "%#x", value);
	return number;
}

void dump_start(struct dump *dump, const struct card *card, FILE *line, const u8 *bytes,
		size_t len)
{
	dump->family = family_of(card)->id;
	dump->line = line;
	dump->len = MIN(len, sizeof(dump->left));
	memcpy(dump->left, bytes, dump->len);
}

static u64 take_number(u8 *at, const struct field *field)
{
	unsigned int high = field->kind == FIELD_FLAG ? field->low : field->high;
	size_t last = field->len - 4;
	u64 value = get(at, last, high, field->low);

	put(at, last, high, field->low, 0);
	if (field->kind == FIELD_ADDRESS || field->kind == FIELD_WIDE)
		value <<= field->low;
	if (field->kind == FIELD_WIDE) {
		value |= (u64)get32(at, 0) << 32;
		put32(at, 0, 0);
	}
	return value;
}

static void print_number(FILE *line, const char *prefix, u8 *at, const struct field *field)
{
	u64 value = take_number(at, field);

	if (field->kind == FIELD_CHOICE)
		fprintf(line, " %s%s=%s", prefix, field->name, choice_name(field->choices, value));
	else if (value && field->kind == FIELD_FLAG)
		fprintf(line, " %s%s", prefix, field->name);
	else if (value && field->kind == FIELD_DECIMAL)
		fprintf(line, " %s%s=%llu", prefix, field->name, value);
	else if (value)
		fprintf(line, " %s%s=%#llx", prefix, field->name, value);
}

/* Zeros at the end are left out. */
static void print_bytes(FILE *line, const char *prefix, u8 *at, const struct field *field)
{
	static const char digits[] = "0123456789abcdef";
	size_t len = field->len;

	while (len && !at[len - 1])
		len--;
	if (len)
		fprintf(line, " %s%s=", prefix, field->name);
	for (size_t i = 0; i < len; i++) {
		if (field->kind == FIELD_TEXT && isgraph(at[i])) {
			putc_unlocked(at[i], line);
			continue;
		}
		if (field->kind == FIELD_TEXT)
			putc_unlocked('%', line);
		putc_unlocked(digits[at[i] >> 4], line);
		putc_unlocked(digits[at[i] & 0xf], line);
	}
	memset(at, 0, len);
}

void dump_fields(struct dump *dump, const char *prefix, size_t base, const struct field *fields)
{
	for (const struct field *field = fields; field && field->name; field++) {
		size_t offset = base + field->offset;

		if (offset + field->len > dump->len ||
		    (field->kind == FIELD_FAMILY && field->low != dump->family))
			continue;
		if (field->members)
			dump_fields(dump, *field->name ? field->name : prefix, offset,
				    field->members);
		else if (field->kind == FIELD_BYTES || field->kind == FIELD_TEXT)
			print_bytes(dump->line, prefix, dump->left + offset, field);
		else
			print_number(dump->line, prefix, dump->left + offset, field);
	}
}

void dump_rest(struct dump *dump)
{
	for (size_t offset = 0; offset + 4 <= dump->len; offset += 4)
		if (get32(dump->left, offset))
			fprintf(dump->line, " other@%02zx=%#x", offset, get32(dump->left, offset));
}

void dump_all(const struct card *card, FILE *line, const u8 *bytes, size_t len,
	      const struct field *fields)
{
	struct dump dump;

	dump_start(&dump, card, line, bytes, len);
	dump_fields(&dump, "", 0, fields);
	dump_rest(&dump);
}
