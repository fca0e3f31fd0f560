// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each process's status page: its life, and what it says of the ports. */
#include "verbs/ucontext.h"

static void describe_ports(struct arbel_dev *dev, struct arbel_status_page *status)
{
	lockdep_assert_held(&dev->objects.contexts_mutex);
	for (u32 i = 0; i < dev->ib.phys_port_cnt; i++) {
		WRITE_ONCE(status->ports[i].gids, dev->hca->caps.gid_table_len);
		WRITE_ONCE(status->ports[i].rate, READ_ONCE(dev->ports.port[i].rate));
	}
}

/* Call after a port's rate has changed. */
void arbel_status_update(struct arbel_dev *dev)
{
	struct arbel_ucontext *ctx;

	mutex_lock(&dev->objects.contexts_mutex);
	list_for_each_entry(ctx, &dev->objects.contexts, link)
		describe_ports(dev, ctx->status);
	mutex_unlock(&dev->objects.contexts_mutex);
}

int arbel_status_create(struct arbel_ucontext *ctx)
{
	struct arbel_dev *dev = to_arbel_dev(ctx->ib.device);

	static_assert(ARRAY_SIZE(ctx->status->ports) == ARBEL_MAX_PORTS);
	ctx->status = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!ctx->status)
		return -ENOMEM;
	ctx->status->health = ARBEL_HEALTH_GOOD;

	mutex_lock(&dev->objects.contexts_mutex);
	list_add(&ctx->link, &dev->objects.contexts);
	describe_ports(dev, ctx->status);
	mutex_unlock(&dev->objects.contexts_mutex);
	return 0;
}

void arbel_status_destroy(struct arbel_ucontext *ctx)
{
	struct arbel_dev *dev = to_arbel_dev(ctx->ib.device);

	mutex_lock(&dev->objects.contexts_mutex);
	list_del(&ctx->link);
	mutex_unlock(&dev->objects.contexts_mutex);

	/* If the device is going, the process's mapping keeps the page. */
	WRITE_ONCE(ctx->status->health, ARBEL_HEALTH_GONE);
	free_page((unsigned long)ctx->status);
}
