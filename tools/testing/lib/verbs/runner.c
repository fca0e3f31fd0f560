// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The main program of the guest tests.
 *
 *	PROGRAM [--long] [--timeout SECONDS] [NAME | GLOB]...
 *
 * It runs the cases that apply to this guest's driver, provider and chip, and prints PASS or FAIL
 * for each: the quick ones, or with --long the others. A case given by its exact name runs whether
 * it applies or not, which shows how the stock pair does on it. An argument that selects
 * no case is an error, and then nothing runs.
 */
#include <execinfo.h>
#include <fnmatch.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"
#include "model.h"

static struct test_case *cases, **last_case = &cases;
static unsigned int time_limit = 60;
static bool only_long;

void add_case(struct test_case *test)
{
	*last_case = test;
	last_case = &test->next;
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	abort();
}

/* Most assertions sit in helpers, so say who called them. addr2line resolves the offsets. */
static void show_stack(int signo)
{
	void *frames[16];

	backtrace_symbols_fd(frames, backtrace(frames, ARRAY_SIZE(frames)), STDERR_FILENO);
	signal(signo, SIG_DFL);
	raise(signo);
}

void signal_manager(int signo)
{
	FILE *pidof = popen("pidof -s opensm", "r");
	pid_t pid;

	assert_int_equal(fscanf(pidof, "%d", &pid), 1);
	pclose(pidof);
	assert_ok(kill(pid, signo));
}

static bool applies(enum case_flags flags)
{
	enum case_flags have = AS_MANAGER | LONG;

	have |= on_our_driver() ? OUR_DRIVER : STOCK_DRIVER;
	have |= on_our_provider() ? OUR_PROVIDER : 0;
	have |= on_sinai() ? SINAI : TWO_PORTS;
	have |= in_tavor_mode() ? TAVOR_MODE : MEMFREE;
	return !(flags & ~have) && !!(flags & LONG) == only_long;
}

static bool selects(const char *pattern, const struct test_case *test)
{
	return !strcmp(pattern, test->name) ||
	       (!fnmatch(pattern, test->name, 0) && applies(test->flags));
}

static bool selected(const struct test_case *test, char **patterns)
{
	if (!*patterns)
		return applies(test->flags);
	while (*patterns && !selects(*patterns, test))
		patterns++;
	return *patterns;
}

static bool all_select_a_case(char **patterns)
{
	for (; *patterns; patterns++) {
		const struct test_case *test = cases;

		while (test && !selects(*patterns, test))
			test = test->next;
		if (!test) {
			printf("%s matches no case that applies to this guest\n", *patterns);
			return false;
		}
	}
	return true;
}

static _Noreturn void run_child(const struct test_case *test)
{
	signal(SIGABRT, show_stack);
	signal(SIGALRM, show_stack);
	signal(SIGSEGV, show_stack);
	setpgid(0, 0);
	alarm(test->flags & LONG ? 10 * time_limit : time_limit);
	test->run();
	destroy_everything();
	exit(0);
}

static bool run_case(const struct test_case *test)
{
	const char *trouble = NULL;
	struct model_census before[card_count()];
	double start = now();
	int status;
	pid_t child;

	printf("RUN %s\n", test->name);
	model_take_census(before);
	if (test->flags & AS_MANAGER)
		signal_manager(SIGSTOP);
	child = fork();
	if (!child)
		run_child(test);
	assert_int_equal(waitpid(child, &status, 0), child);
	kill(-child, SIGKILL);
	if (!model_restore(before))
		trouble = "leaked or broke a rule";
	if (test->flags & AS_MANAGER)
		signal_manager(SIGCONT);

	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		trouble = "timed out";
	else if (status)
		trouble = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "failed";

	printf("%s %s %.1f s %s\n", trouble ? "FAIL" : "PASS", test->name, now() - start,
	       trouble ?: "");
	return !trouble;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "long", no_argument, NULL, 'l' },
		{ "timeout", required_argument, NULL, 't' },
		{}
	};
	int passed = 0, failed = 0, option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (option == 'l')
			only_long = true;
		else if (option == 't')
			time_limit = atoi(optarg);
		else
			return 2;
	}

	/* A failed assertion ends the case's process at once, whichever thread it is on. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	setlinebuf(stdout);
	dup2(STDOUT_FILENO, STDERR_FILENO);
	find_devices();
	if (!all_select_a_case(argv + optind))
		return 2;

	for (const struct test_case *test = cases; test; test = test->next)
		if (selected(test, argv + optind))
			++*(run_case(test) ? &passed : &failed);

	printf("%d passed, %d failed\n", passed, failed);
	return failed || !passed;
}
