// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* In a guest: prints which kernel driver and which provider really hold each card. */
#include <dlfcn.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void describe(struct ibv_device *device)
{
	struct ibv_context *context = ibv_open_device(device);
	char link[PATH_MAX], driver[PATH_MAX];
	Dl_info provider;

	if (!context)
		err(1, "cannot open %s", device->name);
	snprintf(link, sizeof(link), "%s/device/driver", device->ibdev_path);
	if (!realpath(link, driver))
		err(1, "%s", link);
	if (!dladdr(context->ops.poll_cq, &provider))
		errx(1, "no library holds the verbs of %s", device->name);
	printf("%s %s %s\n", device->name, basename(driver), basename(provider.dli_fname));
	ibv_close_device(context);
}

int main(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	if (!devices)
		err(1, "cannot list the RDMA devices");
	for (int i = 0; devices[i]; i++)
		describe(devices[i]);
	ibv_free_device_list(devices);
	return 0;
}
