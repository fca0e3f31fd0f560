/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Queue pairs. cq.h gives the order of the locks. */
#ifndef ARBEL_VERBS_QP_H
#define ARBEL_VERBS_QP_H

#include <arbel/path/wq.h>

#include "hca/contexts.h"
#include "verbs/consumers.h"
#include "verbs/cq.h"

#define ARBEL_PSN_MASK		GENMASK(23, 0)

/* The send queue or the receive queue of a kernel QP. */
struct arbel_kernel_wq {
	spinlock_t lock;		/* excludes other posters */
	bool taken_over;		/* flushed in software; changes under lock and cq->lock */
	struct arbel_wq *wq;
	struct arbel_cq *cq;
};

/* QP0 and QP1, whose packet headers software builds. */
struct arbel_special {
	struct arbel_buf headers;	/* one for each slot of the send queue */
	u8 *status_if_dead;		/* likewise; from the send's AH */
	u32 qkey;			/* these three are under the send queue's lock */
	u32 psn;
	u16 pkey_index;
};

/**
 * struct arbel_send_filter - lets a layer above see a QP's send completions first
 * @complete: amends that of a NOP or a failed WR, or drops it with false; under the CQ's lock
 */
struct arbel_send_filter {
	bool (*complete)(struct arbel_qp *qp, u32 slot, struct ib_wc *wc);
};

/* What only the kernel's QPs have. */
struct arbel_kernel_qp {
	bool suspect;			/* may be in the error state; see flush.c */
	struct arbel_send_filter *filter;	/* or NULL */
	struct arbel_kernel_wq send, recv;
	struct arbel_queues queues;
	struct arbel_special special;
	u64 *wrid;
	struct delayed_work takeover;
	struct arbel_consumer consumer;
};

struct arbel_qp {
	struct ib_qp ib;
	struct arbel_hca *hca;
	u32 qpn;			/* the card's number, which for QP0 and QP1 is not 0 or 1 */
	enum arbel_service service;
	struct arbel_kernel_qp kernel;

	struct arbel_owner *owner;
	struct arbel_queue_mem mem;
	struct arbel_qp_layout layout;
	bool signal_all;
	unsigned long last_wqe_sent;	/* bit 0 */

	struct mutex mutex;		/* serialises the commands, and guards all below */
	enum ib_qp_state state;		/* the card may have left it, but never for or from reset */
	int access;
	u8 initiator_depth, responder_depth;
	u8 port, alt_port;		/* port also changes when the path migrates */
};

static inline struct arbel_qp *to_arbel_qp(struct ib_qp *ib)
{
	return container_of(ib, struct arbel_qp, ib);
}

static inline bool arbel_filter_send(struct arbel_qp *qp, u32 slot, struct ib_wc *wc)
{
	return !qp->kernel.filter || qp->kernel.filter->complete(qp, slot, wc);
}

static inline struct arbel_wqe_limits arbel_wqe_limits(const struct arbel_hca *hca, u32 max_wr)
{
	return (struct arbel_wqe_limits){ max_wr, hca->caps.max_sge, hca->caps.max_wqe_bytes };
}

/* qp.c */
int arbel_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);
int arbel_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

/* qp_context.c */
/* Checks the attributes in @mask, and fills the zeroed @mailbox for the move to state @to. */
int arbel_qpc_build(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask,
		    enum ib_qp_state from, enum ib_qp_state to, struct arbel_qp_mailbox *mailbox);
/* A state that the card has no business to report reads as the error state. */
enum ib_qp_state arbel_qpc_state(const struct arbel_qpc *qpc);
void arbel_qpc_decode(struct arbel_qp *qp, struct arbel_qpc *qpc, struct ib_qp_attr *attr);

/* qp_state.c */
void arbel_qp_caps(const struct arbel_qp *qp, struct ib_qp_cap *cap);
void arbel_qp_report(struct arbel_qp *qp, enum ib_event_type type);
int arbel_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int arbel_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init);
/* Both want the QP's mutex. A QP in reset has no context: -ENODATA. */
int arbel_qp_read(struct arbel_qp *qp, struct arbel_qp_mailbox *mailbox);
int arbel_qp_stop(struct arbel_qp *qp);

/* sqp.c */
int arbel_special_alloc(struct arbel_qp *qp);
void arbel_special_free(struct arbel_qp *qp);
void arbel_special_modify(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask);
int arbel_special_header(struct arbel_qp *qp, const struct ib_ud_wr *wr, u32 slot,
			 dma_addr_t *dma);

#endif
