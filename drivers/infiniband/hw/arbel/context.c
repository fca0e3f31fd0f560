// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The card's numbered objects: a number, and the ICM that the object's context needs. */
#include "context.h"

#define MAX_PDS		32768

/* The tables in which an object of each kind has an entry. They follow one another. */
static const struct {
	enum arbel_icm_kind first;
	u32 count;
} tables_of[ARBEL_NUM_KINDS] = {
	[ARBEL_QP] = { ARBEL_ICM_QPC, ARBEL_ICM_RDB - ARBEL_ICM_QPC + 1 },
	[ARBEL_CQ] = { ARBEL_ICM_CQC, 1 },
	[ARBEL_SRQ] = { ARBEL_ICM_SRQC, 1 },
	[ARBEL_MPT] = { ARBEL_ICM_MPT, 1 },
};

static void unback(struct arbel_hca *hca, enum arbel_kind kind, u32 number, u32 tables)
{
	while (tables--)
		arbel_icm_put(&hca->icm.table[tables_of[kind].first + tables],
			      arbel_context_index(hca, kind, number), 1);
}

/* Puts memory behind an object's context, whether or not anybody owns its number. */
int arbel_context_back(struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	for (u32 i = 0; i < tables_of[kind].count; i++) {
		int err = arbel_icm_get(&hca->icm.table[tables_of[kind].first + i],
					arbel_context_index(hca, kind, number), 1);

		if (err) {
			unback(hca, kind, number, i);
			return err;
		}
	}
	return 0;
}

void arbel_context_unback(struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	unback(hca, kind, number, tables_of[kind].count);
}

int arbel_context_alloc(struct arbel_hca *hca, enum arbel_kind kind, u32 *number)
{
	int err = arbel_ids_alloc(&hca->ids[kind], number);

	if (err)
		return err;
	err = arbel_context_back(hca, kind, *number);
	if (err)
		arbel_ids_free(&hca->ids[kind], *number);
	return err;
}

void arbel_context_free(struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	if (arbel_ids_drop_hold(&hca->ids[kind], number))
		return;
	arbel_context_unback(hca, kind, number);
	arbel_ids_free(&hca->ids[kind], number);
}

struct held_context {
	enum arbel_kind kind;
	u32 number;
};

static void release_held(struct arbel_hca *hca, void *data)
{
	struct held_context *held = data;

	arbel_context_free(hca, held->kind, held->number);
}

/* The number and its context outlive their arbel_context_free(), until the card is stopped. */
void arbel_context_leak(struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	struct held_context held = { kind, number };

	if (arbel_ids_hold(&hca->ids[kind], number))
		arbel_hca_stop(hca, ARBEL_NO_MEMORY_TO_LEAK);
	else
		arbel_leak(hca, ARBEL_NOWHERE, release_held, &held, sizeof(held));
}

/* With @bits of 0, a number is its index and no more. */
static void number_table(struct arbel_hca *hca, enum arbel_kind kind, unsigned int bits)
{
	const struct arbel_icm_table *table = &hca->icm.table[tables_of[kind].first];

	arbel_ids_init(&hca->ids[kind], table->reserved, table->entries,
		       bits ?: ilog2(table->entries));
}

static void forget_numbers(struct arbel_hca *hca)
{
	for (u32 kind = 0; kind < ARBEL_NUM_KINDS; kind++)
		arbel_ids_cleanup(&hca->ids[kind]);
}

int arbel_contexts_init(struct arbel_hca *hca)
{
	const struct arbel_lim *lim = &hca->fw.lim;
	u32 log_pds = clamp_t(u32, arbel_get(lim, ARBEL_LIM_LOG_PDS), 1, ilog2(MAX_PDS));
	u32 uars = hca->icm.table[ARBEL_ICM_UARC].entries;
	int err;

	/* 23 bits keep a QP from getting the multicast number, 0xffffff. */
	number_table(hca, ARBEL_QP, 23);
	number_table(hca, ARBEL_CQ, 24);
	number_table(hca, ARBEL_SRQ, 0);
	/* In Sinai's key mode bit 23 is spoken for, and mthca leaves those above it clear. */
	number_table(hca, ARBEL_MPT, hca->caps.sinai_keys ? 23 : 32);
	arbel_ids_init(&hca->ids[ARBEL_PD], arbel_get(lim, ARBEL_LIM_RSVD_PDS), 1U << log_pds,
		       log_pds);
	/* mthca also stays off the UAR after the reserved ones. */
	arbel_ids_init(&hca->ids[ARBEL_UAR], arbel_get(lim, ARBEL_LIM_RSVD_UARS) + 1, uars,
		       ilog2(uars));

	err = arbel_context_alloc(hca, ARBEL_PD, &hca->pdn);
	if (err)
		forget_numbers(hca);
	return err;
}

void arbel_contexts_cleanup(struct arbel_hca *hca)
{
	arbel_context_free(hca, ARBEL_PD, hca->pdn);
	forget_numbers(hca);
}
