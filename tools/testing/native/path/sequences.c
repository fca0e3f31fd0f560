// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Seeded random lives of a CQ against the reference: path_sequences [FIRST_SEED [COUNT]] */
#include "steps.h"

#define STEPS	500

static unsigned long first_seed = 1, seeds = 200;
static unsigned short generator[3];
static u32 steps_left;
/* Empty unless a sequence is under way. */
static char seed_note[96];

static u32 take(u32 bytes)
{
	return (u32)jrand48(generator) >> (32 - 8 * bytes);
}

static bool more(void)
{
	return steps_left--;
}

static void run(bool forge)
{
	const struct chooser chooser = { take, more, forge };
	u64 polled = 0;

	for (unsigned long seed = first_seed; seed - first_seed < seeds; seed++) {
		snprintf(seed_note, sizeof(seed_note), "to repeat: %s %lu\n",
			 program_invocation_short_name, seed);
		generator[0] = 0x330e;
		generator[1] = seed;
		generator[2] = seed >> 16;
		steps_left = STEPS;
		polled += run_steps(&chooser);
	}
	seed_note[0] = 0;
	/* Sequences that completed nothing would agree with any reference. */
	assert_true(seeds == 1 || polled > seeds * STEPS / 16);
}

static void an_honest_card_loses_and_repeats_nothing(void **state)
{
	run(false);
}

static void a_lying_card_completes_only_what_is_outstanding(void **state)
{
	run(true);
}

static int tell_seed(void **state)
{
	fputs(seed_note, stderr);
	return 0;
}

/* A sanitizer calls this before its report, which ends the program. */
void __asan_on_error(void);
void __asan_on_error(void)
{
	tell_seed(NULL);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(an_honest_card_loses_and_repeats_nothing, tell_seed),
		cmocka_unit_test_teardown(a_lying_card_completes_only_what_is_outstanding,
					  tell_seed),
	};

	if (argc > 1) {
		first_seed = strtoul(argv[1], NULL, 0);
		seeds = argc > 2 ? strtoul(argv[2], NULL, 0) : 1;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
