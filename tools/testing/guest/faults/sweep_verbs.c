// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fails the Nth allocation or command of each verb, and of each verb that undoes one. */
#include "card.h"
#include "inject.h"
#include "verbs.h"

static struct verb_list (*const callers[])(void) = { user_verbs, kernel_verbs };
static struct verb_list list;

static void must(int (*run)(void), const struct verb *verb)
{
	int err = run ? run() : 0;

	if (err)
		die("%s, or its undoing, failed with no fault: %s", verb->name, strerror(err));
}

static void set_up(size_t count)
{
	for (size_t i = 0; i < count; i++)
		must(list.verbs[i].run, &list.verbs[i]);
}

static void tear_down(size_t count)
{
	while (count--)
		must(list.verbs[count].undo, &list.verbs[count]);
}

/* The provider keeps its pages of records, so each verb starts from a new context. */
static void sweep_allocations_of(size_t index, int stride)
{
	const struct verb *verb = &list.verbs[index];
	int nth = 1;

	set_up(index);
	for (bool happened = true; happened; nth += stride) {
		int err;

		allocations.arm(0, nth);
		errno = 0;
		err = verb->run();
		happened = allocations.disarm(0);
		if (err < 0 || (err && !happened))
			die("%s at %d: error %d", verb->name, nth, err);
		if (!err)
			must(verb->undo, verb);
	}
	printf("%s: up to %d\n", verb->name, nth - stride);
	must(verb->run, verb);
	tear_down(index + 1);
}

static void sweep_allocations(int stride)
{
	for (size_t caller = 0; caller < ARRAY_SIZE(callers); caller++) {
		list = callers[caller]();
		for (size_t i = 0; i < list.count; i++)
			sweep_allocations_of(i, stride);
	}
}

SCENARIO(allocation_fails_in_each_verb_at_some_points, BY_NAME)
{
	sweep_allocations(5);
}

SCENARIO(allocation_fails_in_each_verb_at_every_point, BY_NAME)
{
	sweep_allocations(1);
}

SCENARIO(allocation_is_not_needed_to_destroy, BY_NAME)
{
	for (size_t caller = 0; caller < ARRAY_SIZE(callers); caller++) {
		list = callers[caller]();
		/* Once with memory, so that this program's own pages are in place. */
		set_up(list.count);
		tear_down(list.count);

		set_up(list.count);
		starve(true);
		tear_down(list.count);
		starve(false);
	}
}

enum outcome { NO_VERB, NO_FAULT, UNWOUND, LEAKED, CARD_STOPPED, OUTCOMES };

struct trial {
	struct verb_list (*caller)(void);
	size_t verb;
	bool undoing;
	int nth;
};

/* Gives its outcome as its progress. */
static void fail_command(void)
{
	const struct trial *trial = (const void *)self->argument;
	size_t count = trial->verb + trial->undoing;
	struct ibv_context *onlooker = near_port()->ctx;
	const struct verb *verb;
	int (*call)(void);
	int err;

	list = trial->caller();
	if (trial->verb == list.count)
		return;
	verb = &list.verbs[trial->verb];
	call = trial->undoing ? verb->undo : verb->run;
	self->progress = NO_FAULT;
	if (!call)
		return;

	set_up(count);
	commands.arm(0, trial->nth);
	err = call();
	if (commands.disarm(0))
		self->progress = UNWOUND;
	assert_true(err >= 0);
	assert_true(!err || self->progress == UNWOUND);

	if (ibv_query_port(onlooker, 1, &(struct ibv_port_attr){})) {
		assert_true(self->progress == UNWOUND && verb->flushes);
		self->progress = CARD_STOPPED;
		_exit(0);
	}
	/* Only a command that takes something back from the card may fail unseen. */
	if (self->progress == UNWOUND && !err && !(verb->shrugs && trial->nth == 1)) {
		if (!trial->undoing && !verb->frees)
			die("%s hid the failure of command %d", verb->name, trial->nth);
		self->progress = LEAKED;
	}
	if (err)
		must(call, verb);
	tear_down(trial->undoing ? count - 1 : count + 1);
	/* Pages that leak still count as this process's. */
	if (self->progress == LEAKED)
		_exit(0);
}

static enum outcome try_command(struct trial trial)
{
	unsigned long life = card_life(0);
	enum outcome outcome = in_child(fail_command, (uintptr_t)&trial);

	if (outcome == CARD_STOPPED)
		await_new_life(life);
	return outcome;
}

SCENARIO(command_fails_in_two_verbs, 0)
{
	enum { USER_CREATE_CQ = 6, KERNEL_CREATE_CQ = 3 };
	/* With visible DDR there are only two, for the ring's MR and for the CQ. */
	int nth = in_tavor_mode() ? 2 : 3;

	assert_int_equal(try_command((struct trial){ user_verbs, USER_CREATE_CQ, false, nth }),
			 UNWOUND);
	assert_int_equal(try_command((struct trial){ user_verbs, USER_CREATE_CQ, true, 1 }),
			 LEAKED);
	assert_int_equal(try_command((struct trial){ kernel_verbs, KERNEL_CREATE_CQ, true, 1 }),
			 LEAKED);
	restart_card();
}

/* Returns false past the last verb. */
static bool sweep_commands_of(struct trial trial, int *outcomes)
{
	enum outcome outcome = UNWOUND;

	for (trial.nth = 1; outcome > NO_FAULT; trial.nth++) {
		outcome = try_command(trial);
		outcomes[outcome]++;
	}
	return outcome != NO_VERB;
}

SCENARIO(command_fails_in_each_verb_at_every_point, BY_NAME)
{
	for (size_t caller = 0; caller < ARRAY_SIZE(callers); caller++) {
		int outcomes[OUTCOMES] = {};
		size_t i = 0;

		while (sweep_commands_of((struct trial){ callers[caller], i / 2, i % 2 }, outcomes))
			i++;
		printf("%d unwound, %d leaked, %d stopped the card\n", outcomes[UNWOUND],
		       outcomes[LEAKED], outcomes[CARD_STOPPED]);
		assert_true(outcomes[UNWOUND] && outcomes[LEAKED]);
	}
	restart_card();
}
