// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the device says of itself: its limits, its description and its sysfs attributes. */
#include "hca/interrupts.h"
#include "hca/numbers.h"
#include "verbs/device.h"

static u64 capabilities(const struct arbel_caps *caps)
{
	static const struct {
		u32 card;
		u64 verbs;
	} optional[] = {
		{ ARBEL_CAP_PKEY_COUNTER,	IB_DEVICE_BAD_PKEY_CNTR },
		{ ARBEL_CAP_QKEY_COUNTER,	IB_DEVICE_BAD_QKEY_CNTR },
		{ ARBEL_CAP_RAW_MULTICAST,	IB_DEVICE_RAW_MULTI },
		{ ARBEL_CAP_APM,		IB_DEVICE_AUTO_PATH_MIG },
		{ ARBEL_CAP_AV_PORT_CHECK,	IB_DEVICE_UD_AV_PORT_ENFORCE },
		{ ARBEL_CAP_CHECKSUM,		IB_DEVICE_UD_IP_CSUM },
		{ ARBEL_CAP_WINDOWS,		IB_DEVICE_MEM_WINDOW },
	};
	u64 flags = IB_DEVICE_CHANGE_PHY_PORT | IB_DEVICE_PORT_ACTIVE_EVENT |
		    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN;
	int i;

	for (i = 0; i < ARRAY_SIZE(optional); i++)
		if (caps->flags & optional[i].card)
			flags |= optional[i].verbs;
	return flags;
}

static void query_queues(struct arbel_hca *hca, struct ib_device_attr *attr)
{
	const struct arbel_caps *caps = &hca->caps;

	attr->max_cq = arbel_table_room(hca, ARBEL_CQ);
	attr->max_cqe = caps->max_cqe;
	attr->cq_caps.max_cq_moderation_count = U16_MAX;
	attr->cq_caps.max_cq_moderation_period = U16_MAX;

	attr->max_qp = arbel_table_room(hca, ARBEL_QP);
	attr->max_qp_wr = caps->max_qp_wr;
	attr->max_send_sge = caps->max_sge;
	attr->max_recv_sge = caps->max_sge;
	attr->max_sge_rd = caps->max_sge;
	attr->max_qp_rd_atom = caps->max_responder_depth;
	attr->max_qp_init_rd_atom = caps->max_initiator_depth;
	attr->max_res_rd_atom = attr->max_qp_rd_atom * attr->max_qp;

	if (caps->flags & ARBEL_CAP_SRQ) {
		attr->max_srq = arbel_table_room(hca, ARBEL_SRQ);
		attr->max_srq_wr = caps->max_srq_wr;
		attr->max_srq_sge = caps->max_srq_sge;
	}
}

int arbel_query_device(struct ib_device *ib, struct ib_device_attr *attr, struct ib_udata *udata)
{
	struct arbel_dev *dev = to_arbel_dev(ib);
	const struct arbel_caps *caps = &dev->hca->caps;
	const u8 *vendor = dev->node.vendor_id;

	if (udata && (udata->inlen || udata->outlen))
		return -EINVAL;

	attr->fw_ver = caps->fw_ver;
	attr->sys_image_guid = dev->node.sys_guid;
	attr->vendor_id = vendor[0] << 16 | vendor[1] << 8 | vendor[2];
	attr->vendor_part_id = be16_to_cpu(dev->node.device_id);
	attr->hw_ver = be32_to_cpu(dev->node.revision);
	attr->device_cap_flags = capabilities(caps);
	attr->atomic_cap = caps->flags & ARBEL_CAP_ATOMIC ? IB_ATOMIC_HCA : IB_ATOMIC_NONE;
	attr->local_ca_ack_delay = arbel_get(&dev->hca->fw.lim, ARBEL_LIM_ACK_DELAY);
	attr->max_pkeys = caps->pkey_table_len;

	attr->max_pd = arbel_table_room(dev->hca, ARBEL_PD);
	attr->max_ah = INT_MAX;
	attr->max_mr = arbel_table_room(dev->hca, ARBEL_MPT);
	attr->max_mw = caps->flags & ARBEL_CAP_WINDOWS ? attr->max_mr : 0;
	attr->max_mr_size = U64_MAX;
	attr->page_size_cap = ~(caps->min_page_size - 1);

	attr->max_mcast_grp = ARBEL_MGM_ENTRIES;
	attr->max_mcast_qp_attach = ARBEL_MGM_MEMBERS;
	attr->max_total_mcast_qp_attach = attr->max_mcast_grp * attr->max_mcast_qp_attach;

	query_queues(dev->hca, attr);
	return 0;
}

static int arbel_modify_device(struct ib_device *ib, int mask, struct ib_device_modify *change)
{
	struct arbel_dev *dev = to_arbel_dev(ib);

	if (mask & ~IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;

	if (mask) {
		mutex_lock(&dev->desc_lock);
		memcpy(ib->node_desc, change->node_desc, IB_DEVICE_NODE_DESC_MAX);
		mutex_unlock(&dev->desc_lock);
	}
	return 0;
}

static void arbel_firmware_version(struct ib_device *ib, char *text)
{
	u64 version = to_arbel_dev(ib)->hca->caps.fw_ver;

	snprintf(text, IB_FW_VERSION_NAME_MAX, "%u.%u.%u", (u16)(version >> 32),
		 (u16)(version >> 16), (u16)version);
}

static const struct cpumask *arbel_vector_affinity(struct ib_device *ib, int vector)
{
	return arbel_comp_eq(to_arbel_dev(ib)->hca, vector)->affinity;
}

static struct arbel_dev *sysfs_dev(struct device *device)
{
	return rdma_device_to_drv_device(device, struct arbel_dev, ib);
}

/* ibstat and others read these three, in the form that ib_mthca gives them. */
static ssize_t hca_type_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", sysfs_dev(device)->hca->card->chip->name);
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t hw_rev_show(struct device *device, struct device_attribute *attr, char *buf)
{
	struct arbel_dev *dev = sysfs_dev(device);

	return sysfs_emit(buf, "%x\n", dev->hca->caps.revision ?: be32_to_cpu(dev->node.revision));
}
static DEVICE_ATTR_RO(hw_rev);

static ssize_t board_id_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", sysfs_dev(device)->hca->caps.board_id);
}
static DEVICE_ATTR_RO(board_id);

static struct attribute *attributes[] = {
	&dev_attr_hca_type.attr,
	&dev_attr_hw_rev.attr,
	&dev_attr_board_id.attr,
	NULL
};

static const struct attribute_group attribute_group = {
	.attrs = attributes,
};

const struct ib_device_ops arbel_query_ops = {
	.device_group = &attribute_group,
	.get_dev_fw_str = arbel_firmware_version,
	.modify_device = arbel_modify_device,
	.query_device = arbel_query_device,
	ARBEL_VECTOR_AFFINITY_OP(arbel_vector_affinity),
};
