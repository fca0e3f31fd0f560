/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The size of each of the card's tables, and its place in ICM. */
#ifndef ARBEL_MEMFREE_PROFILE_H
#define ARBEL_MEMFREE_PROFILE_H

#include <linux/types.h>

struct arbel_hca;
struct arbel_init;

int arbel_profile_plan(struct arbel_hca *hca, u64 ram_bytes, u64 uar_bytes);
void arbel_profile_describe(const struct arbel_hca *hca, struct arbel_init *init);

#endif
