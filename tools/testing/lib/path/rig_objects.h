/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Part of path_rig.c: makes the CQ, QPs and SRQs, as a driver would, and checks their state. */
static const struct arbel_wqe_limits limits = { RIG_DEPTH, 1, STRIDE };

static struct arbel_queues *find(struct arbel_cq_ring *cq, u32 qpn)
{
	rig_lookups++;
	return qpn % 8 < REF_QPS ? &rig.qps[qpn % 8]->queues : NULL;
}

static bool lock_srq(struct arbel_srq_ring *srq, bool wait)
{
	assert_true(srq && !rig.locked);
	/* Now and then another thread has it. */
	if (!wait && jrand48(rig.noise) % 4 == 0)
		return false;
	rig.locked = srq;
	return true;
}

static void unlock_srq(struct arbel_srq_ring *srq)
{
	assert_true(srq && rig.locked == srq);
	rig.locked = NULL;
}

static int stray(struct arbel_cq_ring *cq, const struct arbel_cqe *cqe)
{
	rig.strays_seen++;
	return rig.options & RIG_STRAYS_FAIL ? -EIO : 0;
}

static bool is_nop(u32 kind)
{
	return kind >> 23 == SENT(0) >> 23;
}

static bool unusual(struct arbel_cq_ring *cq, struct ibv_wc *wc, struct arbel_wq *wq, u32 slot,
		    const struct arbel_cqe *cqe)
{
	/* The slot is not yet retired. An SRQ's is not the queue's to tell. */
	if (wq->size) {
		assert_int_equal(wq->wrid[slot], wc->wr_id);
		assert_true((slot + wq->size - arbel_wq_oldest(wq)) % wq->size <
			    arbel_wq_outstanding(wq));
	}
	return !is_nop(word_at(cqe, KIND));
}

static void decode(struct ibv_wc *wc, const struct arbel_cqe *cqe,
		   const struct arbel_cqe_kind *kind, const struct arbel_wq *wq, bool brief)
{
	if (brief)
		arbel_decode_send(wc, cqe, kind, wq);
	else
		arbel_decode(wc, cqe, kind, wq);
}

static struct arbel_mem zeroed(u32 bytes)
{
	return (struct arbel_mem){ calloc(2, bytes) };
}

static void create_srq(struct srq *srq)
{
	u32 slots = rig.depth > 1 ? rig.depth : 2;
	struct arbel_wq_layout layout = {};

	assert_int_equal(arbel_srq_layout(&layout, slots - 1, 1, &limits), 0);
	open_srq(srq, &layout, zeroed(slots * STRIDE));
	srq->list = (struct ref_queue){ .slots = slots, .stride = STRIDE, .shared = true };
}

static void create_qp(u32 number)
{
	struct srq *srq = srq_of(number);
	struct ibv_qp_cap cap = { rig.depth, srq ? 0 : rig.depth, 1, 1, 0 };
	struct qp *qp = calloc(1, sizeof(*qp));
	struct arbel_qp_layout layout = {};

	assert_int_equal(arbel_qp_layout(&layout, ARBEL_SERVICE_RC, &cap, &limits), 0);
	qp->mem = zeroed(layout.bytes);
	rig.qps[number] = qp;
	rig.ref.qps[number].qpn = RIG_QPN(number);
	for (enum side side = RECV; side <= SEND; side++) {
		struct arbel_wq_setup setup = {
			.mem = qp->mem, .wrid = qp->wrid[side],
			.cq = number == QP_FOREIGN ? &rig.other_cq : &rig.cq,
			.qpn = RIG_QPN(number),
		};
		struct ref_queue *list = &rig.lists[number][side];
		struct arbel_wq *wq = &qp->queues.wq[side];

		open_wq(number, side, side == SEND ? &layout.sq : &layout.rq, &setup);
		wq->head = rig.start;
		wq->tail = rig.start;
		if (!wq->masked)
			wq->tail_slot = wq->size ? rig.start % wq->size : 0;
		wq->srq = srq && side == RECV ? &srq->ring : NULL;
		*list = (struct ref_queue){ .slots = rig.depth, .stride = STRIDE };
		if (number != QP_FOREIGN)
			rig.ref.qps[number].queue[side] = srq && side == RECV ? &srq->list : list;
	}
}

static void destroy_qp(u32 number)
{
	free(rig.qps[number]->mem.start);
	free(rig.qps[number]);
}

/* What holds between any two calls. */
static void check(void)
{
	struct unseen unseen[REF_MAX];
	u32 count = rig.unseen_count;

	assert_true(!rig.locked);
	assert_int_equal(card_waiting(), rig.ref.waiting);
	assert_int_equal(ready_in(&rig.ring) + ready_in(&rig.next), rig.ref.waiting);
	for (u32 qp = 0; qp < REF_QPS; qp++)
		for (enum side side = RECV; side <= SEND; side++) {
			assert_int_equal(arbel_wq_outstanding(&rig.qps[qp]->queues.wq[side]),
					 rig.lists[qp][side].count);
			check_queue(qp, side, false);
		}

	/* Counting must not do a later poll's barrier for it. */
	memcpy(unseen, rig.unseen, count * sizeof(unseen[0]));
	rig.unseen_count = 0;
	assert_int_equal(arbel_cq_count(&rig.cq, &(u32){ 0 }), rig.ref.waiting);
	assert_int_equal(arbel_cq_pending(&rig.cq), rig.ref.waiting > 0);
	memcpy(rig.unseen, unseen, count * sizeof(unseen[0]));
	rig.unseen_count = count;
}

void rig_open(u32 entries, u32 start, unsigned int options)
{
	memset(&rig, 0, sizeof(rig));
	rig.options = options;
	rig.ops = (struct arbel_poll_ops){
		.find = find, .lock_srq = lock_srq, .unlock_srq = unlock_srq, .stray = stray,
		.unusual = options & RIG_DROP_NOPS ? unusual : NULL,
		.decode = options & RIG_SHORT_CUTS ? decode : NULL,
		.receives_may_skip = options & RIG_RECEIVES_MAY_SKIP,
	};
	rig.ref.receives_may_skip = options & RIG_RECEIVES_MAY_SKIP;
	rig.ref.tavor = rig_tavor;
	rig.depth = RIG_DEPTH - (rig_tavor ? options / RIG_SHALLOWER(1) : 0);
	rig.start = start;
	rig.produced = start;
	rig.consumed = start;
	rig.card_ring = &rig.ring;
	rig_strays = 0;
	rig_meanwhile = NULL;

	arbel_cq_buf_init(&rig.ring, zeroed(entries * 32), entries);
	open_cq();
	assert_int_equal(rig.cq.ignores_overrun, !!(options & RIG_IGNORE_OVERRUN));
	rig.cq.consumed = start;
	for (u32 srq = 0; srq < SRQS; srq++)
		create_srq(&rig.srqs[srq]);
	for (u32 qp = 0; qp < REF_QPS; qp++)
		create_qp(qp);
}

void rig_close(void)
{
	check();
	for (u32 qp = 0; qp < REF_QPS; qp++)
		destroy_qp(qp);
	for (u32 srq = 0; srq < SRQS; srq++)
		free(rig.srqs[srq].ring.mem.start);
	free(rig.ring.mem.start);
	free(rig.next.mem.start);
}
