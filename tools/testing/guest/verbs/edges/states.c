// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Edge arguments to ibv_modify_qp() and ibv_query_qp(). */
#include "edge.h"

/* One RC QP, addressed to itself, that is reset and taken up to @state for each call. */
static struct end *end_in(enum ibv_qp_state state)
{
	static struct end *end;

	if (!end) {
		end = new_end(near_port(), SHAPE());
		end->peer = address_of(end);
	}
	set_state(end, IBV_QPS_RESET);
	for (enum ibv_qp_state step = IBV_QPS_INIT; step <= state; step++)
		take_step(end, step);
	return end;
}

/* Takes the usual step to @state, after @change to its attributes or its mask. */
#define STEP(state, change, ...)						\
	do {									\
		enum ibv_qp_state to = (state);					\
		struct end *end = end_in(to - 1);				\
		struct ibv_qp_attr attr;					\
		int mask = describe_step(end, to, &attr);			\
										\
		attr.alt_ah_attr = attr.ah_attr;				\
		attr.alt_port_num = attr.port_num;				\
		change;								\
		CALL(ibv_modify_qp(end->qp, &attr, mask), __VA_ARGS__);		\
	} while (0)

#define STEP_EDGES(state, more, field, limit)						\
	do {										\
		for_each_edge(limit) {							\
			long value = e->value;						\
											\
			STEP(state, (mask |= (more), attr.field = value),		\
			     "modify_qp " #field "=%s", e->name);			\
		}									\
	} while (0)

CASE(steps_to_init, ANY_PAIR)
{
	int ports = device_attr(near_port()).phys_port_cnt;
	int pkeys = port_attr(near_port()).pkey_tbl_len;

	STEP_EDGES(IBV_QPS_INIT, 0, port_num, ports);
	STEP_EDGES(IBV_QPS_INIT, 0, pkey_index, pkeys - 1);
	for (int bit = 0; bit < 32; bit++)
		STEP(IBV_QPS_INIT, attr.qp_access_flags = 1U << bit,
		     "modify_qp qp_access_flags=bit%d", bit);
	STEP(IBV_QPS_INIT, mask = 0, "modify_qp attr_mask=0");
	STEP(IBV_QPS_INIT, mask |= UNKNOWN_FLAG, "modify_qp attr_mask=unknown");
	STEP(IBV_QPS_INIT, mask |= IBV_QP_QKEY, "modify_qp attr_mask=surplus");
	STEP(IBV_QPS_INIT, mask &= ~IBV_QP_PORT, "modify_qp attr_mask=lacking");
}

CASE(steps_to_rtr, ANY_PAIR)
{
	struct ibv_device_attr device = device_attr(near_port());
	struct ibv_port_attr port = port_attr(near_port());

	STEP_EDGES(IBV_QPS_RTR, 0, path_mtu, port.max_mtu);
	STEP_EDGES(IBV_QPS_RTR, 0, dest_qp_num, 0xffffff);
	STEP_EDGES(IBV_QPS_RTR, 0, rq_psn, 0xffffff);
	STEP_EDGES(IBV_QPS_RTR, 0, max_dest_rd_atomic, device.max_qp_rd_atom);
	STEP_EDGES(IBV_QPS_RTR, 0, min_rnr_timer, 31);
	STEP_EDGES(IBV_QPS_RTR, 0, ah_attr.port_num, device.phys_port_cnt);
	STEP_EDGES(IBV_QPS_RTR, 0, ah_attr.dlid, 0xbfff);
	STEP_EDGES(IBV_QPS_RTR, 0, ah_attr.sl, 15);
	STEP_EDGES(IBV_QPS_RTR, 0, ah_attr.static_rate, IBV_RATE_120_GBPS);
	STEP_EDGES(IBV_QPS_RTR, IBV_QP_ALT_PATH, alt_pkey_index, port.pkey_tbl_len - 1);
	STEP_EDGES(IBV_QPS_RTR, IBV_QP_ALT_PATH, alt_port_num, device.phys_port_cnt);
	STEP_EDGES(IBV_QPS_RTR, IBV_QP_ALT_PATH, alt_timeout, 31);
	for_each_edge(port.gid_tbl_len - 1)
		STEP(IBV_QPS_RTR,
		     (attr.ah_attr.is_global = 1, attr.ah_attr.grh.sgid_index = e->value),
		     "modify_qp ah_attr.grh.sgid_index=%s", e->name);
}

CASE(steps_to_rts, ANY_PAIR)
{
	int depth = device_attr(near_port()).max_qp_init_rd_atom;

	STEP_EDGES(IBV_QPS_RTS, 0, sq_psn, 0xffffff);
	STEP_EDGES(IBV_QPS_RTS, 0, timeout, 31);
	STEP_EDGES(IBV_QPS_RTS, 0, retry_cnt, 7);
	STEP_EDGES(IBV_QPS_RTS, 0, rnr_retry, 7);
	STEP_EDGES(IBV_QPS_RTS, 0, max_rd_atomic, depth);
	STEP_EDGES(IBV_QPS_RTS, IBV_QP_PATH_MIG_STATE, path_mig_state, IBV_MIG_ARMED);
}

CASE(bare_transitions, ANY_PAIR)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr = {};
	struct ibv_qp *qp;

	for (enum ibv_qp_state from = IBV_QPS_RESET; from <= IBV_QPS_RTS; from++) {
		for (attr.qp_state = 0; attr.qp_state <= IBV_QPS_UNKNOWN; attr.qp_state++) {
			qp = end_in(from)->qp;
			CALL(ibv_modify_qp(qp, &attr, IBV_QP_STATE), "modify_qp from=%d to=%d",
			     from, attr.qp_state);
		}
	}
	qp = end_in(IBV_QPS_RTS)->qp;
	CALL(ibv_query_qp(qp, &attr, 0, &init), "query_qp attr_mask=0");
	CALL(ibv_query_qp(qp, &attr, UNKNOWN_FLAG, &init), "query_qp attr_mask=unknown");
}
