// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The allocator of the kernel's doorbell records. */
#include "memfree/dbrec.c"
#include "fake.h"

static int init(struct kunit *test)
{
	int err = fake_card_init(test);

	if (!err)
		arbel_records_init(&((struct fake_card *)test->priv)->hca);
	return err;
}

static void check_all_given_back(struct kunit *test)
{
	struct fake_card *card = test->priv;

	KUNIT_EXPECT_EQ(test, card->record_pages, 0);
	KUNIT_EXPECT_EQ(test, card->buffers, 0);
}

static struct arbel_record *take(struct kunit *test, u32 count, enum arbel_dbrec_type type)
{
	struct arbel_record *records = kunit_kcalloc(test, count, sizeof(*records), GFP_KERNEL);
	struct fake_card *card = test->priv;
	int err = 0;

	KUNIT_ASSERT_NOT_NULL(test, records);
	for (u32 i = 0; i < count && !err; i++)
		err = arbel_record_alloc(&card->hca, &records[i], type);
	KUNIT_ASSERT_EQ(test, err, 0);
	return records;
}

static void give(struct kunit *test, struct arbel_record *records, u32 count)
{
	struct fake_card *card = test->priv;

	for (u32 i = 0; i < count; i++)
		arbel_record_free(&card->hca, &records[i]);
}

static const struct group_case {
	const char *name;
	enum arbel_dbrec_type type;
	u32 first, second;
	u64 pages;
} group_cases[] = {
	{ "arm", ARBEL_DBREC_CQ_ARM, 0, 1, 1 },
	{ "send", ARBEL_DBREC_SQ, 0, 1, 1 },
	{ "consumer", ARBEL_DBREC_CQ_CI, 32767, 32766, BIT_ULL(63) },
	{ "receive", ARBEL_DBREC_RQ, 32767, 32766, BIT_ULL(63) },
	{ "srq", ARBEL_DBREC_SRQ, 32767, 32766, BIT_ULL(63) },
};

KUNIT_ARRAY_PARAM_DESC(group, group_cases, name);

static void each_type_grows_from_its_end(struct kunit *test)
{
	const struct group_case *want = test->param_value;
	struct arbel_record *records = take(test, 2, want->type);
	struct fake_card *card = test->priv;

	KUNIT_EXPECT_EQ(test, records[0].index, want->first);
	KUNIT_EXPECT_EQ(test, records[1].index, want->second);
	KUNIT_EXPECT_EQ(test, records[1].rec - records[0].rec, (int)(want->second - want->first));
	KUNIT_EXPECT_EQ(test, card->record_pages, want->pages);
	give(test, records, 2);
}

static void a_freed_record_comes_back_unlabelled(struct kunit *test)
{
	struct arbel_record *records = take(test, 2, ARBEL_DBREC_SQ), *again;

	arbel_dbrec_init(records[0].rec, ARBEL_DBREC_SQ, 0x123456);
	KUNIT_EXPECT_MEMEQ(test, records[0].rec, "\0\0\0\0\x12\x34\x56\x60", 8);
	give(test, records, 1);
	again = take(test, 1, ARBEL_DBREC_CQ_ARM);
	KUNIT_EXPECT_PTR_EQ(test, again->rec, records[0].rec);
	KUNIT_EXPECT_MEMEQ(test, again->rec, "\0\0\0\0\0\0\0\0", 8);
	give(test, again, 1);
	give(test, records + 1, 1);
}

static void a_group_never_has_a_hole(struct kunit *test)
{
	struct arbel_record *records = take(test, 1025, ARBEL_DBREC_SQ);
	struct fake_card *card = test->priv;

	give(test, records + 512, 512);
	KUNIT_EXPECT_EQ(test, card->record_pages, 0x7);
	give(test, records + 1024, 1);
	KUNIT_EXPECT_EQ(test, card->record_pages, 0x1);
	give(test, records, 512);
}

static void a_page_separates_the_groups(struct kunit *test)
{
	struct arbel_record *high = take(test, 1, ARBEL_DBREC_RQ), spare;
	struct arbel_record *low = take(test, 62 * 512, ARBEL_DBREC_SQ);
	struct fake_card *card = test->priv;

	KUNIT_EXPECT_EQ(test, arbel_record_alloc(&card->hca, &spare, ARBEL_DBREC_SQ), -ENOMEM);
	give(test, high, 1);
	high = take(test, 1, ARBEL_DBREC_SQ);
	KUNIT_EXPECT_EQ(test, high->index, 62 * 512);
	KUNIT_EXPECT_EQ(test, arbel_record_alloc(&card->hca, &spare, ARBEL_DBREC_RQ), -ENOMEM);
	give(test, high, 1);
	give(test, low, 62 * 512);
}

static void a_failed_mapping_costs_nothing(struct kunit *test)
{
	struct fake_card *card = test->priv;
	struct arbel_record record;

	card->map_error = -EIO;
	KUNIT_EXPECT_EQ(test, arbel_record_alloc(&card->hca, &record, ARBEL_DBREC_SQ), -EIO);
	card->map_error = 0;
	KUNIT_ASSERT_EQ(test, arbel_record_alloc(&card->hca, &record, ARBEL_DBREC_SQ), 0);
	KUNIT_EXPECT_EQ(test, record.index, 0);
	give(test, &record, 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(each_type_grows_from_its_end, group_gen_params),
	KUNIT_CASE(a_freed_record_comes_back_unlabelled),
	KUNIT_CASE(a_group_never_has_a_hole),
	KUNIT_CASE_SLOW(a_page_separates_the_groups),
	KUNIT_CASE(a_failed_mapping_costs_nothing),
	{}
};

static struct kunit_suite suite = {
	.name = "arbel-records",
	.init = init,
	.exit = check_all_given_back,
	.test_cases = cases,
};

kunit_test_suite(suite);
