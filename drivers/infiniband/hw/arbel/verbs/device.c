// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Adds and removes the verbs device, and passes the card's events on to it. */
#include "verbs/ah.h"
#include "verbs/mr.h"
#include "verbs/ucontext.h"

static void fatal_event(void *context)
{
	arbel_dispatch(context, 0, IB_EVENT_DEVICE_FATAL);
	arbel_queues_fail(context);
}

static const struct arbel_handlers handlers = {
	.completion = arbel_cq_completion,
	.defer = arbel_cq_defer,
	.resume = arbel_cq_resume,
	.async = arbel_async_event,
	.fatal = fatal_event,
};

/*
 * The core calls this before it adds its clients: at registration, and after each move to another
 * network namespace. A move closes the ports, while the core keeps its cache and takes no events.
 */
static int arbel_enable_driver(struct ib_device *ib)
{
	struct arbel_dev *dev = to_arbel_dev(ib);
	u32 port;

	if (dev->was_enabled)
		rdma_for_each_port(ib, port)
			arbel_link_changed(dev, port, false);
	dev->was_enabled = true;
	return 0;
}

static const struct ib_device_ops arbel_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_MTHCA,
	.uverbs_abi_ver = MTHCA_UVERBS_ABI_VERSION,

	.enable_driver = arbel_enable_driver,
};

static void set_ops(struct arbel_dev *dev)
{
	static const struct ib_device_ops *const tables[] = {
		&arbel_device_ops, &arbel_query_ops, &arbel_port_ops, &arbel_mad_ops,
		&arbel_ucontext_ops, &arbel_pd_ops, &arbel_mr_ops, &arbel_ah_ops, &arbel_cq_ops,
		&arbel_qp_ops, &arbel_mcast_ops, &arbel_res_ops, &arbel_stats_ops,
	};

	/* The first table that has an operation wins. */
	if (dev->extension)
		ib_set_device_ops(&dev->ib, dev->extension->ops);
	ib_set_device_ops(&dev->ib, dev->hca->family->queues->device_ops);
	for (int i = 0; i < ARRAY_SIZE(tables); i++)
		ib_set_device_ops(&dev->ib, tables[i]);
	if (dev->hca->caps.flags & ARBEL_CAP_SRQ)
		ib_set_device_ops(&dev->ib, &arbel_srq_ops);
	if (dev->hca->caps.flags & ARBEL_CAP_WINDOWS)
		ib_set_device_ops(&dev->ib, &arbel_mw_ops);
}

static int read_identity(struct arbel_dev *dev)
{
	int err;

	err = arbel_smp_get(dev, 1, IB_SMP_ATTR_NODE_INFO, 0, &dev->node, sizeof(dev->node));
	if (err)
		return err;
	dev->ib.node_guid = dev->node.node_guid;
	if (*dev->lasting->name) {
		memcpy(dev->ib.node_desc, dev->lasting->node_desc, IB_DEVICE_NODE_DESC_MAX);
		return 0;
	}
	return arbel_smp_get(dev, 1, IB_SMP_ATTR_NODE_DESC, 0, dev->ib.node_desc,
			     IB_DEVICE_NODE_DESC_MAX);
}

/* Once it is unregistered, and nobody can change these. */
static void keep_identity(struct arbel_dev *dev)
{
	strscpy(dev->lasting->name, dev_name(&dev->ib.dev), sizeof(dev->lasting->name));
	memcpy(dev->lasting->node_desc, dev->ib.node_desc, IB_DEVICE_NODE_DESC_MAX);
}

/* Under the last device's name, unless another has taken it or it would read as a pattern. */
static int register_device(struct arbel_dev *dev)
{
	const char *name = dev->lasting->name;
	struct device *dma = &dev->hca->pdev->dev;
	int err = -ENFILE;

	if (*name && !strchr(name, '%'))
		err = ib_register_device(&dev->ib, name, dma);
	/* UCX works around a fault of these cards only under this name. */
	return err == -ENFILE ? ib_register_device(&dev->ib, "mthca%d", dma) : err;
}

static void release(struct arbel_dev *dev)
{
	arbel_set_handlers(dev->hca, NULL, NULL);
	cancel_work_sync(&dev->link_work);

	kfree(dev->counters.descs);
	arbel_mcast_cleanup(&dev->mcast);
	arbel_objects_cleanup(&dev->objects);
	ib_dealloc_device(&dev->ib);
}

/* Registers a verbs device on @hca, and sets *@result. @extension may be NULL. */
int arbel_verbs_add(struct arbel_hca *hca, struct arbel_extension *extension,
		    struct arbel_lasting *lasting, struct arbel_dev **result)
{
	struct arbel_dev *dev = ib_alloc_device(arbel_dev, ib);
	int err;

	if (!dev)
		return -ENOMEM;

	dev->hca = hca;
	dev->extension = extension;
	dev->lasting = lasting;
	dev->kernel = (struct arbel_owner){ &arbel_kernel_ops, hca, .uar = hca->uar_index };
	dev->ib.dev.parent = &hca->pdev->dev;
	dev->ib.node_type = RDMA_NODE_IB_CA;
	dev->ib.phys_port_cnt = hca->caps.num_ports;
	dev->ib.num_comp_vectors = hca->num_comp_vectors;
	INIT_WORK(&dev->link_work, arbel_report_links);
	mutex_init(&dev->desc_lock);
	mutex_init(&dev->ports.lock);
	init_waitqueue_head(&dev->ports.sm_left);
	mutex_init(&dev->agents.lock);
	arbel_pma_init(dev);
	arbel_objects_init(&dev->objects);
	arbel_mcast_init(&dev->mcast);
	set_ops(dev);
	arbel_set_handlers(hca, &handlers, dev);

	err = read_identity(dev) ?: arbel_counters_init(dev) ?: register_device(dev);
	if (err)
		goto err_release;
	/* The core ignores a client's failure, but a device without the MAD layer is useless. */
	err = dev->agents.err;
	if (err)
		goto err_unregister;
	arbel_pma_start(dev);
	*result = dev;
	return 0;

err_unregister:
	ib_unregister_device(&dev->ib);
err_release:
	release(dev);
	return err;
}

/* With @frozen, no process runs on this host, which may have the subnet manager of any port. */
void arbel_verbs_remove(struct arbel_dev *dev, bool frozen)
{
	arbel_pma_stop(dev);
	/* Consumers would spend 20 s taking leave of a subnet manager that cannot answer. */
	if (frozen || READ_ONCE(dev->ports.sm_dismissed))
		arbel_hca_stop(dev->hca, NULL);
	arbel_unregister(dev);
	keep_identity(dev);
	release(dev);
}
