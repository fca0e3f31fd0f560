// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds a QP by its number. The table is flat, and only its pages that hold a QP take memory. */
#include <sys/mman.h>
#include <unistd.h>

#include "provider.h"

#define MAX_SIZE (1U << 24)

int arbel_qp_table_init(struct arbel_qp_table *table, u32 size)
{
	size_t bytes = size * sizeof(*table->queues);
	void *start;

	if (!size || size & (size - 1) || size > MAX_SIZE)
		return EPROTO;
	start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		return ENOMEM;
	/* This fails only where there are no huge pages to avoid. */
	madvise(start, bytes, MADV_NOHUGEPAGE);
	*table = (struct arbel_qp_table){
		.queues = start, .mask = size - 1, .mutex = PTHREAD_MUTEX_INITIALIZER,
	};
	return 0;
}

void arbel_qp_table_cleanup(struct arbel_qp_table *table)
{
	if (table->queues)
		munmap(table->queues, (table->mask + 1) * sizeof(*table->queues));
}

bool arbel_qp_table_add(struct arbel_qp_table *table, u32 qpn, struct arbel_queues *queues)
{
	struct arbel_queues **place = &table->queues[qpn & table->mask];
	bool vacant;

	pthread_mutex_lock(&table->mutex);
	vacant = !*place;
	if (vacant)
		arbel_store_release(place, queues);
	pthread_mutex_unlock(&table->mutex);
	return vacant;
}

static bool page_is_empty(struct arbel_queues **page)
{
	return !*page && !memcmp(page, page + 1, getpagesize() - sizeof(*page));
}

/* One empty page stays, so that a QP that comes and goes costs no page fault each time. */
void arbel_qp_table_remove(struct arbel_qp_table *table, u32 qpn)
{
	u32 index = qpn & table->mask, per_page = getpagesize() / sizeof(*table->queues);
	struct arbel_queues **page = &table->queues[index & -per_page];

	pthread_mutex_lock(&table->mutex);
	arbel_store_release(&table->queues[index], NULL);
	if (page != table->idle_page && page_is_empty(page)) {
		if (table->idle_page && page_is_empty(table->idle_page))
			madvise(table->idle_page, getpagesize(), MADV_DONTNEED);
		table->idle_page = page;
	}
	pthread_mutex_unlock(&table->mutex);
}
