/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a card that does only what is proven makes of EQs and CQs. */
#ifndef MODEL_QUEUES_UNPROVEN_QUEUES_H
#define MODEL_QUEUES_UNPROVEN_QUEUES_H

#include "util/base.h"

struct card;
struct cq;
struct eq;

u8 unproven_eq(struct card *card, struct eq *eq);
u8 unproven_cq(struct card *card, struct cq *cq);
/* Where an event goes that is meant for @eq. Either may be NULL. */
struct eq *unproven_event_target(struct card *card, struct eq *eq, u8 type);
void unproven_eq_gone(struct card *card, const struct eq *eq);
bool unproven_loses_cqe(const struct card *card, const struct cq *cq, u32 qpn);
void unproven_eq_reset(struct card *card);

#endif
