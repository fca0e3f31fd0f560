// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sharing out the card's own memory, and writing translations to it. */
#include <kunit/test-bug.h>

#include "tavor/ddr.c"
#include "tavor/profile.c"
#include "tests/fake.h"

#define START		0xfce0000000ULL
#define FIRMWARE	(6 * SZ_1M)

/* QUERY_DEV_LIM's words, with the limits that a real card in Tavor mode has been seen to report. */
static const u32 limits[64] = {
	[0x10 / 4] = 0x10100a18, [0x14 / 4] = 0x600a0000, [0x18 / 4] = 0x00110718,
	[0x1c / 4] = 0x00180006, [0x20 / 4] = 0x40000420, [0x48 / 4] = 0x1003000c,
	[0x80 / 4] = 0x01000100, [0x84 / 4] = 0x00200020, [0x88 / 4] = 0x00400040,
	[0x8c / 4] = 0x00200020,
};

int arbel_fw_query(struct arbel_hca *hca, struct arbel_fw *out)
{
	return -EIO;
}

static struct arbel_hca *card_with(struct kunit *test, u64 ddr_bytes)
{
	struct fake_card *card = test->priv;

	cpu_to_be32_array(card->hca.fw.lim.word, limits, ARRAY_SIZE(limits));
	card->hca.pdev = fake_zeroed(test, sizeof(*card->hca.pdev));
	card->hca.caps.flags = ARBEL_CAP_SRQ;
	to_tavor(&card->hca)->ddr_start = START;
	to_tavor(&card->hca)->ddr_end = START + ddr_bytes - FIRMWARE;
	return &card->hca;
}

static void tables_lie_where_mthca_puts_them(struct kunit *test)
{
	static const u32 kib[ARBEL_NUM_TABLES] = {
		[ARBEL_TABLE_MTT] = 0, [ARBEL_TABLE_QPC] = 65536, [ARBEL_TABLE_RDB] = 81920,
		[ARBEL_TABLE_MPT] = 90112, [ARBEL_TABLE_CQC] = 98304, [ARBEL_TABLE_EQPC] = 102400,
		[ARBEL_TABLE_MGM] = 104448, [ARBEL_TABLE_UDAV] = 106496,
		[ARBEL_TABLE_SCRATCH] = 107520,
		[ARBEL_TABLE_SRQC] = 107520 + (SZ_8M / PAGE_SIZE) * 32 / SZ_1K,
	};
	struct arbel_hca *hca = card_with(test, SZ_128M);
	struct arbel_init init = {};

	if (PAGE_SIZE != SZ_4K)
		kunit_skip(test, "the number of UARs changes the order");
	KUNIT_ASSERT_EQ(test, arbel_ddr_plan(hca, SZ_1T, SZ_8M), 0);
	for (int i = 0; i < ARBEL_NUM_TABLES; i++)
		if (kib[i] || i == ARBEL_TABLE_MTT)
			KUNIT_EXPECT_EQ(test, hca->tables[i].base, START + kib[i] * SZ_1K);
	KUNIT_EXPECT_EQ(test, hca->tables[ARBEL_TABLE_MTT].reserved, 16 * 8);

	/* There are no contexts for reliable datagrams, and the MTT's segments have 64 bytes. */
	arbel_tables_describe(hca, &init);
	KUNIT_EXPECT_MEMEQ(test, (u8 *)&init + 0x40, "\0\0\0\0\0\0\0\0", 8);
	KUNIT_EXPECT_MEMEQ(test, (u8 *)&init + 0x80, "\0\0\0\xfc\xe6\x91\x80\x05", 8);
	KUNIT_EXPECT_MEMEQ(test, (u8 *)&init + 0xf8, "\0\0\0\x11", 4);
}

static const struct size_case {
	const char *name;
	u64 ddr, ram;
	u32 reads, log_qps, log_mtts;
} size_cases[] = {
	{ "256 MiB on a small host", SZ_256M, SZ_4G, 4, 16, 23 },
	{ "256 MiB on a large host", SZ_256M, SZ_1T, 4, 16, 24 },
	{ "256 MiB, as under mthca", SZ_256M, 0, 4, 16, 23 },
	{ "512 MiB on a large host", SZ_512M, SZ_1T, 4, 16, 25 },
	{ "128 MiB and 128 reads", SZ_128M, SZ_1T, 128, 13, 23 },
	{ "64 MiB", SZ_64M, SZ_1T, 4, 16, 21 },
	{ "16 MiB", SZ_16M, SZ_4G, 4, 12, 17 },
};

KUNIT_ARRAY_PARAM_DESC(size, size_cases, name);

static void tables_fit_the_memory(struct kunit *test)
{
	const struct size_case *want = test->param_value;
	struct arbel_hca *hca = card_with(test, want->ddr);
	u64 bytes = 0, end = 0;

	hca->caps.max_responder_depth = want->reads;
	KUNIT_ASSERT_EQ(test, arbel_ddr_plan(hca, want->ram, SZ_8M), 0);
	KUNIT_EXPECT_EQ(test, hca->tables[ARBEL_TABLE_QPC].entries, 1 << want->log_qps);
	KUNIT_EXPECT_EQ(test, hca->tables[ARBEL_TABLE_MTT].entries, 1 << want->log_mtts);
	KUNIT_EXPECT_EQ(test, !!hca->card->trial.suspects, want->log_mtts > 23);

	for (struct arbel_table *table = hca->tables; table < hca->tables + ARBEL_NUM_TABLES;
	     table++) {
		if (!table->bytes)
			continue;
		KUNIT_EXPECT_GE(test, table->base, START);
		KUNIT_EXPECT_TRUE(test, IS_ALIGNED(table->base, table->bytes));
		bytes += table->bytes;
		end = max(end, table->base + table->bytes);
	}
	KUNIT_EXPECT_EQ(test, end, START + bytes);
	KUNIT_EXPECT_LE(test, end, to_tavor(hca)->ddr_end);
}

static void too_little_memory_is_refused(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, arbel_ddr_plan(card_with(test, SZ_8M), SZ_4G, SZ_8M), -ENOSPC);
	KUNIT_EXPECT_EQ(test, arbel_ddr_plan(card_with(test, FIRMWARE), SZ_4G, SZ_8M), -ENOSPC);
	KUNIT_EXPECT_EQ(test, arbel_ddr_plan(card_with(test, SZ_128M), SZ_4G, SZ_4M), -ENODEV);
}

static void firmware_without_srqs_gets_no_table_for_them(struct kunit *test)
{
	struct arbel_hca *hca = card_with(test, SZ_128M);
	struct arbel_init init = {};

	hca->caps.flags = 0;
	hca->fw.lim.word[0x8c / 4] = cpu_to_be32(0x00000020);
	KUNIT_ASSERT_EQ(test, arbel_ddr_plan(hca, SZ_4G, SZ_8M), 0);
	arbel_tables_describe(hca, &init);
	KUNIT_EXPECT_MEMEQ(test, (u8 *)&init + 0x48, "\0\0\0\0\0\0\0\0", 8);
}

#define FIRST_MTT	1024
#define NUM_PAGES	513

/* The page of each entry is its place in the run, and the last of the run is padded. */
static void check_write_mtt(const struct arbel_cmd *cmd)
{
	struct kunit *test = kunit_get_current_test();
	struct fake_card *card = test->priv;
	u32 done = card->backed_entries;
	const __be64 *words = cmd->in;

	KUNIT_EXPECT_EQ(test, (u32)cmd->op, 0x11);
	KUNIT_ASSERT_EQ(test, cmd->in_mod, done ? 4 : 510);
	KUNIT_ASSERT_EQ(test, cmd->in_size, 16 + 8 * cmd->in_mod);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(words[0]), START + 8 * (FIRST_MTT + done));
	KUNIT_EXPECT_EQ(test, be64_to_cpu(words[1]), 0);
	for (u32 i = 0; i < cmd->in_mod; i++, done++)
		KUNIT_EXPECT_EQ(test, be64_to_cpu(words[2 + i]),
				done < NUM_PAGES ? done << 12 | 1 : 0);
	card->backed_entries = done;
}

static void hidden_memory_takes_translations_by_command(struct kunit *test)
{
	dma_addr_t *pages = fake_zeroed(test, NUM_PAGES * sizeof(*pages));
	struct arbel_hca *hca = card_with(test, SZ_128M);
	struct fake_card *card = test->priv;

	for (u32 i = 0; i < NUM_PAGES; i++)
		pages[i] = i << 12;
	hca->tables[ARBEL_TABLE_MTT].base = START;
	card->on_cmd = check_write_mtt;
	KUNIT_EXPECT_EQ(test, arbel_ddr_write_mtts(hca, FIRST_MTT, pages, NUM_PAGES), 0);
	KUNIT_EXPECT_EQ(test, card->backed_entries, 514);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(tables_lie_where_mthca_puts_them),
	KUNIT_CASE_PARAM(tables_fit_the_memory, size_gen_params),
	KUNIT_CASE(too_little_memory_is_refused),
	KUNIT_CASE(firmware_without_srqs_gets_no_table_for_them),
	KUNIT_CASE(hidden_memory_takes_translations_by_command),
	{}
};

static struct kunit_suite suite = {
	.name = "arbel-ddr",
	.init = fake_card_init,
	.test_cases = cases,
};

kunit_test_suite(suite);
