// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The self-test's checks of work queues and transports. */
#include <endian.h>

#include "loopback.h"

#define GRH_BYTES	40
#define IMMEDIATE	0x01020304

static const uint32_t lengths[] = { 0, 1, 1023, 1025, RIG_BYTES - 1 };

static void deliver(struct rig *rig, struct ibv_send_wr *wr, size_t offset, size_t length)
{
	struct ibv_wc wc;

	wr->imm_data = htobe32(IMMEDIATE);
	rig_post_receives(rig, 1);
	rig_run(rig, wr, IBV_WC_SUCCESS);
	wc = rig_take_receives(rig, 1, IBV_WC_SUCCESS);
	if (wc.byte_len != offset + length)
		conclude(FAIL, "%zu bytes were reported as %u", offset + length, wc.byte_len);
	if (!(wc.wc_flags & IBV_WC_WITH_IMM) || wc.imm_data != wr->imm_data)
		conclude(FAIL, "the immediate data did not arrive");
	rig_compare(rig, offset, length);
}

static void send_lengths(struct rig *rig, enum ibv_qp_type type)
{
	rig_connect(rig, type);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct ibv_sge sge;
		struct ibv_send_wr wr = rig_request(rig, IBV_WR_SEND_WITH_IMM, &sge, lengths[i]);

		deliver(rig, &wr, 0, lengths[i]);
	}
}

static void rc_send(struct rig *rig)
{
	send_lengths(rig, IBV_QPT_RC);
}

static void uc_send(struct rig *rig)
{
	send_lengths(rig, IBV_QPT_UC);
}

static void ud_send(struct rig *rig)
{
	struct ibv_ah_attr address = { .dlid = rig->lid, .port_num = rig->port };
	struct ibv_sge sge;
	struct ibv_send_wr wr = rig_request(rig, IBV_WR_SEND_WITH_IMM, &sge, 255);

	rig_connect(rig, IBV_QPT_UD);
	wr.wr.ud.ah = made(ibv_create_ah(rig->pd, &address), "create an address handle");
	wr.wr.ud.remote_qpn = rig->receiver->qp_num;
	wr.wr.ud.remote_qkey = RIG_QKEY;
	deliver(rig, &wr, GRH_BYTES, sge.length);
}

static void gather(struct rig *rig)
{
	const uint32_t piece = RIG_INLINE / RIG_SGES;
	struct ibv_sge sges[RIG_SGES];
	struct ibv_send_wr wr = rig_request(rig, IBV_WR_SEND_WITH_IMM, sges, piece);

	for (; wr.num_sge < RIG_SGES; wr.num_sge++) {
		sges[wr.num_sge] = sges[0];
		sges[wr.num_sge].addr += wr.num_sge * piece;
	}
	rig_connect(rig, IBV_QPT_RC);
	deliver(rig, &wr, 0, RIG_SGES * piece);
	wr.send_flags |= IBV_SEND_INLINE;
	deliver(rig, &wr, 0, RIG_SGES * piece);
}

static void rdma(struct rig *rig)
{
	rig_connect(rig, IBV_QPT_RC);
	for (size_t i = 2; i < 2 * ARRAY_SIZE(lengths); i++) {
		enum ibv_wr_opcode opcode = i % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE;
		struct ibv_sge sge;
		struct ibv_send_wr wr = rig_request(rig, opcode, &sge, lengths[i / 2]);

		rig_run(rig, &wr, IBV_WC_SUCCESS);
		rig_compare(rig, 0, sge.length);
	}
}

static void add_and_swap(struct rig *rig)
{
	uint64_t *word = (uint64_t *)rig->target, *old = (uint64_t *)rig->source;
	struct ibv_sge sge;
	struct ibv_send_wr wr = rig_request(rig, IBV_WR_ATOMIC_FETCH_AND_ADD, &sge, sizeof(*word));

	if (rig->limits.atomic_cap == IBV_ATOMIC_NONE)
		conclude(SKIP, "this firmware has no atomics");
	rig_connect(rig, IBV_QPT_RC);
	*word = 0xff;
	wr.wr.atomic.rkey = rig->mr->rkey;
	wr.wr.atomic.compare_add = 1;
	rig_run(rig, &wr, IBV_WC_SUCCESS);
	if (*old != 0xff || *word != 0x100)
		conclude(FAIL, "0xff + 1 returned %#llx and left %#llx", (unsigned long long)*old,
			 (unsigned long long)*word);

	wr.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
	wr.wr.atomic.compare_add = 0x100;
	wr.wr.atomic.swap = 7;
	rig_run(rig, &wr, IBV_WC_SUCCESS);
	if (*old != 0x100 || *word != 7)
		conclude(FAIL, "compare and swap did not swap");
}

/* Five chains of 300 go twice round the ring, and on a mem-free card need two doorbells each. */
static void long_chains(struct rig *rig)
{
	static struct ibv_send_wr chain[300];
	static struct ibv_sge sges[ARRAY_SIZE(chain)];

	for (size_t i = 0; i < ARRAY_SIZE(chain); i++) {
		chain[i] = rig_request(rig, IBV_WR_RDMA_WRITE, &sges[i], 1);
		chain[i].wr_id = i;
		chain[i].wr.rdma.remote_addr += i;
		sges[i].addr += i;
		if (i) {
			chain[i - 1].next = &chain[i];
			chain[i - 1].send_flags = 0;
		}
	}
	rig_connect(rig, IBV_QPT_RC);
	for (int lap = 0; lap < 5; lap++) {
		if (rig_run(rig, chain, IBV_WC_SUCCESS).wr_id != ARRAY_SIZE(chain) - 1)
			conclude(FAIL, "an unsignalled request completed");
		rig_compare(rig, 0, ARRAY_SIZE(chain));
	}
}

static void shared_receives(struct rig *rig)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = 15, .max_sge = 1 } };

	if (!rig->limits.max_srq)
		conclude(SKIP, "this firmware has no SRQs");
	rig->srq = made(ibv_create_srq(rig->pd, &attr), "create an SRQ");
	rig_connect(rig, IBV_QPT_RC);
	for (int lap = 0; lap < 3; lap++) {
		rig_send(rig, attr.attr.max_wr, 0);
		rig_take_receives(rig, attr.attr.max_wr, IBV_WC_SUCCESS);
	}

	rig_post_receives(rig, 3);
	did(ibv_modify_srq(rig->srq, &(struct ibv_srq_attr){ .srq_limit = 4 }, IBV_SRQ_LIMIT),
	    "arm an SRQ");
	rig_send(rig, 1, 0);
	if (!rig_async_event(rig, IBV_EVENT_SRQ_LIMIT_REACHED, true))
		conclude(FAIL, "the limit raised no event");
	rig_fail_qp(rig->receiver);
	if (!rig_async_event(rig, IBV_EVENT_QP_LAST_WQE_REACHED, true))
		conclude(FAIL, "a failed QP did not announce its last WQE");
}

/*
 * With no receive posted, the sends wait. They come in chains of 1 to 4, because in Tavor mode one
 * error entry stands for whole chains. Old firmware misreports the last receive's slot.
 */
static void flush(struct rig *rig)
{
	struct ibv_send_wr chain[4];
	uint64_t posted = 0;
	struct ibv_sge sge;
	struct ibv_wc wc;

	rig_connect(rig, IBV_QPT_RC);
	for (size_t length = 1; length <= ARRAY_SIZE(chain); length++) {
		for (size_t i = 0; i < length; i++) {
			chain[i] = rig_request(rig, IBV_WR_SEND, &sge, 1);
			chain[i].wr_id = posted++;
			chain[i].send_flags = 0;
			chain[i].next = i + 1 < length ? &chain[i + 1] : NULL;
		}
		rig_post(rig, chain);
	}
	rig_fail_qp(rig->sender);
	for (uint64_t id = 0; id < posted; id++)
		if (rig_expect(rig->send_cq, IBV_WC_WR_FLUSH_ERR).wr_id != id)
			conclude(FAIL, "the sends were flushed out of order");
	if (rig_poll(rig->send_cq, &wc, false))
		conclude(FAIL, "a send was flushed twice");

	rig_disconnect(rig);
	rig_connect(rig, IBV_QPT_RC);
	rig_post_receives(rig, RIG_DEPTH);
	rig_fail_qp(rig->receiver);
	rig_take_receives(rig, RIG_DEPTH, IBV_WC_WR_FLUSH_ERR);
}

static void late_send(struct rig *rig)
{
	struct ibv_sge sge;
	struct ibv_send_wr wr = rig_request(rig, IBV_WR_SEND, &sge, 1);

	rig_connect(rig, IBV_QPT_RC);
	rig_fail_qp(rig->sender);
	rig_run(rig, &wr, IBV_WC_WR_FLUSH_ERR);
}

/* Our provider posts a NOP WQE for IBV_WR_DRIVER1. */
static void nop(struct rig *rig)
{
	struct ibv_sge sge, none;
	struct ibv_send_wr write = rig_request(rig, IBV_WR_RDMA_WRITE, &sge, RIG_BYTES);
	struct ibv_send_wr wr = rig_request(rig, IBV_WR_DRIVER1, &none, 0);

	if (rig->card->chip->mode == TAVOR_MODE)
		conclude(SKIP, "there is no fast_reg in Tavor mode");
	rig_connect(rig, IBV_QPT_RC);
	rig_run(rig, &wr, IBV_WC_SUCCESS);
	wr.wr_id = 1;
	write.send_flags = 0;
	write.next = &wr;
	if (rig_run(rig, &write, IBV_WC_SUCCESS).wr_id != wr.wr_id)
		conclude(FAIL, "another request completed in its place");
	rig_compare(rig, 0, RIG_BYTES);
}

static void late_receive(struct rig *rig)
{
	struct ibv_wc wc;

	rig_connect(rig, IBV_QPT_RC);
	rig_fail_qp(rig->receiver);
	rig_post_receives(rig, 1);
	conclude(NOTE, rig_poll(rig->recv_cq, &wc, true) ? "yes" : "not within several seconds");
}

static void empty_write(struct rig *rig)
{
	struct ibv_sge sge;
	struct ibv_send_wr wr = rig_request(rig, IBV_WR_RDMA_WRITE, &sge, 0);
	struct ibv_wc wc;

	rig_connect(rig, IBV_QPT_RC);
	rig_post(rig, &wr);
	conclude(NOTE, "%s", rig_poll(rig->send_cq, &wc, true) ? ibv_wc_status_str(wc.status) :
								  "it never does");
}

const struct check transport_checks[] = {
	{ "rc-send", "reliable sends loop back, byte for byte", rc_send },
	{ "uc-send", "unreliable sends do too", uc_send },
	{ "ud-send", "a datagram lands after 40 bytes of header space", ud_send },
	{ "gather", "gathered and inline data arrive in order", gather },
	{ "rdma", "RDMA writes and reads move exactly their bytes", rdma },
	{ "atomics", "atomics work in the host's byte order", add_and_swap },
	{ "long-chains", "one completion retires 300 requests, across laps", long_chains },
	{ "srq", "an SRQ follows its links, and raises its events", shared_receives },
	{ "flush", "a failed QP completes every request once, in order", flush },
	{ "late-send", "a send posted to a failed QP is flushed", late_send },
	{ "nop", "a NOP WQE completes after earlier work (for fast_reg)", nop },
	{ "late-receive", "is a receive posted to a failed QP flushed?", late_receive },
	{ "empty-write", "how does an RDMA write of no data end?", empty_write },
	{}
};
