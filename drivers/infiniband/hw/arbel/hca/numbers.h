/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The card's numbered objects: a number, and the memory that the object's context needs. */
#ifndef ARBEL_HCA_NUMBERS_H
#define ARBEL_HCA_NUMBERS_H

#include "hca/hca.h"

int arbel_numbers_init(struct arbel_hca *hca);
void arbel_numbers_cleanup(struct arbel_hca *hca);

int arbel_number_back(struct arbel_hca *hca, enum arbel_kind kind, u32 number);
void arbel_number_unback(struct arbel_hca *hca, enum arbel_kind kind, u32 number);
int arbel_number_alloc(struct arbel_hca *hca, enum arbel_kind kind, u32 *number);
void arbel_number_free(struct arbel_hca *hca, enum arbel_kind kind, u32 number);
void arbel_number_leak(struct arbel_hca *hca, enum arbel_kind kind, u32 number);

/* uar.c */
int arbel_kernel_uar_init(struct arbel_hca *hca);
void arbel_kernel_uar_cleanup(struct arbel_hca *hca);
phys_addr_t arbel_uar_address(const struct arbel_hca *hca, u32 uar);

static inline u32 arbel_number_index(const struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	return arbel_ids_index(&hca->ids[kind], number);
}

/* Whether arbel_number_leak() has been called for it, as when a QP that leaked still uses it. */
static inline bool arbel_number_leaks(struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	return xa_load(&hca->ids[kind].holds, arbel_number_index(hca, kind, number));
}

static inline u32 arbel_key_index(const struct arbel_hca *hca, u32 key)
{
	return arbel_number_index(hca, ARBEL_MPT, hca->family->hw_key(key));
}

static inline u32 arbel_table_size(const struct arbel_hca *hca, enum arbel_kind kind)
{
	return hca->ids[kind].size;
}

static inline u32 arbel_table_room(const struct arbel_hca *hca, enum arbel_kind kind)
{
	return hca->ids[kind].size - hca->ids[kind].first;
}

#endif
