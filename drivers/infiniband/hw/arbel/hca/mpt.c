// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Entries of the memory protection table, and rings that the card reaches through one. */
#include "hca/numbers.h"

/* HW2SW_MPT */
#define OP_MOD_NO_OUTPUT	1

/* Finds a key and @pages MTT entries, for the caller to fill in. */
int arbel_mkey_alloc(struct arbel_hca *hca, struct arbel_mkey *mkey, u32 pages)
{
	u32 number;
	int err;

	err = arbel_number_alloc(hca, ARBEL_MPT, &number);
	if (err)
		return err;
	err = arbel_mtt_alloc(hca, &mkey->mtt, pages);
	if (err) {
		arbel_number_free(hca, ARBEL_MPT, number);
		return err;
	}
	mkey->key = hca->family->key_of(hca, number);
	return 0;
}

void arbel_mkey_free(struct arbel_hca *hca, struct arbel_mkey *mkey)
{
	arbel_mtt_free(hca, &mkey->mtt);
	arbel_number_free(hca, ARBEL_MPT, hca->family->hw_key(mkey->key));
}

/* Fills in an MPT entry that software still owns. */
void arbel_mkey_describe(const struct arbel_hca *hca, const struct arbel_mkey *mkey,
			 const struct arbel_mkey_attr *attr, struct arbel_mpt *mpt)
{
	*mpt = (struct arbel_mpt){ .word = { cpu_to_be32(attr->flags) } };
	arbel_set(mpt, ARBEL_MPT_M_IO, 1);
	arbel_set(mpt, ARBEL_MPT_STATUS, ARBEL_MPT_STATUS_SW);
	arbel_set(mpt, ARBEL_MPT_MEM_KEY, hca->family->hw_key(mkey->key));
	arbel_set(mpt, ARBEL_MPT_PD, attr->pdn);
	arbel_set64(mpt, ARBEL_MPT_START_ADDRESS, attr->iova);
	arbel_set64(mpt, ARBEL_MPT_LENGTH, attr->length);
	if (mkey->mtt.count) {
		arbel_set(mpt, ARBEL_MPT_PAGE_SIZE, attr->page_shift - ARBEL_PAGE_SHIFT);
		arbel_set64(mpt, ARBEL_MPT_MTT_ADDRESS, arbel_mtt_address(hca, &mkey->mtt));
	}
}

int arbel_mkey_enable(struct arbel_hca *hca, const struct arbel_mkey *mkey,
		      const struct arbel_mkey_attr *attr)
{
	struct arbel_mpt mpt;
	struct arbel_cmd cmd = { .op = ARBEL_CMD_SW2HW_MPT, ARBEL_IN(&mpt),
				 .in_mod = arbel_key_index(hca, mkey->key) };

	arbel_mkey_describe(hca, mkey, attr, &mpt);
	return arbel_cmd(hca, &cmd);
}

/* Returns as arbel_cmd_release() does. With 0, the key is dead. */
int arbel_mkey_disable(struct arbel_hca *hca, const struct arbel_mkey *mkey)
{
	struct arbel_cmd cmd = {
		.op = ARBEL_CMD_HW2SW_MPT,
		.op_mod = OP_MOD_NO_OUTPUT,
		.in_mod = arbel_key_index(hca, mkey->key),
	};

	return arbel_cmd_release(hca, &cmd);
}

/* Nobody gets the key's MPT entry again, until the card is stopped. */
void arbel_mkey_leak_key(struct arbel_hca *hca, u32 key)
{
	arbel_number_leak(hca, ARBEL_MPT, hca->family->hw_key(key));
}

int arbel_ring_alloc(struct arbel_hca *hca, struct arbel_ring *ring, size_t bytes, u32 pdn,
		     bool writable)
{
	const struct arbel_mkey_attr attr = arbel_ring_attr(pdn, bytes, PAGE_SHIFT, writable);
	int err;

	err = arbel_buf_alloc(hca, &ring->buf, bytes);
	if (err)
		return err;
	err = arbel_mkey_alloc(hca, &ring->mkey, ring->buf.num_pages);
	if (err)
		goto err_free_buf;
	err = arbel_mtt_write(hca, &ring->mkey.mtt, 0, ring->buf.dma, ring->buf.num_pages) ?:
	      arbel_mkey_enable(hca, &ring->mkey, &attr);
	if (err)
		goto err_free_mkey;
	return 0;

err_free_mkey:
	arbel_mkey_free(hca, &ring->mkey);
err_free_buf:
	arbel_buf_free(hca, &ring->buf);
	return err;
}

static void release_ring(struct arbel_hca *hca, void *data)
{
	struct arbel_ring *ring = data;

	arbel_mkey_free(hca, &ring->mkey);
	arbel_buf_free(hca, &ring->buf);
}

void arbel_ring_free(struct arbel_hca *hca, struct arbel_ring *ring)
{
	if (arbel_mkey_disable(hca, &ring->mkey))
		arbel_leak(hca, ARBEL_NOWHERE, release_ring, ring, sizeof(*ring));
	else
		release_ring(hca, ring);
}
