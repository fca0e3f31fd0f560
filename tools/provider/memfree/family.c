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

static void start_srq(struct arbel_srq *srq, u32 srqn)
{
	arbel_srq_start(&srq->ring, srqn, srq->record.rec);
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
	.records = &arbel_memfree_records,
	.init_rq = arbel_rq_init,
	.alloc_ah = alloc_ah,
	.free_ah = free_ah,
};
