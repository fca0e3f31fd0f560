/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A card that only takes note of the memory that it is given. */
#ifndef ARBEL_TESTS_FAKE_H
#define ARBEL_TESTS_FAKE_H

#include <kunit/test.h>

#include "hca/hca.h"

struct fake_card {
	struct arbel_family family;
	struct arbel_card card;
	u64 record_pages;	/* a bit for each that is mapped */
	int buffers;
	int backed_entries;
	void (*on_cmd)(const struct arbel_cmd *cmd);	/* or NULL */
	int map_error;		/* what any mapping returns */
	struct arbel_hca hca;	/* last, with room behind it for either family's structure */
};

int fake_card_init(struct kunit *test);

/* Memory that lasts as long as the test. */
void *fake_zeroed(struct kunit *test, size_t bytes);
struct arbel_mem fake_ring_page(struct kunit *test);

struct arbel_srq_ring;

static inline bool fake_lock_srq(struct arbel_srq_ring *srq, bool wait)
{
	return true;
}

static inline void fake_unlock_srq(struct arbel_srq_ring *srq)
{
}

/* Test parameters: u32 counters at 0, and just short of 2^16, 2^24, 2^31 and 2^32. */
const void *fake_counter_gen_params(const void *previous, char *description);

#endif
