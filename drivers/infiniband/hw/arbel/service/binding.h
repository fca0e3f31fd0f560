/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A card that the driver has bound: all that outlives its resets. */
#ifndef ARBEL_SERVICE_BINDING_H
#define ARBEL_SERVICE_BINDING_H

#include <linux/notifier.h>

#include "verbs/device.h"

#define ARBEL_RESETS_KEPT	8

enum arbel_state { ARBEL_DOWN, ARBEL_STARTING, ARBEL_RUNNING, ARBEL_STOPPING };

/* One time that a device was taken down. */
struct arbel_reset {
	u32 number;			/* from 1 */
	time64_t time;
	const char *cause;
	bool failure;			/* or else someone asked for it */
	u32 error_buf[ARBEL_ERROR_WORDS];
};

struct arbel_history {
	struct mutex lock;		/* innermost */
	u32 count;
	struct arbel_reset last[ARBEL_RESETS_KEPT];
};

/**
 * struct arbel_binding - a card, with what the layers above the HCA have of it
 * @card: the card
 * @lock: for starting and stopping; outermost, and held while consumers come and go
 * @state: changes under @lock, and is read without it
 * @fastreg: NULL unless fast registration is emulated
 * @dev: NULL unless the card is running
 * @lasting: what one device hands on to the next
 * @history: its latest resets
 * @devlink: NULL on a kernel without devlink
 * @sleep: hears of a suspend while processes still run
 * @suspending: the card is being stopped for one; under @lock
 * @sm_timeout: the seconds that a subnet manager gets to leave, before its device does
 */
struct arbel_binding {
	struct arbel_card card;
	struct mutex lock;		/* see above */
	enum arbel_state state;
	struct arbel_extension *fastreg;
	struct arbel_dev *dev;
	struct arbel_lasting lasting;
	struct arbel_history history;
	struct arbel_devlink *devlink;
	struct notifier_block sleep;
	bool suspending;
	unsigned int sm_timeout;
};

/* service.c. These take the binding's lock. A @request is the cause that the history gives. */
void arbel_service_init(struct arbel_binding *bound);
int arbel_service_start(struct arbel_binding *bound);
void arbel_service_stop(struct arbel_binding *bound, const char *request);
void arbel_service_suspend(struct arbel_binding *bound);
void arbel_service_fail(struct arbel_binding *bound, const char *why);

/* history.c */
void arbel_history_add(struct arbel_history *history, struct arbel_reset *reset);
bool arbel_history_next(struct arbel_history *history, struct arbel_reset *reset);

/* notice.c. The first wants the binding's lock. */
void arbel_notice_leaving(struct arbel_binding *bound);
void arbel_notice_ready(struct arbel_binding *bound);
void arbel_notice_failed_probe(struct pci_dev *pdev);
int arbel_notice_init(struct arbel_binding *bound);
void arbel_notice_cleanup(struct arbel_binding *bound);

/* sysfs.c */
extern const struct attribute_group *arbel_card_groups[];

/* devlink.c, which only a kernel with devlink has. The last two want the binding's lock. */
int arbel_devlink_add(struct arbel_binding *bound);
void arbel_devlink_remove(struct arbel_binding *bound);
void arbel_devlink_failed(struct arbel_binding *bound, struct arbel_reset *reset);
void arbel_devlink_started(struct arbel_binding *bound);

#endif
