/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What only the CQEs of Tavor mode have. */
#ifndef ARBEL_HW_TAVOR_CQE_H
#define ARBEL_HW_TAVOR_CQE_H

#include <arbel/hw/cqe.h>

/* An error entry also stands for the WQEs that follow, up to this many links with DBD. */
#define ARBEL_CQE_DOORBELLS		ARBEL_FIELD(struct arbel_cqe, 0x10, 15, 0)

#endif
