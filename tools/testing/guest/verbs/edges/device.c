// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Edge arguments to the queries, to address handles and to the verbs that the cards lack. */
#include <fcntl.h>
#include <stdio.h>

#include "edge.h"

static void report_limit(const char *name, long value)
{
	char text[24];

	snprintf(text, sizeof(text), "%ld", value);
	report(text, "query_device %s", name);
}

CASE(limits, ANY_PAIR)
{
	struct ibv_device_attr attr = device_attr(near_port());

#define LIMIT(name) report_limit(#name, attr.name)
	LIMIT(max_mr_size);
	LIMIT(max_qp);
	LIMIT(max_qp_wr);
	LIMIT(max_sge);
	LIMIT(max_sge_rd);
	LIMIT(max_cq);
	LIMIT(max_cqe);
	LIMIT(max_mr);
	LIMIT(max_pd);
	LIMIT(max_qp_rd_atom);
	LIMIT(max_qp_init_rd_atom);
	LIMIT(max_mcast_grp);
	LIMIT(max_mcast_qp_attach);
	LIMIT(max_srq);
	LIMIT(max_srq_wr);
	LIMIT(max_srq_sge);
	LIMIT(max_pkeys);
}

CASE(queries, ANY_PAIR)
{
	struct ibv_query_device_ex_input input = { .comp_mask = UNKNOWN_FLAG };
	struct ibv_port_attr port = port_attr(near_port());
	struct ibv_context *ctx = near_port()->ctx;
	struct ibv_device_attr_ex device;
	struct ibv_gid_entry entry;
	union ibv_gid gid;
	__be16 pkey;

	CALL(ibv_query_device_ex(ctx, NULL, &device), "query_device_ex");
	CALL(ibv_query_device_ex(ctx, &input, &device), "query_device_ex comp_mask=unknown");
	CALL(ibv_query_gid_ex(ctx, 1, 0, &entry, UNKNOWN_FLAG), "query_gid_ex flags=unknown");
	for_each_edge(port.gid_tbl_len - 1)
		CALL(ibv_query_gid(ctx, 1, e->value, &gid), "query_gid index=%s", e->name);
	for_each_edge(port.pkey_tbl_len - 1)
		CALL(ibv_query_pkey(ctx, 1, e->value, &pkey), "query_pkey index=%s", e->name);
	for_each_edge(device.orig_attr.phys_port_cnt) {
		CALL(ibv_query_port(ctx, e->value, &port), "query_port port=%s", e->name);
		CALL(ibv_query_gid(ctx, e->value, 0, &gid), "query_gid port=%s", e->name);
		CALL(ibv_query_pkey(ctx, e->value, 0, &pkey), "query_pkey port=%s", e->name);
	}
}

#define AH_EDGES(field, limit)								\
	do {										\
		struct ibv_ah_attr attr = { .dlid = 1, .is_global = 1, .port_num = 1 };	\
											\
		for_each_edge(limit) {							\
			attr.field = e->value;						\
			CREATE(KIND_AH, ibv_create_ah(near_port()->pd, &attr),		\
			       "create_ah " #field "=%s", e->name);			\
		}									\
	} while (0)

CASE(address_handles, ANY_PAIR)
{
	int ports = device_attr(near_port()).phys_port_cnt;
	int gids = port_attr(near_port()).gid_tbl_len;

	AH_EDGES(port_num, ports);
	AH_EDGES(dlid, 0xbfff);
	AH_EDGES(sl, 15);
	AH_EDGES(src_path_bits, 127);
	AH_EDGES(static_rate, IBV_RATE_120_GBPS);
	AH_EDGES(grh.sgid_index, gids - 1);
	AH_EDGES(grh.flow_label, 0xfffff);
}

#define ABSENT(verb, ...)						\
	do {								\
		errno = 0;						\
		assert_null(ibv_##verb(__VA_ARGS__));			\
		report(outcome_of_creating(KIND_PD, NULL), #verb);	\
	} while (0)

CASE(verbs_that_the_cards_lack, ANY_PAIR)
{
	struct end *end = new_end(near_port(), SHAPE(.type = IBV_QPT_UD));
	struct ibv_sge sge = piece_of(end->mr, 0, 8);
	struct ibv_context *ctx = near_port()->ctx;
	struct ibv_pd *pd = near_port()->pd;

	ABSENT(alloc_dm, ctx, &(struct ibv_alloc_dm_attr){ .length = 64 });
	ABSENT(alloc_null_mr, pd);
	ABSENT(create_counters, ctx, &(struct ibv_counters_init_attr){});
	ABSENT(create_flow, end->qp, &(struct ibv_flow_attr){ .port = 1 });
	ABSENT(create_wq, ctx, &(struct ibv_wq_init_attr){ .max_wr = 1, .pd = pd, .cq = end->cq });
	ABSENT(import_pd, ctx, pd->handle);
	ABSENT(import_mr, pd, end->mr->handle);
	ABSENT(open_qp, ctx, &(struct ibv_qp_open_attr){});
	ABSENT(open_xrcd, ctx, &(struct ibv_xrcd_init_attr){ .fd = -1, .oflags = O_CREAT });
	ABSENT(reg_dmabuf_mr, pd, 0, 4 * KIB, 0, -1, 0);
	CALL(ibv_advise_mr(pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &sge, 1), "advise_mr");
	CALL(ibv_modify_qp_rate_limit(end->qp, &(struct ibv_qp_rate_limit_attr){}),
	     "modify_qp_rate_limit");
	CALL(ibv_query_ece(end->qp, &(struct ibv_ece){}), "query_ece");
	CALL(ibv_query_rt_values_ex(ctx, &(struct ibv_values_ex){}), "query_rt_values_ex");
}

CASE(domains, ANY_PAIR)
{
	struct ibv_context *ctx = near_port()->ctx;
	struct ibv_parent_domain_init_attr parent = { .pd = near_port()->pd };

	CREATE(KIND_TD, ibv_alloc_td(ctx, &(struct ibv_td_init_attr){}), "alloc_td");
	CREATE(KIND_TD, ibv_alloc_td(ctx, &(struct ibv_td_init_attr){ UNKNOWN_FLAG }),
	       "alloc_td comp_mask=unknown");
	CREATE(KIND_PD, ibv_alloc_parent_domain(ctx, &parent), "alloc_parent_domain");
	parent.comp_mask = UNKNOWN_FLAG;
	CREATE(KIND_PD, ibv_alloc_parent_domain(ctx, &parent),
	       "alloc_parent_domain comp_mask=unknown");
}

CASE(busy_objects, ANY_PAIR)
{
	struct port *port = near_port();
	struct ibv_cq *cq = new_event_cq(port, 8, 0);
	struct ibv_srq *srq = new_srq(port, 4, 1);
	struct end *end = new_end(port, SHAPE(.type = IBV_QPT_UD, .cq = cq, .srq = srq));
	union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 1 } };
	struct ibv_pd *pd = own(KIND_PD, ibv_alloc_pd(port->ctx));

	new_region(pd, 4 * KIB, 0);
	CALL(ibv_dealloc_pd(pd), "dealloc_pd with an MR");
	CALL(ibv_dealloc_pd(port->pd), "dealloc_pd with a QP");
	CALL(ibv_destroy_comp_channel(cq->channel), "destroy_comp_channel with a CQ");
	CALL(ibv_destroy_cq(cq), "destroy_cq with a QP");
	CALL(ibv_destroy_srq(srq), "destroy_srq with a QP");
	assert_ok(ibv_attach_mcast(end->qp, &group, 0xc001));
	CALL(ibv_destroy_qp(end->qp), "destroy_qp in a group");
	assert_ok(ibv_detach_mcast(end->qp, &group, 0xc001));
}

static void join_and_leave(struct ibv_qp *qp, const union ibv_gid *group, int lid, const char *what)
{
	CALL(ibv_attach_mcast(qp, group, lid), "attach_mcast %s", what);
	CALL(ibv_attach_mcast(qp, group, lid), "attach_mcast again %s", what);
	CALL(ibv_detach_mcast(qp, group, lid), "detach_mcast %s", what);
	CALL(ibv_detach_mcast(qp, group, lid), "detach_mcast again %s", what);
}

CASE(multicast, ANY_PAIR)
{
	struct ibv_qp *qp = new_end(near_port(), SHAPE(.type = IBV_QPT_UD))->qp;
	union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 1 } };

	join_and_leave(qp, &group, 0, "lid=0");
	join_and_leave(qp, &group, 0xbfff, "lid=min-1");
	join_and_leave(qp, &group, 0xc000, "lid=min");
	join_and_leave(qp, &group, 0xfffe, "lid=max");
	join_and_leave(qp, &group, 0xffff, "lid=max+1");
	join_and_leave(qp, &near_port()->gid, 0xc000, "gid=unicast");
	join_and_leave(new_end(near_port(), SHAPE())->qp, &group, 0xc000, "qp=RC");
}
