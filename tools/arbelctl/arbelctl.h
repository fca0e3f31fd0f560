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
#define EXIT_TROUBLE	3
#define WORD		128	/* room for a name or a one-line attribute */
#define LINE		1024	/* room for a message, or a line of the kernel log */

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
	char state[WORD];	/* ib_arbel's: running, stopping, starting or down */
	bool elsewhere;		/* its RDMA device is in another network namespace */
};

/* An IPoIB interface. */
struct interface {
	char name[WORD];
	unsigned int port;
	bool up, carrier;
};

struct request {
	struct card *cards;
	size_t count;
	bool all, check, force, json, once;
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

/* ipoib.c. The caller frees the list. */
size_t find_interfaces(const struct card *card, struct interface **interfaces);

/* log.c */
enum logged { LOGGED_NOTHING, LOGGED_SUCCESS, LOGGED_ERROR };

enum logged last_logged(const struct card *card, char error[LINE]);

/* card.c */
#define CARD_DIR	"bus/pci/devices/%s"
#define DEVICE_DIR	"class/infiniband/%s"
#define FREE_CARD	"echo >/sys/" CARD_DIR "/driver_override"

size_t find_cards(struct card **cards);
struct card *pick_card(struct card *cards, size_t count, const char *name);
void card_refresh(struct card *card);
bool card_is_declined(const struct card *card);
bool card_is_reserved(const struct card *card, const char *driver, char owner[WORD]);
void card_require_firmware(const struct card *card);
const char *card_obstacle(const struct card *card, char text[LINE]);
void require_a_usable_card(const struct request *request);
struct ibv_context *card_open(const struct card *card);
bool has_stock_driver(void);
char *provider_name(char name[WORD], struct ibv_context *context);

static inline bool card_driver_is(const struct card *card, const char *driver)
{
	return !strcmp(card->driver, driver);
}

static inline bool card_state_is(const struct card *card, const char *state)
{
	return !strcmp(card->state, state);
}

static inline bool card_is_restarting(const struct card *card)
{
	return card_state_is(card, "stopping") || card_state_is(card, "starting");
}

/* A device on its way in or out is no use, and a question to it may wait for as long. */
static inline bool card_is_ready(const struct card *card)
{
	return *card->device && !card_is_restarting(card);
}

static inline void *resize_array(void *array, size_t count, size_t size)
{
	array = reallocarray(array, count ?: 1, size);
	if (!array)
		errx(EXIT_FAILURE, "out of memory");
	return array;
}

#endif
