// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The uverbs commands of a mem-free mthca device, as far as a provider can tell. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mthca-abi.h>

#include "private.h"

#define MAX_OBJECTS	QP_TABLE_SIZE
#define MAX_FDS		1024
#define HANDLE_OF(key)	((key) >> 8)

/* One command. Its core and driver parts lie back to back, in the request and in the reply. */
struct call {
	struct fake_file *file;
	const void *in;
	void *out;
	size_t out_bytes;
};

pthread_mutex_t fake_lock = PTHREAD_MUTEX_INITIALIZER;

static struct fake_object objects[MAX_OBJECTS];
static uint32_t lowest_free = 1;
static int channel_writers[MAX_FDS];
static unsigned int commands_before_failure;
static int failure;
static unsigned long commands;
static void (*resize_hook)(struct ibv_cq *cq, bool switched, void *arg);
static void *resize_arg;

struct fake_object *fake_object(uint32_t handle, enum fake_kind kind)
{
	fake_require(handle < MAX_OBJECTS && objects[handle].kind == kind, "bad handle %u", handle);
	return &objects[handle];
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

static uint8_t *ring_memory(uint32_t lkey, uint64_t bytes)
{
	struct fake_object *mr = fake_object(HANDLE_OF(lkey), KIND_MR);

	fake_require(mr->length >= bytes, "a ring is larger than its region");
	return mr->memory;
}

/* The kernel pins a page of records when it is first named, until the context closes. */
static uint32_t *pin(struct fake_file *file, uint64_t address, uint32_t index, bool low)
{
	uint32_t *page = (uint32_t *)(uintptr_t)address;
	uint32_t number = index / RECORDS_PER_PAGE;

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
	const uint32_t driver[] = { QP_TABLE_SIZE, RECORD_PAGES * 4096, 3, 0xf };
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
		.fw_ver = 5ULL << 32 | 3 << 16,
		.device_cap_flags = 0x1c76,
		.max_qp_wr = FAKE_MAX_WR,
		.max_sge = FAKE_MAX_SGE,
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
	out->lkey = out->mr_handle << 8;
	out->rkey = out->lkey;
	objects[out->mr_handle].memory = (uint8_t *)(uintptr_t)in->start;
	objects[out->mr_handle].length = in->length;
	return 0;
}

static int rereg_mr(struct call *call)
{
	const struct ib_uverbs_rereg_mr *in = call->in;
	struct ib_uverbs_rereg_mr_resp *out = call->out;

	fake_object(in->mr_handle, KIND_MR);
	out->lkey = in->mr_handle << 8 | 1;
	out->rkey = out->lkey;
	return 0;
}

static int alloc_mw(struct call *call)
{
	struct ib_uverbs_alloc_mw_resp *out = call->out;

	out->mw_handle = new_object(call->file, KIND_MW);
	out->rkey = out->mw_handle << 8;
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
	cq->ring.memory = ring_memory(driver->lkey, entries * 32);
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
	pthread_mutex_unlock(&fake_lock);
	resize_hook((struct ibv_cq *)(uintptr_t)cq->user_handle, switched, resize_arg);
	pthread_mutex_lock(&fake_lock);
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
	err = fake_switch_ring(cq, ring_memory(driver->lkey, entries * 32), entries);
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

static uint32_t room_in(uint32_t stride, uint32_t header)
{
	return MIN(stride, FAKE_MAX_WQE) - header;
}

static int create_qp(struct call *call)
{
	const struct ib_uverbs_create_qp *in = call->in;
	const struct mthca_create_qp *driver = (const void *)(in + 1);
	uint32_t header = in->qp_type == IBV_QPT_UD ? 64 : 32;
	uint64_t gather = MAX(in->max_send_sge * 16ULL, roundup(in->max_inline_data + 4ULL, 16));
	struct ib_uverbs_create_qp_resp *out = call->out;
	struct fake_ring *rq, *sq;
	struct fake_object *qp;

	if (MAX(in->max_send_wr, in->max_recv_wr) > FAKE_MAX_WR ||
	    MAX(in->max_send_sge, in->max_recv_sge) > FAKE_MAX_SGE ||
	    header + gather > FAKE_MAX_WQE)
		return EINVAL;
	out->qp_handle = new_object(call->file, KIND_QP);
	qp = &objects[out->qp_handle];
	qp->qp_type = in->qp_type;
	qp->srq = in->is_srq ? fake_object(in->srq_handle, KIND_SRQ) : NULL;

	rq = &qp->ring;
	rq->size = in->max_recv_wr ? power_of_two(in->max_recv_wr) : 0;
	rq->stride = stride_for(16 + 16 * in->max_recv_sge);
	rq->record = pin(call->file, driver->rq_db_page, driver->rq_db_index, false);
	sq = &qp->sends;
	sq->size = in->max_send_wr ? power_of_two(in->max_send_wr) : 0;
	sq->stride = stride_for(header + gather);
	sq->base = roundup(rq->size * rq->stride, sq->stride);
	sq->record = pin(call->file, driver->sq_db_page, driver->sq_db_index, true);
	sq->memory = ring_memory(driver->lkey, sq->base + sq->size * sq->stride);
	rq->memory = sq->memory;

	out->qpn = qp->number;
	out->max_send_wr = sq->size;
	out->max_recv_wr = rq->size;
	out->max_send_sge = MIN(room_in(sq->stride, header) / 16, FAKE_MAX_SGE);
	out->max_recv_sge = MIN(room_in(rq->stride, 16) / 16, FAKE_MAX_SGE);
	out->max_inline_data = room_in(sq->stride, header) - 4;
	return 0;
}

static int modify_qp(struct call *call)
{
	const struct ib_uverbs_modify_qp *in = call->in;
	struct fake_object *qp = fake_object(in->qp_handle, KIND_QP);

	if (in->attr_mask & IBV_QP_STATE && in->qp_state == IBV_QPS_RESET) {
		qp->sends.taken = 0;
		qp->ring.taken = 0;
		qp->ring.next = 0;
	}
	return 0;
}

static int create_srq(struct call *call)
{
	const struct ib_uverbs_create_srq *in = call->in;
	const struct mthca_create_srq *driver = (const void *)(in + 1);
	struct ib_uverbs_create_srq_resp *out = call->out;
	struct mthca_create_srq_resp *reply = (void *)(out + 1);
	struct fake_ring *ring;

	if (in->max_wr > FAKE_MAX_WR || in->max_sge > FAKE_MAX_SGE)
		return EINVAL;
	out->srq_handle = new_object(call->file, KIND_SRQ);
	ring = &objects[out->srq_handle].ring;
	ring->size = power_of_two(in->max_wr + 1);
	ring->stride = stride_for(16 + 16 * in->max_sge);
	ring->memory = ring_memory(driver->lkey, ring->size * ring->stride);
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

	pthread_mutex_lock(&fake_lock);
	commands++;
	if (file->unplugged) {
		err = EIO;
	} else if (failure && !commands_before_failure--) {
		err = failure;
		failure = 0;
	} else {
		err = dispatch(&call, header->command);
	}
	pthread_mutex_unlock(&fake_lock);
	return err;
}

unsigned long fake_commands(void)
{
	return commands;
}

void fake_fail_command(unsigned int skip, int err)
{
	pthread_mutex_lock(&fake_lock);
	commands_before_failure = skip;
	failure = err;
	pthread_mutex_unlock(&fake_lock);
}

void fake_on_resize(void (*hook)(struct ibv_cq *cq, bool switched, void *arg), void *arg)
{
	resize_hook = hook;
	resize_arg = arg;
}
