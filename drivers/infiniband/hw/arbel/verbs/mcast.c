// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Multicast groups. The card finds a group in its MGM table by a hash of the GID, and follows a
 * chain of overflow entries from there. We keep a copy of every entry in use and only ever write
 * to the card, so we trust no index from it but the hash. A member that the card will not take out
 * stays in our copy too, with no attachments.
 */
#include "hca/numbers.h"
#include "verbs/device.h"

/* The core counts each attachment, as under two LIDs, and wants as many detachments to succeed. */
struct arbel_member {
	u32 qpn;
	u32 attachments;
};

struct arbel_group {
	struct rb_node node;
	union ib_gid gid;
	struct arbel_group *prev, *next;	/* in the hash chain */
	u32 index;				/* the hash, for the first of a chain */
	u32 count;
	struct arbel_member member[ARBEL_MGM_MEMBERS];
};

static int compare(const void *gid, const struct rb_node *node)
{
	return memcmp(gid, &rb_entry(node, struct arbel_group, node)->gid, sizeof(union ib_gid));
}

static bool before(struct rb_node *a, const struct rb_node *b)
{
	return compare(&rb_entry(a, struct arbel_group, node)->gid, b) < 0;
}

static struct arbel_group *find_group(struct arbel_dev *dev, const union ib_gid *gid)
{
	return rb_entry_safe(rb_find(gid, &dev->mcast.groups, compare), struct arbel_group, node);
}

static u32 find_member(const struct arbel_group *group, u32 qpn)
{
	u32 i = 0;

	while (i < group->count && group->member[i].qpn != qpn)
		i++;
	return i;
}

/* An empty group is written as an unused entry. */
static int write_entry(struct arbel_dev *dev, const struct arbel_group *group,
		       int (*run)(struct arbel_hca *hca, struct arbel_cmd *cmd))
{
	__be32 entry[ARBEL_MGM_ENTRY_SIZE / sizeof(__be32)] = {};
	struct arbel_mgm *mgm = (struct arbel_mgm *)entry;
	struct arbel_cmd cmd = {
		.op = ARBEL_CMD_WRITE_MGM, .in_mod = group->index, ARBEL_IN(&entry),
	};
	u32 i;

	if (group->count)
		memcpy(arbel_word(mgm, ARBEL_MGM_GID_HIGH), &group->gid, sizeof(group->gid));
	if (group->next)
		arbel_set(mgm, ARBEL_MGM_NEXT, group->next->index);
	for (i = 0; i < group->count; i++)
		mgm->member[i] = cpu_to_be32(ARBEL_MGM_MEMBER_VALID | group->member[i].qpn);
	return run(dev->hca, &cmd);
}

static int start_chain(struct arbel_dev *dev, struct arbel_group *group, u32 hash)
{
	int err;

	group->index = hash;
	err = xa_insert(&dev->mcast.chains, hash, group, GFP_KERNEL) ?:
	      write_entry(dev, group, arbel_cmd);
	if (err)
		xa_erase(&dev->mcast.chains, hash);
	return err;
}

/* The new entry is whole before the card can reach it. */
static int join_chain(struct arbel_dev *dev, struct arbel_group *group, struct arbel_group *first)
{
	int index = ida_alloc_range(&dev->mcast.overflow, ARBEL_MGM_HASHED, ARBEL_MGM_ENTRIES - 1,
				    GFP_KERNEL);
	int err;

	if (index < 0)
		return -ENOMEM;

	group->index = index;
	group->prev = first;
	group->next = first->next;
	first->next = group;
	err = write_entry(dev, group, arbel_cmd) ?: write_entry(dev, first, arbel_cmd);
	if (err) {
		first->next = group->next;
		ida_free(&dev->mcast.overflow, index);
	} else if (group->next) {
		group->next->prev = group;
	}
	return err;
}

static int create_group(struct arbel_dev *dev, const union ib_gid *gid, u32 qpn)
{
	struct arbel_cmd hash = { .op = ARBEL_CMD_MGID_HASH, ARBEL_IN(gid) };
	struct arbel_group *group, *first;
	u16 index;
	int err;

	err = arbel_cmd(dev->hca, &hash);
	if (err)
		return err;
	index = hash.out_imm;
	if (index >= ARBEL_MGM_HASHED)
		return -EIO;

	group = kzalloc(sizeof(*group), GFP_KERNEL);
	if (!group)
		return -ENOMEM;
	group->gid = *gid;
	group->member[group->count++] = (struct arbel_member){ qpn, 1 };

	first = xa_load(&dev->mcast.chains, index);
	err = first ? join_chain(dev, group, first) : start_chain(dev, group, index);
	if (err) {
		kfree(group);
		return err;
	}
	rb_add(&group->node, &dev->mcast.groups, before);
	return 0;
}

/* Takes an empty group out of its chain. Changes nothing if the card refuses. */
static int destroy_group(struct arbel_dev *dev, struct arbel_group *group)
{
	struct arbel_group *prev = group->prev, *next = group->next;
	struct arbel_group *rewritten = prev ?: next ?: group;
	struct arbel_group entry = *rewritten;
	int err;

	/* A chain must start in the hashed entry, so the second group may have to move there. */
	if (prev)
		entry.next = next;
	else
		entry.index = group->index;
	err = write_entry(dev, &entry, arbel_cmd_release);
	if (err)
		return err;

	if (next)
		next->prev = prev;
	if (prev) {
		prev->next = next;
		ida_free(&dev->mcast.overflow, group->index);
	} else if (next) {
		ida_free(&dev->mcast.overflow, next->index);
		next->index = group->index;
		xa_store(&dev->mcast.chains, next->index, next, GFP_KERNEL);	/* in place */
	} else {
		xa_erase(&dev->mcast.chains, group->index);
	}
	rb_erase(&group->node, &dev->mcast.groups);
	kfree(group);
	return 0;
}

static int add_member(struct arbel_dev *dev, struct arbel_group *group, u32 qpn)
{
	u32 i = find_member(group, qpn);
	int err;

	if (i < group->count) {
		group->member[i].attachments++;
		return 0;
	}
	if (i == ARRAY_SIZE(group->member))
		return -ENOMEM;

	group->member[group->count++] = (struct arbel_member){ qpn, 1 };
	err = write_entry(dev, group, arbel_cmd);
	if (err)
		group->count--;
	return err;
}

static int remove_member(struct arbel_dev *dev, struct arbel_group *group, u32 qpn)
{
	u32 i = find_member(group, qpn);

	if (i == group->count || !group->member[i].attachments)
		return -EINVAL;
	if (--group->member[i].attachments)
		return 0;

	group->member[i] = group->member[--group->count];
	if (group->count ? write_entry(dev, group, arbel_cmd_release) : destroy_group(dev, group)) {
		/* The card would deliver to whoever got the number next. */
		group->member[group->count++] = (struct arbel_member){ qpn, 0 };
		arbel_number_leak(dev->hca, ARBEL_QP, qpn);
	}
	return 0;
}

static int arbel_attach_mcast(struct ib_qp *qp, union ib_gid *gid, u16 lid)
{
	struct arbel_dev *dev = to_arbel_dev(qp->device);
	struct arbel_group *group;
	int err;

	mutex_lock(&dev->mcast.lock);
	group = find_group(dev, gid);
	err = group ? add_member(dev, group, qp->qp_num) : create_group(dev, gid, qp->qp_num);
	mutex_unlock(&dev->mcast.lock);
	return err;
}

static int arbel_detach_mcast(struct ib_qp *qp, union ib_gid *gid, u16 lid)
{
	struct arbel_dev *dev = to_arbel_dev(qp->device);
	struct arbel_group *group;
	int err;

	mutex_lock(&dev->mcast.lock);
	group = find_group(dev, gid);
	err = group ? remove_member(dev, group, qp->qp_num) : -EINVAL;
	mutex_unlock(&dev->mcast.lock);
	return err;
}

void arbel_mcast_init(struct arbel_mcast *mcast)
{
	mutex_init(&mcast->lock);
	xa_init(&mcast->chains);
	ida_init(&mcast->overflow);
}

/* The core destroys no QP that is still attached, so only groups that have leaked are left. */
void arbel_mcast_cleanup(struct arbel_mcast *mcast)
{
	struct arbel_group *group, *next;

	rbtree_postorder_for_each_entry_safe(group, next, &mcast->groups, node)
		kfree(group);
	xa_destroy(&mcast->chains);
	ida_destroy(&mcast->overflow);
}

const struct ib_device_ops arbel_mcast_ops = {
	.attach_mcast = arbel_attach_mcast,
	.detach_mcast = arbel_detach_mcast,
};
