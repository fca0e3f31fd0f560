/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Part of path_rig.c: the rig's state, and the path compiled for its memory. That is as awkward as
 * the path must bear: rings lie in small pages that are not adjacent, as in the kernel, and an
 * entry's body shows only after a barrier, as on a weak CPU.
 */
#define PAGE		128
#define STRIDE		64
#define SRQS		2

static void *paged_at(struct arbel_mem mem, u32 offset)
{
	return mem.start + offset + offset / PAGE * PAGE;
}

static u32 paged_span(u32 offset, u32 shift, u32 count)
{
	u32 most = (PAGE - offset % PAGE) >> shift;

	return count < most ? count : most;
}

static u64 watched_load(const __be32 *words);
static void watched_store(__be32 *word, u32 value);
static void watched_doorbell(struct arbel_uar *uar, u32 offset, u64 value);
static void show_bodies(void);

static u64 (*const real_load)(const __be32 *words) = arbel_dma_load64;
static void (*const real_store)(__be32 *word, u32 value) = arbel_dma_store32;

#define arbel_mem_at		paged_at
#define arbel_mem_span		paged_span
#define arbel_dma_load64	watched_load
#define arbel_dma_store32	watched_store
#define arbel_ring_doorbell	watched_doorbell
#undef arbel_dma_acquire
#define arbel_dma_acquire	show_bodies

#include <arbel/path/poll.h>

struct qp {
	struct arbel_queues queues;
	u64 wrid[2][RIG_DEPTH];
	struct arbel_mem mem;
};

struct srq {
	struct arbel_srq_ring ring;
	struct arbel_srq_slot slots[RIG_DEPTH];
	struct ref_queue list;
	u32 card_next;			/* the address that the card will fetch next */
};

/* An entry whose last two words are in memory, and whose others are on their way. */
struct unseen {
	__be32 *place;
	__be32 body[ADDRESS];
	bool noticed;
};

static struct rig {
	unsigned int options;
	struct arbel_poll_ops ops;
	struct arbel_cq_ring cq, other_cq;
	struct arbel_uar uar;
	struct arbel_cq_buf ring, next;	/* next has memory only during a resize */
	struct qp *qps[REF_QPS];
	struct srq srqs[SRQS];
	struct arbel_srq_ring *locked;
	u32 start, depth, strays_seen;
	u32 rung;			/* doorbells */
	u64 ids;

	struct reference ref;
	struct ref_queue lists[REF_QPS][2];

	const struct arbel_cq_buf *card_ring;
	u32 produced, consumed;
	unsigned short noise[3];
	struct unseen unseen[REF_MAX];
	u32 unseen_count;
	bool in_path;
} rig;

struct ibv_wc rig_wc[REF_MAX];
u32 rig_strays, rig_lookups;
void (*rig_meanwhile)(void);
