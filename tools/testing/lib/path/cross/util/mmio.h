/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Stands in for rdma-core's access to a PCI device, since the tests' doorbell page is memory. */
#ifndef PATH_CROSS_MMIO_H
#define PATH_CROSS_MMIO_H

#define mmio_write64_be(address, value) \
	__atomic_store_n((__be64 *)(address), value, __ATOMIC_RELAXED)

#endif
