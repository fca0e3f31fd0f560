/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Turning a CQE into the fields of a work completion. */
#ifndef ARBEL_PATH_DECODE_H
#define ARBEL_PATH_DECODE_H

#include <arbel/path/cq.h>
#include <arbel/path/wq.h>

/**
 * struct arbel_cqe_kind - what an opcode means, so that decoding needs no branch
 * @opcode: of verbs
 * @flags: of verbs; the GRH flag stays only if the CQE has it too
 * @length_mask: all ones if the byte count is valid
 * @length: or else the length
 * @send: whether it is a send queue's
 * @usual: false for an error, a NOP or an unknown opcode
 * @vectors: the same again for &arbel_poll_ops.decode, if env.h has vectors
 */
struct arbel_cqe_kind {
	u32 opcode, flags, length_mask;
	u16 length;
	bool send, usual;
#ifdef ARBEL_ENV_VECTORS
	struct arbel_kind_vectors vectors;
#endif
};

/* The send bit and the five low bits of the opcode lie side by side. */
#define ARBEL_KIND(opcode, send)	((opcode) << 1 | (send))
#define ARBEL_KIND_SHIFT		23
#define ARBEL_CQE_KINDS			64

#ifndef ARBEL_ENV_VECTORS
#define ARBEL_KIND_VECTORS(...)
#endif
#define ARBEL_USUAL(...)		{ __VA_ARGS__, true, ARBEL_KIND_VECTORS(__VA_ARGS__) }
#define ARBEL_SENT(wc, with, mask, bytes) ARBEL_USUAL(ARBEL_VERBS(wc), with, mask, bytes, true)
#define ARBEL_RECEIVED(wc, with) \
	ARBEL_USUAL(ARBEL_VERBS(wc), (with) | ARBEL_VERBS(WC_GRH), ~0U, 0, false)
#define ARBEL_WITH_IMM			ARBEL_VERBS(WC_WITH_IMM)

static const struct arbel_cqe_kind arbel_cqe_kinds[ARBEL_CQE_KINDS] = {
	[ARBEL_KIND(ARBEL_OP_WRITE, 1)]		= ARBEL_SENT(WC_RDMA_WRITE, 0, 0, 0),
	[ARBEL_KIND(ARBEL_OP_WRITE_IMM, 1)]	= ARBEL_SENT(WC_RDMA_WRITE, ARBEL_WITH_IMM, 0, 0),
	[ARBEL_KIND(ARBEL_OP_SEND, 1)]		= ARBEL_SENT(WC_SEND, 0, 0, 0),
	[ARBEL_KIND(ARBEL_OP_SEND_IMM, 1)]	= ARBEL_SENT(WC_SEND, ARBEL_WITH_IMM, 0, 0),
	/* The PRM layouts promise a byte count only for receives. mthca reads it here too. */
	[ARBEL_KIND(ARBEL_OP_READ, 1)]		= ARBEL_SENT(WC_RDMA_READ, 0, ~0U, 0),
	[ARBEL_KIND(ARBEL_OP_COMPARE_SWAP, 1)]	= ARBEL_SENT(WC_COMP_SWAP, 0, 0, 8),
	[ARBEL_KIND(ARBEL_OP_FETCH_ADD, 1)]	= ARBEL_SENT(WC_FETCH_ADD, 0, 0, 8),
	[ARBEL_KIND(ARBEL_OP_BIND, 1)]		= ARBEL_SENT(WC_BIND_MW, 0, 0, 0),

	[ARBEL_KIND(ARBEL_WIRE_SEND_LAST, 0)]	= ARBEL_RECEIVED(WC_RECV, 0),
	[ARBEL_KIND(ARBEL_WIRE_SEND_ONLY, 0)]	= ARBEL_RECEIVED(WC_RECV, 0),
	[ARBEL_KIND(ARBEL_WIRE_SEND_LAST_IMM, 0)] = ARBEL_RECEIVED(WC_RECV, ARBEL_WITH_IMM),
	[ARBEL_KIND(ARBEL_WIRE_SEND_ONLY_IMM, 0)] = ARBEL_RECEIVED(WC_RECV, ARBEL_WITH_IMM),
	[ARBEL_KIND(ARBEL_WIRE_WRITE_LAST_IMM, 0)] =
		ARBEL_RECEIVED(WC_RECV_RDMA_WITH_IMM, ARBEL_WITH_IMM),
	[ARBEL_KIND(ARBEL_WIRE_WRITE_ONLY_IMM, 0)] =
		ARBEL_RECEIVED(WC_RECV_RDMA_WITH_IMM, ARBEL_WITH_IMM),
};

static __always_inline const struct arbel_cqe_kind *arbel_footer_kind(u64 footer)
{
	/* Given an index, the compiler would keep both it and the table's address in registers. */
	size_t offset = (footer >> ARBEL_KIND_SHIFT & (ARBEL_CQE_KINDS - 1)) *
			sizeof(*arbel_cqe_kinds);

	return (const void *)((const u8 *)arbel_cqe_kinds + offset);
}

static __always_inline u32 arbel_footer_address(u64 footer)
{
	return footer >> 32;
}

/* A footer with ones in place of the WQE's size and the reserved bits, which mean nothing. */
static __always_inline u64 arbel_footer_filled(u64 footer)
{
	return footer | ~arbel_pair(-(1U << ARBEL_MIN_LOG_STRIDE), arbel_mask(ARBEL_CQE_OPCODE) |
				    arbel_mask(ARBEL_CQE_SEND) | arbel_mask(ARBEL_CQE_OWNER));
}

static inline bool arbel_footer_is_error(u64 footer)
{
	return arbel_extract(ARBEL_CQE_OPCODE, footer) >= ARBEL_CQE_RECV_ERROR;
}

static inline bool arbel_footer_is_send(u64 footer)
{
	if (arbel_footer_is_error(footer))
		return arbel_extract(ARBEL_CQE_OPCODE, footer) == ARBEL_CQE_SEND_ERROR;
	return arbel_extract(ARBEL_CQE_SEND, footer);
}

/*
 * Sinai 1.0.800 and Arbel 5.1.400 may give a failed receive in the last slot an address just below
 * the ring. Receive rings start at 0.
 */
static inline u32 arbel_recv_address(u64 footer, u32 size, u32 shift)
{
	u32 address = arbel_footer_address(footer);

	if (arbel_footer_is_error(footer) && address >= -(1U << shift))
		return (size - 1) << shift;
	return address;
}

/* The opcode is at the top of the last word, and datagrams have the highest below its sign. */
static __always_inline bool arbel_footer_is_datagram(u64 footer)
{
	return (s32)footer >= (s32)arbel_prep(ARBEL_CQE_OPCODE, ARBEL_WIRE_DATAGRAM);
}

/* Only firmware with checksum offload sets IP_OK. In any CQE but a datagram's it means nothing. */
static __always_inline void arbel_decode_checksum(struct arbel_wc *wc, const struct arbel_cqe *cqe)
{
	if (arbel_get(cqe, ARBEL_CQE_IP_OK) && arbel_get(cqe, ARBEL_CQE_CHECKSUM_HIGH) == 0xff &&
	    arbel_get(cqe, ARBEL_CQE_CHECKSUM_LOW) == 0xff)
		wc->wc_flags |= ARBEL_VERBS(WC_IP_CSUM_OK);
}

/* All that verbs define of a successful send, but for its ID. */
static __always_inline void arbel_decode_send(struct arbel_wc *wc, const struct arbel_cqe *cqe,
					      const struct arbel_cqe_kind *kind,
					      const struct arbel_wq *wq)
{
	wc->byte_len = (arbel_get(cqe, ARBEL_CQE_BYTE_COUNT) & kind->length_mask) | kind->length;
	wc->status = ARBEL_VERBS(WC_SUCCESS);
	wc->opcode = kind->opcode;
	wc->vendor_err = 0;
	wc->wc_flags = kind->flags;
	arbel_wc_set_qp(wc, wq->owner, wq->qpn);
}

/* Any success, but for its ID and checksum. What verbs leave undefined gets what the CQE has. */
static __always_inline void arbel_decode(struct arbel_wc *wc, const struct arbel_cqe *cqe,
					 const struct arbel_cqe_kind *kind,
					 const struct arbel_wq *wq)
{
	/* Four fields share this word, which any store to *@wc might be thought to change. */
	const u32 source = be32_to_cpu(*arbel_word(cqe, ARBEL_CQE_SLID));
	const u32 grh = ARBEL_VERBS(WC_GRH);

	arbel_decode_send(wc, cqe, kind, wq);
	wc->wc_flags &= ~grh | arbel_extract(ARBEL_CQE_GRH, source) * grh;
	wc->slid = arbel_extract(ARBEL_CQE_SLID, source);
	wc->sl = arbel_extract(ARBEL_CQE_SL, source);
	wc->dlid_path_bits = arbel_extract(ARBEL_CQE_PATH_BITS, source);
	wc->src_qp = arbel_get(cqe, ARBEL_CQE_SOURCE_QPN);
	arbel_wc_imm(wc) = *arbel_word(cqe, ARBEL_CQE_IMMEDIATE);
	arbel_wc_set_pkey_index(wc, arbel_get(cqe, ARBEL_CQE_PKEY_INDEX));
}

static inline u32 arbel_status_of(u32 syndrome)
{
	static const u8 statuses[] = {
		[ARBEL_SYNDROME_LOCAL_LENGTH]		= ARBEL_VERBS(WC_LOC_LEN_ERR),
		[ARBEL_SYNDROME_LOCAL_QP_OPERATION]	= ARBEL_VERBS(WC_LOC_QP_OP_ERR),
		[ARBEL_SYNDROME_LOCAL_EE_OPERATION]	= ARBEL_VERBS(WC_LOC_EEC_OP_ERR),
		[ARBEL_SYNDROME_LOCAL_PROTECTION]	= ARBEL_VERBS(WC_LOC_PROT_ERR),
		[ARBEL_SYNDROME_FLUSHED]		= ARBEL_VERBS(WC_WR_FLUSH_ERR),
		[ARBEL_SYNDROME_WINDOW_BIND]		= ARBEL_VERBS(WC_MW_BIND_ERR),
		[ARBEL_SYNDROME_BAD_RESPONSE]		= ARBEL_VERBS(WC_BAD_RESP_ERR),
		[ARBEL_SYNDROME_LOCAL_ACCESS]		= ARBEL_VERBS(WC_LOC_ACCESS_ERR),
		[ARBEL_SYNDROME_REMOTE_INVALID_REQUEST]	= ARBEL_VERBS(WC_REM_INV_REQ_ERR),
		[ARBEL_SYNDROME_REMOTE_ACCESS]		= ARBEL_VERBS(WC_REM_ACCESS_ERR),
		[ARBEL_SYNDROME_REMOTE_OPERATION]	= ARBEL_VERBS(WC_REM_OP_ERR),
		[ARBEL_SYNDROME_RETRIES_EXHAUSTED]	= ARBEL_VERBS(WC_RETRY_EXC_ERR),
		[ARBEL_SYNDROME_RNR_RETRIES_EXHAUSTED]	= ARBEL_VERBS(WC_RNR_RETRY_EXC_ERR),
		[ARBEL_SYNDROME_LOCAL_RDD_VIOLATION]	= ARBEL_VERBS(WC_LOC_RDD_VIOL_ERR),
		[ARBEL_SYNDROME_REMOTE_INVALID_RD]	= ARBEL_VERBS(WC_REM_INV_RD_REQ_ERR),
		[ARBEL_SYNDROME_REMOTE_ABORTED]		= ARBEL_VERBS(WC_REM_ABORT_ERR),
		[ARBEL_SYNDROME_INVALID_EE_NUMBER]	= ARBEL_VERBS(WC_INV_EECN_ERR),
		[ARBEL_SYNDROME_INVALID_EE_STATE]	= ARBEL_VERBS(WC_INV_EEC_STATE_ERR),
	};

	if (syndrome >= sizeof(statuses) || !statuses[syndrome])
		return ARBEL_VERBS(WC_GENERAL_ERR);
	return statuses[syndrome];
}

/* Any CQE, but for ID and checksum. An unknown opcode reads as a send or receive, as in mthca. */
static inline void arbel_decode_any(struct arbel_wc *wc, const struct arbel_cqe *cqe, u64 footer,
				    const struct arbel_wq *wq)
{
	const struct arbel_cqe_kind *kind = arbel_footer_kind(footer);

	if (!kind->usual)
		kind = &arbel_cqe_kinds[arbel_footer_is_send(footer) ?
					ARBEL_KIND(ARBEL_OP_SEND, 1) :
					ARBEL_KIND(ARBEL_WIRE_SEND_ONLY, 0)];
	if (!arbel_footer_is_error(footer)) {
		arbel_decode(wc, cqe, kind, wq);
		return;
	}
	*wc = (struct arbel_wc){
		.status = arbel_status_of(arbel_get(cqe, ARBEL_CQE_SYNDROME)),
		.opcode = kind->opcode,
		.vendor_err = arbel_get(cqe, ARBEL_CQE_VENDOR_CODE),
	};
	arbel_wc_set_qp(wc, wq->owner, wq->qpn);
}

#endif
