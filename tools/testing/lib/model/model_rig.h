/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Hosts for driving the model without QEMU: flat memory, and as much of a driver as tests need.
 * The engine has no thread, so time passes only in engine_advance(). A step that cannot fail in a
 * working model aborts if it does.
 */
#ifndef RIG_H
#define RIG_H

#include "core/caps.h"
#include "core/cmd.h"
#include "memory/dbrec.h"
#include "memory/mem.h"

#define HOST_MEMORY	(32 << 20)
#define HOST_BUS_BASE	0x140000000ULL
#define HOST_PAGE	4096
#define HOST_PD		7
#define HOST_UAR	2
#define HOST_FIRST_CQN	128
#define HOST_FIRST_SRQN	64
#define HOST_FIRST_QPN	1024	/* the tables hold 2048 QPs, 256 CQs, 128 SRQs and 256 MPTs */
#define HOST_ALL_RIGHTS	(MEM_LOCAL_READ | MEM_LOCAL_WRITE | MEM_REMOTE_READ | MEM_REMOTE_WRITE | \
			 MEM_ATOMIC | MEM_BIND)

/* ICM addresses. All below HOST_ICM_UARS is backed, and the first page of HOST_UAR's context. */
#define HOST_ICM_QPS	0x00000
#define HOST_ICM_MTTS	0x80000
#define HOST_ICM_EQPS	0x90000
#define HOST_ICM_RDBS	0xa0000
#define HOST_ICM_CQS	0xf0000
#define HOST_ICM_MPTS	0xf4000
#define HOST_ICM_MGMS	0xf8000
#define HOST_ICM_SRQS	0xfc000
#define HOST_ICM_EQS	0xfd000
#define HOST_ICM_UARS	0x100000
#define HOST_ICM_RECORDS (HOST_ICM_UARS + HOST_UAR * 2 * HOST_PAGE)
#define HOST_ICM_BYTES	0x108000

/* A CQ or an EQ. */
struct host_ring {
	u32 number;
	u32 size;
	u32 consumer;
	u8 *entries;
	u32 consumer_record, arm_record;
};

struct host {
	struct engine *engine;
	struct card *card;
	u8 *memory;
	size_t used;
	bool master;
	bool tavor;			/* the card is in Tavor mode */
	u64 ddr;			/* there, the address to which HOST_ICM_* are added */
	const void *unmapped;		/* a page that the card cannot reach */
	unsigned int interrupts[CARD_MSIX_VECTORS];
	bool intx;

	u8 *inbox, *outbox;		/* a page each */
	u64 result;			/* the last command's immediate output */
	char reply[4096];		/* to the last control command */
	u8 *firmware, *icm, *records;
	u32 next_record, next_cqn, next_mpt, next_mtt;
	u32 key;			/* all memory by bus address, all rights, HOST_PD */
	struct host_ring async;		/* EQ 1, on vector 0: all but completions */
	struct host_ring completions;	/* EQ 2, on vector 1 */
};

struct rig {
	struct engine *engine;
	struct host hosts[2];
};

/* Two cards out of reset, their first ports cabled. They start without noise. */
struct rig *rig_create(const char *chip);
/* The same after host_open(), with active first ports whose LIDs are 1 and 2. */
struct rig *rig_open(const char *chip);
/* Returns the number of violations that were not declared. */
u64 rig_destroy(struct rig *rig);

/* Zeroed and aligned to its size rounded up to a power of two. It lasts as long as the rig. */
void *host_alloc(struct host *host, size_t bytes);
u64 host_address(const struct host *host, const void *memory);

u32 host_read(struct host *host, unsigned int bar, u32 offset);
void host_write(struct host *host, unsigned int bar, u32 offset, u32 value);
/* Rings the doorbell at @offset of HOST_UAR. Follow it with engine_run() to have work done. */
void host_doorbell(struct host *host, u32 offset, u32 word0, u32 word1);

#define HOST_BUSY	0x100
/* Writes the command register. */
void host_post(struct host *host, const struct cmd *cmd);
/* The status of the last polled command, or HOST_BUSY. */
unsigned int host_status(struct host *host);
/* A polled command with the inbox, which it then zeroes, and the outbox. Returns host_status(). */
unsigned int host_command(struct host *host, u16 opcode, u8 op, u32 mod);
/* The same with an immediate input. */
unsigned int host_command_with(struct host *host, u16 opcode, u8 op, u32 mod, u64 in);
/* A control command without the card's number, as "set windows off". */
bool host_control(struct host *host, const char *fmt, ...) __printf(2, 3);
/* The number after "@key=" in the reply to a control command. */
u64 host_figure(struct host *host, const char *command, const char *key);

/* The steps of host_open(). The second fills the inbox for INIT_HCA. */
void host_boot(struct host *host);
void host_describe_tables(struct host *host);
void host_open(struct host *host);
void host_activate(struct host *host, unsigned int port, u16 lid);
unsigned int host_map(struct host *host, u16 opcode, u64 icm, const void *memory, u32 log_pages);

/* Returns the index of a new, labelled doorbell record of HOST_UAR. */
u32 host_record(struct host *host, enum dbrec_type type, u32 number);
void host_set_record(struct host *host, u32 index, u32 counter);

/* Fills the inbox with a region, and writes its translations. Returns its verbs key. */
u32 host_describe_region(struct host *host, const void *memory, u64 start, u64 len, u32 pd,
			 unsigned int rights);
/* Registers @len bytes at @memory, to be known as @start, which has the same offset in a page. */
u32 host_region(struct host *host, const void *memory, u64 start, u64 len, u32 pd,
		unsigned int rights);
/* An unbound window. */
u32 host_window(struct host *host, u32 pd);
u32 host_mpt_index(const struct host *host, u32 key);

/* Allocates a ring, and puts its address, size and key in the inbox. */
void host_describe_ring(struct host *host, struct host_ring *ring, unsigned int log_size);
/* Each describe call fills the inbox for SW2HW; each create call also sends it. */
void host_describe_eq(struct host *host, struct host_ring *eq, u32 eqn, unsigned int log_size,
		      u8 intr);
void host_create_eq(struct host *host, struct host_ring *eq, u32 eqn, unsigned int log_size,
		    u8 intr);
void host_describe_cq(struct host *host, struct host_ring *cq, unsigned int log_size);
void host_create_cq(struct host *host, struct host_ring *cq, unsigned int log_size);
/* These two ring the doorbells of Tavor mode. */
void host_ring_cq(struct host *host, const struct host_ring *cq, u32 command, u32 parameter);
void host_ring_eq(struct host *host, const struct host_ring *eq, u32 command, u32 parameter);
void host_arm_cq(struct host *host, const struct host_ring *cq, u32 command, u32 sn, u32 counter);
void host_arm_eq(struct host *host, const struct host_ring *eq);

/* Each takes one 32-byte entry, if there is one. The last two also publish the counter. */
bool host_take(struct host_ring *ring, u8 *entry);
bool host_poll_cq(struct host *host, struct host_ring *cq, u8 *entry);
bool host_poll_eq(struct host *host, struct host_ring *eq, u8 *entry);

#endif
