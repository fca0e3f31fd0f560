// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The doorbell records of the kernel's own queues. Those that repeat a doorbell fill the UAR's
 * context from the bottom and the others from the top. The firmware is thought to scan the low
 * group for doorbells that it has dropped, so neither group ever has an unmapped page inside it.
 * An unused page always separates them, as under mthca.
 */
#include "hca.h"
#include "uar.h"

#define PER_PAGE	ARBEL_DBRECS_PER_PAGE
#define NUM_RECORDS	(ARBEL_RECORD_PAGES * PER_PAGE)

/* Turns a place in a group into an index in the context, or back. */
static u32 mirror(struct arbel_hca *hca, const struct arbel_record_group *group, u32 n)
{
	return group == &hca->records.low ? n : NUM_RECORDS - 1 - n;
}

static u32 context_page(struct arbel_hca *hca, const struct arbel_record_group *group, u32 page)
{
	return mirror(hca, group, page * PER_PAGE) / PER_PAGE;
}

static int grow(struct arbel_hca *hca, struct arbel_record_group *group)
{
	struct arbel_buf *page = &group->page[group->num_pages];
	int err;

	err = arbel_buf_alloc(hca, page, ARBEL_PAGE_SIZE);
	if (err)
		return err;
	err = arbel_uar_map_records(hca, hca->uar_index, context_page(hca, group, group->num_pages),
				    arbel_buf_dma(page, 0));
	if (err)
		arbel_buf_free(hca, page);
	else
		group->num_pages++;
	return err;
}

static void shrink(struct arbel_hca *hca, struct arbel_record_group *group)
{
	while (group->num_pages && !group->used[group->num_pages - 1]) {
		group->num_pages--;
		arbel_uar_unmap_records(hca, hca->uar_index,
					context_page(hca, group, group->num_pages), arbel_buf_release,
					&group->page[group->num_pages], sizeof(*group->page));
	}
}

static int take_place(struct arbel_hca *hca, struct arbel_record_group *group)
{
	u32 free_pages = ARBEL_RECORD_PAGES - 1 - hca->records.low.num_pages -
			 hca->records.high.num_pages;
	u32 room = (group->num_pages + free_pages) * PER_PAGE;
	int place, err;

	place = room ? ida_alloc_max(&group->places, room - 1, GFP_KERNEL) : -ENOSPC;
	if (place < 0)
		return -ENOMEM;
	err = place / PER_PAGE < group->num_pages ? 0 : grow(hca, group);
	if (err) {
		ida_free(&group->places, place);
		return err;
	}
	group->used[place / PER_PAGE]++;
	return place;
}

/* The record is zero, which marks it free, until the caller labels it. */
int arbel_record_alloc(struct arbel_hca *hca, struct arbel_record *record,
		       enum arbel_dbrec_type type)
{
	struct arbel_records *records = &hca->records;
	struct arbel_record_group *group;
	int place;

	group = arbel_dbrec_grows_up(type) ? &records->low : &records->high;
	mutex_lock(&records->lock);
	place = take_place(hca, group);
	if (place >= 0) {
		record->index = mirror(hca, group, place);
		record->rec = arbel_buf_cpu(&group->page[place / PER_PAGE],
					    record->index % PER_PAGE * sizeof(*record->rec));
	}
	mutex_unlock(&records->lock);
	return min(place, 0);
}

void arbel_record_free(struct arbel_hca *hca, struct arbel_record *record)
{
	struct arbel_records *records = &hca->records;
	struct arbel_record_group *group;
	u32 place;

	memset(record->rec, 0, sizeof(*record->rec));
	mutex_lock(&records->lock);
	group = record->index / PER_PAGE < records->low.num_pages ? &records->low : &records->high;
	place = mirror(hca, group, record->index);
	ida_free(&group->places, place);
	group->used[place / PER_PAGE]--;
	shrink(hca, group);
	mutex_unlock(&records->lock);
}

void arbel_records_init(struct arbel_hca *hca)
{
	mutex_init(&hca->records.lock);
	ida_init(&hca->records.low.places);
	ida_init(&hca->records.high.places);
}
