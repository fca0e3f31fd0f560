// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Doorbell records, which lie in the UAR context table. */
#include <stdatomic.h>

#include "core/cmd.h"
#include "core/trace_hooks.h"
#include "memory/dbrec.h"
#include "memory/icm.h"

#define DBREC_BYTES	8

static u64 dbrec_address(const struct card *card, u32 uar, u32 index)
{
	return icm_entry(card, ICM_UAR, uar) + (u64)index * DBREC_BYTES;
}

u8 dbrec_claim(struct card *card, u32 uar, u32 index)
{
	struct icm_page *page = icm_page_at(card, dbrec_address(card, uar, index));

	if (!icm_check_uar(card, uar))
		return uar < RESERVED_UARS ? STATUS_BAD_RESOURCE : STATUS_BAD_INDEX;
	if (in_tavor_mode(card))
		return STATUS_OK;
	if (index >= card->icm->table[ICM_UAR].entry_size / DBREC_BYTES) {
		violation(card, record_index, "record %u of UAR %u", index, uar);
		return STATUS_BAD_INDEX;
	}
	if (!page) {
		violation(card, icm_unbacked, "record %u of UAR %u", index, uar);
		return STATUS_BAD_RESOURCE;
	}
	page->holds++;
	return STATUS_OK;
}

void dbrec_release(struct card *card, u32 uar, u32 index)
{
	icm_drop_page(card, dbrec_address(card, uar, index));
}

bool dbrec_read(struct card *card, u32 uar, u32 index, u32 *counter, u32 *label)
{
	size_t len = DBREC_BYTES;
	atomic_ullong *host = icm_map(card, dbrec_address(card, uar, index), &len, false);
	u64 record;

	if (!host || len != DBREC_BYTES)
		return false;
	record = be64toh(atomic_load_explicit(host, memory_order_acquire));
	TRACE(card, record, uar, index, record);
	*counter = record >> 32;
	*label = record;
	return true;
}

bool dbrec_counter(struct card *card, u32 uar, u32 index, u32 *counter)
{
	u32 label;

	return dbrec_read(card, uar, index, counter, &label);
}

bool dbrec_checked(struct card *card, u32 uar, u32 index, enum dbrec_type type, u32 number,
		   u32 *counter)
{
	u32 label;

	if (!dbrec_read(card, uar, index, counter, &label))
		return false;
	if (bits(label, 7, 5) != type || bits(label, 31, 8) != number)
		violation(card, record_label, "record %u of UAR %u has 0x%08x, not type %d of 0x%x",
			  index, uar, label, type, number);
	return true;
}
