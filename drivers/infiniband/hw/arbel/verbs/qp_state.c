// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Moving a QP from state to state, and asking the card where it is. */
#include "verbs/device.h"
#include "verbs/qp.h"

/* RTS2SQD: raise an event once the send queue has drained. */
#define ARBEL_SQD_EVENT		BIT(31)

/* The two rights to flush, which Linux 6.1 does not name. No request can make use of them. */
#define ARBEL_ACCESS_FLUSH	GENMASK(9, 8)

/* The remote rights, and the flags that say nothing of a QP: programs pass those of their MRs. */
#define ARBEL_QP_ACCESS		(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | \
				 IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_LOCAL_WRITE | \
				 IB_ACCESS_MW_BIND | IB_ZERO_BASED | IB_ACCESS_ON_DEMAND | \
				 IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL | ARBEL_ACCESS_FLUSH)

void arbel_qp_caps(const struct arbel_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = qp->layout.sq.size;
	cap->max_send_sge = qp->layout.sq.max_sge;
	cap->max_inline_data = qp->layout.sq.max_inline;
	cap->max_recv_wr = qp->layout.rq.size;
	cap->max_recv_sge = qp->layout.rq.max_sge;
}

void arbel_qp_report(struct arbel_qp *qp, enum ib_event_type type)
{
	struct ib_event event = { .device = qp->ib.device, .element.qp = &qp->ib, .event = type };

	/* The software flush says this too, and must not repeat what the card has said. */
	if (type == IB_EVENT_QP_LAST_WQE_REACHED &&
	    (!qp->ib.srq || (test_and_set_bit(0, &qp->last_wqe_sent) && arbel_hca_dead(qp->hca))))
		return;
	if (qp->ib.event_handler)
		qp->ib.event_handler(&event, qp->ib.qp_context);
}

/* For a transition that ib_modify_qp_is_ok() allows, to any state but reset. */
static enum arbel_command transition(enum ib_qp_state from, enum ib_qp_state to)
{
	static const u16 to_rts[] = {
		[IB_QPS_RTR] = ARBEL_CMD_RTR2RTS,
		[IB_QPS_RTS] = ARBEL_CMD_RTS2RTS,
		[IB_QPS_SQD] = ARBEL_CMD_SQD2RTS,
		[IB_QPS_SQE] = ARBEL_CMD_SQERR2RTS,
	};

	switch (to) {
	case IB_QPS_INIT:
		return from == IB_QPS_RESET ? ARBEL_CMD_RST2INIT : ARBEL_CMD_INIT2INIT;
	case IB_QPS_RTR:
		return ARBEL_CMD_INIT2RTR;
	case IB_QPS_RTS:
		return to_rts[from];
	case IB_QPS_SQD:
		return from == IB_QPS_RTS ? ARBEL_CMD_RTS2SQD : ARBEL_CMD_SQD2SQD;
	default:
		return ARBEL_CMD_2ERR;
	}
}

/* A dead card has stopped every QP, and the kernel's consumers must be able to drain. */
static bool is_excused(struct arbel_qp *qp, enum ib_qp_state from, enum ib_qp_state to)
{
	return !qp->owner->ctx && arbel_hca_dead(qp->hca) &&
	       (to == IB_QPS_ERR || to == IB_QPS_RESET || arbel_consumer_restarts_qp(qp, from));
}

static int tell_card(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask,
		     enum ib_qp_state from, enum ib_qp_state to)
{
	struct arbel_qp_mailbox mailbox = {};
	struct arbel_cmd cmd = arbel_reset_qp_cmd(qp->qpn);
	int err;

	if (to != IB_QPS_RESET) {
		err = arbel_qpc_build(qp, attr, mask, from, to, &mailbox);
		if (err)
			return err;
		cmd = (struct arbel_cmd){ .op = transition(from, to), .in_mod = qp->qpn,
					  ARBEL_IN(&mailbox) };
		if (mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify)
			cmd.in_mod |= ARBEL_SQD_EVENT;
	}
	err = arbel_cmd(qp->hca, &cmd);
	return err && !is_excused(qp, from, to) ? err : 0;
}

static void remember(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_ACCESS_FLAGS)
		qp->access = attr->qp_access_flags;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		qp->initiator_depth = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		qp->responder_depth = attr->max_dest_rd_atomic;
	if (mask & IB_QP_PORT)
		WRITE_ONCE(qp->port, attr->port_num);
	if (mask & IB_QP_ALT_PATH)
		WRITE_ONCE(qp->alt_port, attr->alt_port_num);
}

/* A port is open for as long as its QP0 can receive. */
static int enter_state(struct arbel_qp *qp, enum ib_qp_state state)
{
	struct arbel_dev *dev = to_arbel_dev(qp->ib.device);

	qp->state = state;
	if (qp->ib.qp_type != IB_QPT_SMI)
		return 0;
	if (state == IB_QPS_RTR)
		return arbel_port_open(dev, qp->port);
	if (state == IB_QPS_RESET || state == IB_QPS_ERR)
		arbel_port_close(dev, qp->port);
	return 0;
}

static int modify(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;
	int err;

	if ((u32)from > IB_QPS_ERR || (u32)to > IB_QPS_ERR ||
	    !ib_modify_qp_is_ok(from, to, qp->ib.qp_type, mask))
		return -EINVAL;
	/* The caller's idea of the state is checked by the card, once it has the QP. */
	if (qp->state == IB_QPS_RESET && from != IB_QPS_RESET)
		return -EINVAL;
	if (qp->service == ARBEL_SERVICE_MLX && mask & IB_QP_PORT && attr->port_num != qp->port)
		return -EINVAL;

	if (from != IB_QPS_RESET || to != IB_QPS_RESET) {
		err = tell_card(qp, attr, mask, from, to);
		if (err)
			return err;
	}
	remember(qp, attr, mask);
	if (to != IB_QPS_ERR)
		clear_bit(0, &qp->last_wqe_sent);
	if (to == IB_QPS_RESET) {
		qp->access = 0;
		qp->initiator_depth = 0;
		qp->responder_depth = 0;
	}
	err = enter_state(qp, to);
	qp->owner->ops->moved_qp(qp, attr, mask);
	return err;
}

int arbel_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct arbel_qp *qp = to_arbel_qp(ibqp);
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS ||
	    (mask & IB_QP_ACCESS_FLAGS && attr->qp_access_flags & ~ARBEL_QP_ACCESS))
		return -EOPNOTSUPP;
	mutex_lock(&qp->mutex);
	err = modify(qp, attr, mask);
	mutex_unlock(&qp->mutex);
	return err;
}

/* For a QP whose reset was refused. Returns 0 if it is in reset all the same. */
static int stop_without_reset(struct arbel_qp *qp)
{
	struct arbel_qp_mailbox mailbox;

	if (!arbel_qp_read(qp, &mailbox) &&
	    arbel_get(&mailbox.qpc, ARBEL_QPC_STATE) == ARBEL_QP_STATE_RESET)
		return 0;
	/* A user's buffers go with their MRs, but the kernel's are about to be freed. */
	if (tell_card(qp, &(struct ib_qp_attr){}, 0, qp->state, IB_QPS_ERR) && !qp->owner->ctx)
		arbel_hca_stop(qp->hca, "its firmware would not stop a kernel QP");
	return -EIO;
}

/* Takes the QP from the card. Fails if the card keeps it, in which case it is in error. */
int arbel_qp_stop(struct arbel_qp *qp)
{
	struct arbel_cmd cmd = arbel_reset_qp_cmd(qp->qpn);
	int err;

	lockdep_assert_held(&qp->mutex);
	if (qp->state == IB_QPS_RESET)
		return 0;
	err = arbel_cmd_release(qp->hca, &cmd) ? stop_without_reset(qp) : 0;
	enter_state(qp, IB_QPS_RESET);
	return err;
}

int arbel_qp_read(struct arbel_qp *qp, struct arbel_qp_mailbox *mailbox)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_QUERY_QP, .in_mod = qp->qpn, ARBEL_OUT(mailbox) };
	int err;

	lockdep_assert_held(&qp->mutex);
	if (qp->state == IB_QPS_RESET)
		return -ENODATA;
	err = arbel_cmd(qp->hca, &cmd);
	if (!err)
		qp->state = arbel_qpc_state(&mailbox->qpc);
	return err;
}

int arbel_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init)
{
	struct arbel_qp *qp = to_arbel_qp(ibqp);
	struct arbel_qp_mailbox mailbox;
	int err = 0;

	memset(attr, 0, sizeof(*attr));
	mutex_lock(&qp->mutex);
	if (qp->state != IB_QPS_RESET) {
		err = arbel_qp_read(qp, &mailbox);
		if (!err)
			arbel_qpc_decode(qp, &mailbox.qpc, attr);
	}
	attr->qp_state = qp->state;
	mutex_unlock(&qp->mutex);

	/* That is the state which its consumer sees: all its WRs are flushed. */
	if (err && is_excused(qp, attr->qp_state, IB_QPS_ERR)) {
		attr->qp_state = IB_QPS_ERR;
		err = 0;
	}
	attr->cur_qp_state = attr->qp_state;

	arbel_qp_caps(qp, &attr->cap);
	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
	};
	return err;
}
