// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The rig's calls of the path, each compared with the reference. Its other parts are included,
 * because the path is inline code that must be compiled with their hooks.
 */
#include "path_rig.h"

/* Each needs those before it. */
#include "rig_state.h"
#include "rig_card.h"
#include "rig_objects.h"

static struct ibv_send_wr *chain_sends(struct ibv_send_wr *wrs, struct ibv_sge *sges, u32 count)
{
	for (u32 i = 0; i < count; i++)
		wrs[i] = (struct ibv_send_wr){
			.wr_id = sges[i].addr, .next = i + 1 < count ? &wrs[i + 1] : NULL,
			.sg_list = &sges[i], .num_sge = 1, .opcode = IBV_WR_SEND,
			.send_flags = sges[i].addr % 7 ? 0 : IBV_SEND_FENCE,
		};
	return count ? wrs : NULL;
}

static int build_sends(struct arbel_sq_batch *batch, struct arbel_wq *sq,
		       const struct ibv_send_wr *wr)
{
	int err = 0;

	for (arbel_sq_begin(batch, sq); wr && !err; wr = wr->next)
		err = arbel_sq_build(batch, wr, ARBEL_SERVICE_RC, NULL);
	return err;
}

static int post_sends(struct arbel_wq *sq, struct ibv_sge *sges, u32 count)
{
	struct ibv_send_wr wrs[REF_MAX];
	const struct ibv_send_wr *wr = chain_sends(wrs, sges, count);
	struct arbel_sq_batch batch;
	int err;

	if (wr && rig.options & RIG_SHORT_CUTS) {
		if (arbel_wr_is_single(wr) &&
		    arbel_sq_post_single(sq, &rig.uar, wr, ARBEL_SERVICE_RC))
			return 0;
		wr = arbel_sq_hold_run(sq, wr, ARBEL_SERVICE_RC);
	}
	err = build_sends(&batch, sq, wr);
	arbel_sq_ring(&batch, &rig.uar);
	return err;
}

static int post_receives(struct arbel_wq *rq, struct ibv_sge *sges, u32 count)
{
	struct ibv_recv_wr wrs[REF_MAX];
	const struct ibv_recv_wr *bad;

	for (u32 i = 0; i < count; i++)
		wrs[i] = (struct ibv_recv_wr){ sges[i].addr, i + 1 < count ? &wrs[i + 1] : NULL,
					       &sges[i], 1 };
	if (rq->srq)
		return arbel_srq_post(rq->srq, count ? wrs : NULL, &bad);
	if (count == 1 && rig.options & RIG_SHORT_CUTS && arbel_rq_post_single(rq, wrs))
		return 0;
	return arbel_rq_post(rq, count ? wrs : NULL, &bad);
}

static int post(u32 qp, enum side side, struct ibv_sge *sges, u32 count)
{
	return (side == SEND ? post_sends : post_receives)(&rig.qps[qp]->queues.wq[side], sges,
							   count);
}

static void name_requests(struct ibv_sge *sges, u32 count)
{
	for (u32 i = 0; i < count; i++)
		sges[i] = (struct ibv_sge){ .addr = rig.ids + 1 + i, .length = 1 };
}

u32 rig_post(u32 qp, enum side side, u32 count)
{
	struct ref_queue *list = list_of(qp, side);
	u32 room = list->slots - list->shared - list->count, fit = count < room ? count : room;
	struct ibv_sge sges[REF_MAX];
	u64 ids = rig.ids;

	name_requests(sges, count);
	assert_int_equal(post_and_fetch(qp, side, sges, count), fit < count ? -ENOMEM : 0);
	assert_int_equal(rig.ids - ids, fit);
	check();
	return fit;
}

void rig_abort(u32 qp, u32 count)
{
	struct ibv_send_wr wrs[REF_MAX];
	struct ibv_sge sges[REF_MAX];
	struct arbel_sq_batch batch;

	name_requests(sges, count);
	rig.rung = 0;
	build_sends(&batch, &rig.qps[qp]->queues.sq, chain_sends(wrs, sges, count));
	assert_int_equal(rig.rung, 0);
	check();
}

static int poll_by_short_cuts(int budget, struct ibv_wc *wc)
{
	struct arbel_cqe *cqe = arbel_cq_next(&rig.cq);
	int done = 0;

	if (arbel_cq_poll_one(&rig.cq, budget, wc, &rig.ops))
		return 1;
	if (arbel_run_expects(&rig.cq.run, cqe, arbel_cqe_footer(cqe)) &&
	    arbel_cq_poll_run(&rig.cq, cqe, budget, wc, &done, &rig.ops))
		return done;
	return arbel_cq_poll_on(&rig.cq, done, budget, wc, &rig.ops);
}

static int poll_path(int budget)
{
	/* Of just the size asked for, so that a sanitizer sees a write past it. */
	size_t bytes = (budget > 0 ? budget : 0) * sizeof(rig_wc[0]);
	struct ibv_wc *wc = memset(malloc(bytes + !bytes), 0xee, bytes);
	int result;

	rig.in_path = true;
	if (rig.options & RIG_SHORT_CUTS)
		result = poll_by_short_cuts(budget, wc);
	else
		result = arbel_cq_poll(&rig.cq, budget, wc, &rig.ops);
	rig.in_path = false;
	memcpy(rig_wc, wc, bytes);
	free(wc);
	return result;
}

int rig_poll(int budget)
{
	u32 due = rig.ref.waiting, strays = 0, left, taken;
	bool strays_fail = rig.options & RIG_STRAYS_FAIL;
	int result, done = 0;

	rig.rung = 0;
	rig.strays_seen = 0;
	rig_lookups = 0;
	result = poll_path(budget);
	left = ready_in(&rig.ring) + ready_in(&rig.next);
	assert_true(left <= rig.ref.waiting && rig.rung <= rig_tavor);
	taken = rig.ref.waiting - left;
	/* An error entry may give completions and still stay. */
	while (rig.ref.waiting > left || done < result) {
		bool dropped = rig.options & RIG_DROP_NOPS && is_nop(rig.ref.entries[0].word[KIND]);
		struct ibv_wc want;

		assert_true(rig.ref.waiting && done < budget && !(strays && strays_fail));
		if (!ref_take(&rig.ref, &want)) {
			assert_true(!(done && strays_fail));
			strays++;
		} else if (!dropped) {
			ref_trim(&want);
			ref_trim(&rig_wc[done]);
			assert_int_equal(rig_wc[done].wr_id, want.wr_id);
			assert_memory_equal(&rig_wc[done], &want, sizeof(want));
			done++;
		}
	}
	assert_int_equal(result, strays && strays_fail ? -EIO : done);
	if (!strays_fail)
		assert_int_equal(rig.strays_seen, strays);
	/* It stops short only for a stray: to report it, or after a ring's worth. */
	if (done < budget && taken < due)
		assert_true(strays_fail ? strays || (done && ref_next_is_stray(&rig.ref)) :
					  strays > rig.ring.mask);
	rig_strays += strays;
	check();
	return result;
}

void rig_reset(u32 qp, bool destroy)
{
	struct arbel_queues *queues = &rig.qps[qp]->queues;
	const struct ref_qp was = rig.ref.qps[qp];

	/* The card has let go of the QP, and works on for the others. */
	memset(rig.ref.qps[qp].queue, 0, sizeof(was.queue));
	rig.in_path = true;
	arbel_cq_clean(&rig.cq, was.qpn, queues->rq.srq, &rig.ops);
	rig.in_path = false;
	rig.ref.qps[qp] = was;
	ref_clean(&rig.ref, &rig.ref.qps[qp]);

	if (destroy) {
		destroy_qp(qp);
		create_qp(qp);
	}
	for (enum side side = RECV; !destroy && side <= SEND; side++) {
		arbel_wq_reset(&queues->wq[side]);
		rig.lists[qp][side].count = 0;
		check_queue(qp, side, true);
	}
	check();
}

bool rig_resizing(void)
{
	return rig.next.mem.start;
}

void rig_resize_begin(u32 entries)
{
	arbel_cq_buf_init(&rig.next, zeroed(entries * 32), entries);
	arbel_cq_resize_begin(&rig.cq, &rig.next);
	check();
}

bool rig_resize_end(void)
{
	bool moved = rig.card_ring == &rig.next;

	/* A card that has refused must not get a turn in which to switch. */
	rig.in_path = moved;
	assert_int_equal(arbel_cq_resize_end(&rig.cq, moved), moved);
	rig.in_path = false;
	free(moved ? rig.ring.mem.start : rig.next.mem.start);
	if (moved)
		rig.ring = rig.next;
	rig.next.mem.start = NULL;
	rig.card_ring = &rig.ring;
	check();
	return moved;
}

bool rig_settled(void)
{
	for (u32 qp = 0; qp < QP_FOREIGN; qp++) {
		for (enum side side = RECV; side <= SEND; side++) {
			const struct ref_queue *list = rig.ref.qps[qp].queue[side];

			for (u32 i = 0; i < list->count; i++)
				if (list->requests[i].done)
					return false;
		}
	}
	return !rig.ref.waiting;
}
