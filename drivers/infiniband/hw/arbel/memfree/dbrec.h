/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The doorbell records of the kernel's own queues. */
#ifndef ARBEL_MEMFREE_DBREC_H
#define ARBEL_MEMFREE_DBREC_H

#include "memfree/memfree.h"

int arbel_records_init(struct arbel_hca *hca);
int arbel_record_alloc(struct arbel_hca *hca, struct arbel_record *record,
		       enum arbel_dbrec_type type);
void arbel_record_free(struct arbel_hca *hca, struct arbel_record *record);

#endif
