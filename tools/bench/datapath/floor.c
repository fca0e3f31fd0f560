// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The floor has no lock, checks nothing, looks nothing up and swaps no bytes. */
#include <string.h>

#include "floor.h"

#define SLOTS	512

static struct {
	uint32_t cqes[SLOTS][8];
	uint8_t wqes[SLOTS / 2 * 64 + FAKE_MAX_WQE];
	uint64_t wrid[SLOTS] __attribute__((aligned(64)));
	uint32_t consumed, head, record;
	uint64_t arm_record, doorbell;
} card __attribute__((aligned(4096)));

static int poll_cq(struct ibv_cq *cq, int budget, struct ibv_wc *wc)
{
	uint32_t consumed = card.consumed;
	int done;

	for (done = 0; done < budget && card.cqes[consumed % SLOTS][7]; done++, wc++, consumed++) {
		wc->wr_id = card.wrid[consumed % SLOTS];
		memset((uint8_t *)wc + offsetof(struct ibv_wc, status), 0, 8);
		memcpy((uint8_t *)wc + offsetof(struct ibv_wc, vendor_err),
		       card.cqes[consumed % SLOTS], 32);
		card.cqes[consumed % SLOTS][7] = 0;
	}
	if (done) {
		card.consumed = consumed;
		__atomic_store_n(&card.record, consumed, __ATOMIC_RELEASE);
	}
	return done;
}

/* WQEs lie 64 bytes apart, so that they fill as much cache as a provider's. Long ones overlap. */
static inline uint8_t *next_wqe(uint32_t head, uint64_t id)
{
	card.wrid[head % (SLOTS / 2)] = id;
	return &card.wqes[head % (SLOTS / 2) * 64];
}

static inline void copy_sges(uint8_t *to, const struct ibv_sge *sge, int count)
{
	for (; count; count--, to += sizeof(*sge), sge++) {
		memcpy(to, sge, sizeof(*sge));
		/* Keeps the compiler from making a call of the loop. */
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	}
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	uint32_t head = card.head;

	for (; wr; wr = wr->next) {
		uint8_t *wqe = next_wqe(head++, wr->wr_id);

		/* The count, opcode, flags and immediate data, and then the remote address. */
		memcpy(wqe, (uint8_t *)wr + offsetof(struct ibv_send_wr, num_sge), 32);
		if (wr->send_flags & IBV_SEND_INLINE)
			memcpy(wqe + 32, (void *)(uintptr_t)wr->sg_list->addr, wr->sg_list->length);
		else
			copy_sges(wqe + 32, wr->sg_list, wr->num_sge);
	}
	card.head = head;
	__atomic_store_n(&card.record, head, __ATOMIC_RELEASE);
	__atomic_store_n(&card.doorbell, head, __ATOMIC_RELEASE);
	return 0;
}

static inline int post_receives(const struct ibv_recv_wr *wr)
{
	uint32_t head = card.head;

	for (; wr; wr = wr->next)
		copy_sges(next_wqe(head++, wr->wr_id) + 16, wr->sg_list, wr->num_sge);
	card.head = head;
	__atomic_store_n(&card.record, head, __ATOMIC_RELEASE);
	return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	return post_receives(wr);
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	return post_receives(wr);
}

static int req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	__atomic_store_n(&card.arm_record, card.consumed, __ATOMIC_RELEASE);
	__atomic_store_n(&card.doorbell, card.consumed, __ATOMIC_RELEASE);
	return 0;
}

static struct ibv_context context = {
	.ops = {
		.poll_cq = poll_cq,
		.req_notify_cq = req_notify_cq,
		.post_srq_recv = post_srq_recv,
		.post_send = post_send,
		.post_recv = post_recv,
	},
};

struct ibv_cq floor_cq = { .context = &context };
struct ibv_qp floor_qp = { .context = &context };
struct ibv_srq floor_srq = { .context = &context };

void floor_complete(int count, struct fake_withheld *withheld)
{
	for (int i = 0; i < count; i++) {
		struct fake_withheld cqe = {
			.words[7] = 1, .place = card.cqes[(card.consumed + i) % SLOTS],
		};

		if (withheld)
			withheld[i] = cqe;
		else
			memcpy(cqe.place, cqe.words, sizeof(cqe.words));
	}
}
