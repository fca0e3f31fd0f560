// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The pages of rings, which share mappings: each has its own, and gives them back. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "provider_rig.h"

#define CQE_BYTES	32
#define CQS		40

struct pages {
	unsigned char *start;
	size_t count;
};

/* A CQ whose ring has so many pages, which is a power of two. */
static struct ibv_cq *cq_of(size_t count, struct pages *ring)
{
	struct ibv_cq *cq = ibv_create_cq(rig.context, count * getpagesize() / CQE_BYTES - 1, NULL,
					  NULL, 0);

	assert_non_null(cq);
	*ring = (struct pages){ fake_cq_ring(cq), count };
	return cq;
}

static unsigned char *end_of(struct pages ring)
{
	return ring.start + ring.count * getpagesize();
}

static bool is_resident(void *page)
{
	unsigned char state;

	return !mincore(page, 1, &state) && state & 1;
}

/* The KiB of address space that a child of fork() gets blank. */
static long wiped_kib(void)
{
	FILE *maps = fopen("/proc/self/smaps", "r");
	long size = 0, sum = 0;
	char line[512];

	while (fgets(line, sizeof(line), maps))
		if (sscanf(line, "Size: %ld", &size) != 1 && !strncmp(line, "VmFlags:", 8) &&
		    strstr(line, " wf "))
			sum += size;
	fclose(maps);
	return sum;
}

static void rings_of_mixed_sizes_never_overlap(void **state)
{
	struct ibv_cq *cqs[CQS] = {};
	struct pages rings[CQS] = {};
	unsigned int seed = 1;
	long before;

	new_cq(1);
	before = wiped_kib();
	for (int round = 0; round < 600; round++) {
		int i = rand_r(&seed) % CQS;

		assert_false(cqs[i] && ibv_destroy_cq(cqs[i]));
		cqs[i] = cq_of(1 << rand_r(&seed) % 8, &rings[i]);
		for (int j = 0; j < CQS; j++)
			assert_true(j == i || !cqs[j] || end_of(rings[j]) <= rings[i].start ||
				    end_of(rings[i]) <= rings[j].start);
	}
	assert_true(wiped_kib() > before);
	for (int i = 0; i < CQS; i++)
		assert_int_equal(ibv_destroy_cq(cqs[i]), 0);
	assert_int_equal(wiped_kib(), before);
}

static void check_reuse(bool locked)
{
	struct pages ring, again;
	struct ibv_cq *cq;

	new_cq(1);
	cq = cq_of(1, &ring);
	assert_false(locked && mlock(ring.start, getpagesize()));
	ring.start[1] = 0xff;
	assert_int_equal(ibv_destroy_cq(cq), 0);
	assert_false(is_resident(ring.start));

	cq = cq_of(1, &again);
	assert_ptr_equal(again.start, ring.start);
	assert_int_equal(again.start[1], 0);
	assert_int_equal(ibv_destroy_cq(cq), 0);
}

static void a_ring_leaves_no_page_for_the_next(void **state)
{
	check_reuse(false);
}

static void a_locked_ring_leaves_none_either(void **state)
{
	check_reuse(true);
}

static void closing_unmaps_the_pool(void **state)
{
	long before = wiped_kib();

	assert_int_equal(rig_open(state), 0);
	new_qp(new_cq(1), 4);
	assert_true(wiped_kib() > before);
	assert_int_equal(rig_close(state), 0);
	assert_int_equal(wiped_kib(), before);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(rings_of_mixed_sizes_never_overlap),
		RIG_TEST(a_ring_leaves_no_page_for_the_next),
		RIG_TEST(a_locked_ring_leaves_none_either),
		cmocka_unit_test(closing_unmaps_the_pool),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(int argc, char **argv)
{
	return rig_main(argc, argv, run);
}
