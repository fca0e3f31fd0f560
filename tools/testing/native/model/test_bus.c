// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The model's PCI slot: DMA windows, configuration space and the two kinds of interrupt. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <cmocka.h>

#include "core/card.h"
#include "pci/bar.h"
#include "pci/bus.h"
#include "util/engine.h"

static struct engine *engine;
static struct bus *bus;
static u8 memory[8192];

static int setup(void **state)
{
	engine = engine_create();
	bus = bus_create(engine, 0, chip_find("sinai"));
	bus_config_write(bus, 4, "\x06", 1);
	return 0;
}

static int teardown(void **state)
{
	bus_destroy(bus);
	engine_destroy(engine);
	return 0;
}

static int map(u64 first, u64 size, bool writable)
{
	return dma_add(&bus->dma,
		       &(struct dma_window){ first, first + size - 1, memory, true, writable });
}

/* How many of 8192 bytes the card can reach in one piece. */
static size_t reach(u64 addr, bool write)
{
	size_t len = sizeof(memory);

	return bus->card->bus->map(bus, addr, &len, write) ? len : 0;
}

static int listen_to(unsigned int irq)
{
	int fd = eventfd(0, EFD_NONBLOCK);

	bus_set_irq_fd(bus, irq, fd);
	return fd;
}

static eventfd_t signals(int fd)
{
	eventfd_t count = 0;

	eventfd_read(fd, &count);
	return count;
}

static void windows_bound_dma(void **state)
{
	assert_int_equal(map(0x1000, 0x1000, false), 0);
	assert_int_equal(map(-0x1000ULL, 0x1000, true), 0);
	assert_int_equal(map(0x1fff, 2, true), EEXIST);
	assert_int_equal(map(-0x2000ULL, 0x3000, true), EINVAL);
	assert_int_equal(reach(0xfff, false), 0);
	assert_int_equal(reach(0x1ffe, false), 2);
	assert_int_equal(reach(0x1ffe, true), 0);
	assert_int_equal(reach(-1ULL, true), 1);
	bus_config_write(bus, 4, "\x02", 1);
	assert_int_equal(reach(0x1ffe, false), 0);
}

static void unmapping_takes_whole_windows(void **state)
{
	for (u64 page = 0; page < 5000; page++)
		assert_int_equal(map(page << 12, 0x1000, true), 0);
	assert_int_equal(reach(0x2000, true), 0x1000);
	assert_int_equal(dma_remove(&bus->dma, 0x1000, 0x3ffe), EINVAL);
	assert_int_equal(reach(0x2000, true), 0x1000);
	assert_int_equal(dma_remove(&bus->dma, 0x1000, 0x3fff), 0);
	assert_int_equal(reach(0x2000, true), 0);
	assert_int_equal(bus->dma.count, 4997);
}

static void bars_size_and_reset_wipes_them(void **state)
{
	u8 bars[24];

	memset(bars, 0xff, sizeof(bars));
	bus_config_write(bus, 0x10, bars, sizeof(bars));
	bus_config_read(bus, 0x10, bars, sizeof(bars));
	assert_memory_equal(bars,
			    "\4\0\xf0\xff\xff\xff\xff\xff\x0c\0\x80\xff\xff\xff\xff\xff\0", 18);
	card_write(bus->card, 0, 0xf0010, "\0\0\0\1", 4);
	assert_int_equal(pci_bar_address(&bus->config, 0), 0);
	assert_false(pci_is_master(&bus->config));
}

static void sleep_stops_dma_and_waking_resets(void **state)
{
	u64 resets = bus->card->resets;

	assert_int_equal(map(0, 0x1000, true), 0);
	bus_config_write(bus, 0x44, "\3", 1);
	assert_int_equal(reach(0, false), 0);
	bus_config_write(bus, 0x44, "\0", 1);
	assert_int_equal(bus->card->resets, resets + 1);
	assert_false(pci_is_master(&bus->config));
}

static void tavor_has_pci_x_and_its_ddr_in_bar4(void **state)
{
	static const u8 chain[][2] = { { 0x40, 0x11 }, { 0x50, 3 }, { 0x60, 5 }, { 0x70, 7 }, {} };
	struct bus *tavor = bus_create(engine, 1, chip_find("tavor"));
	u8 space[256];

	bus_config_read(tavor, 0, space, sizeof(space));
	bus_config_write(tavor, 0x20, "\xff\xff\xff\xff", 4);
	bus_config_read(tavor, 0, space, sizeof(space));
	assert_memory_equal(space + 0x20, "\x0c\0\0\xf8", 4);
	assert_int_equal(space[0x34], chain[0][0]);
	for (size_t i = 0; chain[i][0]; i++) {
		assert_int_equal(space[chain[i][0]], chain[i][1]);
		assert_int_equal(space[chain[i][0] + 1], chain[i + 1][0]);
	}
	bus_reset(tavor);
	assert_int_equal(pci_bar_address(&tavor->config, 4), 0);
	bus_destroy(tavor);
}

static void intx_is_a_level(void **state)
{
	int fd = listen_to(BUS_IRQ_INTX);

	bus->card->bus->intx(bus, true);
	bus->card->bus->intx(bus, true);
	assert_int_equal(signals(fd), 1);
	bus_mask_intx(bus, false);
	assert_int_equal(signals(fd), 1);
	bus_config_write(bus, 5, "\x04", 1);
	bus_mask_intx(bus, false);
	assert_int_equal(signals(fd), 0);
	bus_config_write(bus, 5, "\0", 1);
	assert_int_equal(signals(fd), 1);
	bus->card->bus->intx(bus, false);
	bus_mask_intx(bus, false);
	assert_int_equal(signals(fd), 0);
}

static void message_waits_for_its_eventfd(void **state)
{
	int fd = listen_to(0);

	bus->card->bus->msix(bus, 0);
	assert_int_equal(signals(fd), 0);
	bus_config_write(bus, 0x87, "\x80", 1);
	bus->card->bus->msix(bus, 31);
	assert_int_equal(signals(listen_to(31)), 1);
	assert_int_equal(signals(listen_to(31)), 0);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(windows_bound_dma),
		CASE(unmapping_takes_whole_windows),
		CASE(bars_size_and_reset_wipes_them),
		CASE(sleep_stops_dma_and_waking_resets),
		CASE(tavor_has_pci_x_and_its_ddr_in_bar4),
		CASE(intx_is_a_level),
		CASE(message_waits_for_its_eventfd),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
