// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tavor mode has no doorbell records, and ib_mthca ignores their fields in its ABI. ib_arbel reads
 * two of a CQ's: where its consumer counter is, for moderation, and its bit in the status page.
 */
#include <ccan/array_size.h>

#include "tavor.h"

static int open_records(struct arbel_context *context, u32 uarc_size)
{
	context->tavor = calloc(1, sizeof(*context->tavor));
	return context->tavor ? pthread_mutex_init(&context->tavor->mutex, NULL) : ENOMEM;
}

static void close_records(struct arbel_context *context)
{
	free(context->tavor);
}

/* If all are taken, this gives one past the page. That CQ's failure then shows only as an event. */
static u32 take_status_bit(struct arbel_tavor *tavor)
{
	for (u32 i = 0; i < ARRAY_SIZE(tavor->status_bits); i++) {
		u64 vacant = ~tavor->status_bits[i];

		if (vacant) {
			tavor->status_bits[i] |= vacant & -vacant;
			return 64 * i + __builtin_ctzll(vacant);
		}
	}
	return ARBEL_STATUS_BITS;
}

static int get_records(struct arbel_context *context, enum arbel_queue_kind kind,
		       struct arbel_user_record *records)
{
	if (kind != ARBEL_QUEUE_CQ)
		return 0;
	records[0].page = &container_of(records, struct arbel_cq, records[0])->ring.consumed;
	pthread_mutex_lock(&context->tavor->mutex);
	records[1].index = take_status_bit(context->tavor);
	pthread_mutex_unlock(&context->tavor->mutex);
	return 0;
}

static void put_records(struct arbel_context *context, enum arbel_queue_kind kind,
			struct arbel_user_record *records)
{
	if (kind != ARBEL_QUEUE_CQ || records[1].index == ARBEL_STATUS_BITS)
		return;
	pthread_mutex_lock(&context->tavor->mutex);
	context->tavor->status_bits[records[1].index / 64] &= ~(1ULL << records[1].index % 64);
	pthread_mutex_unlock(&context->tavor->mutex);
}

const struct arbel_record_ops arbel_tavor_records = {
	.open = open_records, .close = close_records, .get = get_records, .put = put_records,
};
