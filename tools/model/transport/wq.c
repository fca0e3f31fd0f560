// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ring of a work queue. */
#include "core/cmd.h"
#include "memory/dbrec.h"
#include "transport/qp.h"

u8 wq_claim(struct card *card, const struct wq *ring)
{
	if (ring->stride < WQE_MIN_STRIDE || ring->stride > WQE_MAX_STRIDE ||
	    (u32)ring->base + (u64)ring->size * ring->stride > BIT(32)) {
		violation(card, queue_geometry, "%u WQEs of %u bytes at %#llx", ring->size,
			  ring->stride, ring->base);
		return STATUS_BAD_PARAM;
	}
	return dbrec_claim(card, ring->uar, ring->record);
}
