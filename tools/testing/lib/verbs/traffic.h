/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posts requests, waits for completions and events, and writes and checks seeded bytes. */
#ifndef VERBS_TRAFFIC_H
#define VERBS_TRAFFIC_H

#include <pthread.h>
#include <stdatomic.h>

#include "fixture.h"

/* How long anything that must happen may take, and how long we watch for what must not. */
#define PATIENCE_MS 20000
#define QUIET_MS 30

void fill_seeded(void *buf, size_t bytes, uint32_t seed);
void assert_seeded(const void *buf, size_t bytes, uint32_t seed);
void assert_zeroed(const void *buf, size_t bytes);

/* Sleeps a little, leaving the CPU to the model, or fails if the wait begun at @since is over. */
void keep_waiting(double since, const char *what);

#define MAX_SGES 32

struct request {
	struct ibv_send_wr wr;
	struct ibv_sge sge[MAX_SGES];
};

struct ibv_sge piece_of(const struct ibv_mr *mr, size_t offset, uint32_t bytes);
uint32_t immediate_for(uint64_t id);

/* A signalled request between the start of this end's buffer and the start of its peer's. */
void build(struct request *req, const struct end *end, enum ibv_wr_opcode opcode, uint64_t id,
	   uint32_t bytes);
/* @count of them, linked, with consecutive ids. */
struct request *build_chain(const struct end *end, enum ibv_wr_opcode opcode, uint64_t first,
			    int count, uint32_t bytes);
void submit(struct end *end, struct request *req);
void post(struct end *end, enum ibv_wr_opcode opcode, uint64_t id, uint32_t bytes);

/* These post to the end's SRQ if it has one. */
int try_receive(struct end *end, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);
void receive_into(struct end *end, uint64_t id, struct ibv_sge *sge, int sges);
void post_receives(struct end *end, uint64_t first, int count);

struct ibv_wc next_completion(struct ibv_cq *cq);
void assert_completion(const struct ibv_wc *wc, uint64_t id, enum ibv_wc_status status);
struct ibv_wc expect(struct ibv_cq *cq, uint64_t id, enum ibv_wc_status status);
void expect_run(struct ibv_cq *cq, uint64_t first, int count, enum ibv_wc_status status);
void assert_empty(struct ibv_cq *cq);
void assert_stays_empty(struct ibv_cq *cq);

/*
 * Sends @count messages over RC, received under ids from @first. Once this returns their entries
 * are in the receiver's CQ, unpolled, because they have been acknowledged.
 */
void deliver(struct pair pair, uint64_t first, int count);
/* A pair in loopback whose receiver completes on @cq. */
struct pair feeder_of(struct ibv_cq *cq, int depth);
/* Sends one seeded message and checks it; returns the receiver's completion. */
struct ibv_wc assert_carries_data(struct pair pair);

bool readable_within(int fd, int ms);
void expect_cq_event(struct ibv_cq *cq);
void assert_no_cq_event(struct ibv_cq *cq);
/* Waits for an event about @object. Any other event, bar those of ports, fails the case. */
void expect_async(struct ibv_context *ctx, enum ibv_event_type type, const void *object);
void expect_port_event(struct port *port, enum ibv_event_type type);
void assert_no_async(struct ibv_context *ctx);

/* A thread that polls a CQ, and checks that one QP's receives come once each and in order. */
struct poller {
	struct ibv_cq *cq;
	uint32_t qpn;
	pthread_t thread;
	atomic_ulong seen;
	atomic_bool stop;
};

struct poller *start_poller(struct end *end);
void await_poller(struct poller *poller, unsigned long seen);
void stop_poller(struct poller *poller, unsigned long seen);

#endif
