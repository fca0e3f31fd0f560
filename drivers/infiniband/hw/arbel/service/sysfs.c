// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The attributes of the PCI device. Documentation/observing.md describes them. */
#include "service/binding.h"

#define MAX_SM_TIMEOUT	60

static const char *const states[] = {
	[ARBEL_DOWN] = "down",
	[ARBEL_STARTING] = "starting",
	[ARBEL_RUNNING] = "running",
	[ARBEL_STOPPING] = "stopping",
};

static ssize_t proofs_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct arbel_binding *bound = dev_get_drvdata(dev);

	return arbel_trial_show(&bound->card.trial, buf);
}
static DEVICE_ATTR_RO(proofs);

static ssize_t state_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct arbel_binding *bound = dev_get_drvdata(dev);

	return sysfs_emit(buf, "%s\n", states[READ_ONCE(bound->state)]);
}

static ssize_t state_store(struct device *dev, struct device_attribute *attr, const char *buf,
			   size_t count)
{
	struct arbel_binding *bound = dev_get_drvdata(dev);
	int err;

	if (!sysfs_streq(buf, states[ARBEL_RUNNING]))
		return -EINVAL;
	/* A PCI reset holds this while the card is down for it, and so does an unbind. */
	if (!device_trylock(dev))
		return -EBUSY;
	err = READ_ONCE(bound->state) == ARBEL_STOPPING ? -EBUSY : arbel_service_start(bound);
	device_unlock(dev);
	return err ?: count;
}
static DEVICE_ATTR_RW(state);

static ssize_t resets_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct arbel_binding *bound = dev_get_drvdata(dev);
	struct arbel_reset reset = {};
	int length = 0;

	while (arbel_history_next(&bound->history, &reset))
		length += sysfs_emit_at(buf, length, "%u %lld %s %s\n", reset.number, reset.time,
					reset.failure ? "failure" : "request", reset.cause);
	return length;
}
static DEVICE_ATTR_RO(resets);

static ssize_t sm_timeout_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct arbel_binding *bound = dev_get_drvdata(dev);

	return sysfs_emit(buf, "%u\n", READ_ONCE(bound->sm_timeout));
}

static ssize_t sm_timeout_store(struct device *dev, struct device_attribute *attr, const char *buf,
				size_t count)
{
	struct arbel_binding *bound = dev_get_drvdata(dev);
	unsigned int seconds;

	if (kstrtouint(buf, 10, &seconds) || seconds > MAX_SM_TIMEOUT)
		return -EINVAL;
	WRITE_ONCE(bound->sm_timeout, seconds);
	return count;
}
static DEVICE_ATTR_RW(sm_timeout);

static struct attribute *attributes[] = {
	&dev_attr_proofs.attr,
	&dev_attr_resets.attr,
	&dev_attr_sm_timeout.attr,
	&dev_attr_state.attr,
	NULL
};

static const struct attribute_group group = { .attrs = attributes };

const struct attribute_group *arbel_card_groups[] = { &group, NULL };
