// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What the firmware would not give back. mthca ignores the status of most teardown commands, so
 * nobody knows whether real firmware refuses some as a matter of course. A refusal therefore costs
 * no other user anything, and what the card may still use is not freed while it runs.
 */
#include <linux/slab.h>

#include "hca/hca.h"

struct arbel_leak {
	struct list_head link;
	u64 address;
	arbel_release_fn *release;
	u8 data[] __aligned(sizeof(u64));
};

/**
 * arbel_leak() - put off freeing something that the card may still use
 * @hca: the card
 * @address: the place in ICM that it backs, or ARBEL_NOWHERE
 * @release: frees it, given a copy of @data
 * @data: describes it
 * @size: the bytes of @data
 *
 * With no memory to remember the leak in, this stops the card and calls @release itself.
 */
void arbel_leak(struct arbel_hca *hca, u64 address, arbel_release_fn *release, void *data,
		size_t size)
{
	struct arbel_leak *leak = kmalloc(struct_size(leak, data, size), GFP_KERNEL);

	if (!leak) {
		arbel_hca_stop(hca, ARBEL_NO_MEMORY_TO_LEAK);
		release(hca, data);
		return;
	}
	leak->address = address;
	leak->release = release;
	memcpy(leak->data, data, size);

	mutex_lock(&hca->leaks.lock);
	list_add(&leak->link, &hca->leaks.list);
	mutex_unlock(&hca->leaks.lock);
}

static void release_all(struct arbel_hca *hca, struct list_head *leaks)
{
	struct arbel_leak *leak, *next;

	list_for_each_entry_safe(leak, next, leaks, link) {
		leak->release(hca, leak->data);
		kfree(leak);
	}
}

/* The card has taken other memory for @address, so it has let go of what was there. */
void arbel_leaks_displaced(struct arbel_hca *hca, u64 address)
{
	struct arbel_leak *leak, *next;
	LIST_HEAD(displaced);

	mutex_lock(&hca->leaks.lock);
	list_for_each_entry_safe(leak, next, &hca->leaks.list, link)
		if (leak->address == address)
			list_move(&leak->link, &displaced);
	mutex_unlock(&hca->leaks.lock);
	release_all(hca, &displaced);
}

/* For a card that has no users left. If anything has leaked, stops the card and frees it. */
void arbel_leaks_release(struct arbel_hca *hca)
{
	LIST_HEAD(all);

	if (list_empty(&hca->leaks.list))
		return;
	arbel_hca_stop(hca, NULL);
	list_splice_init(&hca->leaks.list, &all);
	release_all(hca, &all);
}
