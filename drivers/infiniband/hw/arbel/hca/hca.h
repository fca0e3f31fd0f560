/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A card, and its HCA between one reset and the next. Nothing at this level knows of verbs. */
#ifndef ARBEL_HCA_HCA_H
#define ARBEL_HCA_HCA_H

#include <arbel/env.h>
#include <linux/pci.h>
#include <linux/swab.h>

#include "hca/caps.h"
#include "hca/cmd.h"
#include "hca/eq.h"
#include "hca/family.h"
#include "hca/ids.h"
#include "hca/leak.h"
#include "hca/trial.h"

enum arbel_kind { ARBEL_QP, ARBEL_CQ, ARBEL_SRQ, ARBEL_MPT, ARBEL_PD, ARBEL_UAR, ARBEL_NUM_KINDS };

/* The BAR that holds the UARs, which are pages of doorbells. */
#define ARBEL_UAR_BAR		2

/* A cause, and the remedy for it. */
#define ARBEL_OFF_THE_BUS	"it no longer answers on the bus"
#define ARBEL_RESEAT		"power the machine off, and reseat the card or try another slot"

/* QP0 of each port, then QP1 of each. */
#define ARBEL_SPECIAL_QPS	(2 * ARBEL_MAX_PORTS)

/**
 * struct arbel_card - the PCI device, from probe to removal
 * @pdev: the device
 * @chip: what its ID stands for
 * @bar0: its registers
 * @config: its configuration space, with bus mastering off
 * @needs_reset: it was stopped by force, and would resume DMA if it could
 * @resetting: a read of its registers could end in a master abort
 * @trial: the options of its latest start
 * @recovery: queued when it has failed and &arbel_handlers.fatal has run
 * @reset_lock: held around a reset and to change @hca; no holder waits for a consumer
 * @hca: NULL while the card is down
 */
struct arbel_card {
	struct pci_dev *pdev;
	const struct arbel_chip *chip;
	void __iomem *bar0;
	struct pci_saved_state *config;
	bool needs_reset, resetting;
	struct arbel_trial trial;
	struct work_struct recovery;
	struct mutex reset_lock;	/* nests inside the lock for starting and stopping */
	struct arbel_hca *hca;
};

/**
 * struct arbel_handlers - how events travel up
 * @completion: an armed CQ has fired
 * @defer: the same, but its handler is to wait for @resume; the pair is optional
 * @resume: calls at most @budget deferred handlers of an EQ, and returns how many it called
 * @async: any other event of a queue or a port; false if it names nothing known
 * @fatal: the card has failed and its DMA has stopped
 *
 * All but @fatal run under their EQ's lock, which is taken in interrupts. @fatal runs once, in
 * process context, and may do so while a consumer blocks the device's registration or removal.
 */
struct arbel_handlers {
	void (*completion)(void *data, u32 eqn, u32 cqn);
	void (*defer)(void *data, u32 eqn, u32 cqn);
	u32 (*resume)(void *data, u32 eqn, u32 budget);
	bool (*async)(void *data, const struct arbel_eqe *eqe);
	void (*fatal)(void *data);
};

struct arbel_stats {
	atomic64_t commands;
	atomic64_t command_failures;
	atomic64_t dropped_events;
	atomic64_t eq_rescues;		/* interrupts that never came */
	atomic64_t translations;	/* MTT entries written */
};

struct arbel_health {
	spinlock_t lock;		/* the change to @dead; innermost */
	bool dead;
	const char *cause;		/* set before @dead; may be NULL */
	bool told;			/* @fatal has run */
	bool quiet;			/* the DMA that was under way has ended */
	struct delayed_work watch;
	struct work_struct report;
};

/* The size of the error buffer on real cards. We read no more of a larger one. */
#define ARBEL_ERROR_WORDS	16

/* What the firmware says of itself. */
struct arbel_firmware {
	void __iomem *error_buf;
	u32 error_words;
	struct arbel_lim lim;
};

/* Where one of the card's tables lies in the card's own address space. */
struct arbel_table {
	u64 base, bytes;
	u32 entry_size, entries;
	u32 reserved;			/* the lowest entries, which always have memory */
};

/* The running firmware, from one reset of the card to the next. */
struct arbel_hca {
	struct pci_dev *pdev;
	struct arbel_card *card;
	const struct arbel_family *family;
	struct arbel_caps caps;
	struct arbel_firmware fw;
	struct arbel_health health;
	struct arbel_commands commands;
	struct arbel_table tables[ARBEL_NUM_TABLES];
	struct arbel_ids ids[ARBEL_NUM_KINDS];
	struct arbel_leaks leaks;
	struct arbel_mtt_pool mtts;
	struct arbel_stats stats;

	struct arbel_uar uar;		/* the kernel's */
	u32 uar_index;
	u32 pdn;			/* the driver's own */
	u32 special_qpn;

	struct arbel_eq *eq;
	u32 num_eqs;
	u32 num_comp_vectors;
	struct arbel_affinity *affinity;

	struct mutex handlers_lock;	/* changes to the next two, and the running of @fatal */
	const struct arbel_handlers *handlers;
	void *handlers_data;

	u32 stages_done;
	const char *remedy;		/* from a stage that failed and knows what to try */
};

struct arbel_hca *arbel_hca_alloc(struct arbel_card *card);
int arbel_hca_start(struct arbel_hca *hca, const char **stage);
void arbel_hca_close(struct arbel_hca *hca);
void arbel_hca_free(struct arbel_hca *hca);

/* fw.c */
void __iomem *arbel_fw_register(struct arbel_hca *hca, u64 address, u32 bytes);
int arbel_fw_query(struct arbel_hca *hca, struct arbel_fw *out);
int arbel_query_limits(struct arbel_hca *hca);
int arbel_check_limits(struct arbel_hca *hca, u32 rq_wqe_bytes, u32 rq_sges);
int arbel_query_adapter(struct arbel_hca *hca);

/* health.c */
void arbel_health_init(struct arbel_hca *hca);
int arbel_health_watch(struct arbel_hca *hca);
void arbel_health_unwatch(struct arbel_hca *hca);
void arbel_read_error_buf(struct arbel_hca *hca, u32 words[ARBEL_ERROR_WORDS]);
bool arbel_health_check(struct arbel_hca *hca);
void arbel_set_handlers(struct arbel_hca *hca, const struct arbel_handlers *handlers, void *data);

/* reset.c */
void arbel_restore_config(struct arbel_card *card);
int arbel_reset_chip(struct arbel_card *card, struct pci_dev *first);
int arbel_reset_card(struct arbel_card *card);

/* fail.c */
void arbel_hca_fail(struct arbel_hca *hca, const char *why);
void arbel_hca_stop(struct arbel_hca *hca, const char *why);

static inline bool arbel_hca_dead(const struct arbel_hca *hca)
{
	/* Pairs with arbel_hca_fail(): who sees the flag knows that DMA is off. */
	return smp_load_acquire(&hca->health.dead);
}

static inline bool arbel_card_answers(struct pci_dev *pdev)
{
	return !pci_channel_offline(pdev) && pci_device_is_present(pdev);
}

/* Registers are big-endian. These order themselves against DMA, as readl() and writel() do. */
static inline u32 arbel_read(const void __iomem *reg)
{
	return swab32(readl(reg));
}

static inline void arbel_write(void __iomem *reg, u32 value)
{
	writel(swab32(value), reg);
}

#endif
