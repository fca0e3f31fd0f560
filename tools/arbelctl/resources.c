// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Asks the kernel for a device's resources, over RDMA netlink. */
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include "arbelctl.h"
#include "resources.h"

/* The kernel walks its list from the start for each message, and makes none longer than this. */
#define LONGEST_MESSAGE 32768

struct resource {
	struct nlattr *attrs[RDMA_NLDEV_ATTR_MAX];
};

struct dump {
	const char *device;
	long index;
	enum rdma_nldev_attr list;
	void (*visit)(const struct resource *resource, void *data);
	void *data;
};

static const struct {
	enum rdma_nldev_command command;
	enum rdma_nldev_attr list;
} kinds[] = {
	[RESOURCE_CQ] = { RDMA_NLDEV_CMD_RES_CQ_GET, RDMA_NLDEV_ATTR_RES_CQ },
	[RESOURCE_RAW_CQ] = { RDMA_NLDEV_CMD_RES_CQ_GET_RAW, RDMA_NLDEV_ATTR_RES_CQ },
	[RESOURCE_QP] = { RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_ATTR_RES_QP },
	[RESOURCE_MR] = { RDMA_NLDEV_CMD_RES_MR_GET, RDMA_NLDEV_ATTR_RES_MR },
};

static uint32_t number_of(const struct nlattr *attr)
{
	if (!attr)
		return 0;
	return nla_len(attr) == sizeof(uint8_t) ? nla_get_u8(attr) : nla_get_u32(attr);
}

static const char *text_of(const struct nlattr *attr)
{
	return attr ? nla_get_string(attr) : NULL;
}

uint32_t resource_number(const struct resource *resource, enum rdma_nldev_attr type)
{
	return number_of(resource->attrs[type]);
}

const char *resource_text(const struct resource *resource, enum rdma_nldev_attr type)
{
	return text_of(resource->attrs[type]);
}

bool resource_raw(const struct resource *resource, void *data, size_t size)
{
	return (size_t)nla_memcpy(data, resource->attrs[RDMA_NLDEV_ATTR_RES_RAW], size) == size;
}

/* A driver's table is a run of keys, each followed by an optional print type and its value. */
static const struct nlattr *driver_value(const struct resource *resource, const char *wanted)
{
	struct nlattr *table = resource->attrs[RDMA_NLDEV_ATTR_DRIVER];
	struct nlattr *attr, *key = NULL;
	int left;

	if (!table)
		return NULL;
	nla_for_each_nested(attr, table, left) {
		if (nla_type(attr) == RDMA_NLDEV_ATTR_DRIVER_PRINT_TYPE)
			continue;
		if (key && !nla_strcmp(key, wanted))
			return attr;
		key = key ? NULL : attr;
	}
	return NULL;
}

uint32_t driver_number(const struct resource *resource, const char *key)
{
	return number_of(driver_value(resource, key));
}

const char *driver_text(const struct resource *resource, const char *key)
{
	return text_of(driver_value(resource, key));
}

static int take_device(struct nl_msg *message, void *data)
{
	struct nlattr *name = nlmsg_find_attr(nlmsg_hdr(message), 0, RDMA_NLDEV_ATTR_DEV_NAME);
	struct dump *dump = data;

	if (name && !nla_strcmp(name, dump->device))
		dump->index = number_of(nlmsg_find_attr(nlmsg_hdr(message), 0,
							RDMA_NLDEV_ATTR_DEV_INDEX));
	return NL_OK;
}

static int take_resources(struct nl_msg *message, void *data)
{
	struct dump *dump = data;
	struct nlattr *list = nlmsg_find_attr(nlmsg_hdr(message), 0, dump->list);
	struct resource resource;
	struct nlattr *entry;
	int left;

	if (!list)
		return NL_OK;
	nla_for_each_nested(entry, list, left)
		if (!nla_parse_nested(resource.attrs, RDMA_NLDEV_ATTR_MAX - 1, entry, NULL))
			dump->visit(&resource, dump->data);
	return NL_OK;
}

static int ask(struct nl_sock *socket, enum rdma_nldev_command command, nl_recvmsg_msg_cb_t take,
	       struct dump *dump)
{
	struct {
		struct nlattr header;
		uint32_t index;
	} device = { { sizeof(device), RDMA_NLDEV_ATTR_DEV_INDEX }, dump->index };
	int result;

	nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, take, dump);
	result = nl_send_simple(socket, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), NLM_F_DUMP,
				&device, dump->index < 0 ? 0 : sizeof(device));
	return result < 0 ? result : nl_recvmsgs_default(socket);
}

const char *list_resources(const char *device, enum resource_kind kind,
			   void (*visit)(const struct resource *resource, void *data),
			   void *data)
{
	struct dump dump = { device, -1, kinds[kind].list, visit, data };
	struct nl_sock *socket = nl_socket_alloc();
	int result;

	if (!socket)
		return nl_geterror(NLE_NOMEM);
	nl_socket_disable_auto_ack(socket);
	nl_socket_set_msg_buf_size(socket, LONGEST_MESSAGE);
	result = nl_connect(socket, NETLINK_RDMA) ?:
		 ask(socket, RDMA_NLDEV_CMD_GET, take_device, &dump);
	if (!result && dump.index >= 0)
		result = ask(socket, kinds[kind].command, take_resources, &dump);
	nl_socket_free(socket);
	if (result)
		return nl_geterror(result);
	return dump.index < 0 ? "the device is gone" : NULL;
}
