/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Ports, verbs objects and connected QPs for a case. All are destroyed when the case ends. */
#ifndef VERBS_FIXTURE_H
#define VERBS_FIXTURE_H

#include <errno.h>

#include <infiniband/verbs.h>

#include "runner.h"

#define KIB 1024
#define MIB (1024 * KIB)
#define GRH_BYTES 40
#define TEST_QKEY 0x1badcafe
#define REMOTE_RIGHTS (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)
#define ALL_RIGHTS (IBV_ACCESS_LOCAL_WRITE | REMOTE_RIGHTS)
/* Just below 2^24, so that every connection takes its packet sequence numbers across the wrap. */
#define FIRST_PSN 0xfffff8

/* A port, with a context and a PD of its own. */
struct port {
	struct ibv_context *ctx;
	struct ibv_pd *pd;
	union ibv_gid gid;
	uint16_t lid;
	uint8_t num;
	int card;		/* the model's number for the card */
};

const char *lab_setting(const char *name);
void find_devices(void);
int card_count(void);
int card_number(int device);
bool on_our_driver(void);
bool on_our_provider(void);

enum {
	TAVOR_PCI_ID = 0x5a44,
	SINAI_PCI_ID = 0x6274,
	COMPAT_PCI_ID = 0x6278,
	ARBEL_PCI_ID = 0x6282,
};

/* These three are about the first card. */
unsigned int pci_device_id(void);
bool on_sinai(void);
bool in_tavor_mode(void);

double now(void);

/* The first port, and the one at the other end of its cable in a lab of one guest. */
struct port *near_port(void);
struct port *far_port(void);
struct ibv_port_attr port_attr(const struct port *port);
struct ibv_device_attr device_attr(const struct port *port);

/* The first line of a file, in storage that the next call reuses. */
const char *read_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
void write_text(const char *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* One of the driver's counters, on the first device. */
unsigned long counter(const char *name);

enum kind {
	KIND_CONTEXT, KIND_PD, KIND_TD, KIND_MR, KIND_MW, KIND_CHANNEL, KIND_CQ, KIND_SRQ, KIND_QP,
	KIND_AH,
};

/* Checks that a constructor gave an object, and destroys it at the end unless destroy() has. */
void *own(enum kind kind, void *object);
void destroy(void *object);
void destroy_everything(void);
/* Checks that a constructor gave no object, and set errno to @err. */
#define assert_refused(call, err) assert_int_equal((errno = 0, (call) ? -1 : errno), err)

void *new_memory(size_t bytes);
struct ibv_mr *new_region(struct ibv_pd *pd, size_t bytes, int rights);
struct ibv_comp_channel *new_channel(struct port *port);
struct ibv_cq *new_cq(struct port *port, int entries);
struct ibv_cq *new_event_cq(struct port *port, int entries, int vector);
struct ibv_cq_ex *new_cq_ex(struct port *port, struct ibv_cq_init_attr_ex init);
struct ibv_srq *new_srq(struct port *port, int depth, int sges);

/* What a peer must know of an end. */
struct address {
	union ibv_gid gid;
	uint64_t buffer;
	uint32_t qpn;
	uint32_t rkey;
	uint16_t lid;
};

/* How to make an end. Whatever is left zero gets the default. */
struct shape {
	enum ibv_qp_type type;	/* RC */
	uint32_t depth;		/* 64, both queues */
	uint32_t sges;		/* 1 */
	uint32_t inline_bytes;
	size_t bytes;		/* of the buffer: 4 KiB */
	enum ibv_mtu mtu;	/* 2048 */
	uint64_t send_ops;	/* makes an extended QP */
	struct ibv_cq *cq;	/* a new one that holds both queues */
	struct ibv_cq *recv_cq;	/* the same */
	struct ibv_srq *srq;
	struct ibv_pd *pd;	/* the port's */
	uint8_t sl;
	bool global;		/* send a GRH */
	bool signal_all;
	bool impatient;		/* give up after one quick retry */
};

/* A QP with a buffer, and the peer that it talks to. */
struct end {
	struct port *port;
	struct shape shape;
	struct ibv_qp *qp;
	struct ibv_qp_cap cap;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	uint8_t *buf;
	struct address peer;
	struct ibv_ah *ah;
};

struct pair {
	struct end *tx, *rx;
};

#define SHAPE(...) ((struct shape){ __VA_ARGS__ })

/* Leaves the QP in the reset state. */
struct end *new_end(struct port *port, struct shape shape);
struct address address_of(const struct end *end);
struct ibv_ah_attr path_to(const struct end *end, const struct address *peer);

/* Fills in the step to INIT, RTR or RTS, and returns its mask. */
int describe_step(const struct end *end, enum ibv_qp_state state, struct ibv_qp_attr *attr);
void take_step(struct end *end, enum ibv_qp_state state);
void connect_end(struct end *end, struct address peer);
struct pair join(struct end *tx, struct end *rx);
struct pair across_cable(struct shape tx, struct shape rx);
struct pair in_loopback(struct shape tx, struct shape rx);

void set_state(struct end *end, enum ibv_qp_state state);
struct ibv_qp_attr query(const struct end *end);

#endif
