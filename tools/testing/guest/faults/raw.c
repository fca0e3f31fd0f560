// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writes commands to the verbs device by hand. */
#include <fcntl.h>
#include <limits.h>

#include "raw.h"

struct part {
	const void *bytes;
	size_t size;
};

#define PART(p) ((struct part){ p, sizeof((p)[0]) })
#define NO_PART ((struct part){ "", 0 })

/* Room for any reply: the core's part, then the driver's. */
struct reply {
	uint32_t word[16];
};

static int call(const struct raw *raw, uint32_t command, struct part core, struct part driver,
		size_t reply_bytes)
{
	struct ib_uverbs_cmd_hdr header = {
		.command = command,
		.in_words = (sizeof(header) + core.size + driver.size) / 4,
		.out_words = reply_bytes / 4,
	};
	uint8_t message[256], *end = mempcpy(message, &header, sizeof(header));

	end = mempcpy(end, core.bytes, core.size);
	end = mempcpy(end, driver.bytes, driver.size);
	return write(raw->fd, message, end - message) < 0 ? errno : 0;
}

int raw_open_context(struct raw *raw)
{
	struct {
		struct ib_uverbs_get_context_resp core;
		struct mthca_alloc_ucontext_resp driver;
	} reply = {};
	struct ib_uverbs_get_context request = { .response = (uintptr_t)&reply };
	char path[PATH_MAX];
	int err;

	snprintf(path, sizeof(path), "/dev/infiniband/%s", near_port()->ctx->device->dev_name);
	*raw = (struct raw){ .fd = open(path, O_RDWR) };
	if (raw->fd < 0)
		die("%s: %m", path);
	err = call(raw, IB_USER_VERBS_CMD_GET_CONTEXT, PART(&request), NO_PART, sizeof(reply));
	if (err)
		close(raw->fd);
	raw->async_fd = reply.core.async_fd;
	raw->records = reply.driver.uarc_size / 8;
	return err;
}

struct raw raw_open(void)
{
	struct raw raw;

	assert_ok(raw_open_context(&raw));
	raw.pd = raw_alloc_pd(&raw);
	raw.ring = raw_ring(&raw, RING_BYTES, 0, IBV_ACCESS_LOCAL_WRITE);
	raw.pages = new_memory(2 * PAGE);
	return raw;
}

void raw_close(struct raw *raw)
{
	close(raw->async_fd);
	close(raw->fd);
}

struct raw_pd raw_alloc_pd(const struct raw *raw)
{
	struct reply reply;
	struct ib_uverbs_alloc_pd request = { .response = (uintptr_t)&reply };

	assert_ok(call(raw, IB_USER_VERBS_CMD_ALLOC_PD, PART(&request), NO_PART, sizeof(reply)));
	return (struct raw_pd){ reply.word[0], reply.word[1] };
}

static int register_into(struct ib_uverbs_reg_mr_resp *reply, const struct raw *raw, void *start,
			 size_t bytes, uint64_t iova, int rights)
{
	struct ib_uverbs_reg_mr request = {
		.response = (uintptr_t)reply,
		.start = (uintptr_t)start,
		.length = bytes,
		.hca_va = iova,
		.pd_handle = raw->pd.handle,
		.access_flags = rights,
	};

	return call(raw, IB_USER_VERBS_CMD_REG_MR, PART(&request), NO_PART, sizeof(*reply));
}

int raw_register(const struct raw *raw, void *start, size_t bytes, uint64_t iova, int rights,
		 struct raw_mr *mr)
{
	struct ib_uverbs_reg_mr_resp reply = {};
	int err = register_into(&reply, raw, start, bytes, iova, rights);

	*mr = (struct raw_mr){ reply.mr_handle, reply.lkey };
	return err;
}

int raw_register_unanswered(const struct raw *raw, void *start, size_t bytes, int rights)
{
	static const struct ib_uverbs_reg_mr_resp read_only;

	return register_into((struct ib_uverbs_reg_mr_resp *)&read_only, raw, start, bytes, 0,
			     rights);
}

struct raw_mr raw_ring(const struct raw *raw, size_t bytes, uint64_t iova, int rights)
{
	uint8_t *memory = new_memory(bytes + PAGE);
	struct raw_mr mr;

	/* As a CQ's ring, every entry is the card's. */
	memset(memory, 0x80, bytes + PAGE);
	assert_ok(raw_register(raw, memory + iova % PAGE, bytes, iova, rights, &mr));
	return mr;
}

int raw_deregister(const struct raw *raw, struct raw_mr mr)
{
	return call(raw, IB_USER_VERBS_CMD_DEREG_MR, PART(&mr.handle), NO_PART, 0);
}

void raw_prepare_qps(struct raw *raw)
{
	struct order order = raw_order(raw, RAW_CQ);

	/* Records on a page of their own, which leaves those of raw_order() unpinned. */
	order.index[0] = RECORDS_PER_PAGE;
	order.index[1] = RECORDS_PER_PAGE + 1;
	order.page[0] = (uintptr_t)new_memory(PAGE);
	order.page[1] = order.page[0];
	assert_ok(raw_create(raw, order, &raw->cq));
}

struct order raw_order(const struct raw *raw, enum queue_kind kind)
{
	return (struct order){
		.kind = kind,
		.key = raw->ring.key,
		.pdn = raw->pd.pdn,
		.depth = 7,
		.index = { raw->records - 1, 0 },
		.page = { (uintptr_t)raw->pages, (uintptr_t)raw->pages + PAGE },
	};
}

static int send_order(const struct raw *raw, const struct order *order, uint32_t command,
		      struct part core, struct part driver)
{
	uint8_t bytes[128];

	memset(bytes, 0xff, sizeof(bytes));
	memcpy(bytes, driver.bytes, driver.size);
	return call(raw, command, core, (struct part){ bytes, driver.size + order->extra_bytes },
		    sizeof(struct reply));
}

static int create_cq(const struct raw *raw, const struct order *order)
{
	struct ib_uverbs_create_cq core = {
		.response = (uintptr_t)order->reply,
		.cqe = order->depth,
		.comp_channel = -1,
	};
	struct mthca_create_cq driver = {
		.lkey = order->key,
		.pdn = order->pdn,
		.set_db_page = order->page[0],
		.set_db_index = order->index[0],
		.arm_db_page = order->page[1],
		.arm_db_index = order->index[1],
	};

	return send_order(raw, order, IB_USER_VERBS_CMD_CREATE_CQ, PART(&core), PART(&driver));
}

static int create_qp(const struct raw *raw, const struct order *order)
{
	struct ib_uverbs_create_qp core = {
		.response = (uintptr_t)order->reply,
		.pd_handle = raw->pd.handle,
		.send_cq_handle = raw->cq,
		.recv_cq_handle = raw->cq,
		.max_send_wr = order->depth,
		.max_recv_wr = order->depth,
		.max_send_sge = 1,
		.max_recv_sge = 1,
		.qp_type = IBV_QPT_RC,
	};
	struct mthca_create_qp driver = {
		.lkey = order->key,
		.reserved = order->reserved,
		.rq_db_page = order->page[0],
		.rq_db_index = order->index[0],
		.sq_db_page = order->page[1],
		.sq_db_index = order->index[1],
	};

	return send_order(raw, order, IB_USER_VERBS_CMD_CREATE_QP, PART(&core), PART(&driver));
}

static int create_srq(const struct raw *raw, const struct order *order)
{
	struct ib_uverbs_create_srq core = {
		.response = (uintptr_t)order->reply,
		.pd_handle = raw->pd.handle,
		.max_wr = order->depth,
		.max_sge = 1,
	};
	struct mthca_create_srq driver = {
		.lkey = order->key,
		.db_page = order->page[0],
		.db_index = order->index[0],
	};

	return send_order(raw, order, IB_USER_VERBS_CMD_CREATE_SRQ, PART(&core), PART(&driver));
}

static const struct {
	int (*create)(const struct raw *raw, const struct order *order);
	uint32_t destroy;
} kinds[] = {
	[RAW_CQ] = { create_cq, IB_USER_VERBS_CMD_DESTROY_CQ },
	[RAW_QP] = { create_qp, IB_USER_VERBS_CMD_DESTROY_QP },
	[RAW_SRQ] = { create_srq, IB_USER_VERBS_CMD_DESTROY_SRQ },
};

int raw_create(const struct raw *raw, struct order order, uint32_t *handle)
{
	struct reply reply = {};
	int err;

	order.reply = order.reply ?: &reply;
	err = kinds[order.kind].create(raw, &order);
	*handle = reply.word[0];
	return err;
}

int raw_resize(const struct raw *raw, uint32_t cq, uint32_t entries, uint32_t key)
{
	struct reply reply;
	struct ib_uverbs_resize_cq core = { (uintptr_t)&reply, cq, entries };
	struct mthca_resize_cq driver = { .lkey = key };

	return call(raw, IB_USER_VERBS_CMD_RESIZE_CQ, PART(&core), PART(&driver), sizeof(reply));
}

/* An extended command counts its length in another way, and has a second header. */
int raw_moderate(const struct raw *raw, uint32_t cq, uint16_t count, uint16_t period)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_ex_cmd_hdr extension;
		struct ib_uverbs_ex_modify_cq request;
	} message = {
		.header.command = IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_MODIFY_CQ,
		.header.in_words = sizeof(message.request) / 8,
		.request = { cq, IBV_CQ_ATTR_MODERATE, { count, period } },
	};

	return write(raw->fd, &message, sizeof(message)) < 0 ? errno : 0;
}

/* The three requests have one layout. */
int raw_destroy(const struct raw *raw, enum queue_kind kind, uint32_t handle)
{
	struct reply reply;
	struct ib_uverbs_destroy_cq request = { (uintptr_t)&reply, handle };

	return call(raw, kinds[kind].destroy, PART(&request), NO_PART, sizeof(reply));
}
