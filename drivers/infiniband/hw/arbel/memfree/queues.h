/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A mem-free card's verbs objects, which add doorbell records to the common ones. */
#ifndef ARBEL_MEMFREE_QUEUES_H
#define ARBEL_MEMFREE_QUEUES_H

#include <arbel/path/memfree/send.h>

#include "memfree/memfree.h"
#include "verbs/datapath/forfeit.h"
#include "verbs/srq.h"
#include "verbs/ucontext.h"

/* A page in which a process keeps doorbell records. It is pinned while it has claims. */
struct arbel_user_page {
	struct ib_umem *umem;
	u64 claims;
};

struct arbel_memfree_ucontext {
	struct arbel_ucontext ctx;
	struct mutex lock;		/* serialises changes to pages */
	struct arbel_user_page pages[ARBEL_RECORD_PAGES];
};

/* A process's records have only their indexes here. */
struct arbel_memfree_cq {
	struct arbel_cq cq;
	struct arbel_record consumer, arm;
};

struct arbel_memfree_qp {
	struct arbel_qp qp;
	struct arbel_record sq, rq;
	struct arbel_dbrec unread;	/* stands in for rq once software has the queue */
};

struct arbel_memfree_srq {
	struct arbel_srq srq;
	struct arbel_record record;
};

#define to_memfree_ucontext(p)	container_of(p, struct arbel_memfree_ucontext, ctx)
#define to_memfree_cq(p)	container_of(p, struct arbel_memfree_cq, cq)
#define to_memfree_qp(p)	container_of(p, struct arbel_memfree_qp, qp)
#define to_memfree_srq(p)	container_of(p, struct arbel_memfree_srq, srq)

/* queue_dbrec.c */
void arbel_init_user_records(struct arbel_ucontext *ctx, struct arbel_alloc_ucontext_resp *resp);
void arbel_cleanup_user_records(struct arbel_ucontext *ctx);
int arbel_get_record(struct arbel_owner *owner, struct arbel_record *record,
		     enum arbel_dbrec_type type, u32 user_index, u64 user_page);
void arbel_put_record(struct arbel_owner *owner, struct arbel_record *record, enum arbel_end end);
struct arbel_dbrec arbel_read_record(struct arbel_owner *owner, const struct arbel_record *record);

/* queues.c */
int arbel_memfree_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad);

/* res.c */
bool arbel_show_cq(struct sk_buff *msg, struct arbel_cq *cq, const struct arbel_cqc *cqc);
extern const struct arbel_shown_field arbel_memfree_qp_fields[];

/* summary.c */
int arbel_summarise_cq(struct sk_buff *msg, struct ib_cq *ibcq);

#endif
