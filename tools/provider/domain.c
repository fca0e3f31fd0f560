// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection domains, and the thread and parent domains that exist only in the provider. */
#include "provider.h"

static struct arbel_td *to_td(struct ibv_td *td)
{
	return container_of(td, struct arbel_td, ibv);
}

static struct ibv_pd *alloc_pd(struct ibv_context *context)
{
	struct arbel_pd *pd = calloc(1, sizeof(*pd));
	struct ibv_alloc_pd cmd = {};
	/* The core reply is one word, and the driver's follows it with no padding. */
	struct {
		struct ib_uverbs_alloc_pd_resp core;
		struct mthca_alloc_pd_resp driver;
	} resp = {};
	int err;

	if (!pd)
		return NULL;
	err = ibv_cmd_alloc_pd(context, &pd->ibv, &cmd, sizeof(cmd), &resp.core, sizeof(resp));
	if (err) {
		free(pd);
		return arbel_fail(err);
	}
	list_head_init(&pd->av_pages);
	pd->pdn = resp.driver.pdn;
	return &pd->ibv;
}

static int dealloc_pd(struct ibv_pd *ibv)
{
	struct arbel_pd *pd = to_pd(ibv);

	if (pd->users)
		return arbel_refuse(EBUSY);
	if (pd->parent.pd) {
		to_pd(pd->parent.pd)->users--;
		if (pd->parent.td)
			to_td(pd->parent.td)->users--;
	} else {
		int err = ibv_cmd_dealloc_pd(ibv);

		if (err)
			return err;
	}
	free(pd);
	return 0;
}

static struct ibv_td *alloc_td(struct ibv_context *context, struct ibv_td_init_attr *attr)
{
	struct arbel_td *td;

	if (attr->comp_mask)
		return arbel_fail(EOPNOTSUPP);
	td = calloc(1, sizeof(*td));
	if (!td)
		return NULL;
	td->ibv.context = context;
	return &td->ibv;
}

static int dealloc_td(struct ibv_td *td)
{
	if (to_td(td)->users)
		return arbel_refuse(EBUSY);
	free(to_td(td));
	return 0;
}

static struct ibv_pd *alloc_parent_domain(struct ibv_context *context,
					  struct ibv_parent_domain_init_attr *attr)
{
	bool allocators = attr->comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS;
	struct arbel_pd *pd;

	if (!check_comp_mask(attr->comp_mask, IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
			     IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT))
		return arbel_fail(EOPNOTSUPP);
	if (!attr->pd || attr->pd->context != context ||
	    (attr->td && attr->td->context != context) ||
	    (allocators && !(attr->alloc && attr->free)))
		return arbel_fail(EINVAL);
	pd = calloc(1, sizeof(*pd));
	if (!pd)
		return NULL;

	ibv_initialize_parent_domain(&pd->ibv, attr->pd);
	list_head_init(&pd->av_pages);
	pd->pdn = to_pd(attr->pd)->pdn;
	pd->parent.pd = attr->pd;
	to_pd(attr->pd)->users++;
	pd->parent.td = attr->td;
	if (attr->td)
		to_td(attr->td)->users++;
	if (allocators) {
		pd->parent.alloc = attr->alloc;
		pd->parent.free = attr->free;
	}
	if (attr->comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT)
		pd->parent.pd_context = attr->pd_context;
	return &pd->ibv;
}

const struct verbs_context_ops arbel_domain_ops = {
	.alloc_parent_domain = alloc_parent_domain,
	.alloc_pd = alloc_pd,
	.alloc_td = alloc_td,
	.dealloc_pd = dealloc_pd,
	.dealloc_td = dealloc_td,
};
