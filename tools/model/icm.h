/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* DMA, the card's context memory (ICM) with its tables, and doorbell records. */
#ifndef MODEL_ICM_H
#define MODEL_ICM_H

#include "map.h"

struct card;

/* By bus address. A failure is already reported as a violation where it is one. */
void *dma_map(struct card *card, u64 addr, size_t *len, bool write);
bool dma_read(struct card *card, u64 addr, void *buf, size_t len);
bool dma_write(struct card *card, u64 addr, const void *buf, size_t len);

enum icm_table {
	ICM_QP,
	ICM_EQP,
	ICM_SRQ,
	ICM_CQ,
	ICM_EQ,
	ICM_RDB,
	ICM_MPT,
	ICM_MTT,
	ICM_MGM,
	ICM_UAR,
	ICM_TABLES
};

#define ICM_PAGE_SHIFT	12
#define ICM_PAGE_SIZE	BIT(ICM_PAGE_SHIFT)

struct icm {
	struct map pages;	/* by ICM address */
	struct map firmware;	/* these two in the order they were given */
	struct map aux;
	u64 size;
	bool map_failed;	/* some MAP_ICM has, since firmware started */
	bool cut_off;		/* bus mastering has been turned off since the last mapping */
	struct {
		u64 base;
		u32 entries;
		u32 entry_size;
	} table[ICM_TABLES];
};

/* The table index of an object number, whose high bits are free. Keep and compare the number. */
u32 icm_index(const struct card *card, enum icm_table table, u32 number);

/*
 * Takes the context of a new QP (with its extended context), SRQ, CQ or EQ: it must not be
 * reserved, and must be backed until icm_release(). Reports violations and returns a status.
 * No release is needed on a reset.
 */
u8 icm_claim(struct card *card, enum icm_table table, u32 number);
void icm_release(struct card *card, enum icm_table table, u32 number);

/* By ICM address. An unbacked page is reported. */
bool icm_read(struct card *card, u64 addr, void *buf, size_t len);
bool icm_write(struct card *card, u64 addr, const void *buf, size_t len);

enum dbrec_type {
	DBREC_CQ_CONSUMER	= 1,
	DBREC_CQ_ARM		= 2,
	DBREC_SEND		= 3,
	DBREC_RECV		= 4,
	DBREC_SRQ		= 5,
};

/* Checks that a queue's UAR and record exist, which they must until dbrec_release(). A status. */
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

#endif
