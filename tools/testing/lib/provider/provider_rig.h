/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the provider's tests share: a context on the fake card, and short ways to use it. */
#ifndef PROVIDER_RIG_H
#define PROVIDER_RIG_H

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>

#include "fake.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_open, rig_close)
#define RIG_TEST_ON_STOCK_KERNEL(test) \
	cmocka_unit_test_setup_teardown(test, rig_open_on_stock_kernel, rig_close)

#define SYNDROME_FLUSHED 0x05

/* Closing the rig destroys what it made, and fails if the kernel still holds anything else. */
extern struct rig {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cqs[8];
	struct ibv_qp *qps[8];
	struct ibv_srq *srq;
	unsigned int objects_at_start;
} rig;

/* The fake_flags that every context of this process gets. */
extern unsigned int rig_flags;

static inline bool rig_is_stock(void)
{
	return rig_flags & FAKE_STOCK_PROVIDER;
}

static inline bool rig_is_tavor(void)
{
	return rig_flags & FAKE_TAVOR;
}

/* A main() that calls @run for each family, or for the one that its argument names. */
int rig_main(int argc, char **argv, int (*run)(void));
/* The same for a program of cases for Tavor mode, where the choice is between the providers. */
int rig_tavor_main(int argc, char **argv, int (*run)(void));

int rig_open(void **state);
int rig_open_on_stock_kernel(void **state);
int rig_close(void **state);

struct ibv_cq *new_cq(int cqe);
struct ibv_cq_ex *new_cq_ex(int cqe, uint32_t flags);
struct ibv_srq *new_srq(uint32_t depth);
/* A QP in RTS. @attr needs only what differs from an RC QP with 2 SGEs in the rig's PD. */
struct ibv_qp *new_qp_with(struct ibv_cq *cq, uint32_t depth, struct ibv_qp_init_attr_ex attr);
struct ibv_qp *new_qp(struct ibv_cq *cq, uint32_t depth);
void destroy_qp(struct ibv_qp *qp);
void move_qp(struct ibv_qp *qp, enum ibv_qp_state state);

/* A receive's buffer address is its ID, so the card can tell which it took. */
int try_recv(struct ibv_qp *qp, uint64_t id);
int try_write(struct ibv_qp *qp, uint64_t id, unsigned int flags);
void post_recv(struct ibv_qp *qp, uint64_t id);
void post_write(struct ibv_qp *qp, uint64_t id, unsigned int flags);

/* Posts the IDs from @first on in one chain: signalled writes, or receives. */
void post_chain(struct ibv_qp *qp, bool send, uint64_t first, unsigned int count);
/* The card checks and completes so many of those WQEs. */
void run_chain(struct ibv_qp *qp, bool send, uint64_t first, unsigned int count);

struct fake_wqe take_send(struct ibv_qp *qp);
/* The card takes the next WQE. These return the entry that completes it, not yet written. */
struct fake_cqe run_send(struct ibv_qp *qp);
struct fake_cqe run_recv(struct ibv_qp *qp);
void complete(struct ibv_cq *cq, struct fake_cqe cqe);
/* Posts a receive and completes it. */
void receive(struct ibv_qp *qp, uint64_t id);

struct ibv_wc poll_one(struct ibv_cq *cq);
/* The CQ holds successes with the IDs @first to @last and no more, and publishes its counter. */
void expect_ids(struct ibv_cq *cq, uint64_t first, uint64_t last);
void expect_empty(struct ibv_cq *cq);

#endif
