/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Arming a CQ. */
#ifndef MODEL_QUEUES_ARM_H
#define MODEL_QUEUES_ARM_H

#include "util/base.h"

struct card;
struct cq;

void arm_doorbell(struct card *card, u32 uar, u32 word0, u32 word1);
void arm_entry_written(struct cq *cq, bool solicited);

#endif
