// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Regions, windows, large pages, and the cache that keeps a stale key alive. */
#include "fixture.h"
#include "memory/mem.h"
#include "memory/mr.h"

#define START	0x7f0000000123ULL
#define LEN	(2 * HOST_PAGE)
#define READS	(MEM_LOCAL_READ | MEM_REMOTE_READ)

static u8 *memory;

static u32 region(unsigned int rights)
{
	memory = (u8 *)host_alloc(host, 4 * HOST_PAGE) + START % HOST_PAGE;
	for (u32 i = 0; i < LEN; i++)
		memory[i] = i % 251 + 1;
	return host_region(host, memory, START, LEN, HOST_PD, rights);
}

/* The byte at @addr as a peer would read it, or -1. */
static int peek(u32 key, u64 addr)
{
	u8 byte;

	return mem_read(host->card, key, HOST_PD, MEM_REMOTE_READ, addr, &byte, 1) ? byte : -1;
}

static u8 *mpt_of(u32 key)
{
	return host->icm + HOST_ICM_MPTS + 64 * host_mpt_index(host, key);
}

static u8 *mtts_of(u32 key)
{
	return host->icm + get64(mpt_of(key), 0x2c);
}

static unsigned int deregister(u32 key)
{
	return host_command(host, CMD_HW2SW_MPT, 1, host_mpt_index(host, key));
}

static void key_pd_right_and_bounds_are_exact(void **state)
{
	u32 key = region(READS);
	u8 copy[LEN];

	assert_true(mem_read(host->card, key, HOST_PD, MEM_LOCAL_READ, START, copy, LEN));
	assert_memory_equal(copy, memory, LEN);
	assert_int_equal(peek(key, START - 1), -1);
	assert_int_equal(peek(key, START + LEN), -1);
	assert_int_equal(peek(key ^ 1, START), -1);
	assert_int_equal(peek(key ^ 0x100000, START), -1);
	assert_int_equal(peek(0x100, 0), -1);
	assert_false(mem_check(host->card, key, HOST_PD + 1, MEM_LOCAL_READ, START, 1));
	assert_false(mem_check(host->card, key, HOST_PD, MEM_REMOTE_WRITE, START, 1));
	assert_false(mem_check(host->card, key, HOST_PD, MEM_LOCAL_READ, START + 1, ~0ULL));
	assert_int_equal(host_figure(host, "stats", "mtts"), 3);
	assert_int_equal(deregister(key), 0);
	assert_int_equal(peek(key, START), -1);
	assert_int_equal(host_figure(host, "stats", "mtts"), 0);
}

static void large_pages_need_aligned_translations(void **state)
{
	const u64 size = 2 << 20;
	u8 *pages = host_alloc(host, 2 * size);
	u32 key = host_describe_region(host, pages, size - 1, 2 * HOST_PAGE, HOST_PD, READS);

	put32(host->inbox, 0x04, 9);
	assert_int_equal(host_command(host, CMD_SW2HW_MPT, 0, host_mpt_index(host, key)), 0);
	put64(mtts_of(key), 0, host_address(host, pages + size) | 1);
	pages[2 * size - 1] = 11;
	pages[5000] = 22;
	assert_int_equal(peek(key, size - 1), 11);
	assert_int_equal(peek(key, size + 5000), -1);
	assert_true(took(RULE_mtt_entry));
	put64(mtts_of(key), 8, host_address(host, pages) | 1);
	assert_int_equal(peek(key, size + 5000), 22);
	assert_int_equal(host_figure(host, "stats", "mtts"), 2);
}

static void a_host_edit_revokes_nothing_before_sync_tpt(void **state)
{
	u32 old = region(READS), new = old + 1;
	u8 *other = host_alloc(host, HOST_PAGE);

	assert_int_equal(peek(old, START), 1);
	mpt_of(old)[0] = 0xf0;
	assert_int_equal(peek(old, START), 1);

	other[START % HOST_PAGE] = 99;
	put64(mtts_of(old), 0, host_address(host, other) | 1);
	mpt_of(old)[8]++;
	assert_int_equal(peek(new, START), -1);
	mpt_of(old)[0] = 0;
	assert_int_equal(peek(new, START), 99);
	assert_int_equal(peek(old, START), 1);

	assert_int_equal(host_command(host, CMD_SYNC_TPT, 0, 0), 0);
	assert_int_equal(peek(old, START), -1);
	assert_int_equal(peek(new, START), 99);

	assert_true(host_control(host, "set tpt_cache off"));
	mpt_of(old)[0] = 0xf0;
	assert_int_equal(peek(new, START), -1);
}

/* One table entry, rewritten again and again, stands for 256 keys of 64 KiB each. */
static void the_cache_is_bounded_whatever_the_host_writes(void **state)
{
	u32 stale = region(READS);

	assert_int_equal(peek(stale, START), 1);
	mpt_of(stale)[0] = 0xf0;
	for (int entry = 0; entry < 4; entry++) {
		u32 key = region(READS);

		put64(mpt_of(key), 0x18, 4096 * HOST_PAGE);
		for (u32 tag = 0; tag < 256; tag++) {
			mpt_of(key)[8] = tag;
			assert_int_equal(peek((key & ~0xff) | tag, START), 1);
		}
		assert_int_equal(peek(stale, START), entry < 3 ? 1 : -1);
	}
}

static void translations_can_be_written_by_command(void **state)
{
	put64(host->inbox, 0, HOST_ICM_MTTS + 0x800);
	put64(host->inbox, 16, 0x12345001);
	assert_int_equal(host_command(host, CMD_WRITE_MTT, 0, 2), 0);
	assert_int_equal(host_command_with(host, CMD_READ_MTT, 0, 2, HOST_ICM_MTTS + 0x800), 0);
	assert_int_equal(get64(host->outbox, 0), 0x12345001);
	put64(host->inbox, 0, HOST_ICM_EQPS - 8);
	assert_int_equal(host_command(host, CMD_WRITE_MTT, 0, 2), STATUS_BAD_SEGMENT);
	assert_true(took(RULE_mpt_entry));
}

static void a_window_narrows_and_holds_its_region(void **state)
{
	u32 key = region(MEM_LOCAL_READ | MEM_BIND), window = host_window(host, HOST_PD);
	struct card *card = host->card;

	assert_int_equal(peek(window, 0), -1);
	assert_true(mw_bind(card, HOST_PD, window + 1, key, START + 5000, 10, MEM_REMOTE_READ));
	assert_int_equal(peek(window + 1, START + 5000), memory[5000]);
	assert_int_equal(peek(window + 1, START + 5010), -1);
	assert_int_equal(peek(key, START + 5000), -1);
	assert_false(mem_check(card, window + 1, HOST_PD, MEM_LOCAL_READ, START + 5000, 1));

	assert_true(mw_bind(card, HOST_PD, window + 2, key, START, 10, MEM_REMOTE_READ));
	assert_int_equal(peek(window + 1, START + 5000), -1);
	assert_int_equal(host_command(host, CMD_QUERY_MPT, 0, host_mpt_index(host, key)), 0);
	assert_int_equal(get32(host->outbox, 0x24), 1);
	assert_int_equal(deregister(key), STATUS_HAS_WINDOWS);

	assert_true(mw_bind(card, HOST_PD, window + 3, 0, 0, 0, 0));
	assert_int_equal(peek(window + 2, START), -1);
	assert_true(mw_bind(card, HOST_PD, window + 4, key, START, 10, MEM_REMOTE_READ));
	assert_int_equal(deregister(window), 0);
	assert_int_equal(deregister(key), 0);
}

static void a_bind_gives_no_more_than_the_region_has(void **state)
{
	u32 key = region(MEM_BIND), closed = region(READS), window = host_window(host, HOST_PD);
	u32 foreign = host_window(host, HOST_PD + 1);
	struct card *card = host->card;

	assert_false(mw_bind(card, HOST_PD, window, closed, START, 1, MEM_REMOTE_READ));
	assert_false(mw_bind(card, HOST_PD, window, key, START, 1, MEM_REMOTE_WRITE));
	assert_false(mw_bind(card, HOST_PD, window, key, START, LEN + 1, MEM_REMOTE_READ));
	assert_false(mw_bind(card, HOST_PD, foreign, key, START, 1, MEM_REMOTE_READ));
	assert_false(mw_bind(card, HOST_PD + 1, foreign, key, START, 1, MEM_REMOTE_READ));
	assert_false(mw_bind(card, HOST_PD, closed, key, START, 1, MEM_REMOTE_READ));
	assert_true(mw_bind(card, HOST_PD, window, key, START, LEN, MEM_REMOTE_READ));
}

static void ownership_is_checked(void **state)
{
	u32 key = region(READS);

	assert_int_equal(host_command(host, CMD_SW2HW_MPT, 0, host_mpt_index(host, key)),
			 STATUS_BAD_RES_STATE);
	assert_true(took(RULE_ownership));
	assert_int_equal(deregister(key), 0);
	assert_int_equal(deregister(key), STATUS_BAD_RES_STATE);
	assert_true(took(RULE_ownership));
	assert_int_equal(host_command(host, CMD_SW2HW_MPT, 0, 15), STATUS_BAD_RESOURCE);
	assert_true(took(RULE_reserved_entry));
	assert_int_equal(host_command(host, CMD_SW2HW_MPT, 0, 40), STATUS_BAD_PARAM);
	assert_true(took(RULE_mpt_entry));
}

static void tables_stay_under_a_live_region(void **state)
{
	host->next_mtt = 512;
	host->next_mpt = 64;
	region(READS);
	assert_int_equal(host_command_with(host, CMD_UNMAP_ICM, 0, 1, HOST_ICM_MTTS + 0x2000), 0);
	assert_int_equal(host_command_with(host, CMD_UNMAP_ICM, 0, 1, HOST_ICM_MPTS + 0x2000), 0);
	assert_false(took(RULE_icm_in_use));
	assert_int_equal(host_command_with(host, CMD_UNMAP_ICM, 0, 1, HOST_ICM_MTTS + 0x1000), 0);
	assert_true(took(RULE_icm_in_use));
	assert_int_equal(host_command_with(host, CMD_UNMAP_ICM, 0, 1, HOST_ICM_MPTS + 0x1000), 0);
	assert_true(took(RULE_icm_in_use));
}

static void sinai_has_its_key_rule(void **state)
{
	host_boot(host);
	host_describe_tables(host);
	put32(host->inbox, 0x0c, 1);
	assert_int_equal(host_command(host, CMD_INIT_HCA, 0, 0), 0);
	host->next_mpt = 23;
	assert_int_equal(peek(region(READS), START), 1);
	assert_int_equal(peek(region(READS), START), 1);
	put32(host->inbox, 0x00, 1 << 17);
	put32(host->inbox, 0x08, 25);
	assert_int_equal(host_command(host, CMD_SW2HW_MPT, 0, 25), STATUS_BAD_PARAM);
	assert_true(took(RULE_sinai_key));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(key_pd_right_and_bounds_are_exact),
		OPEN_TEST(large_pages_need_aligned_translations),
		OPEN_TEST(a_host_edit_revokes_nothing_before_sync_tpt),
		OPEN_TEST(the_cache_is_bounded_whatever_the_host_writes),
		OPEN_TEST(translations_can_be_written_by_command),
		OPEN_TEST(a_window_narrows_and_holds_its_region),
		OPEN_TEST(a_bind_gives_no_more_than_the_region_has),
		OPEN_TEST(ownership_is_checked),
		OPEN_TEST(tables_stay_under_a_live_region),
		COLD_SINAI_TEST(sinai_has_its_key_rule),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
