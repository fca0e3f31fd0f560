/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The floor: verbs that only move the bytes that a provider must, by the same indirect call. */
#ifndef BENCH_FLOOR_H
#define BENCH_FLOOR_H

#include "fake.h"

extern struct ibv_cq floor_cq;
extern struct ibv_qp floor_qp;
extern struct ibv_srq floor_srq;

/* Makes @count CQEs ready, or with @withheld leaves that to the caller. See fake_withhold(). */
void floor_complete(int count, struct fake_withheld *withheld);

#endif
