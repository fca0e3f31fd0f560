/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One CQ with its QPs and SRQs, run by include/arbel/path against a small card. Each call does its
 * step on the reference too, and fails the test if the two differ in anything.
 */
#ifndef PATH_RIG_H
#define PATH_RIG_H

#include "unit.h"

#include "reference.h"

/* The QPs. The first two on an SRQ share one, and the last completes on another CQ. */
enum { QP_A, QP_B, QP_SRQ, QP_SAME_SRQ, QP_OTHER_SRQ, QP_FOREIGN };
enum side { RECV, SEND };

#define RIG_CQN		0xabcdef
#define RIG_QPN(qp)	(0x123400 + (qp))
/* The slots of every work queue, unless an option makes them fewer. */
#define RIG_DEPTH	8

/* The choices that the kernel and the provider make, in any mix. */
enum rig_option {
	RIG_STRAYS_FAIL		= 1 << 0,	/* with -EIO, in place of being skipped */
	RIG_RECEIVES_MAY_SKIP	= 1 << 1,
	RIG_DROP_NOPS		= 1 << 2,	/* by the hook for unusual entries */
	RIG_SHORT_CUTS		= 1 << 3,	/* the hook that decodes, and the fast ways in */
	RIG_IGNORE_OVERRUN	= 1 << 4,
	RIG_ALL_OPTIONS		= (1 << 8) - 1,
};

/* An option that takes up to RIG_DEPTH - 1 slots off each work queue, in Tavor mode. */
#define RIG_SHALLOWER(slots)	((slots) << 5)

/* The rig is built once for each family. */
extern const bool rig_tavor;

/* What the last poll gave and how often it looked a QP up, and the strays so far. */
extern struct ibv_wc rig_wc[REF_MAX];
extern u32 rig_lookups, rig_strays;
/* If set, runs whenever the path looks at an entry or publishes. It may only act as the card. */
extern void (*rig_meanwhile)(void);

/* Every counter begins at @start. */
void rig_open(u32 entries, u32 start, unsigned int options);
void rig_close(void);

/* Posts as many of @count as fit, and returns how many. IDs count up from 1. */
u32 rig_post(u32 qp, enum side side, u32 count);
/* Builds so many sends, and gives them up. */
void rig_abort(u32 qp, u32 count);
int rig_poll(int budget);
void rig_arm(bool solicited);
/* Delivers an event, if the CQ is armed. */
void rig_event(void);
/* Cleans up after a QP and resets it. With @destroy, frees it and makes another of its number. */
void rig_reset(u32 qp, bool destroy);
void rig_resize_begin(u32 entries);
/* Returns whether the CQ moved, which it does if the card has. */
bool rig_resize_end(void);
bool rig_resizing(void);
/* Whether every request that the card has completed has been polled or cleaned. */
bool rig_settled(void);

bool card_has_room(void);
/*
 * Sets the QP and address in @entry to those of the next request that the card has not done, after
 * passing over @skip. Returns false if there is none, or no room for it. In Tavor mode an error
 * also takes the requests of as many more doorbells as the low two bits of its count ask for.
 */
bool card_take(u32 qp, struct entry *entry, u32 skip);
void card_write(const struct entry *entry);
/* In Tavor mode, spoils the link from the request at @place: its address by @flip, or its size. */
void card_break_link(u32 qp, enum side side, u32 place, u32 flip);
/* During a resize, goes over to the new ring if what is waiting would fit. */
void card_switch(void);

#endif
