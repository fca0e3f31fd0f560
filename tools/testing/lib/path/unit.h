/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Include first: cmocka, and the surroundings that user space gives to include/arbel. */
#ifndef PATH_UNIT_H
#define PATH_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <cmocka.h>

#include <arbel/env.h>

#ifdef PATH_NO_INLINING
/* gcov would count the branches of each inlined copy apart. */
#undef __always_inline
#define __always_inline inline
#endif

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

/* Reads what the card would, with none of the accessors under test. */
static inline u32 word_at(const void *memory, u32 index)
{
	const u8 *byte = (const u8 *)memory + 4 * index;

	return (u32)byte[0] << 24 | byte[1] << 16 | byte[2] << 8 | byte[3];
}

static inline void compare_words(const void *words, const u32 *want, u32 count)
{
	for (u32 i = 0; i < count; i++)
		assert_int_equal(word_at(words, i), want[i]);
}

#define assert_words(memory, ...) \
	compare_words(memory, (const u32[]){ __VA_ARGS__ }, sizeof((u32[]){ __VA_ARGS__ }) / 4)

#endif
