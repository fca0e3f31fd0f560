// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Brings a completion vector's interrupt back to a CPU that was offline.
 *
 * The kernel does that only for managed interrupts, which it shuts down meanwhile, and a CQ cannot
 * leave its vector. So an interrupt that is about to lose the last of its CPUs is allowed on all,
 * and gets its mask back when one of them returns. A mask that an administrator sets, before or in
 * between, takes the place of ours.
 */
#include <linux/cpuhotplug.h>
#include <linux/slab.h>

#include "hca/interrupts.h"

struct arbel_vector_home {
	struct irq_affinity_notify notify;
	struct mutex lock;	/* the next two */
	cpumask_var_t cpus;
	bool away;
};

struct arbel_affinity {
	struct hlist_node node;
	enum cpuhp_state state;
	u32 count;
	struct arbel_vector_home homes[];
};

/* A new mask takes effect at the next interrupt, so only this call tells of it in time. */
static void mask_changed(struct irq_affinity_notify *notify, const struct cpumask *mask)
{
	struct arbel_vector_home *home = container_of(notify, struct arbel_vector_home, notify);

	mutex_lock(&home->lock);
	if (!home->away || !cpumask_equal(mask, cpu_possible_mask)) {
		cpumask_copy(home->cpus, mask);
		home->away = false;
	}
	mutex_unlock(&home->lock);
}

/* free_affinity() waits for the last call, and frees the memory itself. */
static void notifier_released(struct kref *ref)
{
}

static bool has_other_cpu(const struct arbel_vector_home *home, unsigned int cpu)
{
	unsigned int other;

	for_each_cpu_and(other, home->cpus, cpu_online_mask)
		if (other != cpu)
			return true;
	return false;
}

static void follow_cpu(struct hlist_node *node, unsigned int cpu, bool online)
{
	struct arbel_affinity *affinity = container_of(node, struct arbel_affinity, node);

	for (u32 i = 0; i < affinity->count; i++) {
		struct arbel_vector_home *home = &affinity->homes[i];

		flush_work(&home->notify.work);
		mutex_lock(&home->lock);
		if (cpumask_test_cpu(cpu, home->cpus) &&
		    (online ? home->away : !has_other_cpu(home, cpu))) {
			home->away = !online;
			irq_set_affinity(home->notify.irq, online ? home->cpus : cpu_possible_mask);
		}
		mutex_unlock(&home->lock);
	}
}

static int cpu_came(unsigned int cpu, struct hlist_node *node)
{
	follow_cpu(node, cpu, true);
	return 0;
}

static int cpu_leaves(unsigned int cpu, struct hlist_node *node)
{
	follow_cpu(node, cpu, false);
	return 0;
}

static int note_home(struct arbel_vector_home *home, const struct arbel_eq *eq)
{
	int err;

	if (!alloc_cpumask_var(&home->cpus, GFP_KERNEL))
		return -ENOMEM;
	cpumask_copy(home->cpus, eq->affinity);
	mutex_init(&home->lock);
	home->notify.notify = mask_changed;
	home->notify.release = notifier_released;
	err = irq_set_affinity_notifier(eq->irq, &home->notify);
	if (err)
		free_cpumask_var(home->cpus);
	return err;
}

static void free_affinity(struct arbel_affinity *affinity)
{
	while (affinity->count--) {
		irq_set_affinity_notifier(affinity->homes[affinity->count].notify.irq, NULL);
		free_cpumask_var(affinity->homes[affinity->count].cpus);
	}
	kfree(affinity);
}

int arbel_affinity_init(struct arbel_hca *hca)
{
	struct arbel_affinity *affinity;
	int err;

	if (!IS_ENABLED(CONFIG_HOTPLUG_CPU) || !arbel_comp_eq(hca, 0)->affinity)
		return 0;
	affinity = kzalloc(struct_size(affinity, homes, hca->num_comp_vectors), GFP_KERNEL);
	if (!affinity)
		return -ENOMEM;
	for (; affinity->count < hca->num_comp_vectors; affinity->count++) {
		err = note_home(&affinity->homes[affinity->count],
				arbel_comp_eq(hca, affinity->count));
		if (err)
			goto err_free;
	}

	err = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "infiniband/arbel:online", cpu_came,
				      cpu_leaves);
	if (err < 0)
		goto err_free;
	affinity->state = err;
	err = cpuhp_state_add_instance_nocalls(affinity->state, &affinity->node);
	if (err)
		goto err_remove_state;
	hca->affinity = affinity;
	return 0;

err_remove_state:
	cpuhp_remove_multi_state(affinity->state);
err_free:
	free_affinity(affinity);
	return err;
}

void arbel_affinity_cleanup(struct arbel_hca *hca)
{
	struct arbel_affinity *affinity = hca->affinity;

	if (!affinity)
		return;
	cpuhp_state_remove_instance_nocalls(affinity->state, &affinity->node);
	cpuhp_remove_multi_state(affinity->state);
	free_affinity(affinity);
}
