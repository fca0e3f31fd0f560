/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A verbs device in memory, linked in place of libibverbs. Its CQs are as strict as InfiniBand
 * allows: an arm gives one event, and only for a completion that comes after it.
 */
#ifndef TESTING_DISPATCH_MOCK_H
#define TESTING_DISPATCH_MOCK_H

#include <infiniband/verbs.h>
#include <stdatomic.h>
#include <stdbool.h>

#define MOCK_CQ_SIZE	1024
#define MOCK_MAX_SGE	2
#define MOCK_MAX_INLINE	64

struct mock_channel {
	struct ibv_comp_channel verbs;
	int write_fd;
};

struct mock_cq {
	struct ibv_cq verbs;
	pthread_mutex_t lock;		/* guards the ring and @armed */
	uint64_t wr_id[MOCK_CQ_SIZE];
	struct mock_qp *sender[MOCK_CQ_SIZE];
	unsigned int head, tail;
	bool armed;
	atomic_int unacked, arm_error;
	atomic_bool poll_fails;
	bool omits_qp_num;
	/* Set these before the CQ is in use. They run on the thread that polls or arms. */
	void (*before_poll)(struct mock_cq *cq);
	void (*before_arm)(struct mock_cq *cq);
};

/* A signalled send completes at once. Its slot is free again when that completion is polled. */
struct mock_qp {
	struct ibv_qp verbs;
	unsigned int depth;
	int full_error;
	atomic_uint in_flight, doorbells;
	atomic_uint posts;		/* those that took no send too */
	/* Sees each send that fits, and may fail it. */
	int (*inspect)(const struct ibv_send_wr *wr);
};

void mock_channel_init(struct mock_channel *channel);
/* Reads then fail, as after the removal of a device. */
void mock_channel_break(struct mock_channel *channel);
void mock_channel_destroy(struct mock_channel *channel);
void mock_cq_init(struct mock_cq *cq, struct mock_channel *channel);
/* Adds a completion, from any thread. Returns false if the CQ is full. */
bool mock_complete(struct mock_cq *cq, uint64_t wr_id);
bool mock_is_armed(struct mock_cq *cq);
void mock_qp_init(struct mock_qp *qp, struct mock_cq *cq, unsigned int depth);
/* Completes one send that was posted unsignalled, as a slow device would complete any. */
bool mock_complete_send(struct mock_qp *qp);

#endif
