/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the self-test's checks are made of: two QPs, joined through one port's loopback. Each check
 * has a process of its own, so it ends at its first verdict, and the kernel tidies up.
 */
#ifndef ARBELCTL_LOOPBACK_H
#define ARBELCTL_LOOPBACK_H

#include "arbelctl.h"

#define RIG_BYTES	(128 << 10)	/* in each of its two buffers */
#define RIG_DEPTH	512
#define RIG_SGES	5
#define RIG_INLINE	64
#define RIG_QKEY	0x11111111
#define RIG_RIGHTS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | \
			 IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)

/* NOTE answers a question on which nothing relies. */
enum verdict { PASS, FAIL, SKIP, NOTE };

struct rig {
	const struct card *card;
	uint8_t port;
	uint16_t lid;
	struct ibv_context *context;
	struct ibv_device_attr limits;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	uint8_t *source, *target;	/* a pattern, and zeros */
	struct ibv_mr *mr;		/* covers both */

	/* What rig_connect() makes, unless the check has. */
	struct ibv_cq *send_cq, *recv_cq;
	struct ibv_srq *srq;
	struct ibv_qp *sender, *receiver;
	uint64_t posted, polled;	/* receives, which bear their number as their ID */
};

struct check {
	const char *name;
	const char *assumption;
	void (*run)(struct rig *rig);
};

/* Each list ends with an empty entry. */
extern const struct check transport_checks[], cq_checks[], memory_checks[];

/* The text goes to the parent through standard output. */
_Noreturn __printf(2, 3) void conclude(enum verdict verdict, const char *format, ...);
void *made(void *object, const char *what);
void did(int error, const char *what);

void rig_open(struct rig *rig);
struct ibv_cq *rig_cq(struct rig *rig, int entries, int vector);
void rig_connect(struct rig *rig, enum ibv_qp_type type);
void rig_disconnect(struct rig *rig);
void rig_fail_qp(struct ibv_qp *qp);

/* A signalled request from the source to the target. It points at "sge". */
struct ibv_send_wr rig_request(struct rig *rig, enum ibv_wr_opcode opcode, struct ibv_sge *sge,
			       uint32_t length);
void rig_post(struct rig *rig, struct ibv_send_wr *wr);
void rig_post_receives(struct rig *rig, int count);
struct ibv_wc rig_run(struct rig *rig, struct ibv_send_wr *wr, enum ibv_wc_status status);
void rig_send(struct rig *rig, int count, unsigned int flags);
struct ibv_wc rig_take_receives(struct rig *rig, int count, enum ibv_wc_status status);
void rig_compare(const struct rig *rig, size_t offset, size_t length);

/* A patient wait is for what must come, and the other kind for what may not. */
bool rig_poll(struct ibv_cq *cq, struct ibv_wc *wc, bool patient);
struct ibv_wc rig_expect(struct ibv_cq *cq, enum ibv_wc_status status);
bool rig_cq_event(struct rig *rig, bool patient);
bool rig_async_event(struct rig *rig, enum ibv_event_type type, bool patient);

/* A field that the driver shows of this process's newest CQ, or newest region. */
void rig_require_proof(const struct rig *rig, const char *name);
uint32_t rig_cq_field(struct rig *rig, const char *key);
uint32_t rig_mr_field(struct rig *rig, const char *key);

#endif
