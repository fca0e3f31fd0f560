/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Management datagrams: between the MAD layer and the agents in firmware. */
#ifndef ARBEL_MAD_H
#define ARBEL_MAD_H

#include <rdma/ib_mad.h>

#include "port.h"

extern const struct ib_device_ops arbel_mad_ops;

/* Gets the first @size bytes of a subnet management attribute from firmware, or zeros. */
int arbel_smp_get(struct arbel_dev *dev, u32 port, __be16 attribute, u32 modifier, void *data,
		  size_t size);

#endif
