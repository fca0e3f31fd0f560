/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Shorthand for json-c. An empty text is null. */
#ifndef ARBELCTL_JSON_H
#define ARBELCTL_JSON_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static inline void set_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, *text ? json_object_new_string(text) : NULL);
}

static inline void set_number(struct json_object *object, const char *key, int64_t number)
{
	json_object_object_add(object, key, json_object_new_int64(number));
}

static inline void set_flag(struct json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

static inline struct json_object *add_array(struct json_object *object, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(object, key, array);
	return array;
}

static inline struct json_object *append_object(struct json_object *array)
{
	struct json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

static inline const char *get_text(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

static inline bool text_is(struct json_object *object, const char *key, const char *text)
{
	return !strcmp(get_text(object, key), text);
}

/* A flag reads as 0 or 1, and null as 0. */
static inline int64_t get_number(struct json_object *object, const char *key)
{
	return json_object_get_int64(json_object_object_get(object, key));
}

/* NULL past the end, and in place of an array that is null. */
static inline struct json_object *get_item(struct json_object *object, const char *key, size_t i)
{
	struct json_object *array = json_object_object_get(object, key);

	return array ? json_object_array_get_idx(array, i) : NULL;
}

static inline void print_json(struct json_object *object)
{
	puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY |
					    JSON_C_TO_STRING_SPACED |
					    JSON_C_TO_STRING_NOSLASHESCAPE));
}

#endif
