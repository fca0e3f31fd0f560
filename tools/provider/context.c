// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opening, querying and closing a card. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <ccan/array_size.h>

#include "provider.h"
#include "variant.h"

static int query_device(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
			struct ibv_device_attr_ex *attr, size_t attr_size)
{
	struct ib_uverbs_ex_query_device_resp resp;
	size_t resp_size = sizeof(resp);
	u64 version;
	int err;

	err = ibv_cmd_query_device_any(context, input, attr, attr_size, &resp, &resp_size);
	if (err)
		return err;
	version = resp.base.fw_ver;
	snprintf(attr->orig_attr.fw_ver, sizeof(attr->orig_attr.fw_ver), "%u.%u.%u",
		 (u16)(version >> 32), (u16)(version >> 16), (u16)version);

	/* ib_arbel can emulate fast registration, but only for the kernel's own consumers. */
	attr->orig_attr.device_cap_flags &= ~IBV_DEVICE_MEM_MGT_EXTENSIONS;
	if (attr_size > offsetof(struct ibv_device_attr_ex, device_cap_flags_ex))
		attr->device_cap_flags_ex &= ~(u64)IBV_DEVICE_MEM_MGT_EXTENSIONS;
	return 0;
}

static int query_port(struct ibv_context *context, u8 port, struct ibv_port_attr *attr)
{
	struct ibv_query_port cmd;

	return ibv_cmd_query_port(context, port, attr, &cmd, sizeof(cmd));
}

/* Also undoes an open that failed half way. */
static void free_context(struct ibv_context *ibv)
{
	struct arbel_context *context = to_context(ibv);

	/* The kernel's part goes with the file, which a parent of fork() may still be using. */
	if (context->cq_pd)
		free(to_pd(context->cq_pd));
	if (context->uar.page)
		munmap(context->uar.page, getpagesize());
	arbel_mappings_cleanup(context);
	verbs_uninit_context(&context->verbs);
	if (context->family)
		context->family->records->close(context);
	arbel_pool_cleanup(&context->pool);
	free(context);
}

static const struct verbs_context_ops context_ops = {
	.free_context = free_context,
	.query_device_ex = query_device,
	.query_port = query_port,
};

static int open_context(struct arbel_context *context)
{
	struct ibv_context *ibv = &context->verbs.context;
	struct ibv_get_context cmd = {};
	struct {
		struct ib_uverbs_get_context_resp core;
		struct arbel_alloc_ucontext_resp driver;
	} resp = {};
	void *uar;
	int err;

	err = arbel_cmd_get_context(&context->verbs, &cmd, &resp.core, sizeof(resp));
	if (err)
		return err;
	if (resp.driver.features & ARBEL_FEATURE_BASE)
		context->rate_support = resp.driver.rate_support;

	/* Only a mem-free card has a context for each UAR. */
	context->family = resp.driver.uarc_size ? ARBEL_BEST(arbel_memfree) :
						  ARBEL_BEST(arbel_tavor);

	arbel_mappings_init(context, resp.driver.features);
	err = arbel_qp_table_init(&context->qps, resp.driver.qp_tab_size) ?:
	      context->family->records->open(context, resp.driver.uarc_size);
	if (err)
		return err;

	/* When the card goes, the kernel puts a harmless page here. Nothing ever reads it. */
	uar = mmap(NULL, getpagesize(), PROT_WRITE, MAP_SHARED, ibv->cmd_fd, 0);
	if (uar == MAP_FAILED)
		return errno;
	arbel_uar_init(&context->uar, uar);

	context->cq_pd = arbel_domain_ops.alloc_pd(ibv);
	return context->cq_pd ? 0 : errno;
}

struct verbs_context *arbel_alloc_context(struct ibv_device *device, int cmd_fd, void *unused)
{
	const struct verbs_context_ops *const ops[] = {
		&context_ops, &arbel_ah_ops, &arbel_cq_ops, &arbel_domain_ops, &arbel_mr_ops,
		&arbel_qp_ops, &arbel_srq_ops,
	};
	struct arbel_context *context;
	int err;

	context = verbs_init_and_alloc_context(device, cmd_fd, context, verbs, RDMA_DRIVER_MTHCA);
	if (!context)
		return NULL;
	arbel_pool_init(&context->pool);
	err = open_context(context);
	if (err) {
		free_context(&context->verbs.context);
		return arbel_fail(err);
	}
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		verbs_set_ops(&context->verbs, ops[i]);
	for (size_t i = 0; i < ARRAY_SIZE(context->family->verbs); i++)
		verbs_set_ops(&context->verbs, context->family->verbs[i]);
	return &context->verbs;
}
