// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Questions about the kernel's interfaces. The Makefile compiles each section alone, and one that
 * compiles is answered yes. With no section chosen the file must compile.
 */
#include <linux/hrtimer.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#define EXISTS(thing)	static_assert(sizeof(typeof(thing) *))
#define OPS		((const struct ib_device_ops *)NULL)

#ifdef PROBE_CREATE_CQ_BUNDLE
static_assert(__same_type(OPS->create_cq, int (*)(struct ib_cq *, const struct ib_cq_init_attr *,
						  struct uverbs_attr_bundle *)));
#endif

#ifdef PROBE_IB_RESIZE_CQ
EXISTS(OPS->resize_cq);
#endif

#ifdef PROBE_PRE_DESTROY_CQ
EXISTS(OPS->pre_destroy_cq);
#endif

#ifdef PROBE_VECTOR_AFFINITY
EXISTS(OPS->get_vector_affinity);
#endif

#ifdef PROBE_FILL_RES_SRQ
EXISTS(OPS->fill_res_srq_entry);
#endif

#ifdef PROBE_DEVLINK_DRIVER_NAME
#include <net/devlink.h>
EXISTS(devlink_info_driver_name_put);
#endif

#ifdef PROBE_REPORTER_GRACE_PERIOD
#include <net/devlink.h>
static_assert(sizeof(devlink_health_reporter_create(NULL, NULL, 0, NULL)));
#endif

#ifdef PROBE_DMA_HANDLE
EXISTS(OPS->alloc_dmah);
#endif

#ifdef PROBE_UMEM_GET_VA
EXISTS(ib_umem_get_va);
#endif

#ifdef PROBE_RPCRDMA_NOTIFICATION
#include <linux/sunrpc/rdma_rn.h>
#endif

#ifdef PROBE_ITER_HEADER
#include <rdma/iter.h>
#endif

#ifdef PROBE_HRTIMER_SETUP
EXISTS(hrtimer_setup);
#endif

#ifdef PROBE_VM_FLAGS_CLEAR
EXISTS(vm_flags_clear);
#endif
