// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A QEMU plugin that counts how often a guest of one CPU runs each instruction of its kernel:
 *
 *	-plugin counter.so,counts=PATH
 *
 * Each counter_stop() replaces the file with a line "ADDRESS COUNT" for every instruction that has
 * run since counter_start(). All of user space counts as address 0.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "counter.h"
#include "plugin.h"

int qemu_plugin_version = PLUGIN_VERSION;

/* A boot and the benchmarks reach a fraction of this many instructions. */
#define LOG_SLOTS	21
#define SLOTS		(1 << LOG_SLOTS)
#define GOLDEN_RATIO	0x9e3779b97f4a7c15

static uint64_t addresses[SLOTS];
static struct scoreboard *counts;
static FILE *output;

static size_t slot_of(uint64_t address)
{
	size_t slot = address * GOLDEN_RATIO >> (64 - LOG_SLOTS);

	if ((int64_t)address >= 0)
		return 0;
	for (size_t tries = 0; !slot || (addresses[slot] && addresses[slot] != address); tries++) {
		if (tries == SLOTS)
			errx(1, "the counter has no room for more instructions");
		slot = (slot + 1) % SLOTS;
	}
	addresses[slot] = address;
	return slot;
}

static void start(unsigned int cpu, void *data)
{
	memset(qemu_plugin_scoreboard_find(counts, cpu), 0, SLOTS * sizeof(uint64_t));
}

static void stop(unsigned int cpu, void *data)
{
	const uint64_t *count = qemu_plugin_scoreboard_find(counts, cpu);

	output = freopen(NULL, "w", output);
	for (size_t slot = 0; output && slot < SLOTS; slot++)
		if (count[slot])
			fprintf(output, "%" PRIx64 " %" PRIu64 "\n", addresses[slot], count[slot]);
	if (!output || fflush(output))
		err(1, "cannot write the counts");
}

/* By instruction and not by block, because QEMU leaves a block early at each access to a device. */
static void translate(struct tb *tb, void *data)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct insn *insn = qemu_plugin_tb_get_insn(tb, i);
		size_t slot = slot_of(qemu_plugin_insn_vaddr(insn));
		struct score score = { counts, slot * sizeof(uint64_t) };
		char bytes[sizeof(COUNTER_START)] = {};

		qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(insn, INLINE_ADD, score, 1);
		qemu_plugin_insn_data(insn, bytes, sizeof(bytes) - 1);
		if (!strcmp(bytes, COUNTER_START))
			qemu_plugin_register_vcpu_insn_exec_cb(insn, start, NO_REGISTERS, NULL);
		if (!strcmp(bytes, COUNTER_STOP))
			qemu_plugin_register_vcpu_insn_exec_cb(insn, stop, NO_REGISTERS, NULL);
	}
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	static const char key[] = "counts=";

	if (argc != 1 || strncmp(argv[0], key, strlen(key))) {
		warnx("usage: -plugin counter.so,counts=PATH");
		return -1;
	}
	output = fopen(argv[0] + strlen(key), "w");
	if (!output) {
		warn("%s", argv[0] + strlen(key));
		return -1;
	}
	counts = qemu_plugin_scoreboard_new(SLOTS * sizeof(uint64_t));
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate, NULL);
	return 0;
}
