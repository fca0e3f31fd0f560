// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Telling consumers of the events of ports, and of the device. */
#include "verbs/device.h"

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

void arbel_report_links(struct work_struct *work)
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

/* Any context. Returns false if there is no such port. */
bool arbel_link_changed(struct arbel_dev *dev, u32 port, bool active)
{
	if (!rdma_is_port_valid(&dev->ib, port))
		return false;
	WRITE_ONCE(dev->link_active[port - 1], active);
	if (active)
		atomic_or(IS_ACTIVE, &dev->link_news[port - 1]);
	else
		atomic_set(&dev->link_news[port - 1], WENT_DOWN);
	queue_work(system_long_wq, &dev->link_work);
	return true;
}
