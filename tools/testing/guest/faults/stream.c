// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checked RC traffic, queues that come and go, and IPoIB broadcasts. */
#include <arpa/inet.h>
#include <sys/mman.h>

#include "stream.h"

#define DEPTH 16
#define SLOT_BYTES 4200		/* three packets */
#define ACK_TIMEOUT_67_MS 14

/* The fixture's QPs wait 4 s for an ACK, which suits no test of loss. */
static void connect_briskly(struct end *end, struct address peer)
{
	struct ibv_qp_attr attr;
	int mask;

	end->peer = peer;
	take_step(end, IBV_QPS_INIT);
	take_step(end, IBV_QPS_RTR);
	mask = describe_step(end, IBV_QPS_RTS, &attr);
	attr.timeout = ACK_TIMEOUT_67_MS;
	assert_ok(ibv_modify_qp(end->qp, &attr, mask));
}

struct stream open_stream(struct port *from, struct port *to, int vector)
{
	struct shape shape = { .depth = DEPTH, .bytes = DEPTH * SLOT_BYTES };
	struct end *tx = new_end(from, shape), *rx;

	shape.cq = new_event_cq(to, DEPTH, vector);
	rx = new_end(to, shape);
	connect_briskly(tx, address_of(rx));
	connect_briskly(rx, address_of(tx));
	return (struct stream){ .pair = { tx, rx } };
}

static struct ibv_wc sleep_for_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	bool armed = false;
	int got;

	for (; !(got = ibv_poll_cq(cq, 1, &wc)); armed = !armed) {
		if (armed)
			expect_cq_event(cq);
		else
			assert_ok(ibv_req_notify_cq(cq, 0));
	}
	assert_int_equal(got, 1);
	return wc;
}

static uint32_t bytes_of(uint64_t id)
{
	return id % 8 ? 1 + id * 37 % 200 : SLOT_BYTES;
}

int run_round(struct stream *stream)
{
	struct end *tx = stream->pair.tx, *rx = stream->pair.rx;
	uint64_t first = stream->sent;
	int count = 1 + (first * 7 + 4) % (DEPTH - 1);

	for (int i = 0; i < count; i++) {
		struct ibv_sge slot = piece_of(rx->mr, i * SLOT_BYTES, SLOT_BYTES);
		struct request send;

		receive_into(rx, first + i, &slot, 1);
		fill_seeded(tx->buf + i * SLOT_BYTES, bytes_of(first + i), first + i);
		build(&send, tx, IBV_WR_SEND, first + i, bytes_of(first + i));
		send.sge[0].addr += i * SLOT_BYTES;
		submit(tx, &send);
		if (stream->resize && i == count / 2) {
			assert_ok(ibv_resize_cq(rx->cq, rx->cq->cqe < 64 ? 200 : DEPTH));
			assert_ok(ibv_resize_cq(tx->cq, tx->cq->cqe < 64 ? 200 : DEPTH));
		}
	}
	for (int i = 0; i < count; i++) {
		struct ibv_wc wc = sleep_for_completion(rx->cq);

		assert_completion(&wc, first + i, IBV_WC_SUCCESS);
		assert_int_equal(wc.byte_len, bytes_of(first + i));
		assert_seeded(rx->buf + i * SLOT_BYTES, wc.byte_len, first + i);
	}
	expect_run(tx->cq, first, count, IBV_WC_SUCCESS);
	assert_empty(tx->cq);
	assert_empty(rx->cq);
	stream->sent += count;
	return 2 * count;
}

void keep_streaming(void)
{
	unsigned long flags = self->argument;
	struct stream stream = open_stream(flags & WITHIN_FAR_PORT ? far_port() : near_port(),
					   far_port(), 0);

	while (!self->stop) {
		stream.resize = flags & RESIZING && !stream.resize;
		self->progress += run_round(&stream);
		usleep(flags & SLOWLY ? 100000 : 30000);
	}
}

void discard(struct end *end)
{
	destroy(end->qp);
	destroy(end->mr);
	munmap(end->buf, end->shape.bytes);
	free(end);
}

void churn_once(void)
{
	struct ibv_cq *sent = new_cq(near_port(), 8), *received = new_cq(near_port(), 8);
	struct ibv_srq *srq = new_srq(near_port(), 8, 1);
	struct pair pair = in_loopback(SHAPE(.depth = 8, .cq = sent),
				       SHAPE(.depth = 8, .cq = received, .srq = srq));

	deliver(pair, 0, 5);
	assert_ok(ibv_resize_cq(received, 100));
	expect_run(received, 0, 3, IBV_WC_SUCCESS);
	/* This one finds no receive, and is still being tried when its QP goes. */
	post(pair.tx, IBV_WR_SEND, 5, 64);
	discard(pair.tx);
	discard(pair.rx);
	assert_empty(received);
	destroy(srq);
	destroy(received);
	destroy(sent);
}

void keep_churning(void)
{
	for (; !self->stop; self->progress++) {
		churn_once();
		if (self->argument & SLOWLY)
			usleep(500000);
	}
}

/* Sends fail while the interface is away, and this carries on. */
void keep_broadcasting(void)
{
	struct sockaddr_in all = { AF_INET, htons(9), { inet_addr("192.0.2.255") } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	char payload[1000] = {};

	assert_ok(setsockopt(fd, SOL_SOCKET, SO_BROADCAST, &(int){ 1 }, sizeof(int)));
	for (; !self->stop; usleep(50000))
		sendto(fd, payload, sizeof(payload), MSG_DONTWAIT, (void *)&all, sizeof(all));
}

static long broadcasts_received(void)
{
	return atol(read_text("/sys/class/net/ib1/statistics/rx_packets"));
}

void await_broadcasts(void)
{
	long before = broadcasts_received();

	await(broadcasts_received() > before + 2);
}
