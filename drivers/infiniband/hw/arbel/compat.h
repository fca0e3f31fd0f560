/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Every difference between the kernels that we build for, which are those that compat/require.sh
 * accepts. The ARBEL_HAVE_ macros come from compat/probe.c.
 */
#ifndef ARBEL_COMPAT_H
#define ARBEL_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/pci.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "probed.h"

#ifdef ARBEL_HAVE_ITER_HEADER
#include <rdma/iter.h>
#endif

#ifndef PCI_IRQ_INTX
#define PCI_IRQ_INTX PCI_IRQ_LEGACY
#endif

#ifndef ARBEL_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef ARBEL_HAVE_VM_FLAGS_CLEAR
#define vm_flags_clear(vma, flags)	((vma)->vm_flags &= ~(flags))
#endif

#ifndef ARBEL_HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

#ifndef ib_copy_validate_udata_in
static inline int arbel_udata_in(struct ib_udata *udata, void *req, size_t size, size_t least)
{
	int err;

	if (udata->inlen < least)
		return -EINVAL;
	err = copy_struct_from_user(req, size, udata->inbuf, udata->inlen);
	return err == -E2BIG ? -EOPNOTSUPP : err;
}

#define ib_copy_validate_udata_in(udata, req, last) \
	arbel_udata_in(udata, &(req), sizeof(req), offsetofend(typeof(req), last))
#endif

#ifndef ib_respond_udata
static inline int arbel_udata_out(struct ib_udata *udata, void *resp, size_t size)
{
	size = min(size, udata->outlen);
	if (ib_copy_to_udata(udata, resp, size) ||
	    clear_user(udata->outbuf + size, udata->outlen - size))
		return -EFAULT;
	return 0;
}

#define ib_respond_udata(udata, resp)	arbel_udata_out(udata, &(resp), sizeof(resp))
#endif

/* The type that create_cq's last argument points to, and the user's data in it, or NULL. */
#ifdef ARBEL_HAVE_CREATE_CQ_BUNDLE
#define ARBEL_CREATE_CQ_ARG struct uverbs_attr_bundle

static inline struct ib_udata *arbel_create_cq_udata(struct uverbs_attr_bundle *attrs)
{
	return attrs ? &attrs->driver_udata : NULL;
}
#else
#define ARBEL_CREATE_CQ_ARG struct ib_udata

static inline struct ib_udata *arbel_create_cq_udata(struct ib_udata *udata)
{
	return udata;
}
#endif

/* Kernels without ib_resize_cq() resize only users' CQs. */
#ifdef ARBEL_HAVE_IB_RESIZE_CQ
#define ARBEL_RESIZE_CQ_OP(fn)		.resize_cq = (fn)
#define arbel_resize_cq_entries_t	int
#else
#define ARBEL_RESIZE_CQ_OP(fn)		.resize_user_cq = (fn)
#define arbel_resize_cq_entries_t	unsigned int
#endif

/*
 * An operation that this kernel lacks becomes an initialiser that ib_set_device_ops() ignores.
 * Use at most one in a table.
 */
#define ARBEL_ABSENT_OP(fn)		.driver_id = RDMA_DRIVER_UNKNOWN * sizeof(typeof(fn) *)

#ifdef ARBEL_HAVE_PRE_DESTROY_CQ
#define ARBEL_PRE_DESTROY_CQ_OP(fn)	.pre_destroy_cq = (fn)
#else
#define ARBEL_PRE_DESTROY_CQ_OP(fn)	ARBEL_ABSENT_OP(fn)
#endif

#ifdef ARBEL_HAVE_VECTOR_AFFINITY
#define ARBEL_VECTOR_AFFINITY_OP(fn)	.get_vector_affinity = (fn)
#else
#define ARBEL_VECTOR_AFFINITY_OP(fn)	ARBEL_ABSENT_OP(fn)
#endif

#ifdef ARBEL_HAVE_FILL_RES_SRQ
#define ARBEL_FILL_RES_SRQ_OP(fn)	.fill_res_srq_entry = (fn)
#else
#define ARBEL_FILL_RES_SRQ_OP(fn)	ARBEL_ABSENT_OP(fn)
#endif

#ifdef ARBEL_HAVE_DEVLINK_DRIVER_NAME
#define arbel_devlink_put_driver_name(req)	devlink_info_driver_name_put(req, KBUILD_MODNAME)
#else
#define arbel_devlink_put_driver_name(req)	((void)(req), 0)
#endif

#ifdef ARBEL_HAVE_REPORTER_GRACE_PERIOD
#define arbel_health_reporter_create(devlink, ops, priv) \
	devlink_health_reporter_create(devlink, ops, 0, priv)
#else
#define arbel_health_reporter_create		devlink_health_reporter_create
#endif

/* An NFS client that watches for a device's removal itself ignores rdma_cm's word of it. */
#ifdef ARBEL_HAVE_RPCRDMA_NOTIFICATION
#define ARBEL_NFS_AWAITS_DISCONNECT	true
#else
#define ARBEL_NFS_AWAITS_DISCONNECT	false
#endif

/* reg_user_mr's last parameters. A driver without alloc_dmah is never given a DMA handle. */
#ifdef ARBEL_HAVE_DMA_HANDLE
#define ARBEL_REG_MR_PARAMS(udata)	struct ib_dmah *dmah, struct ib_udata *(udata)
#else
#define ARBEL_REG_MR_PARAMS(udata)	struct ib_udata *(udata)
#endif

#endif
