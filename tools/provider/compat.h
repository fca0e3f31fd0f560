/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* rdma-core's private interface, and all that differs in it from release 44 to 65. */
#ifndef ARBEL_COMPAT_H
#define ARBEL_COMPAT_H

#include <infiniband/driver.h>

/* IBV_WR_FLUSH and IBV_WR_ATOMIC_WRITE, which the older releases of rdma-core do not name. */
#define WR_FLUSH	14
#define WR_ATOMIC_WRITE	15

static inline int arbel_cmd_get_context(struct verbs_context *context, struct ibv_get_context *cmd,
					struct ib_uverbs_get_context_resp *resp, size_t resp_size)
{
#if HAVE_CONTEXT_FD_ARR
	return ibv_cmd_get_context(context, cmd, sizeof(*cmd), NULL, resp, resp_size);
#else
	return ibv_cmd_get_context(context, cmd, sizeof(*cmd), resp, resp_size);
#endif
}

static inline int arbel_cmd_create_cq(struct ibv_context *context,
				      const struct ibv_cq_init_attr_ex *attr, struct verbs_cq *cq,
				      struct ibv_create_cq_ex *cmd, size_t cmd_size,
				      struct ib_uverbs_ex_create_cq_resp *resp, size_t resp_size)
{
#if HAVE_CQ_PROV_ATTR
	return ibv_cmd_create_cq_ex(context, attr, NULL, cq, cmd, cmd_size, resp, resp_size, 0);
#else
	return ibv_cmd_create_cq_ex(context, attr, cq, cmd, cmd_size, resp, resp_size, 0);
#endif
}

#endif
