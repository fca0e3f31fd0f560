// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Calls a kernel consumer's verbs one at a time, in the context of the process that asks, so that
 * the faults which that process injects reach them.
 *
 * Write a step's name to ib_verbs_test in debugfs. The write gives the verb's error. Closing the
 * file, or losing the device, destroys whatever is left.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

#define PORT		1
#define GROUP_LID	0xc001

static char *card = "";
module_param(card, charp, 0444);
MODULE_PARM_DESC(card, "The PCI address of the card to use");

static union ib_gid group = { .raw = { 0xff, 0x12, 0xab, 0xcd } };

static DEFINE_MUTEX(lock);	/* all below */
static struct ib_device *device;
static struct ib_pd *pd;
static struct ib_ah *ah;
static struct ib_cq *cq;
static struct ib_srq *srq;
static struct ib_qp *rc_qp, *ud_qp;
static struct ib_mr *mr;
static bool attached;

#define keep(place, object) ({			\
	typeof(object) __made = (object);	\
						\
	if (!IS_ERR(__made))			\
		*(place) = __made;		\
	PTR_ERR_OR_ZERO(__made);		\
})

static int query_port(void)
{
	struct ib_port_attr attr;

	return ib_query_port(device, PORT, &attr);
}

static int alloc_pd(void)
{
	return keep(&pd, ib_alloc_pd(device, 0));
}

static int dealloc_pd(void)
{
	return pd ? ib_dealloc_pd_user(xchg(&pd, NULL), NULL) : 0;
}

static int create_ah(void)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = PORT, .ib.dlid = 1 };

	return keep(&ah, rdma_create_ah(pd, &attr, 0));
}

static int destroy_ah(void)
{
	return ah ? rdma_destroy_ah_user(xchg(&ah, NULL), 0, NULL) : 0;
}

static int create_cq(void)
{
	const struct ib_cq_init_attr attr = { .cqe = 200 };

	return keep(&cq, ib_create_cq(device, NULL, NULL, NULL, &attr));
}

static int destroy_cq(void)
{
	return cq ? ib_destroy_cq_user(xchg(&cq, NULL), NULL) : 0;
}

static int resize_cq(void)
{
#ifdef HAVE_IB_RESIZE_CQ
	return ib_resize_cq(cq, cq->cqe < 256 ? 300 : 200);
#else
	return -EOPNOTSUPP;
#endif
}

static int create_srq(void)
{
	struct ib_srq_init_attr init = { .attr = { .max_wr = 100, .max_sge = 1 } };

	return keep(&srq, ib_create_srq(pd, &init));
}

static int destroy_srq(void)
{
	return srq ? ib_destroy_srq_user(xchg(&srq, NULL), NULL) : 0;
}

static int arm_and_query_srq(void)
{
	struct ib_srq_attr attr = { .srq_limit = 2 };

	return ib_modify_srq(srq, &attr, IB_SRQ_LIMIT) ?: ib_query_srq(srq, &attr);
}

static int create_qp(struct ib_qp **qp, enum ib_qp_type type, struct ib_srq *shared)
{
	struct ib_qp_init_attr init = {
		.qp_type = type, .send_cq = cq, .recv_cq = cq, .srq = shared,
		.cap = { .max_send_wr = 64, .max_recv_wr = 64, .max_send_sge = 1,
			 .max_recv_sge = 1 },
	};

	return keep(qp, ib_create_qp(pd, &init));
}

static int create_rc_qp(void)
{
	return create_qp(&rc_qp, IB_QPT_RC, srq);
}

static int destroy_rc_qp(void)
{
	return rc_qp ? ib_destroy_qp(xchg(&rc_qp, NULL)) : 0;
}

static int create_ud_qp(void)
{
	return create_qp(&ud_qp, IB_QPT_UD, NULL);
}

static int destroy_ud_qp(void)
{
	return ud_qp ? ib_destroy_qp(xchg(&ud_qp, NULL)) : 0;
}

static int move(enum ib_qp_state state, int mask)
{
	struct ib_qp_attr attr = { .qp_state = state, .port_num = PORT };

	return ib_modify_qp(ud_qp, &attr, IB_QP_STATE | mask);
}

static int start_and_query_qp(void)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	return move(IB_QPS_RESET, 0) ?:
	       move(IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY) ?:
	       move(IB_QPS_RTR, 0) ?: move(IB_QPS_RTS, IB_QP_SQ_PSN) ?:
	       ib_query_qp(ud_qp, &attr, IB_QP_STATE, &init);
}

static int attach(void)
{
	int err = ib_attach_mcast(ud_qp, &group, GROUP_LID);

	attached = !err;
	return err;
}

static int detach(void)
{
	int err = attached ? ib_detach_mcast(ud_qp, &group, GROUP_LID) : 0;

	attached = err;
	return err;
}

static int alloc_mr(void)
{
	return keep(&mr, ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, 16));
}

static int dereg_mr(void)
{
	return mr ? ib_dereg_mr(xchg(&mr, NULL)) : 0;
}

#define STEP(call) { #call, call }

static const struct {
	const char *name;
	int (*call)(void);
} steps[] = {
	STEP(query_port), STEP(alloc_pd), STEP(dealloc_pd), STEP(create_ah), STEP(destroy_ah),
	STEP(create_cq), STEP(destroy_cq), STEP(resize_cq), STEP(create_srq), STEP(destroy_srq),
	STEP(arm_and_query_srq), STEP(create_rc_qp), STEP(destroy_rc_qp), STEP(create_ud_qp),
	STEP(destroy_ud_qp), STEP(start_and_query_qp), STEP(attach), STEP(detach), STEP(alloc_mr),
	STEP(dereg_mr),
};

/* None of these may fail, even on a dead card. */
static void destroy_all(void)
{
	WARN_ON(dereg_mr() ?: detach() ?: destroy_ud_qp() ?: destroy_rc_qp() ?: destroy_srq() ?:
		destroy_cq() ?: destroy_ah() ?: dealloc_pd());
}

static ssize_t write_step(struct file *filp, const char __user *text, size_t size, loff_t *pos)
{
	char name[32] = {};
	int err = -ENOENT;

	/* Unlike copy_from_user(), this is no point at which a fault can be injected. */
	for (size_t i = 0; i < min(size, sizeof(name) - 1); i++)
		if (get_user(name[i], text + i))
			return -EFAULT;

	mutex_lock(&lock);
	for (int i = 0; i < ARRAY_SIZE(steps); i++)
		if (sysfs_streq(name, steps[i].name))
			err = device ? steps[i].call() : -ENODEV;
	mutex_unlock(&lock);
	return err ?: size;
}

static int close_file(struct inode *inode, struct file *filp)
{
	mutex_lock(&lock);
	destroy_all();
	mutex_unlock(&lock);
	return 0;
}

static const struct file_operations file_ops = {
	.owner = THIS_MODULE,
	.write = write_step,
	.release = close_file,
};

static int add_device(struct ib_device *dev)
{
	if (!dev->dev.parent || strcmp(dev_name(dev->dev.parent), card))
		return -EOPNOTSUPP;
	mutex_lock(&lock);
	device = dev;
	mutex_unlock(&lock);
	return 0;
}

static void remove_device(struct ib_device *dev, void *data)
{
	mutex_lock(&lock);
	destroy_all();
	device = NULL;
	mutex_unlock(&lock);
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = add_device,
				   .remove = remove_device };
static struct dentry *file;

static int __init verbs_init(void)
{
	int err = ib_register_client(&client);

	if (!err)
		file = debugfs_create_file(KBUILD_MODNAME, 0200, NULL, NULL, &file_ops);
	return err;
}

static void __exit verbs_exit(void)
{
	debugfs_remove(file);
	ib_unregister_client(&client);
}

module_init(verbs_init);
module_exit(verbs_exit);
MODULE_DESCRIPTION("Kernel verbs on request, for sweeps of injected faults");
MODULE_LICENSE("Dual BSD/GPL");
