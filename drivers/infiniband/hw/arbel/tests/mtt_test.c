// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The allocator of translation entries. */
#include "hca/mtt.c"
#include "fake.h"

static int init(struct kunit *test)
{
	int err = fake_card_init(test);
	struct fake_card *card = test->priv;

	if (err)
		return err;
	card->hca.tables[ARBEL_TABLE_MTT].base = 0x4000000;
	card->hca.tables[ARBEL_TABLE_MTT].entries = 1024;
	card->hca.tables[ARBEL_TABLE_MTT].reserved = 12;
	return arbel_mtt_init(&card->hca);
}

static void clean_up(struct kunit *test)
{
	struct fake_card *card = test->priv;

	arbel_mtt_cleanup(&card->hca);
}

static struct arbel_mtt take(struct kunit *test, u32 count)
{
	struct fake_card *card = test->priv;
	struct arbel_mtt mtt;

	KUNIT_ASSERT_EQ(test, arbel_mtt_alloc(&card->hca, &mtt, count), 0);
	return mtt;
}

static void runs_are_aligned_and_fill_gaps(struct kunit *test)
{
	struct fake_card *card = test->priv;
	struct arbel_mtt first = take(test, 1);

	KUNIT_EXPECT_EQ(test, first.first, 16);
	KUNIT_EXPECT_EQ(test, arbel_mtt_address(&card->hca, &first), 0x4000080);
	KUNIT_EXPECT_EQ(test, take(test, 33).first, 64);
	KUNIT_EXPECT_EQ(test, take(test, 9).first, 32);
	KUNIT_EXPECT_EQ(test, take(test, 8).first, 24);
	KUNIT_EXPECT_EQ(test, take(test, 8).first, 48);
	KUNIT_EXPECT_EQ(test, card->backed_entries, 1 + 33 + 9 + 8 + 8);
}

static void freed_neighbours_make_one_run(struct kunit *test)
{
	struct arbel_mtt low = take(test, 256), middle = take(test, 256), high = take(test, 256);
	struct fake_card *card = test->priv;
	struct arbel_mtt big;

	KUNIT_EXPECT_EQ(test, low.first, 256);
	arbel_mtt_free(&card->hca, &high);
	KUNIT_EXPECT_EQ(test, arbel_mtt_alloc(&card->hca, &big, 512), -ENOMEM);
	arbel_mtt_free(&card->hca, &middle);
	KUNIT_EXPECT_EQ(test, take(test, 512).first, 512);
}

static void refusals_cost_nothing(struct kunit *test)
{
	struct fake_card *card = test->priv;
	struct arbel_mtt mtt;

	KUNIT_EXPECT_EQ(test, arbel_mtt_alloc(&card->hca, &mtt, U32_MAX), -ENOMEM);
	KUNIT_EXPECT_EQ(test, arbel_mtt_alloc(&card->hca, &mtt, 513), -ENOMEM);
	card->map_error = -EIO;
	KUNIT_EXPECT_EQ(test, arbel_mtt_alloc(&card->hca, &mtt, 512), -EIO);
	card->map_error = 0;
	KUNIT_EXPECT_EQ(test, take(test, 0).count, 0);
	KUNIT_EXPECT_EQ(test, card->backed_entries, 0);
	KUNIT_EXPECT_EQ(test, take(test, 512).first, 512);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(runs_are_aligned_and_fill_gaps),
	KUNIT_CASE(freed_neighbours_make_one_run),
	KUNIT_CASE(refusals_cost_nothing),
	{}
};

static struct kunit_suite suite = {
	.name = "arbel-translations",
	.init = init,
	.exit = clean_up,
	.test_cases = cases,
};

kunit_test_suite(suite);
