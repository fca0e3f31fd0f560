// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Address handles. They never reach the kernel. */
#include "provider.h"

#include <arbel/path/av.h>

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
static int ask_port(struct arbel_context *context, u8 number, bool need_rate)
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

/* ib_arbel keeps these on the status page. ib_mthca, or ib_arbel before 0.4, must be asked. */
static int know_port(struct arbel_context *context, u8 number, bool need_rate,
		     struct arbel_port_status *port)
{
	int err = arbel_need_mappings(context);

	if (err)
		return err;
	port->gids = context->status->ports[number - 1].gids;
	port->rate = arbel_load_relaxed(&context->status->ports[number - 1].rate);
	if (port->gids)
		return 0;
	err = ask_port(context, number, need_rate);
	port->gids = context->ports[number - 1].gids;
	port->rate = context->ports[number - 1].rate;
	return err;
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
	struct arbel_port_status port = {};
	struct arbel_av av = {};
	struct arbel_ah *ah;
	int err;

	if (attr->port_num < 1 || attr->port_num > ARBEL_MAX_PORTS)
		return arbel_fail(EINVAL);
	/* Every card has port 1, and most addresses need nothing else of it. */
	if (attr->port_num > 1 || attr->is_global || rate > 0) {
		err = know_port(context, attr->port_num, rate > 0, &port);
		if (err)
			return arbel_fail(err);
	}
	if (arbel_av_pack(&av, attr, attr->port_num, port.gids,
			  context->family->rate_code(rate, port.rate, context->rate_support)))
		return arbel_fail(EINVAL);
	arbel_av_finish_datagram(&av, to_pd(pd)->pdn);
	ah = context->family->alloc_ah(to_pd(pd), &av);
	return ah ? &ah->ibv : NULL;
}

static int destroy_ah(struct ibv_ah *ah)
{
	to_context(ah->context)->family->free_ah(container_of(ah, struct arbel_ah, ibv));
	return 0;
}

const struct verbs_context_ops arbel_ah_ops = {
	.async_event = async_event,
	.create_ah = create_ah,
	.destroy_ah = destroy_ah,
};
