// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The QPs of one CQ whose send queue was full, by number and by how long they have waited. */
#include <errno.h>
#include <stdlib.h>

#include "internal.h"

static struct blocked_bucket *bucket_of(const struct blocked_set *set, uint32_t qp_num)
{
	return &set->buckets[qp_num % set->size];
}

/* Makes room for @qps members, so that adding one never allocates. */
int blocked_reserve(struct blocked_set *set, unsigned int qps)
{
	struct blocked_bucket *buckets;
	struct blocked_qp *qp;

	if (qps <= set->size)
		return 0;
	/* An odd size, because some devices number their QPs in steps of a power of two. */
	buckets = calloc(2 * qps + 1, sizeof(*buckets));
	if (!buckets)
		return ENOMEM;
	free(set->buckets);
	set->buckets = buckets;
	set->size = 2 * qps + 1;
	for (qp = blocked_oldest(set); qp; qp = TAILQ_NEXT(qp, by_age))
		LIST_INSERT_HEAD(bucket_of(set, qp->qp_num), qp, by_number);
	return 0;
}

void blocked_add(struct blocked_set *set, struct blocked_qp *qp)
{
	if (qp->listed)
		return;
	qp->listed = true;
	TAILQ_INSERT_TAIL(&set->by_age, qp, by_age);
	LIST_INSERT_HEAD(bucket_of(set, qp->qp_num), qp, by_number);
}

void blocked_remove(struct blocked_set *set, struct blocked_qp *qp)
{
	if (!qp->listed)
		return;
	qp->listed = false;
	TAILQ_REMOVE(&set->by_age, qp, by_age);
	LIST_REMOVE(qp, by_number);
}

struct blocked_qp *blocked_find(const struct blocked_set *set, uint32_t qp_num)
{
	struct blocked_qp *qp = set->size ? LIST_FIRST(bucket_of(set, qp_num)) : NULL;

	while (qp && qp->qp_num != qp_num)
		qp = LIST_NEXT(qp, by_number);
	return qp;
}
