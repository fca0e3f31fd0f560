/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What counter.c uses of QEMU's plugin interface, since Debian ships no qemu-plugin.h. */
#ifndef BENCH_PLUGIN_H
#define BENCH_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

/* That of QEMU 11.1. A QEMU whose interface differs says so, and refuses the plugin. */
#define PLUGIN_VERSION 7

struct tb;
struct insn;
struct scoreboard;

struct score {
	struct scoreboard *board;
	size_t offset;
};

enum { NO_REGISTERS = 0, INLINE_ADD = 0 };

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(struct tb *tb, void *data),
					   void *data);
size_t qemu_plugin_tb_n_insns(const struct tb *tb);
struct insn *qemu_plugin_tb_get_insn(const struct tb *tb, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct insn *insn);
size_t qemu_plugin_insn_data(const struct insn *insn, void *bytes, size_t room);
void qemu_plugin_register_vcpu_insn_exec_cb(struct insn *insn,
					    void (*call)(unsigned int cpu, void *data), int flags,
					    void *data);
void qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(struct insn *insn, int operation,
							 struct score score, uint64_t operand);
struct scoreboard *qemu_plugin_scoreboard_new(size_t bytes);
void *qemu_plugin_scoreboard_find(struct scoreboard *board, unsigned int cpu);

#endif
