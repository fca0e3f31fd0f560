/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What include/arbel needs from its surroundings, in user space. The kernel driver has a file of
 * the same name, with the same contents in its own terms.
 *
 * Barriers for x86 are chosen here. Other CPUs use rdma-core's, from its source tree.
 */
#ifndef ARBEL_ENV_H
#define ARBEL_ENV_H

#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <infiniband/verbs.h>
#include <linux/types.h>

#define u8			__u8
#define u16			__u16
#define u32			__u32
#define u64			uint64_t
#define s32			__s32

/* Unlike htobe32(), these give constants for constants. */
#if __BYTE_ORDER == __LITTLE_ENDIAN
#define cpu_to_be32(x)		__builtin_bswap32(x)
#define cpu_to_be64(x)		__builtin_bswap64(x)
#else
#define cpu_to_be32(x)		((u32)(x))
#define cpu_to_be64(x)		((u64)(x))
#endif
#define be32_to_cpu		cpu_to_be32
#define be64_to_cpu		cpu_to_be64

/* The compiler takes a plain hint for 9 in 10, and so a loop with a few of them for a short one. */
#undef likely
#undef unlikely
#define likely(x)		__builtin_expect_with_probability(!!(x), 1, 0.99)
#define unlikely(x)		__builtin_expect_with_probability(!!(x), 0, 0.99)

#define __maybe_unused		__attribute__((__unused__))
#define arbel_noinline		__attribute__((__noinline__))

/* The structures and constants of verbs. */
#define arbel_wc		ibv_wc
#define arbel_sge		ibv_sge
#define arbel_send_wr		ibv_send_wr
#define arbel_recv_wr		ibv_recv_wr
#define arbel_qp_cap		ibv_qp_cap
#define arbel_ah_attr		ibv_ah_attr
#define ARBEL_VERBS(name)	IBV_##name

#define arbel_wc_imm(wc)	((wc)->imm_data)
#define arbel_wr_imm(request)	((request)->imm_data)
#define arbel_rdma_wr(request)	(&(request)->wr.rdma)
#define arbel_atomic_wr(request) (&(request)->wr.atomic)
#define arbel_ud_wr(request)	(&(request)->wr.ud)
#define arbel_ah_lids(attr)	(attr)
#define arbel_ah_is_global(attr) ((attr)->is_global)

static __always_inline void arbel_wc_set_qp(struct ibv_wc *wc, void *owner, u32 qpn)
{
	wc->qp_num = qpn;
}

/* Only QP1 has a P_Key index, and user space has no QP1. */
static __always_inline void arbel_wc_set_pkey_index(struct ibv_wc *wc, u16 pkey_index)
{
	wc->pkey_index = 0;
}

#ifdef ARBEL_AVX2
/*
 * Each of these is one shuffle. Where a program has only just stored the fields one by one, the
 * wide load waits for them to reach the cache.
 */
#define ARBEL_ENV_VECTORS
#define ARBEL_16_BYTES		char __attribute__((vector_size(16)))

#define ARBEL_8_WORDS		u32 __attribute__((vector_size(32)))

/* For vector.h. */
struct arbel_kind_vectors {
	/* Of a completion from vendor_err on, the bits that the CQE gives and those always set. */
	ARBEL_8_WORDS keep, set;
	u64 status_and_opcode;
};

#define ARBEL_KIND_VECTORS(opcode, flags, length_mask, length, send) { \
	{ 0, length_mask, ~0U, 0xffffff, 0xffffff, (send) ? 0 : IBV_WC_GRH, 0xffff0000, 0x7f0f }, \
	{ 0, length, 0, 0, 0, (flags) & ~IBV_WC_GRH, 0, 0 }, \
	(u64)(opcode) << 32 | IBV_WC_SUCCESS, \
}

/* A negative index gives zero. */
static __always_inline void arbel_shuffle(void *to, const void *from, ARBEL_16_BYTES order)
{
	ARBEL_16_BYTES bytes;

	memcpy(&bytes, from, sizeof(bytes));
	bytes = __builtin_ia32_pshufb128(bytes, order);
	memcpy(to, &bytes, sizeof(bytes));
}

static __always_inline void arbel_put_sge(void *seg, const struct ibv_sge *sge)
{
	const ARBEL_16_BYTES order = { 11, 10, 9, 8, 15, 14, 13, 12, 7, 6, 5, 4, 3, 2, 1, 0 };

	arbel_shuffle(seg, sge, order);
}

static __always_inline void arbel_put_rdma_wr(void *seg, const struct ibv_send_wr *wr)
{
	const ARBEL_16_BYTES order = { 7, 6, 5, 4, 3, 2, 1, 0, 11, 10, 9, 8, -1, -1, -1, -1 };

	arbel_shuffle(seg, &wr->wr, order);
}
#endif

/* The memory of a ring. */
struct arbel_mem {
	u8 *start;
};

static __always_inline void *arbel_mem_at(struct arbel_mem mem, u32 offset)
{
	return mem.start + offset;
}

/* How many of @count items of 1 << @shift bytes, from @offset on, are contiguous. */
static __always_inline u32 arbel_mem_span(u32 offset, u32 shift, u32 count)
{
	return count;
}

/* Between threads. */
#define arbel_load_relaxed(p)		__atomic_load_n(p, __ATOMIC_RELAXED)
#define arbel_store_relaxed(p, value)	__atomic_store_n(p, value, __ATOMIC_RELAXED)
#define arbel_load_acquire(p)		__atomic_load_n(p, __ATOMIC_ACQUIRE)
#define arbel_store_release(p, value)	__atomic_store_n(p, value, __ATOMIC_RELEASE)

/*
 * arbel_dma_acquire(): earlier reads of memory that the card writes, before later reads and writes.
 * arbel_dma_release(): earlier writes to memory, before later writes to memory or to a doorbell.
 * arbel_mmio_flush(): a doorbell before the unlock that lets another CPU ring the next.
 */
#if defined(__x86_64) || defined(__i386)
/*
 * x86 keeps all three orders by itself, for ordinary memory and for the doorbell page, which both
 * kernel drivers map uncached. Only the compiler has to be held back, as by the kernel's dma_rmb(),
 * dma_wmb() and writeq(). Code that fills a buffer with non-temporal stores fences them itself.
 */
#define arbel_dma_acquire()		__atomic_signal_fence(__ATOMIC_SEQ_CST)
#define arbel_dma_release()		__atomic_signal_fence(__ATOMIC_SEQ_CST)
#define arbel_mmio_flush()		__atomic_signal_fence(__ATOMIC_SEQ_CST)
/* These cost nothing here, and let ThreadSanitizer see the order. */
#define ARBEL_DMA_LOAD			__ATOMIC_ACQUIRE
#define ARBEL_DMA_STORE			__ATOMIC_RELEASE
#else
#include <util/udma_barrier.h>
#define arbel_dma_acquire()		udma_from_device_barrier()
#define arbel_dma_release()		udma_to_device_barrier()
#define arbel_mmio_flush()		mmio_flush_writes()
#define ARBEL_DMA_LOAD			__ATOMIC_RELAXED
#define ARBEL_DMA_STORE			__ATOMIC_RELAXED
#endif

static __always_inline void arbel_dma_store32(__be32 *word, u32 value)
{
	__atomic_store_n(word, htobe32(value), ARBEL_DMA_STORE);
}

/* Two aligned words, high first. The card never sees the second without the first. */
static __always_inline void arbel_dma_store64(__be32 *words, u64 value)
{
#if __SIZEOF_LONG__ == 8
	__atomic_store_n((__be64 *)words, htobe64(value), ARBEL_DMA_STORE);
#else
	arbel_dma_store32(&words[0], value >> 32);
	arbel_dma_release();
	arbel_dma_store32(&words[1], value);
#endif
}

/* Two aligned words, high first. The first is no older than the second. */
static __always_inline u64 arbel_dma_load64(const __be32 *words)
{
#if defined(ARBEL_AVX2) && !defined(__SANITIZE_THREAD__)
	u64 value;

	/* The compiler does not merge an atomic load with its swap. */
	__asm__ __volatile__("movbe %1, %0" : "=r"(value) : "m"(*(const __be64 *)words) : "memory");
	return value;
#elif __SIZEOF_LONG__ == 8
	return be64toh(__atomic_load_n((const __be64 *)words, ARBEL_DMA_LOAD));
#else
	u32 low = be32toh(__atomic_load_n(&words[1], ARBEL_DMA_LOAD));

	arbel_dma_acquire();
	return (u64)be32toh(__atomic_load_n(&words[0], ARBEL_DMA_LOAD)) << 32 | low;
#endif
}

#ifdef __zarch__
/* On s390x, an ordinary store does not reach a PCI device. */
#include <util/mmio.h>
#define arbel_mmio_store64(words, value)	mmio_write64_be(words, htobe64(value))
#else
#define arbel_mmio_store64			arbel_dma_store64
#endif

struct arbel_uar {
	u8 *page;
	/* On a 32-bit CPU, keeps the halves of a doorbell together. Nests inside all others. */
	pthread_mutex_t lock;
};

static inline void arbel_uar_init(struct arbel_uar *uar, void *page)
{
	*uar = (struct arbel_uar){ .page = page, .lock = PTHREAD_MUTEX_INITIALIZER };
}

static __always_inline void arbel_ring_doorbell(struct arbel_uar *uar, u32 offset, u64 value)
{
	bool halves = sizeof(long) < sizeof(value);

	if (halves)
		pthread_mutex_lock(&uar->lock);
	/* The record before the doorbell, which may make the card read it. */
	arbel_dma_release();
	arbel_mmio_store64((__be32 *)(uar->page + offset), value);
	arbel_mmio_flush();
	if (halves)
		pthread_mutex_unlock(&uar->lock);
}

#endif
