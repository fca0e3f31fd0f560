// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The mem-free family: its table of operations, and its build of the data path. */
#include "memfree.h"

#include <arbel/hw/memfree/rate.h>
#include <arbel/path/memfree/poll.h>
#include <arbel/path/memfree/recv.h>
#include <arbel/path/memfree/send.h>

#include "datapath/family.h"

static u32 next_window_key(u32 rkey)
{
	return ibv_inc_rkey(rkey);
}

static __always_inline void may_owe(struct arbel_cq *cq, u32 count)
{
}

static void init_cq(struct arbel_cq *cq, u32 cqn, bool ignore_overrun)
{
	arbel_cq_init(&cq->ring, &cq->first_buf, cqn, cq->records[0].rec, cq->records[1].rec,
		      ignore_overrun);
	init_polling(cq);
}

static void init_srq(struct arbel_srq *srq, const struct arbel_wq_layout *layout,
		     struct arbel_uar *uar)
{
	arbel_srq_init(&srq->ring, layout, srq->memory.mem, srq->ring.slots, srq->record.rec);
}

static void start_srq(struct arbel_srq *srq, u32 srqn)
{
	arbel_dbrec_init(srq->ring.dbrec, ARBEL_DBREC_SRQ, srqn);
}

/* Each datagram's WQE carries a copy of the vector. */
static struct arbel_ah *alloc_ah(struct arbel_pd *pd, const struct arbel_av *av)
{
	struct arbel_ah *ah = calloc(1, sizeof(*ah));

	if (ah)
		ah->av = *av;
	return ah;
}

static void free_ah(struct arbel_ah *ah)
{
	free(ah);
}

const struct arbel_family ARBEL_VARIANT(arbel_memfree) = {
	ARBEL_DATAPATH_OPS,
	.limits = { .max_wr = 32768, .max_sge = 62, .max_wqe_bytes = 1008 },
	.open = arbel_records_open,
	.close = arbel_records_close,
	.get_records = arbel_records_get,
	.put_records = arbel_records_put,
	.init_cq = init_cq,
	.init_rq = arbel_rq_init,
	.init_srq = init_srq,
	.start_srq = start_srq,
	.alloc_ah = alloc_ah,
	.free_ah = free_ah,
};
