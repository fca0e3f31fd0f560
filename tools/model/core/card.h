/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One card: the state that every layer shares. */
#ifndef MODEL_CORE_CARD_H
#define MODEL_CORE_CARD_H

#include <stdatomic.h>
#include <stdio.h>

#include "core/caps.h"
#include "core/chip.h"
#include "core/rules.h"
#include "core/unproven.h"
#include "util/map.h"

/* How a card reaches the PCI layer above it. The worker calls these. */
struct bus_ops {
	/*
	 * Where the memory at bus address @addr is, or NULL if the card may not reach it. Lowers
	 * *@len to what is contiguous there. The card keeps no such pointer past the current
	 * message or step, so mappings may be changed from engine_call().
	 */
	void *(*map)(void *ctx, u64 addr, size_t *len, bool write);
	void (*msix)(void *ctx, unsigned int vector);
	void (*intx)(void *ctx, bool level);
	u64 (*bar_address)(void *ctx, unsigned int bar);
	/* The command register's bus master bit. Without it, failed DMA breaks no rule. */
	bool (*is_master)(void *ctx);
	/* Software wrote the reset register, which also wipes configuration space. */
	void (*reset)(void *ctx);
};

/* How the queues reach the firmware layer above them. The worker calls this. */
struct firmware_ops {
	/* A CQE is in host memory. A command may run before this returns. */
	void (*cqe_written)(struct card *card, u32 cqn);
};

enum card_state {
	CARD_COLD,		/* out of reset */
	CARD_FW_MAPPED,		/* after MAP_FA */
	CARD_FW_RUNNING,	/* after RUN_FW or SYS_EN */
	CARD_OPEN,		/* after INIT_HCA */
};

extern const char *const card_state_names[];

struct switches {
	u64
#define SWITCH(name, ...) name,
#include "core/switches.def"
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
	u32 mtt_segment;	/* entries; 1 on a mem-free card */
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

/* A change to one entry that is yet to be written. */
struct cqe_fault {
	enum { CQE_INTACT, CQE_QPN, CQE_WQE, CQE_SYNDROME, CQE_OPCODE, CQE_COUNT } field;
	bool any_cq;
	u32 cqn;
	u32 countdown;
	u32 value;
};

struct card {
	struct engine *engine;
	unsigned int index;
	const struct chip *chip;
	const struct bus_ops *bus;
	void *bus_ctx;
	const struct firmware_ops *firmware;
	struct switches sw;

	enum card_state state;
	bool dead;		/* after a catastrophic error or removal: no DMA, no packets */
	atomic_bool removed;
	bool lam_enabled;
	u16 noise_state[3];
	struct hca_config hca;
	u32 diag[DIAG_BYTES / 4];

	/* The state of each upper layer, whose own header defines it. */
	struct icm *icm;
	struct tpt *tpt;
	struct events *events;
	struct commands *commands;
	struct transport *transport;
	struct port *ports[CARD_MAX_PORTS];	/* port 1 first */

	/* By table index: see icm_index(). */
	struct map cqs;
	struct map qps;
	struct map srqs;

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
	u64 mishandled[DEPARTURE_COUNT];
	FILE *log;
	const struct trace_hooks *trace;	/* or NULL */
	u64 dma_accesses;
	u64 resets;
	u64 doorbells;
	u64 completions;
	u64 left_at_close;	/* objects that CLOSE_HCA found alive */
};

static inline const struct family *family_of(const struct card *card)
{
	return card->chip->family;
}

static inline bool in_tavor_mode(const struct card *card)
{
	return family_of(card)->id == TAVOR;
}

static inline bool card_has_checksum(const struct card *card)
{
	return card->sw.checksum && !in_tavor_mode(card);
}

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

/* After a surprise removal, configuration space must read as all ones too. Any thread. */
bool card_is_removed(const struct card *card);

#endif
