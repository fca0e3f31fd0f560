// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The card's accesses to host memory by bus address. */
#include "core/card.h"
#include "core/dma.h"
#include "core/rules.h"

void *dma_try(struct card *card, u64 addr, size_t *len, bool write)
{
	return card->dead ? NULL : card->bus->map(card->bus_ctx, addr, len, write);
}

void *dma_map(struct card *card, u64 addr, size_t *len, bool write)
{
	void *host = dma_try(card, addr, len, write);

	if (host)
		card->dma_accesses++;
	else if (!card->dead && card->bus->is_master(card->bus_ctx))
		violation(card, dma_fault, "cannot %s bus address 0x%llx", write ? "write" : "read",
			  addr);
	return host;
}

bool dma_copy(struct card *card, void *(*map)(struct card *, u64, size_t *, bool), u64 addr,
	      u8 *buf, size_t len, bool write)
{
	for (size_t done = 0, part; done < len; done += part) {
		void *host;

		part = len - done;
		host = map(card, addr + done, &part, write);
		if (!host)
			return false;
		memcpy(write ? host : buf + done, write ? buf + done : host, part);
	}
	return true;
}

bool dma_read(struct card *card, u64 addr, void *buf, size_t len)
{
	return dma_copy(card, dma_map, addr, buf, len, false);
}

bool dma_write(struct card *card, u64 addr, const void *buf, size_t len)
{
	return dma_copy(card, dma_map, addr, (void *)buf, len, true);
}
