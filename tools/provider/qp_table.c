// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds a QP by its number. The table is flat, and only its pages that hold a QP take memory. */
#include <unistd.h>

#include "provider.h"

#define MAX_SIZE (1U << 24)

int arbel_qp_table_init(struct arbel_qp_table *table, u32 size)
{
	if (!size || size & (size - 1) || size > MAX_SIZE)
		return EPROTO;
	*table = (struct arbel_qp_table){ .mask = size - 1, .mutex = PTHREAD_MUTEX_INITIALIZER };
	return 0;
}

int arbel_qp_table_map(struct arbel_qp_table *table, struct arbel_pool *pool)
{
	if (!table->queues)
		table->queues = arbel_pool_get_table(pool,
						     (table->mask + 1) * sizeof(*table->queues));
	return table->queues ? 0 : ENOMEM;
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
			arbel_drop_pages(table->idle_page, getpagesize());
		table->idle_page = page;
	}
	pthread_mutex_unlock(&table->mutex);
}
