/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Stands in for rdma-core's barriers, which on s390x need its private library and a PCI bus. */
#ifndef PATH_CROSS_UDMA_BARRIER_H
#define PATH_CROSS_UDMA_BARRIER_H

#define udma_from_device_barrier()	__sync_synchronize()
#define udma_to_device_barrier()	__sync_synchronize()
#define mmio_flush_writes()		__sync_synchronize()

#endif
