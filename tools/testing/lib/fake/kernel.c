// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The uverbs commands of an mthca device, as far as a provider can tell. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mthca-abi.h>

#include "private.h"

#define MAX_OBJECTS	QP_TABLE_SIZE

/* One command. Its core and driver parts lie back to back, in the request and in the reply. */
struct call {
	struct fake_file *file;
	const void *in;
	void *out;
	size_t out_bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct fake_object objects[MAX_OBJECTS];
static uint32_t lowest_free = 1;
static int channel_writers[MAX_FDS];
static unsigned int commands_before_failure;
static int failure;
static unsigned long commands;
static void (*resize_hook)(struct ibv_cq *cq, bool switched, void *arg);
static void *resize_arg;

void fake_enter(void)
{
	pthread_mutex_lock(&lock);
	fake_deliver_doorbells();
}

void fake_leave(void)
{
	pthread_mutex_unlock(&lock);
}

struct fake_object *fake_object(uint32_t handle, enum fake_kind kind)
{
	fake_require(handle < MAX_OBJECTS && objects[handle].kind == kind, "bad handle %u", handle);
	return &objects[handle];
}

struct fake_object *fake_numbered(uint32_t number)
{
	struct fake_object *object = &objects[number % QP_TABLE_SIZE];

	return object->kind != KIND_FREE && object->number == number ? object : NULL;
}

/* A key's tag is its low byte, but in Tavor mode its high one. */
static uint32_t key_of(const struct fake_file *file, uint32_t handle, uint8_t tag)
{
	return is_tavor(file) ? (uint32_t)tag << 24 | handle : handle << 8 | tag;
}

struct fake_object *fake_region(const struct fake_file *file, uint32_t key)
{
	return fake_object(is_tavor(file) ? key & 0xffffff : key >> 8, KIND_MR);
}

/* The lowest handle is reused at once, and its number comes back on every second use. */
static uint32_t new_object(struct fake_file *file, enum fake_kind kind)
{
	uint32_t handle = lowest_free, generation;

	while (objects[handle].kind != KIND_FREE)
		fake_require(++handle < MAX_OBJECTS, "too many objects");
	lowest_free = handle;
	generation = objects[handle].generation + 1;
	objects[handle] = (struct fake_object){
		.kind = kind,
		.file = file,
		.generation = generation,
		.number = handle | (generation / 2 % 2) * QP_TABLE_SIZE,
	};
	file->live++;
	return handle;
}

static int free_object(uint32_t handle, enum fake_kind kind)
{
	struct fake_object *object = fake_object(handle, kind);

	free(object->ring.links);
	free(object->sends.links);
	object->kind = KIND_FREE;
	object->file->live--;
	lowest_free = MIN(lowest_free, handle);
	return 0;
}

static uint32_t power_of_two(uint32_t least)
{
	uint32_t size = 1;

	while (size < least)
		size *= 2;
	return size;
}

static uint8_t *ring_memory(const struct call *call, uint32_t lkey, uint64_t bytes)
{
	struct fake_object *mr = fake_region(call->file, lkey);

	fake_require(mr->length >= bytes, "a ring is larger than its region");
	return mr->memory;
}

/* In Tavor mode a WQE may lie anywhere in its region, and nothing else bounds a queue's depth. */
static void open_work_queue(const struct call *call, struct fake_ring *ring, uint32_t lkey)
{
	struct fake_object *mr = fake_region(call->file, lkey);

	ring->memory = ring_memory(call, lkey, ring->base + ring->size * ring->stride);
	if (!is_tavor(call->file))
		return;
	ring->capacity = mr->length / 64;
	ring->links = calloc(ring->capacity, sizeof(*ring->links));
	fake_require(ring->links, "out of memory");
}

static uint32_t depth_for(const struct call *call, uint32_t least)
{
	return is_tavor(call->file) || !least ? least : power_of_two(least);
}

/* The kernel pins a page of records when it is first named, until the context closes. */
static uint32_t *pin(struct fake_file *file, uint64_t address, uint32_t index, bool low)
{
	uint32_t *page = (uint32_t *)(uintptr_t)address;
	uint32_t number = index / RECORDS_PER_PAGE;

	if (is_tavor(file))
		return NULL;
	fake_require(number < RECORD_PAGES && !(address % 4096), "bad record %u", index);
	file->groups[low] |= 1ULL << number;
	fake_require(!(file->groups[true] & (file->groups[true] + 1)), "a hole in the low group");
	fake_require(!(file->groups[false] & (file->groups[true] << 1 | 1)),
		     "record %u is in the wrong group, or leaves no page between the two", index);
	fake_require(!file->record_pages[number] || file->record_pages[number] == page,
		     "record page %u moved", number);
	file->record_pages[number] = page;
	return page + index % RECORDS_PER_PAGE * 2;
}

static int get_context(struct call *call)
{
	struct ib_uverbs_get_context_resp *out = call->out;
	/* After mthca's two words, ib_arbel gives its features and the static rates. */
	const uint32_t driver[] = {
		QP_TABLE_SIZE, is_tavor(call->file) ? 0 : RECORD_PAGES * 4096, 3, 0xf
	};
	size_t bytes = call->file->flags & FAKE_STOCK_KERNEL ? 8 : sizeof(driver);

	out->async_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	out->num_comp_vectors = 1;
	memcpy(out + 1, driver, MIN(bytes, call->out_bytes - sizeof(*out)));
	return 0;
}

static int query_device(struct call *call)
{
	struct ib_uverbs_query_device_resp *out = call->out;

	*out = (struct ib_uverbs_query_device_resp){
		.fw_ver = call->file->family->firmware,
		.device_cap_flags = 0x1c76,
		.max_qp_wr = call->file->family->max_wr,
		.max_sge = call->file->family->max_sge,
		.max_cqe = 131071,
		.phys_port_cnt = 2,
	};
	if (!(call->file->flags & FAKE_STOCK_KERNEL))
		out->device_cap_flags |= IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_MGT_EXTENSIONS;
	return 0;
}

static int query_port(struct call *call)
{
	const struct ib_uverbs_query_port *in = call->in;
	struct ib_uverbs_query_port_resp *out = call->out;

	if (in->port_num < 1 || in->port_num > 2)
		return EINVAL;
	/* 4X DDR */
	*out = (struct ib_uverbs_query_port_resp){
		.state = IBV_PORT_ACTIVE,
		.gid_tbl_len = FAKE_GIDS,
		.active_width = 2,
		.active_speed = 2,
	};
	return 0;
}

static int alloc_pd(struct call *call)
{
	struct ib_uverbs_alloc_pd_resp *out = call->out;
	struct mthca_alloc_pd_resp *driver = (void *)(out + 1);

	out->pd_handle = new_object(call->file, KIND_PD);
	driver->pdn = out->pd_handle;
	return 0;
}

static int reg_mr(struct call *call)
{
	const struct ib_uverbs_reg_mr *in = call->in;
	struct ib_uverbs_reg_mr_resp *out = call->out;

	fake_object(in->pd_handle, KIND_PD);
	if (!in->length || (in->start ^ in->hca_va) % getpagesize())
		return EINVAL;
	out->mr_handle = new_object(call->file, KIND_MR);
	out->lkey = key_of(call->file, out->mr_handle, 0);
	out->rkey = out->lkey;
	objects[out->mr_handle].memory = (uint8_t *)(uintptr_t)in->start;
	objects[out->mr_handle].length = in->length;
	objects[out->mr_handle].iova = in->hca_va;
	objects[out->mr_handle].pd = in->pd_handle;
	return 0;
}

static int rereg_mr(struct call *call)
{
	const struct ib_uverbs_rereg_mr *in = call->in;
	struct ib_uverbs_rereg_mr_resp *out = call->out;

	fake_object(in->mr_handle, KIND_MR);
	out->lkey = key_of(call->file, in->mr_handle, 1);
	out->rkey = out->lkey;
	return 0;
}

static int alloc_mw(struct call *call)
{
	struct ib_uverbs_alloc_mw_resp *out = call->out;

	out->mw_handle = new_object(call->file, KIND_MW);
	out->rkey = key_of(call->file, out->mw_handle, 0);
	return 0;
}

static int create_channel(struct call *call)
{
	struct ib_uverbs_create_comp_channel_resp *out = call->out;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return errno;
	fake_require(ends[0] < MAX_FDS, "too many open files");
	out->fd = ends[0];
	channel_writers[ends[0]] = ends[1];
	return 0;
}

static int new_cq(struct call *call, const struct ib_uverbs_ex_create_cq *in,
		  const struct mthca_create_cq *driver, struct mthca_create_cq_resp *reply)
{
	struct ib_uverbs_create_cq_resp *out = call->out;
	uint32_t entries = power_of_two(in->cqe + 1);
	struct fake_object *cq;

	if (in->flags && call->file->flags & FAKE_STOCK_KERNEL)
		return EOPNOTSUPP;
	if (!in->cqe || entries > 131072 || in->comp_vector)
		return EINVAL;
	fake_object(driver->pdn, KIND_PD);
	out->cq_handle = new_object(call->file, KIND_CQ);
	out->cqe = entries - 1;
	cq = &objects[out->cq_handle];
	cq->user_handle = in->user_handle;
	cq->channel = in->comp_channel < 0 ? -1 : channel_writers[in->comp_channel];
	cq->ignore_overrun = in->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	cq->ring.memory = ring_memory(call, driver->lkey, entries * 32);
	cq->ring.size = entries;
	cq->ring.record = pin(call->file, driver->set_db_page, driver->set_db_index, false);
	cq->arm_record = pin(call->file, driver->arm_db_page, driver->arm_db_index, true);
	reply->cqn = cq->number;
	return 0;
}

static int create_cq(struct call *call)
{
	const struct ib_uverbs_create_cq *in = call->in;
	struct ib_uverbs_create_cq_resp *out = call->out;
	struct ib_uverbs_ex_create_cq ex = {
		.user_handle = in->user_handle,
		.cqe = in->cqe,
		.comp_vector = in->comp_vector,
		.comp_channel = in->comp_channel,
	};

	return new_cq(call, &ex, (const void *)(in + 1), (void *)(out + 1));
}

static int create_cq_ex(struct call *call)
{
	const struct ib_uverbs_ex_create_cq *in = call->in;
	struct ib_uverbs_ex_create_cq_resp *out = call->out;

	return new_cq(call, in, (const void *)(in + 1), (void *)(out + 1));
}

static void run_resize_hook(struct fake_object *cq, bool switched)
{
	if (!resize_hook)
		return;
	fake_leave();
	resize_hook((struct ibv_cq *)(uintptr_t)cq->user_handle, switched, resize_arg);
	fake_enter();
}

static int resize_cq(struct call *call)
{
	const struct ib_uverbs_resize_cq *in = call->in;
	const struct mthca_resize_cq *driver = (const void *)(in + 1);
	struct fake_object *cq = fake_object(in->cq_handle, KIND_CQ);
	struct ib_uverbs_resize_cq_resp *out = call->out;
	uint32_t entries = power_of_two(in->cqe + 1);
	int err;

	run_resize_hook(cq, false);
	err = fake_switch_ring(cq, ring_memory(call, driver->lkey, entries * 32), entries);
	if (err)
		return err;
	run_resize_hook(cq, true);
	out->cqe = entries - 1;
	return 0;
}

static int modify_cq(struct call *call)
{
	const struct ib_uverbs_ex_modify_cq *in = call->in;
	struct fake_object *cq = fake_object(in->cq_handle, KIND_CQ);

	cq->moderation_count = in->attr.cq_count;
	cq->moderation_period = in->attr.cq_period;
	return 0;
}

static uint32_t stride_for(uint32_t bytes)
{
	return power_of_two(MAX(bytes, 64));
}

static uint32_t room_in(const struct fake_family *family, uint32_t stride, uint32_t header)
{
	return MIN(stride, family->max_wqe) - header;
}

static int create_qp(struct call *call)
{
	const struct ib_uverbs_create_qp *in = call->in;
	const struct mthca_create_qp *driver = (const void *)(in + 1);
	uint32_t header = in->qp_type == IBV_QPT_UD ? 64 : 32;
	uint64_t gather = MAX(in->max_send_sge * 16ULL, roundup(in->max_inline_data + 4ULL, 16));
	struct ib_uverbs_create_qp_resp *out = call->out;
	const struct fake_family *family = call->file->family;
	struct fake_ring *rq, *sq;
	struct fake_object *qp;

	if (MAX(in->max_send_wr, in->max_recv_wr) > family->max_wr ||
	    MAX(in->max_send_sge, in->max_recv_sge) > family->max_sge ||
	    header + gather > family->max_wqe)
		return EINVAL;
	out->qp_handle = new_object(call->file, KIND_QP);
	qp = &objects[out->qp_handle];
	qp->qp_type = in->qp_type;
	qp->pd = in->pd_handle;
	qp->srq = in->is_srq ? fake_object(in->srq_handle, KIND_SRQ) : NULL;

	rq = &qp->ring;
	rq->size = depth_for(call, in->max_recv_wr);
	rq->stride = stride_for(16 + 16 * in->max_recv_sge);
	rq->record = pin(call->file, driver->rq_db_page, driver->rq_db_index, false);
	sq = &qp->sends;
	sq->size = depth_for(call, in->max_send_wr);
	sq->stride = stride_for(header + gather);
	sq->base = roundup(rq->size * rq->stride, sq->stride);
	sq->record = pin(call->file, driver->sq_db_page, driver->sq_db_index, true);
	open_work_queue(call, rq, driver->lkey);
	open_work_queue(call, sq, driver->lkey);

	out->qpn = qp->number;
	out->max_send_wr = sq->size;
	out->max_recv_wr = rq->size;
	out->max_send_sge = MIN(room_in(family, sq->stride, header) / 16, family->max_sge);
	out->max_recv_sge = MIN(room_in(family, rq->stride, 16) / 16, family->max_sge);
	out->max_inline_data = room_in(family, sq->stride, header) - 4;
	return 0;
}

static void rewind_ring(struct fake_ring *ring)
{
	ring->rung = 0;
	ring->taken = 0;
	ring->retired = 0;
	ring->next = 0;
}

static int modify_qp(struct call *call)
{
	const struct ib_uverbs_modify_qp *in = call->in;
	struct fake_object *qp = fake_object(in->qp_handle, KIND_QP);

	if (in->attr_mask & IBV_QP_STATE && in->qp_state == IBV_QPS_RESET) {
		rewind_ring(&qp->sends);
		rewind_ring(&qp->ring);
	}
	return 0;
}

static int create_srq(struct call *call)
{
	const struct ib_uverbs_create_srq *in = call->in;
	const struct mthca_create_srq *driver = (const void *)(in + 1);
	struct ib_uverbs_create_srq_resp *out = call->out;
	struct mthca_create_srq_resp *reply = (void *)(out + 1);
	const struct fake_family *family = call->file->family;
	struct fake_ring *ring;

	if (in->max_wr > family->max_wr || in->max_sge > family->max_srq_sge)
		return EINVAL;
	out->srq_handle = new_object(call->file, KIND_SRQ);
	ring = &objects[out->srq_handle].ring;
	ring->size = depth_for(call, in->max_wr + 1);
	ring->stride = stride_for(16 + 16 * in->max_sge);
	open_work_queue(call, ring, driver->lkey);
	ring->record = pin(call->file, driver->db_page, driver->db_index, false);
	out->max_wr = ring->size - 1;
	out->max_sge = in->max_sge;
	reply->srqn = objects[out->srq_handle].number;
	return 0;
}

/* The commands that reply carry the handle after the reply's address, and count events. */
static int destroy(struct call *call, enum fake_kind kind)
{
	const struct ib_uverbs_destroy_cq *in = call->in;

	memset(call->out, 0, call->out_bytes);
	*(uint32_t *)call->out = fake_object(in->cq_handle, kind)->events;
	return free_object(in->cq_handle, kind);
}

static int dispatch(struct call *call, uint32_t command)
{
	bool ours = !(call->file->flags & FAKE_STOCK_KERNEL);
	const uint32_t *handle = call->in;

	switch (command) {
	case IB_USER_VERBS_CMD_GET_CONTEXT:
		return get_context(call);
	case IB_USER_VERBS_CMD_QUERY_DEVICE:
		return query_device(call);
	case IB_USER_VERBS_CMD_QUERY_PORT:
		return query_port(call);
	case IB_USER_VERBS_CMD_ALLOC_PD:
		return alloc_pd(call);
	case IB_USER_VERBS_CMD_DEALLOC_PD:
		return free_object(*handle, KIND_PD);
	case IB_USER_VERBS_CMD_REG_MR:
		return reg_mr(call);
	case IB_USER_VERBS_CMD_REREG_MR:
		return ours ? rereg_mr(call) : EOPNOTSUPP;
	case IB_USER_VERBS_CMD_DEREG_MR:
		return free_object(*handle, KIND_MR);
	case IB_USER_VERBS_CMD_ALLOC_MW:
		return ours ? alloc_mw(call) : EOPNOTSUPP;
	case IB_USER_VERBS_CMD_DEALLOC_MW:
		return free_object(*handle, KIND_MW);
	case IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL:
		return create_channel(call);
	case IB_USER_VERBS_CMD_CREATE_CQ:
		return create_cq(call);
	case IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_CREATE_CQ:
		return create_cq_ex(call);
	case IB_USER_VERBS_CMD_RESIZE_CQ:
		return resize_cq(call);
	case IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_MODIFY_CQ:
		return ours ? modify_cq(call) : EOPNOTSUPP;
	case IB_USER_VERBS_CMD_DESTROY_CQ:
		return destroy(call, KIND_CQ);
	case IB_USER_VERBS_CMD_CREATE_QP:
		return create_qp(call);
	case IB_USER_VERBS_CMD_MODIFY_QP:
		return modify_qp(call);
	case IB_USER_VERBS_CMD_DESTROY_QP:
		return destroy(call, KIND_QP);
	case IB_USER_VERBS_CMD_CREATE_SRQ:
		return create_srq(call);
	case IB_USER_VERBS_CMD_DESTROY_SRQ:
		return destroy(call, KIND_SRQ);
	default:
		return EOPNOTSUPP;
	}
}

int fake_command(struct fake_file *file, const void *request)
{
	const struct ib_uverbs_cmd_hdr *header = request;
	const struct ib_uverbs_ex_cmd_hdr *ex = (const void *)(header + 1);
	struct call call = { .file = file, .in = header + 1, .out_bytes = header->out_words * 4 };
	int err;

	if (header->command & IB_USER_VERBS_CMD_FLAG_EXTENDED)
		call.in = ex + 1;
	/* Both kinds of command put the reply's address first. */
	if (header->out_words)
		call.out = (void *)(uintptr_t)ex->response;

	fake_enter();
	commands++;
	if (file->unplugged) {
		err = EIO;
	} else if (failure && !commands_before_failure--) {
		err = failure;
		failure = 0;
	} else {
		err = dispatch(&call, header->command);
	}
	fake_leave();
	return err;
}

unsigned long fake_commands(void)
{
	return commands;
}

void fake_fail_command(unsigned int skip, int err)
{
	fake_enter();
	commands_before_failure = skip;
	failure = err;
	fake_leave();
}

void fake_on_resize(void (*hook)(struct ibv_cq *cq, bool switched, void *arg), void *arg)
{
	resize_hook = hook;
	resize_arg = arg;
}
