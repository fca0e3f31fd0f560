/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the driver does for particular kernel consumers. consumers.c gives the reasons. */
#ifndef ARBEL_VERBS_CONSUMERS_H
#define ARBEL_VERBS_CONSUMERS_H

#include <rdma/ib_verbs.h>

struct arbel_qp;

/**
 * struct arbel_consumer - what is known of a QP's owner; private to consumers.c
 * @quirks: the workarounds that it needs, fixed when the QP is created
 * @connected: it last moved the QP to RTS; under the QP's mutex
 * @task: the task that is disconnecting the QP, while @node is on a list
 * @node: in the list of QPs whose DREQ is about to be sent
 */
struct arbel_consumer {
	unsigned int quirks;
	bool connected;
	struct task_struct *task;
	struct list_head node;
};

void arbel_consumer_init(struct arbel_qp *qp, const struct ib_qp_init_attr *init);
/* The owner has moved the QP to @state, or is destroying it. The QP's mutex is held. */
void arbel_consumer_moved_qp(struct arbel_qp *qp, enum ib_qp_state state);

/* For a new AH, in its creator's context: how a MAD sent through it ends if the card is dead. */
enum ib_wc_status arbel_consumer_mad_status(const struct ib_pd *pd, u32 ah_flags);
/* Whether a dead card should seem to make this transition, which it cannot. */
bool arbel_consumer_restarts_qp(const struct arbel_qp *qp, enum ib_qp_state from);
/* Amends a completion that the card wrote before it died, and that is polled only now. */
void arbel_consumer_late_wc(struct ib_wc *wc);

/* Whether ib_req_notify_cq() may tell the CQ's owner of waiting CQEs. */
bool arbel_consumer_takes_missed_events(const struct ib_cq *cq);

/* For a WR whose opcode the card lacks: one that serves this owner as well, or else the same. */
enum ib_wr_opcode arbel_consumer_opcode(const struct arbel_qp *qp, const struct ib_send_wr *wr);
/* Whether such a WR, if nothing can stand in for it, must fail in its completion, not its post. */
bool arbel_consumer_needs_error_wc(const struct arbel_qp *qp, const struct ib_send_wr *wr);

#endif
