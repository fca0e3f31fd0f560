// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Adds and removes the verbs device, and passes the card's events on to it. */
#include <rdma/arbel-abi.h>

#include <arbel/hw/eq.h>

#include "ah.h"
#include "device.h"
#include "events.h"
#include "mr.h"
#include "pd.h"
#include "ucontext.h"
#include "verbs.h"

#define WENT_DOWN	BIT(0)
#define IS_ACTIVE	BIT(1)

/* The core drops an event silently if it lacks memory, or if it cannot query the port. */
#define DELIVERY_TIMEOUT	(5 * HZ)

bool arbel_dispatch(struct arbel_dev *dev, u32 port, enum ib_event_type type)
{
	struct ib_event event = { .device = &dev->ib, .element.port_num = port, .event = type };

	/* Unregistration waits for this reference, and then for the events that are queued. */
	if (!ib_device_try_get(&dev->ib))
		return false;
	ib_dispatch_event(&event);
	ib_device_put(&dev->ib);
	return true;
}

struct arbel_delivery {
	struct ib_event_handler handler;
	enum ib_event_type type;
	struct completion done;
};

static void note_delivery(struct ib_event_handler *handler, struct ib_event *event)
{
	struct arbel_delivery *delivery = container_of(handler, struct arbel_delivery, handler);

	if (event->event == delivery->type || event->event == IB_EVENT_DEVICE_FATAL)
		complete(&delivery->done);
}

/*
 * The core spends memory and a command on each event of a port, and may let one overtake another.
 * So it gets the next only when it has delivered the last, and those that come between are merged.
 */
static void report_link(struct arbel_dev *dev, u32 port, enum ib_event_type type)
{
	struct arbel_delivery delivery = {
		.type = type,
		.done = COMPLETION_INITIALIZER_ONSTACK(delivery.done),
	};

	INIT_IB_EVENT_HANDLER(&delivery.handler, &dev->ib, note_delivery);
	ib_register_event_handler(&delivery.handler);
	if (!arbel_hca_dead(dev->hca) && arbel_dispatch(dev, port, type))
		wait_for_completion_timeout(&delivery.done, DELIVERY_TIMEOUT);
	/* This also waits until the other handlers have had the event. */
	ib_unregister_event_handler(&delivery.handler);
}

static void report_links(struct work_struct *work)
{
	struct arbel_dev *dev = container_of(work, struct arbel_dev, link_work);
	u32 port;

	rdma_for_each_port(&dev->ib, port) {
		int news = atomic_xchg(&dev->link_news[port - 1], 0);

		if (news & WENT_DOWN)
			report_link(dev, port, IB_EVENT_PORT_ERR);
		if (news & IS_ACTIVE)
			report_link(dev, port, IB_EVENT_PORT_ACTIVE);
	}
}

static void link_changed(struct arbel_dev *dev, u32 port, bool active)
{
	if (active)
		atomic_or(IS_ACTIVE, &dev->link_news[port - 1]);
	else
		atomic_set(&dev->link_news[port - 1], WENT_DOWN);
	queue_work(system_long_wq, &dev->link_work);
}

static bool async_event(void *context, const struct arbel_eqe *eqe)
{
	struct arbel_dev *dev = context;
	u32 port;

	if (arbel_get(eqe, ARBEL_EQE_TYPE) != ARBEL_EVENT_PORT_CHANGE)
		return arbel_queue_event(dev, eqe);

	port = arbel_get(eqe, ARBEL_EQE_PORT);
	if (!rdma_is_port_valid(&dev->ib, port))
		return false;

	link_changed(dev, port, arbel_get(eqe, ARBEL_EQE_SUBTYPE) == ARBEL_PORT_CHANGE_ACTIVE);
	return true;
}

static void fatal_event(void *context)
{
	arbel_dispatch(context, 0, IB_EVENT_DEVICE_FATAL);
	arbel_queues_fail(context);
}

static const struct arbel_handlers handlers = {
	.completion = arbel_cq_completion,
	.defer = arbel_cq_defer,
	.resume = arbel_cq_resume,
	.async = async_event,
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
			link_changed(dev, port, false);
	dev->was_enabled = true;
	return 0;
}

static const struct cpumask *arbel_vector_affinity(struct ib_device *ib, int vector)
{
	return arbel_comp_affinity(to_arbel_dev(ib)->hca, vector);
}

static const struct ib_device_ops arbel_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_MTHCA,
	.uverbs_abi_ver = MTHCA_UVERBS_ABI_VERSION,

	.enable_driver = arbel_enable_driver,
};

static const struct ib_device_ops arbel_affinity_ops = {
	ARBEL_VECTOR_AFFINITY_OP(arbel_vector_affinity),
};

static void set_ops(struct arbel_dev *dev)
{
	static const struct ib_device_ops *const tables[] = {
		&arbel_device_ops, &arbel_affinity_ops, &arbel_query_ops, &arbel_port_ops,
		&arbel_mad_ops, &arbel_ucontext_ops, &arbel_pd_ops, &arbel_mr_ops, &arbel_ah_ops,
		&arbel_cq_ops, &arbel_qp_ops, &arbel_mcast_ops, &arbel_res_ops, &arbel_stats_ops,
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(tables); i++)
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
	return arbel_smp_get(dev, 1, IB_SMP_ATTR_NODE_DESC, 0, dev->ib.node_desc,
			     IB_DEVICE_NODE_DESC_MAX);
}

static void release(struct arbel_dev *dev)
{
	arbel_set_handlers(dev->hca, NULL, NULL);
	cancel_work_sync(&dev->link_work);

	arbel_counters_cleanup(dev);
	arbel_fastreg_cleanup(dev);
	arbel_mcast_cleanup(&dev->mcast);
	arbel_objects_cleanup(&dev->objects);
	ib_dealloc_device(&dev->ib);
}

struct arbel_dev *arbel_verbs_add(struct arbel_hca *hca)
{
	struct arbel_dev *dev = ib_alloc_device(arbel_dev, ib);
	int err;

	if (!dev)
		return ERR_PTR(-ENOMEM);

	dev->hca = hca;
	dev->ib.dev.parent = &hca->pdev->dev;
	dev->ib.node_type = RDMA_NODE_IB_CA;
	dev->ib.phys_port_cnt = hca->caps.num_ports;
	dev->ib.num_comp_vectors = hca->num_comp_vectors;
	INIT_WORK(&dev->link_work, report_links);
	mutex_init(&dev->desc_lock);
	mutex_init(&dev->ports.lock);
	mutex_init(&dev->agents.lock);
	arbel_objects_init(&dev->objects);
	arbel_mcast_init(&dev->mcast);
	set_ops(dev);
	arbel_set_handlers(hca, &handlers, dev);

	err = read_identity(dev) ?: arbel_fastreg_init(dev) ?: arbel_counters_init(dev);
	if (err)
		goto err_release;
	/* UCX works around a fault of these cards only under this name. */
	err = ib_register_device(&dev->ib, "mthca%d", &hca->pdev->dev);
	if (err)
		goto err_release;
	/* The core ignores a client's failure, but a device without the MAD layer is useless. */
	err = dev->agents.err;
	if (err)
		goto err_unregister;
	return dev;

err_unregister:
	ib_unregister_device(&dev->ib);
err_release:
	release(dev);
	return ERR_PTR(err);
}

void arbel_verbs_remove(struct arbel_dev *dev)
{
	ib_unregister_device(&dev->ib);
	release(dev);
}
