// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads control commands, runs those about ports and cables, and passes the rest to their card. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "control/card_control.h"
#include "control/control.h"
#include "core/chip.h"
#include "core/rules.h"
#include "fabric/port.h"
#include "pci/bus.h"
#include "util/server.h"

#define MAX_LINE	1024
#define MAX_WORDS	32

static const char overview[] =
	"commands are violations, port|link|loss CARD.PORT ..., and stats|set|fault|... CARD ...";

struct call {
	struct model *model;
	int argc;
	char *argv[MAX_WORDS + 1];
	FILE *reply;
	bool ok;
};

/* The rest of @text after a decimal number, or NULL. */
static const char *scan_number(const char *text, u64 *value)
{
	char *end;

	if (!text || !isdigit((u8)*text))
		return NULL;
	errno = 0;
	*value = strtoull(text, &end, 10);
	return errno ? NULL : end;
}

static bool parse_number(const char *text, u64 *value)
{
	const char *rest = scan_number(text, value);

	return rest && !*rest;
}

static struct card *model_card(const struct model *model, u64 index, FILE *why)
{
	if (index < model->cards)
		return model->slots[index]->card;
	fprintf(why, "no card %llu: they are 0 to %u", index, model->cards - 1);
	return NULL;
}

struct port *model_port(const struct model *model, const char *name, FILE *why)
{
	u64 index, number;
	const char *rest = scan_number(name, &index);
	struct card *card;
	struct port *port;

	if (!rest || *rest != '.' || !parse_number(rest + 1, &number)) {
		fputs("a port is CARD.PORT, such as 0.1", why);
		return NULL;
	}
	card = model_card(model, index, why);
	if (!card)
		return NULL;
	port = number <= CARD_MAX_PORTS ? card_port(card, number) : NULL;
	if (!port)
		fprintf(why, "card %llu has no port %llu", index, number);
	return port;
}

u64 model_violations(const struct model *model)
{
	u64 total = 0;

	for (unsigned int i = 0; i < model->cards; i++)
		total += card_violations(model->slots[i]->card);
	return total;
}

static bool refuse(const struct call *call, const char *why)
{
	fputs(why, call->reply);
	return false;
}

static bool run_violations(const struct call *call)
{
	if (call->argc != 1)
		return refuse(call, "usage: violations");
	fprintf(call->reply, " count=%llu", model_violations(call->model));
	for (unsigned int i = 0; i < call->model->cards; i++)
		card_list_violations(call->model->slots[i]->card, call->reply);
	return true;
}

static bool run_port(const struct call *call, struct port *port)
{
	static const char *const states[] = {
		[PORT_DOWN] = "down", [PORT_INIT] = "init",
		[PORT_ARMED] = "armed", [PORT_ACTIVE] = "active",
	};

	if (call->argc != 2)
		return refuse(call, "usage: port CARD.PORT");
	fprintf(call->reply, " state=%s lid=%u sent=%llu received=%llu lost=%llu",
		states[port->state], port->lid, port->counters[COUNTER_XMIT_PACKETS],
		port->counters[COUNTER_RCV_PACKETS], port->cable.lost);
	fprintf(call->reply, " words=%llu words_ever=%llu", port->counters[COUNTER_XMIT_WORDS],
		port->words_ever_sent);
	return true;
}

static bool run_link(const struct call *call, struct port *port)
{
	if (call->argc != 3 || (strcmp(call->argv[2], "up") && strcmp(call->argv[2], "down")))
		return refuse(call, "usage: link CARD.PORT up|down");
	if (!port->cable.peer)
		return refuse(call, "that port has no cable");
	cable_pull(port, !strcmp(call->argv[2], "down"));
	return true;
}

static bool parse_loss(char *const *word, struct loss *loss)
{
	static const struct {
		const char *name;
		u64 most;	/* 0 if it takes no amount */
	} modes[] = {
		[LOSS_OFF] = { "off", 0 },
		[LOSS_ALL] = { "all", 0 },
		[LOSS_NEXT] = { "next", UINT64_MAX },
		[LOSS_EVERY] = { "every", UINT64_MAX },
		[LOSS_PERCENT] = { "percent", 100 },
	};

	if (!*word)
		return false;
	while (strcmp(*word, modes[loss->mode].name))
		if (++loss->mode == ARRAY_SIZE(modes))
			return false;
	word++;
	if (modes[loss->mode].most && (!parse_number(*word++, &loss->amount) || !loss->amount ||
				       loss->amount > modes[loss->mode].most))
		return false;
	if (!*word)
		return true;
	return !strcmp(*word, "after") && parse_number(word[1], &loss->spare) && !word[2];
}

static bool run_loss(const struct call *call, struct port *port)
{
	struct loss loss = { .random = { 0x330e, 0xabcd, 0x1234 } };

	if (!parse_loss(call->argv + 2, &loss))
		return refuse(call,
			      "usage: loss CARD.PORT off|all|next N|every N|percent N [after N]");
	port->cable.loss = loss;
	return true;
}

static bool run_on_card(struct call *call)
{
	struct card *card;
	u64 index;

	if (!parse_number(call->argv[1], &index))
		return refuse(call, overview);
	card = model_card(call->model, index, call->reply);
	if (!card)
		return false;
	call->argv[1] = call->argv[0];
	return card_control(card, call->argc - 1, call->argv + 1, call->reply);
}

static bool run(struct call *call)
{
	static const struct {
		const char *name;
		bool (*run)(const struct call *call, struct port *port);
	} on_port[] = { { "port", run_port }, { "link", run_link }, { "loss", run_loss } };

	if (!strcmp(call->argv[0], "violations"))
		return run_violations(call);
	for (size_t i = 0; i < ARRAY_SIZE(on_port); i++) {
		if (!strcmp(call->argv[0], on_port[i].name)) {
			struct port *port = model_port(call->model, call->argv[1], call->reply);

			return port && on_port[i].run(call, port);
		}
	}
	return run_on_card(call);
}

static void run_on_worker(void *arg)
{
	struct call *call = arg;

	call->ok = run(call);
}

/* @len may be past MAX_LINE, where @line was cut. */
static void execute(struct call *call, char *line, size_t len)
{
	char *word;

	if (len > MAX_LINE) {
		fprintf(call->reply, "the line is longer than %d bytes", MAX_LINE);
		return;
	}
	line[len] = '\0';
	while ((word = strtok_r(line, " ", &line))) {
		if (call->argc == MAX_WORDS) {
			fprintf(call->reply, "the line has more than %d words", MAX_WORDS);
			return;
		}
		call->argv[call->argc++] = word;
	}
	if (call->argc)
		engine_call(call->model->engine, run_on_worker, call);
	else
		fputs("the line is empty", call->reply);
}

static bool answer(struct model *model, int fd, char *line, size_t len)
{
	struct call call = { .model = model };
	const char *status;
	char *text;
	size_t size;
	bool sent;

	call.reply = open_memstream(&text, &size);
	if (!call.reply)
		return false;
	execute(&call, line, len);
	fputc('\n', call.reply);
	if (fclose(call.reply))
		return false;
	status = call.ok ? "ok" : "error ";
	sent = server_send(fd, status, strlen(status)) && server_send(fd, text, size);
	free(text);
	return sent;
}

/* Commands ignore case. A reply may quote them, so it gets no control character to quote. */
static char fold(u8 c)
{
	if (isspace(c))
		return ' ';
	return isprint(c) ? tolower(c) : '?';
}

void control_serve(int fd, void *ctx)
{
	char input[MAX_LINE], line[MAX_LINE + 1];
	size_t len = 0;
	ssize_t got;

	while ((got = read(fd, input, sizeof(input))) > 0) {
		for (ssize_t i = 0; i < got; i++) {
			if (input[i] == '\n') {
				if (!answer(ctx, fd, line, len))
					return;
				len = 0;
			} else if (len <= MAX_LINE) {
				line[len++] = fold(input[i]);
			}
		}
	}
	if (len)
		answer(ctx, fd, line, len);
}
