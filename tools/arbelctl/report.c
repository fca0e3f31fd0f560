// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writes the self-test's report. */
#include <stdarg.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "report.h"

static const struct {
	const char *text, *json;
} verdicts[] = {
	[PASS] = { "pass", "pass" },
	[FAIL] = { "FAIL", "fail" },
	[SKIP] = { "skip", "skip" },
	[NOTE] = { "note", "note" },
};

static __printf(2, 3) void say(struct report *report, const char *format, ...)
{
	FILE *files[] = { report->file, stdout };
	va_list arguments;

	/* Flushed, so that a card that takes the machine down leaves its last check behind. */
	for (size_t i = 0; i < ARRAY_SIZE(files) - report->as_json; i++) {
		va_start(arguments, format);
		vfprintf(files[i], format, arguments);
		va_end(arguments);
		fflush(files[i]);
	}
	fdatasync(fileno(report->file));
}

void report_open(struct report *report, const struct request *request)
{
	time_t start = time(NULL);
	struct utsname system;

	*report = (struct report){ .as_json = request->json, .json = json_object_new_object() };
	strftime(report->default_path, sizeof(report->default_path),
		 "arbel-selftest-%Y%m%d-%H%M%S.txt", localtime(&start));
	report->path = request->report ?: report->default_path;
	report->file = fopen(report->path, request->report ? "we" : "wxe");
	if (!report->file)
		err(EXIT_FAILURE, "cannot write %s (--report chooses another file)", report->path);

	uname(&system);
	say(report, "arbelctl " VERSION " selftest\n%-19s %s on %s\n", "kernel", system.release,
	    system.machine);
	set_text(report->json, "version", VERSION);
	set_text(report->json, "kernel", system.release);
	set_text(report->json, "machine", system.machine);
	set_text(report->json, "report", report->path);
	add_array(report->json, "cards");
}

void report_close(struct report *report)
{
	if (ferror(report->file) | fclose(report->file))
		errx(EXIT_FAILURE, "could not write all of the report to %s", report->path);
	if (report->as_json)
		print_json(report->json);
	else
		printf("The report is in %s. It holds no GUID or host name.\n", report->path);
	json_object_put(report->json);
}

static struct json_object *copy_fact(struct report *report, struct json_object *facts,
				     const char *key)
{
	struct json_object *fact = json_object_get(json_object_object_get(facts, key));

	json_object_object_add(report->card, key, fact);
	return fact;
}

static void describe_proofs(struct report *report, struct json_object *proofs)
{
	if (!proofs)
		return;
	json_object_object_foreach(proofs, name, state)
		say(report, "proof %-13s %s\n", name, json_object_get_string(state));
}

/* Takes only the facts that it names, since others hold GUIDs. */
void report_card(struct report *report, struct json_object *facts, bool named)
{
	static const char *const keys[] = {
		"chip", "pci_id", "board", "firmware", "ddr", "driver", "provider",
		"interrupts", "completion_vectors",
	};
	struct json_object *port;

	report->card = append_object(json_object_object_get(report->json, "cards"));
	memset(report->counts, 0, sizeof(report->counts));
	copy_fact(report, facts, "address");
	if (named)
		say(report, "\n%-19s %s\n", "card", get_text(facts, "address"));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (copy_fact(report, facts, keys[i]))
			say(report, "%-19s %s\n", keys[i], get_text(facts, keys[i]));
	describe_proofs(report, copy_fact(report, facts, "proofs"));
	for (size_t i = 0; (port = get_item(facts, "ports", i)); i++)
		say(report, "port %-14zu %s\n", i + 1, get_text(port, "state"));
	add_array(report->card, "checks");
}

void report_limits(struct report *report, const struct ibv_device_attr *limits)
{
	say(report, "%-19s rev %#x, flags %#x, %d WRs, %d SGEs, %d CQEs, %d SRQs, %d reads\n\n",
	    "limits", limits->hw_ver, limits->device_cap_flags, limits->max_qp_wr, limits->max_sge,
	    limits->max_cqe, limits->max_srq, limits->max_qp_init_rd_atom);
}

void report_check(struct report *report, const struct check *check, enum verdict verdict,
		  const char *detail)
{
	struct json_object *item = append_object(json_object_object_get(report->card, "checks"));

	say(report, "%s  %-15s %s%s%s\n", verdicts[verdict].text, check->name, check->assumption,
	    !*detail ? "" : verdict == NOTE ? " " : ": ", detail);
	set_text(item, "name", check->name);
	set_text(item, "assumption", check->assumption);
	set_text(item, "result", verdicts[verdict].json);
	set_text(item, "detail", detail);
	report->counts[verdict]++;
}

void report_result(struct report *report, enum verdict result, const char *why_not_all)
{
	const unsigned int *counts = report->counts;

	if (why_not_all && get_item(report->card, "checks", 0))
		say(report, "The rest is skipped: %s.\n", why_not_all);
	else if (why_not_all)
		say(report, "\nNothing was tested: %s\n", why_not_all);
	say(report, "\n%u passed, %u failed, %u skipped\n", counts[PASS], counts[FAIL],
	    counts[SKIP]);
	set_text(report->card, "result", verdicts[result].json);
	set_text(report->card, "reason", why_not_all ?: "");
	set_number(report->card, "passed", counts[PASS]);
	set_number(report->card, "failed", counts[FAIL]);
	set_number(report->card, "skipped", counts[SKIP]);
}
