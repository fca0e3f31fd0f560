/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A process's context: its doorbell page and its doorbell records. */
#ifndef ARBEL_UCONTEXT_H
#define ARBEL_UCONTEXT_H

#include <linux/mutex.h>
#include <linux/xarray.h>

#include <arbel/hw/memfree/doorbell.h>

#include "compat.h"

struct arbel_ucontext {
	struct ib_ucontext ib;
	u32 uar;
	bool leaks;			/* the card has kept a queue that uses the UAR */
	struct arbel_status_page *status;	/* which the process may map */
	struct mutex record_lock;	/* serialises changes to record_pages */
	struct xarray record_pages;	/* by page of the UAR's context */
	struct xarray rings;		/* regions at I/O address 0, by MPT index; see mr.c */
};

extern const struct ib_device_ops arbel_ucontext_ops;

static inline struct arbel_ucontext *to_arbel_ucontext(struct ib_ucontext *ib)
{
	return container_of(ib, struct arbel_ucontext, ib);
}

/* NULL for a caller in the kernel. */
static inline struct arbel_ucontext *arbel_ucontext_of(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct arbel_ucontext, ib);
}

/*
 * Lets the card read doorbell record @index, which the user keeps in the 4 KiB at @page. The page
 * stays pinned until the context closes, unless every claim on it is withdrawn. Withdraw a claim
 * only when the call that made it fails.
 */
int arbel_claim_record(struct arbel_ucontext *ctx, u32 index, u64 page);
void arbel_unclaim_record(struct arbel_ucontext *ctx, u32 index);

/* Any context; the record is claimed. What it holds is the user's, and untrusted. */
void arbel_record_read(struct arbel_ucontext *ctx, u32 index, struct arbel_dbrec *record);

#endif
