// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Watching a card, and telling the layers above when it has failed. */
#include "hca/hca.h"

#define WATCH_PERIOD	HZ
#define RESCUE_PERIOD	(HZ / 10)

/* Apart from recovery, because a removal under way may be waiting for what @fatal flushes. */
static void report(struct work_struct *work)
{
	struct arbel_hca *hca = container_of(work, struct arbel_hca, health.report);

	arbel_hca_stop(hca, NULL);
	mutex_lock(&hca->handlers_lock);
	if (hca->handlers && !hca->health.told) {
		hca->health.told = true;
		hca->handlers->fatal(hca->handlers_data);
	}
	mutex_unlock(&hca->handlers_lock);
	queue_work(system_long_wq, &hca->card->recovery);
}

/* With NULL, no handler runs once this has returned. */
void arbel_set_handlers(struct arbel_hca *hca, const struct arbel_handlers *handlers, void *data)
{
	mutex_lock(&hca->handlers_lock);
	if (handlers)
		hca->handlers_data = data;
	/* Pairs with the EQs' draining. */
	smp_store_release(&hca->handlers, handlers);
	mutex_unlock(&hca->handlers_lock);

	for (u32 i = 0; i < hca->num_eqs; i++)
		arbel_eq_sync(&hca->eq[i]);
	if (handlers && arbel_hca_dead(hca))
		queue_work(system_long_wq, &hca->health.report);
}

static const char *describe_error(u32 first_word)
{
	switch (first_word >> 24) {
	case 0:
		return "it reports an internal error";
	case 2:
		return "it reports misuse of a UAR";
	case 3:
		return "it reports an error on the host bus";
	case 4:
		return "it reports a data error in its memory";
	case 5:
		return "it reports a parity error";
	case 6:
		return "it reports an error of an event queue";
	default:
		return "it reports an error of an unknown class";
	}
}

/* Leaves alone the words that this card's buffer lacks. */
void arbel_read_error_buf(struct arbel_hca *hca, u32 words[ARBEL_ERROR_WORDS])
{
	for (u32 i = 0; i < hca->fw.error_words; i++)
		words[i] = arbel_read(hca->fw.error_buf + i * sizeof(u32));
}

/* Stops a card whose error buffer says that it has failed. Returns whether the card is alive. */
bool arbel_health_check(struct arbel_hca *hca)
{
	u32 words[ARBEL_ERROR_WORDS] = {};

	arbel_read_error_buf(hca, words);
	if (words[0] == U32_MAX) {
		arbel_hca_fail(hca, ARBEL_OFF_THE_BUS);
	} else if (memchr_inv(words, 0, sizeof(words))) {
		arbel_hca_fail(hca, describe_error(words[0]));
		print_hex_dump(KERN_ERR, KBUILD_MODNAME ": error buffer ", DUMP_PREFIX_OFFSET, 32,
			       sizeof(u32), words, hca->fw.error_words * sizeof(u32), false);
	}
	return !arbel_hca_dead(hca);
}

static void watch(struct work_struct *work)
{
	struct arbel_hca *hca = container_of(work, struct arbel_hca, health.watch.work);
	bool soon = false;

	if (arbel_hca_dead(hca) || !arbel_health_check(hca))
		return;
	/* An interrupt that was lost then delays an event, and does not lose it. */
	for (u32 i = 0; i < hca->num_eqs; i++)
		soon |= arbel_eq_rescue(&hca->eq[i]);
	queue_delayed_work(system_long_wq, &hca->health.watch,
			   soon ? RESCUE_PERIOD : round_jiffies_relative(WATCH_PERIOD));
}

int arbel_health_watch(struct arbel_hca *hca)
{
	queue_delayed_work(system_long_wq, &hca->health.watch, WATCH_PERIOD);
	return 0;
}

void arbel_health_unwatch(struct arbel_hca *hca)
{
	cancel_delayed_work_sync(&hca->health.watch);
}

void arbel_health_init(struct arbel_hca *hca)
{
	mutex_init(&hca->handlers_lock);
	spin_lock_init(&hca->health.lock);
	INIT_DELAYED_WORK(&hca->health.watch, watch);
	INIT_WORK(&hca->health.report, report);
}
