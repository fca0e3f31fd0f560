// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Runs one case at a time on the first InfiniBand device, whose first port must be active.
 *
 * Write "CASE CONTEXT NUMBER [CONSUMER]" to ib_cq_test in debugfs, where CONTEXT is one of
 * ib_core's poll contexts, NUMBER means what the case says, and CONSUMER is a module to pass for.
 * The write returns when the case ends or pauses.
 * The file then reads "pass NOTES", "fail WHY" or "paused"; "go" continues a paused case.
 */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "kernel_rig.h"

static const char * const contexts[] = {
	[IB_POLL_SOFTIRQ] = "softirq",
	[IB_POLL_WORKQUEUE] = "workqueue",
	[IB_POLL_UNBOUND_WORKQUEUE] = "unbound",
	[IB_POLL_DIRECT] = "direct",
};

static const struct rig_case * const suites[] = {
	completion_cases, cost_cases, datagram_cases, event_cases, key_cases, lifetime_cases,
	special_cases,
#ifdef HAVE_IB_RESIZE_CQ
	resize_cases,
#endif
};

static DEFINE_MUTEX(in_use);	/* held while a case runs, so removal waits for it */
static struct ib_device *device;

static DEFINE_MUTEX(command_lock);
static DECLARE_WAIT_QUEUE_HEAD(changed);
static enum { IDLE, RUNNING, PAUSED } state;
static const struct rig_case *chosen;
static struct rig the_rig;
static struct dentry *file;

static void enter(int new_state)
{
	WRITE_ONCE(state, new_state);
	wake_up_all(&changed);
}

void rig_pause(struct rig *rig)
{
	if (rig->failed)
		return;
	enter(PAUSED);
	expect(rig, wait_event_timeout(changed, READ_ONCE(state) == RUNNING, 100 * HZ));
	enter(RUNNING);
}

static void run_case(struct work_struct *work)
{
	mutex_lock(&in_use);
	the_rig.dev = device;
	if (expect(&the_rig, device)) {
		if (!rig_open(&the_rig))
			chosen->run(&the_rig);
		rig_close(&the_rig);
	}
	mutex_unlock(&in_use);
	enter(IDLE);
}

static DECLARE_WORK(case_work, run_case);

static const struct rig_case *find_case(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(suites); i++)
		for (const struct rig_case *one = suites[i]; one->name; one++)
			if (!strcmp(one->name, name))
				return one;
	return NULL;
}

static int obey(const char *command)
{
	char name[32], context_name[16], consumer[32] = KBUILD_MODNAME;
	int context;
	u32 arg;

	if (sysfs_streq(command, "go")) {
		if (READ_ONCE(state) != PAUSED)
			return -ESRCH;
		enter(RUNNING);
		return 0;
	}

	if (READ_ONCE(state) != IDLE)
		return -EBUSY;
	if (sscanf(command, "%31s %15s %u %31s", name, context_name, &arg, consumer) < 3)
		return -EINVAL;
	context = match_string(contexts, ARRAY_SIZE(contexts), context_name);
	chosen = find_case(name);
	if (context < 0 || !chosen)
		return -ENOENT;
	the_rig = (struct rig){ .context = context, .arg = arg };
	strscpy(the_rig.consumer, consumer, sizeof(the_rig.consumer));
	enter(RUNNING);
	queue_work(system_long_wq, &case_work);
	return 0;
}

static ssize_t write_command(struct file *filp, const char __user *text, size_t size, loff_t *pos)
{
	char *command = memdup_user_nul(text, min_t(size_t, size, 80));
	int err;

	if (IS_ERR(command))
		return PTR_ERR(command);
	mutex_lock(&command_lock);
	err = obey(command);
	mutex_unlock(&command_lock);
	kfree(command);
	return err ?: wait_event_killable(changed, READ_ONCE(state) != RUNNING) ?: size;
}

static int show_result(struct seq_file *out, void *unused)
{
	int now = READ_ONCE(state);

	if (now == IDLE)
		seq_printf(out, "%s %s\n", the_rig.failed ? "fail" : "pass", the_rig.report);
	else
		seq_puts(out, now == PAUSED ? "paused\n" : "running\n");
	return 0;
}

static int open_file(struct inode *inode, struct file *filp)
{
	return single_open(filp, show_result, NULL);
}

static const struct file_operations file_ops = {
	.owner = THIS_MODULE,
	.open = open_file,
	.read = seq_read,
	.write = write_command,
	.release = single_release,
};

static int add_device(struct ib_device *dev)
{
	mutex_lock(&in_use);
	if (!device && rdma_protocol_ib(dev, RIG_PORT))
		device = dev;
	mutex_unlock(&in_use);
	return 0;
}

static void remove_device(struct ib_device *dev, void *data)
{
	mutex_lock(&in_use);
	if (device == dev)
		device = NULL;
	mutex_unlock(&in_use);
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = add_device,
				   .remove = remove_device };

static int __init runner_init(void)
{
	int err = ib_register_client(&client);

	if (!err)
		file = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &file_ops);
	return err;
}

static void __exit runner_exit(void)
{
	debugfs_remove(file);
	flush_work(&case_work);
	ib_unregister_client(&client);
}

module_init(runner_init);
module_exit(runner_exit);
MODULE_DESCRIPTION("Tests of an InfiniBand driver's completion queues");
MODULE_LICENSE("Dual BSD/GPL");
