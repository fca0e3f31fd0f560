/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the verbs layer needs of a family of cards: &arbel_family.queues. */
#ifndef ARBEL_VERBS_FAMILY_H
#define ARBEL_VERBS_FAMILY_H

#include <arbel/path/cq.h>
#include <arbel/path/wq.h>
#include <rdma/arbel-abi.h>
#include <rdma/ib_verbs.h>

struct arbel_cq;
struct arbel_kernel_wq;
struct arbel_qp;
struct arbel_srq;
struct arbel_ucontext;

/* Why a queue goes. If it leaks, the card still has it and may read what it was given. */
enum arbel_end { ARBEL_NEVER_USED, ARBEL_DESTROYED, ARBEL_LEAKED };

/* A field of a context, in "rdma -dd resource show". A list of them ends with an empty one. */
struct arbel_shown_field {
	const char *name;
	struct arbel_bits bits;
};

bool arbel_put_fields(struct sk_buff *msg, const void *context,
		      const struct arbel_shown_field *field);

/**
 * struct arbel_queue_ops - contexts, doorbell state and rings, as one family has them
 * @device_ops: posting, polling, arming, any other verbs of its own, and its objects' sizes
 * @init_ucontext: sets up a new context's doorbell state, and describes it; may be NULL
 * @cleanup_ucontext: undoes that, once the context has no queues; may be NULL
 * @rate_code: gives the static rate nearest to @want; rates count in units of 2.5 Gb/s
 * @rate_of: the inverse; 0 for a code that means nothing
 * @init_cq: gives a CQ its doorbell state, and puts that in its context
 * @cleanup_cq: undoes that
 * @watch_consumer: readies the next, under the CQ's mutex, for moderation by count; may be NULL
 * @user_consumer: how far a process says that it has polled its CQ; any context
 * @cq_armed: the state in the context of a CQ that is armed for any CQE
 * @cq_armed_solicited: likewise, for a solicited one
 * @show_cq: adds the family's fields to "rdma resource", and says if it is full; may be NULL
 * @qp_layout: sizes a QP's rings
 * @init_qp: gives a QP its doorbell state; may be NULL
 * @cleanup_qp: undoes that
 * @fill_qpc: puts the rings, the doorbell state and a schedule queue in a QP context
 * @qp_fields: the family's fields of a QP context, for "rdma resource"
 * @srq_layout: sizes an SRQ's ring
 * @init_srq: gives an SRQ its doorbell state; may be NULL
 * @cleanup_srq: undoes that
 * @enable_srq: hands it to the card
 * @srq_limit: where its context has the limit
 * @srq_fields: the fields of that context for "rdma resource"
 * @start_cq: prepares the ring of a kernel CQ
 * @start_wq: prepares a ring of a kernel QP, adding the doorbell state to @setup
 * @start_srq: prepares the ring of a kernel SRQ
 * @awaits_send: whether a signalled send is outstanding; NULL if the card flushes every one
 * @end_resize: moves what is left of the old ring, and says if the new one is now in use
 * @clean_cq: removes a QP's CQEs
 * @reset_wq: starts a work queue again at its first slot
 * @abandon_wq: tells the card of no further WR on a work queue
 *
 * The last four are for the kernel's queues and run under the CQ's lock; the last two also under
 * the work queue's. The others may sleep, unless said otherwise. The init_ operations get what the
 * process passed to the verb, which is not trusted, or zeros for the kernel.
 */
struct arbel_queue_ops {
	const struct ib_device_ops *device_ops;
	void (*init_ucontext)(struct arbel_ucontext *ctx, struct arbel_alloc_ucontext_resp *resp);
	void (*cleanup_ucontext)(struct arbel_ucontext *ctx);
	u32 (*rate_code)(int want, int port, u32 supported);
	int (*rate_of)(u32 code, int port);

	int (*init_cq)(struct arbel_cq *cq, const struct mthca_create_cq *request,
		       struct arbel_cqc *cqc);
	void (*cleanup_cq)(struct arbel_cq *cq, enum arbel_end end);
	int (*watch_consumer)(struct arbel_cq *cq);
	u32 (*user_consumer)(struct arbel_cq *cq);
	u8 cq_armed, cq_armed_solicited;
	bool (*show_cq)(struct sk_buff *msg, struct arbel_cq *cq, const struct arbel_cqc *cqc);

	int (*qp_layout)(struct arbel_qp_layout *layout, enum arbel_service service,
			 const struct ib_qp_cap *cap, const struct arbel_wqe_limits *limits);
	int (*init_qp)(struct arbel_qp *qp, const struct mthca_create_qp *request);
	void (*cleanup_qp)(struct arbel_qp *qp, enum arbel_end end);
	void (*fill_qpc)(struct arbel_qp *qp, struct arbel_qpc *qpc, u32 sched_queue);
	const struct arbel_shown_field *qp_fields;

	int (*srq_layout)(struct arbel_wq_layout *layout, u32 max_wr, u32 max_sge,
			  const struct arbel_wqe_limits *limits);
	int (*init_srq)(struct arbel_srq *srq, const struct mthca_create_srq *request);
	void (*cleanup_srq)(struct arbel_srq *srq, enum arbel_end end);
	int (*enable_srq)(struct arbel_srq *srq);
	struct arbel_bits srq_limit;
	const struct arbel_shown_field *srq_fields;

	void (*start_cq)(struct arbel_cq *cq, const struct arbel_cq_buf *buf);
	void (*start_wq)(struct arbel_qp *qp, struct arbel_kernel_wq *queue,
			 struct arbel_wq_setup *setup);
	void (*start_srq)(struct arbel_srq *srq);
	bool (*awaits_send)(struct arbel_qp *qp);
	bool (*end_resize)(struct arbel_cq_ring *ring, bool command_succeeded);
	void (*clean_cq)(struct arbel_cq *cq, struct arbel_qp *qp);
	void (*reset_wq)(struct arbel_qp *qp, struct arbel_kernel_wq *queue);
	void (*abandon_wq)(struct arbel_qp *qp, struct arbel_kernel_wq *queue);
};

/* The members that each family's headers in include/arbel supply, under the same names. */
#define ARBEL_SHARED_QUEUE_OPS \
	.rate_code = arbel_rate_code, \
	.cq_armed = ARBEL_CQ_STATE_ARMED, \
	.cq_armed_solicited = ARBEL_CQ_STATE_ARMED_SOLICITED, \
	.qp_layout = arbel_qp_layout, \
	.srq_layout = arbel_srq_layout, \
	.srq_limit = ARBEL_BITS(ARBEL_SRQC_LWM), \
	.srq_fields = (const struct arbel_shown_field[]){ \
		{ "pd", ARBEL_BITS(ARBEL_SRQC_PD) }, \
		{ "usr_page", ARBEL_BITS(ARBEL_SRQC_USR_PAGE) }, \
		{ "lwm", ARBEL_BITS(ARBEL_SRQC_LWM) }, \
		{} \
	}, \
	.end_resize = arbel_cq_resize_end, \
	.clean_cq = arbel_clean_cq

#endif
