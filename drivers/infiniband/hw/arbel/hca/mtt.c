// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Runs of MTT entries. A run takes a power of two of segments, aligned to its size, as
 * those that mthca gives real cards do. Only the entries in use are backed.
 */
#include <linux/bitmap.h>
#include <linux/slab.h>

#include "hca/hca.h"

static u32 order_of(u32 count)
{
	return order_base_2(DIV_ROUND_UP(count, ARBEL_MTT_SEGMENT));
}

static int take_block(struct arbel_mtt_pool *pool, u32 order, u32 *segment)
{
	u32 size = 1U << order;
	unsigned long found;
	int err = -ENOMEM;

	mutex_lock(&pool->lock);
	found = bitmap_find_next_zero_area(pool->used, pool->segments, pool->lowest[order], size,
					   size - 1);
	if (found + size <= pool->segments) {
		bitmap_set(pool->used, found, size);
		pool->lowest[order] = found + size;
		__set_bit(order, &pool->orders_used);
		*segment = found;
		err = 0;
	}
	mutex_unlock(&pool->lock);
	return err;
}

static void give_block(struct arbel_mtt_pool *pool, u32 order, u32 segment)
{
	u32 i;

	mutex_lock(&pool->lock);
	bitmap_clear(pool->used, segment, 1U << order);
	for_each_set_bit(i, &pool->orders_used, ARRAY_SIZE(pool->lowest))
		pool->lowest[i] = min(pool->lowest[i], round_down(segment, 1U << i));
	mutex_unlock(&pool->lock);
}

int arbel_mtt_alloc(struct arbel_hca *hca, struct arbel_mtt *mtt, u32 count)
{
	u32 segment;
	int err;

	*mtt = (struct arbel_mtt){};
	if (!count)
		return 0;
	if (count > hca->tables[ARBEL_TABLE_MTT].entries)
		return -ENOMEM;

	err = take_block(&hca->mtts, order_of(count), &segment);
	if (err)
		return err;
	err = hca->family->get_entries(hca, ARBEL_TABLE_MTT, segment * ARBEL_MTT_SEGMENT, count);
	if (err) {
		give_block(&hca->mtts, order_of(count), segment);
		return err;
	}
	*mtt = (struct arbel_mtt){ .first = segment * ARBEL_MTT_SEGMENT, .count = count };
	return 0;
}

void arbel_mtt_free(struct arbel_hca *hca, struct arbel_mtt *mtt)
{
	if (!mtt->count)
		return;
	hca->family->put_entries(hca, ARBEL_TABLE_MTT, mtt->first, mtt->count);
	give_block(&hca->mtts, order_of(mtt->count), mtt->first / ARBEL_MTT_SEGMENT);
	mtt->count = 0;
}

/**
 * arbel_mtt_write() - write entries of a run, which the card sees by the next command or doorbell
 * @hca: the card
 * @mtt: the run
 * @index: of the first entry to write, within the run
 * @pages: their bus addresses
 * @count: how many; it is even unless they are the last that the run needs
 *
 * Context: sleeps, and can fail, only where the family cannot write to the table directly.
 * Return: 0, or a negative errno.
 */
int arbel_mtt_write(struct arbel_hca *hca, const struct arbel_mtt *mtt, u32 index,
		    const dma_addr_t *pages, u32 count)
{
	if (WARN_ON_ONCE((u64)index + count > mtt->count))
		return -EINVAL;
	atomic64_add(count, &hca->stats.translations);
	return hca->family->write_mtts(hca, mtt->first + index, pages, count);
}

/* An MPT entry holds an address in the card's space, not an offset (mthca). */
u64 arbel_mtt_address(const struct arbel_hca *hca, const struct arbel_mtt *mtt)
{
	return hca->tables[ARBEL_TABLE_MTT].base + (u64)mtt->first * sizeof(__be64);
}

int arbel_mtt_init(struct arbel_hca *hca)
{
	struct arbel_mtt_pool *pool = &hca->mtts;

	mutex_init(&pool->lock);
	pool->segments = hca->tables[ARBEL_TABLE_MTT].entries / ARBEL_MTT_SEGMENT;
	pool->used = kvcalloc(BITS_TO_LONGS(pool->segments), sizeof(long), GFP_KERNEL);
	if (!pool->used)
		return -ENOMEM;
	bitmap_set(pool->used, 0,
		   DIV_ROUND_UP(hca->tables[ARBEL_TABLE_MTT].reserved, ARBEL_MTT_SEGMENT));
	return 0;
}

void arbel_mtt_cleanup(struct arbel_hca *hca)
{
	kvfree(hca->mtts.used);
}
