// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Rounds of traffic through public verbs. Planning, the card's work and checking are not timed. */
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "fake.h"
#include "floor.h"
#include "runtime/clock.h"
#include "threads.h"
#include "traffic.h"

#define MAX_QPS		1024
#define MAX_SIGNAL_EVERY 4
#define MAX_REQUESTS	(ROUND_COMPLETIONS * MAX_SIGNAL_EVERY)
#define MAX_SGES	4
#define MAX_BATCH	64
#define CQ_ENTRIES	511

#define require(condition) ((condition) ? (void)0 : errx(1, "wrong result: " #condition))

/* Each timed loop is a function of its own, which callgrind can be told to count. */
#define TIMED __attribute__((noinline, aligned(64)))

static const struct kind {
	enum ibv_wr_opcode posted;
	enum fake_opcode seen;
	enum ibv_wc_opcode polled;
	bool imm;
} kinds[] = {
	{ IBV_WR_RDMA_WRITE, FAKE_WRITE, IBV_WC_RDMA_WRITE },
	{ IBV_WR_SEND, FAKE_SEND, IBV_WC_SEND },
	{ IBV_WR_SEND_WITH_IMM, FAKE_SEND_IMM, IBV_WC_SEND, true },
	{ IBV_WR_RDMA_READ, FAKE_READ, IBV_WC_RDMA_READ },
	{ IBV_WR_ATOMIC_FETCH_AND_ADD, FAKE_FETCH_ADD, IBV_WC_FETCH_ADD },
	{ .seen = FAKE_GOT_SEND, .polled = IBV_WC_RECV },
	{ .seen = FAKE_GOT_SEND_IMM, .polled = IBV_WC_RECV, .imm = true },
};

/* One call that posts a chain. */
struct chain {
	struct ibv_qp *qp;
	struct ibv_send_wr *send;
	struct ibv_recv_wr *recv;
};

struct request {
	struct ibv_qp *qp;
	const struct kind *kind;
};

struct traffic {
	struct workload load;
	int batch, requests, chains;
	unsigned int seed;
	uint64_t first_id;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_cq_ex *cq_ex;
	struct ibv_srq *srq;
	struct ibv_ah *ah;
	struct ibv_qp *qps[MAX_QPS];
	struct request plan[MAX_REQUESTS];
	struct chain chain[MAX_REQUESTS];
	struct ibv_send_wr send[MAX_REQUESTS];
	struct ibv_recv_wr recv[MAX_REQUESTS];
	struct ibv_sge sge[MAX_REQUESTS * MAX_SGES];
	struct ibv_wc expected[ROUND_COMPLETIONS];
	struct ibv_wc polled[ROUND_COMPLETIONS + MAX_BATCH];
	struct ibv_wc rival_polled[ROUND_COMPLETIONS + MAX_BATCH];
	struct fake_withheld withheld[ROUND_COMPLETIONS];
	struct rival_poller rival;
	struct ibv_qp *rival_qp;
	uint8_t payload[2 * FAKE_MAX_WQE];
};

static struct ibv_qp *new_qp(struct traffic *t, struct ibv_cq *cq)
{
	uint32_t depth = t->load.qps == MAX_QPS ? 16 : t->requests;
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.srq = t->srq,
		.cap = { depth, depth, t->load.sges, t->load.sges, t->load.inline_bytes },
		.qp_type = t->load.datagram ? IBV_QPT_UD : IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD | (t->cq_ex ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = t->pd,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE,
	};
	struct ibv_qp *qp = ibv_create_qp_ex(t->pd->context, &attr);

	require(qp);
	/* The fake kernel allows this short cut. */
	require(!ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS }, IBV_QP_STATE));
	return qp;
}

/* Its QP shares the SRQ, and the CQ has had traffic from it. */
static void open_rival_cq(struct traffic *t)
{
	struct ibv_recv_wr wr = {}, *bad;
	struct fake_wqe wqe;

	t->rival.cq = ibv_create_cq(t->pd->context, CQ_ENTRIES, NULL, NULL, 0);
	require(t->rival.cq && t->srq);
	t->rival_qp = new_qp(t, t->rival.cq);
	for (int i = 0; i < 16; i++) {
		require(!ibv_post_srq_recv(t->srq, &wr, &bad) && fake_take_recv(t->rival_qp, &wqe));
		fake_complete(t->rival.cq, &(struct fake_cqe){
			.qpn = t->rival_qp->qp_num, .address = wqe.address, .opcode = FAKE_GOT_SEND,
		});
	}
	require(ibv_poll_cq(t->rival.cq, 16, t->rival_polled) == 16);
}

struct traffic *traffic_new(struct ibv_context *context, const struct workload *load, int batch)
{
	struct traffic *t = aligned_alloc(_Alignof(struct traffic), sizeof(*t));
	static unsigned int seeds;

	require(t);
	memset(t, 0, sizeof(*t));
	/* Given the same choices, the side that runs second would find its branches predicted. */
	t->seed = ++seeds;
	t->load = *load;
	t->load.qps = MAX(load->qps, 1);
	t->load.burst = MAX(load->burst, 1);
	t->load.sges = MAX(load->sges, 1);
	t->load.signal_every = MAX(load->signal_every, 1);
	t->batch = batch;
	t->requests = ROUND_COMPLETIONS * t->load.signal_every;
	for (size_t i = 0; i < sizeof(t->payload); i++)
		t->payload[i] = rand_r(&t->seed);

	if (!context) {
		t->cq = &floor_cq;
		t->srq = load->srq ? &floor_srq : NULL;
		t->qps[0] = &floor_qp;
		t->load.qps = 1;
		return t;
	}
	t->pd = ibv_alloc_pd(context);
	if (load->extended)
		t->cq_ex = ibv_create_cq_ex(context, &(struct ibv_cq_init_attr_ex){
			.cqe = CQ_ENTRIES,
			.wc_flags = IBV_WC_EX_WITH_BYTE_LEN,
		});
	t->cq = t->cq_ex ? ibv_cq_ex_to_cq(t->cq_ex) :
			   ibv_create_cq(context, CQ_ENTRIES, NULL, NULL, 0);
	require(t->pd && t->cq);
	t->ah = ibv_create_ah(t->pd, &(struct ibv_ah_attr){ .dlid = 7, .port_num = 1 });
	require(t->ah);
	if (load->srq) {
		t->srq = ibv_create_srq(t->pd, &(struct ibv_srq_init_attr){
			.attr = { t->requests, t->load.sges },
		});
		require(t->srq);
	}
	for (unsigned int i = 0; i < t->load.qps; i++)
		t->qps[i] = new_qp(t, t->cq);
	t->rival = (struct rival_poller){ t->cq, batch, t->rival_polled };
	if (load->rival == RIVAL_ON_ITS_OWN_CQ)
		open_rival_cq(t);
	return t;
}

static void destroy_queues(struct traffic *t)
{
	require(!t->rival_qp || (!ibv_destroy_qp(t->rival_qp) && !ibv_destroy_cq(t->rival.cq)));
	for (unsigned int i = 0; i < t->load.qps; i++)
		require(!ibv_destroy_qp(t->qps[i]));
	require(!t->srq || !ibv_destroy_srq(t->srq));
	require(!ibv_destroy_ah(t->ah) && !ibv_destroy_cq(t->cq) && !ibv_dealloc_pd(t->pd));
}

void traffic_free(struct traffic *t)
{
	if (t->pd)
		destroy_queues(t);
	free(t);
}

static bool is_recv(const struct kind *kind)
{
	return kind->polled & IBV_WC_RECV;
}

static bool is_signaled(const struct traffic *t, int i)
{
	return (i + 1) % t->load.signal_every == 0;
}

static const struct kind *pick_kind(struct traffic *t)
{
	unsigned int work = t->load.work;

	for (int skip = rand_r(&t->seed) % __builtin_popcount(work); skip; skip--)
		work &= work - 1;
	return &kinds[__builtin_ctz(work)];
}

static void plan_send(struct traffic *t, int i, struct ibv_sge *sge)
{
	struct ibv_send_wr *wr = &t->send[i];

	*wr = (struct ibv_send_wr){
		.wr_id = t->first_id + i,
		.sg_list = sge,
		.num_sge = t->load.sges,
		.opcode = t->plan[i].kind->posted,
		.send_flags = (is_signaled(t, i) ? IBV_SEND_SIGNALED : 0) |
			      (t->load.inline_bytes ? IBV_SEND_INLINE : 0),
		.imm_data = rand_r(&t->seed) | 1,
	};
	if (t->load.datagram) {
		wr->wr.ud.ah = t->ah;
		wr->wr.ud.remote_qpn = i;
	} else if (wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr->wr.atomic.remote_addr = wr->wr_id * 8;
		wr->wr.atomic.rkey = i;
	} else {
		wr->wr.rdma.remote_addr = wr->wr_id * 8;
		wr->wr.rdma.rkey = i;
	}
}

/* Neighbours that go to one queue are chained, up to the batch size. */
static void plan_round(struct traffic *t)
{
	struct chain *chain = NULL;
	struct ibv_qp *qp = NULL;
	int burst = 0, chained = 0;

	t->first_id += t->requests;
	t->chains = 0;
	for (int i = 0; i < t->requests; i++) {
		struct ibv_sge *sge = &t->sge[i * t->load.sges];
		const struct kind *kind = pick_kind(t);
		bool recv = is_recv(kind);

		if (!burst--) {
			qp = t->qps[rand_r(&t->seed) % t->load.qps];
			burst = rand_r(&t->seed) % t->load.burst;
		}
		t->plan[i] = (struct request){ qp, kind };
		for (unsigned int j = 0; j < t->load.sges; j++)
			sge[j] = (struct ibv_sge){
				.addr = (uintptr_t)&t->payload[rand_r(&t->seed) % FAKE_MAX_WQE],
				.length = t->load.inline_bytes ?: 8 + rand_r(&t->seed) % 4096U,
				.lkey = 0x1000 + i,
			};
		if (recv)
			t->recv[i] = (struct ibv_recv_wr){
				t->first_id + i, NULL, sge, t->load.sges
			};
		else
			plan_send(t, i, sge);

		if (!chain || chained == t->batch || recv != !!chain->recv ||
		    (qp != chain->qp && !(recv && t->srq))) {
			chain = &t->chain[t->chains++];
			*chain = (struct chain){
				qp, recv ? NULL : &t->send[i], recv ? &t->recv[i] : NULL
			};
			chained = 0;
		} else if (recv) {
			t->recv[i - 1].next = &t->recv[i];
		} else {
			t->send[i - 1].next = &t->send[i];
		}
		chained++;
	}
}

/* A program posts what it has just built, but planning a round pushes that out of the cache. */
static void warm(const struct chain *chain, int count)
{
	for (; count; count--, chain++) {
		for (const struct ibv_send_wr *wr = chain->send; wr; wr = wr->next)
			require(wr->sg_list->length && wr->num_sge && wr->imm_data);
		for (const struct ibv_recv_wr *wr = chain->recv; wr; wr = wr->next)
			require(wr->sg_list->length);
	}
}

static TIMED int post_chains(const struct chain *chain, int count, struct ibv_srq *srq)
{
	struct ibv_send_wr *bad_send;
	struct ibv_recv_wr *bad_recv;
	int failed = 0;

	for (; count; count--, chain++)
		if (chain->send)
			failed |= ibv_post_send(chain->qp, chain->send, &bad_send);
		else if (srq)
			failed |= ibv_post_srq_recv(srq, chain->recv, &bad_recv);
		else
			failed |= ibv_post_recv(chain->qp, chain->recv, &bad_recv);
	return failed;
}

static TIMED int post_writes_ex(const struct chain *chain, int count)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(chain->qp);
	int failed = 0;

	for (; count; count--, chain++) {
		ibv_wr_start(qp);
		for (const struct ibv_send_wr *wr = chain->send; wr; wr = wr->next) {
			qp->wr_id = wr->wr_id;
			qp->wr_flags = wr->send_flags;
			ibv_wr_rdma_write(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
			ibv_wr_set_sge(qp, wr->sg_list->lkey, wr->sg_list->addr,
				       wr->sg_list->length);
		}
		failed |= ibv_wr_complete(qp);
	}
	return failed;
}

static void check_payload(const struct traffic *t, int i, const struct fake_wqe *wqe)
{
	const struct ibv_sge *sge = &t->sge[i * t->load.sges];

	require(wqe->inline_length == t->load.inline_bytes);
	if (t->load.inline_bytes) {
		require(!memcmp(wqe->inline_data, (void *)(uintptr_t)sge->addr, sge->length));
		return;
	}
	require(wqe->num_sge == (int)t->load.sges);
	require(!memcmp(wqe->sge, sge, wqe->num_sge * sizeof(*sge)));
}

static void run_send(struct traffic *t, int i, struct fake_wqe *wqe, struct fake_cqe *cqe)
{
	const struct kind *kind = t->plan[i].kind;
	const struct ibv_send_wr *wr = &t->send[i];

	require(fake_take_send(t->plan[i].qp, wqe));
	require(wqe->opcode == kind->seen && wqe->signaled == is_signaled(t, i));
	require(!kind->imm || wqe->imm == be32toh(wr->imm_data));
	if (t->load.datagram)
		require(wqe->dest_qpn == wr->wr.ud.remote_qpn && (wqe->av[1] & 0xffff) == 7);
	else if (kind->polled != IBV_WC_SEND)
		require(wqe->remote_addr == wr->wr_id * 8 && wqe->rkey == (uint32_t)i);
	cqe->send = true;
	if (kind->seen == FAKE_FETCH_ADD)
		cqe->byte_count = 8;
}

static void run_recv(struct traffic *t, int i, struct fake_wqe *wqe, struct fake_cqe *cqe)
{
	/* A connected QP has one peer. Each datagram comes from another. */
	unsigned int peer = t->load.datagram ? (unsigned int)rand_r(&t->seed) : cqe->qpn;

	require(fake_take_recv(t->plan[i].qp, wqe));
	cqe->slid = peer;
	/* Only a datagram's is defined. */
	cqe->src_qp = rand_r(&t->seed) & 0xffffff;
	cqe->sl = peer >> 4 & 0xf;
	if (t->load.datagram) {
		cqe->opcode |= FAKE_GOT_DATAGRAM;
		cqe->src_qp = peer >> 7;
		cqe->path_bits = peer >> 9 & 0x7f;
		cqe->grh = peer >> 20 & 1;
	}
}

static void *run_card(void *traffic)
{
	struct traffic *t = traffic;
	struct ibv_wc *expected = t->expected;
	struct fake_wqe wqe;

	for (int i = 0; i < t->requests; i++) {
		const struct kind *kind = t->plan[i].kind;
		struct fake_cqe cqe = {
			.qpn = t->plan[i].qp->qp_num,
			.opcode = kind->seen,
			.byte_count = t->sge[i * t->load.sges].length,
			.imm = kind->imm ? rand_r(&t->seed) : 0,
		};

		if (is_recv(kind))
			run_recv(t, i, &wqe, &cqe);
		else
			run_send(t, i, &wqe, &cqe);
		check_payload(t, i, &wqe);
		if (!is_signaled(t, i))
			continue;
		cqe.address = wqe.address;
		fake_complete(t->cq, &cqe);
		*expected++ = (struct ibv_wc){
			.wr_id = t->first_id + i,
			.opcode = kind->polled,
			.byte_len = cqe.byte_count,
			.imm_data = htobe32(cqe.imm),
			.qp_num = cqe.qpn,
			.src_qp = cqe.src_qp,
			.wc_flags = (kind->imm ? IBV_WC_WITH_IMM : 0) | (cqe.grh ? IBV_WC_GRH : 0),
			.slid = cqe.slid,
			.sl = cqe.sl,
			.dlid_path_bits = cqe.path_bits,
		};
	}
	if (t->chain[t->chains - 1].send)
		fake_check_doorbell(t->chain[t->chains - 1].qp);
	return NULL;
}

static TIMED int poll_all(struct ibv_cq *cq, int batch, struct ibv_wc *wc)
{
	int polled = 0;

	for (int asked = 0; asked < ROUND_COMPLETIONS; asked += batch)
		polled += ibv_poll_cq(cq, batch, wc + asked);
	return polled;
}

#define WHOLE_CQE uint32_t __attribute__((vector_size(32)))

/*
 * Here this thread plays the card. It writes a CQE in one store where it can, because a wide load
 * would wait for several narrow stores, as it does not for DMA.
 */
#ifdef __x86_64
__attribute__((target_clones("avx2", "default")))
#endif
static int poll_one_by_one(struct ibv_cq *cq, int batch, struct ibv_wc *wc,
			   const struct fake_withheld *cqe)
{
	int polled = 0;

	for (int i = 0; i < ROUND_COMPLETIONS; i++, cqe++) {
		WHOLE_CQE words;

		memcpy(&words, cqe->words, sizeof(words));
		*(WHOLE_CQE *)cqe->place = words;
		polled += ibv_poll_cq(cq, batch, wc + i);
	}
	return polled;
}

static TIMED int poll_until_empty(struct ibv_cq *cq, int batch, struct ibv_wc *wc)
{
	int polled = 0, found;

	while ((found = ibv_poll_cq(cq, batch, wc + polled)) > 0)
		polled += found;
	return found ?: polled;
}

static TIMED int poll_all_ex(struct ibv_cq_ex *cq, int batch, struct ibv_wc *wc)
{
	struct ibv_poll_cq_attr attr = {};
	struct ibv_wc *next = wc;

	while (next < wc + ROUND_COMPLETIONS && !ibv_start_poll(cq, &attr)) {
		const struct ibv_wc *end = next + batch;

		do {
			next->wr_id = cq->wr_id;
			next->status = cq->status;
			next->opcode = ibv_wc_read_opcode(cq);
			next->byte_len = ibv_wc_read_byte_len(cq);
		} while (++next < end && !ibv_next_poll(cq));
		ibv_end_poll(cq);
	}
	return next - wc;
}

static TIMED int poll_empty(struct ibv_cq *cq, int batch, struct ibv_wc *wc)
{
	int polled = 0;

	for (int i = 0; i < ROUND_COMPLETIONS; i++)
		polled |= ibv_poll_cq(cq, batch, wc);
	return polled;
}

static TIMED int arm_again_and_again(struct ibv_cq *cq)
{
	int failed = 0;

	for (int i = 0; i < ROUND_COMPLETIONS; i++)
		failed |= ibv_req_notify_cq(cq, 0);
	return failed;
}

/* Compares the fields that verbs define for this kind of completion. */
static void check_completion(const struct ibv_wc *wc, const struct ibv_wc *want, bool extended)
{
	require(wc->wr_id == want->wr_id && wc->status == IBV_WC_SUCCESS);
	require(wc->opcode == want->opcode);
	if (want->opcode != IBV_WC_SEND && want->opcode != IBV_WC_RDMA_WRITE)
		require(wc->byte_len == want->byte_len);
	if (extended)
		return;
	require(wc->qp_num == want->qp_num && wc->wc_flags == want->wc_flags);
	if (!(want->opcode & IBV_WC_RECV))
		return;
	require(!(want->wc_flags & IBV_WC_WITH_IMM) || wc->imm_data == want->imm_data);
	require(wc->src_qp == want->src_qp && wc->slid == want->slid && wc->sl == want->sl);
	require(wc->dlid_path_bits == want->dlid_path_bits);
}

/* The time since *@mark, which moves on. */
static uint32_t lap(uint64_t *mark)
{
	uint64_t start = *mark;

	*mark = rt_now();
	return *mark - start;
}

static uint32_t time_posting(struct traffic *t, int first, int end)
{
	uint64_t mark = 0;
	uint32_t ns;
	int failed;

	warm(t->chain + first, end - first);
	lap(&mark);
	lap(&mark);
	if (t->cq_ex && t->load.work == WORK_WRITE)
		failed = post_writes_ex(t->chain + first, end - first);
	else
		failed = post_chains(t->chain + first, end - first, t->srq);
	ns = lap(&mark);
	require(!failed);
	return ns;
}

static void complete_all(struct traffic *t)
{
	if (!t->pd) {
		floor_complete(ROUND_COMPLETIONS,
			       t->load.arrival == ONE_BY_ONE ? t->withheld : NULL);
		return;
	}
	if (t->load.arrival == FROM_ANOTHER_CORE)
		run_on_another_core(run_card, t);
	else
		run_card(t);
	if (t->load.arrival == ONE_BY_ONE)
		require(fake_withhold(t->cq, t->withheld) == ROUND_COMPLETIONS);
}

static int poll_round(struct traffic *t)
{
	if (t->load.arrival == ONE_BY_ONE)
		return poll_one_by_one(t->cq, t->batch, t->polled, t->withheld);
	if (t->load.rival == RIVAL_ON_THE_SAME_CQ)
		return poll_until_empty(t->cq, t->batch, t->polled);
	if (t->cq_ex)
		return poll_all_ex(t->cq_ex, t->batch, t->polled);
	return poll_all(t->cq, t->batch, t->polled);
}

/* Each completion went to one of the two threads, and each thread got its own in order. */
static void check_round(const struct traffic *t, int polled)
{
	const struct ibv_wc *own = t->polled, *rivals = t->rival_polled, *want = t->expected;
	struct fake_cq_state state = fake_cq_state(t->cq);

	for (int i = 0; i < ROUND_COMPLETIONS; i++, want++)
		check_completion(own < t->polled + polled && own->wr_id == want->wr_id ?
				 own++ : rivals++, want, t->cq_ex);
	require(own == t->polled + polled);
	require(state.consumed == state.produced && state.arm_counter == state.produced);
	fake_check_arm(t->cq);
}

void traffic_round(struct traffic *t, uint32_t ns[PHASES])
{
	int failed, polled, spurious;
	uint64_t mark = 0;

	plan_round(t);
	ns[PHASE_POST] = 0;
	for (int part = 0; part < POST_PARTS; part++) {
		ns[PHASE_POST] += time_posting(t, t->chains * part / POST_PARTS,
					       t->chains * (part + 1) / POST_PARTS);
		if (t->pd && t->load.tavor)
			fake_read_links(t->chain->qp);
	}
	complete_all(t);
	if (t->load.rival)
		rival_start(&t->rival);
	memset(t->polled, 0xa5, ROUND_COMPLETIONS * sizeof(*t->polled));
	if (t->load.arrival == FROM_MEMORY)
		fake_evict(t->cq);

	lap(&mark);
	lap(&mark);
	ns[PHASE_NOTHING] = lap(&mark);
	if (t->load.rival) {
		rival_go(&t->rival);
		lap(&mark);
	}
	polled = poll_round(t);
	ns[PHASE_POLL] = lap(&mark);
	spurious = poll_empty(t->cq, t->batch, t->polled + ROUND_COMPLETIONS);
	ns[PHASE_EMPTY] = lap(&mark);
	failed = arm_again_and_again(t->cq);
	ns[PHASE_ARM] = lap(&mark);
	if (t->load.rival)
		rival_stop(&t->rival);

	require(polled >= 0 && t->rival.polled >= 0 && !spurious && !failed);
	require(polled + t->rival.polled == ROUND_COMPLETIONS);
	if (t->pd)
		check_round(t, polled);
}
