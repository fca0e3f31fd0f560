// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posts requests, waits for completions and events, and writes and checks seeded bytes. */
#include <endian.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "traffic.h"

#define POLL_BATCH 16

/* Depends on the position too, so that bytes which land in the wrong place do not match. */
static uint8_t seeded_byte(uint32_t seed, uint32_t position)
{
	uint32_t mixed = (position + seed * 0x01000193) * 0x9e3779b1;

	return (mixed ^ mixed >> 15) * 0x85ebca6b >> 24;
}

void fill_seeded(void *buf, size_t bytes, uint32_t seed)
{
	for (size_t i = 0; i < bytes; i++)
		((uint8_t *)buf)[i] = seeded_byte(seed, i);
}

void assert_seeded(const void *buf, size_t bytes, uint32_t seed)
{
	const uint8_t *got = buf;

	for (size_t i = 0; i < bytes; i++)
		if (got[i] != seeded_byte(seed, i))
			die("byte %zu of %zu is %#x, not %#x (seed %u)", i, bytes, got[i],
			    seeded_byte(seed, i), seed);
}

void assert_zeroed(const void *buf, size_t bytes)
{
	for (size_t i = 0; i < bytes; i++)
		if (((const uint8_t *)buf)[i])
			die("byte %zu of %zu was overwritten", i, bytes);
}

void keep_waiting(double since, const char *what)
{
	if (now() - since > PATIENCE_MS / 1000)
		die("gave up waiting for %s", what);
	usleep(100);
}

struct ibv_sge piece_of(const struct ibv_mr *mr, size_t offset, uint32_t bytes)
{
	return (struct ibv_sge){ (uintptr_t)mr->addr + offset, bytes, mr->lkey };
}

uint32_t immediate_for(uint64_t id)
{
	return htobe32(0xa1b20000 + id);
}

void build(struct request *req, const struct end *end, enum ibv_wr_opcode opcode, uint64_t id,
	   uint32_t bytes)
{
	struct ibv_send_wr *wr = &req->wr;

	req->sge[0] = piece_of(end->mr, 0, bytes);
	*wr = (struct ibv_send_wr){
		.wr_id = id,
		.sg_list = req->sge,
		.num_sge = !!bytes,
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
		.imm_data = immediate_for(id),
	};
	if (end->shape.type == IBV_QPT_UD) {
		wr->wr.ud.ah = end->ah;
		wr->wr.ud.remote_qpn = end->peer.qpn;
		wr->wr.ud.remote_qkey = TEST_QKEY;
	} else if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr->wr.atomic.remote_addr = end->peer.buffer;
		wr->wr.atomic.rkey = end->peer.rkey;
	} else {
		wr->wr.rdma.remote_addr = end->peer.buffer;
		wr->wr.rdma.rkey = end->peer.rkey;
	}
}

struct request *build_chain(const struct end *end, enum ibv_wr_opcode opcode, uint64_t first,
			    int count, uint32_t bytes)
{
	struct request *chain = malloc(count * sizeof(*chain));

	for (int i = 0; i < count; i++) {
		build(&chain[i], end, opcode, first + i, bytes);
		if (i)
			chain[i - 1].wr.next = &chain[i].wr;
	}
	return chain;
}

void submit(struct end *end, struct request *req)
{
	struct ibv_send_wr *bad;

	assert_ok(ibv_post_send(end->qp, &req->wr, &bad));
}

void post(struct end *end, enum ibv_wr_opcode opcode, uint64_t id, uint32_t bytes)
{
	struct request req;

	build(&req, end, opcode, id, bytes);
	submit(end, &req);
}

int try_receive(struct end *end, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	if (end->shape.srq)
		return ibv_post_srq_recv(end->shape.srq, wr, bad);
	return ibv_post_recv(end->qp, wr, bad);
}

void receive_into(struct end *end, uint64_t id, struct ibv_sge *sge, int sges)
{
	struct ibv_recv_wr wr = { .wr_id = id, .sg_list = sge, .num_sge = sges }, *bad;

	assert_ok(try_receive(end, &wr, &bad));
}

void post_receives(struct end *end, uint64_t first, int count)
{
	struct ibv_sge sge = piece_of(end->mr, 0, end->shape.bytes);
	struct ibv_recv_wr *chain = malloc(count * sizeof(*chain)), *bad;

	for (int i = 0; i < count; i++)
		chain[i] = (struct ibv_recv_wr){
			.wr_id = first + i,
			.next = i + 1 < count ? &chain[i + 1] : NULL,
			.sg_list = &sge,
			.num_sge = 1,
		};
	assert_ok(try_receive(end, chain, &bad));
	free(chain);
}

static int poll_some(struct ibv_cq *cq, int most, struct ibv_wc *wc)
{
	int got = ibv_poll_cq(cq, most, wc);

	if (got < 0 || got > most)
		die("polling for %d returned %d", most, got);
	return got;
}

static int await_some(struct ibv_cq *cq, int most, struct ibv_wc *wc)
{
	int got = poll_some(cq, most, wc);

	if (got)
		return got;
	for (double since = now(); !got; got = poll_some(cq, most, wc))
		keep_waiting(since, "a completion");
	return got;
}

struct ibv_wc next_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	await_some(cq, 1, &wc);
	return wc;
}

void assert_completion(const struct ibv_wc *wc, uint64_t id, enum ibv_wc_status status)
{
	if (wc->wr_id != id || wc->status != status)
		die("got request %lu with '%s', not request %lu with '%s'", wc->wr_id,
		    ibv_wc_status_str(wc->status), id, ibv_wc_status_str(status));
}

struct ibv_wc expect(struct ibv_cq *cq, uint64_t id, enum ibv_wc_status status)
{
	struct ibv_wc wc = next_completion(cq);

	assert_completion(&wc, id, status);
	return wc;
}

void expect_run(struct ibv_cq *cq, uint64_t first, int count, enum ibv_wc_status status)
{
	struct ibv_wc wc[POLL_BATCH];

	while (count) {
		int got = await_some(cq, MIN(count, POLL_BATCH), wc);

		for (int i = 0; i < got; i++)
			assert_completion(&wc[i], first++, status);
		count -= got;
	}
}

void assert_empty(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	if (poll_some(cq, 1, &wc))
		die("request %lu of QP %#x completed with '%s', unexpectedly", wc.wr_id, wc.qp_num,
		    ibv_wc_status_str(wc.status));
}

void assert_stays_empty(struct ibv_cq *cq)
{
	usleep(QUIET_MS * 1000);
	assert_empty(cq);
}

void deliver(struct pair pair, uint64_t first, int count)
{
	struct request *chain = build_chain(pair.tx, IBV_WR_SEND, first, count, 8);

	for (int i = 0; i < count - 1; i++)
		chain[i].wr.send_flags = 0;
	post_receives(pair.rx, first, count);
	submit(pair.tx, chain);
	expect(pair.tx->cq, first + count - 1, IBV_WC_SUCCESS);
	free(chain);
}

struct pair feeder_of(struct ibv_cq *cq, int depth)
{
	return in_loopback(SHAPE(.depth = depth), SHAPE(.depth = depth, .cq = cq));
}

struct ibv_wc assert_carries_data(struct pair pair)
{
	int offset = pair.rx->shape.type == IBV_QPT_UD ? GRH_BYTES : 0;
	static uint32_t seed = 7000;
	const int bytes = 200;
	struct ibv_wc wc;

	fill_seeded(pair.tx->buf, bytes, ++seed);
	post_receives(pair.rx, seed, 1);
	post(pair.tx, IBV_WR_SEND, seed, bytes);
	expect(pair.tx->cq, seed, IBV_WC_SUCCESS);
	wc = expect(pair.rx->shape.recv_cq, seed, IBV_WC_SUCCESS);
	assert_int_equal(wc.qp_num, pair.rx->qp->qp_num);
	assert_int_equal(wc.byte_len, offset + bytes);
	assert_seeded(pair.rx->buf + offset, bytes, seed);
	return wc;
}

bool readable_within(int fd, int ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, ms) == 1;
}

void expect_cq_event(struct ibv_cq *cq)
{
	struct ibv_cq *fired;
	void *context;

	if (!readable_within(cq->channel->fd, PATIENCE_MS))
		die("no completion event came");
	assert_ok(ibv_get_cq_event(cq->channel, &fired, &context));
	assert_ptr_equal(fired, cq);
	assert_ptr_equal(context, cq->cq_context);
	ibv_ack_cq_events(cq, 1);
}

void assert_no_cq_event(struct ibv_cq *cq)
{
	if (readable_within(cq->channel->fd, QUIET_MS))
		die("a completion event came, unexpectedly");
}

static bool next_async(struct ibv_context *ctx, int ms, struct ibv_async_event *event)
{
	if (!readable_within(ctx->async_fd, ms))
		return false;
	assert_ok(ibv_get_async_event(ctx, event));
	ibv_ack_async_event(event);
	return true;
}

/* The subnet manager causes these whenever it likes. */
static bool is_port_event(enum ibv_event_type type)
{
	return (type >= IBV_EVENT_PORT_ACTIVE && type <= IBV_EVENT_SM_CHANGE) ||
	       type == IBV_EVENT_CLIENT_REREGISTER || type == IBV_EVENT_GID_CHANGE;
}

static bool next_object_event(struct ibv_context *ctx, int ms, struct ibv_async_event *event)
{
	while (next_async(ctx, ms, event))
		if (!is_port_event(event->event_type))
			return true;
	return false;
}

void expect_async(struct ibv_context *ctx, enum ibv_event_type type, const void *object)
{
	struct ibv_async_event event;

	if (!next_object_event(ctx, PATIENCE_MS, &event))
		die("no '%s' event came", ibv_event_type_str(type));
	assert_string_equal(ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	assert_ptr_equal(event.element.qp, object);
}

void expect_port_event(struct port *port, enum ibv_event_type type)
{
	struct ibv_async_event event;

	while (next_async(port->ctx, PATIENCE_MS, &event))
		if (event.event_type == type && event.element.port_num == port->num)
			return;
	die("no '%s' event came for port %d", ibv_event_type_str(type), port->num);
}

void assert_no_async(struct ibv_context *ctx)
{
	struct ibv_async_event event;

	if (next_object_event(ctx, QUIET_MS, &event))
		die("a '%s' event came, unexpectedly", ibv_event_type_str(event.event_type));
}

static void *run_poller(void *arg)
{
	struct poller *poller = arg;
	struct ibv_wc wc[3];

	while (!poller->stop) {
		int got = poll_some(poller->cq, ARRAY_SIZE(wc), wc);

		for (int i = 0; i < got; i++)
			if (wc[i].qp_num == poller->qpn)
				assert_completion(&wc[i], poller->seen++, IBV_WC_SUCCESS);
		if (!got)
			usleep(500);
	}
	return NULL;
}

struct poller *start_poller(struct end *end)
{
	struct poller *poller = calloc(1, sizeof(*poller));

	poller->cq = end->cq;
	poller->qpn = end->qp->qp_num;
	assert_ok(pthread_create(&poller->thread, NULL, run_poller, poller));
	return poller;
}

void await_poller(struct poller *poller, unsigned long seen)
{
	for (double since = now(); poller->seen < seen;)
		keep_waiting(since, "the polling thread's completions");
}

void stop_poller(struct poller *poller, unsigned long seen)
{
	await_poller(poller, seen);
	poller->stop = true;
	assert_ok(pthread_join(poller->thread, NULL));
	assert_int_equal(poller->seen, seen);
	free(poller);
}
