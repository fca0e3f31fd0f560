// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Moves seeded bytes by every operation of each transport, and compares every byte of both
 * buffers afterwards, so that a stray write shows as well as a missing one.
 *
 * The requester and the responder walk the same list of transfers and keep in step over a socket.
 * They are two processes of one guest, or are in two guests and talk over IPoIB.
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "traffic.h"

#define RESPONDER_ADDRESS "192.0.2.2"
#define RESPONDER_PORT 18600
#define LARGEST (128 * KIB + 3)
#define INLINE_BYTES 220
#define MOST_SGES 27
#define GAP 5
/* Room for the GRH, the gaps and an odd start, and for seeing a write that goes past the end. */
#define SLACK (8 * KIB)
#define ATOMIC_OFFSET 4088

struct party {
	struct end *end;
	int socket;
	bool requester;
	uint32_t seed;
};

struct transfer {
	enum ibv_wr_opcode opcode;
	uint32_t bytes;
	int sges;
	bool inlined;
};

static void exchange(struct party *me, const void *mine, void *theirs, ssize_t bytes)
{
	assert_int_equal(send(me->socket, mine, bytes, MSG_NOSIGNAL), bytes);
	if (recv(me->socket, theirs, bytes, MSG_WAITALL) != bytes)
		die("the other side has gone");
}

static void meet(struct party *me)
{
	uint32_t seed;

	exchange(me, &me->seed, &seed, sizeof(seed));
	assert_int_equal(seed, me->seed);
}

/* Cuts @bytes into at most @pieces of unequal size with gaps between, from near a page's end. */
static int lay_out(const struct party *me, uint32_t bytes, int pieces, struct ibv_sge *sge)
{
	size_t offset = 4 * KIB - 1 - me->seed % 61;
	int used = 0;

	for (; bytes; pieces--) {
		uint32_t length = pieces == 1 ? bytes : MIN(bytes, bytes / pieces + used % 3 + 1);

		sge[used++] = piece_of(me->end->mr, offset, length);
		offset += length + GAP;
		bytes -= length;
	}
	return used;
}

static void scatter(const struct ibv_sge *sge, int sges, const uint8_t *message)
{
	for (int i = 0; i < sges; message += sge[i++].length)
		memcpy((void *)(uintptr_t)sge[i].addr, message, sge[i].length);
}

/* Takes the message out of the buffer, leaving zeroes in its place. */
static void extract(const struct ibv_sge *sge, int sges, uint8_t *message)
{
	for (int i = 0; i < sges; message += sge[i++].length) {
		memcpy(message, (void *)(uintptr_t)sge[i].addr, sge[i].length);
		memset((void *)(uintptr_t)sge[i].addr, 0, sge[i].length);
	}
}

static bool is_send(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;
}

static bool has_immediate(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static void request(struct party *me, const struct transfer *t, struct ibv_sge *sge, int sges)
{
	struct end *end = me->end;
	struct ibv_sge remote;
	struct request req;
	struct ibv_wc wc;

	build(&req, end, t->opcode, me->seed, t->bytes);
	req.wr.sg_list = sge;
	req.wr.num_sge = sges;
	if (!is_send(t->opcode)) {
		lay_out(me, t->bytes, 1, &remote);
		req.wr.wr.rdma.remote_addr += remote.addr - (uintptr_t)end->buf;
	}
	if (t->inlined) {
		req.wr.send_flags |= IBV_SEND_INLINE;
		for (int i = 0; i < sges; i++)
			sge[i].lkey = 0;
	}
	submit(end, &req);

	wc = expect(end->cq, me->seed, IBV_WC_SUCCESS);
	assert_int_equal(wc.qp_num, end->qp->qp_num);
	if (t->opcode == IBV_WR_RDMA_READ) {
		assert_int_equal(wc.opcode, IBV_WC_RDMA_READ);
		assert_int_equal(wc.byte_len, t->bytes);
	} else {
		assert_int_equal(wc.opcode, is_send(t->opcode) ? IBV_WC_SEND : IBV_WC_RDMA_WRITE);
	}

	/* Nothing acknowledges a UC write, so a message follows to tell the responder of it. */
	if (end->shape.type == IBV_QPT_UC && t->opcode == IBV_WR_RDMA_WRITE) {
		post(end, IBV_WR_SEND, 0, 0);
		expect(end->cq, 0, IBV_WC_SUCCESS);
	}
}

static void check_receive(struct party *me, const struct transfer *t, uint32_t header)
{
	const struct end *end = me->end;
	struct ibv_wc wc = expect(end->cq, me->seed, IBV_WC_SUCCESS);

	if (t->opcode == IBV_WR_RDMA_WRITE)
		return;
	assert_int_equal(wc.qp_num, end->qp->qp_num);
	assert_int_equal(wc.opcode, is_send(t->opcode) ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM);
	assert_int_equal(wc.byte_len, header + t->bytes);
	assert_int_equal(!!(wc.wc_flags & IBV_WC_WITH_IMM), has_immediate(t->opcode));
	if (has_immediate(t->opcode))
		assert_int_equal(wc.imm_data, immediate_for(me->seed));
	if (end->shape.type == IBV_QPT_UD) {
		assert_int_equal(wc.src_qp, end->peer.qpn);
		assert_int_equal(wc.slid, end->peer.lid);
		assert_int_equal(!!(wc.wc_flags & IBV_WC_GRH), end->shape.global);
	}
}

static void run_transfer(struct party *me, const struct transfer *t)
{
	static uint8_t message[LARGEST];
	enum ibv_qp_type type = me->end->shape.type;
	bool source = me->requester != (t->opcode == IBV_WR_RDMA_READ);
	bool receives = !me->requester && (is_send(t->opcode) || has_immediate(t->opcode) ||
					   type == IBV_QPT_UC);
	uint32_t header = receives && type == IBV_QPT_UD ? GRH_BYTES : 0;
	struct ibv_sge sge[MOST_SGES];
	int sges;

	me->seed++;
	/* The two sides cut a message at different places. */
	if (me->requester)
		sges = lay_out(me, t->bytes, t->sges, sge);
	else
		sges = lay_out(me, header + t->bytes, is_send(t->opcode) ? t->sges * 5 % 27 + 1 : 1,
			       sge);
	if (source) {
		fill_seeded(message, t->bytes, me->seed);
		scatter(sge, sges, message);
	}
	if (receives)
		receive_into(me->end, me->seed, sge, is_send(t->opcode) ? sges : 0);

	meet(me);
	if (me->requester)
		request(me, t, sge, sges);
	if (receives)
		check_receive(me, t, header);
	meet(me);

	extract(sge, sges, message);
	assert_seeded(message + header, t->bytes, me->seed);
	assert_zeroed(me->end->buf, t->bytes + SLACK);
}

static void run_opcode(struct party *me, enum ibv_wr_opcode opcode)
{
	uint32_t mtu = 128 << me->end->shape.mtu;
	uint32_t largest = me->end->shape.type == IBV_QPT_UD ? mtu : LARGEST;
	const struct transfer transfers[] = {
		{ opcode, 1, 1 },
		{ opcode, 63, 2 },
		{ opcode, mtu - 1, 1 },
		{ opcode, mtu, MOST_SGES },
		{ opcode, mtu + 1, 3 },
		{ opcode, 3 * mtu, 1 },
		{ opcode, LARGEST, 7 },
		{ opcode, 1, 1, true },
		{ opcode, 13, 3, true },
		{ opcode, INLINE_BYTES, 2, true },
	};

	for (const struct transfer *t = transfers; t < transfers + ARRAY_SIZE(transfers); t++)
		if (t->bytes <= largest && !(t->inlined && opcode == IBV_WR_RDMA_READ))
			run_transfer(me, t);
}

static void run_atomic(struct party *me, enum ibv_wr_opcode opcode, bool matching)
{
	uint64_t *word = (uint64_t *)(me->end->buf + ATOMIC_OFFSET), value[2], after;
	bool add = opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
	struct request req;
	struct ibv_wc wc;

	fill_seeded(value, sizeof(value), ++me->seed);
	after = add ? value[0] + value[1] : value[matching];
	if (!me->requester)
		*word = value[0];

	meet(me);
	if (me->requester) {
		build(&req, me->end, opcode, me->seed, sizeof(*word));
		req.sge[0].addr += ATOMIC_OFFSET;
		req.wr.wr.atomic.remote_addr += ATOMIC_OFFSET;
		req.wr.wr.atomic.compare_add = add ? value[1] : value[0] + !matching;
		req.wr.wr.atomic.swap = value[1];
		submit(me->end, &req);
		wc = expect(me->end->cq, me->seed, IBV_WC_SUCCESS);
		assert_int_equal(wc.opcode, add ? IBV_WC_FETCH_ADD : IBV_WC_COMP_SWAP);
		assert_int_equal(wc.byte_len, sizeof(*word));
	}
	meet(me);

	assert_int_equal(*word, me->requester ? value[0] : after);
	*word = 0;
	assert_zeroed(me->end->buf, SLACK);
}

static void run_connection(struct party *me, struct port *port, struct shape shape)
{
	struct address mine, theirs;

	shape.sges = MOST_SGES;
	shape.inline_bytes = INLINE_BYTES;
	shape.bytes = LARGEST + SLACK;
	shape.depth = 8;
	me->end = new_end(port, shape);
	mine = address_of(me->end);
	exchange(me, &mine, &theirs, sizeof(mine));
	connect_end(me->end, theirs);

	run_opcode(me, IBV_WR_SEND);
	run_opcode(me, IBV_WR_SEND_WITH_IMM);
	if (shape.type != IBV_QPT_UD) {
		run_opcode(me, IBV_WR_RDMA_WRITE);
		run_opcode(me, IBV_WR_RDMA_WRITE_WITH_IMM);
	}
	if (shape.type == IBV_QPT_RC) {
		run_opcode(me, IBV_WR_RDMA_READ);
		run_atomic(me, IBV_WR_ATOMIC_FETCH_AND_ADD, true);
		run_atomic(me, IBV_WR_ATOMIC_CMP_AND_SWP, true);
		run_atomic(me, IBV_WR_ATOMIC_CMP_AND_SWP, false);
	}
	assert_empty(me->end->cq);
}

static void run_transport(struct party *me, struct port *port, enum ibv_qp_type type)
{
	run_connection(me, port, SHAPE(.type = type));
	run_connection(me, port, SHAPE(.type = type, .global = true, .mtu = IBV_MTU_512));
}

static void in_one_guest(enum ibv_qp_type type, struct port *(*responder_port)(void))
{
	int sockets[2], status;
	pid_t responder;

	assert_ok(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	responder = fork();
	close(sockets[!responder]);
	run_transport(&(struct party){ .socket = sockets[!!responder], .requester = responder },
		      responder ? near_port() : responder_port(), type);
	if (responder) {
		assert_int_equal(waitpid(responder, &status, 0), responder);
		assert_ok(status);
	}
}

CASE(rc_in_loopback, ANY_PAIR)
{
	in_one_guest(IBV_QPT_RC, near_port);
}

CASE(rc_across_the_cable, ANY_PAIR)
{
	in_one_guest(IBV_QPT_RC, far_port);
}

CASE(uc_in_loopback, ANY_PAIR)
{
	in_one_guest(IBV_QPT_UC, near_port);
}

CASE(uc_across_the_cable, ANY_PAIR)
{
	in_one_guest(IBV_QPT_UC, far_port);
}

CASE(ud_in_loopback, ANY_PAIR)
{
	in_one_guest(IBV_QPT_UD, near_port);
}

CASE(ud_across_the_cable, ANY_PAIR)
{
	in_one_guest(IBV_QPT_UD, far_port);
}

static struct sockaddr *responder_address(void)
{
	static struct sockaddr_in address = { .sin_family = AF_INET };

	address.sin_port = htons(RESPONDER_PORT);
	address.sin_addr.s_addr = inet_addr(RESPONDER_ADDRESS);
	return (struct sockaddr *)&address;
}

/* Each guest is the requester in turn, as they may run different drivers. */
static void between_guests(int fd, bool first)
{
	struct party me = { .socket = fd, .requester = first };

	assert_ok(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
	for (int turn = 0; turn < 2; turn++, me.requester = !me.requester) {
		run_transport(&me, near_port(), IBV_QPT_RC);
		run_transport(&me, near_port(), IBV_QPT_UC);
		run_transport(&me, near_port(), IBV_QPT_UD);
	}
	/* The first guest passes only if the second has checked its last buffer too. */
	meet(&me);
}

CASE(first_of_two_guests, BY_NAME | LONG)
{
	for (double since = now();; usleep(100000)) {
		int fd = socket(AF_INET, SOCK_STREAM, 0);

		if (!connect(fd, responder_address(), sizeof(struct sockaddr_in)))
			return between_guests(fd, true);
		close(fd);
		keep_waiting(since, "the second guest");
	}
}

CASE(second_of_two_guests, BY_NAME | LONG)
{
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	assert_ok(bind(listener, responder_address(), sizeof(struct sockaddr_in)));
	assert_ok(listen(listener, 1));
	between_guests(accept(listener, NULL, NULL), false);
}
