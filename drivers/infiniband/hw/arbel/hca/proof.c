// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Proofs that what mthca never asks of a card works on this one. Each differs from mthca's way in
 * one option alone, and is laid out so that a card which gets it wrong writes only to memory of
 * the proof's own.
 */
#include <linux/dma-mapping.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "hca/numbers.h"
#include "hca/proof.h"

/* A proof needs memory as large as the page, and larger pages would gain little. */
#define MAX_PAGE_SIZE	SZ_2M

/* The MR starts at @start, and ends with the CQ's ring. */
static int complete_through(struct arbel_proof_qp *qp, struct arbel_proof_route *route,
			    const struct arbel_mkey *mkey, u32 start, u32 page_shift)
{
	struct arbel_mkey_attr attr = arbel_ring_attr(qp->hca->pdn, route->iova - start +
							ARBEL_PROOF_CQ_BYTES, page_shift, true);
	int err;

	attr.iova = start;
	route->key = mkey->key;
	err = arbel_mkey_enable(qp->hca, mkey, &attr) ?: arbel_proof_complete(qp, route) ?:
	      arbel_mkey_disable(qp->hca, mkey);
	if (err)
		arbel_hca_stop(qp->hca, NULL);
	return err;
}

/*
 * Uses the last QP, MPT entry and MTT segment, which nobody has yet. A card that cut their indexes
 * short would reach entries with no memory behind them, or the family's decoys.
 */
static int prove_tables(struct arbel_proof_qp *qp)
{
	struct arbel_hca *hca = qp->hca;
	u32 mpt = arbel_table_size(hca, ARBEL_MPT) - 1;
	const struct arbel_mkey mkey = {
		.key = hca->family->key_of(hca, mpt),
		.mtt.first = hca->tables[ARBEL_TABLE_MTT].entries - ARBEL_MTT_SEGMENT,
		.mtt.count = 1,
	};
	struct arbel_proof_route route = qp->usual;
	int err;

	route.qpn = arbel_table_size(hca, ARBEL_QP) - 1;
	err = arbel_number_back(hca, ARBEL_QP, route.qpn);
	if (err)
		return err;
	err = arbel_number_back(hca, ARBEL_MPT, mpt);
	if (err)
		goto out_qp;
	err = hca->family->get_entries(hca, ARBEL_TABLE_MTT, mkey.mtt.first, 1);
	if (err)
		goto out_mpt;

	err = arbel_mtt_write(hca, &mkey.mtt, 0, qp->cqes.buf.dma, 1);
	if (!err && hca->family->proof->decoy)
		err = hca->family->proof->decoy(qp, mkey.mtt.first);
	err = err ?: complete_through(qp, &route, &mkey, 0, PAGE_SHIFT);

	hca->family->put_entries(hca, ARBEL_TABLE_MTT, mkey.mtt.first, 1);
out_mpt:
	arbel_number_unback(hca, ARBEL_MPT, mpt);
out_qp:
	arbel_number_unback(hca, ARBEL_QP, route.qpn);
	return err;
}

static int prove_vectors(struct arbel_proof_qp *qp)
{
	struct arbel_proof_route route = qp->usual;
	int err = 0;

	for (; !err && route.vector < qp->hca->num_comp_vectors; route.vector++)
		err = arbel_proof_complete(qp, &route);
	return err;
}

struct block {
	void *cpu;
	dma_addr_t dma;
	u32 bytes;
};

/*
 * The CQ's ring is at the far end of an MR that starts inside its first page, as most do, and spans
 * the rest of the block. The MR has as many MTT entries as the smallest pages would need, and all
 * but the right one point to the block's start. So whichever page size the card assumes, it writes
 * within the block, and only the right one brings the CQE to where we look.
 */
static int prove_page_size(struct arbel_proof_qp *qp, const struct block *block, u32 size)
{
	u32 last_page = size < block->bytes / 2 ? block->bytes / 2 : 0;
	struct arbel_proof_route route = qp->usual;
	struct arbel_hca *hca = qp->hca;
	u32 count = block->bytes / ARBEL_PAGE_SIZE;
	struct arbel_mkey mkey;
	dma_addr_t *pages;
	int err;

	pages = kmalloc_array(count, sizeof(*pages), GFP_KERNEL);
	if (!pages)
		return -ENOMEM;
	err = arbel_mkey_alloc(hca, &mkey, count);
	if (err)
		goto out_pages;
	route.iova = block->bytes - ARBEL_PROOF_CQ_BYTES;
	route.ring = block->cpu + last_page + size - ARBEL_PROOF_CQ_BYTES;
	for (u32 i = 0; i < count; i++)
		pages[i] = block->dma + (i == block->bytes / size - 1 ? last_page : 0);

	err = arbel_mtt_write(hca, &mkey.mtt, 0, pages, count) ?:
	      complete_through(qp, &route, &mkey, size / 2, ilog2(size));
	arbel_mkey_free(hca, &mkey);
out_pages:
	kfree(pages);
	return err;
}

/* Offers each size up to that of the largest block which the host can spare. */
static int prove_pages(struct arbel_proof_qp *qp)
{
	struct device *dev = &qp->hca->pdev->dev;
	struct block block = { .bytes = MAX_PAGE_SIZE };
	int err = 0;

	while (!(block.cpu = dma_alloc_coherent(dev, block.bytes, &block.dma,
						GFP_KERNEL | __GFP_NOWARN))) {
		block.bytes /= 2;
		if (block.bytes <= PAGE_SIZE)
			return -ENOMEM;
	}
	/* A block from CMA need not be aligned to its size. */
	for (u32 size = 2 * PAGE_SIZE; !err && size <= block.bytes && IS_ALIGNED(block.dma, size);
	     size *= 2) {
		err = prove_page_size(qp, &block, size);
		qp->hca->caps.page_sizes |= size;
	}
	dma_free_coherent(dev, block.bytes, block.cpu, block.dma);
	return err;
}

static int prove_query_cq(struct arbel_proof_qp *qp)
{
	struct arbel_proof_route route = qp->usual;

	route.query = true;
	return arbel_proof_complete(qp, &route);
}

static int prove_query_eq(struct arbel_proof_qp *qp)
{
	const struct arbel_eq *eq = &qp->hca->eq[ARBEL_EQ_ASYNC];
	struct arbel_eqc eqc;
	struct arbel_cmd cmd = { .op = ARBEL_CMD_QUERY_EQ, .in_mod = eq->eqn, ARBEL_OUT(&eqc) };
	int err = arbel_cmd(qp->hca, &cmd);

	if (!err && (arbel_get(&eqc, ARBEL_EQC_STATUS) ||
		     arbel_get(&eqc, ARBEL_EQC_LOG_SIZE) != ilog2(eq->mask + 1) ||
		     arbel_get(&eqc, ARBEL_EQC_L_KEY) != eq->ring.mkey.key))
		err = -EIO;
	return err;
}

static int (*const proofs[ARBEL_NUM_OPTIONS])(struct arbel_proof_qp *qp) = {
	[ARBEL_LARGE_TABLES] = prove_tables,
	[ARBEL_MORE_VECTORS] = prove_vectors,
	[ARBEL_LARGE_PAGES] = prove_pages,
	[ARBEL_QUERY_CQ] = prove_query_cq,
	[ARBEL_QUERY_EQ] = prove_query_eq,
};

static int prove_suspects(struct arbel_proof_qp *qp)
{
	struct arbel_trial *trial = &qp->hca->card->trial;
	unsigned long unproved = trial->suspects;
	int option, err;

	for_each_set_bit(option, &unproved, ARBEL_NUM_OPTIONS) {
		trial->suspects = BIT(option);
		err = proofs[option](qp);
		if (err)
			return err;
		/* Taking things back from a card that has died meanwhile reports no error. */
		if (!arbel_health_check(qp->hca))
			return -EIO;
		arbel_acquit(trial, option);
	}
	return 0;
}

/*
 * Proves the options that earlier stages have used, and those that verbs would. Nothing may look
 * into the EQs unprompted meanwhile, or a vector that never interrupts would pass.
 */
int arbel_prove_options(struct arbel_hca *hca)
{
	struct arbel_trial *trial = &hca->card->trial;

	for (int option = ARBEL_LARGE_PAGES; option < ARBEL_NUM_OPTIONS; option++)
		if (arbel_may_try(trial, option))
			arbel_suspect(trial, option);
	return trial->suspects ? arbel_with_proof_qp(hca, prove_suspects) : 0;
}
