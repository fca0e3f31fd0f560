// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Ports: opening and closing them, and reading their attributes and tables. */
#include <arbel/hw/port.h>

#include "verbs/ucontext.h"

/* Gets the first @size bytes of a subnet management attribute from firmware, or zeros. */
int arbel_smp_get(struct arbel_dev *dev, u32 port, __be16 attribute, u32 modifier, void *data,
		  size_t size)
{
	struct ib_smp smp = { .attr_id = attribute, .attr_mod = cpu_to_be32(modifier) };
	struct arbel_cmd cmd = {
		.op = ARBEL_CMD_MAD_IFC,
		.op_mod = ARBEL_MAD_IFC_NO_MKEY_CHECK | ARBEL_MAD_IFC_NO_BKEY_CHECK,
		.in_mod = port,
		ARBEL_IN(&smp),
		ARBEL_OUT(&smp),
	};
	int err;

	ib_init_query_mad(&smp);
	err = arbel_cmd(dev->hca, &cmd);
	if (err)
		return err;

	/* Firmware may decline a table before its port is open. That must not fail a probe. */
	if (smp.status)
		memset(data, 0, size);
	else
		memcpy(data, smp.data, size);
	return 0;
}

static struct arbel_port *port_of(struct arbel_dev *dev, u32 port)
{
	return &dev->ports.port[port - 1];
}

static void forget_tables(struct arbel_port *state)
{
	state->pkeys.valid = false;
	state->guids.valid = false;
}

/* A Set that arrives on one port may name the other. */
void arbel_ports_changed(struct arbel_dev *dev)
{
	u32 port;

	mutex_lock(&dev->ports.lock);
	rdma_for_each_port(&dev->ib, port)
		forget_tables(port_of(dev, port));
	mutex_unlock(&dev->ports.lock);
}

int arbel_port_open(struct arbel_dev *dev, u32 port)
{
	const struct arbel_caps *caps = &dev->hca->caps;
	const struct arbel_lim *lim = &dev->hca->fw.lim;
	struct arbel_port *state = port_of(dev, port);
	struct arbel_init_ib init = {};
	struct arbel_cmd cmd = { .op = ARBEL_CMD_INIT_IB, .in_mod = port, ARBEL_IN(&init) };
	int err = 0;

	arbel_set(&init, ARBEL_INIT_IB_MTU_CAP, caps->max_mtu);
	arbel_set(&init, ARBEL_INIT_IB_PORT_WIDTH_CAP, arbel_get(lim, ARBEL_LIM_PORT_WIDTH));
	arbel_set(&init, ARBEL_INIT_IB_VL_CAP, arbel_get(lim, ARBEL_LIM_VL));
	arbel_set(&init, ARBEL_INIT_IB_MAX_GID, caps->gid_table_len);
	arbel_set(&init, ARBEL_INIT_IB_MAX_PKEY, caps->pkey_table_len);

	mutex_lock(&dev->ports.lock);
	if (!state->open) {
		err = arbel_cmd(dev->hca, &cmd);
		state->open = !err;
		forget_tables(state);
	}
	mutex_unlock(&dev->ports.lock);
	return err;
}

void arbel_port_close(struct arbel_dev *dev, u32 port)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_CLOSE_IB, .in_mod = port };
	struct arbel_port *state = port_of(dev, port);

	mutex_lock(&dev->ports.lock);
	if (state->open) {
		arbel_cmd_release(dev->hca, &cmd);
		state->open = false;
		forget_tables(state);
	}
	mutex_unlock(&dev->ports.lock);
}

/* The core asks after every port event, which keeps the rate current. */
int arbel_port_info(struct arbel_dev *dev, u32 port, struct ib_port_info *info)
{
	int err, lanes;
	u8 rate;

	err = arbel_smp_get(dev, port, IB_SMP_ATTR_PORT_INFO, port, info, sizeof(*info));
	if (err)
		return err;

	lanes = max(ib_width_enum_to_int(info->link_width_active), 0);
	rate = lanes * (info->linkspeedactive_enabled >> 4);
	if (rate != READ_ONCE(port_of(dev, port)->rate)) {
		WRITE_ONCE(port_of(dev, port)->rate, rate);
		arbel_status_update(dev);
	}
	return 0;
}

static int arbel_query_port(struct ib_device *ib, u32 port, struct ib_port_attr *attr)
{
	struct arbel_dev *dev = to_arbel_dev(ib);
	struct ib_port_info info;
	int err;

	err = arbel_port_info(dev, port, &info);
	if (err)
		return err;

	attr->state = info.linkspeed_portstate & 0xf;
	attr->phys_state = info.portphysstate_linkdown >> 4;
	attr->active_width = info.link_width_active & 0xf;
	attr->active_speed = info.linkspeedactive_enabled >> 4;
	attr->active_mtu = info.neighbormtu_mastersmsl >> 4;
	attr->max_mtu = info.inittypereply_mtucap & 0xf;
	attr->max_vl_num = info.vlcap_inittype >> 4;
	attr->max_msg_sz = SZ_2G;
	attr->port_cap_flags = be32_to_cpu(info.cap_mask);

	attr->lid = be16_to_cpu(info.lid);
	attr->lmc = info.mkeyprot_resv_lmc & 0x7;
	attr->sm_lid = be16_to_cpu(info.sm_lid);
	attr->sm_sl = info.neighbormtu_mastersmsl & ARBEL_PORT_INFO_SM_SL;
	attr->subnet_timeout = info.clientrereg_resv_subnetto & 0x1f;
	attr->init_type_reply = info.inittypereply_mtucap >> 4;

	attr->bad_pkey_cntr = be16_to_cpu(info.pkey_violations);
	attr->qkey_viol_cntr = be16_to_cpu(info.qkey_violations);
	attr->gid_tbl_len = dev->hca->caps.gid_table_len;
	attr->pkey_tbl_len = dev->hca->caps.pkey_table_len;
	return 0;
}

static int arbel_port_immutable(struct ib_device *ib, u32 port, struct ib_port_immutable *fixed)
{
	const struct arbel_caps *caps = &to_arbel_dev(ib)->hca->caps;

	fixed->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	fixed->max_mad_size = IB_MGMT_MAD_SIZE;
	fixed->gid_tbl_len = caps->gid_table_len;
	fixed->pkey_tbl_len = caps->pkey_table_len;
	return 0;
}

static int arbel_modify_port(struct ib_device *ib, u32 port, int mask,
			     struct ib_port_modify *change)
{
	struct arbel_dev *dev = to_arbel_dev(ib);
	struct arbel_set_ib set = {};
	struct arbel_cmd cmd = { .op = ARBEL_CMD_SET_IB, .in_mod = port, ARBEL_IN(&set) };
	struct ib_port_info info;
	int err;

	if (mask & ~IB_PORT_RESET_QKEY_CNTR)
		return -EOPNOTSUPP;

	mutex_lock(&dev->ports.lock);
	err = arbel_port_info(dev, port, &info);
	if (!err) {
		u32 wanted = be32_to_cpu(info.cap_mask) | change->set_port_cap_mask;

		arbel_set(&set, ARBEL_SET_IB_CAPABILITY_MASK, wanted & ~change->clr_port_cap_mask);
		arbel_set(&set, ARBEL_SET_IB_RQK, !!mask);
		err = arbel_cmd(dev->hca, &cmd);
	}
	mutex_unlock(&dev->ports.lock);

	/* A subnet manager that has ended is gone, whether or not the card can be told. */
	if (change->clr_port_cap_mask & IB_PORT_SM) {
		clear_bit(port, &dev->ports.with_sm);
		wake_up(&dev->ports.sm_left);
	} else if (change->set_port_cap_mask & IB_PORT_SM && !err) {
		set_bit(port, &dev->ports.with_sm);
		clear_bit(port, &dev->ports.sm_dismissed);
	}
	return err;
}

/* @asked has the ports whose subnet managers have just been asked to end. */
void arbel_ports_await_no_sm(struct arbel_dev *dev, unsigned long asked, unsigned long timeout)
{
	struct arbel_ports *ports = &dev->ports;

	wait_event_timeout(ports->sm_left, !READ_ONCE(ports->with_sm), timeout);
	set_mask_bits(&ports->sm_dismissed, 0, asked & ~READ_ONCE(ports->with_sm));
}

/* The core reads whole tables an entry at a time. Keeping a block spares most of the commands. */
static int read_block(struct arbel_dev *dev, u32 port, __be16 attribute, u32 number,
		      struct arbel_table_block *block)
{
	int err;

	if (block->valid && block->number == number)
		return 0;
	err = arbel_smp_get(dev, port, attribute, number, block->pkey, sizeof(block->pkey));
	block->number = number;
	block->valid = !err;
	return err;
}

static int arbel_query_pkey(struct ib_device *ib, u32 port, u16 index, u16 *pkey)
{
	struct arbel_dev *dev = to_arbel_dev(ib);
	struct arbel_table_block *block = &port_of(dev, port)->pkeys;
	u32 number = index / ARRAY_SIZE(block->pkey);
	int err;

	if (index >= dev->hca->caps.pkey_table_len)
		return -EINVAL;

	mutex_lock(&dev->ports.lock);
	err = read_block(dev, port, IB_SMP_ATTR_PKEY_TABLE, number, block);
	if (!err)
		*pkey = be16_to_cpu(block->pkey[index % ARRAY_SIZE(block->pkey)]);
	mutex_unlock(&dev->ports.lock);
	return err;
}

static int read_guids(struct arbel_dev *dev, u32 port, u32 number)
{
	struct arbel_port *state = port_of(dev, port);
	struct ib_port_info info;
	int err;

	if (!state->guids.valid) {
		err = arbel_port_info(dev, port, &info);
		if (err)
			return err;
		state->gid_prefix = info.gid_prefix;
	}
	return read_block(dev, port, IB_SMP_ATTR_GUID_INFO, number, &state->guids);
}

static int arbel_query_gid(struct ib_device *ib, u32 port, int index, union ib_gid *gid)
{
	struct arbel_dev *dev = to_arbel_dev(ib);
	struct arbel_port *state = port_of(dev, port);
	u32 number = index / ARRAY_SIZE(state->guids.guid);
	int err;

	if (index < 0 || index >= dev->hca->caps.gid_table_len)
		return -EINVAL;

	mutex_lock(&dev->ports.lock);
	err = read_guids(dev, port, number);
	if (!err) {
		gid->global.subnet_prefix = state->gid_prefix;
		gid->global.interface_id = state->guids.guid[index % ARRAY_SIZE(state->guids.guid)];
	}
	mutex_unlock(&dev->ports.lock);
	return err;
}

const struct ib_device_ops arbel_port_ops = {
	.get_port_immutable = arbel_port_immutable,
	.modify_port = arbel_modify_port,
	.query_gid = arbel_query_gid,
	.query_pkey = arbel_query_pkey,
	.query_port = arbel_query_port,
};
