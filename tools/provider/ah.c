// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Address handles. They never reach the kernel: each datagram's WQE carries a copy. */
#include "provider.h"

#define MAX_SL 15

static unsigned int lanes(u8 active_width)
{
	switch (active_width) {
	case 2:
		return 4;
	case 4:
		return 8;
	case 8:
		return 12;
	default:
		return 1;
	}
}

/* A query costs a firmware command, so what it gives is kept: the rate only of an active port. */
static int know_port(struct arbel_context *context, u8 number, bool need_rate)
{
	struct arbel_port *port = &context->ports[number - 1];
	struct ibv_port_attr attr;
	int err;

	if (need_rate ? port->rate : port->gids)
		return 0;
	err = ibv_query_port(&context->verbs.context, number, &attr);
	if (err)
		return err;
	port->gids = attr.gid_tbl_len;
	if (attr.state == IBV_PORT_ACTIVE)
		port->rate = lanes(attr.active_width) * attr.active_speed;
	return 0;
}

static void async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	if (event->event_type == IBV_EVENT_PORT_ACTIVE)
		for (int i = 0; i < ARBEL_MAX_PORTS; i++)
			to_context(context)->ports[i].rate = 0;
}

static struct ibv_ah *create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct arbel_context *context = to_context(pd->context);
	int rate = ibv_rate_to_mult(attr->static_rate);
	const struct arbel_port *port;
	struct arbel_ah *ah;
	struct arbel_av *av;
	int err;

	if (attr->port_num < 1 || attr->port_num > ARBEL_MAX_PORTS || attr->sl > MAX_SL)
		return arbel_fail(EINVAL);
	err = know_port(context, attr->port_num, rate > 0);
	if (err)
		return arbel_fail(err);
	port = &context->ports[attr->port_num - 1];
	if (attr->is_global && attr->grh.sgid_index >= port->gids)
		return arbel_fail(EINVAL);
	ah = calloc(1, sizeof(*ah));
	if (!ah)
		return NULL;

	av = &ah->av;
	arbel_set(av, ARBEL_AV_PORT, attr->port_num);
	arbel_set(av, ARBEL_AV_DLID, attr->dlid);
	arbel_set(av, ARBEL_AV_PATH_BITS, attr->src_path_bits);
	arbel_set(av, ARBEL_AV_SL, attr->sl);
	arbel_set(av, ARBEL_AV_STATIC_RATE,
		  arbel_rate_code(rate, port->rate, context->rate_support));
	if (attr->is_global) {
		arbel_set(av, ARBEL_AV_GRH, 1);
		arbel_set(av, ARBEL_AV_GID_INDEX,
			  (attr->port_num - 1) * port->gids + attr->grh.sgid_index);
		arbel_set(av, ARBEL_AV_HOP_LIMIT, attr->grh.hop_limit);
		arbel_set(av, ARBEL_AV_TCLASS, attr->grh.traffic_class);
		arbel_set(av, ARBEL_AV_FLOW_LABEL, attr->grh.flow_label);
		memcpy(arbel_av_dgid(av), attr->grh.dgid.raw, sizeof(attr->grh.dgid.raw));
	}
	arbel_av_finish_datagram(av, to_pd(pd)->pdn);
	return &ah->ibv;
}

static int destroy_ah(struct ibv_ah *ah)
{
	free(container_of(ah, struct arbel_ah, ibv));
	return 0;
}

const struct verbs_context_ops arbel_ah_ops = {
	.async_event = async_event,
	.create_ah = create_ah,
	.destroy_ah = destroy_ah,
};
