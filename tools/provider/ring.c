// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory that the card reads and writes on behalf of a queue. */
#include <unistd.h>

#include "provider.h"

/* A parent domain's allocator is told the driver in the high word. The low one stays 0. */
#define RESOURCE_TYPE ((u64)RDMA_DRIVER_MTHCA << 32)

static void give_back(struct arbel_ring *ring)
{
	struct arbel_pd *source = ring->source;

	if (ring->borrowed)
		source->parent.free(&source->ibv, source->parent.pd_context, ring->mem.start,
				    RESOURCE_TYPE);
	else
		arbel_pool_put(ring->pool, ring->mem.start, ring->bytes, ring->chunk);
	ring->mem.start = NULL;
}

static int get_memory(struct arbel_ring *ring, size_t page)
{
	struct arbel_pd *source = ring->source;
	void *start = IBV_ALLOCATOR_USE_DEFAULT;

	if (source && source->parent.alloc)
		start = source->parent.alloc(&source->ibv, source->parent.pd_context, ring->bytes,
					     page, RESOURCE_TYPE);
	ring->borrowed = start != IBV_ALLOCATOR_USE_DEFAULT;
	ring->mem.start = ring->borrowed ? start :
			  arbel_pool_get(ring->pool, ring->bytes, &ring->chunk);
	if (!ring->mem.start)
		return ENOMEM;
	if (!ring->borrowed)
		return 0;
	if ((uintptr_t)start % page || ibv_dontfork_range(start, ring->bytes)) {
		give_back(ring);
		return EINVAL;
	}
	memset(start, 0, ring->bytes);
	return 0;
}

static int alloc(struct arbel_ring *ring, size_t bytes, struct ibv_pd *pd, int access,
		 struct arbel_pd *source, bool zero_based)
{
	size_t page = getpagesize();
	int err;

	*ring = (struct arbel_ring){
		.bytes = bytes ? (bytes + page - 1) & -page : page,
		.pool = &to_context(pd->context)->pool,
		.source = source,
	};
	err = get_memory(ring, page);
	if (err)
		return err;
	if (source)
		source->users++;
	ring->mr = arbel_mr_ops.reg_mr(pd, ring->mem.start, ring->bytes,
				       zero_based ? 0 : (uintptr_t)ring->mem.start, access);
	if (ring->mr)
		return 0;
	err = errno;
	arbel_ring_free(ring);
	return err;
}

/* Registers zeroed memory in @pd. It comes from @source's allocator, if there is one. */
int arbel_ring_alloc(struct arbel_ring *ring, size_t bytes, struct ibv_pd *pd, int access,
		     struct arbel_pd *source)
{
	return alloc(ring, bytes, pd, access, source, true);
}

int arbel_ring_alloc_page(struct arbel_ring *ring, struct ibv_pd *pd)
{
	return alloc(ring, getpagesize(), pd, 0, NULL, false);
}

static void deregister(struct arbel_ring *ring)
{
	/* If this fails, the kernel keeps its own hold on the pages until the context closes. */
	if (ring->mr && arbel_mr_ops.dereg_mr(verbs_get_mr(ring->mr)))
		free(verbs_get_mr(ring->mr));
	ring->mr = NULL;
}

void arbel_ring_retire(struct arbel_ring *ring)
{
	deregister(ring);
	if (!ring->borrowed)
		arbel_drop_pages(ring->mem.start, ring->bytes);
}

void arbel_ring_free(struct arbel_ring *ring)
{
	if (!ring->mem.start)
		return;
	deregister(ring);
	if (ring->borrowed)
		ibv_dofork_range(ring->mem.start, ring->bytes);
	give_back(ring);
	if (ring->source)
		ring->source->users--;
}
