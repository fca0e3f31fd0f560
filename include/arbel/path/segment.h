/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Writing the segments of a WQE.
 *
 * Each function writes at @seg and returns where the next segment goes, or NULL for a bad WR.
 */
#ifndef ARBEL_PATH_SEGMENT_H
#define ARBEL_PATH_SEGMENT_H

#include <arbel/path/layout.h>

/* Two words, where swapping each by itself is cheaper than joining them for one store. */
static __always_inline void *arbel_put_words(void *seg, u32 high, u32 low)
{
	__be32 *word = seg;

	word[0] = cpu_to_be32(high);
	word[1] = cpu_to_be32(low);
	return word + 2;
}

#define ARBEL_CTRL(signaled, solicited) \
	cpu_to_be32(arbel_mask(ARBEL_WQE_ALWAYS1) | arbel_prep(ARBEL_WQE_SIGNALED, signaled) | \
		    arbel_prep(ARBEL_WQE_SOLICITED, solicited))

/* Begins a send. @flags are those of verbs. The card reads @imm only if the opcode has it. */
static __always_inline void *arbel_put_ctrl(void *seg, unsigned int flags, __be32 imm)
{
	enum { SIGNALED = ARBEL_VERBS(SEND_SIGNALED), SOLICITED = ARBEL_VERBS(SEND_SOLICITED) };
	static const __be32 words[] = {
		[0]			= ARBEL_CTRL(0, 0),
		[SIGNALED]		= ARBEL_CTRL(1, 0),
		[SOLICITED]		= ARBEL_CTRL(0, 1),
		[SIGNALED | SOLICITED]	= ARBEL_CTRL(1, 1),
	};
	__be32 ctrl = words[flags & (SIGNALED | SOLICITED)];
	struct arbel_wqe *wqe = seg;

	if (flags & ARBEL_VERBS(SEND_IP_CSUM))
		ctrl |= cpu_to_be32(arbel_mask(ARBEL_WQE_IP_CHECKSUM) |
				    arbel_mask(ARBEL_WQE_TCP_UDP_CHECKSUM));
	*arbel_word(wqe, ARBEL_WQE_ALWAYS1) = ctrl;
	*arbel_word(wqe, ARBEL_WQE_IMMEDIATE) = imm;
	return wqe + 1;
}

#define ARBEL_LID_PERMISSIVE	0xffff

/* Begins a send on an MLX QP, of a packet whose headers address it to @av. */
static inline void *arbel_put_mlx_ctrl(void *seg, const struct arbel_av *av, bool signaled,
				       bool vl15)
{
	u32 dlid = arbel_get(av, ARBEL_AV_DLID);
	struct arbel_wqe *wqe = seg;

	return arbel_put_words(arbel_word(wqe, ARBEL_WQE_SIGNALED),
			       arbel_prep(ARBEL_WQE_SIGNALED, signaled) |
			       arbel_prep(ARBEL_WQE_MLX_SL, arbel_get(av, ARBEL_AV_SL)) |
			       arbel_prep(ARBEL_WQE_MLX_KEEP_SLID, dlid == ARBEL_LID_PERMISSIVE) |
			       arbel_prep(ARBEL_WQE_MLX_VL15, vl15),
			       arbel_prep(ARBEL_WQE_MLX_DLID, dlid));
}

static __always_inline void *arbel_put_remote(void *seg, u64 address, u32 rkey)
{
	struct arbel_remote *remote = seg;

	arbel_set64(remote, ARBEL_REMOTE_ADDRESS, address);
	arbel_pair_set(arbel_word(remote, ARBEL_REMOTE_KEY), arbel_pair(rkey, 0));
	return remote + 1;
}

static __always_inline void *arbel_put_atomic(void *seg, u64 swap_add, u64 compare)
{
	struct arbel_atomic *atomic = seg;

	arbel_set64(atomic, ARBEL_ATOMIC_SWAP_ADD, swap_add);
	arbel_set64(atomic, ARBEL_ATOMIC_COMPARE, compare);
	return atomic + 1;
}

/* Binds a type 1 window. @access has the flags of verbs. A @length of 0 unbinds. */
static inline void *arbel_put_bind(void *seg, unsigned int access, u32 new_rkey, u32 region_lkey,
				   u64 address, u64 length)
{
	struct arbel_bind *bind = seg;

	*bind = (struct arbel_bind){};
	arbel_set(bind, ARBEL_BIND_READ, !!(access & ARBEL_VERBS(ACCESS_REMOTE_READ)));
	arbel_set(bind, ARBEL_BIND_WRITE, !!(access & ARBEL_VERBS(ACCESS_REMOTE_WRITE)));
	arbel_set(bind, ARBEL_BIND_ATOMIC, !!(access & ARBEL_VERBS(ACCESS_REMOTE_ATOMIC)));
	arbel_set(bind, ARBEL_BIND_NEW_KEY, new_rkey);
	arbel_set(bind, ARBEL_BIND_REGION_KEY, region_lkey);
	arbel_set64(bind, ARBEL_BIND_ADDRESS, address);
	arbel_set64(bind, ARBEL_BIND_LENGTH, length);
	return bind + 1;
}

/* A data segment. */
static __always_inline void *arbel_put_buffer(void *seg, u64 address, u32 length, u32 lkey)
{
	struct arbel_data *data = seg;

	arbel_put_words(arbel_word(data, ARBEL_DATA_LENGTH), length, lkey);
	arbel_set64(data, ARBEL_DATA_ADDRESS, address);
	return data + 1;
}

/* env.h may do these two with vectors. */
#ifndef ARBEL_ENV_VECTORS
static __always_inline void arbel_put_sge(void *seg, const struct arbel_sge *sge)
{
	arbel_put_buffer(seg, sge->addr, sge->length, sge->lkey);
}

static __always_inline void arbel_put_rdma_wr(void *seg, const struct arbel_send_wr *wr)
{
	arbel_put_remote(seg, arbel_rdma_wr(wr)->remote_addr, arbel_rdma_wr(wr)->rkey);
}
#endif

/* A data segment's buffer cannot be empty, nor 2 GiB or more, which would read as inline. */
static __always_inline bool arbel_length_fits(u32 length)
{
	return (s32)length > 0;
}

/* Leaves an empty buffer out, and refuses one that is too long. */
static __always_inline void *arbel_put_data(void *seg, u64 address, u32 length, u32 lkey)
{
	if (unlikely(!arbel_length_fits(length)))
		return length ? NULL : seg;
	return arbel_put_buffer(seg, address, length, lkey);
}

static __always_inline void *arbel_put_sges(void *seg, const struct arbel_sge *sge, size_t count,
					    u32 max_sge)
{
	if (unlikely(count > max_sge))
		return NULL;
	if (count == 1)
		return arbel_put_data(seg, sge->addr, sge->length, sge->lkey);
	for (const struct arbel_sge *end = sge + count; sge != end; sge++) {
		if (likely(arbel_length_fits(sge->length))) {
			arbel_put_sge(seg, sge);
			seg = (struct arbel_data *)seg + 1;
		} else if (sge->length) {
			return NULL;
		}
	}
	return seg;
}

/* Copies @length bytes, which is at least @piece, in pieces of which the last may overlap. */
static __always_inline void arbel_copy_pieces(u8 *to, const u8 *from, size_t length, size_t piece)
{
	size_t done = 0;

	do {
		__builtin_memcpy(to + done, from + done, piece);
		done += piece;
	} while (done + piece < length);
	__builtin_memcpy(to + length - piece, from + length - piece, piece);
}

/* Inline data is short. A call would cost more than the copy, in registers saved for it. */
static __always_inline void arbel_copy_short(u8 *to, const u8 *from, size_t length)
{
	if (length > 64)
		arbel_copy_pieces(to, from, length, 32);
	else if (length >= 16)
		arbel_copy_pieces(to, from, length, 16);
	else if (length >= 4)
		arbel_copy_pieces(to, from, length, 4);
	else if (length)
		arbel_copy_pieces(to, from, length, 1);
}

/* Adds to the *@used bytes of the inline segment at @seg. Returns false if that passes @max. */
static __always_inline bool arbel_inline_append(void *seg, u32 *used, u32 max, const void *data,
						size_t length)
{
	if (unlikely(length > max - *used))
		return false;
	arbel_copy_short((u8 *)seg + ARBEL_INLINE_HEADER + *used, data, length);
	*used += length;
	return true;
}

/* Closes an inline segment of @count buffers. As in libmthca, only a count of 0 leaves it out. */
static __always_inline void *arbel_inline_end(void *seg, size_t count, u32 used)
{
	struct arbel_data *data = seg;

	if (unlikely(!count))
		return seg;
	*arbel_word(data, ARBEL_DATA_LENGTH) = cpu_to_be32(arbel_mask(ARBEL_DATA_INLINE) | used);
	return data + arbel_inline_units(used);
}

static __always_inline void *arbel_inline_list(void *seg, const struct arbel_sge *sge, size_t count,
					       u32 max_inline)
{
	u32 used = 0;

	for (const struct arbel_sge *end = sge + count; sge != end; sge++)
		if (!arbel_inline_append(seg, &used, max_inline, (void *)(uintptr_t)sge->addr,
					 sge->length))
			return NULL;
	return arbel_inline_end(seg, count, used);
}

/* The addresses in the list are the CPU's. The usual list of one gets code with no loop. */
static __always_inline void *arbel_put_inline(void *seg, const struct arbel_sge *sge, size_t count,
					      u32 max_sge, u32 max_inline)
{
	if (unlikely(count > max_sge))
		return NULL;
	if (likely(count == 1))
		return arbel_inline_list(seg, sge, 1, max_inline);
	return arbel_inline_list(seg, sge, count, max_inline);
}

/*
 * The SGEs of a send WQE. Sinai fails an RDMA write that has no data segment, so a write whose SGEs
 * are all empty gets an empty inline segment in their place.
 */
static __always_inline void *arbel_put_gather(void *seg, const struct arbel_sge *sge, size_t count,
					      u32 max_sge, enum arbel_wqe_opcode opcode)
{
	void *end = arbel_put_sges(seg, sge, count, max_sge);

	if (unlikely(end == seg) && (opcode == ARBEL_OP_WRITE || opcode == ARBEL_OP_WRITE_IMM))
		return arbel_inline_end(seg, count, 0);
	return end;
}

/* Ends an MLX packet with four bytes for the card to put the ICRC in. */
static inline void *arbel_put_icrc(void *seg)
{
	((struct arbel_data *)seg)->word[1] = 0;
	return arbel_inline_end(seg, 1, sizeof(u32));
}

#endif
