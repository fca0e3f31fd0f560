/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Integer types and access to the fields of the card's big-endian structures. */
#ifndef MODEL_UTIL_BASE_H
#define MODEL_UTIL_BASE_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;

#define BIT(n)			(1ULL << (n))
#define ARRAY_SIZE(a)		(sizeof(a) / sizeof(*(a)))
#define container_of(ptr, type, member)	((type *)((char *)(ptr) - offsetof(type, member)))
#define __printf(fmt, first)	__attribute__((__format__(printf, fmt, first)))

#define NSEC_PER_USEC	1000ULL
#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

static inline u32 get32(const void *base, size_t offset)
{
	u32 word;

	memcpy(&word, (const u8 *)base + offset, sizeof(word));
	return be32toh(word);
}

static inline void put32(void *base, size_t offset, u32 value)
{
	value = htobe32(value);
	memcpy((u8 *)base + offset, &value, sizeof(value));
}

static inline u64 get64(const void *base, size_t offset)
{
	return (u64)get32(base, offset) << 32 | get32(base, offset + 4);
}

static inline void put64(void *base, size_t offset, u64 value)
{
	put32(base, offset, value >> 32);
	put32(base, offset + 4, value);
}

/* Bits @high to @low of a word in host order. */
static inline u32 bits(u32 word, unsigned int high, unsigned int low)
{
	return (word >> low) & (BIT(high - low + 1) - 1);
}

/* A field is its word's offset, its highest bit and its lowest: get(box, FIELD(0x0c, 28, 24)). */
#define FIELD(...)	__VA_ARGS__

static inline u32 get(const void *base, size_t offset, unsigned int high, unsigned int low)
{
	return bits(get32(base, offset), high, low);
}

static inline void put(void *base, size_t offset, unsigned int high, unsigned int low, u32 value)
{
	u32 mask = (BIT(high - low + 1) - 1) << low;

	put32(base, offset, (get32(base, offset) & ~mask) | ((value << low) & mask));
}

#endif
