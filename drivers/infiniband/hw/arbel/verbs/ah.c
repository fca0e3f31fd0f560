// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Address vectors. A datagram's WQE holds one or points to one, so the card keeps no handles. */
#include <arbel/path/av.h>

#include "verbs/ah.h"
#include "verbs/consumers.h"
#include "verbs/device.h"
#include "verbs/pd.h"

int arbel_av_build(struct arbel_dev *dev, struct arbel_av *av, const struct rdma_ah_attr *attr,
		   u32 port)
{
	const struct arbel_hca *hca = dev->hca;
	u32 rate;

	if (!rdma_is_port_valid(&dev->ib, port))
		return -EINVAL;
	rate = hca->family->queues->rate_code(ib_rate_to_mult(rdma_ah_get_static_rate(attr)),
					      READ_ONCE(dev->ports.port[port - 1].rate),
					      hca->caps.rate_support);
	return arbel_av_pack(av, attr, port, hca->caps.gid_table_len, rate);
}

void arbel_av_query(struct arbel_dev *dev, const struct arbel_av *av, struct rdma_ah_attr *attr)
{
	u32 port = arbel_get(av, ARBEL_AV_PORT);
	union ib_gid dgid;
	int rate;

	memset(attr, 0, sizeof(*attr));
	if (!rdma_is_port_valid(&dev->ib, port))
		return;

	attr->type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_port_num(attr, port);
	rdma_ah_set_dlid(attr, arbel_get(av, ARBEL_AV_DLID));
	rdma_ah_set_path_bits(attr, arbel_get(av, ARBEL_AV_PATH_BITS));
	rdma_ah_set_sl(attr, arbel_get(av, ARBEL_AV_SL));
	rate = dev->hca->family->queues->rate_of(arbel_get(av, ARBEL_AV_STATIC_RATE),
						 READ_ONCE(dev->ports.port[port - 1].rate));
	rdma_ah_set_static_rate(attr, mult_to_ib_rate(rate));
	if (!arbel_get(av, ARBEL_AV_GRH))
		return;

	dgid.global.subnet_prefix = cpu_to_be64(arbel_get64(av, ARBEL_AV_DGID_HIGH));
	dgid.global.interface_id = cpu_to_be64(arbel_get64(av, ARBEL_AV_DGID_LOW));
	rdma_ah_set_grh(attr, &dgid, arbel_get(av, ARBEL_AV_FLOW_LABEL),
			arbel_get(av, ARBEL_AV_GID_INDEX) % dev->hca->caps.gid_table_len,
			arbel_get(av, ARBEL_AV_HOP_LIMIT), arbel_get(av, ARBEL_AV_TCLASS));
}

int arbel_create_ah(struct ib_ah *ib, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct arbel_av *av = &to_arbel_ah(ib)->av;
	int err;

	to_arbel_ah(ib)->status_if_dead = arbel_consumer_mad_status(ib->pd, init->flags);
	err = arbel_av_build(to_arbel_dev(ib->device), av, init->ah_attr,
			     rdma_ah_get_port_num(init->ah_attr));
	if (!err)
		arbel_av_finish_datagram(av, to_arbel_pd(ib->pd)->pdn);
	return err;
}

static int arbel_query_ah(struct ib_ah *ib, struct rdma_ah_attr *attr)
{
	arbel_av_query(to_arbel_dev(ib->device), &to_arbel_ah(ib)->av, attr);
	return 0;
}

static int arbel_destroy_ah(struct ib_ah *ib, u32 flags)
{
	return 0;
}

/* Providers build their own vectors, so there is no create_user_ah. */
const struct ib_device_ops arbel_ah_ops = {
	.create_ah = arbel_create_ah,
	.destroy_ah = arbel_destroy_ah,
	.query_ah = arbel_query_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, arbel_ah, ib),
};
