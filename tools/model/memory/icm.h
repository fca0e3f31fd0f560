/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The card's context memory (ICM) and its tables. In Tavor mode that memory is the card's DDR, and
 * an ICM address here is an offset in it.
 */
#ifndef MODEL_MEMORY_ICM_H
#define MODEL_MEMORY_ICM_H

#include "core/card.h"
#include "util/map.h"

struct card;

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
	ICM_UAR,	/* in Tavor mode, the scratch area */
	ICM_TABLES
};

struct icm {
	struct map pages;	/* by ICM address */
	struct map firmware;	/* these two in the order they were given */
	struct map aux;
	struct map ddr;		/* the pages of DDR that have been touched */
	u64 origin;		/* what software calls ICM address 0 */
	u64 ddr_bytes;		/* 0 before SYS_EN */
	u64 size;		/* of DDR, what firmware leaves */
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

struct icm_page {
	u64 addr;	/* on the bus */
	u32 holds;	/* live contexts and records */
};

struct icm_kind {
	const char *name;
	u32 entry_size;		/* 0: software chooses */
	u32 reserved;
	u8 log_max;
};

extern const struct icm_kind icm_kinds[ICM_TABLES];

static inline u64 icm_entry(const struct card *card, enum icm_table table, u64 index)
{
	return card->icm->table[table].base + index * card->icm->table[table].entry_size;
}

static inline u64 icm_table_end(const struct card *card, enum icm_table table)
{
	return icm_entry(card, table, card->icm->table[table].entries);
}

bool icm_is_backed(const struct card *card, u64 addr, u64 len);
bool icm_table_is_backed(const struct card *card, enum icm_table table);
/* Zeroes as much of the MPT and the multicast table as is backed. */
void icm_clear_tables(struct card *card);
/* False, with a violation, for a UAR that is reserved or does not exist. */
bool icm_check_uar(struct card *card, u32 uar);
/* Marks memory as the card's, and later reports it if the mark has gone. */
void icm_stamp(struct card *card, u64 bus_addr);
bool icm_check_stamp(struct card *card, u64 bus_addr, const char *what);

/* As dma_map(), by ICM address. */
void *icm_map(struct card *card, u64 addr, size_t *len, bool write);
/* Moves *@addr on to memory that holds anything. False if there is none. */
bool icm_skip_unused(const struct card *card, u64 *addr);
/* @len bytes of one page that holds anything, or NULL. Counts no DMA and breaks no rule. */
const u8 *icm_peek(struct card *card, u64 addr, size_t len);
struct icm_page *icm_page_at(const struct card *card, u64 addr);
/* Takes one hold off the page at @addr. NULL if it had none. */
struct icm_page *icm_drop_page(struct card *card, u64 addr);

#endif
