// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The allocator of object numbers. */
#include <kunit/test.h>

#include "hca/ids.c"

static u32 take(struct kunit *test, struct arbel_ids *ids)
{
	u32 number = 0;

	KUNIT_ASSERT_EQ(test, arbel_ids_alloc(ids, &number), 0);
	return number;
}

static void a_full_table_refuses_until_one_is_freed(struct kunit *test)
{
	struct arbel_ids ids;
	u32 number;

	arbel_ids_init(&ids, 5, 8, 24);
	for (u32 i = 5; i < 8; i++)
		KUNIT_EXPECT_EQ(test, take(test, &ids), i);
	KUNIT_EXPECT_EQ(test, arbel_ids_alloc(&ids, &number), -ENOMEM);

	arbel_ids_free(&ids, 6);
	KUNIT_EXPECT_EQ(test, take(test, &ids), 8 + 6);
	arbel_ids_free(&ids, 5);
	arbel_ids_free(&ids, 8 + 6);
	arbel_ids_free(&ids, 7);
	arbel_ids_cleanup(&ids);
}

static void churn_keeps_indexes_low_and_numbers_new(struct kunit *test)
{
	u32 last = 0;
	struct arbel_ids ids;

	arbel_ids_init(&ids, 128, 65536, 24);
	for (u32 i = 0; i < 1100; i++) {
		u32 number = take(test, &ids);

		KUNIT_ASSERT_GT(test, number, last);
		KUNIT_ASSERT_GE(test, number & 0xffff, 128);
		KUNIT_ASSERT_LT(test, number & 0xffff, 128 + 512);
		arbel_ids_free(&ids, number);
		last = number;
	}
	KUNIT_EXPECT_EQ(test, last, 0x20000 + 128 + 75);
	arbel_ids_cleanup(&ids);
}

static void generations_wrap_within_the_bits(struct kunit *test)
{
	static const u32 want[] = { 1, 3, 5, 7, 1 };
	struct arbel_ids ids;

	arbel_ids_init(&ids, 1, 2, 3);
	for (u32 i = 0; i < ARRAY_SIZE(want); i++) {
		u32 number = take(test, &ids);

		KUNIT_EXPECT_EQ(test, number, want[i]);
		arbel_ids_free(&ids, number);
	}
	arbel_ids_cleanup(&ids);
}

static void a_table_that_is_all_reserved_gives_nothing(struct kunit *test)
{
	struct arbel_ids ids;
	u32 number;

	arbel_ids_init(&ids, 64, 64, 24);
	KUNIT_EXPECT_EQ(test, arbel_ids_alloc(&ids, &number), -ENOMEM);
	arbel_ids_cleanup(&ids);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_full_table_refuses_until_one_is_freed),
	KUNIT_CASE(churn_keeps_indexes_low_and_numbers_new),
	KUNIT_CASE(generations_wrap_within_the_bits),
	KUNIT_CASE(a_table_that_is_all_reserved_gives_nothing),
	{}
};

static struct kunit_suite suite = { .name = "arbel-numbers", .test_cases = cases };
kunit_test_suite(suite);
