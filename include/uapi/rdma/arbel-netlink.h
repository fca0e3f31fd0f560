/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB) */
/* What ib_arbel puts in RDMA_NLDEV_ATTR_RES_RAW. */
#ifndef ARBEL_NETLINK_USER_H
#define ARBEL_NETLINK_USER_H

#include <linux/types.h>

enum arbel_cq_summary_state {
	ARBEL_SUMMARY_DISARMED,
	ARBEL_SUMMARY_ARMED,
	ARBEL_SUMMARY_ARMED_SOLICITED,
	ARBEL_SUMMARY_FIRED,
	ARBEL_SUMMARY_FAILED,
};

/* A CQ of a mem-free card, as the host's memory shows it. Members may be added at the end. */
struct arbel_cq_summary {
	__u32 id;		/* as RDMA_NLDEV_ATTR_RES_CQN */
	__u32 cqn;		/* the card's number */
	__u32 size;
	__u32 vector;
	__u32 produced;		/* may fall short while the CQ is being polled or resized */
	__u32 consumed;		/* 0 if the CQ ignores overrun */
	__u32 pid;
	__u8 state;		/* enum arbel_cq_summary_state */
	__u8 ignores_overrun;
	char module[26];	/* the owner of a kernel CQ; otherwise empty */
};

#endif
