// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fails the Nth allocation or command of binding and unbinding a card. Most of the time goes in
 * waiting for resets, so the cards take alternate values of N side by side.
 */
#include "card.h"
#include "inject.h"

/* Beyond the driver's own allocations come thousands of the core's, for sysfs and receives. */
#define CORE_STRIDE 397

static const struct injector *injector;
static int first, stride;
static bool sampling;

/* Says whether the fault happened. */
static bool bind_with_fault(int card, int nth)
{
	bool happened;
	int err;

	injector->arm(card, nth);
	err = bind_card(card);
	/* Unbinding must cope with a failed command. Its allocations are the core's. */
	if (injector == &commands && !err)
		unbind_card(card);
	happened = injector->disarm(card);
	if (injector != &commands && !err)
		unbind_card(card);

	if (err && !happened)
		die("binding failed with no fault, at %d: %s", nth, strerror(err));
	assert_int_equal(card_life(card), 0);
	/* Whether by commands or by a reset, the card has let go of everything. */
	assert_int_equal(shared_stat(card, "icm_pages") + shared_stat(card, "firmware_pages"), 0);
	return happened;
}

static void sweep_card(void)
{
	int card = self->argument, step = stride * card_count();
	int nth = first + card * stride;

	unbind_card(card);
	/* Keeps probe out of the ACPI interpreter, which does not survive a failed allocation. */
	write_text("1", CARD_FILE("enable"), pci_name(card));
	for (;; nth += step) {
		uint64_t queries = shared_stat(card, "cmd.MAD_IFC");

		if (!bind_with_fault(card, nth))
			break;
		self->progress++;
		if (sampling)
			break;
		/* The driver asks twice for its identity. The next to ask is the core. */
		if (injector == &allocations && step < CORE_STRIDE &&
		    shared_stat(card, "cmd.MAD_IFC") > queries + 2) {
			dprintf(STDOUT_FILENO, "the core took over by %d\n", nth);
			step = CORE_STRIDE * card_count();
		}
	}
	write_text("0", CARD_FILE("enable"), pci_name(card));
	assert_ok(bind_card(card));
}

static void sweep(const struct injector *with, int from, int every)
{
	struct worker *workers[card_count()];
	unsigned long faults = 0;

	injector = with;
	first = from;
	stride = every;
	sampling = every > 1;
	for (int i = 0; i < card_count(); i++)
		workers[i] = hire(sweep_card, i);
	for (int i = 0; i < card_count(); i++)
		faults += dismiss(workers[i]);
	printf("%lu faults\n", faults);
	assert_true(faults >= (unsigned long)card_count());
	find_devices();
	activate_ports();
}

SCENARIO(allocation_fails_in_probe_twice, BY_NAME)
{
	sweep(&allocations, 70, 110);
}

SCENARIO(allocation_fails_in_probe_at_every_point, BY_NAME)
{
	sweep(&allocations, 1, 1);
}

SCENARIO(command_fails_in_probe_twice, 0)
{
	sweep(&commands, 14, 17);
}

SCENARIO(command_fails_in_probe_and_removal_at_every_point, LONG)
{
	sweep(&commands, 1, 1);
}
