/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What differs between the families of cards. It is chosen once, at probe. */
#ifndef ARBEL_HCA_FAMILY_H
#define ARBEL_HCA_FAMILY_H

#include <arbel/hw/eq.h>
#include <arbel/hw/fw.h>
#include <linux/interrupt.h>

struct arbel_card;
struct arbel_eq;
struct arbel_hca;
struct arbel_proof_ops;
struct arbel_queue_ops;

/* The card's tables. Where two have the same size, they lie in this order, as under mthca. */
enum arbel_table_kind {
	ARBEL_TABLE_QPC,
	ARBEL_TABLE_EQPC,	/* extended QP contexts */
	ARBEL_TABLE_RDB,	/* an entry holds all of a QP's incoming reads and atomics */
	ARBEL_TABLE_SRQC,
	ARBEL_TABLE_CQC,
	ARBEL_TABLE_EEC,	/* these two are for reliable datagrams, which we do not offer */
	ARBEL_TABLE_EEEC,
	ARBEL_TABLE_EQC,
	ARBEL_TABLE_MPT,
	ARBEL_TABLE_MTT,
	ARBEL_TABLE_MGM,
	ARBEL_TABLE_UARC,	/* an entry holds a UAR's doorbell records */
	ARBEL_TABLE_SCRATCH,	/* an entry for each UAR, which only the card uses */
	ARBEL_TABLE_UDAV,	/* address vectors */
	ARBEL_NUM_TABLES
};

/**
 * struct arbel_stage - one step of bringing a card up
 * @what: ends the sentence "cannot ..." in the log
 * @init: takes the step, or fails having undone its own part
 * @cleanup: undoes it, whether or not the card is dead; may be NULL
 */
struct arbel_stage {
	const char *what;
	int (*init)(struct arbel_hca *hca);
	void (*cleanup)(struct arbel_hca *hca);
};

/**
 * struct arbel_eq_ops - a family's EQ registers and interrupt handlers
 * @fill_eqc: fills in the fields of an EQ context that only this family has there
 * @set_consumer: tells the card how far an EQ has been read; under the EQ's lock
 * @disarm_cq: answers a CQ's completion event, before its handler runs; likewise, and may be NULL
 * @arm: asks for an EQ's next interrupt; any context
 * @msix: handles the vector of the &struct arbel_eq that it is given
 * @intx: handles the shared line of the &struct arbel_hca that it is given
 */
struct arbel_eq_ops {
	void (*fill_eqc)(const struct arbel_eq *eq, struct arbel_eqc *eqc);
	void (*set_consumer)(const struct arbel_eq *eq);
	void (*disarm_cq)(const struct arbel_eq *eq, u32 cqn);
	void (*arm)(const struct arbel_eq *eq);
	irq_handler_t msix, intx;
};

/**
 * struct arbel_family - all that the common code needs of a family of cards
 * @hca_size: of the family's structure, which starts with a &struct arbel_hca
 * @stages: bring-up, from a reset until the HCA can be opened; hca.c has the rest
 * @num_stages: how many
 * @fill_init: adds the family's own fields to INIT_HCA's mailbox; may be NULL
 * @read_adapter: takes them from QUERY_ADAPTER's; may be NULL
 * @get_entries: puts memory behind entries of a table; may sleep and run commands
 * @put_entries: undoes that, and cannot fail
 * @write_mtts: does arbel_mtt_write(), given the index of the first entry in the whole table
 * @key_of: gives the key, as verbs have it, of the MPT entry with a number
 * @hw_key: gives a key as the card has it, with the entry's index in its low bits
 * @eq: for event queues
 * @proof: for the proofs at probe; see proof.h
 * @queues: for the verbs layer, which alone knows this type; see verbs/family.h
 */
struct arbel_family {
	size_t hca_size;
	const struct arbel_stage *stages;
	u32 num_stages;
	void (*fill_init)(const struct arbel_hca *hca, struct arbel_init *init);
	void (*read_adapter)(struct arbel_hca *hca, const struct arbel_adapter *adapter);

	int (*get_entries)(struct arbel_hca *hca, enum arbel_table_kind kind, u32 first, u32 count);
	void (*put_entries)(struct arbel_hca *hca, enum arbel_table_kind kind, u32 first,
			    u32 count);
	int (*write_mtts)(struct arbel_hca *hca, u32 first, const dma_addr_t *pages, u32 count);
	u32 (*key_of)(const struct arbel_hca *hca, u32 number);
	u32 (*hw_key)(u32 key);

	const struct arbel_eq_ops *eq;
	const struct arbel_proof_ops *proof;
	const struct arbel_queue_ops *queues;
};

/**
 * struct arbel_chip - what a PCI device ID stands for
 * @family: its family
 * @name: its part number, as sysfs shows it
 * @last_fw: the last release of its firmware: major, minor and subminor
 * @rates: the static rates that work where the firmware lists none
 * @reset: for a chip whose reset takes more than arbel_reset_chip(); otherwise NULL
 */
struct arbel_chip {
	const struct arbel_family *family;
	const char *name;
	u16 last_fw[3];
	u16 rates;
	int (*reset)(struct arbel_card *card);
};

#endif
