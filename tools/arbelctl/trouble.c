// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keeps a card's list of troubles. */
#include <stdarg.h>

#include "trouble.h"

static __printf(3, 0) void extend(struct json_object *trouble, const char *key, const char *format,
				  va_list arguments)
{
	const char *before = get_text(trouble, key);
	char *step, *text;

	if (vasprintf(&step, format, arguments) < 0 ||
	    asprintf(&text, "%s%s%s", before, *before ? "; " : "", step) < 0)
		errx(EXIT_FAILURE, "out of memory");
	set_text(trouble, key, text);
	free(text);
	free(step);
}

void add_trouble(struct json_object *facts, const char *id, const char *format, ...)
{
	struct json_object *trouble = append_object(json_object_object_get(facts, "troubles"));
	va_list arguments;

	set_text(trouble, "id", id);
	va_start(arguments, format);
	extend(trouble, "trouble", format, arguments);
	va_end(arguments);
}

void add_remedy(struct json_object *facts, const char *format, ...)
{
	size_t count = json_object_array_length(json_object_object_get(facts, "troubles"));
	va_list arguments;

	va_start(arguments, format);
	extend(get_item(facts, "troubles", count - 1), "remedy", format, arguments);
	va_end(arguments);
}

void show_troubles(struct json_object *facts)
{
	struct json_object *item;

	for (size_t i = 0; (item = get_item(facts, "troubles", i)); i++)
		printf("  trouble   %s\n  remedy    %s\n", get_text(item, "trouble"),
		       get_text(item, "remedy"));
}
