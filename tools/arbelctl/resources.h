/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The kernel's lists of a device's CQs, QPs and regions, as "rdma -dd resource show" has them. */
#ifndef ARBELCTL_RESOURCES_H
#define ARBELCTL_RESOURCES_H

#include <rdma/rdma_netlink.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Only an administrator may list the raw data of CQs. */
enum resource_kind { RESOURCE_CQ, RESOURCE_RAW_CQ, RESOURCE_QP, RESOURCE_MR };

struct resource;

/* Returns NULL, or what went wrong. */
const char *list_resources(const char *device, enum resource_kind kind,
			   void (*visit)(const struct resource *resource, void *data),
			   void *data);

/* An absent number reads as 0, and an absent text as NULL. */
uint32_t resource_number(const struct resource *resource, enum rdma_nldev_attr type);
const char *resource_text(const struct resource *resource, enum rdma_nldev_attr type);
uint32_t driver_number(const struct resource *resource, const char *key);
const char *driver_text(const struct resource *resource, const char *key);
/* Copies @size bytes of raw data, if there are so many. */
bool resource_raw(const struct resource *resource, void *data, size_t size);

#endif
