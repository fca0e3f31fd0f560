// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A card that only takes note of the memory that it is given. */
#include <linux/module.h>
#include <linux/slab.h>

#include "fake.h"
#include "memfree/icm.h"
#include "tavor/tavor.h"

static struct fake_card *to_fake(struct arbel_hca *hca)
{
	return container_of(hca, struct fake_card, hca);
}

static int get_entries(struct arbel_hca *hca, enum arbel_table_kind kind, u32 first, u32 count)
{
	if (!to_fake(hca)->map_error)
		to_fake(hca)->backed_entries += count;
	return to_fake(hca)->map_error;
}

static void put_entries(struct arbel_hca *hca, enum arbel_table_kind kind, u32 first, u32 count)
{
	to_fake(hca)->backed_entries -= count;
}

int fake_card_init(struct kunit *test)
{
	size_t room = max(sizeof(struct arbel_memfree), sizeof(struct arbel_tavor));
	struct fake_card *card = kunit_kzalloc(test, sizeof(*card) + room, GFP_KERNEL);

	if (!card)
		return -ENOMEM;
	card->family = (struct arbel_family){
		.get_entries = get_entries,
		.put_entries = put_entries,
		.eq = &arbel_memfree_eq_ops,
	};
	card->hca.family = &card->family;
	card->hca.card = &card->card;
	test->priv = card;
	return 0;
}

void *fake_zeroed(struct kunit *test, size_t bytes)
{
	void *memory = kunit_kzalloc(test, bytes, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

struct arbel_mem fake_ring_page(struct kunit *test)
{
	void **pages = fake_zeroed(test, sizeof(*pages));

	pages[0] = fake_zeroed(test, PAGE_SIZE);
	return (struct arbel_mem){ .pages = pages };
}

const void *fake_counter_gen_params(const void *previous, char *description)
{
	static const u32 counters[] = { 0, 0xfffe, 0xfffffd, 0x7ffffffe, 0xfffffffd };
	const u32 *next = previous ? (const u32 *)previous + 1 : counters;

	if (next == counters + ARRAY_SIZE(counters))
		return NULL;
	snprintf(description, KUNIT_PARAM_DESC_SIZE, "from %#x", *next);
	return next;
}

struct fake_page {
	void *cpu;
	dma_addr_t dma;
	u8 data[ARBEL_PAGE_SIZE] __aligned(8);
};

int arbel_buf_alloc(struct arbel_hca *hca, struct arbel_buf *buf, size_t bytes)
{
	struct fake_page *page = kzalloc(sizeof(*page), GFP_KERNEL);

	if (!page)
		return -ENOMEM;
	page->cpu = page->data;
	*buf = (struct arbel_buf){ .pages = &page->cpu, .dma = &page->dma, .num_pages = 1 };
	to_fake(hca)->buffers++;
	return 0;
}

void arbel_buf_free(struct arbel_hca *hca, struct arbel_buf *buf)
{
	kfree(container_of(buf->pages, struct fake_page, cpu));
	to_fake(hca)->buffers--;
}

int arbel_uar_map_records(struct arbel_hca *hca, u32 uar, u32 page, dma_addr_t dma)
{
	if (!to_fake(hca)->map_error)
		to_fake(hca)->record_pages ^= BIT_ULL(page);
	return to_fake(hca)->map_error;
}

void arbel_uar_unmap_records(struct arbel_hca *hca, u32 uar, u32 page, arbel_release_fn *release,
			     void *data, size_t size)
{
	to_fake(hca)->record_pages ^= BIT_ULL(page);
	release(hca, data);
}

/* A test that needs a ring brings its memory. */
int arbel_ring_alloc(struct arbel_hca *hca, struct arbel_ring *ring, size_t bytes, u32 pdn,
		     bool writable)
{
	return 0;
}

void arbel_ring_free(struct arbel_hca *hca, struct arbel_ring *ring)
{
}

/* Every command succeeds at once, with an output of zeros. */
int arbel_cmd(struct arbel_hca *hca, struct arbel_cmd *cmd)
{
	if (to_fake(hca)->on_cmd)
		to_fake(hca)->on_cmd(cmd);
	if (cmd->out)
		memset(cmd->out, 0, cmd->out_size);
	return 0;
}

int arbel_cmd_release(struct arbel_hca *hca, struct arbel_cmd *cmd)
{
	return 0;
}

bool arbel_cmd_event(struct arbel_hca *hca, u16 token, u8 status, u64 out)
{
	return false;
}

void arbel_hca_fail(struct arbel_hca *hca, const char *why)
{
	hca->health.dead = true;
}

void arbel_hca_stop(struct arbel_hca *hca, const char *why)
{
	arbel_hca_fail(hca, why);
}

MODULE_DESCRIPTION("KUnit suites of the InfiniHost driver");
MODULE_LICENSE("Dual BSD/GPL");
