/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the core share with each other, and not with the transport or the ports. */
#ifndef MODEL_CORE_H
#define MODEL_CORE_H

#include "device.h"

/* Offsets in the register BAR. QUERY_FW gives all but the first two. */
#define REG_HCR			0x80680
#define REG_RESET		0xf0010
#define REG_CLEAR_INT		0xf00d8
#define REG_EQ_ARM		0x61748
#define REG_EQ_CONSUMER		0x72000
#define REG_ERROR_BUFFER	0x82a50
#define ERROR_BUFFER_WORDS	16
#define UAR_COMMAND		0x100	/* in UAR 0 */

#define LOG_RESERVED_QPS	10
#define LOG_RESERVED_SRQS	6
#define LOG_RESERVED_CQS	7
#define LOG_RESERVED_MPTS	4
#define LOG_RESERVED_MTTS	4
#define RESERVED_UARS		1
#define MAX_ICM_BYTES		(523264ULL << 20)
#define FIRMWARE_PAGES		1284

/* card.c */
extern const char *const card_state_names[];

void card_close(struct card *card);
void card_remove(struct card *card);

/* cmd.c */
u32 hcr_read(struct card *card, unsigned int word);
void hcr_write(struct card *card, unsigned int word, u32 value);
void cmd_doorbell_write(struct card *card, unsigned int word, u32 value);
void cmd_reset(struct card *card);
/* Lets every command that hangs or waits go on. */
void cmd_resume(struct card *card);
/* Counts an entry of this CQ toward a RESIZE_CQ that waits for some. */
void cmd_saw_completion(struct card *card, u32 cqn);
/* Commands by their place in the table, up to a NULL name. */
const char *cmd_name(unsigned int kind);
u16 cmd_opcode(unsigned int kind);
/* Reports an opcode modifier that the command does not have, and returns the status. */
u8 cmd_bad_modifier(struct card *card, const struct cmd *cmd);

/* firmware.c */
u8 fw_cmd_query(struct card *card, struct cmd *cmd);
u8 fw_cmd_query_limits(struct card *card, struct cmd *cmd);
u8 fw_cmd_query_adapter(struct card *card, struct cmd *cmd);
u8 fw_cmd_diag(struct card *card, struct cmd *cmd);

/* lam.c */
u8 lam_cmd_enable(struct card *card, struct cmd *cmd);
u8 lam_cmd_disable(struct card *card, struct cmd *cmd);

/* hca.c */
u8 hca_cmd_init(struct card *card, struct cmd *cmd);
u8 hca_cmd_query(struct card *card, struct cmd *cmd);
u8 hca_cmd_close(struct card *card, struct cmd *cmd);

/* icm.c and pages.c */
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
	return card->icm.table[table].base + index * card->icm.table[table].entry_size;
}

static inline u64 icm_table_end(const struct card *card, enum icm_table table)
{
	return icm_entry(card, table, card->icm.table[table].entries);
}

/* As dma_map(), but a failure breaks no rule. */
void *dma_try(struct card *card, u64 addr, size_t *len, bool write);
bool icm_is_backed(const struct card *card, u64 addr, u64 len);
bool icm_table_is_backed(const struct card *card, enum icm_table table);
/* Zeroes as much of a table as is backed. */
void icm_clear_table(struct card *card, enum icm_table table);
/* Marks memory as the card's, and later reports it if the mark has gone. */
void icm_stamp(struct card *card, u64 bus_addr);
bool icm_check_stamp(struct card *card, u64 bus_addr, const char *what);
/* Both words of a doorbell record, read at once. */
bool dbrec_read(struct card *card, u32 uar, u32 index, u32 *counter, u32 *label);
u64 pages_aux_needed(const struct card *card);
void pages_audit(struct card *card);
void pages_reset(struct card *card);
u8 pages_cmd_map_firmware(struct card *card, struct cmd *cmd);
u8 pages_cmd_unmap_firmware(struct card *card, struct cmd *cmd);
u8 pages_cmd_run_firmware(struct card *card, struct cmd *cmd);
u8 pages_cmd_set_size(struct card *card, struct cmd *cmd);
u8 pages_cmd_map_aux(struct card *card, struct cmd *cmd);
u8 pages_cmd_unmap_aux(struct card *card, struct cmd *cmd);
u8 pages_cmd_map_icm(struct card *card, struct cmd *cmd);
u8 pages_cmd_unmap_icm(struct card *card, struct cmd *cmd);

/* mpt.c and mem.c */
#define MPT_IS_REGION	BIT(8)
#define MPT_PHYSICAL	BIT(9)
#define MPT_MEMORY_CYCLES BIT(17)	/* on Tavor; the PRM calls it reserved */
#define MPT_BYTES	64
#define MTT_BYTES	8
#define MTT_PRESENT	1

/* Here and below: a mask for each word of the context, of the bits that are not reserved. */
extern const u32 mpt_defined_bits[MPT_BYTES / 4];

/* An MPT entry. Its keys are as in the table: the verbs key rotated right by 8 bits. */
struct mpt {
	u32 flags;
	u32 key;
	u32 pd;
	u32 region_key;		/* of a bound window */
	u32 windows;		/* of a region */
	u8 page_shift;
	u64 start;
	u64 len;
	u64 mtt;
};

struct mpt_census {
	u64 regions, windows, mtts;
};

static inline u32 table_key(u32 verbs_key)
{
	return verbs_key >> 8 | verbs_key << 24;
}

static inline bool mpt_covers(const struct mpt *mpt, u64 addr, u64 len)
{
	return addr >= mpt->start && len <= mpt->len && addr - mpt->start <= mpt->len - len;
}

/* The live entry with exactly this key, straight from the table. */
bool mpt_fetch(struct card *card, u32 key, struct mpt *mpt);
u64 mpt_pages(const struct mpt *mpt);
bool mpt_key_is_legal(struct card *card, u32 key);
void mpt_count(struct card *card, struct mpt_census *census);
/* Reports a live entry, or translations of one, in this range of ICM. */
void mpt_check_unmap(struct card *card, u64 start, u64 end);
u8 mpt_cmd_sw2hw(struct card *card, struct cmd *cmd);
u8 mpt_cmd_hw2sw(struct card *card, struct cmd *cmd);
u8 mpt_cmd_query(struct card *card, struct cmd *cmd);
u8 mpt_cmd_read_mtt(struct card *card, struct cmd *cmd);
u8 mpt_cmd_write_mtt(struct card *card, struct cmd *cmd);
u8 mpt_cmd_sync(struct card *card, struct cmd *cmd);
void mem_forget(struct card *card, u32 index);
void mem_forget_all(struct card *card);

/* ring.c: what CQs and EQs have in common. */
#define RING_ENTRY_BYTES	32
#define RING_CONTEXT_BYTES	64
#define RING_STATUS		FIELD(0x00, 31, 28)
#define RING_IGNORE_OVERRUN	FIELD(0x00, 17, 17)
#define RING_STATE		FIELD(0x00, 11, 8)
#define RING_START		0x04
#define RING_LOG_SIZE		FIELD(0x0c, 28, 24)
#define RING_PD			FIELD(0x18, 23, 0)
#define RING_KEY		0x1c
#define RING_CONSUMER		0x28
#define RING_PRODUCER		0x2c

enum ring_status {
	RING_GOOD		= 0x0,
	RING_OVERFLOWED		= 0x9,
	RING_WRITE_FAILED	= 0xa,
};

struct ring {
	u64 start;
	u32 key;
	u32 pd;
	u32 size;
	u32 producer;
	u32 consumer;	/* as last seen */
	enum ring_status status;
	bool ignore_overrun;
};

void ring_from_context(struct ring *ring, const void *context);
void ring_to_context(const struct ring *ring, void *context);
/* Reports a ring that cannot be written as @unusable, and a slot of software's as @owner. */
void ring_check(struct card *card, const struct ring *ring, u32 number, enum rule unusable,
		enum rule owner);
/* Writes @entry at the producer counter and advances that. False if the slot is out of reach. */
bool ring_push(struct card *card, struct ring *ring, const u8 *entry, u32 number, enum rule owner);

/* eq.c */
extern const u32 eqc_defined_bits[RING_CONTEXT_BYTES / 4];

#define EQ_INTR_MESSAGE	0x80

enum {
	EQ_ARMED	= 0x9,
	EQ_FIRED	= 0xa,
	EQ_ALWAYS_ARMED	= 0xb,
};

struct eq {
	struct ring ring;
	u8 number;
	u8 state;
	u8 intr;
	bool translated;
	bool owed;		/* an interrupt that is being held back */
	u32 storm_cqn;
	u64 storm_left;
};

void eq_push(struct card *card, struct eq *eq, const u8 *entry);
void eq_overflow(struct card *card, struct eq *eq);
void eq_storm(struct card *card, struct eq *eq, u32 cqn, u64 count);
void eq_arm(struct card *card, u64 mask);
void eq_set_consumer(struct card *card, unsigned int number, u32 counter);
void eq_clear_interrupt(struct card *card, u64 mask);
void eq_hold_events(struct card *card, bool held);
void eq_reset(struct card *card);
/* An event of any type, with zeros in all but its number. */
void event_forge(struct card *card, u8 type, u32 number);
void event_completion(struct card *card, u8 eqn, u32 cqn);
void event_device_fatal(struct card *card);
void event_cq_error(struct card *card, u32 cqn, u8 syndrome);
void event_command(struct card *card, const struct cmd *cmd, u8 status);
u8 eq_cmd_sw2hw(struct card *card, struct cmd *cmd);
u8 eq_cmd_hw2sw(struct card *card, struct cmd *cmd);
u8 eq_cmd_query(struct card *card, struct cmd *cmd);
u8 eq_cmd_map(struct card *card, struct cmd *cmd);

/* cq.c and arm.c */
extern const u32 cqc_defined_bits[RING_CONTEXT_BYTES / 4];

enum cq_state {
	CQ_NEVER_ARMED		= 0x0,
	CQ_ARMED_SOLICITED	= 0x6,
	CQ_ARMED		= 0x9,
	CQ_FIRED		= 0xa,
};

struct cq {
	struct card *card;
	struct ring ring;
	u32 cqn;
	u32 uar;
	u32 consumer_record;
	u32 arm_record;
	u32 holds;
	u8 eqn;
	u8 error_eqn;		/* these two are Tavor's, and reserved in the PRM */
	bool translated;

	enum cq_state state;
	bool has_fired;
	u8 armed_sn;
	u8 fired_sn;
	bool counting;		/* Arm-N: fires when the producer counter reaches @target */
	u32 target;
	u32 notified;		/* the producer counter at the last event */
	u32 solicited;		/* and after the last solicited entry */
	struct timer late_arm;
	u64 arms, events, resizes;
};

struct cq *cq_find(const struct card *card, u32 cqn);
bool cq_names_error_eq(const struct cq *cq);
/* Writes any 32 bytes as the next entry. False if the CQ has failed. */
bool cq_push(struct cq *cq, const u8 *entry, bool solicited);
void cq_fail(struct cq *cq, enum ring_status status);
/* Takes the consumer counter from its record, if that makes sense. Breaks no rule. */
void cq_peek_consumer(struct cq *cq);
void cq_advance(struct cq *cq, u32 delta);
void cq_reset(struct card *card);
u8 cq_cmd_sw2hw(struct card *card, struct cmd *cmd);
u8 cq_cmd_hw2sw(struct card *card, struct cmd *cmd);
u8 cq_cmd_query(struct card *card, struct cmd *cmd);
u8 cq_cmd_resize(struct card *card, struct cmd *cmd);
void arm_doorbell(struct card *card, u32 uar, u32 word0, u32 word1);
void arm_entry_written(struct cq *cq, bool solicited);

/* mgm.c */
u8 mgm_cmd_read(struct card *card, struct cmd *cmd);
u8 mgm_cmd_write(struct card *card, struct cmd *cmd);
u8 mgm_cmd_hash(struct card *card, struct cmd *cmd);

#endif
