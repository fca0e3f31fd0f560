/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Between a QP's attributes and its context. */
#ifndef ARBEL_VERBS_QP_CONTEXT_H
#define ARBEL_VERBS_QP_CONTEXT_H

#include "verbs/qp.h"

/* Checks the attributes in @mask, and fills the zeroed @mailbox for the move to state @to. */
int arbel_qpc_build(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask,
		    enum ib_qp_state from, enum ib_qp_state to, struct arbel_qp_mailbox *mailbox);
/* A state that the card has no business to report reads as the error state. */
enum ib_qp_state arbel_qpc_state(const struct arbel_qpc *qpc);
void arbel_qpc_decode(struct arbel_qp *qp, struct arbel_qpc *qpc, struct ib_qp_attr *attr);

#endif
