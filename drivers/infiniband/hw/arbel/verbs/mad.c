// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Management datagrams. The card answers none unaided: they arrive on QP0 and QP1, we pass them to
 * the agents in firmware, and the MAD layer sends the replies.
 */
#include "verbs/device.h"

/* Mellanox's own classes, which firmware serves. */
#define ARBEL_MGMT_CLASS_VENDOR1	0x09
#define ARBEL_MGMT_CLASS_VENDOR2	0x0a

#define PORT_INFO_CLIENT_REREGISTER	0x80

static void announce_port_info(struct arbel_dev *dev, u32 port, const struct ib_port_info *old)
{
	struct ib_port_info now;

	/* Where we cannot compare, a needless event is better than a missed one. */
	if (!old || arbel_port_info(dev, port, &now)) {
		arbel_dispatch(dev, port, IB_EVENT_LID_CHANGE);
		return;
	}

	if (now.lid != old->lid)
		arbel_dispatch(dev, port, IB_EVENT_LID_CHANGE);
	if (now.gid_prefix != old->gid_prefix)
		arbel_dispatch(dev, port, IB_EVENT_GID_CHANGE);
	if (now.sm_lid != old->sm_lid ||
	    (now.neighbormtu_mastersmsl ^ old->neighbormtu_mastersmsl) & ARBEL_PORT_INFO_SM_SL)
		arbel_dispatch(dev, port, IB_EVENT_SM_CHANGE);
}

/* Firmware raises no event for what the subnet manager sets, so we do. */
static int serve_smp_set(struct arbel_dev *dev, const struct arbel_arrival *in, struct ib_mad *out)
{
	const struct ib_smp *smp = (const struct ib_smp *)in->mad;
	u8 flags = smp->data[offsetof(struct ib_port_info, clientrereg_resv_subnetto)];
	struct ib_port_info old;
	bool have_old;
	int result;

	have_old = smp->attr_id == IB_SMP_ATTR_PORT_INFO && !arbel_port_info(dev, in->port, &old);
	result = arbel_mad_ifc(dev->hca, in, out);
	arbel_ports_changed(dev);
	if (!(result & IB_MAD_RESULT_REPLY) || out->mad_hdr.status & ~IB_SMP_DIRECTION)
		return result;

	if (smp->attr_id == IB_SMP_ATTR_PORT_INFO) {
		if (flags & PORT_INFO_CLIENT_REREGISTER)
			arbel_dispatch(dev, in->port, IB_EVENT_CLIENT_REREGISTER);
		announce_port_info(dev, in->port, have_old ? &old : NULL);
	} else if (smp->attr_id == IB_SMP_ATTR_PKEY_TABLE) {
		arbel_dispatch(dev, in->port, IB_EVENT_PKEY_CHANGE);
	} else if (smp->attr_id == IB_SMP_ATTR_GUID_INFO) {
		arbel_dispatch(dev, in->port, IB_EVENT_GID_CHANGE);
	}
	return result;
}

static int serve_smp(struct arbel_dev *dev, const struct arbel_arrival *in, struct ib_mad *out)
{
	const struct ib_mad_hdr *hdr = &in->mad->mad_hdr;
	struct ib_smp *reply = (struct ib_smp *)out;
	int result;

	/* These are for a subnet manager on this host. */
	if (hdr->attr_id == IB_SMP_ATTR_SM_INFO ||
	    (hdr->attr_id & IB_SMP_ATTR_VENDOR_MASK) == IB_SMP_ATTR_VENDOR_MASK)
		return IB_MAD_RESULT_SUCCESS;

	switch (hdr->method) {
	case IB_MGMT_METHOD_GET:
		result = arbel_mad_ifc(dev->hca, in, out);
		break;
	case IB_MGMT_METHOD_SET:
		result = serve_smp_set(dev, in, out);
		break;
	case IB_MGMT_METHOD_TRAP_REPRESS:
		result = arbel_mad_ifc(dev->hca, in, out);
		if (result & IB_MAD_RESULT_REPLY)
			return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
		return result;
	default:
		return IB_MAD_RESULT_SUCCESS;
	}
	if (!(result & IB_MAD_RESULT_REPLY))
		return result;

	/* Firmware's description is fixed, but the administrator may set ours. */
	if (hdr->attr_id == IB_SMP_ATTR_NODE_DESC && !(reply->status & ~IB_SMP_DIRECTION)) {
		mutex_lock(&dev->desc_lock);
		memcpy(reply->data, dev->ib.node_desc, IB_DEVICE_NODE_DESC_MAX);
		mutex_unlock(&dev->desc_lock);
	}
	if (hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		reply->status |= IB_SMP_DIRECTION;
	return result;
}

static int arbel_process_mad(struct ib_device *ib, int flags, u32 port, const struct ib_wc *wc,
			     const struct ib_grh *grh, const struct ib_mad *mad,
			     struct ib_mad *out, size_t *out_size, u16 *out_pkey_index)
{
	const struct arbel_arrival in = {
		.mad = mad, .wc = wc, .grh = grh, .port = port, .flags = flags,
	};
	struct arbel_dev *dev = to_arbel_dev(ib);
	u8 method = mad->mad_hdr.method;
	bool get_or_set = method == IB_MGMT_METHOD_GET || method == IB_MGMT_METHOD_SET;

	/* Firmware's own traps arrive as if from LID 0. */
	if (method == IB_MGMT_METHOD_TRAP && wc && !wc->slid) {
		arbel_forward_trap(dev, port, mad);
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	}

	switch (mad->mad_hdr.mgmt_class) {
	case IB_MGMT_CLASS_SUBN_LID_ROUTED:
	case IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE:
		return serve_smp(dev, &in, out);
	case IB_MGMT_CLASS_PERF_MGMT:
		if (get_or_set)
			return arbel_pma_serve(dev, &in, out);
		break;
	case ARBEL_MGMT_CLASS_VENDOR1:
	case ARBEL_MGMT_CLASS_VENDOR2:
		if (get_or_set)
			return arbel_mad_ifc(dev->hca, &in, out);
		break;
	}
	return IB_MAD_RESULT_SUCCESS;
}

const struct ib_device_ops arbel_mad_ops = {
	.process_mad = arbel_process_mad,
};
