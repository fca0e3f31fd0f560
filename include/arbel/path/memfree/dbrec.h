/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Handing out the doorbell records of one UAR. Those that repeat a doorbell fill its context from
 * the bottom, and the others from the top. The firmware is thought to scan the low group for
 * doorbells that it has dropped. So neither group ever has an unmapped page inside it, and as under
 * mthca an unused page always separates them.
 *
 * The caller serialises all calls on one table.
 */
#ifndef ARBEL_PATH_MEMFREE_DBREC_H
#define ARBEL_PATH_MEMFREE_DBREC_H

#include <arbel/hw/memfree/doorbell.h>

#define ARBEL_DBREC_MAX_PAGES	64

/**
 * struct arbel_record - a doorbell record that is in use
 * @index: its place in the UAR's context, by which the card knows it
 * @rec: its memory
 */
struct arbel_record {
	u32 index;
	struct arbel_dbrec *rec;
};

/**
 * struct arbel_dbrec_table - the records of a UAR; zero it, and set @pages
 * @pages: the length of the UAR's context, up to %ARBEL_DBREC_MAX_PAGES
 * @group_pages: the pages that each group has, by arbel_dbrec_grows_up()
 * @page: the memory of each page
 * @count: the records in use on each page
 * @used: a bit for each of those, counted from its group's end of the page
 */
struct arbel_dbrec_table {
	u32 pages, group_pages[2];
	struct arbel_dbrec *page[ARBEL_DBREC_MAX_PAGES];
	u16 count[ARBEL_DBREC_MAX_PAGES];
	u32 used[ARBEL_DBREC_MAX_PAGES][ARBEL_DBRECS_PER_PAGE / 32];
};

/* Turns a place among @count, counted from a group's end, into one counted from 0, or back. */
static inline u32 arbel_dbrec_mirror(bool up, u32 place, u32 count)
{
	return up ? place : count - 1 - place;
}

/**
 * arbel_dbrec_alloc() - take the free record that is nearest to its group's end
 * @table: the table
 * @type: chooses the group. The record is zero, which marks it free, until the caller labels it
 * @record: the result
 * @add_page: sets the table's @page of that number to zeroed memory, or returns a negative errno
 *
 * Return: 0, -ENOMEM if the context is full, or the error of @add_page.
 */
static inline int arbel_dbrec_alloc(struct arbel_dbrec_table *table, enum arbel_dbrec_type type,
				    struct arbel_record *record,
				    int (*add_page)(struct arbel_dbrec_table *table, u32 number))
{
	bool up = arbel_dbrec_grows_up(type);
	u32 nth = 0, word = 0, page, place;

	while (table->count[arbel_dbrec_mirror(up, nth, table->pages)] == ARBEL_DBRECS_PER_PAGE)
		nth++;
	page = arbel_dbrec_mirror(up, nth, table->pages);
	if (nth == table->group_pages[up]) {
		int err = nth + table->group_pages[!up] + 1 < table->pages ?
			  add_page(table, page) : -ENOMEM;

		if (err)
			return err;
		table->group_pages[up]++;
	}

	while (!~table->used[page][word])
		word++;
	place = word * 32 + __builtin_ctz(~table->used[page][word]);
	table->used[page][word] |= 1U << place % 32;
	table->count[page]++;
	place = arbel_dbrec_mirror(up, place, ARBEL_DBRECS_PER_PAGE);
	record->index = page * ARBEL_DBRECS_PER_PAGE + place;
	record->rec = table->page[page] + place;
	return 0;
}

/**
 * arbel_dbrec_free() - give a record back, and mark it free for the card
 * @table: the table
 * @index: the record's
 */
static inline void arbel_dbrec_free(struct arbel_dbrec_table *table, u32 index)
{
	u32 page = index / ARBEL_DBRECS_PER_PAGE, place = index % ARBEL_DBRECS_PER_PAGE;

	arbel_dbrec_init(table->page[page] + place, ARBEL_DBREC_FREE, 0);
	place = arbel_dbrec_mirror(page < table->group_pages[true], place, ARBEL_DBRECS_PER_PAGE);
	table->used[page][place / 32] &= ~(1U << place % 32);
	table->count[page]--;
}

/**
 * arbel_dbrec_shrink() - take an empty page off the inner edge of a group
 * @table: the table
 *
 * Return: the number of the page, which the caller may now free, or -ENOENT.
 */
static inline int arbel_dbrec_shrink(struct arbel_dbrec_table *table)
{
	for (int up = 0; up < 2; up++) {
		u32 page = arbel_dbrec_mirror(up, table->group_pages[up] - 1, table->pages);

		if (table->group_pages[up] && !table->count[page]) {
			table->group_pages[up]--;
			return page;
		}
	}
	return -ENOENT;
}

#endif
