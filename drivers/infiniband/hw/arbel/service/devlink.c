// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * "devlink dev info" and "devlink health". The reporter has no operation for recovery: the core
 * would hold its lock throughout, and show nothing just when a consumer holds a recovery up.
 */
#include <net/devlink.h>

#include "service/binding.h"

struct arbel_devlink {
	struct arbel_binding *bound;
	struct devlink_health_reporter *reporter;
	bool failed;			/* under the binding's lock */
	struct mutex lock;		/* guards the rest, which is that of the last start */
	char firmware[IB_FW_VERSION_NAME_MAX];
	char board[sizeof_field(struct arbel_caps, board_id)];
};

static int get_info(struct devlink *devlink, struct devlink_info_req *req,
		    struct netlink_ext_ack *extack)
{
	struct arbel_devlink *own = devlink_priv(devlink);
	int err;

	err = arbel_devlink_put_driver_name(req) ?:
	      devlink_info_version_fixed_put(req, DEVLINK_INFO_VERSION_GENERIC_ASIC_ID,
					     own->bound->card.chip->name);
	mutex_lock(&own->lock);
	if (!err && *own->board)
		err = devlink_info_version_fixed_put(req, DEVLINK_INFO_VERSION_GENERIC_BOARD_ID,
						     own->board);
	if (!err && *own->firmware)
		err = devlink_info_version_running_put(req, DEVLINK_INFO_VERSION_GENERIC_FW,
						       own->firmware);
	mutex_unlock(&own->lock);
	return err;
}

static const struct devlink_ops devlink_ops = {
	.info_get = get_info,
};

static void put_reset(struct devlink_fmsg *fmsg, const struct arbel_reset *reset)
{
	char time[sizeof("2000-01-01T00:00:00Z")];
	char words[ARBEL_ERROR_WORDS * sizeof("01234567")];

	snprintf(time, sizeof(time), "%ptTZ", &reset->time);
	devlink_fmsg_u32_pair_put(fmsg, "number", reset->number);
	devlink_fmsg_string_pair_put(fmsg, "time", time);
	devlink_fmsg_bool_pair_put(fmsg, "failure", reset->failure);
	devlink_fmsg_string_pair_put(fmsg, "cause", reset->cause);
	if (!memchr_inv(reset->error_buf, 0, sizeof(reset->error_buf)))
		return;
	for (int i = 0, length = 0; i < ARBEL_ERROR_WORDS; i++)
		length += scnprintf(words + length, sizeof(words) - length, "%s%08x", i ? " " : "",
				    reset->error_buf[i]);
	devlink_fmsg_string_pair_put(fmsg, "error_buffer", words);
}

static int diagnose(struct devlink_health_reporter *reporter, struct devlink_fmsg *fmsg,
		    struct netlink_ext_ack *extack)
{
	struct arbel_binding *bound = devlink_health_reporter_priv(reporter);
	struct arbel_reset reset = {};

	devlink_fmsg_arr_pair_nest_start(fmsg, "resets");
	while (arbel_history_next(&bound->history, &reset)) {
		devlink_fmsg_obj_nest_start(fmsg);
		put_reset(fmsg, &reset);
		devlink_fmsg_obj_nest_end(fmsg);
	}
	devlink_fmsg_arr_pair_nest_end(fmsg);
	return 0;
}

/* The core keeps the first dump until it is cleared. One that a user asks for has no @reset. */
static int dump_failure(struct devlink_health_reporter *reporter, struct devlink_fmsg *fmsg,
			void *reset, struct netlink_ext_ack *extack)
{
	if (!reset) {
		NL_SET_ERR_MSG_MOD(extack, "The card has not failed since the last dump");
		return -ENODATA;
	}
	put_reset(fmsg, reset);
	return 0;
}

static const struct devlink_health_reporter_ops reporter_ops = {
	.name = "fw_fatal",
	.diagnose = diagnose,
	.dump = dump_failure,
};

void arbel_devlink_failed(struct arbel_binding *bound, struct arbel_reset *reset)
{
	bound->devlink->failed = true;
	devlink_health_report(bound->devlink->reporter, reset->cause, reset);
}

void arbel_devlink_started(struct arbel_binding *bound)
{
	struct arbel_devlink *own = bound->devlink;

	mutex_lock(&own->lock);
	ib_get_device_fw_str(&bound->dev->ib, own->firmware);
	strscpy(own->board, bound->card.hca->caps.board_id, sizeof(own->board));
	mutex_unlock(&own->lock);
	if (!own->failed)
		return;
	own->failed = false;
	devlink_health_reporter_recovery_done(own->reporter);
	devlink_health_reporter_state_update(own->reporter, DEVLINK_HEALTH_REPORTER_STATE_HEALTHY);
}

int arbel_devlink_add(struct arbel_binding *bound)
{
	struct devlink *devlink = devlink_alloc(&devlink_ops, sizeof(struct arbel_devlink),
						&bound->card.pdev->dev);
	struct arbel_devlink *own;
	int err;

	if (!devlink)
		return -ENOMEM;
	own = devlink_priv(devlink);
	own->bound = bound;
	mutex_init(&own->lock);
	own->reporter = arbel_health_reporter_create(devlink, &reporter_ops, bound);
	err = PTR_ERR_OR_ZERO(own->reporter);
	if (err) {
		devlink_free(devlink);
		return err;
	}
	bound->devlink = own;
	devlink_register(devlink);
	return 0;
}

void arbel_devlink_remove(struct arbel_binding *bound)
{
	struct devlink *devlink = priv_to_devlink(bound->devlink);

	devlink_unregister(devlink);
	devlink_health_reporter_destroy(bound->devlink->reporter);
	devlink_free(devlink);
}
