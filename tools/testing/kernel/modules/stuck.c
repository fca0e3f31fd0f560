// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A consumer that never lets go of a device, as a mount whose server has gone may not. */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

/* Nothing is ever given back, so nothing is kept track of. */
static int use_device(struct ib_device *device)
{
	struct ib_cq *cq = ib_alloc_cq(device, NULL, 2, 0, IB_POLL_DIRECT);
	struct ib_pd *pd = ib_alloc_pd(device, 0);
	struct ib_qp_init_attr attr = {
		.send_cq = cq, .recv_cq = cq, .cap = { 1, 1, 1, 1 }, .qp_type = IB_QPT_RC,
	};

	return PTR_ERR_OR_ZERO(cq) ?: PTR_ERR_OR_ZERO(pd) ?:
	       PTR_ERR_OR_ZERO(ib_create_qp(pd, &attr));
}

static void hold_device(struct ib_device *device, void *data)
{
	dev_err(&device->dev, "a consumer holds up the removal\n");
	for (;;)
		schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = use_device,
	.remove = hold_device,
};

static int __init stuck_init(void)
{
	return ib_register_client(&client);
}
module_init(stuck_init);

MODULE_DESCRIPTION("An RDMA consumer that holds up the removal of devices");
MODULE_LICENSE("Dual BSD/GPL");
