/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the Tavor family offer each other. */
#ifndef ARBEL_TAVOR_H
#define ARBEL_TAVOR_H

#include "provider.h"

#define ARBEL_STATUS_BITS (8 * sizeof(((struct arbel_status_page *)0)->failed_cqs))

/* What a context has in Tavor mode. No other lock is taken inside the mutex. */
struct arbel_tavor {
	pthread_mutex_t mutex;		/* guards status_bits, and each PD's av_pages */
	u64 status_bits[ARBEL_STATUS_BITS / 64];	/* set for those that a CQ has */
};

/* These are all members of struct arbel_family. */

/* ah.c */
struct arbel_ah *arbel_tavor_alloc_ah(struct arbel_pd *pd, const struct arbel_av *av);
void arbel_tavor_free_ah(struct arbel_ah *ah);

/* records.c */
extern const struct arbel_record_ops arbel_tavor_records;

#endif
