// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Random verbs calls. Each thread has objects of its own, and all share a context, a PD and a CQ.
 * Any call may fail, with an errno. No request may complete twice, or without having been posted.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "random.h"
#include "raw.h"

#define THREADS 2
#define SLOTS 4
#define BUFFER_BYTES (3 * PAGE)
#define MAX_REQUESTS (1 << 22)

struct pool {
	unsigned short random[3];
	struct ibv_cq *cq[SLOTS];
	struct ibv_srq *srq[SLOTS];
	struct ibv_mr *mr[SLOTS];
	struct ibv_mw *mw[SLOTS];
	struct end end[SLOTS];
	struct ibv_ah *ah;
	uint8_t *memory;
};

static __thread struct pool my;
static struct port *port;
static struct ibv_cq *common_cq;
static struct raw raw;
static atomic_bool outstanding[MAX_REQUESTS];
static atomic_uint next_id;

static uint32_t below(uint32_t limit)
{
	return nrand48(my.random) % limit;
}

static bool rarely(void)
{
	return !below(16);
}

/* Now and then, a value that is likely to be out of range. */
static uint32_t mostly(uint32_t sensible)
{
	static const uint32_t edges[] = { 0, 1, 255, 256, 65535, 1 << 24, INT32_MAX, UINT32_MAX };

	return rarely() ? edges[below(ARRAY_SIZE(edges))] : sensible;
}

static bool succeeded(int err)
{
	assert_in_range(err, 0, EHWPOISON);
	return !err;
}

static void *created(void *object)
{
	assert_true(object || errno);
	return object;
}

static uint64_t new_id(void)
{
	uint32_t id = next_id++;

	assert_true(id < MAX_REQUESTS);
	outstanding[id] = true;
	return id;
}

static struct ibv_cq *some_cq(void)
{
	return my.cq[below(SLOTS)] ?: common_cq;
}

static void toggle_cq(int i)
{
	if (my.cq[i])
		my.cq[i] = succeeded(ibv_destroy_cq(my.cq[i])) ? NULL : my.cq[i];
	else
		my.cq[i] = created(ibv_create_cq(port->ctx, mostly(1 + below(200)), NULL, NULL,
						 mostly(below(port->ctx->num_comp_vectors))));
}

static void toggle_srq(int i)
{
	struct ibv_srq_init_attr init = { .attr = { mostly(1 + below(40)), mostly(1 + below(3)) } };

	if (my.srq[i])
		my.srq[i] = succeeded(ibv_destroy_srq(my.srq[i])) ? NULL : my.srq[i];
	else
		my.srq[i] = created(ibv_create_srq(port->pd, &init));
}

static void toggle_mr(int i)
{
	uint8_t *buffer = my.memory + i * BUFFER_BYTES;
	uint32_t offset = below(PAGE);
	int rights = rarely() ? (int)below(64) : ALL_RIGHTS | IBV_ACCESS_MW_BIND;

	if (my.mr[i]) {
		my.mr[i] = succeeded(ibv_dereg_mr(my.mr[i])) ? NULL : my.mr[i];
		return;
	}
	/* The old pages stay pinned if the card has kept their key. DMA debugging would object. */
	assert_ok(madvise(buffer, BUFFER_BYTES, MADV_DONTNEED));
	my.mr[i] = created(ibv_reg_mr(port->pd, buffer + offset,
				      rarely() ? 0 : BUFFER_BYTES - offset, rights));
}

static void toggle_mw(int i)
{
	if (my.mw[i])
		my.mw[i] = succeeded(ibv_dealloc_mw(my.mw[i])) ? NULL : my.mw[i];
	else
		my.mw[i] = created(ibv_alloc_mw(port->pd, mostly(IBV_MW_TYPE_1)));
}

static int set_membership(struct ibv_qp *qp, uint8_t group, bool member)
{
	union ibv_gid gid = { .raw = { 0xff, 0x12, [15] = group } };

	return (member ? ibv_attach_mcast : ibv_detach_mcast)(qp, &gid, 0xc001);
}

static void toggle_membership(int i)
{
	if (my.end[i].qp)
		succeeded(set_membership(my.end[i].qp, below(2), below(2)));
}

/* Takes a QP through its states towards any of this thread's, itself included. */
static void connect_qp(int i)
{
	struct end *end = &my.end[i];
	struct ibv_qp *peer = my.end[below(SLOTS)].qp;
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RESET };

	if (!end->qp || !succeeded(ibv_modify_qp(end->qp, &attr, IBV_QP_STATE)))
		return;
	end->peer = (struct address){ .lid = port->lid,
				      .qpn = (peer && rarely() ? peer : end->qp)->qp_num };
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		succeeded(ibv_modify_qp(end->qp, &attr, describe_step(end, state, &attr)));
}

static void toggle_qp(int i)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	struct ibv_qp_init_attr init = {
		.send_cq = some_cq(),
		.recv_cq = some_cq(),
		.srq = below(2) ? my.srq[below(SLOTS)] : NULL,
		.cap = { mostly(1 + below(30)), mostly(1 + below(30)), mostly(2), mostly(2),
			 mostly(below(100)) },
		.qp_type = types[below(ARRAY_SIZE(types))],
		.sq_sig_all = below(2),
	};
	struct end *end = &my.end[i];

	if (end->qp) {
		end->qp = succeeded(ibv_destroy_qp(end->qp)) ? NULL : end->qp;
		return;
	}
	*end = (struct end){
		.port = port,
		.shape = { .type = init.qp_type, .mtu = IBV_MTU_1024, .impatient = true },
		.qp = created(ibv_create_qp(port->pd, &init)),
	};
	connect_qp(i);
}

/* A step towards any state, often with a field or a bit of the mask spoiled. */
static void modify_qp(int i)
{
	struct ibv_qp_attr attr;
	int mask;

	if (!my.end[i].qp)
		return;
	mask = describe_step(&my.end[i], below(IBV_QPS_ERR + 2), &attr);
	if (below(2))
		((uint8_t *)&attr)[below(sizeof(attr))] = below(256);
	if (below(2))
		mask ^= 1 << below(22);
	succeeded(ibv_modify_qp(my.end[i].qp, &attr, mask));
	succeeded(ibv_query_qp(my.end[i].qp, &attr, mask, &(struct ibv_qp_init_attr){}));
}

static struct ibv_sge some_piece(uint32_t bytes)
{
	struct ibv_mr *mr = my.mr[below(SLOTS)];

	for (int i = 0; !mr && i < SLOTS; i++)
		mr = my.mr[i];
	if (!mr)
		return (struct ibv_sge){ below(PAGE), bytes, mostly(0x100) };
	return (struct ibv_sge){ ((uintptr_t)mr->addr + 8 + rarely() * BUFFER_BYTES) & ~7UL, bytes,
				 mr->lkey ^ rarely() };
}

static void post_send(int i)
{
	struct end *end = &my.end[i];
	struct ibv_sge sge[2] = { some_piece(below(2) ? 8 : below(1500)), some_piece(below(50)) };
	struct ibv_sge remote = some_piece(0);
	struct ibv_send_wr *bad, wr = {
		.sg_list = sge,
		.num_sge = below(3),
		.opcode = below(2) ? IBV_WR_SEND : mostly(below(IBV_WR_ATOMIC_FETCH_AND_ADD + 1)),
		.send_flags = below(IBV_SEND_INLINE),
		.wr.rdma = { remote.addr, remote.lkey },
	};

	if (!end->qp)
		return;
	if (end->shape.type == IBV_QPT_UD) {
		wr.wr.ud.ah = my.ah;
		wr.wr.ud.remote_qpn = end->peer.qpn;
		wr.wr.ud.remote_qkey = mostly(TEST_QKEY);
	} else if (wr.opcode >= IBV_WR_ATOMIC_CMP_AND_SWP) {
		wr.wr.atomic.rkey = remote.lkey;
	}
	wr.wr_id = new_id();
	if (!succeeded(ibv_post_send(end->qp, &wr, &bad)))
		outstanding[wr.wr_id] = false;
}

static void post_receive(int i)
{
	struct ibv_sge sge = some_piece(rarely() ? below(50) : 2000);
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = !rarely() };
	struct ibv_qp *qp = my.end[i].qp;

	if (!qp)
		return;
	wr.wr_id = new_id();
	if (!succeeded(qp->srq ? ibv_post_srq_recv(qp->srq, &wr, &bad) :
				 ibv_post_recv(qp, &wr, &bad)))
		outstanding[wr.wr_id] = false;
}

static void bind_window(int i)
{
	struct ibv_mr *mr = my.mr[below(SLOTS)];
	struct ibv_mw *mw = my.mw[below(SLOTS)];
	struct ibv_mw_bind bind;

	if (!mr || !mw || !my.end[i].qp)
		return;
	bind = (struct ibv_mw_bind){
		.wr_id = new_id(),
		.bind_info = { mr, (uintptr_t)mr->addr, mostly(PAGE), REMOTE_RIGHTS },
	};
	if (!succeeded(ibv_bind_mw(my.end[i].qp, mw, &bind)))
		outstanding[bind.wr_id] = false;
}

static bool device_has_gone(void)
{
	return ibv_query_port(port->ctx, port->num, &(struct ibv_port_attr){}) == EIO;
}

/* Either thread may read the event, so it is noted in the CQ. */
static bool has_overrun(struct ibv_cq *cq)
{
	struct ibv_async_event event;

	while (!ibv_get_async_event(port->ctx, &event)) {
		if (event.event_type == IBV_EVENT_CQ_ERR)
			__atomic_store_n(&event.element.cq->cq_context, port, __ATOMIC_RELAXED);
		ibv_ack_async_event(&event);
	}
	return __atomic_load_n(&cq->cq_context, __ATOMIC_RELAXED);
}

static void poll_cq(int i)
{
	struct ibv_cq *cq = my.cq[i] ?: common_cq;
	struct ibv_wc wc[8];
	int got = ibv_poll_cq(cq, 1 + below(ARRAY_SIZE(wc)), wc);

	/* Nothing keeps a CQ large enough for its QPs, and the callers go on through a reset. */
	if (got == -EIO) {
		await(has_overrun(cq) || device_has_gone());
		return;
	}
	assert_in_range(got, 0, ARRAY_SIZE(wc));
	while (got--) {
		uint64_t id = wc[got].wr_id;

		if (id >= next_id || !atomic_exchange(&outstanding[id], false))
			die("request %lu completed, but was not outstanding", id);
	}
}

static void resize_cq(int i)
{
	succeeded(ibv_resize_cq(some_cq(), mostly(1 + below(300))));
}

static void tune_queues(int i)
{
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE, { below(8), below(500) } };
	struct ibv_srq_attr limit = { .srq_limit = mostly(below(8)) };

	succeeded(ibv_req_notify_cq(some_cq(), below(2)));
	succeeded(ibv_modify_cq(some_cq(), &moderation));
	if (my.srq[i])
		succeeded(ibv_modify_srq(my.srq[i], &limit, mostly(IBV_SRQ_LIMIT)));
}

static void create_by_hand(int i)
{
	struct order order = raw_order(&raw, below(QUEUE_KINDS));
	uint32_t handle;

	order.key = mostly(order.key);
	order.pdn = mostly(order.pdn);
	order.depth = mostly(order.depth);
	order.index[i % 2] = mostly(order.index[i % 2]);
	order.page[i % 2] += mostly(0);
	if (succeeded(raw_create(&raw, order, &handle)))
		succeeded(raw_destroy(&raw, order.kind, handle));
}

static const struct {
	void (*call)(int slot);
	uint32_t weight;
} calls[] = {
	{ post_send, 14 }, { post_receive, 14 }, { poll_cq, 14 }, { bind_window, 1 },
	{ toggle_cq, 2 }, { toggle_srq, 1 }, { toggle_qp, 3 }, { toggle_mr, 1 }, { toggle_mw, 1 },
	{ toggle_membership, 1 }, { connect_qp, 4 }, { modify_qp, 2 }, { resize_cq, 2 },
	{ tune_queues, 2 }, { create_by_hand, 2 },
};

static void *call_at_random(void *seed)
{
	struct ibv_ah_attr path = { .dlid = port->lid, .port_num = port->num };
	uint32_t total = 0;

	memcpy(my.random, &seed, sizeof(my.random));
	my.memory = new_memory(SLOTS * BUFFER_BYTES);
	my.ah = ibv_create_ah(port->pd, &path);
	assert_non_null(my.ah);
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		total += calls[i].weight;

	for (; !self->stop; self->progress++) {
		uint32_t pick = below(total), i = 0;

		while (pick >= calls[i].weight)
			pick -= calls[i++].weight;
		errno = 0;
		calls[i].call(below(SLOTS));
		if (rarely())
			usleep(1000);
	}
	return NULL;
}

/* It destroys nothing at the end: the kernel must take apart whatever tangle is left. */
void keep_calling(void)
{
	pthread_t threads[THREADS];

	port = near_port();
	assert_ok(fcntl(port->ctx->async_fd, F_SETFL, O_NONBLOCK));
	common_cq = new_cq(port, 500);
	raw = raw_open();
	raw_prepare_qps(&raw);
	/* Fixes where the two pages are pinned. DMA debugging objects to a page pinned twice. */
	assert_ok(raw_create(&raw, raw_order(&raw, RAW_QP), &(uint32_t){ 0 }));
	for (uintptr_t i = 0; i < THREADS; i++) {
		uintptr_t seed = (self->argument * THREADS + i) * 0x9e3779b97f4b;

		assert_ok(pthread_create(&threads[i], NULL, call_at_random, (void *)seed));
	}
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_join(threads[i], NULL));
	_exit(0);
}
