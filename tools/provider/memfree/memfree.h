/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the mem-free family offer each other. */
#ifndef ARBEL_MEMFREE_H
#define ARBEL_MEMFREE_H

#include "provider.h"

/* dbrec.c */
extern const struct arbel_record_ops arbel_memfree_records;

#endif
