/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The provider's objects, and what its files offer each other. */
#ifndef ARBEL_PROVIDER_H
#define ARBEL_PROVIDER_H

#include <stdlib.h>

#include "compat.h"
#include "lock.h"

#include <arbel/hw/av.h>
#include <arbel/path/cq.h>
#include <arbel/path/srq.h>
#include <arbel/path/wr.h>
#include <rdma/arbel-abi.h>

#define ARBEL_MAX_PORTS		2
#define ARBEL_CACHE_LINE	64
#define ARBEL_CHUNK_PAGES	64

/* A doorbell record, as the user ABI names it. tavor/records.c says what stands in for them. */
struct arbel_user_record {
	void *page;
	struct arbel_dbrec *rec;
	u32 index;
};

/* What address handles have asked of a port that the status page does not describe, or zeroes. */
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

/* See pool.c. */
struct arbel_pool {
	pthread_mutex_t mutex;		/* guards the chunks; nests inside all others */
	struct list_head by_room[ARBEL_CHUNK_PAGES + 1];	/* by longest run of vacant pages */
};

struct arbel_context {
	struct verbs_context verbs;
	const struct arbel_family *family;
	struct arbel_uar uar;
	struct ibv_pd *cq_pd;		/* holds every CQ's ring, out of the reach of all QPs */
	u32 rate_support;
	struct arbel_port ports[ARBEL_MAX_PORTS];
	union {				/* the family's */
		struct arbel_records *records;
		struct arbel_tavor *tavor;
	};
	struct arbel_pool pool;

	pthread_mutex_t map_mutex;	/* guards the mapping of the next two */
	struct arbel_qp_table qps;
	const struct arbel_status_page *status;
	u32 leaks;			/* as last read from there */
};

struct arbel_td {
	struct ibv_td ibv;
	atomic_uint users;
};

/* A protection domain, or a parent domain that stands for one. */
struct arbel_pd {
	struct ibv_pd ibv;
	u32 pdn;
	atomic_uint users;		/* rings, pages and parent domains, which point here */
	struct ibv_parent_domain_init_attr parent;	/* all zero for a protection domain */
	struct list_head av_pages;	/* see tavor/ah.c */
};

struct arbel_ah {
	struct ibv_ah ibv;
	struct arbel_av av;		/* as the family's WQEs hold it */
};

/* Registered memory. That of a queue is at I/O address 0. */
struct arbel_ring {
	struct arbel_mem mem;
	size_t bytes;
	struct ibv_mr *mr;
	struct arbel_pool *pool;
	struct arbel_chunk *chunk;
	struct arbel_pd *source;	/* the domain that it was made for, if any */
	bool borrowed;			/* from that domain's allocator */
};

struct arbel_cq {
	struct verbs_cq verbs;
	/* A poll looks at the first ring with no lock, so that stays mapped after a resize. */
	struct arbel_cq_buf first_buf;
	/* Whether that look counts: lock.one_thread and the status page's word, or else zeroes. */
	const char *alone;
	const u32 *health;
	/*
	 * Nests outside a QP's and an SRQ's locks: a program may post while it polls. All that
	 * pollers usually write here shares its cache line.
	 */
	struct arbel_lock lock __attribute__((aligned(ARBEL_CACHE_LINE)));
	struct arbel_cq_ring ring;
	/* These three are the context's, a load nearer. */
	struct arbel_queues **qps;
	const struct arbel_status_page *status;
	u32 qp_mask;
	struct ibv_wc current;		/* of an open extended poll */
	/* Slots that verbs.cq.cqe does not count, and how many it should have. */
	u32 spare, wanted_spare;

	pthread_mutex_t resize_mutex;	/* guards memory; nests outside lock */
	struct arbel_ring memory, first_memory;
	struct arbel_user_record records[2];	/* for the consumer counter and for arming */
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
	struct arbel_user_record record;
	atomic_uint users;		/* as a CQ's */
};

/* An open ibv_wr_start(), and the WR that it is building. */
struct arbel_session {
	struct arbel_sq_batch batch;
	void *data;			/* where its data goes, or NULL if there is no WR */
	void *before;			/* the Next segment that leads to it */
	u64 link;			/* what that says of the WR with no data */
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
	struct arbel_user_record records[2];	/* as queues.wq */
	u64 wrid[];
};

enum arbel_queue_kind { ARBEL_QUEUE_CQ, ARBEL_QUEUE_QP, ARBEL_QUEUE_SRQ };

/**
 * struct arbel_record_ops - the doorbell records of a family
 * @open: prepares a context, given the size of its UAR's context
 * @close: undoes that, even if it failed
 * @get: gives a new queue its doorbell records
 * @put: gives back as many of them as it got
 *
 * @open and @get return 0 or a positive errno.
 */
struct arbel_record_ops {
	int (*open)(struct arbel_context *context, u32 uarc_size);
	void (*close)(struct arbel_context *context);
	int (*get)(struct arbel_context *context, enum arbel_queue_kind kind,
		   struct arbel_user_record *records);
	void (*put)(struct arbel_context *context, enum arbel_queue_kind kind,
		    struct arbel_user_record *records);
};

/**
 * struct arbel_family - all that differs between families of cards, chosen when a context opens
 * @verbs: posting, polling and arming, which libibverbs calls directly
 * @limits: the most that the formats can express; the kernel holds a queue to the card's own
 * @spare_cqes: slots that an extended CQ gets beyond its size, so that CQEs can share a doorbell
 * @resizes_locked: pollers wait for a resize, so that the card gets no CQ increment during it
 * @records: its doorbell records, or what stands in for them
 * @qp_layout: as arbel_qp_layout()
 * @srq_layout: as arbel_srq_layout()
 * @init_cq: readies a CQ that the kernel has made, with its extended polling
 * @init_rq: readies the receive queue of a QP that the kernel has made
 * @init_sq: and its send queue
 * @init_wr: gives a QP its ibv_wr_*() calls
 * @entered_state: optional. Sees each state that a QP is created in or moved to, with no lock held
 * @init_srq: readies an SRQ's ring, before the kernel is told
 * @start_srq: gives that SRQ its number
 * @clean_cq: removes a QP's CQEs, with the CQ's lock held
 * @reset_wq: as arbel_wq_reset(), with the queue's lock held
 * @rate_code: as arbel_rate_code()
 * @alloc_ah: makes an address handle for a vector, or sets errno
 * @free_ah: undoes that
 *
 * Only the last two make verbs of their own.
 */
struct arbel_family {
	const struct verbs_context_ops *verbs[2];
	struct arbel_wqe_limits limits;
	u32 spare_cqes;
	bool resizes_locked;
	const struct arbel_record_ops *records;
	int (*qp_layout)(struct arbel_qp_layout *layout, enum arbel_service service,
			 const struct ibv_qp_cap *cap, const struct arbel_wqe_limits *limits);
	int (*srq_layout)(struct arbel_wq_layout *layout, u32 max_wr, u32 max_sge,
			  const struct arbel_wqe_limits *limits);
	void (*init_cq)(struct arbel_cq *cq, u32 cqn, bool ignore_overrun);
	void (*init_rq)(struct arbel_wq *rq, const struct arbel_wq_layout *layout,
			const struct arbel_wq_setup *setup);
	void (*init_sq)(struct arbel_wq *sq, const struct arbel_wq_layout *layout,
			const struct arbel_wq_setup *setup);
	void (*init_wr)(struct ibv_qp_ex *qp);
	void (*entered_state)(struct arbel_qp *qp, enum ibv_qp_state state);
	void (*init_srq)(struct arbel_srq_ring *srq, const struct arbel_wq_layout *layout,
			 struct arbel_mem mem, struct arbel_srq_slot *slots);
	void (*start_srq)(struct arbel_srq *srq, u32 srqn);
	void (*clean_cq)(struct arbel_cq *cq, struct arbel_qp *qp);
	void (*reset_wq)(struct arbel_wq *wq);
	u32 (*rate_code)(int want, int port, u32 supported);
	struct arbel_ah *(*alloc_ah)(struct arbel_pd *pd, const struct arbel_av *av);
	void (*free_ah)(struct arbel_ah *ah);
};

/* See variant.h. */
extern const struct arbel_family arbel_memfree_baseline, arbel_memfree_avx2;
extern const struct arbel_family arbel_tavor_baseline, arbel_tavor_avx2;

static inline struct arbel_context *to_context(struct ibv_context *context)
{
	return container_of(context, struct arbel_context, verbs.context);
}

static inline struct arbel_pd *to_pd(struct ibv_pd *pd)
{
	return container_of(pd, struct arbel_pd, ibv);
}

static inline const struct arbel_av *to_av(struct ibv_ah *ah)
{
	return &container_of(ah, struct arbel_ah, ibv)->av;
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

static inline struct arbel_cq *to_cq_ex(struct ibv_cq_ex *cq)
{
	return to_cq(ibv_cq_ex_to_cq(cq));
}

/* Has the compiler reach the members around @member from there, by offsets of one byte. */
static __always_inline void *arbel_near(void *member)
{
	__asm__("" : "+r"(member));
	return member;
}

/* A poll that looks with no lock must see the lock taken before it sees a CQE handed back. */
static inline void arbel_cq_lock(struct arbel_cq *cq)
{
	arbel_lock(&cq->lock);
	arbel_dma_release();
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

/* cq_ex.c */
void arbel_cq_set_readers(struct ibv_cq_ex *cq);

/* device.c */
/* For arbelctl: why this build cannot serve the libibverbs that is loaded, or NULL if it can. */
__attribute__((visibility("default"))) const char *arbel_provider_mismatch(void);

/* mappings.c */
/* Maps the status page and the table of QPs, unless that is done. Returns 0 or a positive errno. */
int arbel_need_mappings(struct arbel_context *context);
void arbel_mappings_init(struct arbel_context *context, u32 features);
void arbel_mappings_cleanup(struct arbel_context *context);
/* The first is called before the kernel destroys a queue, and the second after, with its result. */
u32 arbel_leaks(struct arbel_context *context);
void arbel_keep_if_leaked(struct arbel_context *context, u32 leaks,
			  struct arbel_user_record *records);

/* pool.c */
void arbel_pool_init(struct arbel_pool *pool);
/* Also frees what has not been put back. */
void arbel_pool_cleanup(struct arbel_pool *pool);
/* Whole pages of zeroes, or NULL. */
void *arbel_pool_get(struct arbel_pool *pool, size_t bytes, struct arbel_chunk **chunk);
void arbel_pool_put(struct arbel_pool *pool, void *start, size_t bytes, struct arbel_chunk *chunk);
/* Zeroes that take no memory until they are written, and go with the pool; or NULL. */
void *arbel_pool_get_table(struct arbel_pool *pool, size_t bytes);
/* Leaves the addresses mapped. Returns whether they now read as zeroes. */
bool arbel_drop_pages(void *start, size_t bytes);

/* qp_table.c */
int arbel_qp_table_init(struct arbel_qp_table *table, u32 size);
/* Call it before the table's first use. */
int arbel_qp_table_map(struct arbel_qp_table *table, struct arbel_pool *pool);
/* Returns false if another QP has the place. */
bool arbel_qp_table_add(struct arbel_qp_table *table, u32 qpn, struct arbel_queues *queues);
void arbel_qp_table_remove(struct arbel_qp_table *table, u32 qpn);

/* ring.c */
int arbel_ring_alloc(struct arbel_ring *ring, size_t bytes, struct ibv_pd *pd, int access,
		     struct arbel_pd *source);
/* One page for the card to read, registered at its own address. */
int arbel_ring_alloc_page(struct arbel_ring *ring, struct ibv_pd *pd);
/* Takes a ring from the card and drops its pages, but leaves their addresses readable. */
void arbel_ring_retire(struct arbel_ring *ring);
/* Does nothing to a zeroed @ring. */
void arbel_ring_free(struct arbel_ring *ring);

#endif
