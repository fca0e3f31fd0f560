// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The CPU cost of posting and polling: our provider beside libmthca, each case with its goal. */
#include <err.h>
#include <getopt.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake.h"
#include "traffic.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#define POST	(1 << PHASE_POST)
#define POLL	(1 << PHASE_POLL)
#define EMPTY	(1 << PHASE_EMPTY)
#define ARM	(1 << PHASE_ARM)

/* No slower than stock, as far as the method can tell: one provider beside itself gives this. */
#define PAR	0.97

#define MAX_ROUNDS	2000
#define QUICK_ROUNDS	4
#define COUNTED_ROUNDS	8

/* glibc hides these features from a process, and so from the provider's choice of code. */
#define BASELINE_TUNABLES "glibc.cpu.hwcaps=-AVX512F,-AVX2,-AVX,-BMI2,-MOVBE,-SSE4_2,-SSSE3"

enum side { STOCK, OURS, SIDES };

enum method { TIME, TIME_ON_BASELINE, TIME_SHARED, INSTRUCTIONS };

static const struct bench_case {
	const char *name;
	unsigned int phases;
	double goal_single, goal_batched;	/* stock over ours; 0 leaves that size out */
	struct workload load;
	enum method method;
} cases[] = {
	{ "poll sends, one QP", POLL, 4, 10, { WORK_WRITE } },
	{ "poll receives, one QP", POLL, 4, 10, { WORK_RECV } },
	{ "poll, 1024 QPs, mixed", POLL, 4, 7, { WORK_MIXED, .qps = 1024 } },
	{ "poll SRQ, one QP", POLL, 3.5, 5, { WORK_RECV, .srq = true } },
	{ "poll SRQ, 1024 QPs", POLL, 3.5, 5,
	  { WORK_RECV | WORK_RECV_IMM, .qps = 1024, .srq = true } },
	{ "poll UD receives", POLL, 3, 4, { WORK_RECV, .datagram = true } },
	{ "poll cold entries", POLL, 3, 2.5, { WORK_RECV, .cold = true } },
	{ "post and poll writes", POST | POLL, 3, 5, { WORK_WRITE } },
	{ "post and poll receives", POST | POLL, 3, 5, { WORK_RECV } },
	{ "post write", POST, 1.6, 2, { WORK_WRITE } },
	{ "post inline, 32 bytes", POST, 1.25, 1.25, { WORK_SEND, .inline_bytes = 32 } },
	{ "post receive", POST, 1.25, 1.25, { WORK_RECV } },
	{ "post to SRQ", POST, 1.25, 1.25, { WORK_RECV, .srq = true } },
	{ "empty poll", EMPTY, 1.6, 0, { WORK_RECV } },
	{ "arm", ARM, PAR, 0, { WORK_RECV } },
	{ "ibv_cq_ex loop", POLL, 2, 2, { WORK_RECV, .extended = true } },
	{ "poll sends, x86-64 baseline", POLL, 0, 3, { WORK_WRITE }, TIME_ON_BASELINE },
	{ "poll receives, x86-64 baseline", POLL, 0, 3, { WORK_RECV }, TIME_ON_BASELINE },
	{ "poll mixed, x86-64 baseline", POLL, 0, 3, { WORK_MIXED, .qps = 1024 },
	  TIME_ON_BASELINE },
	{ "instructions per send", POLL, 2, 3.5, { WORK_WRITE }, INSTRUCTIONS },
	{ "instructions per receive", POLL, 2, 3.5, { WORK_RECV }, INSTRUCTIONS },

	/* Other shapes of traffic. These only have to be no slower. */
	{ "poll, one QP, mixed", POLL, PAR, PAR, { WORK_MIXED } },
	{ "poll, 4 QPs in bursts", POLL, PAR, PAR, { WORK_RECV, .qps = 4, .burst = 8 } },
	{ "poll every 4th send", POLL, PAR, PAR, { WORK_WRITE, .signal_every = 4 } },
	{ "post mixed sends", POST, PAR, PAR,
	  { WORK_WRITE | WORK_SEND_IMM | WORK_READ | WORK_ATOMIC } },
	{ "post send, 4 SGEs", POST, PAR, PAR, { WORK_SEND, .sges = 4 } },
	{ "post receive, 4 SGEs", POST, PAR, PAR, { WORK_RECV, .sges = 4 } },
	{ "post inline, 200 bytes", POST, PAR, PAR, { WORK_WRITE, .inline_bytes = 200 } },
	{ "post UD send", POST, PAR, PAR, { WORK_SEND, .datagram = true } },
	{ "ibv_wr_* write", POST, PAR, PAR, { WORK_WRITE, .extended = true } },
	{ "poll, threads take turns", POLL, PAR, PAR, { WORK_RECV }, TIME_SHARED },
	{ "post, threads take turns", POST, PAR, PAR, { WORK_WRITE }, TIME_SHARED },
};

static const int batches[] = { 1, 16, 64 };

static int rounds = MAX_ROUNDS;
static char *self;

static struct ibv_context *context_of(enum side side)
{
	static struct ibv_context *contexts[SIDES];

	if (!contexts[side])
		contexts[side] = fake_open(FAKE_STOCK_KERNEL |
					   (side == STOCK ? FAKE_STOCK_PROVIDER : 0));
	return contexts[side];
}

static int ascending(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return (left > right) - (left < right);
}

/* Other work on the machine only adds time. The mean evens out the steps of the clock. */
static double mean_of_fastest_quarter(uint32_t *samples)
{
	int count = rounds / 4;
	double sum = 0;

	qsort(samples, rounds, sizeof(*samples), ascending);
	for (int i = 0; i < count; i++)
		sum += samples[i];
	return sum / count;
}

static void *untimed_round(void *traffic)
{
	uint32_t ns[PHASES];

	traffic_round(traffic, ns);
	return NULL;
}

/* Keeps the queues from settling on one thread, which is what makes our locks cheap. */
static void round_on_another_thread(struct traffic *traffic)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, untimed_round, traffic) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

/* The sides take turns, round by round, so that both meet the same machine. */
static void time_both(const struct bench_case *c, int batch, double ns_each[SIDES])
{
	static uint32_t samples[SIDES][PHASES][MAX_ROUNDS];
	struct traffic *traffic[SIDES];
	uint32_t ns[PHASES];

	for (int side = 0; side < SIDES; side++)
		traffic[side] = traffic_new(context_of(side), &c->load, batch);
	for (int round = 0; round < rounds; round++)
		for (int side = 0; side < SIDES; side++) {
			if (c->method == TIME_SHARED && round % 4 == 0)
				round_on_another_thread(traffic[side]);
			traffic_round(traffic[side], ns);
			for (int phase = 0; phase < PHASES; phase++)
				samples[side][phase][round] = ns[phase];
		}
	for (int side = 0; side < SIDES; side++) {
		double clock = mean_of_fastest_quarter(samples[side][PHASE_NOTHING]), sum = 0;

		for (int phase = 0; phase < PHASES; phase++)
			if (c->phases & 1 << phase)
				sum += mean_of_fastest_quarter(samples[side][phase]) -
				       clock * (phase == PHASE_POST ? POST_PARTS : 1);
		ns_each[side] = sum / ROUND_COMPLETIONS;
		traffic_free(traffic[side]);
	}
}

static void run_child(const char *const argv[])
{
	int status;
	pid_t pid;

	fflush(stdout);
	if (posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv, environ))
		errx(1, "cannot run %s: is it installed?", argv[0]);
	if (waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s failed", argv[0]);
}

/* What callgrind watches. @spec is "case,batch,side". */
static void run_counted(const char *spec)
{
	unsigned int index, batch, side;
	struct traffic *traffic;
	uint32_t ns[PHASES];

	if (sscanf(spec, "%u,%u,%u", &index, &batch, &side) != 3 || index >= ARRAY_SIZE(cases) ||
	    batch >= ARRAY_SIZE(batches) || side >= SIDES)
		errx(2, "bad --counted %s", spec);
	traffic = traffic_new(context_of(side), &cases[index].load, batches[batch]);
	for (int round = 0; round < COUNTED_ROUNDS; round++)
		traffic_round(traffic, ns);
	traffic_free(traffic);
}

static double count_instructions(const struct bench_case *c, size_t batch, enum side side)
{
	char output[64], spec[64], line[256];
	const char *const argv[] = {
		"valgrind", "-q", "--tool=callgrind", "--toggle-collect=poll_all*", output,
		self, spec, NULL
	};
	FILE *profile = tmpfile();
	double total = 0;

	if (!profile)
		err(1, "tmpfile");
	snprintf(output, sizeof(output), "--callgrind-out-file=/dev/fd/%d", fileno(profile));
	snprintf(spec, sizeof(spec), "--counted=%td,%zu,%d", c - cases, batch, side);
	run_child(argv);
	while (fgets(line, sizeof(line), profile) && sscanf(line, "summary: %lf", &total) != 1)
		;
	fclose(profile);
	if (!total)
		errx(1, "callgrind counted nothing");
	return total / (COUNTED_ROUNDS * ROUND_COMPLETIONS);
}

static void run_case(const struct bench_case *c)
{
	for (size_t i = 0; i < ARRAY_SIZE(batches); i++) {
		double goal = batches[i] == 1 ? c->goal_single : c->goal_batched;
		double cost[SIDES], ratio;

		/* Callgrind takes seconds to start, and one size shows that it runs. */
		if (!goal || (c->method == INSTRUCTIONS && rounds == QUICK_ROUNDS && i))
			continue;
		if (c->method == INSTRUCTIONS)
			for (int side = 0; side < SIDES; side++)
				cost[side] = count_instructions(c, i, side);
		else
			time_both(c, batches[i], cost);
		ratio = cost[STOCK] / cost[OURS];
		printf("%-30s batch %2d  stock %6.2f  ours %6.2f %-5s %5.2fx  goal %4gx  %s\n",
		       c->name, batches[i], cost[STOCK], cost[OURS],
		       c->method == INSTRUCTIONS ? "instr" : "ns", ratio, goal,
		       ratio >= goal ? "met" : "missed");
	}
}

static void run_on_baseline(const struct bench_case *c)
{
	const char *const argv[] = {
		"env", "GLIBC_TUNABLES=" BASELINE_TUNABLES, self, "--only", c->name,
		rounds == QUICK_ROUNDS ? "--quick" : NULL, NULL
	};

	run_child(argv);
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "quick", no_argument, NULL, 'q' },
		{ "only", required_argument, NULL, 'o' },
		{ "counted", required_argument, NULL, 'c' },
		{}
	};
	bool on_baseline = !strcmp(getenv("GLIBC_TUNABLES") ?: "", BASELINE_TUNABLES);
	const char *only = "";
	bool matched = false;
	int option;

	self = argv[0];
	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		switch (option) {
		case 'q':
			rounds = QUICK_ROUNDS;
			break;
		case 'o':
			only = optarg;
			break;
		case 'c':
			run_counted(optarg);
			return 0;
		default:
			errx(2, "usage: datapath [--quick] [--only PART-OF-A-NAME]");
		}
	}
	for (const struct bench_case *c = cases; c < cases + ARRAY_SIZE(cases); c++) {
		if (!strcasestr(c->name, only))
			continue;
		matched = true;
		if (c->method == TIME_ON_BASELINE && !on_baseline)
			run_on_baseline(c);
		else
			run_case(c);
	}
	if (!matched)
		errx(2, "no case is named like \"%s\"", only);
	return 0;
}
