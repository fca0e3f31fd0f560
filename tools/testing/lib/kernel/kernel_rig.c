// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Queues and traffic for the cases, with every completion checked. */
#include <linux/slab.h>

#include "kernel_rig.h"

static DEFINE_SPINLOCK(report_lock);

bool rig_expect(struct rig *rig, bool ok, const char *format, ...)
{
	unsigned long flags;
	va_list args;

	if (ok)
		return !READ_ONCE(rig->failed);

	spin_lock_irqsave(&report_lock, flags);
	if (!rig->failed) {
		va_start(args, format);
		vscnprintf(rig->report, sizeof(rig->report), format, args);
		va_end(args);
		WRITE_ONCE(rig->failed, true);
	}
	spin_unlock_irqrestore(&report_lock, flags);
	return false;
}

bool rig_expect_equal(struct rig *rig, long got, long wanted, const char *what, const char *in)
{
	return rig_expect(rig, got == wanted, "%s: %s is %ld, not %ld", in, what, got, wanted);
}

void rig_note(struct rig *rig, const char *format, ...)
{
	va_list args;
	size_t used;

	spin_lock_irq(&report_lock);
	used = strlen(rig->report);
	va_start(args, format);
	if (!rig->failed)
		vscnprintf(rig->report + used, sizeof(rig->report) - used, format, args);
	va_end(args);
	spin_unlock_irq(&report_lock);
}

/* Returns @object, or NULL after failing the case. */
static void *made(struct rig *rig, void *object, const char *what)
{
	rig_expect(rig, !IS_ERR_OR_NULL(object), "no %s: %pe", what, object);
	return IS_ERR(object) ? NULL : object;
}

/* Polls the CQs that nothing else polls. Returns whether the case has failed. */
bool rig_pump(struct rig *rig)
{
	struct rig_cq *cq;

	if (rig->context == IB_POLL_DIRECT)
		list_for_each_entry(cq, &rig->cqs, link)
			if (cq->ib && !cq->manual)
				ib_process_cq_direct(cq->ib, -1);
	return READ_ONCE(rig->failed);
}

static void lane_count(struct lane *lane, const struct ib_wc *wc)
{
	if (wc->status == IB_WC_SUCCESS) {
		rig_expect(lane->rig, !lane->first_error || lane->unordered,
			   "a success follows an error");
		lane->last_length = wc->byte_len;
		lane->good++;
		return;
	}
	if (!lane->first_error)
		lane->first_error = wc->status;
	if (wc->status == IB_WC_WR_FLUSH_ERR)
		lane->flushed++;
	else
		lane->bad++;
}

static void request_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct request *request = container_of(wc->wr_cqe, struct request, cqe);
	struct lane *lane = request->lane;
	struct rig *rig = lane->rig;
	u32 number = request->number, skipped;

	if (!expect(rig, !READ_ONCE(lane->closed)) || !expect(rig, !lane->qp || wc->qp == lane->qp))
		return;
	lane_count(lane, wc);
	if (lane->unordered) {
		number = lane->done;
	} else {
		if (!rig_expect(rig, number - lane->done < lane->size, "request %u completed again",
				number))
			return;
		for (skipped = lane->done; skipped != number; skipped++)
			rig_expect(rig, !lane->requests[skipped % lane->size].signalled,
				   "request %u completed before %u", number, skipped);
		if (wc->status == IB_WC_SUCCESS && expect(rig, request->signalled) &&
		    wc->opcode == IB_WC_RECV)
			expect_equal(rig, be32_to_cpu(wc->ex.imm_data), lane->salt + number);
	}
	/* Pairs with lane_pending(). */
	smp_store_release(&lane->done, number + 1);
}

static void lane_init(struct rig *rig, struct lane *lane, u32 depth)
{
	lane->rig = rig;
	/* Twice the depth, so that a request which a full queue refuses overwrites no other. */
	lane->size = 2 * depth;
	lane->requests = made(rig, kvcalloc(lane->size, sizeof(*lane->requests), GFP_KERNEL),
			      "memory");
}

static struct ib_cqe *lane_request(struct lane *lane, u32 number, bool signalled)
{
	struct request *request = &lane->requests[number % lane->size];

	*request = (struct request){ { request_done }, lane, number, signalled };
	return &request->cqe;
}

static void cq_completion(struct ib_cq *ibcq, void *context)
{
	struct rig_cq *cq = context;

	expect_equal(cq->rig, atomic_inc_return(&cq->running), 1);
	WRITE_ONCE(cq->cpu, raw_smp_processor_id());
	atomic_inc_return(&cq->events);
	mdelay(cq->dawdle_us / USEC_PER_MSEC);
	atomic_dec(&cq->running);
}

static void cq_event(struct ib_event *event, void *context)
{
	struct rig_cq *cq = context;

	if (expect_equal(cq->rig, event->event, IB_EVENT_CQ_ERR))
		atomic_inc(&cq->errors);
}

static struct rig_cq *new_cq(struct rig *rig)
{
	struct rig_cq *cq = kzalloc(sizeof(*cq), GFP_KERNEL | __GFP_NOFAIL);

	cq->rig = rig;
	list_add(&cq->link, &rig->cqs);
	return cq;
}

struct rig_cq *rig_cq(struct rig *rig, u32 cqe)
{
	struct rig_cq *cq = new_cq(rig);

	if (!rig->failed)
		cq->ib = made(rig, ib_alloc_cq_any(rig->dev, cq, cqe, rig->context), "CQ");
	return cq;
}

struct rig_cq *rig_manual_cq_ex(struct rig *rig, const struct ib_cq_init_attr *attr)
{
	struct rig_cq *cq = new_cq(rig);

	cq->manual = true;
	if (!rig->failed)
		cq->ib = made(rig, __ib_create_cq(rig->dev, cq_completion, cq_event, cq, attr,
						  rig->consumer), "CQ");
	return cq;
}

struct rig_cq *rig_manual_cq(struct rig *rig, u32 cqe)
{
	return rig_manual_cq_ex(rig, &(struct ib_cq_init_attr){ .cqe = cqe });
}

int rig_poll(struct rig_cq *cq, int budget)
{
	struct ib_wc wc[8];
	int total = 0, count;

	while (total < budget && !cq->rig->failed) {
		count = ib_poll_cq(cq->ib, min_t(int, budget - total, ARRAY_SIZE(wc)), wc);
		if (!rig_expect(cq->rig, count >= 0, "ib_poll_cq gave %d", count) || !count)
			break;
		for (int i = 0; i < count; i++)
			if (expect(cq->rig, wc[i].wr_cqe))
				wc[i].wr_cqe->done(cq->ib, &wc[i]);
		total += count;
	}
	return total;
}

int rig_arm(struct rig_cq *cq, enum ib_cq_notify_flags flags)
{
	return cq->rig->failed ? 0 : ib_req_notify_cq(cq->ib, flags);
}

void rig_destroy_cq(struct rig_cq *cq)
{
	if (cq->ib && cq->manual)
		ib_destroy_cq(cq->ib);
	else if (cq->ib)
		ib_free_cq(cq->ib);
	cq->ib = NULL;
}

static void srq_event(struct ib_event *event, void *context)
{
	struct rig_srq *srq = context;

	if (expect_equal(srq->lane.rig, event->event, IB_EVENT_SRQ_LIMIT_REACHED))
		atomic_inc(&srq->limit_events);
}

struct rig_srq *rig_srq(struct rig *rig, u32 depth)
{
	struct rig_srq *srq = kzalloc(sizeof(*srq), GFP_KERNEL | __GFP_NOFAIL);
	struct ib_srq_init_attr init = {
		.event_handler = srq_event,
		.srq_context = srq,
		.attr = { .max_wr = depth, .max_sge = 1 },
	};

	list_add(&srq->link, &rig->srqs);
	lane_init(rig, &srq->lane, depth);
	if (!rig->failed)
		srq->ib = made(rig, ib_create_srq(rig->pd, &init), "SRQ");
	return srq;
}

static void qp_event(struct ib_event *event, void *context)
{
	struct loop *loop = context;

	WRITE_ONCE(loop->event_irqs_off, irqs_disabled());
	if (event->event == IB_EVENT_QP_LAST_WQE_REACHED)
		atomic_inc(&loop->last_wqe_events);
	else if (event->event != IB_EVENT_COMM_EST)
		atomic_inc(&loop->fatal_events);
}

void loop_move(struct loop *loop, enum ib_qp_state state)
{
	static const int masks[IB_QPS_ERR + 1] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_SQ_PSN |
			       IB_QP_MAX_QP_RD_ATOMIC,
	};
	struct rig *rig = loop->rig;
	struct ib_qp_attr attr = {
		.qp_state = state,
		.port_num = RIG_PORT,
		.qp_access_flags = IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ |
				   IB_ACCESS_REMOTE_ATOMIC,
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = RIG_PORT,
			     .ib.dlid = rig->lid },
		.path_mtu = IB_MTU_1024,
		.min_rnr_timer = IB_RNR_TIMER_010_24,
		.timeout = 20,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	if (rig->failed)
		return;
	attr.dest_qp_num = loop->ib->qp_num;
	expect_equal(rig, ib_modify_qp(loop->ib, &attr, IB_QP_STATE | masks[state]), 0);
}

static struct loop *new_loop(struct rig *rig, struct rig_srq *srq, u32 depth)
{
	struct loop *loop = kzalloc(sizeof(*loop), GFP_KERNEL | __GFP_NOFAIL);
	u32 lkey = rig->pd->local_dma_lkey;

	loop->rig = rig;
	loop->srq = srq;
	loop->recv = srq ? &srq->lane : &loop->own_recv;
	loop->own_recv.salt = ++rig->loops_made << 20;
	loop->send_sge = (struct ib_sge){ rig->dma, RIG_MESSAGE, lkey };
	loop->recv_sge = (struct ib_sge){ rig->dma + RIG_MESSAGE, RIG_MESSAGE, lkey };
	loop->chain = made(rig, kvcalloc(2 * depth, sizeof(*loop->chain), GFP_KERNEL), "memory");
	lane_init(rig, &loop->send, depth);
	lane_init(rig, &loop->own_recv, depth);
	list_add(&loop->link, &rig->loops);
	return loop;
}

static struct loop *loop_connect(struct loop *loop)
{
	loop->send.qp = loop->ib;
	loop->own_recv.qp = loop->ib;
	loop_move(loop, IB_QPS_INIT);
	loop_move(loop, IB_QPS_RTR);
	loop_move(loop, IB_QPS_RTS);
	return loop;
}

struct loop *rig_loop(struct rig *rig, struct rig_cq *send_cq, struct rig_cq *recv_cq,
		      struct rig_srq *srq, u32 depth, u32 max_inline)
{
	struct loop *loop = new_loop(rig, srq, depth);
	struct ib_qp_init_attr init = {
		.event_handler = rig->no_qp_events ? NULL : qp_event,
		.qp_context = loop,
		.send_cq = send_cq->ib,
		.recv_cq = recv_cq->ib,
		.srq = srq ? srq->ib : NULL,
		.cap = { depth, srq ? 0 : depth, 2, !srq, max_inline },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};

	if (!rig->failed)
		loop->ib = made(rig, ib_create_qp(rig->pd, &init), "QP");
	loop->cap = init.cap;
	return loop_connect(loop);
}

struct loop *loop_reset(struct loop *old)
{
	struct loop *loop = new_loop(old->rig, old->srq, old->send.size / 2);

	loop_move(old, IB_QPS_RESET);
	loop->cap = old->cap;
	swap(loop->ib, old->ib);
	return loop_connect(loop);
}

void loop_destroy(struct loop *loop)
{
	if (loop->ib)
		expect_equal(loop->rig, ib_destroy_qp(loop->ib), 0);
	loop->ib = NULL;
}

void loop_prepare(struct loop *loop, u32 count, u32 every, int flags)
{
	for (u32 i = 0; i < count && !loop->rig->failed; i++) {
		bool last = i == count - 1, signalled = last || (i + 1) % every == 0;
		u32 number = loop->send.posted + i;

		loop->chain[i] = (struct ib_rdma_wr){ .wr = {
			.next = last ? NULL : &loop->chain[i + 1].wr,
			.wr_cqe = lane_request(&loop->send, number, signalled),
			.sg_list = &loop->send_sge,
			.num_sge = 1,
			.opcode = IB_WR_SEND_WITH_IMM,
			.send_flags = flags | (signalled ? IB_SEND_SIGNALED : 0),
			.ex.imm_data = cpu_to_be32(loop->recv->salt + number),
		} };
	}
}

int loop_post(struct loop *loop, u32 count)
{
	const struct ib_send_wr *bad = NULL;
	int err;

	if (loop->rig->failed)
		return 0;
	err = ib_post_send(loop->ib, &loop->chain->wr, &bad);
	if (err && !expect(loop->rig, bad))
		return err;
	loop->send.posted += err ? rdma_wr(bad) - loop->chain : count;
	return err;
}

void loop_send(struct loop *loop, u32 count, u32 every, int flags)
{
	loop_prepare(loop, count, every, flags);
	expect_equal(loop->rig, loop_post(loop, count), 0);
}

void loop_prepare_recv(struct loop *loop, struct ib_recv_wr *wr, u32 count)
{
	for (u32 i = 0; i < count; i++)
		wr[i] = (struct ib_recv_wr){
			.next = i + 1 < count ? &wr[i + 1] : NULL,
			.wr_cqe = lane_request(loop->recv, loop->recv->posted++, true),
			.sg_list = &loop->recv_sge,
			.num_sge = 1,
		};
}

void loop_recv(struct loop *loop, u32 count)
{
	struct ib_recv_wr wr[8];
	const struct ib_recv_wr *bad;
	u32 n;

	for (; count && !loop->rig->failed; count -= n) {
		n = min_t(u32, count, ARRAY_SIZE(wr));
		loop_prepare_recv(loop, wr, n);
		if (loop->srq)
			expect_equal(loop->rig, ib_post_srq_recv(loop->srq->ib, wr, &bad), 0);
		else
			expect_equal(loop->rig, ib_post_recv(loop->ib, wr, &bad), 0);
	}
}

void loop_deliver(struct loop *loop, u32 count, int flags)
{
	loop_recv(loop, count);
	loop_send(loop, count, count, flags);
	await(loop->rig, !lane_pending(&loop->send));
}

void loop_stream(struct loop *loop, u32 total, u32 shortest, u32 longest, u32 every)
{
	u32 depth = loop->send.size / 2, before = loop->recv->good;
	struct rig *rig = loop->rig;

	for (u32 sent = 0, turn = 0, n; sent < total && !rig->failed; sent += n, turn++) {
		n = min(total - sent, shortest + turn * 37 % (longest - shortest + 1));
		await(rig, max(lane_pending(&loop->send), lane_pending(loop->recv)) + n <= depth);
		loop_recv(loop, n);
		loop_send(loop, n, every, 0);
	}
	await(rig, !lane_pending(&loop->send) && !lane_pending(loop->recv));
	expect_equal(rig, loop->send.first_error, IB_WC_SUCCESS);
	expect_equal(rig, loop->recv->good - before, total);
}

int rig_open(struct rig *rig)
{
	struct ib_port_attr port;

	INIT_LIST_HEAD(&rig->cqs);
	INIT_LIST_HEAD(&rig->srqs);
	INIT_LIST_HEAD(&rig->loops);
	if (expect_equal(rig, ib_query_port(rig->dev, RIG_PORT, &port), 0) &&
	    expect_equal(rig, port.state, IB_PORT_ACTIVE))
		rig->lid = port.lid;
	rig->pd = made(rig, __ib_alloc_pd(rig->dev, 0, rig->consumer), "PD");
	rig->memory = made(rig, dma_alloc_coherent(rig->dev->dma_device, 2 * RIG_MESSAGE, &rig->dma,
						   GFP_KERNEL), "memory");
	return rig->failed ? -EIO : 0;
}

void rig_close(struct rig *rig)
{
	struct rig_srq *srq, *next_srq;
	struct loop *loop, *next_loop;
	struct rig_cq *cq, *next_cq;

	list_for_each_entry(loop, &rig->loops, link)
		loop_destroy(loop);
	list_for_each_entry_safe(cq, next_cq, &rig->cqs, link) {
		rig_destroy_cq(cq);
		kfree(cq);
	}
	/* Only now is no poller left that could hold a request. */
	list_for_each_entry_safe(srq, next_srq, &rig->srqs, link) {
		if (srq->ib)
			ib_destroy_srq(srq->ib);
		kvfree(srq->lane.requests);
		kfree(srq);
	}
	list_for_each_entry_safe(loop, next_loop, &rig->loops, link) {
		kvfree(loop->send.requests);
		kvfree(loop->own_recv.requests);
		kvfree(loop->chain);
		kfree(loop);
	}
	if (rig->memory)
		dma_free_coherent(rig->dev->dma_device, 2 * RIG_MESSAGE, rig->memory, rig->dma);
	if (rig->pd)
		ib_dealloc_pd(rig->pd);
}
