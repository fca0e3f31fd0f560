// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The status page and the table of QPs. Many programs open every device only to query it, so
 * these are mapped when a queue or an AH first needs them.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "provider.h"

/* ib_mthca has no status page, and lets no device go while it is open. */
static const struct arbel_status_page always = { .health = ARBEL_HEALTH_GOOD };

void arbel_mappings_init(struct arbel_context *context, u32 features)
{
	pthread_mutex_init(&context->map_mutex, NULL);
	if (!(features & ARBEL_FEATURE_STATUS_PAGE))
		context->status = &always;
}

static int map_status(struct arbel_context *context)
{
	void *status;

	if (context->status)
		return 0;
	status = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, context->verbs.context.cmd_fd,
		      ARBEL_MMAP_STATUS * getpagesize());
	if (status == MAP_FAILED)
		return errno;
	context->status = status;
	return 0;
}

int arbel_need_mappings(struct arbel_context *context)
{
	int err;

	pthread_mutex_lock(&context->map_mutex);
	err = map_status(context) ?: arbel_qp_table_map(&context->qps, &context->pool);
	pthread_mutex_unlock(&context->map_mutex);
	return err;
}

/* Not from the page itself: pyverbs destroys CQs after the close, and the kernel refuses that. */
u32 arbel_leaks(struct arbel_context *context)
{
	return arbel_load_relaxed(&context->leaks);
}

/* The card goes on reading the records of a queue that it has kept, so they are not put back. */
void arbel_keep_if_leaked(struct arbel_context *context, u32 leaks,
			  struct arbel_user_record *records)
{
	u32 now = arbel_load_relaxed(&context->status->leaks);

	if (now == leaks)
		return;
	arbel_store_relaxed(&context->leaks, now);
	records->page = NULL;
}

void arbel_mappings_cleanup(struct arbel_context *context)
{
	if (context->status && context->status != &always)
		munmap((void *)context->status, getpagesize());
}
