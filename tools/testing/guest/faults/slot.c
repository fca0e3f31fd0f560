// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The host takes the card away: unbinding, unplugging, resets, PCI errors and unloading. */
#include <fcntl.h>

#include "card.h"
#include "removal.h"
#include "stream.h"

#define AER_COMPLETION_TIMEOUT 0x4000
#define AER_MALFORMED_PACKET 0x40000	/* fatal by default */

static void unbind(void)
{
	unbind_card(0);
}

static void bind(void)
{
	assert_ok(bind_card(0));
}

SCENARIO(unbinding_waits_for_no_process, 0)
{
	lose_device(unbind, bind);
}

static void remove_from_bus(void)
{
	write_text("1", CARD_FILE("remove"), pci_name(0));
}

static void rescan(void)
{
	write_text("1", "/sys/bus/pci/rescan");
}

SCENARIO(removal_from_the_bus_waits_for_no_process, LONG)
{
	lose_device(remove_from_bus, rescan);
}

static void pull_out(void)
{
	model("fault 0 remove");
}

static void put_back(void)
{
	remove_from_bus();
	model("fault 0 clear");
	rescan();
}

SCENARIO(surprise_removal_is_noticed, 0)
{
	lose_device(pull_out, put_back);
}

static void pull_out_and_tell(void)
{
	pull_out();
	remove_from_bus();
}

static void put_back_and_rescan(void)
{
	model("fault 0 clear");
	rescan();
}

SCENARIO(surprise_removal_that_the_slot_reports_first, LONG)
{
	lose_device(pull_out_and_tell, put_back_and_rescan);
}

static void ask_for_unplugging(void)
{
	puts("unplug");
}

static void ask_for_plugging(void)
{
	puts("plug");
}

SCENARIO(hot_unplug_waits_for_no_process, BY_NAME)
{
	lose_device(ask_for_unplugging, ask_for_plugging);
}

static void reset_function(void)
{
	write_text("1", CARD_FILE("reset"), pci_name(0));
}

SCENARIO(device_returns_after_a_pci_reset, LONG)
{
	lose_device(reset_function, NULL);
}

static void inject_pci_error(uint32_t uncorrectable)
{
	/* As the kernel's aer_inject reads it. */
	struct {
		uint8_t bus, device, function;
		uint32_t uncorrectable, correctable, header[4], domain;
	} error = { .uncorrectable = uncorrectable };
	int fd = open("/dev/aer_inject", O_WRONLY);

	if (sscanf(pci_name(0), "%x:%hhx:%hhx.%hhx", &error.domain, &error.bus, &error.device,
		   &error.function) != 4)
		die("%s is no PCI address", pci_name(0));
	assert_int_equal(write(fd, &error, sizeof(error)), sizeof(error));
	close(fd);
}

static void inject_fatal_error(void)
{
	inject_pci_error(AER_MALFORMED_PACKET);
}

static void inject_lesser_error(void)
{
	inject_pci_error(AER_COMPLETION_TIMEOUT);
}

SCENARIO(device_returns_after_a_fatal_pci_error, BY_NAME)
{
	lose_device(inject_fatal_error, NULL);
}

SCENARIO(device_returns_after_a_lesser_pci_error, BY_NAME)
{
	lose_device(inject_lesser_error, NULL);
}

static void unload(void)
{
	shell("rmmod ib_arbel");
	for (int i = 0; i < card_count(); i++) {
		assert_int_equal(card_stat(i, "left_at_close"), 0);
		assert_int_equal(card_stat(i, "icm_pages") + card_stat(i, "firmware_pages"), 0);
	}
}

static void load(void)
{
	shell("insmod $ARBEL_LAB_MODULES/ib_arbel.ko");
}

SCENARIO(unloading_waits_for_no_process, LONG)
{
	lose_device(unload, load);
}

SCENARIO(hundred_loads_leak_nothing, BY_NAME)
{
	unload_consumers();
	for (int i = 0; i < 100; i++) {
		/* Each load treats them alike, so a few show any leak of theirs. */
		if (i == 97)
			load_consumers();
		unload();
		load();
	}
	find_devices();
	activate_ports();
}

/* For tests that stop the guest: the card goes on reading memory with no help from a CPU. */
CASE(traffic_that_never_ends, BY_NAME)
{
	survey_cards();
	post(in_loopback(SHAPE(), SHAPE()).tx, IBV_WR_SEND, 0, 64);
	puts("running");
	pause();
}
