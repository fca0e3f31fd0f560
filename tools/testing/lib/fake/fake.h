/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A kernel driver and a card, faked inside the calling process, so that an unmodified provider
 * runs natively. No data moves: the caller takes the WQEs that a provider posts and writes the
 * CQEs that it polls. The layouts are the fake's own, and Debian's libmthca keeps them honest.
 *
 * Every call is thread-safe. A provider that breaks a rule of the hardware ends the program.
 */
#ifndef FAKE_H
#define FAKE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <infiniband/verbs.h>

#define FAKE_MAX_SGE	27
#define FAKE_MAX_WQE	496
#define FAKE_MAX_WR	16384
#define FAKE_GIDS	32
#define FAKE_PORT_RATE	8	/* in units of 2.5 Gb/s */

#define FAKE_TAVOR_MAX_SGE	59
#define FAKE_TAVOR_MAX_SRQ_SGE	31
#define FAKE_TAVOR_MAX_WQE	1008
#define FAKE_TAVOR_MAX_WR	65535

enum fake_flags {
	FAKE_STOCK_PROVIDER	= 1 << 0,	/* libmthca, not libarbel */
	FAKE_STOCK_KERNEL	= 1 << 1,	/* only what ib_mthca offers */
	FAKE_TAVOR		= 1 << 2,	/* a card in Tavor mode, not a mem-free one */
	/*
	 * For timing. In Tavor mode each doorbell costs a signal, by which the card sees it. With
	 * this flag it costs one store, and the card goes by links and owner bits alone. The depths
	 * of QPs must then be powers of two.
	 */
	FAKE_UNWATCHED		= 1 << 3,
};

/* Send opcodes, then the wire opcodes that receive CQEs carry. */
enum fake_opcode {
	FAKE_NOP		= 0x00,
	FAKE_WRITE		= 0x08,
	FAKE_WRITE_IMM		= 0x09,
	FAKE_SEND		= 0x0a,
	FAKE_SEND_IMM		= 0x0b,
	FAKE_READ		= 0x10,
	FAKE_COMPARE_SWAP	= 0x11,
	FAKE_FETCH_ADD		= 0x12,
	FAKE_BIND		= 0x18,

	FAKE_GOT_SEND		= 0x04,
	FAKE_GOT_SEND_IMM	= 0x05,
	FAKE_GOT_WRITE_IMM	= 0x0b,
	FAKE_GOT_DATAGRAM	= 0x64,
	FAKE_GOT_DATAGRAM_IMM	= 0x65,
};

/* A WQE as the card reads it. Members that its opcode does not have are zero. */
struct fake_wqe {
	uint32_t address;
	uint8_t opcode;
	bool signaled, solicited, fence, checksum, has_inline;
	uint32_t imm;
	uint64_t remote_addr;		/* of a bind: the window's start */
	uint32_t rkey;			/* of a bind: the new key */
	uint64_t swap_add, compare;
	uint32_t av[8];
	uint32_t dest_qpn, qkey;
	uint32_t bind_rights, bind_lkey;
	uint64_t bind_length;
	int num_sge;
	uint32_t inline_length;
	struct ibv_sge sge[FAKE_TAVOR_MAX_WQE / 16];
	uint8_t inline_data[FAKE_TAVOR_MAX_WQE];
};

/* As on real cards, the entry also gets a WQE size, and noise in each bit that is not defined. */
struct fake_cqe {
	uint32_t qpn;
	uint32_t address;		/* of the WQE */
	bool send;
	uint8_t opcode;
	uint8_t syndrome, vendor_code;	/* a syndrome makes it an error entry */
	uint16_t doorbells;		/* how many more an error entry covers, in Tavor mode */
	uint32_t byte_count, imm;
	uint32_t src_qp;
	uint16_t slid, checksum;
	uint8_t sl, path_bits;
	bool grh, ip_ok;
};

/* What the CQ's records and doorbells say. The arm's command is in its family's code. */
struct fake_cq_state {
	uint32_t entries, produced, consumed;
	uint32_t arm_command, arm_sequence, arm_counter;
	uint16_t moderation_count, moderation_period;
};

struct fake_withheld {
	uint32_t words[8];
	void *place;
};

/* Plugs in a new card and opens it. Ends the program unless the provider asked for holds it. */
struct ibv_context *fake_open(unsigned int flags);
/* Plugs in a card with these PCI IDs. Returns the provider's file name. Obeys ARBEL_PROVIDER. */
const char *fake_provider_for(uint16_t vendor, uint16_t device);

/* Sets what sysfs shows for a parameter of ib_arbel, once a card has been plugged in. */
void fake_set_parameter(const char *name, const char *value);

/* Objects that the kernel holds for @context. */
unsigned int fake_live_objects(struct ibv_context *context);
/* Commands that the kernel has been sent, by all contexts. */
unsigned long fake_commands(void);
/* After @skip more commands, one fails with @err. An @err of 0 calls that off. */
void fake_fail_command(unsigned int skip, int err);
/* Calls @hook inside RESIZE_CQ: before the card switches rings, and after. */
void fake_on_resize(void (*hook)(struct ibv_cq *cq, bool switched, void *arg), void *arg);
/* Shows another rate for both ports, on the status page alone. */
void fake_retrain(struct ibv_context *context, uint16_t rate);
/* Takes the card away: every command gives EIO, and the status page is blank. */
void fake_unplug(struct ibv_context *context);

/* The next WQE that the card has been told of, if there is one. */
bool fake_take_send(struct ibv_qp *qp, struct fake_wqe *wqe);
bool fake_take_recv(struct ibv_qp *qp, struct fake_wqe *wqe);
/* Checks that the last send doorbell on @qp's context is right. Returns its count of WQEs. */
unsigned int fake_check_doorbell(struct ibv_qp *qp);

/* Doorbells of all kinds that a card in Tavor mode has seen from @context. */
unsigned long fake_doorbells(struct ibv_context *context);
/*
 * In Tavor mode, fails the next WQE of a QP's own queue, and flushes the rest of its batch and up
 * to @doorbells more. Each receive counts as a doorbell. Fills in the one entry that stands for
 * them all, for the caller to give a syndrome and write. Returns how many WQEs that is.
 */
unsigned int fake_fail(struct ibv_qp *qp, bool send, unsigned int doorbells, struct fake_cqe *cqe);
/* Overwrites the link in one of a QP's WQEs, as a stray store of the program might. */
void fake_forge_link(struct ibv_qp *qp, uint32_t address, uint32_t first, uint32_t second);
/* Lets an unwatched card read the link to each queue's next WQE, which a full ring overwrites. */
void fake_read_links(struct ibv_qp *qp);

void fake_complete(struct ibv_cq *cq, const struct fake_cqe *cqe);
/* Sends a completion event to the CQ's channel. */
void fake_raise_event(struct ibv_cq *cq);
/* Checks that the last CQ doorbell on @cq's context armed @cq, as its record says if it has one. */
void fake_check_arm(struct ibv_cq *cq);
struct fake_cq_state fake_cq_state(struct ibv_cq *cq);
const void *fake_cq_record(struct ibv_cq *cq);
void *fake_cq_ring(struct ibv_cq *cq);
/* Takes back the CQEs not yet polled, and returns how many. The caller stores each at its place. */
int fake_withhold(struct ibv_cq *cq, struct fake_withheld *cqes);
/* Drops the entries not yet polled from the CPU's caches, as a write by DMA may. */
void fake_evict(struct ibv_cq *cq);

#endif
