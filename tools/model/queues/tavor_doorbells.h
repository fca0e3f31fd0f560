/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The CQ and EQ doorbells of Tavor mode. */
#ifndef MODEL_QUEUES_TAVOR_DOORBELLS_H
#define MODEL_QUEUES_TAVOR_DOORBELLS_H

#include "util/base.h"

struct card;

void tavor_cq_doorbell(struct card *card, u32 uar, u32 word0, u32 word1);
void tavor_eq_doorbell(struct card *card, u32 uar, u32 word0, u32 word1);

#endif
