/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A card that only takes note of the memory that it is given. */
#ifndef ARBEL_TESTS_FAKE_H
#define ARBEL_TESTS_FAKE_H

#include <kunit/test.h>

#include "memfree/memfree.h"

struct fake_card {
	union {
		struct arbel_hca hca;
		struct arbel_memfree memfree;
	};
	struct arbel_family family;
	struct arbel_card card;
	u64 record_pages;	/* a bit for each that is mapped */
	int buffers;
	int backed_entries;
	int map_error;		/* what any mapping returns */
};

int fake_card_init(struct kunit *test);

/* Test parameters: u32 counters at 0, and just short of 2^16, 2^24, 2^31 and 2^32. */
const void *fake_counter_gen_params(const void *previous, char *description);

#endif
