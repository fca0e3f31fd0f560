// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The doorbell records of the kernel's own queues: the shared allocator, and its pages. */
#include "memfree/icm.h"

static_assert(ARBEL_RECORD_PAGES <= ARBEL_DBREC_MAX_PAGES);

static int add_page(struct arbel_dbrec_table *table, u32 number)
{
	struct arbel_memfree *memfree = container_of(table, struct arbel_memfree, records.table);
	struct arbel_buf *page = &memfree->records.page[number];
	struct arbel_hca *hca = &memfree->hca;
	int err;

	err = arbel_buf_alloc(hca, page, ARBEL_PAGE_SIZE);
	if (err)
		return err;
	err = arbel_uar_map_records(hca, hca->uar_index, number, arbel_buf_dma(page, 0));
	if (err)
		arbel_buf_free(hca, page);
	else
		table->page[number] = arbel_buf_cpu(page, 0);
	return err;
}

/* The record is zero, which marks it free, until the caller labels it. */
int arbel_record_alloc(struct arbel_hca *hca, struct arbel_record *record,
		       enum arbel_dbrec_type type)
{
	struct arbel_records *records = &to_memfree(hca)->records;
	int err;

	mutex_lock(&records->lock);
	err = arbel_dbrec_alloc(&records->table, type, record, add_page);
	mutex_unlock(&records->lock);
	return err;
}

void arbel_record_free(struct arbel_hca *hca, struct arbel_record *record)
{
	struct arbel_records *records = &to_memfree(hca)->records;
	int number;

	mutex_lock(&records->lock);
	arbel_dbrec_free(&records->table, record->index);
	while ((number = arbel_dbrec_shrink(&records->table)) >= 0)
		arbel_uar_unmap_records(hca, hca->uar_index, number, arbel_buf_release,
					&records->page[number], sizeof(*records->page));
	mutex_unlock(&records->lock);
}

int arbel_records_init(struct arbel_hca *hca)
{
	mutex_init(&to_memfree(hca)->records.lock);
	to_memfree(hca)->records.table.pages = ARBEL_RECORD_PAGES;
	return 0;
}
