// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases on QP0 and QP1. They belong to the MAD layer, so a query goes through it, to each peer. */
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>

#include "kernel_rig.h"

struct query {
	struct rig *rig;
	struct completion sent;
	atomic_t answered;
};

static void query_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct query *query = agent->context;

	expect_equal(query->rig, wc->status, IB_WC_SUCCESS);
	complete(&query->sent);
}

static void query_answered(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
			   struct ib_mad_recv_wc *answer)
{
	struct query *query = agent->context;

	expect(query->rig, answer->wc->qp == agent->qp);
	expect_equal(query->rig, answer->wc->src_qp, agent->qp->qp_num);
	atomic_inc(&query->answered);
	ib_free_recv_mad(answer);
}

/* NodeInfo from one hop away on QP0, or the performance agent's ClassPortInfo on QP1. */
static void fill_query(struct ib_mad_agent *agent, struct ib_smp *smp)
{
	smp->base_version = IB_MGMT_BASE_VERSION;
	smp->class_version = 1;
	smp->method = IB_MGMT_METHOD_GET;
	smp->tid = cpu_to_be64((u64)agent->hi_tid << 32 | 1);
	if (agent->qp->qp_type == IB_QPT_GSI) {
		smp->mgmt_class = IB_MGMT_CLASS_PERF_MGMT;
		smp->attr_id = IB_MGMT_CLASSPORTINFO_ATTR_ID;
		return;
	}
	smp->mgmt_class = IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	smp->attr_id = IB_SMP_ATTR_NODE_INFO;
	smp->hop_cnt = 1;
	smp->dr_slid = IB_LID_PERMISSIVE;
	smp->dr_dlid = IB_LID_PERMISSIVE;
	smp->initial_path[1] = agent->port_num;
}

static void ask(struct rig *rig, u32 port, enum ib_qp_type type, u16 lid)
{
	struct rdma_ah_attr to = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = port, .ib.dlid = lid };
	struct query query = { .rig = rig };
	struct ib_mad_send_buf *mad;
	struct ib_mad_agent *agent;

	init_completion(&query.sent);
	agent = ib_register_mad_agent(rig->dev, port, type, NULL, 0, query_sent, query_answered,
				      &query, 0);
	if (IS_ERR(agent)) {
		rig_expect(rig, false, "no MAD agent: %pe", agent);
		return;
	}
	mad = ib_create_send_mad(agent, type == IB_QPT_GSI, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (!IS_ERR(mad)) {
		fill_query(agent, mad->mad);
		mad->timeout_ms = 10 * MSEC_PER_SEC;
		mad->ah = rdma_create_ah(agent->qp->pd, &to, RDMA_CREATE_AH_SLEEPABLE);
		if (!IS_ERR(mad->ah)) {
			if (!ib_post_send_mad(mad, NULL))
				wait_for_completion(&query.sent);
			rdma_destroy_ah(mad->ah, RDMA_DESTROY_AH_SLEEPABLE);
		}
		ib_free_send_mad(mad);
	}
	ib_unregister_mad_agent(agent);
	expect_equal(rig, atomic_read(&query.answered), 1);
}

static void special_qps(struct rig *rig)
{
	struct ib_port_attr attr;
	u32 port;

	rdma_for_each_port(rig->dev, port) {
		if (!expect_equal(rig, ib_query_port(rig->dev, port, &attr), 0))
			return;
		ask(rig, port, IB_QPT_SMI, be16_to_cpu(IB_LID_PERMISSIVE));
		ask(rig, port, IB_QPT_GSI, attr.lid);
	}
}

const struct rig_case special_cases[] = {
	{ "special_qps", special_qps },
	{}
};
