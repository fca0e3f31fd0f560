/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * arbel_decode() with 32-byte vectors, for a little-endian CPU. A CQE is 32 bytes, and so is struct
 * ibv_wc from vendor_err on, so one is a shuffle of the other with a few bits masked and set.
 */
#ifndef ARBEL_VECTOR_H
#define ARBEL_VECTOR_H

#include <assert.h>

#include <arbel/path/decode.h>

#define WORDS	u32 __attribute__((vector_size(32)))
#define BYTES	u8 __attribute__((vector_size(32)))

struct unaligned {
	WORDS words;
} __attribute__((packed, may_alias));

static_assert(sizeof(struct ibv_wc) - offsetof(struct ibv_wc, vendor_err) == sizeof(WORDS),
	      "struct ibv_wc has changed");

/* By kind: the completion of a CQE of zeroes, and the bits that a CQE can change. */
static struct vector_kind {
	struct ibv_wc set;
	WORDS keep;
} __attribute__((aligned(128))) vector_kinds[ARBEL_CQE_KINDS];

static __always_inline struct unaligned *vector_in(struct ibv_wc *wc)
{
	return (struct unaligned *)&wc->vendor_err;
}

/* Learns the masks from arbel_decode(), so that what each kind means is written only there. */
static void vector_setup(void)
{
	const struct arbel_wq low = { .qpn = 0 }, high = { .qpn = arbel_mask(ARBEL_CQE_QPN) };
	struct arbel_cqe zeroes = {}, ones;
	static struct ibv_wc all;

	memset(&ones, 0xff, sizeof(ones));
	for (size_t i = 0; i < ARBEL_CQE_KINDS; i++) {
		struct vector_kind *kind = &vector_kinds[i];

		arbel_decode(&kind->set, &zeroes, &arbel_cqe_kinds[i], &low);
		arbel_decode(&all, &ones, &arbel_cqe_kinds[i], &high);
		kind->keep = vector_in(&kind->set)->words ^ vector_in(&all)->words;
	}
}

static __always_inline void vector_decode(struct ibv_wc *wc, const struct arbel_cqe *cqe,
					  size_t index)
{
	/* The last three are the word with the sender's address: as it is, and twice shifted. */
	const WORDS source = { 0, 5, 4, 0, 2, 3, 3, 3 };
	const WORDS shifts = { 0, 0, 0, 0, 0, 0, 4, 15 };
	const BYTES order = {
		0, 1, 2, 3,		/* vendor_err, masked */
		7, 6, 5, 4,		/* byte_len */
		8, 9, 10, 11,		/* imm_data, which stays big-endian */
		15, 14, 13, 12,		/* qp_num */
		19, 18, 17, 16,		/* src_qp */
		28, 28, 28, 28,		/* wc_flags, from the GRH bit */
		20, 20, 23, 22,		/* pkey_index, masked; slid */
		24, 21, 21, 21,		/* sl; dlid_path_bits */
	};
	struct vector_kind *kind = &vector_kinds[index];
	WORDS words = __builtin_shuffle(((const struct unaligned *)cqe)->words, source) >> shifts;

	words = (WORDS)__builtin_shuffle((BYTES)words, order);
	memcpy((u8 *)wc + offsetof(struct ibv_wc, status), &kind->set.status, 2 * sizeof(u32));
	vector_in(wc)->words = (words & kind->keep) | vector_in(&kind->set)->words;
}

#endif
