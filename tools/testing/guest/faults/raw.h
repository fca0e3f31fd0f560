/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The kernel's user ABI with no provider in between, so that a request can say anything. */
#ifndef FAULTS_RAW_H
#define FAULTS_RAW_H

#include <rdma/ib_user_verbs.h>
#include <rdma/mthca-abi.h>

#include "scenario.h"

#define RECORDS_PER_PAGE (PAGE / 8)
#define RING_BYTES PAGE

struct raw_pd {
	uint32_t handle, pdn;
};

struct raw_mr {
	uint32_t handle, key;
};

struct raw {
	int fd, async_fd;
	uint32_t records;	/* that a context may have; none in Tavor mode */
	struct raw_pd pd;
	struct raw_mr ring;
	uint8_t *pages;		/* two, for records */
	uint32_t cq;		/* where QPs complete, once raw_prepare_qps() has made it */
};

/* What a key grows by from one MPT entry to the next, and a bit of it that names no entry. */
#define KEY_STEP (in_tavor_mode() ? 1 : 0x100)
#define KEY_TAG (in_tavor_mode() ? 0x80000000 : 0x80)

enum queue_kind { RAW_CQ, RAW_QP, RAW_SRQ, QUEUE_KINDS };

/* A create call. An SRQ has only the first record. */
struct order {
	enum queue_kind kind;
	uint32_t key, pdn, reserved;
	uint32_t depth;
	uint32_t index[2];
	uint64_t page[2];
	int extra_bytes;	/* of the driver's part: ones to add, or if negative to leave out */
	void *reply;		/* NULL: a good buffer */
};

/* Calls that may fail return an errno. */
int raw_open_context(struct raw *raw);
/* With a PD and a ring. */
struct raw raw_open(void);
void raw_close(struct raw *raw);
struct raw_pd raw_alloc_pd(const struct raw *raw);
int raw_register(const struct raw *raw, void *start, size_t bytes, uint64_t iova, int rights,
		 struct raw_mr *mr);
/* As if into a reply buffer that cannot be written. */
int raw_register_unanswered(const struct raw *raw, void *start, size_t bytes, int rights);
/* Fresh memory, at I/O address @iova. */
struct raw_mr raw_ring(const struct raw *raw, size_t bytes, uint64_t iova, int rights);
int raw_deregister(const struct raw *raw, struct raw_mr mr);
void raw_prepare_qps(struct raw *raw);

/* One that succeeds. */
struct order raw_order(const struct raw *raw, enum queue_kind kind);
int raw_create(const struct raw *raw, struct order order, uint32_t *handle);
int raw_resize(const struct raw *raw, uint32_t cq, uint32_t entries, uint32_t key);
int raw_moderate(const struct raw *raw, uint32_t cq, uint16_t count, uint16_t period);
int raw_destroy(const struct raw *raw, enum queue_kind kind, uint32_t handle);

#endif
