// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fails the Nth allocation or command of binding and unbinding a card. Most of the time goes in
 * waiting for resets, so the cards take the values of N in turn, side by side.
 */
#include <fcntl.h>

#include "card.h"
#include "inject.h"

static const struct injector *injector;
static int first, stride;
static bool sampling;

/* Says whether the fault happened. */
static bool bind_with_fault(int card, int nth)
{
	int bind = open(DRIVER_FOLDER "/bind", O_WRONLY);
	bool happened;
	char note[48];
	int err;

	/* So that a kernel report shows where to start again. */
	sprintf(note, "<3>fault %d on card %d\n", nth, card);
	write_text(note, "/dev/kmsg");
	injector->arm(card, nth);
	err = write(bind, pci_name(card), strlen(pci_name(card))) < 0 ? errno : 0;
	/* Unbinding must cope with a failed command. Its allocations are the core's. */
	if (injector == &commands && !err)
		unbind_card(card);
	happened = injector->disarm(card);
	if (injector != &commands && !err)
		unbind_card(card);
	close(bind);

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
	for (; bind_with_fault(card, nth); nth += step) {
		self->progress++;
		if (sampling)
			break;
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

/* They would add ten thousand allocations of their own. The verbs that they call have a sweep. */
static void sweep_without_consumers(const struct injector *with, int from)
{
	unload_consumers();
	sweep(with, from, 1);
	load_consumers();
}

SCENARIO(allocation_fails_in_probe_at_every_point, BY_NAME)
{
	sweep_without_consumers(&allocations, number_setting("FAULTS_FIRST"));
}

SCENARIO(command_fails_in_probe_twice, 0)
{
	sweep(&commands, 14, 17);
}

SCENARIO(command_fails_in_probe_and_removal_at_every_point, LONG)
{
	/* A page of records that would not be unmapped is mapped over, as mthca does. */
	for (int i = 0; i < card_count(); i++)
		model("expect %d icm_remap", i);
	sweep_without_consumers(&commands, 1);
	for (int i = 0; i < card_count(); i++)
		model("expect %d none", i);
}
