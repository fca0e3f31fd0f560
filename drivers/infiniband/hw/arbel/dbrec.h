/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The doorbell records of the kernel's own queues. */
#ifndef ARBEL_DBREC_H
#define ARBEL_DBREC_H

#include <arbel/hw/doorbell.h>
#include <linux/idr.h>
#include <linux/mutex.h>

#include "buf.h"
#include "caps.h"

struct arbel_record {
	u32 index;
	struct arbel_dbrec *rec;
};

/* The records that grow from one end of the UAR's context. */
struct arbel_record_group {
	struct ida places;	/* counted from that end */
	u32 num_pages;
	struct arbel_buf page[ARBEL_RECORD_PAGES];
	u16 used[ARBEL_RECORD_PAGES];
};

struct arbel_records {
	struct mutex lock;	/* both groups */
	struct arbel_record_group low, high;
};

void arbel_records_init(struct arbel_hca *hca);
int arbel_record_alloc(struct arbel_hca *hca, struct arbel_record *record,
		       enum arbel_dbrec_type type);
void arbel_record_free(struct arbel_hca *hca, struct arbel_record *record);

/* arbel_record_free(), as an arbel_release_fn. */
static inline void arbel_record_release(struct arbel_hca *hca, void *record)
{
	arbel_record_free(hca, record);
}

#endif
