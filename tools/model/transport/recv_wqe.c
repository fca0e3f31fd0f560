// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads a receive WQE, wherever its queue has found it. */
#include "core/trace_hooks.h"
#include "memory/mem.h"
#include "transport/qp.h"

bool recv_wqe_read(struct qp *qp, const struct wq *ring, u64 address, u32 bytes,
		   bool (*is_sentinel)(const struct card *card, const u8 *segment))
{
	struct recv_wqe *wqe = &qp->recv;
	u32 end = WQE_UNIT;

	wqe->address = address;
	if (!mem_read(qp->card, ring->lkey, ring->pd, MEM_LOCAL_READ, address, wqe->raw, bytes))
		return false;
	while (end < bytes && !(is_sentinel && is_sentinel(qp->card, wqe->raw + end)))
		end += WQE_UNIT;
	TRACE(qp->card, recv_wqe, qp, wqe->raw, MIN(end + WQE_UNIT, bytes));
	wqe->units = end / WQE_UNIT;
	return sg_parse_recv(qp->card, &wqe->data, wqe->raw + WQE_UNIT, wqe->raw + end);
}
