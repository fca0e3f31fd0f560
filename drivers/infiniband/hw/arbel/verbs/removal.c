// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Unregistering a device, which waits in silence for every kernel consumer to let go. */
#include "verbs/device.h"
#include "verbs/qp.h"

#define FIRST_COMPLAINT		(10 * HZ)
#define FURTHER_COMPLAINTS	(120 * HZ)

struct arbel_removal {
	struct arbel_dev *dev;
	unsigned long start;
	struct delayed_work complaint;
};

/*
 * The core dismisses its clients one by one, so its own and IPoIB may only be waiting their turn.
 * A QP's PD names the consumer, where the QP itself may name the connection manager.
 */
static void name_holder(struct arbel_dev *dev, char *name, size_t size)
{
	unsigned long index;
	struct arbel_qp *qp;

	mutex_lock(&dev->objects.qps_mutex);
	xa_for_each(&dev->objects.qps, index, qp) {
		const char *module = qp->owner == &dev->kernel ? qp->ib.pd->res.kern_name : NULL;

		if (module && strcmp(module, "ib_core") && strcmp(module, "ib_ipoib"))
			strscpy(name, module, size);
	}
	mutex_unlock(&dev->objects.qps_mutex);
}

static void complain(struct work_struct *work)
{
	struct arbel_removal *removal = container_of(work, struct arbel_removal, complaint.work);
	char holder[MODULE_NAME_LEN] = "a kernel consumer";
	struct arbel_dev *dev = removal->dev;

	name_holder(dev, holder, sizeof(holder));
	pci_warn(dev->hca->pdev,
		 "removal of %s has waited %lu s for %s; unmount or disconnect what uses the card\n",
		 dev_name(&dev->ib.dev), (jiffies - removal->start) / HZ, holder);
	queue_delayed_work(system_long_wq, &removal->complaint, FURTHER_COMPLAINTS);
}

void arbel_unregister(struct arbel_dev *dev)
{
	struct arbel_removal removal = { .dev = dev, .start = jiffies };

	INIT_DELAYED_WORK_ONSTACK(&removal.complaint, complain);
	queue_delayed_work(system_long_wq, &removal.complaint, FIRST_COMPLAINT);
	ib_unregister_device(&dev->ib);
	cancel_delayed_work_sync(&removal.complaint);
	destroy_delayed_work_on_stack(&removal.complaint);
}
