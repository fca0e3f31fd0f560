/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Rounds of traffic on the fake card: post, complete, poll, and check all of it. */
#ifndef BENCH_TRAFFIC_H
#define BENCH_TRAFFIC_H

#include <stdbool.h>
#include <stdint.h>
#include <infiniband/verbs.h>

/* Completions in a round: enough to time, and few enough to stay in the cache. */
#define ROUND_COMPLETIONS 256
/* Work requests are large, so they are brought into the cache and timed a part at a time. */
#define POST_PARTS 2

enum work {
	WORK_WRITE	= 1 << 0,
	WORK_SEND	= 1 << 1,
	WORK_SEND_IMM	= 1 << 2,
	WORK_READ	= 1 << 3,
	WORK_ATOMIC	= 1 << 4,
	WORK_RECV	= 1 << 5,
	WORK_RECV_IMM	= 1 << 6,
	WORK_MIXED	= (1 << 7) - 1,
};

/* How CQEs reach the poller. */
enum arrival {
	BACKLOG,			/* all are waiting, in its cache */
	ONE_BY_ONE,			/* each is stored just before the poll that finds it */
	FROM_MEMORY,
	FROM_ANOTHER_CORE,
};

/* A second thread, which polls for as long as the first does. */
enum rival { NO_RIVAL, RIVAL_ON_ITS_OWN_CQ, RIVAL_ON_THE_SAME_CQ };

/* Members left at zero mean one, or none. */
struct workload {
	unsigned int work;		/* each request is one of these, at random */
	unsigned int qps;		/* and goes to one of these, at random */
	unsigned int burst;		/* after up to this many on the same QP */
	unsigned int sges;
	unsigned int inline_bytes;
	unsigned int signal_every;
	bool datagram, srq;
	enum arrival arrival;
	enum rival rival;
	bool extended;			/* ibv_cq_ex and ibv_wr_*, where the provider has them */
	bool tavor;			/* the card is in Tavor mode */
};

enum phase { PHASE_POST, PHASE_POLL, PHASE_EMPTY, PHASE_ARM, PHASE_NOTHING, PHASES };

struct traffic;

/*
 * @batch is the length of a chain that is posted, and the number of CQEs asked of a poll. With no
 * @context, the traffic goes to the floor.
 */
struct traffic *traffic_new(struct ibv_context *context, const struct workload *load, int batch);
void traffic_free(struct traffic *traffic);
/* Gives each phase's time, with a reading of the clock for each part. Exits if wrong. */
void traffic_round(struct traffic *traffic, uint32_t ns[PHASES]);

#endif
