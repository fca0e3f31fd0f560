/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Arming a CQ. */
#ifndef MODEL_QUEUES_ARM_H
#define MODEL_QUEUES_ARM_H

#include "util/base.h"

struct arm;
struct card;
struct cq;

/* The CQ doorbell of a mem-free card. */
void arm_doorbell(struct card *card, u32 uar, u32 word0, u32 word1);
/* Arms a CQ, which may fire at once. */
void arm_cq(struct cq *cq, const struct arm *arm);
void arm_entry_written(struct cq *cq, bool solicited);

#endif
