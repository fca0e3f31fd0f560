// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* arbelctl top: samples every CQ, and shows what changed in between. */
#include <poll.h>
#include <rdma/arbel-netlink.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "facts.h"
#include "resources.h"

#define BAR_WIDTH	10
#define HEADING_LINES	2

struct cq {
	const struct card *card;
	uint32_t id;		/* the RDMA core's number, which it is slow to use again */
	uint32_t cqn;		/* the card's */
	uint32_t pid, size, vector, produced;
	long fill;		/* -1 if it ignores overrun, and so has no consumer counter */
	double seen, rate;
	bool reduced;		/* its counters are modulo size + 1, so whole laps go unseen */
	char owner[24], state[24];
};

struct sample {
	const struct card *card;	/* the one being read */
	struct cq *cqs;
	size_t count, room;
};

static struct termios saved_terminal;
static atomic_bool stopped;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static void add_cq(struct sample *sample, const struct arbel_cq_summary *summary, const char *state)
{
	/* The two counters are not read at one moment, so a busy consumer can seem to be ahead. */
	int32_t fill = summary->produced - summary->consumed;
	bool reduced = sample->card->chip->mode == TAVOR_MODE;
	char name[WORD];
	struct cq *cq;

	if (sample->count == sample->room) {
		sample->room = 2 * sample->room + 1;
		sample->cqs = resize_array(sample->cqs, sample->room, sizeof(*cq));
	}
	if (reduced)
		fill &= summary->size;
	cq = &sample->cqs[sample->count++];
	*cq = (struct cq){
		.card = sample->card,
		.id = summary->id,
		.cqn = summary->cqn,
		.pid = summary->pid,
		.size = summary->size,
		.vector = summary->vector,
		.produced = summary->produced,
		.fill = summary->ignores_overrun ? -1 : fill < 0 ? 0 : fill,
		.seen = now(),
		.reduced = reduced,
	};
	if (cq->fill > (long)cq->size)
		cq->fill = cq->size;
	strncpy(cq->state, state, sizeof(cq->state) - 1);
	/* A process's CQs mostly follow each other, and its name costs a file to read. */
	if (*summary->module)
		snprintf(cq->owner, sizeof(cq->owner), "[%.21s]", summary->module);
	else if (sample->count > 1 && cq[-1].pid && cq[-1].pid == cq->pid)
		memcpy(cq->owner, cq[-1].owner, sizeof(cq->owner));
	else
		snprintf(cq->owner, sizeof(cq->owner), "%.21s", process_name(name, cq->pid));
}

static void visit_summary(const struct resource *resource, void *sample)
{
	static const char *const states[UINT8_MAX + 1] = {
		[ARBEL_SUMMARY_DISARMED] = "disarmed",
		[ARBEL_SUMMARY_ARMED] = "armed",
		[ARBEL_SUMMARY_ARMED_SOLICITED] = "armed_solicited",
		[ARBEL_SUMMARY_FIRED] = "fired",
		[ARBEL_SUMMARY_FAILED] = "failed",
	};
	struct arbel_cq_summary summary;

	if (resource_raw(resource, &summary, sizeof(summary)))
		add_cq(sample, &summary, states[summary.state] ?: "unknown");
}

static void visit_context(const struct resource *resource, void *data)
{
	struct sample *sample = data;
	const char *consumer = sample->card->chip->mode == TAVOR_MODE ? "consumer_counter" :
									"ci_db_counter";
	const char *module = resource_text(resource, RDMA_NLDEV_ATTR_RES_KERN_NAME);
	const char *state = driver_text(resource, "state");
	struct arbel_cq_summary summary = {
		.id = resource_number(resource, RDMA_NLDEV_ATTR_RES_CQN),
		.cqn = driver_number(resource, "cqn"),
		.size = resource_number(resource, RDMA_NLDEV_ATTR_RES_CQE),
		.vector = driver_number(resource, "vector"),
		.produced = driver_number(resource, "producer_counter"),
		.consumed = driver_number(resource, consumer),
		.pid = resource_number(resource, RDMA_NLDEV_ATTR_RES_PID),
		.ignores_overrun = driver_number(resource, "oi"),
	};

	strncpy(summary.module, module ?: "", sizeof(summary.module) - 1);
	/* Without a state, the card did not answer for this one. */
	if (state)
		add_cq(sample, &summary, driver_number(resource, "status") ? "failed" : state);
}

/* Each context costs a firmware command, but not every user and every card has summaries. */
static const char *list_cqs(struct sample *sample)
{
	const char *device = sample->card->device;
	size_t before = sample->count;

	if (!list_resources(device, RESOURCE_RAW_CQ, visit_summary, sample) &&
	    sample->count > before)
		return NULL;
	sample->count = before;
	return list_resources(device, RESOURCE_CQ, visit_context, sample);
}

static int by_identity(const void *left, const void *right)
{
	const struct cq *a = left, *b = right;

	return a->card - b->card ?: (a->id > b->id) - (a->id < b->id);
}

static int busiest_first(const void *left, const void *right)
{
	const struct cq *a = left, *b = right;

	return (a->rate < b->rate) - (a->rate > b->rate) ?: by_identity(a, b);
}

static void take_sample(const struct request *request, struct sample *sample)
{
	sample->count = 0;
	for (struct card *card = request->cards; card < request->cards + request->count; card++) {
		const char *error, *why;
		char text[WORD];

		/* It may have been reset, renamed or switched since the last time. */
		card_refresh(card);
		if (!card_driver_is(card, OUR_DRIVER) || !card_is_ready(card))
			continue;
		sample->card = card;
		why = why_unused(card, "query_cq");
		if (why)
			snprintf(text, sizeof(text), "QUERY_CQ is not in use (%s)", why);
		error = why ? text : list_cqs(sample);
		if (error && request->once)
			errx(EXIT_FAILURE, "cannot list the CQs of %s: %s", card->device, error);
		else if (error)
			warnx("cannot list the CQs of %s: %s", card->device, error);
	}
}

static void find_rates(struct sample *old, struct sample *new, double interval)
{
	qsort(old->cqs, old->count, sizeof(*old->cqs), by_identity);
	for (struct cq *cq = new->cqs; cq < new->cqs + new->count; cq++) {
		struct cq *was = bsearch(cq, old->cqs, old->count, sizeof(*cq), by_identity);
		int32_t gain = was ? cq->produced - was->produced : 0;

		if (cq->reduced)
			gain &= cq->size;
		/* A summary's count can fall short, though by no more than the CQ holds. */
		if (was && was->cqn == cq->cqn && gain >= -(long)was->size)
			cq->rate = gain < 0 ? 0 : gain / (cq->seen - was->seen);
		else
			cq->rate = cq->produced / interval;
	}
	qsort(new->cqs, new->count, sizeof(*new->cqs), busiest_first);
}

static void show_json(const struct sample *sample)
{
	struct json_object *all = json_object_new_object();
	struct json_object *cqs = add_array(all, "cqs");

	for (const struct cq *cq = sample->cqs; cq < sample->cqs + sample->count; cq++) {
		struct json_object *item = append_object(cqs);

		set_text(item, "device", cq->card->device);
		set_number(item, "cqn", cq->id);
		set_number(item, "drv_cqn", cq->cqn);
		set_text(item, "owner", cq->owner);
		set_number(item, "pid", cq->pid);
		set_number(item, "size", cq->size);
		json_object_object_add(item, "fill",
				       cq->fill < 0 ? NULL : json_object_new_int64(cq->fill));
		set_number(item, "completions", cq->produced);
		set_number(item, "per_second", cq->rate + 0.5);
		set_flag(item, "lower_bound", cq->reduced);
		set_number(item, "vector", cq->vector);
		set_text(item, "state", cq->state);
	}
	puts(json_object_to_json_string_ext(all, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(all);
}

static void show_table(const struct sample *sample, size_t rows)
{
	static const char row[] = "%-7s %6s %7s %-15s %-12s %13s %7s %s\n";

	printf(row, "DEVICE", "CQN", "PID", "OWNER", "FILL", "USED/SIZE", "CQE/S", "STATE");
	for (size_t i = 0; i < sample->count && i < rows; i++) {
		char cqn[WORD], pid[WORD] = "-", bar[WORD] = "-", used[WORD], rate[WORD];
		const struct cq *cq = &sample->cqs[i];

		snprintf(cqn, sizeof(cqn), "%u", cq->id);
		if (cq->pid)
			snprintf(pid, sizeof(pid), "%u", cq->pid);
		snprintf(used, sizeof(used), "-/%u", cq->size);
		if (cq->fill >= 0) {
			snprintf(used, sizeof(used), "%ld/%u", cq->fill, cq->size);
			snprintf(bar, sizeof(bar), "[%*s]", BAR_WIDTH, "");
			for (long at = 0; at * cq->size < cq->fill * BAR_WIDTH; at++)
				bar[1 + at] = '#';
		}
		snprintf(rate, sizeof(rate), "%.0f%s", cq->rate, cq->reduced ? "+" : "");
		printf(row, cq->card->device, cqn, pid, cq->owner, bar, used, rate, cq->state);
	}
	if (sample->count > rows)
		printf("and %zu more", sample->count - rows);
}

static void stop(int signal)
{
	stopped = true;
}

static void restore_terminal(void)
{
	tcsetattr(STDIN_FILENO, TCSANOW, &saved_terminal);
}

/* Returns whether keys can now be read one by one. */
static bool take_terminal(void)
{
	struct termios raw;

	if (tcgetpgrp(STDIN_FILENO) != getpgrp() || tcgetattr(STDIN_FILENO, &saved_terminal))
		return false;
	raw = saved_terminal;
	raw.c_lflag &= ~(ICANON | ECHO);
	atexit(restore_terminal);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	return !tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

static void pause_for(double seconds, bool keys)
{
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };
	double end = now() + seconds;
	char key;

	for (; !stopped && seconds > 0; seconds = end - now())
		if (poll(&input, keys, seconds * 1000 + 1) > 0 &&
		    (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q'))
			stopped = true;
}

static size_t clear_screen(void)
{
	struct winsize window = {};

	fputs("\033[H\033[J", stdout);
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
	return window.ws_row > HEADING_LINES ? (size_t)window.ws_row - HEADING_LINES : SIZE_MAX;
}

int run_top(const struct request *request)
{
	bool screen = !request->once && !request->json && isatty(STDOUT_FILENO);
	struct sample samples[2] = {}, *old = samples, *new = samples + 1;
	char text[LINE];
	bool keys;

	require_a_usable_card(request);
	for (struct card *card = request->cards; card < request->cards + request->count; card++)
		if (card_driver_is(card, OUR_DRIVER) && card_obstacle(card, text))
			warnx("%s", text);

	keys = screen && take_terminal();
	take_sample(request, old);
	do {
		pause_for(request->interval, keys);
		if (stopped)
			break;
		take_sample(request, new);
		find_rates(old, new, request->interval);
		if (request->json)
			show_json(new);
		else
			show_table(new, screen ? clear_screen() : SIZE_MAX);
		new = old;
		old = samples + (new == samples);
	} while (!fflush(stdout) && !request->once);

	if (screen)
		putchar('\n');
	free(old->cqs);
	free(new->cqs);
	return EXIT_SUCCESS;
}
