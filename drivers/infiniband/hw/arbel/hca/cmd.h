/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Firmware commands. They sleep, and never allocate. */
#ifndef ARBEL_HCA_CMD_H
#define ARBEL_HCA_CMD_H

#include <arbel/hw/cmd.h>
#include <linux/mutex.h>
#include <linux/semaphore.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "hca/buf.h"

#define ARBEL_CMD_SLOTS	8

/*
 * @in and @out are copied through mailboxes that live as long as the HCA does, so they may be
 * on the stack, and a command that ends late can harm nothing. With @out_size and no @out, the
 * output is dropped.
 */
struct arbel_cmd {
	enum arbel_command op;
	u8 op_mod;
	u32 in_mod;
	u64 in_imm;
	const void *in;
	size_t in_size;
	void *out;
	size_t out_size;
	unsigned int timeout_ms;	/* 0: the module's cmd_timeout */
	const char *if_no_event;	/* the cause to log, where it is not the firmware */
	u64 out_imm;
	u8 status;			/* enum arbel_status, once the firmware has answered */
};

#define ARBEL_IN(p)	.in = (p), .in_size = sizeof((p)[0])
#define ARBEL_OUT(p)	.out = (p), .out_size = sizeof((p)[0])

struct arbel_cmd_slot {
	struct arbel_cmd *waiting;	/* for the event that bears @token */
	u16 token;
};

struct arbel_commands {
	struct mutex hcr_lock;		/* the register; when polling, until the command ends */
	struct semaphore free_slots;
	spinlock_t lock;		/* each slot's @waiting; nests inside an EQ's lock */
	unsigned long busy;
	struct arbel_cmd_slot slot[ARBEL_CMD_SLOTS];
	wait_queue_head_t wait;
	struct arbel_buf mailboxes;	/* input and output, for each slot */
	bool use_events;		/* changes only while no command runs */
};

int arbel_cmd_init(struct arbel_hca *hca);
void arbel_cmd_cleanup(struct arbel_hca *hca);
void arbel_cmd_set_depth(struct arbel_hca *hca, u32 depth);
bool arbel_cmd_event(struct arbel_hca *hca, u16 token, u8 status, u64 out);

int arbel_cmd(struct arbel_hca *hca, struct arbel_cmd *cmd);
int arbel_cmd_release(struct arbel_hca *hca, struct arbel_cmd *cmd);

#endif
