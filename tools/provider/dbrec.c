// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Hands out doorbell records from a context's pages, each group from its own end. */
#include <sys/mman.h>

#include "provider.h"

#define NONE UINT32_MAX

int arbel_records_init(struct arbel_records *records, u32 bytes)
{
	u32 pages = bytes / ARBEL_DBREC_PAGE_SIZE;

	*records = (struct arbel_records){
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.page = calloc(pages, sizeof(*records->page)),
		.first_free = { NONE, NONE },
		.next_free = calloc(pages, ARBEL_DBRECS_PER_PAGE * sizeof(u32)),
	};
	if (!records->page || !records->next_free)
		return ENOMEM;
	records->pages = pages;
	return 0;
}

void arbel_records_cleanup(struct arbel_records *records)
{
	for (u32 i = 0; i < records->pages; i++)
		if (records->page[i])
			munmap(records->page[i], ARBEL_DBREC_PAGE_SIZE);
	free(records->page);
	free(records->next_free);
}

static void push(struct arbel_records *records, bool up, u32 index)
{
	records->next_free[index] = records->first_free[up];
	records->first_free[up] = index;
}

static int add_page(struct arbel_records *records, bool up)
{
	u32 used = records->pages_used[up];
	u32 page = up ? used : records->pages - 1 - used;

	/* As in mthca, an unused page stays between the groups: the card may look for it. */
	if (used + records->pages_used[!up] + 1 >= records->pages)
		return ENOMEM;
	records->page[page] = arbel_map_pages(ARBEL_DBREC_PAGE_SIZE);
	if (!records->page[page])
		return ENOMEM;
	records->pages_used[up]++;
	/* The record pushed last is used first. */
	for (u32 i = 0; i < ARBEL_DBRECS_PER_PAGE; i++)
		push(records, up,
		     page * ARBEL_DBRECS_PER_PAGE + (up ? ARBEL_DBRECS_PER_PAGE - 1 - i : i));
	return 0;
}

int arbel_record_alloc(struct arbel_records *records, enum arbel_dbrec_type type,
		       struct arbel_record *record)
{
	bool up = arbel_dbrec_grows_up(type);
	int err = 0;

	pthread_mutex_lock(&records->mutex);
	if (records->first_free[up] == NONE)
		err = add_page(records, up);
	if (!err) {
		u32 index = records->first_free[up];

		records->first_free[up] = records->next_free[index];
		record->index = index;
		record->rec = records->page[index / ARBEL_DBRECS_PER_PAGE] +
			      index % ARBEL_DBRECS_PER_PAGE;
	}
	pthread_mutex_unlock(&records->mutex);
	return err;
}

void arbel_record_free(struct arbel_records *records, struct arbel_record *record)
{
	if (!record->rec)
		return;
	arbel_dbrec_init(record->rec, ARBEL_DBREC_FREE, 0);
	pthread_mutex_lock(&records->mutex);
	push(records, record->index / ARBEL_DBRECS_PER_PAGE < records->pages_used[true],
	     record->index);
	pthread_mutex_unlock(&records->mutex);
}

/* The address that the kernel wants with the index. */
u64 arbel_record_page(const struct arbel_record *record)
{
	return (uintptr_t)(record->rec - record->index % ARBEL_DBRECS_PER_PAGE);
}
