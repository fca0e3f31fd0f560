// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The card's numbered objects: a number, and the memory that the object's context needs. */
#include "hca/numbers.h"

#define MAX_PDS		32768

/* The tables in which an object of each kind has an entry. They follow one another. */
static const struct {
	enum arbel_table_kind first;
	u32 count;
} tables_of[ARBEL_NUM_KINDS] = {
	[ARBEL_QP] = { ARBEL_TABLE_QPC, ARBEL_TABLE_RDB - ARBEL_TABLE_QPC + 1 },
	[ARBEL_CQ] = { ARBEL_TABLE_CQC, 1 },
	[ARBEL_SRQ] = { ARBEL_TABLE_SRQC, 1 },
	[ARBEL_MPT] = { ARBEL_TABLE_MPT, 1 },
};

static void unback(struct arbel_hca *hca, enum arbel_kind kind, u32 number, u32 tables)
{
	while (tables--)
		hca->family->put_entries(hca, tables_of[kind].first + tables,
					 arbel_number_index(hca, kind, number), 1);
}

/* Puts memory behind an object's context, whether or not anybody owns its number. */
int arbel_number_back(struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	for (u32 i = 0; i < tables_of[kind].count; i++) {
		int err = hca->family->get_entries(hca, tables_of[kind].first + i,
						   arbel_number_index(hca, kind, number), 1);

		if (err) {
			unback(hca, kind, number, i);
			return err;
		}
	}
	return 0;
}

void arbel_number_unback(struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	unback(hca, kind, number, tables_of[kind].count);
}

int arbel_number_alloc(struct arbel_hca *hca, enum arbel_kind kind, u32 *number)
{
	int err = arbel_ids_alloc(&hca->ids[kind], number);

	if (err)
		return err;
	err = arbel_number_back(hca, kind, *number);
	if (err)
		arbel_ids_free(&hca->ids[kind], *number);
	return err;
}

void arbel_number_free(struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	if (arbel_ids_drop_hold(&hca->ids[kind], number))
		return;
	arbel_number_unback(hca, kind, number);
	arbel_ids_free(&hca->ids[kind], number);
}

struct held_number {
	enum arbel_kind kind;
	u32 number;
};

static void release_held(struct arbel_hca *hca, void *data)
{
	struct held_number *held = data;

	arbel_number_free(hca, held->kind, held->number);
}

/* The number and its context outlive their arbel_number_free(), until the card is stopped. */
void arbel_number_leak(struct arbel_hca *hca, enum arbel_kind kind, u32 number)
{
	struct held_number held = { kind, number };

	if (arbel_ids_hold(&hca->ids[kind], number))
		arbel_hca_stop(hca, ARBEL_NO_MEMORY_TO_LEAK);
	else
		arbel_leak(hca, ARBEL_NOWHERE, release_held, &held, sizeof(held));
}

/* With @bits of 0, a number is its index and no more. */
static void number_table(struct arbel_hca *hca, enum arbel_kind kind, unsigned int bits)
{
	const struct arbel_table *table = &hca->tables[tables_of[kind].first];

	arbel_ids_init(&hca->ids[kind], table->reserved, table->entries,
		       bits ?: ilog2(table->entries));
}

int arbel_numbers_init(struct arbel_hca *hca)
{
	const struct arbel_lim *lim = &hca->fw.lim;
	u32 log_pds = clamp_t(u32, arbel_get(lim, ARBEL_LIM_LOG_PDS), 1, ilog2(MAX_PDS));
	u32 uars = hca->tables[ARBEL_TABLE_SCRATCH].entries;

	/* 23 bits keep a QP from getting the multicast number, 0xffffff. */
	number_table(hca, ARBEL_QP, 23);
	number_table(hca, ARBEL_CQ, 24);
	number_table(hca, ARBEL_SRQ, hca->caps.flags & ARBEL_CAP_SRQ ? 0 : 1);
	number_table(hca, ARBEL_MPT, hca->caps.key_bits);
	arbel_ids_init(&hca->ids[ARBEL_PD], arbel_get(lim, ARBEL_LIM_RSVD_PDS), 1U << log_pds,
		       log_pds);
	/* mthca also stays off the UAR after the reserved ones. */
	arbel_ids_init(&hca->ids[ARBEL_UAR], arbel_get(lim, ARBEL_LIM_RSVD_UARS) + 1, uars,
		       ilog2(uars));

	/* A failure leaves every set empty, and so with nothing to free. */
	return arbel_number_alloc(hca, ARBEL_PD, &hca->pdn);
}

void arbel_numbers_cleanup(struct arbel_hca *hca)
{
	arbel_number_free(hca, ARBEL_PD, hca->pdn);
	for (u32 kind = 0; kind < ARBEL_NUM_KINDS; kind++)
		arbel_ids_cleanup(&hca->ids[kind]);
}
