/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What only the WQEs of a mem-free card have. */
#ifndef ARBEL_HW_MEMFREE_WQE_H
#define ARBEL_HW_MEMFREE_WQE_H

#include <arbel/hw/wqe.h>

#define ARBEL_WQE_NEXT_ALWAYS1		ARBEL_FIELD(struct arbel_wqe, 0x04, 7, 7)

/* This key ends a receive's scatter list before the end of its WQE. */
#define ARBEL_KEY_END_OF_LIST	0x100

#endif
