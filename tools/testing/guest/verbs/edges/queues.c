// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Edge arguments to the verbs that create and change CQs and SRQs, and that create QPs. */
#include "edge.h"

#define CQ_ATTR(...) ((struct ibv_cq_init_attr_ex){ __VA_ARGS__ })

static void extended_cq(struct ibv_cq_init_attr_ex init, const char *what)
{
	init.cqe = 1;
	CREATE(KIND_CQ, ibv_create_cq_ex(near_port()->ctx, &init), "create_cq_ex %s", what);
}

CASE(cqs, ANY_PAIR)
{
	struct ibv_modify_cq_attr moderation = { .attr_mask = IBV_CQ_ATTR_MODERATE };
	int max_cqe = device_attr(near_port()).max_cqe;
	struct ibv_context *ctx = near_port()->ctx;
	struct ibv_cq *cq = new_cq(near_port(), 8);
	struct ibv_wc wc;

	for_each_edge(max_cqe) {
		CREATE(KIND_CQ, ibv_create_cq(ctx, e->value, NULL, NULL, 0), "create_cq cqe=%s",
		       e->name);
		CALL(ibv_resize_cq(cq, e->value), "resize_cq cqe=%s", e->name);
	}
	for_each_edge(ctx->num_comp_vectors - 1)
		CREATE(KIND_CQ, ibv_create_cq(ctx, 1, NULL, NULL, e->value),
		       "create_cq comp_vector=%s", e->name);
	for (int n = -1; n <= 1; n++)
		CALL(ibv_poll_cq(cq, n, &wc), "poll_cq num_entries=%d", n);
	for (int n = -1; n <= 2; n++)
		CALL(ibv_req_notify_cq(cq, n), "req_notify_cq solicited_only=%d", n);

	CALL(ibv_modify_cq(cq, &moderation), "modify_cq");
	moderation.attr_mask = UNKNOWN_FLAG;
	CALL(ibv_modify_cq(cq, &moderation), "modify_cq attr_mask=unknown");
	extended_cq(CQ_ATTR(), "cqe=1");
	extended_cq(CQ_ATTR(.comp_mask = UNKNOWN_FLAG), "comp_mask=unknown");
	extended_cq(CQ_ATTR(.wc_flags = UNKNOWN_FLAG), "wc_flags=unknown");
	extended_cq(CQ_ATTR(.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS, .flags = UNKNOWN_FLAG),
		    "flags=unknown");
}

CASE(cq_with_entries, ANY_PAIR)
{
	struct ibv_cq *cq = new_cq(near_port(), 63);

	deliver(feeder_of(cq, 8), 0, 7);
	CALL(ibv_resize_cq(cq, 3), "resize_cq below its entries");
	CALL(ibv_resize_cq(cq, 7), "resize_cq to its entries");
	expect_run(cq, 0, 7, IBV_WC_SUCCESS);
}

#define SRQ_EDGES(field, limit)								\
	do {										\
		for_each_edge(limit) {							\
			struct ibv_srq_init_attr plain = { .attr = { 4, 1 } };		\
											\
			plain.attr.field = e->value;					\
			CREATE(KIND_SRQ, ibv_create_srq(near_port()->pd, &plain),	\
			       "create_srq " #field "=%s", e->name);			\
		}									\
	} while (0)

CASE(srqs, ANY_PAIR)
{
	struct ibv_device_attr device = device_attr(near_port());
	struct ibv_srq *srq = new_srq(near_port(), 7, 1);
	struct ibv_srq_init_attr_ex init = {
		.attr = { .max_wr = 4, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_TYPE,
		.pd = near_port()->pd,
	};
	struct ibv_srq_attr attr;
	uint32_t number;

	SRQ_EDGES(max_wr, device.max_srq_wr);
	SRQ_EDGES(max_sge, device.max_srq_sge);
	SRQ_EDGES(srq_limit, 4);
	for_each_edge(IBV_SRQT_TM) {
		init.srq_type = e->value;
		CREATE(KIND_SRQ, ibv_create_srq_ex(near_port()->ctx, &init),
		       "create_srq_ex srq_type=%s", e->name);
	}
	init.srq_type = IBV_SRQT_BASIC;
	init.comp_mask |= UNKNOWN_FLAG;
	CREATE(KIND_SRQ, ibv_create_srq_ex(near_port()->ctx, &init),
	       "create_srq_ex comp_mask=unknown");

	CALL(ibv_query_srq(srq, &attr), "query_srq");
	CALL(ibv_get_srq_num(srq, &number), "get_srq_num");
	CALL(ibv_modify_srq(srq, &attr, 0), "modify_srq attr_mask=0");
	CALL(ibv_modify_srq(srq, &attr, UNKNOWN_FLAG), "modify_srq attr_mask=unknown");
	CALL(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR), "modify_srq max_wr");
	for_each_edge(attr.max_wr) {
		attr.srq_limit = e->value;
		CALL(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), "modify_srq srq_limit=%s", e->name);
	}
}

static struct ibv_qp_init_attr_ex small_qp(enum ibv_qp_type type)
{
	static struct ibv_cq *cq;

	cq = cq ?: new_cq(near_port(), 8);
	return (struct ibv_qp_init_attr_ex){
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { 1, 1, 1, 1 },
		.qp_type = type,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = near_port()->pd,
	};
}

/* Creates a small QP of @type, after @change to its attributes. */
#define CREATE_QP(type, change, ...)							\
	do {										\
		struct ibv_qp_init_attr_ex init = small_qp(type);			\
											\
		change;									\
		CREATE(KIND_QP, ibv_create_qp_ex(near_port()->ctx, &init), __VA_ARGS__);	\
	} while (0)

#define QP_EDGES(field, limit)								\
	do {										\
		for_each_edge(limit) {							\
			long value = e->value;						\
											\
			CREATE_QP(type, init.cap.field = value,				\
				  "create_qp %s " #field "=%s", name, e->name);		\
		}									\
	} while (0)

static void create_qps(enum ibv_qp_type type, const char *name, int max_inline)
{
	struct ibv_device_attr device = device_attr(near_port());

	QP_EDGES(max_send_wr, device.max_qp_wr);
	QP_EDGES(max_recv_wr, device.max_qp_wr);
	QP_EDGES(max_send_sge, device.max_sge);
	QP_EDGES(max_recv_sge, device.max_sge);
	QP_EDGES(max_inline_data, max_inline);
	CREATE_QP(type, init.cap = (struct ibv_qp_cap){}, "create_qp %s cap=0", name);
}

CASE(qp_sizes, ANY_PAIR)
{
	/* No query gives the limit on inline data. These fill the largest WQE, of 496 bytes. */
	create_qps(IBV_QPT_RC, "RC", 460);
	create_qps(IBV_QPT_UC, "UC", 460);
	create_qps(IBV_QPT_UD, "UD", 428);
}

CASE(qp_attributes, ANY_PAIR)
{
	struct ibv_srq *srq = new_srq(near_port(), 4, 1);

	for (int type = 0; type <= IBV_QPT_XRC_SEND; type++)
		CREATE_QP(type, (void)0, "create_qp qp_type=%d", type);
	CREATE_QP(IBV_QPT_RC, init.sq_sig_all = -1, "create_qp sq_sig_all=-1");
	CREATE_QP(IBV_QPT_RC, (init.srq = srq, init.cap.max_recv_wr = 0),
		  "create_qp on an SRQ max_recv_wr=0");
	CREATE_QP(IBV_QPT_RC, (init.srq = srq, init.cap.max_recv_wr = -1),
		  "create_qp on an SRQ max_recv_wr=-1");
	CREATE_QP(IBV_QPT_UC, init.srq = srq, "create_qp UC on an SRQ");
	CREATE_QP(IBV_QPT_RC, init.comp_mask |= UNKNOWN_FLAG, "create_qp_ex comp_mask=unknown");
	CREATE_QP(IBV_QPT_RC, (init.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS,
			       init.create_flags = UNKNOWN_FLAG),
		  "create_qp_ex create_flags=unknown");
	CREATE_QP(IBV_QPT_RC, init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		  "create_qp_ex send_ops_flags=0");
	CREATE_QP(IBV_QPT_RC, (init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
			       init.send_ops_flags = UNKNOWN_FLAG),
		  "create_qp_ex send_ops_flags=unknown");
}
