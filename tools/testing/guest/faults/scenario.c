// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs a scenario's processes, and keeps the ledger of what they hold. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>

#include "card.h"

#define AWAIT_SECONDS 120
#define MOST_IN_FLIGHT 4
#define DMA_DEBUG "/sys/kernel/debug/dma-api"

struct worker *self;

/* libibverbs then frees an object whose device has gone, and reports success. */
static void __attribute__((constructor)) allow_destroying_orphans(void)
{
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 1);
}

void pause_or_fail(double since, const char *what)
{
	if (now() - since > AWAIT_SECONDS)
		die("gave up waiting for %s", what);
	usleep(20000);
}

void shell(const char *format, ...)
{
	char command[512];
	va_list args;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	if (system(command))
		die("failed: %s", command);
}

int try_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), err;

	if (fd < 0)
		die("%s: %m", path);
	err = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return err;
}

unsigned long number_setting(const char *name)
{
	return strtoul(lab_setting(name), NULL, 0);
}

int count_log_lines(const char *text)
{
	int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK), count = 0;
	char record[2048];
	ssize_t length;

	assert_true(fd >= 0);
	while ((length = read(fd, record, sizeof(record) - 1)) > 0) {
		record[length] = 0;
		count += !!strstr(strsep(&(char *){ record }, "\n"), text);
	}
	close(fd);
	return count;
}

long pinned_pages(void)
{
	char name[64];
	long pins = 0, value;
	FILE *vmstat;

	write_text("1", "/proc/sys/vm/stat_refresh");
	vmstat = fopen("/proc/vmstat", "r");
	while (fscanf(vmstat, "%63s %ld", name, &value) == 2) {
		if (!strcmp(name, "nr_foll_pin_acquired"))
			pins += value;
		if (!strcmp(name, "nr_foll_pin_released"))
			pins -= value;
	}
	fclose(vmstat);
	return pins;
}

/* Only the debug kernel counts them. */
static long dma_mappings(void)
{
	long entries;

	if (access(DMA_DEBUG, F_OK))
		return 0;
	assert_string_equal(read_text(DMA_DEBUG "/disabled"), "N");
	entries = atol(read_text(DMA_DEBUG "/nr_total_entries"));
	return entries - atol(read_text(DMA_DEBUG "/num_free_entries"));
}

static struct ledger read_ledger(void)
{
	struct ledger ledger;
	char *text = ledger.text;

	/* These figures stand together in the model's reply. */
	for (int i = 0; i < card_count(); i++) {
		const char *first = strstr(model("stats %d", card_number(i)), " qps=");

		text = mempcpy(text, first, strstr(first, " left_at_close=") - first);
	}
	sprintf(text, " pins=%ld", pinned_pages());
	ledger.dma_mappings = dma_mappings();
	return ledger;
}

/* A datagram that was in flight at the first reading held a mapping that has gone since. */
static bool balances(const struct ledger *before, const struct ledger *after)
{
	long fewer = before->dma_mappings - after->dma_mappings;

	return !strcmp(before->text, after->text) && fewer >= 0 && fewer <= MOST_IN_FLIGHT;
}

/* Such a mapping could hide a leak, so wait for two readings that agree. */
struct ledger take_ledger(void)
{
	struct ledger ledger = read_ledger(), last = {};

	await((last = ledger, ledger = read_ledger(),
	       balances(&last, &ledger) && balances(&ledger, &last)));
	return ledger;
}

void await_ledger(const struct ledger *before)
{
	struct ledger after;

	for (double since = now(); after = read_ledger(), !balances(before, &after);) {
		if (now() - since > AWAIT_SECONDS)
			die("there were%s dma_mappings=%ld\n and there are%s dma_mappings=%ld",
			    before->text, before->dma_mappings, after.text, after.dma_mappings);
		usleep(100000);
	}
}

static pid_t start(void (*run)(void), struct worker *worker)
{
	pid_t pid = fork();

	assert_true(pid >= 0);
	if (pid)
		return pid;
	if (worker) {
		self = worker;
		dup2(worker->log, STDOUT_FILENO);
		dup2(worker->log, STDERR_FILENO);
	}
	run();
	destroy_everything();
	exit(0);
}

struct worker *hire(void (*run)(void), unsigned long argument)
{
	struct worker *worker = mmap(NULL, sizeof(*worker), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	worker->log = memfd_create("log", 0);
	worker->argument = argument;
	worker->pid = start(run, worker);
	return worker;
}

static _Noreturn void report_end(struct worker *worker, int status)
{
	sendfile(STDOUT_FILENO, worker->log, &(off_t){ 0 }, MIB);
	die("a worker ended with status %#x at step %lu", status, worker->progress);
}

static bool has_reached(struct worker *worker, unsigned long goal)
{
	int status;

	if (waitpid(worker->pid, &status, WNOHANG))
		report_end(worker, status);
	return worker->progress >= goal;
}

void await_progress(struct worker *worker, unsigned long more)
{
	unsigned long goal = more + (more ? worker->progress : 1);

	await(has_reached(worker, goal));
}

static unsigned long forget(struct worker *worker)
{
	unsigned long progress = worker->progress;

	close(worker->log);
	munmap(worker, sizeof(*worker));
	return progress;
}

unsigned long dismiss(struct worker *worker)
{
	int status;

	worker->stop = true;
	assert_int_equal(waitpid(worker->pid, &status, 0), worker->pid);
	if (status)
		report_end(worker, status);
	return forget(worker);
}

unsigned long slay(struct worker *worker)
{
	kill(worker->pid, SIGKILL);
	assert_int_equal(waitpid(worker->pid, NULL, 0), worker->pid);
	return forget(worker);
}

void run_scenario(void (*body)(void))
{
	struct ledger before;
	int status;

	survey_cards();
	before = take_ledger();
	assert_true(waitpid(start(body, NULL), &status, 0) > 0);
	if (status)
		exit(1);
	await_ledger(&before);
}
