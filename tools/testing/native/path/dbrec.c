// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases for the allocator of doorbell records. */
#include "unit.h"

#include <arbel/path/memfree/dbrec.h>

#define PAGES	4

static u64 pages[PAGES][512];
static struct arbel_dbrec_table table;
static int page_error;

static int add_page(struct arbel_dbrec_table *to, u32 number)
{
	to->page[number] = (struct arbel_dbrec *)pages[number];
	return page_error;
}

/* Returns the index, or an error. */
static int take(enum arbel_dbrec_type type)
{
	struct arbel_record record;
	int err = arbel_dbrec_alloc(&table, type, &record, add_page);

	if (err)
		return err;
	assert_true((void *)record.rec == &pages[record.index / 512][record.index % 512]);
	assert_int_equal(word_at(record.rec, 1), 0);
	arbel_dbrec_init(record.rec, type, 1);
	return record.index;
}

static void start_over(void)
{
	memset(pages, 0, sizeof(pages));
	table = (struct arbel_dbrec_table){ .pages = PAGES };
}

static void each_group_fills_from_its_end_and_a_page_stays_between(void **state)
{
	start_over();
	for (int i = 0; i < 512; i++)
		assert_int_equal(take(i % 2 ? ARBEL_DBREC_RQ : ARBEL_DBREC_CQ_CI), 2047 - i);
	for (int i = 0; i < 1024; i++)
		assert_int_equal(take(i % 2 ? ARBEL_DBREC_SQ : ARBEL_DBREC_CQ_ARM), i);
	assert_int_equal(take(ARBEL_DBREC_SQ), -ENOMEM);
	assert_int_equal(take(ARBEL_DBREC_SRQ), -ENOMEM);

	arbel_dbrec_free(&table, 600);
	arbel_dbrec_free(&table, 33);
	arbel_dbrec_free(&table, 2000);
	arbel_dbrec_free(&table, 1536);
	assert_int_equal(take(ARBEL_DBREC_SQ), 33);
	assert_int_equal(take(ARBEL_DBREC_SQ), 600);
	assert_int_equal(take(ARBEL_DBREC_SRQ), 2000);
	assert_int_equal(take(ARBEL_DBREC_SRQ), 1536);
}

static void a_group_shrinks_only_at_its_edge(void **state)
{
	start_over();
	page_error = -EIO;
	assert_int_equal(take(ARBEL_DBREC_SQ), -EIO);
	page_error = 0;
	assert_int_equal(arbel_dbrec_shrink(&table), -ENOENT);
	for (int i = 0; i <= 512; i++)
		assert_int_equal(take(ARBEL_DBREC_SQ), i);
	assert_int_equal(take(ARBEL_DBREC_RQ), 2047);
	for (u32 i = 0; i < 512; i++)
		arbel_dbrec_free(&table, i);
	assert_int_equal(arbel_dbrec_shrink(&table), -ENOENT);
	arbel_dbrec_free(&table, 512);
	arbel_dbrec_free(&table, 2047);
	for (u32 i = 0; i < 4; i++)
		assert_int_equal(arbel_dbrec_shrink(&table), ((int[]){ 3, 1, 0, -ENOENT })[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_group_fills_from_its_end_and_a_page_stays_between),
		cmocka_unit_test(a_group_shrinks_only_at_its_edge),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
