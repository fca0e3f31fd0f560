// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* One fixed run of mixed traffic, for comparing two ways of posting it or of polling for it. */
#include <stdlib.h>
#include <string.h>

#include "script.h"

#define REQUESTS 42
#define SLOT 256
#define BYTES ((REQUESTS + 2) * SLOT)

/* All that one side of a run can see. */
struct outcome {
	struct ibv_wc wc[REQUESTS + 1];
	uint8_t memory[BYTES];
};

/* UD has the first two, and UC the first four. */
static const enum ibv_wr_opcode opcodes[] = {
	IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
	IBV_WR_RDMA_READ, IBV_WR_ATOMIC_CMP_AND_SWP, IBV_WR_ATOMIC_FETCH_AND_ADD,
};

static void write_request(struct request *req, const struct end *end, int i)
{
	enum ibv_qp_type type = end->shape.type;
	int choice = i % (type == IBV_QPT_UD ? 2 : type == IBV_QPT_UC ? 4 : 7);
	struct ibv_send_wr *wr = &req->wr;

	build(req, end, opcodes[choice], i, 8);
	req->sge[0].addr += i * SLOT;
	if (choice >= 5) {
		wr->wr.atomic.remote_addr += i * SLOT;
		wr->wr.atomic.swap = i;
		fill_seeded(&wr->wr.atomic.compare_add, 8, i % 2 ? 1000 + i : i);
	} else {
		for (; wr->num_sge <= i % 3; wr->num_sge++)
			req->sge[wr->num_sge] = piece_of(end->mr, i * SLOT + 64 * wr->num_sge, i);
		if (type != IBV_QPT_UD)
			wr->wr.rdma.remote_addr += i * SLOT;
		if (choice < 4 && i % 5 < 2)
			wr->send_flags |= IBV_SEND_INLINE;
	}
	if (i % 9 == 4)
		wr->send_flags &= ~IBV_SEND_SIGNALED;
	if (type == IBV_QPT_RC && i % 4 == 1)
		wr->send_flags |= IBV_SEND_FENCE;
}

/* Keeps the fields that the verbs define for this kind of completion. */
static struct ibv_wc defined_part(const struct ibv_wc *wc, enum ibv_qp_type type)
{
	struct ibv_wc part;

	memset(&part, 0, sizeof(part));
	part.wr_id = wc->wr_id;
	part.status = wc->status;
	part.qp_num = wc->qp_num;
	if (wc->status) {
		part.vendor_err = wc->vendor_err;
		return part;
	}
	part.opcode = wc->opcode;
	part.wc_flags = wc->wc_flags;
	if (wc->opcode != IBV_WC_SEND && wc->opcode != IBV_WC_RDMA_WRITE)
		part.byte_len = wc->byte_len;
	if (wc->opcode & IBV_WC_RECV && wc->wc_flags & IBV_WC_WITH_IMM)
		part.imm_data = wc->imm_data;
	if (wc->opcode & IBV_WC_RECV && type == IBV_QPT_UD) {
		part.src_qp = wc->src_qp;
		part.slid = wc->slid;
		part.sl = wc->sl;
		part.dlid_path_bits = wc->dlid_path_bits;
	}
	return part;
}

static void collect(struct method method, struct end *end, struct ibv_wc *wc, int count)
{
	double since = now();

	while (count) {
		int got = method.poll(end->cq, count < 5 ? count : 5, wc);

		assert_in_range(got, 0, count);
		if (!got)
			keep_waiting(since, "the script's completions");
		for (; got--; count--, wc++)
			*wc = defined_part(wc, end->shape.type);
	}
}

static struct outcome *play(struct method method, struct end *tx, struct end *rx)
{
	struct request *chain = calloc(REQUESTS, sizeof(*chain));
	struct outcome *outcome = calloc(2, sizeof(*outcome));
	int sends = 0, receives = 0;

	join(tx, rx);
	for (int i = 0; i < REQUESTS; i++) {
		struct ibv_sge slot = piece_of(rx->mr, i * SLOT, SLOT);

		fill_seeded(tx->buf + i * SLOT, SLOT, i);
		fill_seeded(rx->buf + i * SLOT, SLOT, 1000 + i);
		write_request(&chain[i], tx, i);
		if (i)
			chain[i - 1].wr.next = &chain[i].wr;
		sends += !!(chain[i].wr.send_flags & IBV_SEND_SIGNALED);
		if (chain[i].wr.opcode >= IBV_WR_RDMA_WRITE_WITH_IMM &&
		    chain[i].wr.opcode <= IBV_WR_SEND_WITH_IMM)
			receive_into(rx, receives++, &slot, 1);
	}
	method.submit(tx, chain);
	collect(method, tx, outcome[0].wc, sends);
	collect(method, rx, outcome[1].wc, receives);
	assert_completion(&outcome[0].wc[sends - 1], REQUESTS - 1, IBV_WC_SUCCESS);
	assert_completion(&outcome[1].wc[receives - 1], receives - 1, IBV_WC_SUCCESS);

	/* The run ends with an error on each side. */
	build(chain, tx, IBV_WR_SEND, REQUESTS, 8);
	chain->sge[0].lkey ^= 0x01000000;
	method.submit(tx, chain);
	post_receives(rx, REQUESTS, 1);
	set_state(rx, IBV_QPS_ERR);
	collect(method, tx, &outcome[0].wc[sends], 1);
	collect(method, rx, &outcome[1].wc[receives], 1);
	assert_completion(&outcome[0].wc[sends], REQUESTS, IBV_WC_LOC_PROT_ERR);
	assert_completion(&outcome[1].wc[receives], REQUESTS, IBV_WC_WR_FLUSH_ERR);

	memcpy(outcome[0].memory, tx->buf, BYTES);
	memcpy(outcome[1].memory, rx->buf, BYTES);
	set_state(tx, IBV_QPS_RESET);
	set_state(rx, IBV_QPS_RESET);
	return outcome;
}

static struct end *new_actor(struct port *port, struct shape shape, uint32_t cq_flags)
{
	shape.cq = ibv_cq_ex_to_cq(new_cq_ex(port, (struct ibv_cq_init_attr_ex){
		.cqe = 63,
		.wc_flags = IBV_WC_STANDARD_FLAGS,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = cq_flags,
	}));
	shape.bytes = BYTES;
	shape.sges = 3;
	shape.inline_bytes = 100;
	shape.sl = 6;
	return new_end(port, shape);
}

void assert_same_as_classic(struct method method, uint32_t cq_flags)
{
	static const struct shape shapes[] = {
		{ .type = IBV_QPT_RC, .send_ops = RC_SEND_OPS },
		{ .type = IBV_QPT_UC, .send_ops = UC_SEND_OPS },
		{ .type = IBV_QPT_UD, .send_ops = UD_SEND_OPS },
		{ .type = IBV_QPT_UD, .send_ops = UD_SEND_OPS, .global = true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		struct end *tx = new_actor(near_port(), shapes[i], cq_flags);
		struct end *rx = new_actor(far_port(), shapes[i], cq_flags);
		struct outcome *classic = play((struct method){ submit, ibv_poll_cq }, tx, rx);

		assert_memory_equal(play(method, tx, rx), classic, 2 * sizeof(*classic));
	}
}
