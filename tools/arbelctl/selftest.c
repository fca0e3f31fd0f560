// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* arbelctl selftest: decides whether a card can be tested, and runs the checks. */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "facts.h"
#include "report.h"
#include "trouble.h"

/* A failure can cost a whole wait, and the test is to end within a minute. */
#define MAX_FAILURES	5

/* The most that a check pins: its buffers and large rings, and a page for each small ring. */
#define PINNED_BYTES	((1 << 20) + 64 * (size_t)getpagesize())

static enum verdict run_check(const struct card *card, const struct check *check, char *detail,
			      size_t size)
{
	int ends[2], status;
	ssize_t length;
	pid_t child;

	child = pipe(ends) ?: fork();
	if (child < 0)
		err(EXIT_FAILURE, "cannot start a check");
	if (!child) {
		struct rig rig = { .card = card };

		dup2(ends[1], STDOUT_FILENO);
		rig_open(&rig);
		check->run(&rig);
		_exit(PASS);
	}
	close(ends[1]);
	if (waitpid(child, &status, 0) < 0)
		err(EXIT_FAILURE, "cannot wait for a check");
	length = read(ends[0], detail, size - 1);
	close(ends[0]);
	detail[length > 0 ? length : 0] = '\0';
	if (WIFEXITED(status) && WEXITSTATUS(status) <= NOTE)
		return WEXITSTATUS(status);
	snprintf(detail, size, "the check died with status %#x", status);
	return FAIL;
}

/* Runs none if there is a reason @why_not. Returns why some were not run, or NULL. */
static const char *run_checks(struct report *report, const struct card *card, const char *why_not)
{
	const struct check *const lists[] = { transport_checks, cq_checks, memory_checks };
	unsigned int *counts = report->counts;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct check *check = lists[i]; check->name; check++) {
			char detail[256];

			if (why_not) {
				counts[SKIP]++;
				continue;
			}
			report_check(report, check, run_check(card, check, detail, sizeof(detail)),
				     detail);
			if (counts[FAIL] && !counts[PASS])
				why_not = "every check needs what the first one does";
			else if (counts[FAIL] == MAX_FAILURES)
				why_not = "too much has failed";
		}
	}
	return why_not;
}

/* mlock() is held to the same limit as a registration, and the same privilege lifts it. */
static bool may_pin(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool allowed;

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "cannot allocate memory");
	allowed = !mlock(memory, bytes);
	munmap(memory, bytes);
	return allowed;
}

/* What the test needs and lacks through no fault of the card or the driver, or NULL. */
static const char *find_lack(struct json_object *facts, char text[LINE])
{
	struct json_object *port;

	if (!may_pin(PINNED_BYTES)) {
		snprintf(text, LINE, "it needs a memlock limit of %zu KiB; run it as root, or %s",
			 PINNED_BYTES >> 10, RAISE_MEMLOCK);
		return text;
	}
	for (size_t i = 0; (port = get_item(facts, "ports", i)); i++)
		if (text_is(port, "state", "active"))
			return NULL;
	return "no port is active; do what arbelctl status says of the ports, and test again";
}

/* Returns what went wrong, or NULL. */
static const char *query_limits(struct report *report, const struct card *card,
				struct json_object *facts)
{
	struct ibv_device_attr limits;
	struct ibv_context *context;
	bool failed;

	if (!text_is(facts, "provider", OUR_PROVIDER))
		return "this needs " OUR_PROVIDER "; see: arbelctl status";
	context = card_open(card);
	failed = !context || ibv_query_device(context, &limits);
	if (context)
		ibv_close_device(context);
	if (failed)
		return "the device cannot be queried; see: arbelctl status";
	report_limits(report, &limits);
	return NULL;
}

static enum verdict test_card(struct report *report, const struct card *card, bool among_all)
{
	struct json_object *facts = card_facts(card);
	enum verdict result = SKIP;
	const char *why_not;
	char text[LINE];

	report_card(report, facts, among_all);
	why_not = card_obstacle(card, text);
	if (why_not && card_driver_is(card, OUR_DRIVER) && !card->elsewhere)
		result = FAIL;
	why_not = why_not ?: find_lack(facts, text);
	if (!why_not) {
		why_not = query_limits(report, card, facts);
		result = why_not ? FAIL : PASS;
	}
	why_not = run_checks(report, card, why_not);
	if (report->counts[FAIL])
		result = FAIL;
	report_result(report, result, why_not);

	/* A remedy may hold a GUID, so these stay out of the report. */
	if (why_not && !report->as_json)
		show_troubles(facts);
	json_object_put(facts);
	return result;
}

int run_selftest(const struct request *request)
{
	int status = EXIT_SUCCESS;
	struct report report;

	require_a_usable_card(request);
	report_open(&report, request);
	for (struct card *card = request->cards; card < request->cards + request->count; card++) {
		card_refresh(card);
		if (test_card(&report, card, request->all) == FAIL)
			status = EXIT_FAILURE;
	}
	report_close(&report);
	return status;
}
