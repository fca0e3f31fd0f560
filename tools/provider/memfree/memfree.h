/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the mem-free family offer each other. */
#ifndef ARBEL_MEMFREE_H
#define ARBEL_MEMFREE_H

#include "provider.h"

/* dbrec.c: members of struct arbel_family. */
int arbel_records_open(struct arbel_context *context, u32 uarc_size);
void arbel_records_close(struct arbel_context *context);
int arbel_records_get(struct arbel_context *context, enum arbel_queue_kind kind,
		      struct arbel_user_record *records);
void arbel_records_put(struct arbel_context *context, enum arbel_queue_kind kind,
		       struct arbel_user_record *records);

#endif
