/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The command register (HCR), and the commands in flight. */
#ifndef MODEL_FIRMWARE_HCR_H
#define MODEL_FIRMWARE_HCR_H

#include "core/caps.h"
#include "core/cmd.h"
#include "util/engine.h"

#define HCR_WORDS		7
#define CMD_KINDS		64
#define CMD_FAULTS		8

/* A command between its go bit and its result. */
struct cmd_slot {
	struct card *card;
	struct cmd cmd;
	enum { CMD_SLOT_FREE, CMD_SLOT_WAITING, CMD_SLOT_DONE } phase;
	u8 status;
	u8 false_status;	/* reported in place of a success */
	u64 report_delay;
	u32 cqes_to_wait;	/* RESIZE_CQ: entries that its CQ gets before it runs */
	struct timer timer;
};

/* In a fault, these stand for several opcodes. */
#define CMD_ANY			0
#define CMD_ANY_TEARDOWN	0x1000

struct cmd_fault {
	enum {
		CMD_FAULT_NONE,
		CMD_FAULT_FAIL,
		CMD_FAULT_MISREPORT,
		CMD_FAULT_HANG,
		CMD_FAULT_LATE,
		CMD_FAULT_SLOW,
	} how;
	u16 opcode;
	u32 countdown;		/* 0: every time */
	u32 value;		/* a status, or milliseconds */
};

struct commands {
	u32 hcr[HCR_WORDS];
	u32 doorbell[HCR_WORDS];
	bool go_stuck;
	struct cmd_slot slots[1 << LOG_MAX_COMMANDS];
	struct cmd_slot *resize;	/* the one with cqes_to_wait */
	struct cmd_fault faults[CMD_FAULTS];
	u64 total, failed, faulted, by_doorbell, counter_reads;
	u64 by_kind[CMD_KINDS];
};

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

#endif
