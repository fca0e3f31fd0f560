/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A mem-free card's verbs objects, which add doorbell records to the common ones. */
#ifndef ARBEL_MEMFREE_QUEUES_H
#define ARBEL_MEMFREE_QUEUES_H

#include "memfree/memfree.h"
#include "verbs/qp.h"
#include "verbs/srq.h"
#include "verbs/ucontext.h"

struct arbel_memfree_ucontext {
	struct arbel_ucontext ctx;
	struct mutex lock;		/* serialises changes to pages */
	struct xarray pages;		/* of records, by page of the UAR's context */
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

/* poll.c */
int arbel_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);
int arbel_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
void arbel_clean_cq(struct arbel_cq *cq, struct arbel_qp *qp);

/* res.c */
bool arbel_show_cq(struct sk_buff *msg, struct arbel_cq *cq, const struct arbel_cqc *cqc);
bool arbel_show_qp(struct sk_buff *msg, const struct arbel_qpc *qpc);

#endif
