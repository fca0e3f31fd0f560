/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reads a fuzzer's input as numbers. Past its end they are 0. */
#ifndef FUZZ_INPUT_H
#define FUZZ_INPUT_H

#include "base.h"

struct input {
	const u8 *data;
	size_t left;
};

static inline u64 take(struct input *in, size_t bytes)
{
	u64 value = 0;

	for (; bytes && in->left; bytes--, in->left--)
		value = value << 8 | *in->data++;
	return value;
}

#endif
