/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The doorbell records of the kernel's own queues. */
#ifndef ARBEL_DBREC_H
#define ARBEL_DBREC_H

#include <arbel/path/memfree/dbrec.h>
#include <linux/mutex.h>

#include "buf.h"
#include "caps.h"

struct arbel_records {
	struct mutex lock;	/* guards the rest */
	struct arbel_dbrec_table table;
	struct arbel_buf page[ARBEL_RECORD_PAGES];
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
