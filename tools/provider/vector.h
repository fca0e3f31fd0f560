/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * arbel_decode() with 32-byte vectors, for a little-endian CPU. A CQE is 32 bytes, and so is struct
 * ibv_wc from vendor_err on, so one is a shuffle of the other with a few bits masked and set.
 */
#ifndef ARBEL_VECTOR_H
#define ARBEL_VECTOR_H

#include <assert.h>

#include <arbel/path/decode.h>

#define ARBEL_32_BYTES	u8 __attribute__((vector_size(32)))

struct unaligned {
	ARBEL_8_WORDS words;
} __attribute__((packed, may_alias));

static_assert(sizeof(struct ibv_wc) - offsetof(struct ibv_wc, vendor_err) == 32,
	      "struct ibv_wc has changed");
static_assert(offsetof(struct ibv_wc, pkey_index) - offsetof(struct ibv_wc, status) == 32,
	      "struct ibv_wc has changed");

/* One store, from status to wc_flags. A loop prepares it once. */
static __always_inline void vector_decode_brief(struct ibv_wc *wc,
						const struct arbel_cqe_kind *kind, u32 qpn)
{
	const ARBEL_8_WORDS later = { 0, 0, 0, 1, 2, 3, 4, 5 };
	const ARBEL_8_WORDS rest = { IBV_WC_SUCCESS, kind->opcode, 0, 0, 0, qpn };

	((struct unaligned *)&wc->status)->words =
		__builtin_shuffle(kind->vectors.set, later) | rest;
}

static __always_inline void vector_decode(struct ibv_wc *wc, const struct arbel_cqe *cqe,
					  const struct arbel_cqe_kind *kind,
					  const struct arbel_wq *wq, bool brief)
{
	/* The last three are the word with the sender's address: as it is, and twice shifted. */
	const ARBEL_8_WORDS source = { 0, 5, 4, 0, 2, 3, 3, 3 };
	const ARBEL_8_WORDS shifts = { 0, 0, 0, 0, 0, 0, 4, 15 };
	const ARBEL_32_BYTES order = {
		0, 1, 2, 3,		/* vendor_err, masked */
		7, 6, 5, 4,		/* byte_len */
		8, 9, 10, 11,		/* imm_data, which stays big-endian */
		15, 14, 13, 12,		/* qp_num */
		19, 18, 17, 16,		/* src_qp */
		28, 28, 28, 28,		/* wc_flags, from the GRH bit */
		20, 20, 23, 22,		/* pkey_index, masked; slid */
		24, 21, 21, 21,		/* sl; dlid_path_bits */
	};
	ARBEL_8_WORDS words = ((const struct unaligned *)cqe)->words;

	if (brief) {
		vector_decode_brief(wc, kind, wq->qpn);
		return;
	}
	/* On AMD's Zen 3 the shuffle is much slower if the compiler merges the load into it. */
	__asm__("" : "+x"(words));
	words = __builtin_shuffle(words, source) >> shifts;
	words = (ARBEL_8_WORDS)__builtin_shuffle((ARBEL_32_BYTES)words, order);
	words &= kind->vectors.keep;
	memcpy((u8 *)wc + offsetof(struct ibv_wc, status), &kind->vectors.status_and_opcode,
	       sizeof(u64));
	((struct unaligned *)&wc->vendor_err)->words = words | kind->vectors.set;
}

#endif
