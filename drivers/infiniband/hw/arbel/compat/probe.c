// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Questions about the kernel's interfaces. The Makefile compiles each section alone, and one that
 * compiles is answered yes. With no section chosen the file must compile.
 */
#include <linux/hrtimer.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#define OP(name)	(((struct ib_device_ops *)NULL)->name)
#define EXISTS(thing)	static_assert(sizeof(&(thing)))

#ifdef PROBE_CREATE_CQ_BUNDLE
static_assert(__same_type(OP(create_cq), int (*)(struct ib_cq *, const struct ib_cq_init_attr *,
						 struct uverbs_attr_bundle *)));
#endif

#ifdef PROBE_IB_RESIZE_CQ
EXISTS(OP(resize_cq));
#endif

#ifdef PROBE_PRE_DESTROY_CQ
EXISTS(OP(pre_destroy_cq));
#endif

#ifdef PROBE_VECTOR_AFFINITY
EXISTS(OP(get_vector_affinity));
#endif

#ifdef PROBE_DMA_HANDLE
EXISTS(OP(alloc_dmah));
#endif

#ifdef PROBE_UMEM_GET_VA
EXISTS(ib_umem_get_va);
#endif

#ifdef PROBE_HRTIMER_SETUP
EXISTS(hrtimer_setup);
#endif
