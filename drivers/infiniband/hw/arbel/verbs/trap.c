// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends the firmware's traps to the subnet manager, through MAD agents of our own.
 *
 * The MAD layer is a client of the core, which removes all clients and adds them again when a
 * device changes its network namespace. So the agents belong to a client too. The core adds clients
 * in the order of their registration and removes them in reverse, which nests ours within it.
 */
#include "verbs/device.h"

static void free_trap(struct ib_mad_send_buf *buf)
{
	rdma_destroy_ah(buf->ah, 0);
	ib_free_send_mad(buf);
}

static void trap_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	free_trap(wc->send_buf);
}

static void send_trap(struct ib_mad_agent *agent, const struct ib_mad *trap,
		      struct rdma_ah_attr *to)
{
	struct ib_mad_send_buf *buf;

	buf = ib_create_send_mad(agent, agent->qp->qp_num, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return;

	buf->ah = rdma_create_ah(agent->qp->pd, to, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(buf->ah)) {
		ib_free_send_mad(buf);
		return;
	}

	memcpy(buf->mad, trap, sizeof(*trap));
	if (ib_post_send_mad(buf, NULL))
		free_trap(buf);
}

/* Traps are datagrams: one that cannot be sent is dropped. */
void arbel_forward_trap(struct arbel_dev *dev, u32 port, const struct ib_mad *trap)
{
	struct rdma_ah_attr to = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = port };
	u8 class = trap->mad_hdr.mgmt_class;
	struct ib_mad_agent *agent;
	struct ib_port_info info;

	/* Traps go by LID. The MAD layer would hand a directed one straight back to us. */
	if (class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return;
	if (arbel_port_info(dev, port, &info) || !info.sm_lid)
		return;
	rdma_ah_set_dlid(&to, be16_to_cpu(info.sm_lid));
	rdma_ah_set_sl(&to, info.neighbormtu_mastersmsl & ARBEL_PORT_INFO_SM_SL);

	mutex_lock(&dev->agents.lock);
	agent = dev->agents.agent[port - 1][class != IB_MGMT_CLASS_SUBN_LID_ROUTED];
	if (agent)
		send_trap(agent, trap, &to);
	mutex_unlock(&dev->agents.lock);
}

static struct ib_mad_agent *swap_agent(struct arbel_dev *dev, u32 port, int qpn,
				       struct ib_mad_agent *agent)
{
	mutex_lock(&dev->agents.lock);
	swap(dev->agents.agent[port - 1][qpn], agent);
	mutex_unlock(&dev->agents.lock);
	return agent;
}

static void remove_agents(struct ib_device *ib, void *client_data)
{
	struct ib_mad_agent *agent;
	u32 port;

	rdma_for_each_port(ib, port) {
		for (int qpn = 0; qpn < 2; qpn++) {
			agent = swap_agent(to_arbel_dev(ib), port, qpn, NULL);
			if (agent)
				ib_unregister_mad_agent(agent);
		}
	}
}

static int add_agents(struct ib_device *ib)
{
	struct ib_mad_agent *agent;
	u32 port;

	if (ib->ops.query_port != arbel_port_ops.query_port)
		return -EOPNOTSUPP;

	rdma_for_each_port(ib, port) {
		for (int qpn = 0; qpn < 2; qpn++) {
			agent = ib_register_mad_agent(ib, port, qpn ? IB_QPT_GSI : IB_QPT_SMI, NULL,
						      0, trap_sent, NULL, NULL, 0);
			if (IS_ERR(agent)) {
				ibdev_err(ib, "cannot register a MAD agent on port %u: %pe\n", port,
					  agent);
				remove_agents(ib, NULL);
				to_arbel_dev(ib)->agents.err = PTR_ERR(agent);
				return PTR_ERR(agent);
			}
			swap_agent(to_arbel_dev(ib), port, qpn, agent);
		}
	}
	return 0;
}

struct ib_client arbel_trap_client = {
	.name = KBUILD_MODNAME,
	.add = add_agents,
	.remove = remove_agents,
};
