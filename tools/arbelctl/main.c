// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* arbelctl's command line. */
#include <errno.h>
#include <getopt.h>

#include "arbelctl.h"

#define MIN_INTERVAL	0.01
#define MAX_INTERVAL	3600.0

static const char usage[] =
	"Usage: arbelctl [COMMAND] [OPTION]... [CARD]\n"
	"Inspects, switches and tests Mellanox InfiniHost cards.\n"
	"\n"
	"  status     each card, what holds it, and any trouble with its remedy (the default)\n"
	"    -c, --check             exit with status 3 if there is trouble\n"
	"    -j, --json              as JSON\n"
	"  bind       give a card to ib_arbel, or start one that is down\n"
	"  unbind     give a card back to ib_mthca, if this kernel has it\n"
	"    -a, --all               every card\n"
	"    -f, --force             even if it is in use\n"
	"  top        live completion queues; q quits\n"
	"    -1, --once              print one sample and exit\n"
	"    -i, --interval SECONDS  the length of a sample (1)\n"
	"    -j, --json              a line of JSON for each sample\n"
	"  selftest   test a card in loopback, and write a report\n"
	"    -a, --all               every card\n"
	"    -j, --json              print the results as JSON\n"
	"    -o, --report FILE       where (arbel-selftest-TIME.txt)\n"
	"\n"
	"  -h, --help                show this text\n"
	"  -V, --version             show the version\n"
	"\n"
	"CARD is a PCI address, such as 03:00.0 or 0000:03:00.0, a device name, such as mthca0,\n"
	"or an IPoIB interface, such as ib0. It may be left out if there is only one card;\n"
	"status and top then show all.\n";

static const struct option options[] = {
	{ "all", no_argument, NULL, 'a' },
	{ "check", no_argument, NULL, 'c' },
	{ "force", no_argument, NULL, 'f' },
	{ "help", no_argument, NULL, 'h' },
	{ "interval", required_argument, NULL, 'i' },
	{ "json", no_argument, NULL, 'j' },
	{ "once", no_argument, NULL, '1' },
	{ "report", required_argument, NULL, 'o' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

static const struct command {
	const char *name;
	const char *options;
	bool one_card;
	int (*run)(const struct request *request);
} commands[] = {
	{ "status", "cj", false, run_status },
	{ "bind", "af", true, run_bind },
	{ "unbind", "af", true, run_unbind },
	{ "top", "1ij", false, run_top },
	{ "selftest", "ajo", true, run_selftest },
};

static int finish(int status)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcasecmp(commands[i].name, name))
			return &commands[i];
	if (!strcasecmp(name, "help"))
		exit(finish(fputs(usage, stdout) < 0));
	errx(EXIT_USAGE, "'%s' is not a command; see: arbelctl --help", name);
}

static double parse_interval(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= MIN_INTERVAL && seconds <= MAX_INTERVAL))
		errx(EXIT_USAGE, "--interval takes seconds from %g to %g, not '%s'", MIN_INTERVAL,
		     MAX_INTERVAL, text);
	return seconds;
}

static const struct command *parse(int argc, char **argv, struct request *request)
{
	const struct command *command;
	bool given[128] = {};
	int letter;

	while ((letter = getopt_long(argc, argv, "1acfhi:jo:V", options, NULL)) != -1) {
		given[letter] = true;
		if (letter == 'i')
			request->interval = parse_interval(optarg);
		else if (letter == 'o')
			request->report = optarg;
		else if (letter == 'h')
			exit(finish(fputs(usage, stdout) < 0));
		else if (letter == 'V')
			exit(finish(puts("arbelctl " VERSION) < 0));
		else if (letter == '?')
			errx(EXIT_USAGE, "see: arbelctl --help");
	}
	request->all = given['a'];
	request->check = given['c'];
	request->force = given['f'];
	request->json = given['j'];
	request->once = given['1'];

	command = find_command(optind < argc ? argv[optind++] : "status");
	for (const struct option *option = options; option->name; option++)
		if (given[option->val] && !strchr(command->options, option->val))
			errx(EXIT_USAGE, "%s has no option --%s", command->name, option->name);
	if (argc - optind > !request->all)
		errx(EXIT_USAGE, "'%s' is one argument too many; see: arbelctl --help",
		     argv[argc - 1]);
	return command;
}

/* A card that ib_arbel cannot or may not take does not make the choice any harder. */
static struct card *only_card(const struct request *request)
{
	struct card *only = NULL;

	for (struct card *card = request->cards; card < request->cards + request->count; card++) {
		if (card->chip->mode == RECOVERY || card_is_declined(card))
			continue;
		if (only)
			errx(EXIT_USAGE, "there are several cards; name one, such as %s or %s",
			     only->address, card->address);
		only = card;
	}
	return only ?: request->cards;
}

int main(int argc, char **argv)
{
	struct request request = { .interval = 1 };
	const struct command *command = parse(argc, argv, &request);
	struct card *cards;
	int status;

	request.count = find_cards(&cards);
	request.cards = cards;
	if (optind < argc) {
		request.cards = pick_card(cards, request.count, argv[optind]);
		request.count = 1;
	} else if (!request.count) {
		if (!(request.all && command->run != run_selftest) &&
		    !(request.json && command->run == run_status))
			errx(EXIT_FAILURE, "this machine has no InfiniHost card");
	} else if (command->one_card && !request.all) {
		request.cards = only_card(&request);
		request.count = 1;
	}
	status = command->run(&request);
	free(cards);
	return finish(status);
}
