// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What particular consumers, and only they, see of a dead card. The case takes their names. */
#include <rdma/ib_cache.h>
#include <rdma/ib_cm.h>

#include "kernel_rig.h"

/* The owner of a QP with a successful send that it has not polled yet. */
struct sender {
	const char *name;
	enum ib_wc_status status;	/* that the send must then have */
	struct ib_pd *pd;
	struct rig_cq *cq;
	struct loop *loop;
};

/* The owner of a connected QP, who will disconnect it. */
struct leaver {
	const char *name;
	bool handles_events;
	enum ib_wc_status status;	/* with which its CM message must end */
	struct ib_pd *pd;
	struct loop *loop;
};

static struct ib_pd *pd_of(struct rig *rig, const char *name)
{
	struct ib_pd *pd = __ib_alloc_pd(rig->dev, 0, name);

	expect(rig, !IS_ERR(pd));
	return IS_ERR(pd) ? NULL : pd;
}

static struct loop *loop_in(struct rig *rig, struct ib_pd *pd, struct rig_cq *send_cq,
			    struct rig_cq *recv_cq)
{
	struct loop *loop;

	if (rig->failed)
		return NULL;
	swap(rig->pd, pd);
	loop = rig_loop(rig, send_cq, recv_cq, NULL, 1, 0);
	rig->pd = pd;
	return loop;
}

static void start_sender(struct rig *rig, struct sender *sender)
{
	struct rig_cq *receives = rig_cq(rig, 4);

	sender->cq = rig_manual_cq(rig, 4);
	sender->pd = pd_of(rig, sender->name);
	sender->loop = loop_in(rig, sender->pd, sender->cq, receives);
	if (rig->failed)
		return;

	rig_arm(sender->cq, IB_CQ_NEXT_COMP);
	loop_recv(sender->loop, 1);
	loop_send(sender->loop, 1, 1, 0);
	await(rig, atomic_read(&sender->cq->events));
}

static void check_sender(struct rig *rig, struct sender *sender)
{
	struct ib_wc wc;

	if (rig->failed || !expect_equal(rig, ib_poll_cq(sender->cq->ib, 1, &wc), 1))
		return;
	rig_expect(rig, wc.status == sender->status, "the send of %s gave: %s", sender->name,
		   ib_wc_status_msg(wc.status));
}

static void start_leaver(struct rig *rig, struct leaver *leaver)
{
	struct rig_cq *cq = rig_manual_cq(rig, 4);

	leaver->pd = pd_of(rig, leaver->name);
	rig->no_qp_events = !leaver->handles_events;
	leaver->loop = loop_in(rig, leaver->pd, cq, cq);
	rig->no_qp_events = false;
}

static int cm_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	if (event->event == IB_CM_REQ_ERROR)
		atomic_set(id->context, event->param.send_status);
	return 0;
}

/*
 * Sends a REQ, which stands in for a DREQ and needs no peer. A time-out means that the dead card
 * gave ib_cm no error to report, and so no chance to use an ID that is being destroyed.
 */
static void expect_cm_outcome(struct rig *rig, const char *who, enum ib_wc_status wanted)
{
	struct sa_path_rec path = { .rec_type = SA_PATH_REC_TYPE_IB, .mtu = IB_MTU_1024,
				    .pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL) };
	struct ib_cm_req_param request = { .primary_path = &path, .qp_type = IB_QPT_RC,
					   .remote_cm_response_timeout = 12, .max_cm_retries = 1 };
	atomic_t status = ATOMIC_INIT(IB_WC_SUCCESS);
	struct ib_cm_id *id;

	if (rig->failed || !expect_equal(rig, rdma_query_gid(rig->dev, RIG_PORT, 0, &path.sgid), 0))
		return;
	sa_path_set_dlid(&path, rig->lid);
	sa_path_set_slid(&path, rig->lid);
	id = ib_create_cm_id(rig->dev, cm_event, &status);
	if (IS_ERR(id)) {
		expect_equal(rig, PTR_ERR(id), 0);
		return;
	}

	expect_equal(rig, ib_send_cm_req(id, &request), 0);
	await(rig, atomic_read(&status));
	rig_expect(rig, atomic_read(&status) == wanted, "the CM message of %s gave: %s", who,
		   ib_wc_status_msg(atomic_read(&status)));
	ib_destroy_cm_id(id);
}

static void check_leaver(struct rig *rig, struct leaver *leaver)
{
	if (rig->failed)
		return;
	loop_move(leaver->loop, IB_QPS_ERR);
	expect_cm_outcome(rig, leaver->name, leaver->status);
	expect_cm_outcome(rig, "whoever came next", IB_WC_RESP_TIMEOUT_ERR);
}

static void finish(struct loop *loop, struct ib_pd *pd)
{
	if (loop)
		loop_destroy(loop);
	if (pd)
		ib_dealloc_pd(pd);
}

void with_named_consumers(struct rig *rig, void (*kill_card)(struct rig *rig))
{
	struct sender senders[] = {
		{ "ib_srp", IB_WC_WR_FLUSH_ERR },
		{ "ib_srpt", IB_WC_SUCCESS },
		{ "nvme_rdma", IB_WC_SUCCESS },
	};
	struct leaver leavers[] = {
		{ "ib_iser", true, IB_WC_RESP_TIMEOUT_ERR },
		{ "rds_rdma", false, IB_WC_RESP_TIMEOUT_ERR },
		{ "rpcrdma", true, IB_WC_RESP_TIMEOUT_ERR },	/* the NFS server */
		{ "rpcrdma", false, IB_WC_FATAL_ERR },		/* its client */
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(senders); i++)
		start_sender(rig, &senders[i]);
	for (i = 0; i < ARRAY_SIZE(leavers); i++)
		start_leaver(rig, &leavers[i]);

	kill_card(rig);

	for (i = 0; i < ARRAY_SIZE(senders); i++) {
		check_sender(rig, &senders[i]);
		finish(senders[i].loop, senders[i].pd);
	}
	for (i = 0; i < ARRAY_SIZE(leavers); i++) {
		check_leaver(rig, &leavers[i]);
		finish(leavers[i].loop, leavers[i].pd);
	}
}
