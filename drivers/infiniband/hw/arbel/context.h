/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The card's numbered objects: a number, and the ICM that the object's context needs. */
#ifndef ARBEL_CONTEXT_H
#define ARBEL_CONTEXT_H

#include "hca.h"

int arbel_contexts_init(struct arbel_hca *hca);
void arbel_contexts_cleanup(struct arbel_hca *hca);

int arbel_context_back(struct arbel_hca *hca, enum arbel_kind kind, u32 number);
void arbel_context_unback(struct arbel_hca *hca, enum arbel_kind kind, u32 number);
int arbel_context_alloc(struct arbel_hca *hca, enum arbel_kind kind, u32 *number);
void arbel_context_free(struct arbel_hca *hca, enum arbel_kind kind, u32 number);
void arbel_context_leak(struct arbel_hca *hca, enum arbel_kind kind, u32 number);

static inline u32 arbel_context_index(const struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	return arbel_ids_index(&hca->ids[kind], number);
}

/* Whether arbel_context_leak() has been called for it, as when a QP that leaked still uses it. */
static inline bool arbel_context_leaks(struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	return xa_load(&hca->ids[kind].holds, arbel_context_index(hca, kind, number));
}

static inline u32 arbel_table_size(const struct arbel_hca *hca, enum arbel_kind kind)
{
	return hca->ids[kind].size;
}

static inline u32 arbel_table_room(const struct arbel_hca *hca, enum arbel_kind kind)
{
	return hca->ids[kind].size - hca->ids[kind].first;
}

/* The profile keeps this table below 4 GiB, since a QP context holds 32 bits of the address. */
static inline u32 arbel_rdb_address(const struct arbel_hca *hca, u32 qpn)
{
	const struct arbel_icm_table *rdb = &hca->icm.table[ARBEL_ICM_RDB];

	return rdb->base + arbel_context_index(hca, ARBEL_QP, qpn) * rdb->entry_size;
}

#endif
