/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What include/arbel needs from its surroundings, in the kernel. The provider has a file of the
 * same name, with the same contents in its own terms.
 */
#ifndef ARBEL_ENV_H
#define ARBEL_ENV_H

#include <linux/errno.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <rdma/ib_verbs.h>

#define arbel_noinline		noinline

/* The structures and constants of verbs. */
#define arbel_wc		ib_wc
#define arbel_sge		ib_sge
#define arbel_send_wr		ib_send_wr
#define arbel_recv_wr		ib_recv_wr
#define arbel_qp_cap		ib_qp_cap
#define arbel_ah_attr		rdma_ah_attr
#define ARBEL_VERBS(name)	IB_##name

#define arbel_wc_imm(wc)	((wc)->ex.imm_data)
#define arbel_wr_imm(wr)	((wr)->ex.imm_data)
#define arbel_rdma_wr(wr)	rdma_wr(wr)
#define arbel_atomic_wr(wr)	atomic_wr(wr)
#define arbel_ud_wr(wr)		ud_wr(wr)
#define arbel_ah_lids(attr)	(&(attr)->ib)
#define arbel_ah_is_global(attr) (rdma_ah_get_ah_flags(attr) & IB_AH_GRH)

static __always_inline void arbel_wc_set_qp(struct ib_wc *wc, void *owner, u32 qpn)
{
	wc->qp = owner;
}

static __always_inline void arbel_wc_set_pkey_index(struct ib_wc *wc, u16 pkey_index)
{
	wc->pkey_index = pkey_index;
}

/* The memory of a ring, by the CPU address of each page. No CQE or WQE crosses a page. */
struct arbel_mem {
	void **pages;
};

static __always_inline void *arbel_mem_at(struct arbel_mem mem, u32 offset)
{
	return mem.pages[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

/* How many of @count items of 1 << @shift bytes, from @offset on, are contiguous. */
static __always_inline u32 arbel_mem_span(u32 offset, u32 shift, u32 count)
{
	return min_t(u32, count, (PAGE_SIZE - offset_in_page(offset)) >> shift);
}

/* Between CPUs. */
#define arbel_load_relaxed(p)		READ_ONCE(*(p))
#define arbel_store_relaxed(p, value)	WRITE_ONCE(*(p), value)
/* These two pair, to hand slots between posters and pollers. */
#define arbel_load_acquire	smp_load_acquire
#define arbel_store_release	smp_store_release

/* Earlier reads of memory that the card writes, before later reads and writes. */
#define arbel_dma_acquire	dma_rmb
/* Earlier writes to memory that the card reads, before later ones. */
#define arbel_dma_release	dma_wmb

static __always_inline void arbel_dma_store32(__be32 *word, u32 value)
{
	WRITE_ONCE(*word, cpu_to_be32(value));
}

/* Two aligned words, high first. The card never sees the second without the first. */
static __always_inline void arbel_dma_store64(__be32 *words, u64 value)
{
#if BITS_PER_LONG == 64
	WRITE_ONCE(*(__be64 *)words, cpu_to_be64(value));
#else
	arbel_dma_store32(&words[0], upper_32_bits(value));
	arbel_dma_release();
	arbel_dma_store32(&words[1], lower_32_bits(value));
#endif
}

/* Two aligned words, high first. The first is no older than the second. */
static __always_inline u64 arbel_dma_load64(const __be32 *words)
{
#if BITS_PER_LONG == 64
	return be64_to_cpu(READ_ONCE(*(const __be64 *)words));
#else
	u32 low = be32_to_cpu(READ_ONCE(words[1]));

	arbel_dma_acquire();
	return (u64)be32_to_cpu(READ_ONCE(words[0])) << 32 | low;
#endif
}

struct arbel_uar {
	void __iomem *page;
	/* On a 32-bit CPU, keeps the halves of a doorbell together. Nests inside all others. */
	spinlock_t lock;
};

static inline void arbel_uar_init(struct arbel_uar *uar, void __iomem *page)
{
	uar->page = page;
	spin_lock_init(&uar->lock);
}

/* writeq() and writel() put earlier writes to memory, such as the record, before the doorbell. */
static __always_inline void arbel_ring_doorbell(struct arbel_uar *uar, u32 offset, u64 value)
{
#if BITS_PER_LONG == 64
	writeq(swab64(value), uar->page + offset);
#else
	unsigned long flags;

	spin_lock_irqsave(&uar->lock, flags);
	writel(swab32(upper_32_bits(value)), uar->page + offset);
	writel(swab32(lower_32_bits(value)), uar->page + offset + 4);
	spin_unlock_irqrestore(&uar->lock, flags);
#endif
}

#endif
