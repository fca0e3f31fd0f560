// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Backs the firmware's areas and the card's tables with host memory, a chunk at a time. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "memfree/icm.h"

#define CHUNK_SIZE	SZ_256K

/* Enough for any chunk, so that one command maps all of a chunk or none. */
#define MAPS_PER_CMD	(CHUNK_SIZE / ARBEL_PAGE_SIZE)

struct arbel_chunk {
	struct arbel_buf buf;
	u32 users;
};

static void describe_piece(struct arbel_map *map, u64 address, dma_addr_t dma, u32 shift)
{
	arbel_set64(map, ARBEL_MAP_ICM_ADDRESS, address);
	arbel_set64(map, ARBEL_MAP_BUS_ADDRESS, dma);
	arbel_set(map, ARBEL_MAP_LOG_PAGES, shift - ARBEL_PAGE_SHIFT);
}

static int send_maps(struct arbel_hca *hca, enum arbel_command op, const struct arbel_map *maps,
		     u32 count)
{
	return arbel_cmd(hca, &(struct arbel_cmd){ .op = op, .in_mod = count, .in = maps,
						   .in_size = count * sizeof(*maps) });
}

static int map_buf(struct arbel_hca *hca, enum arbel_command op, const struct arbel_buf *buf,
		   u64 address)
{
	struct arbel_map *maps = kmalloc_array(MAPS_PER_CMD, sizeof(*maps), GFP_KERNEL);
	u32 page = 0, count = 0;
	int err = 0;

	if (!maps)
		return -ENOMEM;
	while (!err && page < buf->num_pages) {
		describe_piece(&maps[count++],
			       op == ARBEL_CMD_MAP_ICM ? address + (u64)page * PAGE_SIZE : 0,
			       buf->dma[page], PAGE_SHIFT + buf->order[page]);
		page += 1U << buf->order[page];
		if (count == MAPS_PER_CMD || page == buf->num_pages) {
			err = send_maps(hca, op, maps, count);
			count = 0;
		}
	}
	kfree(maps);
	return err;
}

/* Gives the firmware one of its two private areas, of so many 4 KiB pages. */
int arbel_map_area(struct arbel_hca *hca, enum arbel_command op, struct arbel_buf *buf, u64 pages)
{
	int err;

	if (!pages || pages > SZ_256M / ARBEL_PAGE_SIZE) {
		pci_err(hca->pdev, "the firmware asks for an area of %llu pages\n", pages);
		return -EIO;
	}
	err = arbel_buf_alloc(hca, buf, pages * ARBEL_PAGE_SIZE);
	if (err)
		return err;
	err = map_buf(hca, op, buf, 0);
	if (err) {
		/* The firmware may hold a part of it. */
		arbel_hca_stop(hca, NULL);
		arbel_buf_free(hca, buf);
	}
	return err;
}

/* The last steps of closing a card. One that refuses is reset instead. */
void arbel_unmap_area(struct arbel_hca *hca, enum arbel_command op, struct arbel_buf *buf)
{
	struct arbel_cmd cmd = { .op = op };

	if (arbel_cmd_release(hca, &cmd))
		arbel_hca_stop(hca, NULL);
	arbel_buf_free(hca, buf);
}

/* Calls @release once the card has let go of the memory at @address; see arbel_leak(). */
static void unmap(struct arbel_hca *hca, u64 address, u32 pages, arbel_release_fn *release,
		  void *data, size_t size)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_UNMAP_ICM, .in_imm = address, .in_mod = pages };

	if (arbel_cmd_release(hca, &cmd))
		arbel_leak(hca, address, release, data, size);
	else
		release(hca, data);
}

static u64 records_address(const struct arbel_hca *hca, u32 uar, u32 page)
{
	const struct arbel_table *contexts = &hca->tables[ARBEL_TABLE_UARC];

	return contexts->base + (u64)uar * contexts->entry_size + page * ARBEL_PAGE_SIZE;
}

int arbel_uar_map_records(struct arbel_hca *hca, u32 uar, u32 page, dma_addr_t dma)
{
	u64 address = records_address(hca, uar, page);
	struct arbel_map map;
	int err;

	describe_piece(&map, address, dma, ARBEL_PAGE_SHIFT);
	err = send_maps(hca, ARBEL_CMD_MAP_ICM, &map, 1);
	if (!err)
		arbel_leaks_displaced(hca, address);
	return err;
}

void arbel_uar_unmap_records(struct arbel_hca *hca, u32 uar, u32 page, arbel_release_fn *release,
			     void *data, size_t size)
{
	unmap(hca, records_address(hca, uar, page), 1, release, data, size);
}

static u32 chunk_of(const struct arbel_table *table, u32 index)
{
	return (u64)index * table->entry_size / CHUNK_SIZE;
}

static u64 chunk_address(const struct arbel_table *table, u32 number)
{
	return table->base + (u64)number * CHUNK_SIZE;
}

static u32 chunk_bytes(const struct arbel_table *table)
{
	return min_t(u64, table->bytes, CHUNK_SIZE);
}

static int chunk_get(struct arbel_hca *hca, enum arbel_table_kind kind, u32 number)
{
	const struct arbel_table *table = &hca->tables[kind];
	struct xarray *chunks = &to_memfree(hca)->icm.chunks[kind];
	struct arbel_chunk *chunk = xa_load(chunks, number);
	int err;

	if (chunk) {
		chunk->users++;
		return 0;
	}

	chunk = kmalloc(sizeof(*chunk), GFP_KERNEL);
	if (!chunk)
		return -ENOMEM;
	chunk->users = 1;
	err = arbel_buf_alloc(hca, &chunk->buf, chunk_bytes(table));
	if (err)
		goto err_free_chunk;
	err = xa_insert(chunks, number, chunk, GFP_KERNEL);
	if (err)
		goto err_free_buf;
	err = map_buf(hca, ARBEL_CMD_MAP_ICM, &chunk->buf, chunk_address(table, number));
	if (err)
		goto err_erase;
	arbel_leaks_displaced(hca, chunk_address(table, number));
	return 0;

err_erase:
	xa_erase(chunks, number);
err_free_buf:
	arbel_buf_free(hca, &chunk->buf);
err_free_chunk:
	kfree(chunk);
	return err;
}

static void chunks_put(struct arbel_hca *hca, enum arbel_table_kind kind, u32 first, u32 end)
{
	const struct arbel_table *table = &hca->tables[kind];
	struct xarray *chunks = &to_memfree(hca)->icm.chunks[kind];

	for (u32 number = first; number < end; number++) {
		struct arbel_chunk *chunk = xa_load(chunks, number);

		if (--chunk->users)
			continue;
		unmap(hca, chunk_address(table, number), chunk_bytes(table) / ARBEL_PAGE_SIZE,
		      arbel_buf_release, &chunk->buf, sizeof(chunk->buf));
		xa_erase(chunks, number);
		kfree(chunk);
	}
}

/* Backs entries @first to @first + @count - 1, until the matching arbel_icm_put(). */
int arbel_icm_get(struct arbel_hca *hca, enum arbel_table_kind kind, u32 first, u32 count)
{
	const struct arbel_table *table = &hca->tables[kind];
	u32 start = chunk_of(table, first);
	int err = 0;

	if (!count)
		return 0;
	mutex_lock(&to_memfree(hca)->icm.lock);
	for (u32 number = start; !err && number <= chunk_of(table, first + count - 1); number++) {
		err = chunk_get(hca, kind, number);
		if (err)
			chunks_put(hca, kind, start, number);
	}
	mutex_unlock(&to_memfree(hca)->icm.lock);
	return err;
}

void arbel_icm_put(struct arbel_hca *hca, enum arbel_table_kind kind, u32 first, u32 count)
{
	const struct arbel_table *table = &hca->tables[kind];

	if (!count)
		return;
	mutex_lock(&to_memfree(hca)->icm.lock);
	chunks_put(hca, kind, chunk_of(table, first), chunk_of(table, first + count - 1) + 1);
	mutex_unlock(&to_memfree(hca)->icm.lock);
}

/* The CPU's view of an entry that the caller holds. Any context. */
void *arbel_icm_entry(struct arbel_hca *hca, enum arbel_table_kind kind, u32 index)
{
	const struct arbel_table *table = &hca->tables[kind];
	struct xarray *chunks = &to_memfree(hca)->icm.chunks[kind];
	struct arbel_chunk *chunk = xa_load(chunks, chunk_of(table, index));

	return arbel_buf_cpu(&chunk->buf, (u64)index * table->entry_size % CHUNK_SIZE);
}

static void release_tables(struct arbel_hca *hca, u32 count)
{
	struct arbel_icm *icm = &to_memfree(hca)->icm;

	while (count--) {
		arbel_icm_put(hca, count, 0, hca->tables[count].reserved);
		WARN_ON(!xa_empty(&icm->chunks[count]));
	}
	arbel_unmap_area(hca, ARBEL_CMD_UNMAP_ICM_AUX, &icm->aux);
}

/* Sets up the tables that the profile has laid out. */
int arbel_icm_init(struct arbel_hca *hca)
{
	struct arbel_icm *icm = &to_memfree(hca)->icm;
	struct arbel_cmd set_size = { .op = ARBEL_CMD_SET_ICM_SIZE, .in_imm = icm->bytes };
	int err;

	mutex_init(&icm->lock);
	err = arbel_cmd(hca, &set_size) ?:
	      arbel_map_area(hca, ARBEL_CMD_MAP_ICM_AUX, &icm->aux, set_size.out_imm);
	for (u32 i = 0; !err && i < ARBEL_NUM_TABLES; i++) {
		xa_init(&icm->chunks[i]);
		err = arbel_icm_get(hca, i, 0, hca->tables[i].reserved);
		if (err)
			release_tables(hca, i);
	}
	return err;
}

void arbel_icm_cleanup(struct arbel_hca *hca)
{
	release_tables(hca, ARBEL_NUM_TABLES);
}
