/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Doorbell records. */
#ifndef MODEL_MEMORY_DBREC_H
#define MODEL_MEMORY_DBREC_H

#include "util/base.h"

struct card;

enum dbrec_type {
	DBREC_CQ_CONSUMER	= 1,
	DBREC_CQ_ARM		= 2,
	DBREC_SEND		= 3,
	DBREC_RECV		= 4,
	DBREC_SRQ		= 5,
};

/*
 * Checks that a queue's UAR and record exist, which they must until dbrec_release(). A status.
 * Tavor mode has no records, so there it checks only the UAR.
 */
u8 dbrec_claim(struct card *card, u32 uar, u32 index);
void dbrec_release(struct card *card, u32 uar, u32 index);
/* Word 0, with acquire ordering: what software wrote before the record can be read after. */
bool dbrec_counter(struct card *card, u32 uar, u32 index, u32 *counter);
/*
 * The same, and reports a record that is not labelled with this type and queue number. Software
 * labels a record only after the queue is created, so use this once it has rung or posted.
 */
bool dbrec_checked(struct card *card, u32 uar, u32 index, enum dbrec_type type, u32 number,
		   u32 *counter);
/* Both words of a doorbell record, read at once. */
bool dbrec_read(struct card *card, u32 uar, u32 index, u32 *counter, u32 *label);

#endif
