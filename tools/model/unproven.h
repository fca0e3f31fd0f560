/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The switch only_proven: a card that mishandles all that mthca and libmthca never show it.
 * While the switch is off, none of these calls changes anything.
 */
#ifndef MODEL_UNPROVEN_H
#define MODEL_UNPROVEN_H

#include <stdio.h>

#include "cmd.h"
#include "eq.h"
#include "icm.h"

struct cq;
struct mpt;

enum departure {
#define DEPARTURE(name, ...) DEPARTURE_##name,
#include "unproven.def"
#undef DEPARTURE
	DEPARTURE_COUNT
};

struct unproven {
	u64 seen[DEPARTURE_COUNT];	/* survives a reset */
	u64 extra_eqs;			/* by number */
	u64 lost_types;			/* of events */
	struct eq *first_eq[EVENT_TYPES];
	struct map mpts;		/* by index: each entry as the last command left it */
	u8 nowhere[ICM_PAGE_SIZE];	/* takes the DMA that goes astray */
};

void unproven_reset(struct card *card);
/* Writes " mishandled=COUNT", and the count of each departure. */
void unproven_report(const struct card *card, FILE *reply);

/* True if the command is not to run, and ends with *@status instead. */
bool unproven_command(struct card *card, const struct cmd *cmd, u8 *status);

/*
 * Handlers show these what they were given. A status other than 0 ends the command. Otherwise the
 * card has either nothing against it, or will get it wrong in silence.
 */
u8 unproven_tables(struct card *card);
u8 unproven_mpt(struct card *card, const struct mpt *mpt, const u8 *raw);
u8 unproven_eq(struct card *card, struct eq *eq);
u8 unproven_cq(struct card *card, struct cq *cq);
u8 unproven_srq(struct card *card, u8 eq_byte);
/* @unasked: the option bits that are clear although their fields are not. May add to *@options. */
u8 unproven_qp_fields(struct card *card, u32 unasked, u32 *options);

/* Returns a syndrome. May change the WQE's *@flags. */
u8 unproven_wqe(struct card *card, u8 opcode, u8 *flags);
bool unproven_drops_arm_n(struct card *card);
void unproven_master_off(struct card *card);

/* Where an event goes that is meant for @eq. Either may be NULL. */
struct eq *unproven_event_target(struct card *card, struct eq *eq, u8 type);
void unproven_eq_gone(struct card *card, const struct eq *eq);
bool unproven_loses_cqe(const struct card *card, const struct cq *cq, u32 qpn);

void unproven_mpt_stored(struct card *card, u32 index, const u8 *raw);
/* True if the host has changed the entry, and the card will not have it. */
bool unproven_mpt_edited(struct card *card, u32 index, const u8 *raw);
/* Whether unproven_translate() takes the place of this region's own translations. */
bool unproven_misreads(const struct card *card, const struct mpt *mpt);
void *unproven_translate(struct card *card, const struct mpt *mpt, u64 addr, size_t *len,
			 bool write);
/* The same by verbs key: what goes wrong with such a ring is no fault of the driver's. */
bool unproven_misreads_key(struct card *card, u32 key);

#endif
