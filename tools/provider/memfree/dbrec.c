// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A context's doorbell records. The kernel pins a page from its first use until the close. */
#include "memfree.h"

#include <arbel/path/memfree/dbrec.h>

struct arbel_records {
	pthread_mutex_t mutex;		/* guards table; only the pool's nests inside it */
	struct arbel_pool *pool;
	struct arbel_dbrec_table table;
};

/* The records of each kind of queue, in order, up to ARBEL_DBREC_FREE. */
static const enum arbel_dbrec_type types[][3] = {
	[ARBEL_QUEUE_CQ] = { ARBEL_DBREC_CQ_CI, ARBEL_DBREC_CQ_ARM },
	[ARBEL_QUEUE_QP] = { ARBEL_DBREC_RQ, ARBEL_DBREC_SQ },
	[ARBEL_QUEUE_SRQ] = { ARBEL_DBREC_SRQ },
};

static int open_records(struct arbel_context *context, u32 uarc_size)
{
	u32 pages = uarc_size / ARBEL_DBREC_PAGE_SIZE;

	if (!pages || pages > ARBEL_DBREC_MAX_PAGES)
		return EPROTO;
	context->records = calloc(1, sizeof(*context->records));
	if (!context->records)
		return ENOMEM;
	pthread_mutex_init(&context->records->mutex, NULL);
	context->records->pool = &context->pool;
	context->records->table.pages = pages;
	return 0;
}

static void close_records(struct arbel_context *context)
{
	free(context->records);
}

/* The page goes with the pool. */
static int add_page(struct arbel_dbrec_table *table, u32 number)
{
	struct arbel_pool *pool = container_of(table, struct arbel_records, table)->pool;
	struct arbel_chunk *chunk;

	table->page[number] = arbel_pool_get(pool, ARBEL_DBREC_PAGE_SIZE, &chunk);
	return table->page[number] ? 0 : -ENOMEM;
}

static int get_records(struct arbel_context *context, enum arbel_queue_kind kind,
		       struct arbel_user_record *records)
{
	struct arbel_dbrec_table *table = &context->records->table;
	struct arbel_record record;
	int err = 0;

	pthread_mutex_lock(&context->records->mutex);
	for (int i = 0; types[kind][i]; i++) {
		err = arbel_dbrec_alloc(table, types[kind][i], &record, add_page);
		if (err)
			break;
		records[i].page = table->page[record.index / ARBEL_DBRECS_PER_PAGE];
		records[i].rec = record.rec;
		records[i].index = record.index;
	}
	pthread_mutex_unlock(&context->records->mutex);
	return -err;
}

static void put_records(struct arbel_context *context, enum arbel_queue_kind kind,
			struct arbel_user_record *records)
{
	pthread_mutex_lock(&context->records->mutex);
	for (int i = 0; types[kind][i] && records[i].page; i++)
		arbel_dbrec_free(&context->records->table, records[i].index);
	pthread_mutex_unlock(&context->records->mutex);
}

const struct arbel_record_ops arbel_memfree_records = {
	.open = open_records, .close = close_records, .get = get_records, .put = put_records,
};
