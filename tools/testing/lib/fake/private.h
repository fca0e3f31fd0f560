/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The state that the fake's node, kernel and card share. */
#ifndef FAKE_PRIVATE_H
#define FAKE_PRIVATE_H

#include <endian.h>
#include <err.h>
#include <pthread.h>

#include "fake.h"

#define fake_require(condition, ...) \
	((condition) ? (void)0 : errx(1, "fake card: " __VA_ARGS__))

#define RECORD_PAGES		64
#define RECORDS_PER_PAGE	512
#define QP_TABLE_SIZE		65536
#define MAX_FDS			1024

/* Offsets in the UAR */
#define SEND_DOORBELL		0x10
#define RECV_DOORBELL		0x18
#define CQ_DOORBELL		0x20

struct fake_file {
	const struct fake_family *family;
	unsigned int flags;
	bool unplugged;
	unsigned int live;
	uint32_t *uar;
	void *watched;		/* the provider's mapping of the UAR, if its stores fault */
	unsigned long doorbells;
	uint32_t *status;
	uint32_t *record_pages[RECORD_PAGES];
	uint64_t groups[2];	/* a bit for each page of the high group, and of the low */
};

enum fake_kind { KIND_FREE, KIND_PD, KIND_MR, KIND_MW, KIND_CQ, KIND_QP, KIND_SRQ };

/* What a link or a doorbell says of a WQE. */
struct fake_link {
	uint32_t address, bytes;
	uint8_t opcode;
	bool fence, doorbell;
};

struct fake_ring {
	uint8_t *memory;	/* the whole region */
	uint32_t base, size, stride;
	uint32_t *record;
	uint32_t taken;		/* WQEs read, or CQEs written */
	uint32_t next;		/* address of the next receive WQE */

	/* In Tavor mode the card counts for itself. */
	uint32_t rung;		/* WQEs that it has been told of */
	uint32_t retired;	/* WQEs completed, or CQEs given back */
	struct fake_link *links;	/* of the WQEs rung, by their count modulo capacity */
	uint32_t capacity;
};

/* Any uverbs object. A kind uses the members that apply to it. */
struct fake_object {
	enum fake_kind kind;
	struct fake_file *file;
	uint32_t number;
	uint32_t generation;
	uint64_t user_handle;
	uint8_t *memory;
	uint64_t length, iova;
	uint32_t pd;
	struct fake_ring ring;	/* a CQ's entries; a QP's or SRQ's receives */
	struct fake_ring sends;
	struct fake_object *srq;
	enum ibv_qp_type qp_type;
	uint32_t *arm_record;
	uint64_t last_arm;	/* in Tavor mode */
	bool ignore_overrun;
	uint16_t moderation_count, moderation_period;
	int channel;
	uint32_t events;
};

/* What differs between the two kinds of card. */
struct fake_family {
	uint16_t device;
	uint64_t firmware;
	uint32_t max_wr, max_sge, max_srq_sge, max_wqe;
	bool (*take_send)(struct fake_object *qp, struct fake_wqe *wqe);
	bool (*take_recv)(struct fake_object *queue, struct fake_wqe *wqe);
	unsigned int (*check_doorbell)(struct fake_object *qp);
	uint32_t (*consumed)(struct fake_object *cq);
	void (*read_arm)(struct fake_object *cq, struct fake_cq_state *state);
	void (*check_arm)(struct fake_object *cq);
};

extern const struct fake_family fake_memfree, fake_tavor;

static inline bool is_tavor(const struct fake_file *file)
{
	return file->flags & FAKE_TAVOR;
}

static inline uint32_t word(const void *base, unsigned int index)
{
	return be32toh(((const uint32_t *)base)[index]);
}

static inline uint64_t two_words(const void *base, unsigned int index)
{
	return (uint64_t)word(base, index) << 32 | word(base, index + 1);
}

/* One lock guards all state of the fake. Taking it lets the card act on the doorbells so far. */
void fake_enter(void);
void fake_leave(void);

struct fake_file *fake_file(int fd);
struct fake_object *fake_object(uint32_t handle, enum fake_kind kind);
/* The object with a queue's number, if there is one. */
struct fake_object *fake_numbered(uint32_t number);
struct fake_object *fake_region(const struct fake_file *file, uint32_t key);
/* Runs what was written to a uverbs node. Returns an errno. */
int fake_command(struct fake_file *file, const void *request);
/* The card's share of RESIZE_CQ. Returns an errno. */
int fake_switch_ring(struct fake_object *cq, uint8_t *memory, uint32_t entries);

/* These decode a WQE that a family has found. A receive's list stops at a pointer that @ends. */
void fake_read_send(const struct fake_object *qp, const struct fake_link *link,
		    const uint8_t *start, struct fake_wqe *wqe);
void fake_read_recv(const struct fake_link *link, const uint8_t *start, bool (*ends)(const void *),
		    struct fake_wqe *wqe);

void fake_tavor_doorbell(struct fake_file *file, uint32_t offset, uint64_t value);
void fake_tavor_retire(const struct fake_cqe *cqe);

/* Makes stores to @page fault, and logs them as doorbells of @file. A NULL @page ends that. */
void fake_watch(struct fake_file *file, void *page);
void fake_deliver_doorbells(void);

#endif
