// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The sizes and places of the card's tables. */
#include "hca/tables.c"
#include "memfree/profile.c"
#include "fake.h"

/* QUERY_DEV_LIM's words, with the limits that a real Sinai has been seen to report. */
static const u32 sinai_limits[64] = {
	[0x10 / 4] = 0x0e0e0a18, [0x14 / 4] = 0x600a0000, [0x18 / 4] = 0x00110718,
	[0x1c / 4] = 0x11180006, [0x20 / 4] = 0x40000420, [0x48 / 4] = 0x1003000c,
	[0x80 / 4] = 0x01000100, [0x84 / 4] = 0x00200020, [0x88 / 4] = 0x00400040,
	[0x8c / 4] = 0x00200020, [0x90 / 4] = 0x00080040,
	[0xa0 / 4] = 0x0000007f, [0xa4 / 4] = 0xc0000000,
};

static struct arbel_hca *sinai(struct kunit *test)
{
	struct fake_card *card = test->priv;

	cpu_to_be32_array(card->hca.fw.lim.word, sinai_limits, ARRAY_SIZE(sinai_limits));
	card->hca.caps.flags = ARBEL_CAP_SRQ;
	return &card->hca;
}

static const struct ram_case {
	const char *name;
	u64 ram;
	u32 qps, regions;
	u64 registrable;
} ram_cases[] = {
	{ "mthca's sizes", 0, 1 << 16, 1 << 17, SZ_32G },
	{ "512 MiB", SZ_512M, 1 << 16, 1 << 17, SZ_32G },
	{ "16 GiB", SZ_16G, 1 << 16, 1 << 17, 2 * SZ_32G },
	{ "48 GiB", 3 * SZ_16G, 1 << 17, 1 << 18, 8 * SZ_32G },
	{ "64 TiB", SZ_64T, 1 << 20, 1 << 21, 2 * SZ_1T },
};

KUNIT_ARRAY_PARAM_DESC(ram, ram_cases, name);

static void tables_grow_with_memory_and_never_overlap(struct kunit *test)
{
	const struct ram_case *want = test->param_value;
	struct arbel_hca *hca = sinai(test);
	struct arbel_table *table = hca->tables;

	KUNIT_ASSERT_EQ(test, arbel_profile_plan(hca, want->ram, SZ_8M), 0);
	KUNIT_EXPECT_EQ(test, table[ARBEL_TABLE_QPC].entries, want->qps);
	KUNIT_EXPECT_EQ(test, table[ARBEL_TABLE_MPT].entries, want->regions);
	KUNIT_EXPECT_GE(test, (u64)table[ARBEL_TABLE_MTT].entries * PAGE_SIZE, want->registrable);
	KUNIT_EXPECT_EQ(test, table[ARBEL_TABLE_SRQC].entries, 1024);
	KUNIT_EXPECT_EQ(test, hca->special_qpn, 1024);
	KUNIT_EXPECT_LE(test, table[ARBEL_TABLE_RDB].base + table[ARBEL_TABLE_RDB].bytes, SZ_4G);
	KUNIT_EXPECT_EQ(test, !!hca->card->trial.suspects, want->ram > SZ_8G);

	for (int i = 0; i < ARBEL_NUM_TABLES; i++) {
		KUNIT_EXPECT_TRUE(test, IS_ALIGNED(table[i].base, table[i].bytes));
		KUNIT_EXPECT_LE(test, table[i].base + table[i].bytes, to_memfree(hca)->icm.bytes);
		for (int j = 0; j < i; j++)
			KUNIT_EXPECT_TRUE(test, table[i].base >= table[j].base + table[j].bytes ||
					  table[j].base >= table[i].base + table[i].bytes);
	}
}

static const struct nonsense_case {
	const char *name;
	u32 offset, word;
} nonsense_cases[] = {
	{ "more UARs than the BAR holds", 0x48, 0x103f000c },
	{ "a QP context of no bytes", 0x80, 0 },
	{ "a CQ context of 96 bytes", 0x88, 0x00400060 },
	{ "an MPT entry smaller than its layout", 0x90, 0x00080020 },
};

KUNIT_ARRAY_PARAM_DESC(nonsense, nonsense_cases, name);

static void nonsense_is_refused(struct kunit *test)
{
	const struct nonsense_case *bad = test->param_value;
	struct arbel_hca *hca = sinai(test);

	hca->fw.lim.word[bad->offset / 4] = cpu_to_be32(bad->word);
	KUNIT_EXPECT_EQ(test, arbel_profile_plan(hca, SZ_4G, SZ_8M), -ENODEV);
}

static void a_limit_that_mthca_ignores_may_be_nonsense(struct kunit *test)
{
	struct arbel_hca *hca = sinai(test);

	/* 512 QPs, of which 1,024 are reserved. */
	hca->fw.lim.word[0x10 / 4] = cpu_to_be32(0x0e0e0a09);
	KUNIT_ASSERT_EQ(test, arbel_profile_plan(hca, SZ_1T, SZ_8M), 0);
	KUNIT_EXPECT_EQ(test, hca->tables[ARBEL_TABLE_QPC].entries, 1 << 16);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_limit_that_mthca_ignores_may_be_nonsense),
	KUNIT_CASE_PARAM(tables_grow_with_memory_and_never_overlap, ram_gen_params),
	KUNIT_CASE_PARAM(nonsense_is_refused, nonsense_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "arbel-profile",
	.init = fake_card_init,
	.test_cases = cases,
};

kunit_test_suite(suite);
