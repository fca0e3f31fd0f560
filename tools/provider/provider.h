/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The provider's objects, and what its files offer each other. */
#ifndef ARBEL_PROVIDER_H
#define ARBEL_PROVIDER_H

#include <stdlib.h>

#include "compat.h"
#include "lock.h"
#include "variant.h"

#include <arbel/path/cq.h>
#include <arbel/path/send.h>
#include <arbel/path/srq.h>
#include <rdma/arbel-abi.h>

#define ARBEL_MAX_PORTS		2
#define ARBEL_CACHE_LINE	64

/* The most that the card's formats can express. The kernel holds a queue to the card's own. */
static const struct arbel_wqe_limits arbel_format_limits = {
	.max_wr = 32768,
	.max_sge = 62,
	.max_wqe_bytes = 1008,
};

/* A context's doorbell records. The kernel pins a page from its first use until the close. */
struct arbel_records {
	pthread_mutex_t mutex;
	u32 pages;
	struct arbel_dbrec **page;
	/* These two are by whether the group grows up. */
	u32 pages_used[2];
	u32 first_free[2];
	u32 *next_free;
};

struct arbel_record {
	struct arbel_dbrec *rec;
	u32 index;
};

/* What address handles need to know of a port. Zero until asked for. */
struct arbel_port {
	atomic_uint gids;
	atomic_uint rate;		/* in units of 2.5 Gb/s */
};

/* A context's QPs, by the low bits of a QPN. */
struct arbel_qp_table {
	struct arbel_queues **queues;	/* pollers read it with no lock */
	u32 mask;
	pthread_mutex_t mutex;		/* guards changes; nests inside all others */
	struct arbel_queues **idle_page;	/* the last that became empty */
};

struct arbel_context {
	struct verbs_context verbs;
	struct arbel_uar uar;
	struct ibv_pd *cq_pd;		/* holds every CQ's ring, out of the reach of all QPs */
	u32 rate_support;
	struct arbel_port ports[ARBEL_MAX_PORTS];
	struct arbel_records records;
	struct arbel_qp_table qps;
	const u32 *present;		/* becomes 0 when the device has gone */
	void *status_page;		/* holds that word, if the kernel offers it */
};

struct arbel_td {
	struct ibv_td ibv;
	atomic_uint users;
};

/* A protection domain, or a parent domain that stands for one. */
struct arbel_pd {
	struct ibv_pd ibv;
	u32 pdn;
	atomic_uint users;		/* rings and parent domains, which point here */
	struct ibv_parent_domain_init_attr parent;	/* all zero for a protection domain */
};

/* The memory of a queue, registered at I/O address 0. */
struct arbel_ring {
	struct arbel_mem mem;
	size_t bytes;
	struct ibv_mr *mr;
	struct arbel_pd *source;	/* the domain that it was made for, if any */
	bool borrowed;			/* from that domain's allocator */
};

struct arbel_cq {
	struct verbs_cq verbs;
	/* Nests outside a QP's and an SRQ's locks: a program may post while it polls. */
	struct arbel_lock lock __attribute__((aligned(ARBEL_CACHE_LINE)));
	struct arbel_cq_ring ring;
	/* The context's, a load nearer. */
	struct arbel_queues **qps;
	u32 qp_mask;
	const u32 *present;
	struct ibv_wc current;		/* of an open extended poll */

	pthread_mutex_t resize_mutex;	/* guards memory; nests outside lock */
	struct arbel_ring memory;
	struct arbel_record ci, arm;
	struct ibv_td *td;
	/* The QPs that point here. The kernel counts them too, but not once its device has gone. */
	atomic_uint users;
};

struct arbel_srq {
	struct verbs_srq verbs;
	struct arbel_lock post_lock __attribute__((aligned(ARBEL_CACHE_LINE)));
	struct arbel_srq_ring ring;
	struct arbel_lock free_lock;	/* nests inside a CQ's lock */
	struct arbel_ring memory;
	struct arbel_record record;
	atomic_uint users;		/* as a CQ's */
};

/* An open ibv_wr_start(), and the request that it is building. */
struct arbel_session {
	struct arbel_sq_batch batch;
	void *data;			/* where its data goes, or NULL if there is no request */
	struct arbel_wqe *before;	/* the WQE that describes it */
	u8 opcode;
	bool needs_address;
	int err;
};

struct arbel_qp {
	struct verbs_qp verbs;
	struct arbel_queues queues __attribute__((aligned(ARBEL_CACHE_LINE)));
	struct arbel_lock sq_lock __attribute__((aligned(ARBEL_CACHE_LINE)));
	enum arbel_service service;
	/* Whether the state last asked for allows posting. */
	atomic_bool sends_allowed, receives_allowed;
	struct arbel_uar *uar;
	struct arbel_lock rq_lock;
	struct arbel_session session;
	struct arbel_ring memory;
	struct arbel_record sq_record, rq_record;
	u64 wrid[];
};

struct arbel_ah {
	struct ibv_ah ibv;
	struct arbel_av av;
};

static inline struct arbel_context *to_context(struct ibv_context *context)
{
	return container_of(context, struct arbel_context, verbs.context);
}

static inline struct arbel_pd *to_pd(struct ibv_pd *pd)
{
	return container_of(pd, struct arbel_pd, ibv);
}

static inline struct arbel_cq *to_cq(struct ibv_cq *cq)
{
	return container_of(cq, struct arbel_cq, verbs.cq);
}

static inline struct arbel_srq *to_srq(struct ibv_srq *srq)
{
	return container_of(srq, struct arbel_srq, verbs.srq);
}

static inline struct arbel_qp *to_qp(struct ibv_qp *qp)
{
	return container_of(qp, struct arbel_qp, verbs.qp);
}

static inline const struct arbel_av *to_av(struct ibv_ah *ah)
{
	return &container_of(ah, struct arbel_ah, ibv)->av;
}

/* How a verb that returns an object fails. */
static inline void *arbel_fail(int err)
{
	errno = err;
	return NULL;
}

/* How a verb that returns an errno fails. Programs written for libmthca read the variable. */
static __attribute__((cold, noinline, unused)) int arbel_refuse(int err)
{
	errno = err;
	return err;
}

/* The thread domain that @pd stands for, if any. */
static inline struct ibv_td *arbel_td_of(const struct arbel_pd *pd)
{
	return pd ? pd->parent.td : NULL;
}

/* Zeroed memory for an object whose members are laid out by cache lines. Sets errno. */
static inline void *arbel_alloc_aligned(size_t bytes)
{
	void *object;
	int err = posix_memalign(&object, ARBEL_CACHE_LINE, bytes);

	return err ? arbel_fail(err) : memset(object, 0, bytes);
}

/* Each file gives libibverbs its own verbs. */
extern const struct verbs_context_ops arbel_ah_ops, arbel_cq_ops, arbel_domain_ops, arbel_mr_ops,
	arbel_qp_ops, arbel_srq_ops;

/* context.c */
struct verbs_context *arbel_alloc_context(struct ibv_device *device, int cmd_fd, void *unused);

/* device.c */
/* For arbelctl: why this build cannot serve the libibverbs that is loaded, or NULL if it can. */
__attribute__((visibility("default"))) const char *arbel_provider_mismatch(void);

/* qp_table.c */
int arbel_qp_table_init(struct arbel_qp_table *table, u32 size);
void arbel_qp_table_cleanup(struct arbel_qp_table *table);
/* Returns false if another QP has the place. */
bool arbel_qp_table_add(struct arbel_qp_table *table, u32 qpn, struct arbel_queues *queues);
void arbel_qp_table_remove(struct arbel_qp_table *table, u32 qpn);

/* dbrec.c */
int arbel_records_init(struct arbel_records *records, u32 bytes);
void arbel_records_cleanup(struct arbel_records *records);
int arbel_record_alloc(struct arbel_records *records, enum arbel_dbrec_type type,
		       struct arbel_record *record);
/* Does nothing to a zeroed @record. */
void arbel_record_free(struct arbel_records *records, struct arbel_record *record);
u64 arbel_record_page(const struct arbel_record *record);

/* ring.c */
void *arbel_map_pages(size_t bytes);
int arbel_ring_alloc(struct arbel_ring *ring, size_t bytes, struct ibv_pd *pd, int access,
		     struct arbel_pd *source);
/* Does nothing to a zeroed @ring. */
void arbel_ring_free(struct arbel_ring *ring);

/* poll.c, post.c and wr.c, in each variant */
void arbel_set_poll_verbs_baseline(struct verbs_context *context);
void arbel_set_poll_verbs_avx2(struct verbs_context *context);
void arbel_set_post_verbs_baseline(struct verbs_context *context);
void arbel_set_post_verbs_avx2(struct verbs_context *context);
void arbel_cq_set_poll_ops_baseline(struct arbel_cq *cq);
void arbel_cq_set_poll_ops_avx2(struct arbel_cq *cq);
void arbel_cq_forget_baseline(struct arbel_cq *cq, struct arbel_qp *qp);
void arbel_cq_forget_avx2(struct arbel_cq *cq, struct arbel_qp *qp);
void arbel_qp_set_wr_ops_baseline(struct arbel_qp *qp);
void arbel_qp_set_wr_ops_avx2(struct arbel_qp *qp);

#endif
