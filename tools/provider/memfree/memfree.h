/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the mem-free family offer each other. */
#ifndef ARBEL_MEMFREE_H
#define ARBEL_MEMFREE_H

#include "provider.h"
#include "variant.h"

#include <arbel/hw/memfree/doorbell.h>

struct arbel_ah {
	struct ibv_ah ibv;
	struct arbel_av av;
};

static inline const struct arbel_av *to_av(struct ibv_ah *ah)
{
	return &container_of(ah, struct arbel_ah, ibv)->av;
}

static inline struct arbel_dbrec *to_dbrec(const struct arbel_user_record *record)
{
	return record->page + record->index % ARBEL_DBRECS_PER_PAGE;
}

/* The members of struct arbel_family that are not in family.c. */
extern const struct verbs_context_ops arbel_ah_ops, ARBEL_VARIANT(arbel_poll_verbs),
	ARBEL_VARIANT(arbel_post_verbs);

int arbel_records_open(struct arbel_context *context, u32 uarc_size);
void arbel_records_close(struct arbel_context *context);
int arbel_records_get(struct arbel_context *context, enum arbel_queue_kind kind,
		      struct arbel_user_record *records);
void arbel_records_put(struct arbel_context *context, enum arbel_queue_kind kind,
		       struct arbel_user_record *records);
void ARBEL_VARIANT(arbel_init_cq)(struct arbel_cq *cq, u32 cqn, bool ignore_overrun);
void ARBEL_VARIANT(arbel_clean_cq)(struct arbel_cq *cq, struct arbel_qp *qp);
void ARBEL_VARIANT(arbel_init_wr)(struct ibv_qp_ex *qp);

#endif
