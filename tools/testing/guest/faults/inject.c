// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The kernel's fault injection and the model's, behind one interface. */
#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/sem.h>

#include "card.h"
#include "inject.h"

static const char *const allocators[] = { "failslab", "fail_page_alloc" };
static int fail_nth = -1;

static void set_allocators(const char *name, const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++)
		write_text(value, "/sys/kernel/debug/%s/%s", allocators[i], name);
}

/* By default most allocations are spared, and each failure prints a stack. */
static void open_injection(void)
{
	if (fail_nth >= 0)
		return;
	set_allocators("verbose", "0");
	set_allocators("ignore-gfp-wait", "N");
	set_allocators("task-filter", "Y");
	set_allocators("times", "-1");
	write_text("0", "/sys/kernel/debug/fail_usercopy/verbose");
	write_text("0", "/sys/kernel/debug/fail_page_alloc/min-order");
	write_text("N", "/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem");
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	assert_true(fail_nth >= 0);
}

/*
 * DMA debugging turns itself off when it gets no node for its radix tree. Each CPU has a few spare
 * nodes for that case, and making an IPC object fills them up.
 */
static void refill_spare_nodes(void)
{
	cpu_set_t all, one;

	assert_ok(sched_getaffinity(0, sizeof(all), &all));
	for (int cpu = 0; cpu < CPU_COUNT(&all); cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		assert_ok(sched_setaffinity(0, sizeof(one), &one));
		assert_ok(semctl(semget(IPC_PRIVATE, 1, 0600), 0, IPC_RMID));
	}
	assert_ok(sched_setaffinity(0, sizeof(all), &all));
}

static void arm_allocation(int card, int nth)
{
	char text[16];

	open_injection();
	refill_spare_nodes();
	assert_true(write(fail_nth, text, sprintf(text, "%d", nth)) > 0);
}

/* The count goes on falling, so these calls may be the ones to fail. */
static bool disarm_allocation(int card)
{
	char left = 0;
	bool happened = pread(fail_nth, &left, 1, 0) == 1 && left == '0';

	while (write(fail_nth, "0", 1) < 0)
		assert_int_equal(errno, EFAULT);
	return happened;
}

const struct injector allocations = { arm_allocation, disarm_allocation };

bool starve(bool on)
{
	static bool starved;
	static int fd = -1;

	if (on == starved)
		return on;
	starved = on;
	if (fd < 0) {
		open_injection();
		fd = open("/proc/self/make-it-fail", O_WRONLY);
	}
	if (on)
		set_allocators("probability", "100");
	assert_int_equal(write(fd, on ? "1" : "0", 1), 1);
	if (!on)
		set_allocators("probability", "0");
	return !on;
}

/* The control socket has one opener at a time. Closing the result gives up the turn. */
static int take_turn(void)
{
	int fd = open("/run/lab-model.lock", O_WRONLY | O_CREAT, 0600);

	assert_ok(flock(fd, LOCK_EX));
	return fd;
}

uint64_t shared_stat(int card, const char *key)
{
	int turn = take_turn();
	uint64_t value = card_stat(card, key);

	close(turn);
	return value;
}

static uint64_t faulted;

static void arm_command(int card, int nth)
{
	int turn = take_turn();

	faulted = card_stat(card, "commands_faulted");
	model("fault %d command any %d fail", card, nth);
	close(turn);
}

static bool disarm_command(int card)
{
	int turn = take_turn();

	model("fault %d clear", card);
	close(turn);
	return shared_stat(card, "commands_faulted") > faulted;
}

const struct injector commands = { arm_command, disarm_command };
