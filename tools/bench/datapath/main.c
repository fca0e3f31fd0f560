// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The CPU cost of posting and polling: our provider beside libmthca, each case with its goal. */
#include <err.h>
#include <getopt.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake.h"
#include "resident.h"
#include "threads.h"
#include "traffic.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#define POST	(1 << PHASE_POST)
#define POLL	(1 << PHASE_POLL)
#define EMPTY	(1 << PHASE_EMPTY)
#define ARM	(1 << PHASE_ARM)

#define MAX_ROUNDS	1000
#define QUICK_ROUNDS	4
#define COUNTED_ROUNDS	8

/* glibc hides these features from a process, and so from the provider's choice of code. */
#define BASELINE_TUNABLES "glibc.cpu.hwcaps=-AVX512F,-AVX2,-AVX,-BMI2,-MOVBE,-SSE4_2,-SSSE3"

enum side { STOCK, OURS, FLOOR, SIDES };

enum method { TIME, TIME_ON_BASELINE, INSTRUCTIONS, DOORBELLS };

/* Stock's cost over ours, at batch 1, 16 and 64. A goal of 0 leaves that size out. */
#define USUAL		{ 1.25, 1.25, 1.25 }
#define LEVEL		{ 1, 1, 1 }
#define NOT_ALONE	{ 0 }

static const struct bench_case {
	const char *name;
	unsigned int phases;
	double goals[2][3];	/* in a process of one thread, and in a threaded one */
	struct workload load;
	enum method method;
} cases[] = {
	{ "poll sends, one QP", POLL, { { 5.5, 10, 10 }, { 2.4, 8, 8 } }, { WORK_WRITE } },
	{ "poll receives, one QP", POLL, { { 5.5, 10, 10 }, { 2.4, 8, 8 } }, { WORK_RECV } },
	{ "poll, 1024 QPs, mixed", POLL, { { 5.5, 7.5, 7.5 }, { 2.4, 6.5, 6.5 } },
	  { WORK_MIXED, .qps = 1024 } },
	{ "poll SRQ, one QP", POLL, { { 1.25, 6.5, 6.5 }, { 1, 5.5, 5.5 } },
	  { WORK_RECV, .srq = true } },
	{ "poll SRQ, 1024 QPs", POLL, { { 1.25, 6.5, 6.5 }, { 1, 5.5, 5.5 } },
	  { WORK_RECV | WORK_RECV_IMM, .qps = 1024, .srq = true } },
	{ "find one, one QP", POLL, { { 0, 5 }, { 0, 2.3 } },
	  { WORK_RECV, .arrival = ONE_BY_ONE } },
	{ "find one, 1024 QPs", POLL, { { 0, 5 }, { 0, 2.3 } },
	  { WORK_MIXED, .qps = 1024, .arrival = ONE_BY_ONE } },
	{ "find none", EMPTY, { { 3, 3 }, { 3, 3 } }, { WORK_RECV } },
	{ "find none, after an SRQ", EMPTY, { { 3, 3 }, { 3, 3 } }, { WORK_RECV, .srq = true } },
	{ "post and poll writes", POST | POLL, { { 3.5, 5, 5 }, { 1.7, 4, 4 } }, { WORK_WRITE } },
	{ "post and poll receives", POST | POLL, { { 3.5, 5, 5 }, { 1.7, 4, 4 } }, { WORK_RECV } },
	{ "post write", POST, { { 2, 2, 2 }, LEVEL }, { WORK_WRITE } },
	{ "post receive", POST, { { 2, 1.25, 1.25 }, LEVEL }, { WORK_RECV } },

	{ "post to SRQ", POST, { USUAL, LEVEL }, { WORK_RECV, .srq = true } },
	{ "post inline, 32 bytes", POST, { USUAL, LEVEL }, { WORK_SEND, .inline_bytes = 32 } },
	{ "post inline, 200 bytes", POST, { USUAL, LEVEL }, { WORK_WRITE, .inline_bytes = 200 } },
	{ "post mixed sends", POST, { USUAL, LEVEL },
	  { WORK_WRITE | WORK_SEND_IMM | WORK_READ | WORK_ATOMIC } },
	{ "post send, 4 SGEs", POST, { USUAL, LEVEL }, { WORK_SEND, .sges = 4 } },
	{ "post receive, 4 SGEs", POST, { USUAL, LEVEL }, { WORK_RECV, .sges = 4 } },
	{ "post UD send", POST, { USUAL, LEVEL }, { WORK_SEND, .datagram = true } },
	{ "ibv_wr_* write", POST, { LEVEL, LEVEL }, { WORK_WRITE, .extended = true } },
	{ "arm", ARM, { { 1 }, { 1 } }, { WORK_RECV } },
	{ "ibv_cq_ex loop", POLL, { USUAL, LEVEL }, { WORK_RECV, .extended = true } },
	{ "poll UD receives", POLL, { USUAL, LEVEL }, { WORK_RECV, .datagram = true } },
	{ "poll, one QP, mixed", POLL, { USUAL, LEVEL }, { WORK_MIXED } },
	{ "poll, 4 QPs in bursts", POLL, { USUAL, LEVEL }, { WORK_RECV, .qps = 4, .burst = 8 } },
	{ "poll every 4th send", POLL, { USUAL, LEVEL }, { WORK_WRITE, .signal_every = 4 } },

	{ "poll CQEs in memory", POLL, { USUAL, LEVEL }, { WORK_RECV, .arrival = FROM_MEMORY } },
	{ "poll CQEs from another core", POLL, { NOT_ALONE, LEVEL },
	  { WORK_RECV, .arrival = FROM_ANOTHER_CORE } },
	{ "find none, two CQs on an SRQ", EMPTY, { NOT_ALONE, { 3, 3 } },
	  { WORK_RECV, .srq = true, .rival = RIVAL_ON_ITS_OWN_CQ } },
	{ "find none, two on one CQ", EMPTY, { NOT_ALONE, { 3, 3 } },
	  { WORK_RECV, .rival = RIVAL_ON_THE_SAME_CQ } },
	{ "poll, two on one CQ", POLL, { NOT_ALONE, { 1, 1 } },
	  { WORK_RECV, .rival = RIVAL_ON_THE_SAME_CQ } },

	{ "poll sends, x86-64 baseline", POLL, { USUAL }, { WORK_WRITE }, TIME_ON_BASELINE },
	{ "poll receives, x86-64 baseline", POLL, { USUAL }, { WORK_RECV }, TIME_ON_BASELINE },
	{ "poll mixed, x86-64 baseline", POLL, { USUAL }, { WORK_MIXED, .qps = 1024 },
	  TIME_ON_BASELINE },
	{ "instructions per send", POLL, { USUAL }, { WORK_WRITE }, INSTRUCTIONS },
	{ "instructions per receive", POLL, { USUAL }, { WORK_RECV }, INSTRUCTIONS },

#include "tavor.def"
};

static const int batches[] = { 1, 16, 64 };

static int rounds = MAX_ROUNDS;
static char *self;

static struct ibv_context *context_of(const struct bench_case *c, enum side side)
{
	unsigned int flags = FAKE_STOCK_KERNEL | (side == STOCK ? FAKE_STOCK_PROVIDER : 0);
	static struct ibv_context *contexts[2 * FAKE_UNWATCHED];

	if (side == FLOOR)
		return NULL;
	if (c->load.tavor)
		flags |= FAKE_TAVOR | (c->method == DOORBELLS ? 0 : FAKE_UNWATCHED);
	contexts[flags] = contexts[flags] ?: fake_open(flags);
	return contexts[flags];
}

static int ascending(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return (left > right) - (left < right);
}

/* Other work on the machine only adds time. The mean evens out the steps of the clock. */
static double mean_of_fastest(uint32_t *samples, int count)
{
	double sum = 0;

	qsort(samples, rounds, sizeof(*samples), ascending);
	for (int i = 0; i < count; i++)
		sum += samples[i];
	return sum / count;
}

/* The floor knows only of CQEs that one thread finds in its cache. */
static int sides_of(const struct bench_case *c)
{
	bool floor = c->method < INSTRUCTIONS && c->load.arrival <= ONE_BY_ONE && !c->load.rival;

	return floor ? SIDES : FLOOR;
}

/* The sides take turns, round by round, so that all meet the same machine. */
static void time_all(const struct bench_case *c, int batch, double ns_each[SIDES])
{
	static uint32_t samples[SIDES][PHASES][MAX_ROUNDS];
	struct traffic *traffic[SIDES];
	uint32_t ns[PHASES];

	for (int side = 0; side < sides_of(c); side++)
		traffic[side] = traffic_new(context_of(c, side), &c->load, batch);
	for (int round = 0; round < rounds; round++)
		for (int side = 0; side < sides_of(c); side++) {
			traffic_round(traffic[side], ns);
			for (int phase = 0; phase < PHASES; phase++)
				samples[side][phase][round] = ns[phase];
		}
	for (int side = 0; side < sides_of(c); side++) {
		/* Where threads contend, the fastest rounds are those in which they did not. */
		int count = c->load.rival ? rounds * 3 / 4 : rounds / 4;
		double clock = mean_of_fastest(samples[side][PHASE_NOTHING], count), sum = 0;

		for (int phase = 0; phase < PHASES; phase++)
			if (c->phases & 1 << phase)
				sum += mean_of_fastest(samples[side][phase], count) -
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
	    batch >= ARRAY_SIZE(batches) || side >= FLOOR)
		errx(2, "bad --counted %s", spec);
	traffic = traffic_new(context_of(&cases[index], side), &cases[index].load, batches[batch]);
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

/* For each WR that is posted and polled. A round also arms once for each, which is left out. */
static double count_doorbells(const struct bench_case *c, int batch, enum side side)
{
	struct ibv_context *context = context_of(c, side);
	struct traffic *traffic = traffic_new(context, &c->load, batch);
	unsigned long before = fake_doorbells(context);
	uint32_t ns[PHASES];

	for (int round = 0; round < COUNTED_ROUNDS; round++)
		traffic_round(traffic, ns);
	traffic_free(traffic);
	return (fake_doorbells(context) - before) / (1.0 * COUNTED_ROUNDS * ROUND_COMPLETIONS) - 1;
}

static void run_case(const struct bench_case *c, bool threaded)
{
	for (size_t i = 0; i < ARRAY_SIZE(batches); i++) {
		double goal = c->goals[threaded][i], cost[SIDES], ratio;
		char name[64], floor[16] = "-";

		/* Callgrind takes seconds to start, and one size shows that it runs. */
		if (!goal || (c->method == INSTRUCTIONS && rounds == QUICK_ROUNDS && i))
			continue;
		if (c->method == INSTRUCTIONS)
			for (int side = 0; side < FLOOR; side++)
				cost[side] = count_instructions(c, i, side);
		else if (c->method == DOORBELLS)
			for (int side = 0; side < FLOOR; side++)
				cost[side] = count_doorbells(c, batches[i], side);
		else
			time_all(c, batches[i], cost);
		if (sides_of(c) > FLOOR)
			snprintf(floor, sizeof(floor), "%.2f", cost[FLOOR]);
		snprintf(name, sizeof(name), "%s%s", c->name, threaded ? ", threaded" : "");
		ratio = cost[STOCK] / cost[OURS];
		printf("%-40s  batch %2d  stock %6.2f  ours %6.2f %-5s  floor %5s  ", name,
		       batches[i], cost[STOCK], cost[OURS],
		       c->method == INSTRUCTIONS ? "instr" : c->method == DOORBELLS ? "rung" : "ns",
		       floor);
		printf("%5.2fx  goal %4gx  %s\n", ratio, goal, ratio >= goal ? "met" : "missed");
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
	bool matched;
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
	matched = measure_resident(only);
	/* A process that has once had a second thread counts as threaded for good. */
	for (int threaded = 0; threaded < 2; threaded++) {
		if (threaded)
			become_threaded();
		for (const struct bench_case *c = cases; c < cases + ARRAY_SIZE(cases); c++) {
			if (!strcasestr(c->name, only))
				continue;
			matched = true;
			if (c->method == TIME_ON_BASELINE && !on_baseline && !threaded)
				run_on_baseline(c);
			else
				run_case(c, threaded);
		}
	}
	if (!matched)
		errx(2, "no case is named like \"%s\"", only);
	return 0;
}
