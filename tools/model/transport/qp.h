/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The state of QPs and SRQs, and the calls between the files of the transport. */
#ifndef MODEL_TRANSPORT_QP_H
#define MODEL_TRANSPORT_QP_H

#include "core/card.h"
#include "fabric/port.h"
#include "queues/cqe.h"
#include "runtime/scheduler.h"
#include "transport/wqe.h"

/* A QP's job sends at most this many packets before the scheduler chooses again. */
#define STEP_PACKETS		16
#define MANAGEMENT_PRIORITY	16	/* above every service level */
#define QPC_SIZE		0xc0
#define MAX_MESSAGE		BIT(31)

struct qp;

enum qp_state {
	QP_RESET,
	QP_INIT,
	QP_RTR,
	QP_RTS,
	QP_SQ_ERROR,
	QP_SQ_DRAINED,
	QP_ERROR,
	QP_DRAINING,
};

enum qp_type {
	QP_RC = 0,
	QP_UC = 1,
	QP_UD = 3,
	QP_MLX = 7,
};

enum migration {
	PATH_ARMED = 0,
	PATH_REARM = 1,
	PATH_MIGRATED = 3,
};

/* The values of the switch error_entries. */
enum { COVERS_QUEUE, COVERS_DOORBELL, COVERS_ONE_RECEIVE };

/* A QP's address path and a datagram's address vector agree on these. */
#define ADDRESS_SIZE		0x20
#define ADDRESS_PD		FIELD(0x00, 23, 0)	/* of a vector only */
#define ADDRESS_PORT		FIELD(0x00, 25, 24)
#define ADDRESS_DLID		FIELD(0x04, 15, 0)
#define ADDRESS_PATH_BITS	FIELD(0x04, 22, 16)
#define ADDRESS_GLOBAL		FIELD(0x04, 23, 23)
#define ADDRESS_HOP_LIMIT	FIELD(0x08, 7, 0)
#define ADDRESS_GID_INDEX	FIELD(0x08, 21, 16)
#define ADDRESS_CLASS_FLOW	FIELD(0x0c, 27, 0)
#define ADDRESS_SL		FIELD(0x0c, 31, 28)
#define ADDRESS_DGID		0x10

/*
 * Where a work queue and its doorbell record lie. In Tavor mode the card knows no ring: @base has
 * only its high word, @stride is the size of the largest WQE, and @size counts the model's slots.
 */
struct wq {
	u64 base;
	u32 size;
	u32 stride;
	u32 lkey;
	u32 pd;
	u32 uar;
	u32 record;
};

/* What the card remembers of a send WQE between its doorbell and its completion. */
struct send_slot {
	u64 address;
	struct wqe_link link;
	bool linked;		/* @link is known */
	bool rung;		/* the first WQE of a doorbell */
	u8 flags;
	u32 length;
	u64 psn;
};

/* The counters run free: done <= cursor <= started <= posted. */
struct send_queue {
	struct wq ring;
	struct send_slot *slots;
	u32 cqn;
	u32 done;		/* the oldest WQE not completed */
	u32 cursor;		/* the WQE being sent; goes back on a retry */
	u32 started;		/* the first WQE of which nothing was sent yet */
	u32 posted;
	u8 fault;		/* the cursor's WQE fails so, once those before it are done */
	struct send_wqe sending;
	struct send_wqe completing;	/* the read or atomic whose response is arriving */
};

/* What a card in Tavor mode remembers of a receive WQE that was rung and is not yet taken. */
struct recv_slot {
	u32 address;
	u32 next_address;
	u8 units;
	bool rung;		/* the first WQE of a doorbell */
};

/* A QP's own receive queue, or an SRQ's. */
struct recv_queue {
	const struct recv_ops *ops;
	struct wq ring;
	u32 number;
	bool shared;
	bool broken;		/* for good: nothing more is taken or flushed */
	u32 taken;
	u64 next;		/* mem-free: address of the next WQE to take */
	u32 posted;		/* the rest is for Tavor mode */
	struct recv_slot *slots;
};

/* How a family finds its receive WQEs. */
struct recv_ops {
	/* WQEs posted and not yet taken, or -1 if the queue is unusable. */
	int (*available)(struct card *card, const struct recv_queue *queue);
	/* Moves an available WQE into @qp->recv. False if the queue is unusable. */
	bool (*take)(struct qp *qp, struct recv_queue *queue);
	/* The same for a flush of the QP's own queue, which needs only the address and size. */
	void (*skip)(struct qp *qp);
	/* Finishes the error completion of a WQE of the QP's own queue. It may cover more. */
	void (*fail)(struct qp *qp, struct completion *completion);
};

struct srq {
	struct recv_queue queue;
	u32 srqn;
	u32 users;
	u16 limit;
};

/* PSNs here are not cut to 24 bits, so that they compare plainly. */
struct requester {
	u64 unacked;
	u64 next;
	u64 highest;		/* past the last PSN ever used */
	u64 asked;		/* past the last PSN sent that must draw a response */
	u32 reads;		/* reads and atomics between done and the cursor */
	u32 epoch;		/* changes on progress and on a retry, which outdates probes */
	u8 retries;
	u8 rnr_retries;
	bool recovering;	/* went back, and has seen no progress since */
	bool rnr_wait;
	struct timer timer;
};

/* A read or atomic that the responder has accepted. It is kept, to answer duplicates. */
struct response {
	u32 psn;
	u32 packets;
	u32 sent;
	u32 resumed;		/* the packet with which the latest request began */
	u32 rkey;
	u32 left;
	u32 msn;
	u64 value;		/* a read's next address, or what an atomic found */
	bool atomic;
	bool finished;		/* at least once */
};

struct responder {
	u32 psn;
	u32 msn;
	unsigned int message;	/* PKT_SEND or PKT_WRITE while inside one */
	u32 received;
	u32 length;
	u32 rkey;
	u64 va;
	bool established;
	bool nak_sent;		/* later packets are dropped silently until the expected one */
	bool ack_due;
	bool failing;		/* the due NAK is the last thing that this QP sends */
	u8 ack_syndrome;
	u32 ack_psn;
	/* Free-running. Responses from @responding up to @response_end are due. */
	u32 accepted;
	u32 responding;
	u32 response_end;
	struct response *responses;	/* RC only */
};

#define MAX_RESPONSES	BIT(LOG_MAX_RESPONDER_READS)

/* What the transport needs of the context, decoded whenever that changes. */
struct qp_attr {
	struct port *port;
	const u8 *path;
	const u8 *alt_path;
	u64 max_message;
	u64 rdb_base;	/* ICM address */
	u32 mtu;
	u32 remote_qpn;
	u32 qkey;
	u32 initiator_depth;
	u32 responder_depth;
	/* PKT_WRITE, PKT_READ and PKT_ATOMIC */
	unsigned int may_request;
	unsigned int may_serve;
	u8 pkey_index;
	u8 ack_timeout;
	u8 retries;
	u8 rnr_retries;
	u8 rnr_timer;
	bool signal_all;
};

struct qp {
	struct card *card;
	u32 qpn;
	u32 pd;
	enum qp_type type;
	enum qp_state state;
	enum migration migration;
	bool suspended;
	bool drain_event;
	bool cq_failed;
	bool requests_first;
	u8 context[QPC_SIZE];
	struct qp_attr attr;

	struct rt_job job;
	struct port *blocked_on;

	TAILQ_ENTRY(qp) blocked_link;

	struct send_queue sq;
	struct requester req;
	struct responder resp;

	struct recv_queue rq;
	struct srq *srq;
	u32 recv_cqn;
	bool holds_recv;	/* @recv is taken and not yet completed */
	struct recv_wqe recv;
	struct timer flush_timer;
	u64 flush_interval;
};

TAILQ_HEAD(qp_list, qp);

struct transport {
	u32 special_qpn[2];	/* port 1's QP0 and QP1, or 0 */
	struct qp_list blocked[CARD_MAX_PORTS];	/* waiting for room at each port */
};

static inline bool qp_is_connected(const struct qp *qp)
{
	return qp->type == QP_RC || qp->type == QP_UC;
}

static inline bool qp_receives(const struct qp *qp)
{
	return qp->state != QP_INIT && qp->state != QP_ERROR && !qp->suspended;
}

static inline u16 source_lid(const struct port *port, u16 path_bits)
{
	return port->lid | (path_bits & (BIT(port->lmc) - 1));
}

/* The port has checked the LID. A GRH must name it too. */
static inline bool port_is_addressed(const struct port *port, const struct headers *h)
{
	return !h->grh || port_find_gid(port, h->grh + GRH_DGID) >= 0;
}

static inline u32 qp_packets(const struct qp *qp, u32 length)
{
	return length ? (length - 1) / qp->attr.mtu + 1 : 1;
}

static inline u64 wq_address(const struct wq *ring, u32 counter)
{
	return ring->base + (counter & (ring->size - 1)) * ring->stride;
}

static inline u32 wq_max_wqe(const struct card *card, const struct wq *ring)
{
	return MIN(ring->stride, family_of(card)->max_wqe_bytes);
}

static inline struct send_slot *sq_slot(struct qp *qp, u32 counter)
{
	return &qp->sq.slots[counter & (qp->sq.ring.size - 1)];
}

/* The operands of atomics lie in memory in the host's order. Converts either way. */
static inline u64 host_order(const struct card *card, u64 value)
{
	return card->hca.big_endian_host ? htobe64(value) : htole64(value);
}

/* The calls between the files of this folder. Each file uses only those listed before it. */

/* wq.c */
/* Checks the sizes and claims the record. Returns a command status. */
u8 wq_claim(struct card *card, const struct wq *ring);
/* Reads a WQE's Next segment, whose second word software writes last. */
bool wq_read_link(struct card *card, const struct wq *ring, u64 address, u8 *link);
/*
 * Makes room in @slots, which has those from @first up to @end in use, for one more. Returns the
 * array, or NULL without memory, and then the old one stands.
 */
void *wq_make_room(struct wq *ring, void *slots, size_t slot_bytes, u32 first, u32 end);

/* qp.c */
struct qp *qp_find(struct card *card, u32 qpn);
void qp_kick(struct qp *qp);
void qp_complete(struct qp *qp, struct completion *completion);

/* qp_context.c */
/* The ICM address of its responder buffers. The context has the low word of their address. */
u32 qp_rdb_base(const struct card *card, const u8 *context);
/* Derives @qp->attr from the context. */
void qp_decode(struct qp *qp);
bool path_exists(const struct card *card, const u8 *path);
/* Moves to the alternate path. False if there is none. */
bool qp_migrate(struct qp *qp);

/* qp_port.c */
struct packet *qp_reserve(struct qp *qp, u16 dlid, bool control);
void qp_unblock(struct qp *qp);
/* Starts the headers of a packet to @address. They may point into @grh. */
void qp_address(const struct qp *qp, const u8 *address, struct headers *h, u8 *grh);
void qp_send_probe(struct qp *qp);
/* False, with the violation counted by the port, unless the packet is in the QP's partition. */
bool qp_accepts_pkey(struct qp *qp, const struct headers *h);
bool pkeys_match(u16 a, u16 b);
struct port_bad_key bad_key(const struct headers *h, u32 key);
/* Sends a probe or its echo. */
void send_marker(struct port *port, enum packet_kind kind, struct headers *h);
void qp_wake_blocked(struct port *port);

/* checksum.c: both take an IPoIB frame */
void checksum_insert(u8 *frame, size_t len, bool ip, bool tcp_udp);
void checksum_verify(const u8 *frame, size_t len, struct completion *completion);

/* sq.c */
/* Fetches and checks the WQE at @counter, unless @wqe holds it already. Returns a syndrome. */
u8 sq_load(struct qp *qp, u32 counter, struct send_wqe *wqe);
/* Ends the oldest WQE. */
void sq_complete(struct qp *qp, u8 syndrome);
void sq_flush(struct qp *qp);
/* Reports a WQE at @before whose link does not lead, with bit 7, to the doorbell's @first. */
void sq_check_first_link(struct qp *qp, u64 before, const struct send_slot *first);

/* recv_wqe.c */
/*
 * Reads at most @bytes of the WQE at @address into @qp->recv. Its list ends early at a segment for
 * which @is_sentinel, if there is one, holds. False if it is out of reach or malformed.
 */
bool recv_wqe_read(struct qp *qp, const struct wq *ring, u64 address, u32 bytes,
		   bool (*is_sentinel)(const struct card *card, const u8 *segment));

/* rq_ring.c and rq_chain.c */
extern const struct recv_ops memfree_recv_ops, tavor_recv_ops;
/* Adds the WQEs of a receive doorbell. False if the queue is unusable. */
bool rq_chain_post(struct card *card, struct recv_queue *queue, u32 address, u8 units, u32 count);

/* rq.c */
void rq_init(struct card *card, struct recv_queue *queue, const struct wq *ring, u32 number);
void srq_break(struct card *card, struct srq *srq);
/* Takes the next receive WQE, if there is one. False if the queue is broken. */
bool rq_fetch(struct qp *qp);
u8 rq_scatter(struct qp *qp, u32 offset, const void *data, u32 len);
/* What every receive completion says about the last packet. */
struct completion rq_describe(const struct qp *qp, const struct headers *h, u32 byte_count);
void rq_complete(struct qp *qp, struct completion *completion);
void rq_complete_error(struct qp *qp, u8 syndrome);
/* Returns whether there was anything to flush. */
bool rq_flush(struct qp *qp);
/* WQEs posted and not yet taken, or -1 if the queue is unusable. */
int rq_available(struct card *card, const struct recv_queue *queue);

/* qp_state.c */
void qp_fail(struct qp *qp);
void qp_fatal(struct qp *qp);
void qp_flush(struct qp *qp);
/* A receive doorbell has rung for a QP in error. */
void qp_flush_late_receives(struct qp *qp);
/* Makes the changes of state that completions have brought due. Ends every piece of work. */
void qp_settle(struct qp *qp);
/* Ends the oldest WQE with an error, and puts the QP or its send queue in error. */
void qp_fail_send(struct qp *qp, u8 syndrome);
/* Makes the QP hold a receive WQE. False if there is none; the QP may then have failed. */
bool qp_take_recv(struct qp *qp);
void qp_flush_timer_expired(struct timer *timer);

/* datagram.c */
/* Sends and completes the WQE, or sets the queue's fault. False if the port has no room. */
bool datagram_send(struct qp *qp, const struct send_wqe *wqe);
void datagram_receive(struct port *port, const struct headers *h);
void datagram_receive_trap(struct port *port, const u8 *mad);

/* requester.c and responder.c. A step sends one packet, or returns false. */
void requester_start(struct qp *qp, u32 psn);
bool requester_step(struct qp *qp);
void requester_receive(struct qp *qp, const struct headers *h);
void requester_echo(struct qp *qp, u32 epoch);
bool responder_step(struct qp *qp);
bool responder_busy(const struct qp *qp);
void responder_receive(struct qp *qp, const struct headers *h);

/* qp_job.c */
void qp_start(struct qp *qp);
void qp_free(void *qp);

/* receive.c */
void transport_receive(struct port *port, const struct packet *packet);

/* srq.c */
struct srq *srq_find(struct card *card, u32 srqn);
void srq_free(void *srq);

/* doorbell.c */
/* The QP that a doorbell names. NULL, with a violation, if it is in reset or of another UAR. */
struct qp *doorbell_qp(struct card *card, u32 uar, u32 qpn, enum rule wrong_uar);
/* The WQE that a send doorbell describes, but for its address. */
struct send_slot doorbell_slot(u32 word0, u32 word1);
/* Sends or flushes what a doorbell has added after the first @before WQEs. */
void doorbell_run(struct qp *qp, u32 before);

#endif
