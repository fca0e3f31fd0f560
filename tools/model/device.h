/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The inside of a card: the state that its parts share. Includes the interfaces of the core. */
#ifndef MODEL_DEVICE_H
#define MODEL_DEVICE_H

#include <stdatomic.h>

#include "card.h"
#include "cmd.h"
#include "cq.h"
#include "eq.h"
#include "icm.h"
#include "map.h"
#include "mem.h"
#include "noise.h"
#include "rules.h"
#include "trace/hooks.h"
#include "unproven.h"

/* Limits that both chips report. */
#define LOG_MAX_QP_WQES		14
#define LOG_MAX_SRQ_WQES	14
#define LOG_MAX_CQES		17
#define LOG_MAX_EQES		17
#define LOG_MAX_RESPONDER_READS	7
#define LOG_MAX_INITIATOR_READS	7
#define LOG_MAX_GIDS		5
#define LOG_MAX_PKEYS		6
#define LOG_MAX_MGM_QPS		8
#define MAX_WQE_BYTES		496
#define MAX_WQE_SGES		30
#define MAX_MTU_CODE		4	/* 2048 bytes */
#define MAX_VL_CODE		4	/* data VLs */
#define MAX_PORT_WIDTH		3	/* 1X and 4X */
#define ACK_DELAY		15

/* What mthca puts above the PD of an SRQ: its own name for the async EQ, not that EQ's number. */
#define SRQ_EQ_BYTE		1

enum card_state {
	CARD_COLD,		/* out of reset */
	CARD_FW_MAPPED,		/* after MAP_FA */
	CARD_FW_RUNNING,	/* after RUN_FW */
	CARD_OPEN,		/* after INIT_HCA */
};

struct switches {
	u64
#define SWITCH(name, ...) name,
#include "switches.def"
#undef SWITCH
	end_of_list;
};

/* What INIT_HCA chose, besides the tables. */
struct hca_config {
	u8 raw[0x200];
	bool check_ud_port;
	bool big_endian_host;
	bool checksum;
	bool sinai_keys;
	u8 uar_shift;		/* log2 of a UAR page's bytes */
	u32 mgm_hash_size;
};

/* Counters of DIAG_RPRT, by their byte offset. Error completions are counted by cq_complete(). */
enum diag_counter {
	DIAG_RQ_INVALID_REQUEST	= 0x048,
	DIAG_RQ_REMOTE_ACCESS	= 0x050,
	DIAG_RQ_REMOTE_OP	= 0x058,
	DIAG_RQ_OUT_OF_SEQUENCE	= 0x100,
	DIAG_SQ_OUT_OF_SEQUENCE	= 0x104,
	DIAG_RQ_BAD_MULTICAST	= 0x108,
	DIAG_RQ_UD_DROPPED	= 0x118,
	DIAG_RQ_UC_DROPPED	= 0x120,
	DIAG_CQ_OVERFLOW	= 0x1a0,
	DIAG_EQ_OVERFLOW	= 0x1a4,
	DIAG_BAD_DOORBELL	= 0x1a8,
	DIAG_BYTES		= 0x200,
};

struct card {
	struct engine *engine;
	unsigned int index;
	const struct chip *chip;
	const struct card_bus *bus;
	void *bus_ctx;
	struct switches sw;

	enum card_state state;
	bool dead;		/* after a catastrophic error or removal: no DMA, no packets */
	atomic_bool removed;
	bool lam_enabled;
	u16 noise_state[3];
	struct hca_config hca;
	struct icm icm;
	struct tpt tpt;
	struct events events;
	struct commands commands;
	struct unproven unproven;
	u32 diag[DIAG_BYTES / 4];

	/* By table index: see icm_index(). */
	struct map cqs;
	struct map qps;
	struct map srqs;
	struct transport *transport;
	struct port *ports[CARD_MAX_PORTS];	/* port 1 first */

	u32 error_class;	/* first word of the catastrophic error buffer */
	struct {
		u32 word;
		u8 offset;	/* in the UAR; 0 if no doorbell is half written */
	} half_doorbell[CARD_UAR_SIZE / ICM_PAGE_SIZE];
	struct cqe_fault cqe_fault;

	unsigned int exceptions;
	bool expected[RULE_COUNT];
	u64 broken[RULE_COUNT];
	u8 printed[RULE_COUNT];
	u64 violations;
	FILE *log;
	const struct trace_hooks *trace;	/* or NULL */
	u64 dma_accesses;
	u64 resets;
	u64 doorbells;
	u64 completions;
	u64 left_at_close;	/* objects that CLOSE_HCA found alive */
};

static inline void diag_count(struct card *card, enum diag_counter counter)
{
	card->diag[counter / 4]++;
}

/* A capability that mthca never uses is not offered by a card that does only what is proven. */
static inline bool card_has_windows(const struct card *card)
{
	return card->sw.windows && !card->sw.only_proven;
}

/* Stops the card until it is reset, and says why in its error buffer. */
void card_die(struct card *card, u8 error_class);

/*
 * What the core calls in the other parts. Each *_create() runs once and returns false without
 * memory. Each *_reset() drops all that software set up, with no DMA and no event; it runs on a
 * reset and on CLOSE_HCA, before the core drops its own state, and before *_destroy().
 */
bool transport_create(struct card *card);
void transport_reset(struct card *card);
void transport_destroy(struct card *card);
void transport_doorbell(struct card *card, u32 uar, u32 word0, u32 word1);

bool ports_create(struct card *card);
void ports_reset(struct card *card);
void ports_destroy(struct card *card);

#endif
