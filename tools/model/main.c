// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* arbel-model: builds the cards and cables that its arguments describe, and serves them. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>

#include "control/card_control.h"
#include "control/control.h"
#include "core/chip.h"
#include "fabric/capture.h"
#include "fabric/port.h"
#include "pci/bus.h"
#include "pci/vfio.h"
#include "trace/trace.h"
#include "util/server.h"

#define EXIT_VIOLATION	1
#define EXIT_TROUBLE	2
#define CONTROL_CLIENTS	16
#define MAX_SETTINGS	64
#define DEFAULT_MIB	1024
#define MAX_MIB		(1 << 20)

static const char help[] =
	"Usage: arbel-model --card SETTINGS... [--cable CARD.PORT=CARD.PORT]... [OPTION]...\n"
	"Serves InfiniHost cards to QEMU's vfio-user-pci device.\n"
	"\n"
	"  --card socket=PATH[,chip=CHIP][,exceptions=stock|ipxe][,SWITCH=VALUE]...\n"
	"                    add a card; cards count from 0, and their ports from 1\n"
	"                    CHIP is " CHIP_NAMES "\n"
	"  --cable A.P=B.Q   join port P of card A to port Q of card B\n"
	"  --control PATH    take commands and faults on this socket\n"
	"  --pcap FILE       write every packet to FILE\n"
	"  --pcap-mib N      end the capture at N MiB (default: 1024)\n"
	"  --trace FILE      write all that crosses the cards' boundary to FILE, by field name\n"
	"  --trace-mib N     end the trace at N MiB (default: 1024)\n"
	"  --help            show this text\n"
	"\n"
	"Prints \"ready\" once it listens, and runs until SIGTERM or SIGINT. Exits with 0, with 1\n"
	"if a driver broke a hardware rule that was not declared, or with 2 on other trouble.\n";

static struct model model;
static const char *sockets[MAX_CARDS];

/* Collects the reason that another part gives for refusing an argument. */
static char reason[1024];
static FILE *why;

static void __attribute__((__noreturn__)) reject(const char *option, const char *argument)
{
	fflush(why);
	errx(EXIT_TROUBLE, "%s %s: %s", option, argument, reason);
}

static void add_card(char *settings)
{
	const struct chip *chip = chip_find("arbel");
	unsigned int index = model.cards, count = 0;
	char *commands[MAX_SETTINGS][4];

	if (index == MAX_CARDS)
		errx(EXIT_TROUBLE, "more than %d cards", MAX_CARDS);
	while (settings) {
		char *value = strsep(&settings, ","), *name = strsep(&value, "=");

		if (!value || !*value)
			errx(EXIT_TROUBLE, "--card: \"%s\" is not NAME=VALUE", name);
		if (!strcasecmp(name, "socket")) {
			sockets[index] = value;
		} else if (!strcasecmp(name, "chip")) {
			chip = chip_find(value);
			if (!chip)
				errx(EXIT_TROUBLE, "--card: chip %s is not " CHIP_NAMES, value);
		} else if (count == MAX_SETTINGS) {
			errx(EXIT_TROUBLE, "--card: more than %d switches", MAX_SETTINGS);
		} else {
			memcpy(commands[count++], (char *[]){ "set", name, value, NULL },
			       sizeof(commands[0]));
		}
	}
	if (!sockets[index])
		errx(EXIT_TROUBLE, "--card needs socket=PATH");

	model.slots[index] = bus_create(model.engine, index, chip);
	if (!model.slots[index])
		errx(EXIT_TROUBLE, "no memory for a card");
	model.cards++;
	for (unsigned int i = 0; i < count; i++) {
		if (!card_control(model.slots[index]->card, 3, commands[i], why))
			reject("--card", commands[i][1]);
		rewind(why);
	}
}

static struct port *free_port(const char *name)
{
	struct port *port = model_port(&model, name, why);

	if (!port)
		reject("--cable", name);
	if (port->cable.peer)
		errx(EXIT_TROUBLE, "--cable %s: that port has a cable already", name);
	return port;
}

static void add_cable(char *ends)
{
	const char *first = strsep(&ends, "=");
	struct port *a, *b;

	if (!ends)
		errx(EXIT_TROUBLE, "--cable %s: a cable is CARD.PORT=CARD.PORT", first);
	a = free_port(first);
	b = free_port(ends);
	if (a == b)
		errx(EXIT_TROUBLE, "--cable %s: a cable needs two ports", first);
	cable_connect(a, b);
}

struct options {
	const char *control;
	const char *pcap;
	const char *trace;
	u64 pcap_mib;
	u64 trace_mib;
};

static u64 parse_mib(const char *option, const char *text)
{
	char *end;
	u64 mib = strtoull(text, &end, 10);

	if (!isdigit((u8)*text) || *end || !mib || mib > MAX_MIB)
		errx(EXIT_TROUBLE, "%s %s: not a number from 1 to %d", option, text, MAX_MIB);
	return mib;
}

static struct options build_model(int argc, char **argv)
{
	static const struct option known[] = {
		{ "card", required_argument, NULL, 'c' },
		{ "cable", required_argument, NULL, 'l' },
		{ "control", required_argument, NULL, 's' },
		{ "pcap", required_argument, NULL, 'p' },
		{ "pcap-mib", required_argument, NULL, 'P' },
		{ "trace", required_argument, NULL, 't' },
		{ "trace-mib", required_argument, NULL, 'm' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	char *cables[MAX_CARDS * CARD_MAX_PORTS / 2];
	struct options options = { .pcap_mib = DEFAULT_MIB, .trace_mib = DEFAULT_MIB };
	unsigned int cable_count = 0;
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		if (optarg && !*optarg)
			errx(EXIT_TROUBLE, "an option has an empty value");
		switch (option) {
		case 'c':
			add_card(optarg);
			break;
		case 'l':
			if (cable_count == ARRAY_SIZE(cables))
				errx(EXIT_TROUBLE, "more than %zu cables", ARRAY_SIZE(cables));
			cables[cable_count++] = optarg;
			break;
		case 's':
			options.control = optarg;
			break;
		case 'p':
			options.pcap = optarg;
			break;
		case 'P':
			options.pcap_mib = parse_mib("--pcap-mib", optarg);
			break;
		case 't':
			options.trace = optarg;
			break;
		case 'm':
			options.trace_mib = parse_mib("--trace-mib", optarg);
			break;
		case 'h':
			fputs(help, stdout);
			exit(EXIT_SUCCESS);
		default:
			errx(EXIT_TROUBLE, "see --help");
		}
	}
	if (optind < argc)
		errx(EXIT_TROUBLE, "\"%s\" is not an option; see --help", argv[optind]);
	if (!model.cards)
		errx(EXIT_TROUBLE, "at least one --card is needed; see --help");
	for (unsigned int i = 0; i < cable_count; i++)
		add_cable(cables[i]);
	return options;
}

static void attach_capture(void *capture)
{
	struct port *port;

	for (unsigned int i = 0; i < model.cards; i++)
		for (unsigned int n = 1; (port = card_port(model.slots[i]->card, n)); n++)
			port->cable.capture = capture;
}

static void attach_trace(void *trace)
{
	for (unsigned int i = 0; i < model.cards; i++)
		if (!trace_attach(trace, model.slots[i]->card))
			errx(EXIT_TROUBLE, "no memory for the trace");
}

static struct server *servers[MAX_CARDS + 1];
static unsigned int server_count;

static void stop_servers(void)
{
	while (server_count)
		server_stop(servers[--server_count]);
}

static void listen_on(const char *path, unsigned int clients, void (*serve)(int fd, void *ctx),
		      void *ctx)
{
	servers[server_count] = server_start(path, clients, serve, ctx);
	if (!servers[server_count])
		err(EXIT_TROUBLE, "cannot listen on %s", path);
	server_count++;
}

int main(int argc, char **argv)
{
	struct capture *capture = NULL;
	struct trace *trace = NULL;
	struct options options;
	int received, status;
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigaddset(&stop, SIGINT);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	signal(SIGPIPE, SIG_IGN);

	why = fmemopen(reason, sizeof(reason), "w");
	model.engine = engine_create();
	if (!why || !model.engine)
		errx(EXIT_TROUBLE, "out of memory");
	options = build_model(argc, argv);
	fclose(why);
	errno = abs(engine_start(model.engine));
	if (errno)
		err(EXIT_TROUBLE, "cannot start the worker");

	atexit(stop_servers);
	for (unsigned int i = 0; i < model.cards; i++)
		listen_on(sockets[i], 1, vfio_serve, model.slots[i]);
	if (options.control)
		listen_on(options.control, CONTROL_CLIENTS, control_serve, &model);
	/* Last, so that a second model with the same arguments spares the first one's files. */
	if (options.pcap) {
		capture = capture_open(options.pcap, options.pcap_mib << 20);
		if (!capture)
			err(EXIT_TROUBLE, "cannot write %s", options.pcap);
		engine_call(model.engine, attach_capture, capture);
	}
	if (options.trace) {
		trace = trace_open(options.trace, options.trace_mib << 20);
		if (!trace)
			err(EXIT_TROUBLE, "cannot write %s", options.trace);
		engine_call(model.engine, attach_trace, trace);
	}
	puts("ready");
	fflush(stdout);
	sigwait(&stop, &received);

	stop_servers();
	engine_stop(model.engine);
	status = model_violations(&model) ? EXIT_VIOLATION : EXIT_SUCCESS;
	while (model.cards)
		bus_destroy(model.slots[--model.cards]);
	engine_destroy(model.engine);
	if (capture && capture_is_cut(capture))
		warnx("the capture was cut at %llu MiB; --pcap-mib sets that", options.pcap_mib);
	if (trace && trace_is_cut(trace))
		warnx("the trace was cut at %llu MiB; --trace-mib sets that", options.trace_mib);
	errno = capture ? capture_close(capture) : 0;
	if (errno)
		err(EXIT_TROUBLE, "%s is cut short", options.pcap);
	errno = trace ? trace_close(trace) : 0;
	if (errno)
		err(EXIT_TROUBLE, "%s is cut short", options.trace);
	return status;
}
