/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A new queue's doorbell record: one of the kernel's, or the one that its user names. */
#ifndef ARBEL_RECORD_H
#define ARBEL_RECORD_H

#include "dbrec.h"
#include "ucontext.h"

static inline int arbel_get_record(struct arbel_hca *hca, struct arbel_ucontext *ctx,
				   struct arbel_record *record, enum arbel_dbrec_type type,
				   u32 user_index, u64 user_page)
{
	if (!ctx)
		return arbel_record_alloc(hca, record, type);
	record->index = user_index;
	return arbel_claim_record(ctx, user_index, user_page);
}

/* For a create call that fails. The page of a queue that has lived stays with its context. */
static inline void arbel_drop_record(struct arbel_hca *hca, struct arbel_ucontext *ctx,
				     struct arbel_record *record)
{
	if (ctx)
		arbel_unclaim_record(ctx, record->index);
	else
		arbel_record_free(hca, record);
}

/* For a queue that has lived. If the card still has it, it may go on reading the record. */
static inline void arbel_put_record(struct arbel_hca *hca, struct arbel_ucontext *ctx,
				    struct arbel_record *record, bool leak)
{
	if (ctx && leak)
		WRITE_ONCE(ctx->leaks, true);
	else if (leak)
		arbel_leak(hca, ARBEL_NOWHERE, arbel_record_release, record, sizeof(*record));
	else if (!ctx)
		arbel_record_free(hca, record);
}

#endif
