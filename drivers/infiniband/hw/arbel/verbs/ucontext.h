/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A process's context. */
#ifndef ARBEL_VERBS_UCONTEXT_H
#define ARBEL_VERBS_UCONTEXT_H

#include "verbs/device.h"

struct arbel_ucontext {
	struct ib_ucontext ib;
	struct arbel_owner owner;
	struct list_head link;		/* in its device's contexts */
	atomic_t leaks;			/* queues of its UAR that the card has kept */
	bool status_mapped;
	struct arbel_status_page *status;	/* which the process may map */
	struct xarray rings;		/* MRs at I/O address 0, by MPT index; see mr.c */
};

extern const struct ib_device_ops arbel_ucontext_ops;

/* status.c */
int arbel_status_create(struct arbel_ucontext *ctx);
void arbel_status_destroy(struct arbel_ucontext *ctx);
void arbel_status_update(struct arbel_dev *dev);

static inline struct arbel_ucontext *to_arbel_ucontext(struct ib_ucontext *ib)
{
	return container_of(ib, struct arbel_ucontext, ib);
}

/* A queue that leaks still answers to the doorbells of its UAR, so the UAR leaks with it. */
static inline void arbel_queue_ended(struct arbel_owner *owner, enum arbel_end end)
{
	if (owner->ctx && end == ARBEL_LEAKED)
		WRITE_ONCE(owner->ctx->status->leaks, atomic_inc_return(&owner->ctx->leaks));
}

/* The owner of what a verb creates. A caller in the kernel has no @udata. */
static inline struct arbel_owner *arbel_owner_of(struct ib_device *dev, struct ib_udata *udata)
{
	if (!udata)
		return &to_arbel_dev(dev)->kernel;
	return &rdma_udata_to_drv_context(udata, struct arbel_ucontext, ib)->owner;
}

#endif
