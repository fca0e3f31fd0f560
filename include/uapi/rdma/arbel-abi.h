/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB) */
/*
 * The user ABI of ib_arbel. It is version 1 of mthca's, so that either provider runs on either
 * kernel driver, with one longer reply and one more page to map. All else that ib_arbel adds goes
 * through core verbs.
 */
#ifndef ARBEL_ABI_USER_H
#define ARBEL_ABI_USER_H

#include <linux/types.h>
#include <rdma/mthca-abi.h>

#define ARBEL_UVERBS_ABI_VERSION	MTHCA_UVERBS_ABI_VERSION

enum arbel_feature {
	/* The driver is ib_arbel, and rate_support is valid. */
	ARBEL_FEATURE_BASE = 1 << 0,
	/* ARBEL_MMAP_STATUS may be mapped. */
	ARBEL_FEATURE_STATUS_PAGE = 1 << 1,
};

/* What mmap() of a context gives, by its offset in pages. */
enum arbel_mmap_page {
	ARBEL_MMAP_UAR,
	ARBEL_MMAP_STATUS,
};

enum arbel_context_health {
	ARBEL_HEALTH_GONE,		/* the device has gone, for good */
	ARBEL_HEALTH_GOOD,
	ARBEL_HEALTH_SEE_CQS,		/* a CQ of this context has failed at some time */
};

/* All zero for a port that the card lacks, and from a driver that does not describe its ports. */
struct arbel_port_status {
	__u16 gids;		/* the length of its GID table */
	__u16 rate;		/* in units of 2.5 Gb/s; it follows the link */
};

struct arbel_status_page {
	__u32 health;
	struct arbel_port_status ports[2];
	/* Changes during the destruction of a queue that the firmware will not give back. */
	__u32 leaks;
	__u32 reserved[12];
	/*
	 * Bit N % 8 of byte N / 8 is set if the CQ whose arm record has index N has failed. The CQ
	 * then gets one completion event. Arm records never lie in the last page of records.
	 */
	__u8 failed_cqs[4032];
};

/* ib_mthca writes only the first two members. ib_arbel writes as many as there is room for. */
struct arbel_alloc_ucontext_resp {
	__u32 qp_tab_size;
	__u32 uarc_size;
	__u32 features;
	__u32 rate_support;	/* a bit for each static rate code that the firmware offers */
};

#endif
