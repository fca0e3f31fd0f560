// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A consumer that never lets go of a device, as a mount whose server has gone may not. */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static void hold_device(struct ib_device *device, void *data)
{
	dev_err(&device->dev, "a consumer holds up the removal\n");
	for (;;)
		schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.remove = hold_device,
};

static int __init stuck_init(void)
{
	return ib_register_client(&client);
}
module_init(stuck_init);

MODULE_DESCRIPTION("An RDMA consumer that holds up the removal of devices");
MODULE_LICENSE("Dual BSD/GPL");
