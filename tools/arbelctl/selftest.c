// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* arbelctl selftest: runs the checks, and writes a report that names no host and no GUID. */
#include <stdarg.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "loopback.h"
#include "status.h"

/* A failure can cost a whole wait, and the test is to end within a minute. */
#define MAX_FAILURES 5

static const char *const verdicts[] = {
	[PASS] = "pass", [FAIL] = "FAIL", [SKIP] = "skip", [NOTE] = "note",
};

static __printf(2, 3) void say(FILE *report, const char *format, ...)
{
	FILE *files[] = { report, stdout };
	va_list arguments;

	/* Flushed, so that a card that takes the machine down leaves its last check behind. */
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		va_start(arguments, format);
		vfprintf(files[i], format, arguments);
		va_end(arguments);
		fflush(files[i]);
	}
	fdatasync(fileno(report));
}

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

static void describe_proofs(FILE *report, struct json_object *proofs)
{
	if (!proofs)
		return;
	json_object_object_foreach(proofs, name, state)
		say(report, "proof %-13s %s\n", name, json_object_get_string(state));
}

static void describe(FILE *report, struct json_object *facts)
{
	static const char *const keys[] = {
		"chip", "pci_id", "board", "firmware", "ddr", "driver", "provider",
		"interrupts", "completion_vectors",
	};
	struct utsname system;
	struct json_object *port;

	uname(&system);
	say(report, "arbelctl " VERSION " selftest\n%-19s %s on %s\n", "kernel", system.release,
	    system.machine);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (*get_text(facts, keys[i]))
			say(report, "%-19s %s\n", keys[i], get_text(facts, keys[i]));
	describe_proofs(report, json_object_object_get(facts, "proofs"));
	for (size_t i = 0; (port = get_item(facts, "ports", i)); i++)
		say(report, "port %-14zu %s\n", i + 1, get_text(port, "state"));
}

static void describe_limits(FILE *report, const struct card *card)
{
	struct ibv_context *context = card_open(card);
	struct ibv_device_attr attr;

	if (!context || ibv_query_device(context, &attr))
		errx(EXIT_FAILURE, "cannot query %s; see: arbelctl status", card->device);
	say(report, "%-19s rev %#x, flags %#x, %d WRs, %d SGEs, %d CQEs, %d SRQs, %d reads\n\n",
	    "limits", attr.hw_ver, attr.device_cap_flags, attr.max_qp_wr, attr.max_sge,
	    attr.max_cqe, attr.max_srq, attr.max_qp_init_rd_atom);
	ibv_close_device(context);
}

/* Returns whether all is well. */
static bool run_checks(FILE *report, const struct card *card)
{
	const struct check *const lists[] = { transport_checks, cq_checks, memory_checks };
	unsigned int counts[ARRAY_SIZE(verdicts)] = {};
	const char *why_not = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct check *check = lists[i]; check->name; check++) {
			enum verdict verdict;
			char detail[256];

			if (why_not) {
				counts[SKIP]++;
				continue;
			}
			verdict = run_check(card, check, detail, sizeof(detail));
			say(report, "%s  %-15s %s%s%s\n", verdicts[verdict], check->name,
			    check->assumption, !*detail ? "" : verdict == NOTE ? " " : ": ",
			    detail);
			counts[verdict]++;
			if (counts[FAIL] && !counts[PASS])
				why_not = "if no port is active, cable one and start opensm";
			else if (counts[FAIL] == MAX_FAILURES)
				why_not = "too much has failed";
		}
	}
	if (why_not)
		say(report, "The rest is skipped; %s.\n", why_not);
	say(report, "\n%u passed, %u failed, %u skipped\n", counts[PASS], counts[FAIL],
	    counts[SKIP]);
	return !counts[FAIL];
}

int run_selftest(const struct request *request)
{
	const struct card *card = request->cards;
	const char *path = request->report;
	time_t start = time(NULL);
	struct json_object *facts;
	char name[WORD];
	FILE *report;
	bool passed;

	card_require_our_driver(card);
	facts = card_facts(card);
	if (strcmp(get_text(facts, "provider"), OUR_PROVIDER))
		errx(EXIT_FAILURE, "this needs " OUR_PROVIDER "; see: arbelctl status");

	strftime(name, sizeof(name), "arbel-selftest-%Y%m%d-%H%M%S.txt", localtime(&start));
	report = fopen(path ?: name, path ? "we" : "wxe");
	path = path ?: name;
	if (!report)
		err(EXIT_FAILURE, "cannot write %s (--report chooses another file)", path);

	describe(report, facts);
	describe_limits(report, card);
	json_object_put(facts);
	passed = run_checks(report, card);
	if (ferror(report) | fclose(report))
		errx(EXIT_FAILURE, "could not write all of the report to %s", path);
	printf("The report is in %s. It holds no GUID or host name.\n", path);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
