/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Named fields of the card's structures.
 *
 * Every structure is an array of big-endian 32-bit words, and a field is a range of bits in one
 * of them. A field knows its structure, so using it on another, or declaring it past the end, does
 * not compile. Positions and names follow Mellanox's MT25218 PRM layouts unless a comment says not.
 */
#ifndef ARBEL_HW_FIELD_H
#define ARBEL_HW_FIELD_H

#include <arbel/env.h>

/* Bits @hi down to @lo of the word at byte @offset of @type. */
#define ARBEL_FIELD(type, offset, hi, lo)	(type, offset, hi, lo)
/* The word at @offset and the next, high word first. */
#define ARBEL_FIELD64(type, offset)		(type, offset)

/* Fields of a structure in memory. A value is cut to the field's width. */
#define arbel_get(p, field)		ARBEL_CALL(ARBEL_GET, p, ARBEL_OPEN field)
#define arbel_set(p, field, value)	ARBEL_CALL(ARBEL_SET, p, value, ARBEL_OPEN field)
#define arbel_get64(p, field)		ARBEL_CALL(ARBEL_GET64, p, ARBEL_OPEN field)
#define arbel_set64(p, field, value)	ARBEL_CALL(ARBEL_SET64, p, value, ARBEL_OPEN field)
/* A pointer to the word that holds @field. */
#define arbel_word(p, field)		ARBEL_CALL(ARBEL_WORD, p, ARBEL_OPEN field)

/* Fields of a word in host order, to compose it and store it once. These are constants. */
#define arbel_mask(field)		ARBEL_CALL(ARBEL_PREP, ~0U, ARBEL_OPEN field)
#define arbel_prep(field, value)	ARBEL_CALL(ARBEL_PREP, value, ARBEL_OPEN field)
#define arbel_extract(field, word)	ARBEL_CALL(ARBEL_EXTRACT, word, ARBEL_OPEN field)

/* A field without its type, for tables. */
struct arbel_bits {
	u16 offset;
	u8 hi, lo;
};

#define ARBEL_BITS(field)		{ ARBEL_CALL(ARBEL_POSITION, ARBEL_OPEN field) }

static __always_inline u32 arbel_bits_mask(u32 hi, u32 lo)
{
	return ~0U >> (31 - hi) & ~0U << lo;
}

static __always_inline u32 arbel_word_get(u32 word, u32 offset, u32 hi, u32 lo)
{
	return (word & arbel_bits_mask(hi, lo)) >> lo;
}

static __always_inline u32 arbel_struct_get(const void *p, u32 offset, u32 hi, u32 lo)
{
	return arbel_word_get(be32_to_cpu(((const __be32 *)p)[offset / 4]), offset, hi, lo);
}

static __always_inline void arbel_struct_set(void *p, u32 value, u32 offset, u32 hi, u32 lo)
{
	__be32 mask = cpu_to_be32(arbel_bits_mask(hi, lo));
	__be32 *word = (__be32 *)p + offset / 4;

	*word = (*word & ~mask) | (cpu_to_be32(value << lo) & mask);
}

static inline u32 arbel_bits_get(const void *p, struct arbel_bits bits)
{
	return arbel_struct_get(p, bits.offset, bits.hi, bits.lo);
}

/* Two words, high first. They need not be aligned to eight bytes. */
static __always_inline u64 arbel_pair_get(const void *words)
{
	__be64 pair;

	__builtin_memcpy(&pair, words, sizeof(pair));
	return be64_to_cpu(pair);
}

static __always_inline void arbel_pair_set(void *words, u64 value)
{
	__be64 pair = cpu_to_be64(value);

	__builtin_memcpy(words, &pair, sizeof(pair));
}

static __always_inline u64 arbel_pair(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

/* The rest spreads a field's parts over a macro's arguments, and checks them. */
#define ARBEL_OPEN(...)			__VA_ARGS__
#define ARBEL_CALL(macro, ...)		macro(__VA_ARGS__)
#define ARBEL_ASSERT(condition)		(0 * (u32)sizeof(char[(condition) ? 1 : -1]))
#define ARBEL_FITS(bytes, type, offset)	ARBEL_ASSERT((offset) + (bytes) <= sizeof(type))
#define ARBEL_IS_RANGE(hi, lo)		ARBEL_ASSERT((0xffffffffULL >> (31 - (hi))) >> (lo))
#define ARBEL_CHECK(type, offset, hi, lo) (ARBEL_FITS(4, type, offset) + ARBEL_IS_RANGE(hi, lo))
#define ARBEL_UNTYPED(type, ...)	ARBEL_OPEN(__VA_ARGS__ + 0 * sizeof(type))
#define ARBEL_POSITION(...)		ARBEL_UNTYPED(__VA_ARGS__ + ARBEL_CHECK(__VA_ARGS__))
#define ARBEL_POSITION64(...)		ARBEL_UNTYPED(__VA_ARGS__ + ARBEL_FITS(8, __VA_ARGS__))
#define ARBEL_AS(p, type, ...)		((typeof(type) *){ p })

#define ARBEL_GET(p, ...) \
	arbel_struct_get(ARBEL_AS(p, const __VA_ARGS__), ARBEL_POSITION(__VA_ARGS__))
#define ARBEL_SET(p, value, ...) \
	arbel_struct_set(ARBEL_AS(p, __VA_ARGS__), value, ARBEL_POSITION(__VA_ARGS__))
#define ARBEL_GET64(p, ...) \
	arbel_pair_get((const u8 *)ARBEL_AS(p, const __VA_ARGS__) + ARBEL_POSITION64(__VA_ARGS__))
#define ARBEL_SET64(p, value, ...) \
	arbel_pair_set((u8 *)ARBEL_AS(p, __VA_ARGS__) + ARBEL_POSITION64(__VA_ARGS__), value)
#define ARBEL_OFFSET(type, offset, ...)	((offset) + 0 * sizeof(type))
#define ARBEL_TYPE(type, ...)		typeof(type)
#define ARBEL_IS(p, ...) \
	ARBEL_ASSERT(__builtin_types_compatible_p(typeof(*(p)), ARBEL_TYPE(__VA_ARGS__)))
#define ARBEL_FIRST(p, ...)		(p)
#define ARBEL_INDEX(p, ...)		(ARBEL_OFFSET(__VA_ARGS__) / 4 + ARBEL_IS(p, __VA_ARGS__))
#define ARBEL_WORD(...)			(&ARBEL_FIRST(__VA_ARGS__)->word[ARBEL_INDEX(__VA_ARGS__)])
#define ARBEL_PREP(value, type, offset, hi, lo) \
	(((u32)(value) << (lo) & ~0U >> (31 - (hi))) + ARBEL_FITS(4, type, offset))
#define ARBEL_EXTRACT(word, ...)	arbel_word_get(word, ARBEL_POSITION(__VA_ARGS__))

#endif
