// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes QPs and takes them through their states. */
#include <stdlib.h>

#include "arbelctl/bring_up.h"
#include "fixture.h"

#define ACK_TIMEOUT_4_S 20
#define ACK_TIMEOUT_17_MS 12
#define RNR_DELAY_1_MS 13
#define RETRY_FOR_EVER 7
#define READ_DEPTH 4

static void create_qp(struct end *end)
{
	const struct shape *shape = &end->shape;
	struct ibv_qp_init_attr_ex init = {
		.send_cq = shape->cq,
		.recv_cq = shape->recv_cq,
		.srq = shape->srq,
		.cap = {
			.max_send_wr = shape->depth,
			.max_recv_wr = shape->srq ? 0 : shape->depth,
			.max_send_sge = shape->sges,
			.max_recv_sge = shape->srq ? 0 : shape->sges,
			.max_inline_data = shape->inline_bytes,
		},
		.qp_type = shape->type,
		.sq_sig_all = shape->signal_all,
		/* With the PD alone, libibverbs makes the classic call. */
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     (shape->send_ops ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = shape->pd,
		.send_ops_flags = shape->send_ops,
	};

	end->qp = own(KIND_QP, ibv_create_qp_ex(end->port->ctx, &init));
	end->cap = init.cap;
}

struct end *new_end(struct port *port, struct shape shape)
{
	struct end *end = calloc(1, sizeof(*end));

	shape.type = shape.type ?: IBV_QPT_RC;
	shape.depth = shape.depth ?: 64;
	shape.sges = shape.sges ?: 1;
	shape.bytes = shape.bytes ?: 4 * KIB;
	shape.mtu = shape.mtu ?: IBV_MTU_2048;
	shape.pd = shape.pd ?: port->pd;
	shape.cq = shape.cq ?: new_cq(port, 2 * shape.depth);
	shape.recv_cq = shape.recv_cq ?: shape.cq;

	end->port = port;
	end->shape = shape;
	end->cq = shape.cq;
	end->mr = new_region(shape.pd, shape.bytes, ALL_RIGHTS);
	end->buf = end->mr->addr;
	create_qp(end);
	return end;
}

struct address address_of(const struct end *end)
{
	return (struct address){
		.gid = end->port->gid,
		.buffer = (uintptr_t)end->buf,
		.qpn = end->qp->qp_num,
		.rkey = end->mr->rkey,
		.lid = end->port->lid,
	};
}

struct ibv_ah_attr path_to(const struct end *end, const struct address *peer)
{
	struct ibv_ah_attr path = {
		.dlid = peer->lid,
		.sl = end->shape.sl,
		.is_global = end->shape.global,
		.port_num = end->port->num,
	};

	if (path.is_global)
		path.grh = (struct ibv_global_route){
			.dgid = peer->gid,
			.flow_label = 0xabcde,
			.hop_limit = 9,
			.traffic_class = 0x5a,
		};
	return path;
}

int describe_step(const struct end *end, enum ibv_qp_state state, struct ibv_qp_attr *attr)
{
	bool reliable = end->shape.type == IBV_QPT_RC;
	bool impatient = end->shape.impatient;

	*attr = (struct ibv_qp_attr){
		.qp_state = state,
		.port_num = end->port->num,
		.qkey = TEST_QKEY,
		.qp_access_flags = reliable ? REMOTE_RIGHTS : IBV_ACCESS_REMOTE_WRITE,
		.ah_attr = path_to(end, &end->peer),
		.path_mtu = end->shape.mtu,
		.dest_qp_num = end->peer.qpn,
		.rq_psn = FIRST_PSN,
		.sq_psn = FIRST_PSN,
		.max_rd_atomic = READ_DEPTH,
		.max_dest_rd_atomic = READ_DEPTH,
		.min_rnr_timer = RNR_DELAY_1_MS,
		.timeout = impatient ? ACK_TIMEOUT_17_MS : ACK_TIMEOUT_4_S,
		.retry_cnt = impatient ? 1 : 7,
		.rnr_retry = impatient ? 1 : RETRY_FOR_EVER,
	};

	return bring_up_mask(end->shape.type, state);
}

void take_step(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr;
	int mask = describe_step(end, state, &attr);

	assert_ok(ibv_modify_qp(end->qp, &attr, mask));
}

void connect_end(struct end *end, struct address peer)
{
	struct ibv_ah_attr path = path_to(end, &peer);
	struct ibv_qp_attr attr;

	end->peer = peer;
	describe_step(end, IBV_QPS_INIT, &attr);
	assert_ok(bring_up(end->qp, &attr));
	if (end->shape.type == IBV_QPT_UD)
		end->ah = own(KIND_AH, ibv_create_ah(end->shape.pd, &path));
}

struct pair join(struct end *tx, struct end *rx)
{
	connect_end(tx, address_of(rx));
	connect_end(rx, address_of(tx));
	return (struct pair){ tx, rx };
}

struct pair across_cable(struct shape tx, struct shape rx)
{
	return join(new_end(near_port(), tx), new_end(far_port(), rx));
}

struct pair in_loopback(struct shape tx, struct shape rx)
{
	return join(new_end(near_port(), tx), new_end(near_port(), rx));
}

void set_state(struct end *end, enum ibv_qp_state state)
{
	assert_ok(ibv_modify_qp(end->qp, &(struct ibv_qp_attr){ .qp_state = state }, IBV_QP_STATE));
}

struct ibv_qp_attr query(const struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr = {};

	assert_ok(ibv_query_qp(end->qp, &attr, 2 * IBV_QP_DEST_QPN - 1, &init));
	return attr;
}
