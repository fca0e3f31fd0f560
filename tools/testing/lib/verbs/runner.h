/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Declares test cases. Each runs in a process of its own, under a time limit. */
#ifndef VERBS_RUNNER_H
#define VERBS_RUNNER_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* When a case runs. */
enum case_flags {
	ANY_PAIR = 0,
	OUR_PROVIDER = 0x01,
	OUR_DRIVER = 0x02,
	OUR_PAIR = OUR_PROVIDER | OUR_DRIVER,
	STOCK_DRIVER = 0x04,
	SINAI = 0x08,
	TWO_PORTS = 0x10,
	LONG = 0x20,
	/* Needs a lab of a special shape, so it runs only when named. */
	BY_NAME = 0x40,
	/* Changes what the subnet manager set, so that is paused meanwhile. */
	AS_MANAGER = 0x80,
	MEMFREE = 0x100,
	TAVOR_MODE = 0x200,
};

struct test_case {
	const char *name;
	void (*run)(void);
	enum case_flags flags;
	struct test_case *next;
};

void add_case(struct test_case *test);

#define CASE(name, flags)						\
	static void run_##name(void);					\
	static struct test_case name##_case = {				\
		#name, run_##name, flags				\
	};								\
	static void __attribute__((constructor)) name##_add(void)	\
	{								\
		add_case(&name##_case);					\
	}								\
	static void run_##name(void)

/* Fails the case with a message, from any thread. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Signals the guest's subnet manager. */
void signal_manager(int signo);

#define assert_ok(call) assert_int_equal(call, 0)

#endif
