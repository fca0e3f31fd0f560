/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* QPs and SRQs on the rig's hosts. Offsets are written out here, not taken from the model. */
#ifndef ENDPOINT_H
#define ENDPOINT_H

#include "model_rig.h"
#include "util/base.h"

#define ENDPOINT_DATA		(256 << 10)
#define ENDPOINT_WQES		64
#define ENDPOINT_STRIDE		128
#define ENDPOINT_MTU		1024
#define ENDPOINT_QKEY		0x11223344
#define ENDPOINT_PSN		0xfffff0	/* so that every longer test crosses the wrap */
#define ENDPOINT_TIMEOUT	(4096ULL << 10)	/* nanoseconds */

enum service { RC = 0, UC = 1, UD = 3, MLX = 7 };
enum { IN_RESET, IN_INIT, IN_RTR, IN_RTS, IN_SQE, IN_SQD, IN_ERROR, IN_DRAINING };

enum {
	NOP = 0x00, WRITE = 0x08, WRITE_IMM, SEND, SEND_IMM,
	READ = 0x10, COMPARE_SWAP, FETCH_ADD, BIND = 0x18,
};

/* The fields of the QP context that tests change or look at */
#define CTX_STATE		FIELD(0x00, 31, 28)
#define CTX_TYPE		FIELD(0x00, 18, 16)
#define CTX_MIGRATION		FIELD(0x00, 12, 11)
#define CTX_MTU			FIELD(0x08, 31, 29)
#define CTX_LOG_MAX_MESSAGE	FIELD(0x08, 28, 24)
#define CTX_LOG_SQ_STRIDE	FIELD(0x08, 10, 8)
#define CTX_REMOTE_QPN		FIELD(0x14, 23, 0)
#define CTX_PKEY_INDEX		FIELD(0x20, 6, 0)
#define CTX_PORT		FIELD(0x20, 25, 24)
#define CTX_DLID		FIELD(0x24, 15, 0)
#define CTX_RNR_RETRIES		FIELD(0x24, 31, 29)
#define CTX_TIMEOUT		FIELD(0x28, 31, 27)
#define CTX_SL			FIELD(0x2c, 31, 28)
#define CTX_PD			FIELD(0x64, 23, 0)
#define CTX_SIGNAL_ALL		FIELD(0x70, 3, 3)
#define CTX_SEND_READ		FIELD(0x70, 15, 15)
#define CTX_RETRIES		FIELD(0x70, 18, 16)
#define CTX_LOG_INITIATOR	FIELD(0x70, 23, 21)
#define CTX_SEND_PSN		FIELD(0x78, 23, 0)
#define CTX_SEND_CQN		FIELD(0x7c, 23, 0)
#define CTX_RIC			FIELD(0x90, 4, 4)
#define CTX_SERVE_WRITE		FIELD(0x90, 14, 14)
#define CTX_LOG_RESPONDER	FIELD(0x90, 23, 21)
#define CTX_RECV_PSN		FIELD(0x94, 23, 0)
#define CTX_RNR_TIMER		FIELD(0x94, 28, 24)
#define CTX_QKEY		FIELD(0xa8, 31, 0)

/* A QP's receive ring, or an SRQ. */
struct receives {
	struct host *host;
	u32 number;
	u32 record;
	u32 posted;
	u32 rung;
	u32 doorbell;		/* describes the first WQE that is built and not rung */
	bool shared;
	u8 *ring;
};

struct endpoint {
	struct host *host;
	u32 qpn;
	enum service service;
	u8 context[0xc0];	/* what the next transition is given */
	struct host_ring cq;	/* for both queues */
	u8 *data;
	u64 address;		/* of @data, under the host's key */
	struct receives rq;

	u8 *sq;
	u8 *vectors;		/* in Tavor mode, one for each WQE */
	u32 sq_record;
	u32 built;
	u32 rung;
	u32 doorbell[2];	/* describes the first WQE that is built and not rung */
};

struct piece {
	u32 offset;		/* into the endpoint's data */
	u32 length;		/* 0 ends a list */
	u32 key;		/* 0 for the host's */
};

#define PIECES(...)	((const struct piece[3]) { __VA_ARGS__ })

struct work {
	u8 opcode;
	u8 flags;		/* besides the bit that is always set, and the signal bit */
	bool quiet;
	bool fence;
	bool is_inline;		/* the first piece */
	u32 immediate;
	u64 remote;
	u32 rkey;		/* 0 for the host's, which is the same on both */
	u64 swap_add, compare;
	const u8 *segment;	/* a datagram or bind segment, as it is */
	struct piece pieces[3];
};

/* Allocates the queues and fills in a context. The card hears nothing of the QP yet. */
void endpoint_init(struct endpoint *ep, struct host *host, enum service service, u32 qpn);
void endpoint_use_srq(struct endpoint *ep, const struct receives *srq);
/* Points the two contexts at each other. */
void endpoint_pair(struct endpoint *a, struct endpoint *b);
unsigned int endpoint_modify(struct endpoint *ep, u16 opcode, u32 options);
/* From reset up to @state. Returns the first status that is not 0. */
unsigned int endpoint_raise(struct endpoint *ep, unsigned int state);
/* The context, in the host's outbox. */
const u8 *endpoint_query(struct endpoint *ep);
u16 endpoint_lid(const struct endpoint *ep);

u8 *endpoint_wqe(const struct endpoint *ep, u32 counter);
/* Writes and links the next send WQE, and returns it. */
u8 *endpoint_build(struct endpoint *ep, const struct work *work);
/* Updates the record and rings for all that was built. The engine has not run yet. */
void endpoint_ring(struct endpoint *ep);
/* Both of those, and runs the engine. */
void endpoint_post(struct endpoint *ep, const struct work *work);
/* Fills in a datagram segment from @ep to @to, without a GRH. */
void endpoint_address(const struct endpoint *ep, const struct endpoint *to, u8 segment[48]);

/* Writes a receive into @ep's data, to @queue. Returns the WQE. */
u8 *receives_build(struct receives *queue, const struct endpoint *ep, const struct piece *pieces);
void receives_ring(struct receives *queue);
/* Both of those. */
u8 *receives_post(struct receives *queue, const struct endpoint *ep, const struct piece *pieces);
u8 *endpoint_receive(struct endpoint *ep, u32 offset, u32 length);
/* Fills the inbox for SW2HW_SRQ. */
void receives_describe_srq(struct receives *srq, struct host *host, u32 srqn);

#endif
