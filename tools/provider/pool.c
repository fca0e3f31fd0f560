// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A context's pages for the card. A child of fork() gets them blank, so the parent's are never
 * copied on write, away from under the card, whether or not the program called ibv_fork_init().
 *
 * Mapping and marking pages costs more than the rest of a small ring, so that is done for a chunk
 * at a time. Only the pages that are in use take memory.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "provider.h"

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED 24
#endif

/* A huge page that held a smaller table would hold a ring too, and pinning prevents that. */
#define LARGE_TABLE (1 << 20)

/* ARBEL_CHUNK_PAGES pages, and the rest of a larger ring or a table behind them. */
struct arbel_chunk {
	struct list_node link;
	u8 *start;
	size_t bytes;
	u64 vacant;			/* a bit for each page; such a page reads as zeroes */
	u32 users;
};

/* A bit for each of @count pages from @first on, as far as there are bits. */
static u64 bits_of(size_t first, size_t count)
{
	return (count < ARBEL_CHUNK_PAGES ? (1ULL << count) - 1 : ~0ULL) << first;
}

static void file_chunk(struct arbel_pool *pool, struct arbel_chunk *chunk)
{
	u32 longest = 0;

	for (u64 runs = chunk->vacant; runs; runs &= runs >> 1)
		longest++;
	list_add(&pool->by_room[longest], &chunk->link);
}

static struct arbel_chunk *map_chunk(size_t bytes)
{
	struct arbel_chunk *chunk = malloc(sizeof(*chunk));
	void *start;

	if (!chunk)
		return NULL;
	start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		goto err_free;
	if (madvise(start, bytes, MADV_WIPEONFORK))
		goto err_unmap;
	*chunk = (struct arbel_chunk){ .start = start, .bytes = bytes, .vacant = ~0ULL };
	return chunk;

err_unmap:
	munmap(start, bytes);
err_free:
	free(chunk);
	return NULL;
}

static void unmap_chunk(struct arbel_chunk *chunk)
{
	munmap(chunk->start, chunk->bytes);
	free(chunk);
}

/* The chunk with the least room that is enough, or a new one. It is on no list. */
static struct arbel_chunk *choose_chunk(struct arbel_pool *pool, size_t count, size_t page)
{
	for (size_t room = count; room <= ARBEL_CHUNK_PAGES; room++)
		if (!list_empty(&pool->by_room[room]))
			return list_pop(&pool->by_room[room], struct arbel_chunk, link);
	return map_chunk((count > ARBEL_CHUNK_PAGES ? count : ARBEL_CHUNK_PAGES) * page);
}

static size_t first_run(u64 vacant, size_t count)
{
	for (size_t length = 1; length < count && length < ARBEL_CHUNK_PAGES; length++)
		vacant &= vacant >> 1;
	return __builtin_ctzll(vacant);
}

void *arbel_pool_get(struct arbel_pool *pool, size_t bytes, struct arbel_chunk **chunk)
{
	size_t page = getpagesize(), count = (bytes + page - 1) / page, first;
	u8 *start = NULL;

	pthread_mutex_lock(&pool->mutex);
	*chunk = choose_chunk(pool, count, page);
	if (*chunk) {
		first = first_run((*chunk)->vacant, count);
		start = (*chunk)->start + first * page;
		(*chunk)->vacant &= ~bits_of(first, count);
		(*chunk)->users++;
		file_chunk(pool, *chunk);
	}
	pthread_mutex_unlock(&pool->mutex);

	/* To pin an untouched page for reading, the kernel would fault twice. */
	for (size_t i = 0; start && i < count; i++)
		start[i * page] = 0;
	return start;
}

/* One mapping serves for the table and for the first rings. */
void *arbel_pool_get_table(struct arbel_pool *pool, size_t bytes)
{
	size_t front = ARBEL_CHUNK_PAGES * getpagesize();
	struct arbel_chunk *chunk = map_chunk(front + bytes);

	if (!chunk)
		return NULL;
	/* This fails only where there are no huge pages to avoid. */
	if (bytes >= LARGE_TABLE)
		madvise(chunk->start + front, bytes, MADV_NOHUGEPAGE);
	chunk->users++;
	pthread_mutex_lock(&pool->mutex);
	file_chunk(pool, chunk);
	pthread_mutex_unlock(&pool->mutex);
	return chunk->start + front;
}

bool arbel_drop_pages(void *start, size_t bytes)
{
	/* After mlockall() only the second works, and Linux has had that since 5.18. */
	return !madvise(start, bytes, MADV_DONTNEED) ||
	       !madvise(start, bytes, MADV_DONTNEED_LOCKED);
}

/* The card may have kept a ring, so addresses are used again only with new pages behind them. */
void arbel_pool_put(struct arbel_pool *pool, void *start, size_t bytes, struct arbel_chunk *chunk)
{
	size_t page = getpagesize();

	pthread_mutex_lock(&pool->mutex);
	list_del(&chunk->link);
	if (--chunk->users) {
		if (arbel_drop_pages(start, bytes))
			chunk->vacant |= bits_of(((u8 *)start - chunk->start) / page, bytes / page);
		file_chunk(pool, chunk);
	} else {
		unmap_chunk(chunk);
	}
	pthread_mutex_unlock(&pool->mutex);
}

void arbel_pool_init(struct arbel_pool *pool)
{
	pthread_mutex_init(&pool->mutex, NULL);
	for (int room = 0; room <= ARBEL_CHUNK_PAGES; room++)
		list_head_init(&pool->by_room[room]);
}

void arbel_pool_cleanup(struct arbel_pool *pool)
{
	struct arbel_chunk *chunk;

	for (int room = 0; room <= ARBEL_CHUNK_PAGES; room++)
		while ((chunk = list_pop(&pool->by_room[room], struct arbel_chunk, link)))
			unmap_chunk(chunk);
}
