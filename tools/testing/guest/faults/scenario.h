/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Cases that must give back all that they take, and the processes that play parts in them. */
#ifndef FAULTS_SCENARIO_H
#define FAULTS_SCENARIO_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model.h"
#include "traffic.h"

#define PAGE 4096

/* Runs @body in a process of its own, with the ports active, and then balances the ledger. */
void run_scenario(void (*body)(void));

#define SCENARIO(name, flags)				\
	static void play_##name(void);			\
	CASE(name, (flags) | OUR_PAIR)			\
	{						\
		run_scenario(play_##name);		\
	}						\
	static void play_##name(void)

/* The cards' objects and ICM pages, and the host's pinned pages and DMA mappings. */
struct ledger {
	char text[2048];
	long dma_mappings;
};

struct ledger take_ledger(void);
void await_ledger(const struct ledger *before);

/* Polls until @condition holds. The limit allows for a debug kernel on a busy host. */
#define await(condition)					\
	for (double since = now(); !(condition);)		\
		pause_or_fail(since, #condition)
void pause_or_fail(double since, const char *what);

/* A child process. Its output is shown only if it fails. This structure is shared with it. */
struct worker {
	pid_t pid;
	int log;
	unsigned long argument;
	atomic_ulong progress;
	atomic_bool stop;
};

/* In a worker, the worker itself. */
extern struct worker *self;

/* A child would share its parent's contexts, so hire before near_port() and far_port(). */
struct worker *hire(void (*run)(void), unsigned long argument);
/* Waits until the worker has done @more since the call, or with 0 anything at all. */
void await_progress(struct worker *worker, unsigned long more);
/* Asks it to stop, and checks that it ends well. Both calls return its progress. */
unsigned long dismiss(struct worker *worker);
unsigned long slay(struct worker *worker);

#define in_child(run, argument) dismiss(hire(run, argument))

void shell(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* As write_text(), but gives the errno of the write. */
int try_write(const char *path, const char *text);
unsigned long number_setting(const char *name);
/* The lines of the kernel's log that hold @text. */
int count_log_lines(const char *text);
long pinned_pages(void);

#endif
