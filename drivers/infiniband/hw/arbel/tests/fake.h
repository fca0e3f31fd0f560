/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A card that only takes note of the memory that it is given. */
#ifndef ARBEL_TESTS_FAKE_H
#define ARBEL_TESTS_FAKE_H

#include <kunit/test.h>

#include "hca.h"

struct fake_card {
	struct arbel_hca hca;
	u64 record_pages;	/* a bit for each that is mapped */
	int buffers;
	int backed_entries;
	int map_error;		/* what any mapping returns */
};

int fake_card_init(struct kunit *test);

#endif
