/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Whose a queue is: a process's, or the kernel's. Creating and destroying do not ask which. */
#ifndef ARBEL_VERBS_OWNER_H
#define ARBEL_VERBS_OWNER_H

#include "hca/hca.h"
#include "verbs/family.h"

struct arbel_mr;

/* The memory that holds a queue's ring, at I/O address 0 of the MR @key. */
struct arbel_queue_mem {
	u32 key;
	union {
		struct arbel_mr *user;
		struct arbel_ring kernel;
	};
};

/**
 * struct arbel_owner - a process's context or the kernel, as the owner of queues
 * @ops: what its queues do in a way of their own
 * @hca: the card
 * @ctx: the process's context, or NULL for the kernel
 * @uar: the UAR through which its doorbells are rung
 */
struct arbel_owner {
	const struct arbel_owner_ops *ops;
	struct arbel_hca *hca;
	struct arbel_ucontext *ctx;
	u32 uar;
};

/**
 * struct arbel_owner_ops - the steps of creating, changing and destroying that differ by owner
 * @sched_queue: on which the card runs this owner's RC QPs
 * @get_mem: claims the process's MR @mem->key, or allocates a ring and sets that key
 * @put_mem: undoes that
 * @start_cq: makes a new CQ usable, before the card has it
 * @resize_cq: runs RESIZE_CQ, and swaps @mem with the CQ's if the new ring takes over
 * @start_srq: as @start_cq
 * @start_qp: as @start_cq; may be NULL, with the next
 * @stop_qp: undoes that, once neither the card nor an event handler has the QP
 * @moved_qp: a QP has been modified, and is now in its new state; under its mutex
 *
 * All run in process context, and may sleep.
 */
struct arbel_owner_ops {
	u32 sched_queue;
	int (*get_mem)(struct arbel_owner *owner, struct arbel_queue_mem *mem, u32 pdn,
		       size_t bytes, bool writable);
	void (*put_mem)(struct arbel_owner *owner, struct arbel_queue_mem *mem);
	int (*start_cq)(struct arbel_cq *cq, struct ib_udata *udata);
	int (*resize_cq)(struct arbel_cq *cq, struct arbel_cmd *cmd, struct arbel_queue_mem *mem,
			 u32 entries);
	int (*start_srq)(struct arbel_srq *srq, struct ib_udata *udata);
	int (*start_qp)(struct arbel_qp *qp, const struct ib_qp_init_attr *init);
	void (*stop_qp)(struct arbel_qp *qp);
	void (*moved_qp)(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask);
};

extern const struct arbel_owner_ops arbel_kernel_ops, arbel_user_ops;

bool arbel_user_cq_failed(struct arbel_cq *cq);

#endif
