/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Queue pairs. cq.h gives the order of the locks. */
#ifndef ARBEL_QP_H
#define ARBEL_QP_H

#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>

#include <arbel/path/memfree/layout.h>
#include <arbel/path/wq.h>

#include "consumers.h"
#include "cq.h"
#include "describe.h"

#define ARBEL_PSN_MASK		GENMASK(23, 0)

struct arbel_sq_batch;

/* What a send queue and a receive queue both have, besides their ring. */
struct arbel_side {
	spinlock_t lock;		/* excludes other posters */
	bool taken_over;		/* flushed in software; changes under lock and cq->lock */
	struct arbel_wq *wq;
	struct arbel_cq *cq;
	struct arbel_record record;	/* of a user's, only the index */
};

/* QP0 and QP1, whose packet headers software builds. */
struct arbel_special {
	struct arbel_buf headers;	/* one for each slot of the send queue */
	u8 *status_if_dead;		/* likewise; from the send's AH */
	u32 qkey;			/* these three are under the send queue's lock */
	u32 psn;
	u16 pkey_index;
};

struct arbel_qp {
	struct ib_qp ib;
	struct arbel_hca *hca;
	u32 qpn;			/* the card's number, which for QP0 and QP1 is not 0 or 1 */
	enum arbel_service service;
	bool suspect;			/* may be in the error state; see flush.c */
	struct arbel_fastreg_qp *fastreg;	/* NULL unless fast registration is emulated */
	struct arbel_side send, recv;
	struct arbel_queues queues;
	struct arbel_special special;

	struct arbel_qp_layout layout;
	bool signal_all;
	struct arbel_ucontext *ctx;	/* NULL for the kernel's QPs */
	struct arbel_mr *user_ring;
	struct arbel_ring ring;
	u64 *wrid;
	struct delayed_work takeover;
	struct arbel_dbrec unread;	/* stands in for the receive record after a takeover */
	struct arbel_consumer consumer;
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

/* qp.c */
void arbel_qp_caps(const struct arbel_qp *qp, struct ib_qp_cap *cap);
/* Empties a kernel QP that the card holds in reset, and takes its entries out of its CQs. */
void arbel_qp_rewind(struct arbel_qp *qp);

/* qp_state.c */
int arbel_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int arbel_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init);
/* Both want the QP's mutex. A QP in reset has no context: -ENODATA. */
int arbel_qp_read(struct arbel_qp *qp, struct arbel_qp_mailbox *mailbox);
int arbel_qp_stop(struct arbel_qp *qp);

/* objects.c */
void arbel_qp_report(struct arbel_qp *qp, enum ib_event_type type);

/* post.c */
int arbel_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad);
int arbel_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);

/* sqp.c */
int arbel_special_alloc(struct arbel_qp *qp);
void arbel_special_free(struct arbel_qp *qp);
void arbel_special_modify(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask);
int arbel_special_build(struct arbel_qp *qp, struct arbel_sq_batch *batch,
			const struct ib_ud_wr *wr);

#endif
