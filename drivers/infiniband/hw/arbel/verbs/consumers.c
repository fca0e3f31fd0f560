// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Workarounds for particular kernel consumers, and the only file that knows one from another.
 * Each rests on the consumer's source as of Linux 6.12. Any other consumer gets plain verbs.
 *
 * A consumer is known by the module name that the core records for its PD or CQ, which
 * "rdma resource" shows. The QP's own name will not do, since rdma_cm creates most QPs.
 */
#include "compat.h"
#include "verbs/qp.h"

enum arbel_quirk {
	ARBEL_QUIRK_REAPS_SENDS_LATE	= BIT(0),
	ARBEL_QUIRK_AWAITS_DISCONNECT	= BIT(1),
	ARBEL_QUIRK_INVALIDATE_OPTIONAL	= BIT(2),
	ARBEL_QUIRK_MASKED_ATOMICS	= BIT(3),
};

static const struct {
	const char *module;
	unsigned int quirks;
} known_consumers[] = {
	{ "ib_isert", ARBEL_QUIRK_INVALIDATE_OPTIONAL },
	{ "ib_srp", ARBEL_QUIRK_REAPS_SENDS_LATE },
	{ "nvmet_rdma", ARBEL_QUIRK_INVALIDATE_OPTIONAL },
	{ "rds_rdma", ARBEL_QUIRK_MASKED_ATOMICS },
	{ "rpcrdma", ARBEL_QUIRK_INVALIDATE_OPTIONAL },
};

/* Of struct arbel_consumer. The lock guards their @node and @task, and nests inside any other. */
static LIST_HEAD(disconnecting);
static DEFINE_SPINLOCK(disconnecting_lock);

/* A process's objects have no such name, whatever the process is called. */
static bool owned_by(const struct rdma_restrack_entry *res, const char *module)
{
	return res->kern_name && !strcmp(res->kern_name, module);
}

void arbel_consumer_init(struct arbel_qp *qp, const struct ib_qp_init_attr *init)
{
	const struct rdma_restrack_entry *owner = &qp->ib.pd->res;
	struct arbel_consumer *consumer = &qp->kernel.consumer;

	INIT_LIST_HEAD(&consumer->node);
	for (int i = 0; i < ARRAY_SIZE(known_consumers); i++)
		if (owned_by(owner, known_consumers[i].module))
			consumer->quirks = known_consumers[i].quirks;

	/* The NFS client shares its module with the server, which alone handles QP events. */
	if (ARBEL_NFS_AWAITS_DISCONNECT && owned_by(owner, "rpcrdma") && !init->event_handler)
		consumer->quirks |= ARBEL_QUIRK_AWAITS_DISCONNECT;
}

/*
 * ib_cm, on a dead card. Neither way of failing its MADs is safe:
 *
 * - It takes a flushed MAD for one that it cancelled, and tells nobody. A consumer that waits for
 *   the outcome of a REQ or DREQ would wait for ever, and the device's removal with it.
 * - It reports any other error to the ID's handler, but cm_process_send_error() has by then
 *   dropped its reference to the ID. A consumer that disconnects and then destroys the ID, as most
 *   do when a device goes, frees it under that handler.
 *
 * So its MADs succeed, like datagrams lost on the wire. Destroying an ID then cancels its MAD with
 * no event, and whoever does wait gets ib_cm's own time-out.
 *
 * That takes well over a minute, and the NFS client holds on to the device until its DREQ has an
 * outcome. It also keeps its ID until then, so its DREQ can fail at once, and does.
 *
 * A MAD reaches us as a bus address, so we go by its AH. Of the MAD layer's clients, only ib_cm
 * creates AHs in atomic context: one for each message, in the task that sends it. And
 * rdma_disconnect() moves the QP to the error state just before it sends the DREQ.
 */
void arbel_consumer_moved_qp(struct arbel_qp *qp, enum ib_qp_state state)
{
	struct arbel_consumer *consumer = &qp->kernel.consumer;

	if (!(consumer->quirks & ARBEL_QUIRK_AWAITS_DISCONNECT))
		return;

	spin_lock_irq(&disconnecting_lock);
	/* If no DREQ was sent, the drain that follows ends up here. */
	list_del_init(&consumer->node);
	if (consumer->connected && state == IB_QPS_ERR) {
		consumer->task = current;
		list_add(&consumer->node, &disconnecting);
	}
	spin_unlock_irq(&disconnecting_lock);
	consumer->connected = state == IB_QPS_RTS;
}

static bool claim_awaited_dreq(void)
{
	struct arbel_consumer *consumer;
	unsigned long flags;
	bool found = false;

	spin_lock_irqsave(&disconnecting_lock, flags);
	list_for_each_entry(consumer, &disconnecting, node) {
		if (consumer->task == current) {
			list_del_init(&consumer->node);
			found = true;
			break;
		}
	}
	spin_unlock_irqrestore(&disconnecting_lock, flags);
	return found;
}

enum ib_wc_status arbel_consumer_mad_status(const struct ib_pd *pd, u32 ah_flags)
{
	if (ah_flags & RDMA_CREATE_AH_SLEEPABLE || !owned_by(&pd->res, "ib_core"))
		return IB_WC_WR_FLUSH_ERR;
	return in_task() && claim_awaited_dreq() ? IB_WC_FATAL_ERR : IB_WC_SUCCESS;
}

/* The MAD layer restarts QP1 after a send has failed, as that DREQ does, and logs a refusal. */
bool arbel_consumer_restarts_qp(const struct arbel_qp *qp, enum ib_qp_state from)
{
	return qp->ib.qp_type == IB_QPT_GSI && from == IB_QPS_SQE;
}

/*
 * ib_srp reaps its sends only when it needs their buffers. A reconnection that fails, as on a dead
 * card, marks them all free, and a success reaped after that would corrupt its list of them.
 */
void arbel_consumer_late_wc(struct ib_wc *wc)
{
	if (to_arbel_qp(wc->qp)->kernel.consumer.quirks & ARBEL_QUIRK_REAPS_SENDS_LATE &&
	    wc->status == IB_WC_SUCCESS && wc->opcode == IB_WC_SEND)
		wc->status = IB_WC_WR_FLUSH_ERR;
}

/*
 * Told of waiting CQEs, IPoIB schedules its NAPI again and also polls on. If it then uses up its
 * budget, the network stack warns. So it is not told, as under mthca. Nor need it be: its NAPI arms
 * only a CQ that it has just emptied, and the card raises an event for what has come since.
 */
bool arbel_consumer_takes_missed_events(const struct ib_cq *cq)
{
	return !owned_by(&cq->res, "ib_ipoib");
}

/*
 * The servers of NFS, NVMe-oF and iSER send with invalidate as a favour. Their clients look at the
 * completion, and see to the key themselves if it was not invalidated. That is not so for ksmbd,
 * whose clients assume that it was, nor for rtrs, where the invalidation is the message.
 *
 * RDS posts every atomic as a masked one, though the device does not claim to have those.
 */
enum ib_wr_opcode arbel_consumer_opcode(const struct arbel_qp *qp, const struct ib_send_wr *wr)
{
	unsigned int quirks = qp->kernel.consumer.quirks;

	switch (wr->opcode) {
	case IB_WR_SEND_WITH_INV:
		if (quirks & ARBEL_QUIRK_INVALIDATE_OPTIONAL)
			return IB_WR_SEND;
		break;
	case IB_WR_MASKED_ATOMIC_CMP_AND_SWP:
		if (quirks & ARBEL_QUIRK_MASKED_ATOMICS &&
		    (atomic_wr(wr)->compare_add_mask & atomic_wr(wr)->swap_mask) == U64_MAX)
			return IB_WR_ATOMIC_CMP_AND_SWP;
		break;
	case IB_WR_MASKED_ATOMIC_FETCH_AND_ADD:
		/* The mask names the bits that pass no carry on, and the top bit never does. */
		if (quirks & ARBEL_QUIRK_MASKED_ATOMICS &&
		    !(atomic_wr(wr)->compare_add_mask & ~BIT_ULL(63)))
			return IB_WR_ATOMIC_FETCH_AND_ADD;
		break;
	default:
		break;
	}
	return wr->opcode;
}

/* RDS repeats a refused post for ever, even once its socket is closed, and never tells its user. */
bool arbel_consumer_needs_error_wc(const struct arbel_qp *qp, const struct ib_send_wr *wr)
{
	return qp->kernel.consumer.quirks & ARBEL_QUIRK_MASKED_ATOMICS &&
	       (wr->opcode == IB_WR_MASKED_ATOMIC_CMP_AND_SWP ||
		wr->opcode == IB_WR_MASKED_ATOMIC_FETCH_AND_ADD);
}
