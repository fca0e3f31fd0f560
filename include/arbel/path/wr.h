/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Turning a send WR into the segments of a WQE, as far as all families do that alike. */
#ifndef ARBEL_PATH_WR_H
#define ARBEL_PATH_WR_H

#include <arbel/path/segment.h>
#include <arbel/path/wq.h>

/**
 * struct arbel_sq_batch - WQEs that are being built
 * @sq: the send queue, whose lock is held from arbel_sq_begin() until the batch ends
 * @last: the Next segment that will lead to the next WQE; it begins the one last added
 * @next: the number of the next WR
 * @address: that of its slot, once arbel_sq_slot() has given it
 */
struct arbel_sq_batch {
	struct arbel_wq *sq;
	void *last;
	u32 next, address;
};

/* A WR's data, by SGEs or inline as it asks. */
static __always_inline void *arbel_put_payload(void *seg, const struct arbel_wq *sq,
					       const struct arbel_send_wr *wr,
					       enum arbel_wqe_opcode opcode)
{
	if (wr->send_flags & ARBEL_VERBS(SEND_INLINE))
		return arbel_put_inline(seg, wr->sg_list, wr->num_sge, sq->max_sge, sq->max_inline);
	return arbel_put_gather(seg, wr->sg_list, wr->num_sge, sq->max_sge, opcode);
}

/* A bit for each verbs opcode of @service that can be posted. */
static __always_inline u32 arbel_service_opcodes(enum arbel_service service)
{
	u32 opcodes = 1 << ARBEL_VERBS(WR_SEND) | 1 << ARBEL_VERBS(WR_SEND_WITH_IMM);

	if (service == ARBEL_SERVICE_RC || service == ARBEL_SERVICE_UC)
		opcodes |= 1 << ARBEL_VERBS(WR_RDMA_WRITE) |
			   1 << ARBEL_VERBS(WR_RDMA_WRITE_WITH_IMM);
	if (service == ARBEL_SERVICE_RC)
		opcodes |= 1 << ARBEL_VERBS(WR_RDMA_READ) |
			   1 << ARBEL_VERBS(WR_ATOMIC_CMP_AND_SWP) |
			   1 << ARBEL_VERBS(WR_ATOMIC_FETCH_AND_ADD);
	return opcodes;
}

static __always_inline bool arbel_service_has(enum arbel_service service, unsigned int opcode)
{
	return opcode <= ARBEL_VERBS(WR_ATOMIC_FETCH_AND_ADD) &&
	       (service == ARBEL_SERVICE_RC || arbel_service_opcodes(service) >> opcode & 1);
}

/* The card's opcode for one that arbel_service_has(). */
static __always_inline enum arbel_wqe_opcode arbel_opcode_of(unsigned int opcode)
{
	static const u8 opcodes[] = {
		[ARBEL_VERBS(WR_RDMA_WRITE)]		= ARBEL_OP_WRITE,
		[ARBEL_VERBS(WR_RDMA_WRITE_WITH_IMM)]	= ARBEL_OP_WRITE_IMM,
		[ARBEL_VERBS(WR_SEND)]			= ARBEL_OP_SEND,
		[ARBEL_VERBS(WR_SEND_WITH_IMM)]		= ARBEL_OP_SEND_IMM,
		[ARBEL_VERBS(WR_RDMA_READ)]		= ARBEL_OP_READ,
		[ARBEL_VERBS(WR_ATOMIC_CMP_AND_SWP)]	= ARBEL_OP_COMPARE_SWAP,
		[ARBEL_VERBS(WR_ATOMIC_FETCH_AND_ADD)]	= ARBEL_OP_FETCH_ADD,
	};

	return (enum arbel_wqe_opcode)opcodes[opcode];
}

/* The flags of verbs that mean something to @service. */
static __always_inline unsigned int arbel_service_flags(enum arbel_service service,
							unsigned int flags)
{
	return service == ARBEL_SERVICE_UD ? flags : flags & ~ARBEL_VERBS(SEND_IP_CSUM);
}

/* Reads and atomics. The card writes their data, so it cannot be inline. */
static __always_inline bool arbel_opcode_fetches(enum arbel_wqe_opcode opcode)
{
	return opcode >= ARBEL_OP_READ;
}

/* An atomic's operands take the place of one SGE. */
static __always_inline u32 arbel_sq_max_sge(const struct arbel_wq *sq, enum arbel_wqe_opcode opcode)
{
	return sq->max_sge - (opcode > ARBEL_OP_READ);
}

static __always_inline void *arbel_put_atomic_wr(void *seg, const struct arbel_wq *sq,
						 const struct arbel_send_wr *wr,
						 enum arbel_wqe_opcode opcode)
{
	u64 compare_add = arbel_atomic_wr(wr)->compare_add;
	bool swap = opcode == ARBEL_OP_COMPARE_SWAP;

	seg = arbel_put_remote(seg, arbel_atomic_wr(wr)->remote_addr, arbel_atomic_wr(wr)->rkey);
	seg = arbel_put_atomic(seg, swap ? arbel_atomic_wr(wr)->swap : compare_add,
			       swap ? compare_add : 0);
	return arbel_put_sges(seg, wr->sg_list, wr->num_sge, arbel_sq_max_sge(sq, opcode));
}

/**
 * arbel_put_connected() - write all that follows the control segment, on an RC or UC QP
 * @seg: where it goes
 * @sq: the send queue
 * @wr: the WR
 * @opcode: of verbs, and one that arbel_service_has(); it stands in for the WR's own
 *
 * Return: the end of the WQE, or NULL for a bad WR.
 */
static __always_inline void *arbel_put_connected(void *seg, const struct arbel_wq *sq,
						 const struct arbel_send_wr *wr,
						 unsigned int opcode)
{
	const bool is_inline = wr->send_flags & ARBEL_VERBS(SEND_INLINE);

	/* The rarest first, and writes and reads as one: a mix then has the fewest surprises. */
	if (opcode > ARBEL_VERBS(WR_RDMA_READ))
		return unlikely(is_inline) ? NULL :
		       arbel_put_atomic_wr(seg, sq, wr, arbel_opcode_of(opcode));
	if (opcode == ARBEL_VERBS(WR_SEND) || opcode == ARBEL_VERBS(WR_SEND_WITH_IMM))
		return arbel_put_payload(seg, sq, wr, ARBEL_OP_SEND);
	if (is_inline && unlikely(opcode == ARBEL_VERBS(WR_RDMA_READ)))
		return NULL;
	seg = arbel_put_remote(seg, arbel_rdma_wr(wr)->remote_addr, arbel_rdma_wr(wr)->rkey);
	return arbel_put_payload(seg, sq, wr, arbel_opcode_of(opcode));
}

#endif
