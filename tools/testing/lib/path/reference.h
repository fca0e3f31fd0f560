/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What a completion queue should do, in plain lists: no ring, no counter, and nothing from
 * include/arbel. It gives a meaning to any entry, so it also judges those that no card would write.
 */
#ifndef PATH_REFERENCE_H
#define PATH_REFERENCE_H

#include <stdbool.h>
#include <stdint.h>
#include <infiniband/verbs.h>

#define REF_QPS		6
#define REF_MAX		64

/* A CQE's words in host order. */
struct entry {
	uint32_t word[8];
};

enum { QPN, CHECKSUM, SOURCE, ROUTE, IMMEDIATE, BYTES, ADDRESS, KIND };

/* Values of the last word. */
#define SENT(opcode)		((uint32_t)(opcode) << 24 | 1 << 23)
#define RECEIVED(opcode)	((uint32_t)(opcode) << 24)
#define SEND_ERROR		0xff000000U
#define RECV_ERROR		0xfe000000U
#define CARD_OWNS		0x80

struct ref_request {
	uint64_t id;
	uint32_t address;
	bool done;			/* by the card */
	bool doorbell;			/* it counts in an error entry that covers it */
	bool broken;			/* its link does not lead to the next */
};

/* Outstanding requests, oldest first. */
struct ref_queue {
	struct ref_request requests[REF_MAX];
	uint32_t count, slots, stride;
	bool shared;
};

struct ref_qp {
	uint32_t qpn;
	struct ref_queue *queue[2];	/* receive and send; NULL if another CQ's */
};

struct reference {
	struct ref_qp qps[REF_QPS];
	struct entry entries[REF_MAX];
	uint32_t waiting;
	bool receives_may_skip, tavor;
};

bool entry_is_error(const struct entry *entry);
bool entry_is_send(const struct entry *entry);
/* Whether the oldest entry names no outstanding request. */
bool ref_next_is_stray(struct reference *ref);
/* Takes a completion from the oldest entry, which goes with its last. Returns false for a stray. */
bool ref_take(struct reference *ref, struct ibv_wc *wc);
/* Forgets the entries and requests of a QP. */
void ref_clean(struct reference *ref, struct ref_qp *qp);
/* Zeroes the fields of @wc that verbs leave undefined. */
void ref_trim(struct ibv_wc *wc);

#endif
