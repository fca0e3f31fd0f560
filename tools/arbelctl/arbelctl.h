/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The commands, and the cards that they work on. */
#ifndef ARBELCTL_H
#define ARBELCTL_H

#include <err.h>
#include <glob.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OUR_DRIVER	"ib_arbel"
#define STOCK_DRIVER	"ib_mthca"
#define OUR_PROVIDER	"libarbel"
#define TAKE_TAVOR	"module/" OUR_DRIVER "/parameters/take_tavor"

/* Goes before a shell command: neither su nor an ordinary user has these in the path. */
#define WITH_SBIN	"PATH=$PATH:/usr/sbin:/sbin "

#define EXIT_USAGE	2
#define WORD		128	/* room for a name or a one-line attribute */

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define __printf(text, first)	__attribute__((__format__(__printf__, text, first)))

enum mode { MEM_FREE, TAVOR_MODE, RECOVERY };

struct chip {
	unsigned int device;	/* its PCI ID */
	enum mode mode;
	const char *name;
	const char *last_firmware;
};

/* A string is empty where the card has no such thing. */
struct card {
	const struct chip *chip;
	unsigned int vendor;
	char address[WORD];
	char driver[WORD];
	char device[WORD];	/* the RDMA device's name */
};

struct request {
	struct card *cards;
	size_t count;
	bool all, force, json, once;
	double interval;
	const char *report;
};

/* These return the exit status. */
int run_status(const struct request *request);
int run_bind(const struct request *request);
int run_unbind(const struct request *request);
int run_top(const struct request *request);
int run_selftest(const struct request *request);

/* sysfs.c. Paths are below /sys. A value is empty if it cannot be read. */
__printf(2, 3) char *sysfs_read(char value[WORD], const char *format, ...);
__printf(2, 3) int sysfs_write(const char *value, const char *format, ...);
__printf(2, 3) size_t sysfs_glob(glob_t *found, const char *format, ...);
__printf(1, 2) size_t sysfs_count(const char *format, ...);
__printf(1, 2) FILE *sysfs_open(const char *format, ...);
char *read_line(char value[WORD], const char *path);
char *process_name(char name[WORD], unsigned int pid);

/* card.c */
#define CARD_DIR "bus/pci/devices/%s"

size_t find_cards(struct card **cards);
struct card *pick_card(struct card *cards, size_t count, const char *name);
void card_refresh(struct card *card);
bool card_is_declined(const struct card *card);
void card_require_firmware(const struct card *card);
void card_require_our_driver(const struct card *card);
struct ibv_context *card_open(const struct card *card);
bool has_stock_driver(void);
char *provider_name(char name[WORD], struct ibv_context *context);

static inline bool card_driver_is(const struct card *card, const char *driver)
{
	return !strcmp(card->driver, driver);
}

static inline void *resize_array(void *array, size_t count, size_t size)
{
	array = reallocarray(array, count ?: 1, size);
	if (!array)
		errx(EXIT_FAILURE, "out of memory");
	return array;
}

#endif
