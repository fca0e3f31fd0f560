// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds the self-test's loopback, and moves requests through it. */
#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <unistd.h>

#include "bring_up.h"
#include "facts.h"
#include "loopback.h"
#include "resources.h"

#define PATIENT_MS	8000
#define BRIEF_MS	100
#define READ_DEPTH	1

void conclude(enum verdict verdict, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vdprintf(STDOUT_FILENO, format, arguments);
	va_end(arguments);
	_exit(verdict);
}

void did(int error, const char *what)
{
	if (error)
		conclude(FAIL, "cannot %s: %s%s", what, strerror(error),
			 error == ENOMEM ? " (is ulimit -l too low?)" : "");
}

void *made(void *object, const char *what)
{
	did(object ? 0 : errno ?: EIO, what);
	return object;
}

/* An active port if there is one. Whether a port with no LID loops back is not known. */
static void choose_port(struct rig *rig)
{
	for (uint8_t port = rig->limits.phys_port_cnt; port; port--) {
		struct ibv_port_attr attr;

		did(ibv_query_port(rig->context, port, &attr), "query a port");
		if (attr.state == IBV_PORT_ACTIVE || !rig->lid) {
			rig->port = port;
			rig->lid = attr.lid;
		}
	}
}

void rig_open(struct rig *rig)
{
	rig->context = made(card_open(rig->card), "open the device");
	did(ibv_query_device(rig->context, &rig->limits), "query the device");
	choose_port(rig);
	rig->pd = made(ibv_alloc_pd(rig->context), "allocate a PD");
	rig->channel = made(ibv_create_comp_channel(rig->context), "create a channel");

	rig->source = made(aligned_alloc(RIG_BYTES, 2 * RIG_BYTES), "allocate memory");
	rig->target = memset(rig->source + RIG_BYTES, 0, RIG_BYTES);
	for (uint32_t i = 0; i < RIG_BYTES; i++)
		rig->source[i] = (i * 2654435761U >> 24) ?: 1;
	rig->mr = made(ibv_reg_mr(rig->pd, rig->source, 2 * RIG_BYTES, RIG_RIGHTS),
		       "register memory");
}

struct ibv_cq *rig_cq(struct rig *rig, int entries, int vector)
{
	return made(ibv_create_cq(rig->context, entries, NULL, rig->channel, vector),
		    "create a CQ");
}

static void connect_qp(struct rig *rig, struct ibv_qp *qp, struct ibv_qp *peer)
{
	bool reliable = qp->qp_type == IBV_QPT_RC;
	struct ibv_qp_attr attr = {
		.port_num = rig->port,
		.qkey = RIG_QKEY,
		.qp_access_flags = reliable ? RIG_RIGHTS : IBV_ACCESS_REMOTE_WRITE,
		.ah_attr = { .dlid = rig->lid, .port_num = rig->port },
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.max_rd_atomic = READ_DEPTH,
		.max_dest_rd_atomic = READ_DEPTH,
		.min_rnr_timer = 12,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	did(bring_up(qp, &attr), "bring a QP up");
}

static struct ibv_qp *create_qp(struct rig *rig, enum ibv_qp_type type, bool sender)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = type,
		.send_cq = sender ? rig->send_cq : rig->recv_cq,
		.recv_cq = sender ? rig->send_cq : rig->recv_cq,
		.srq = sender ? NULL : rig->srq,
		.cap = { sender ? RIG_DEPTH : 1, sender ? 1 : RIG_DEPTH, RIG_SGES, 1, RIG_INLINE },
	};

	return made(ibv_create_qp(rig->pd, &attr), "create a QP");
}

void rig_connect(struct rig *rig, enum ibv_qp_type type)
{
	rig->send_cq = rig->send_cq ?: rig_cq(rig, RIG_DEPTH, 0);
	rig->recv_cq = rig->recv_cq ?: rig_cq(rig, RIG_DEPTH, 0);
	rig->sender = create_qp(rig, type, true);
	rig->receiver = create_qp(rig, type, false);
	connect_qp(rig, rig->sender, rig->receiver);
	connect_qp(rig, rig->receiver, rig->sender);
}

void rig_disconnect(struct rig *rig)
{
	did(ibv_destroy_qp(rig->sender) ?: ibv_destroy_qp(rig->receiver), "destroy a QP");
	rig->polled = rig->posted;
}

void rig_fail_qp(struct ibv_qp *qp)
{
	did(ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR }, IBV_QP_STATE),
	    "move a QP to the error state");
}

struct ibv_send_wr rig_request(struct rig *rig, enum ibv_wr_opcode opcode, struct ibv_sge *sge,
			       uint32_t length)
{
	bool read = opcode == IBV_WR_RDMA_READ;

	*sge = (struct ibv_sge){ (uintptr_t)(read ? rig->target : rig->source), length,
				 rig->mr->lkey };
	return (struct ibv_send_wr){
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = sge,
		.num_sge = !!length,
		.wr.rdma = { (uintptr_t)(read ? rig->source : rig->target), rig->mr->rkey },
	};
}

void rig_post(struct rig *rig, struct ibv_send_wr *wr)
{
	did(ibv_post_send(rig->sender, wr, &wr), "post a request");
}

/* In one chain, of RIG_DEPTH at most. In Tavor mode that takes a doorbell for each 256. */
void rig_post_receives(struct rig *rig, int count)
{
	struct ibv_sge sge = { (uintptr_t)rig->target, RIG_BYTES, rig->mr->lkey };
	struct ibv_recv_wr chain[RIG_DEPTH], *wr = NULL;

	for (int i = count - 1; i >= 0; wr = &chain[i--])
		chain[i] = (struct ibv_recv_wr){ rig->posted + i, wr, &sge, 1 };
	rig->posted += count;
	did(rig->srq ? ibv_post_srq_recv(rig->srq, wr, &wr) : ibv_post_recv(rig->receiver, wr, &wr),
	    "post a receive");
}

bool rig_poll(struct ibv_cq *cq, struct ibv_wc *wc, bool patient)
{
	for (int ms = patient ? PATIENT_MS : BRIEF_MS; ms; ms--) {
		int count = ibv_poll_cq(cq, 1, wc);

		if (count < 0)
			conclude(FAIL, "the card wrote a completion that matches no request");
		if (count)
			return true;
		usleep(1000);
	}
	return false;
}

struct ibv_wc rig_expect(struct ibv_cq *cq, enum ibv_wc_status status)
{
	struct ibv_wc wc;

	if (!rig_poll(cq, &wc, true))
		conclude(FAIL, "a completion never came");
	if (wc.status != status)
		conclude(FAIL, "a request ended with \"%s\" (vendor code %#x), not \"%s\"",
			 ibv_wc_status_str(wc.status), wc.vendor_err, ibv_wc_status_str(status));
	return wc;
}

struct ibv_wc rig_run(struct rig *rig, struct ibv_send_wr *wr, enum ibv_wc_status status)
{
	rig_post(rig, wr);
	return rig_expect(rig->send_cq, status);
}

/* Leaves that many entries in the receiver's CQ. */
void rig_send(struct rig *rig, int count, unsigned int flags)
{
	struct ibv_sge sge;
	struct ibv_send_wr wr = rig_request(rig, IBV_WR_SEND, &sge, 8);

	rig_post_receives(rig, count);
	for (wr.send_flags = flags; --count; )
		rig_post(rig, &wr);
	wr.send_flags |= IBV_SEND_SIGNALED;
	rig_run(rig, &wr, IBV_WC_SUCCESS);
}

/* Returns the last. */
struct ibv_wc rig_take_receives(struct rig *rig, int count, enum ibv_wc_status status)
{
	struct ibv_wc wc = {};

	for (; count; count--, rig->polled++) {
		wc = rig_expect(rig->recv_cq, status);
		if (wc.wr_id != rig->polled)
			conclude(FAIL, "receive %llu completed in place of receive %llu",
				 (unsigned long long)wc.wr_id, (unsigned long long)rig->polled);
	}
	return wc;
}

/* The target must hold the start of the source at "offset", and nothing after. Clears it. */
void rig_compare(const struct rig *rig, size_t offset, size_t length)
{
	for (size_t i = 0; offset + i < RIG_BYTES; i++)
		if (rig->target[offset + i] != (i < length ? rig->source[i] : 0))
			conclude(FAIL, "after moving %zu bytes, byte %zu is wrong", length, i);
	memset(rig->target, 0, RIG_BYTES);
}

static bool readable(int fd, bool patient)
{
	return poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, patient ? PATIENT_MS : BRIEF_MS) > 0;
}

bool rig_cq_event(struct rig *rig, bool patient)
{
	struct ibv_cq *cq;
	void *unused;

	if (!readable(rig->channel->fd, patient) || ibv_get_cq_event(rig->channel, &cq, &unused))
		return false;
	ibv_ack_cq_events(cq, 1);
	return true;
}

bool rig_async_event(struct rig *rig, enum ibv_event_type type, bool patient)
{
	struct ibv_async_event event;

	while (readable(rig->context->async_fd, patient) &&
	       !ibv_get_async_event(rig->context, &event)) {
		ibv_ack_async_event(&event);
		if (event.event_type == type)
			return true;
	}
	return false;
}

/* A check of a departure from stock says nothing about the card if the driver does not make it. */
void rig_require_proof(const struct rig *rig, const char *name)
{
	const char *why = why_unused(rig->card, name);

	if (why)
		conclude(SKIP, "the driver does not use this (%s)", why);
}

struct lookup {
	const char *key;
	uint32_t value;
	bool found;
};

/* The RDMA core counts its resources upward, and lists them in that order. */
static void visit(const struct resource *resource, void *data)
{
	struct lookup *lookup = data;

	if (resource_number(resource, RDMA_NLDEV_ATTR_RES_PID) == (uint32_t)getpid()) {
		lookup->value = driver_number(resource, lookup->key);
		lookup->found = resource_text(resource, RDMA_NLDEV_ATTR_DRIVER);
	}
}

static uint32_t newest(struct rig *rig, enum resource_kind kind, const char *key)
{
	struct lookup lookup = { .key = key };
	const char *error = list_resources(rig->card->device, kind, visit, &lookup);

	if (error || !lookup.found)
		conclude(FAIL, "cannot read %s: %s", key, error ?: "the card refuses the query");
	return lookup.value;
}

uint32_t rig_cq_field(struct rig *rig, const char *key)
{
	return newest(rig, RESOURCE_CQ, key);
}

uint32_t rig_mr_field(struct rig *rig, const char *key)
{
	return newest(rig, RESOURCE_MR, key);
}
