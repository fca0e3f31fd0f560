/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The state that the fake's node, kernel and card share. */
#ifndef FAKE_PRIVATE_H
#define FAKE_PRIVATE_H

#include <err.h>
#include <pthread.h>

#include "fake.h"

#define fake_require(condition, ...) \
	((condition) ? (void)0 : errx(1, "fake card: " __VA_ARGS__))

#define RECORD_PAGES		64
#define RECORDS_PER_PAGE	512
#define QP_TABLE_SIZE		65536

struct fake_file {
	unsigned int flags;
	bool unplugged;
	unsigned int live;
	uint32_t *uar;
	uint32_t *status;
	uint32_t *record_pages[RECORD_PAGES];
	uint64_t groups[2];	/* a bit for each page of the high group, and of the low */
};

enum fake_kind { KIND_FREE, KIND_PD, KIND_MR, KIND_MW, KIND_CQ, KIND_QP, KIND_SRQ };

struct fake_ring {
	uint8_t *memory;	/* the whole region */
	uint32_t base, size, stride;
	uint32_t *record;
	uint32_t taken;		/* WQEs read, or CQEs written */
	uint32_t next;		/* address of the next receive WQE */
};

/* Any uverbs object. A kind uses the members that apply to it. */
struct fake_object {
	enum fake_kind kind;
	struct fake_file *file;
	uint32_t number;
	uint32_t generation;
	uint64_t user_handle;
	uint8_t *memory;
	uint64_t length;
	struct fake_ring ring;	/* a CQ's entries; a QP's or SRQ's receives */
	struct fake_ring sends;
	struct fake_object *srq;
	enum ibv_qp_type qp_type;
	uint32_t *arm_record;
	bool ignore_overrun;
	uint16_t moderation_count, moderation_period;
	int channel;
	uint32_t events;
};

/* Guards all state of the fake. */
extern pthread_mutex_t fake_lock;

struct fake_file *fake_file(int fd);
struct fake_object *fake_object(uint32_t handle, enum fake_kind kind);
/* Runs what was written to a uverbs node. Returns an errno. */
int fake_command(struct fake_file *file, const void *request);
/* The card's share of RESIZE_CQ. Returns an errno. */
int fake_switch_ring(struct fake_object *cq, uint8_t *memory, uint32_t entries);

#endif
