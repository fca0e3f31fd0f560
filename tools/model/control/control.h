/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The control socket: one command a line, and one line in reply. */
#ifndef MODEL_CONTROL_CONTROL_H
#define MODEL_CONTROL_CONTROL_H

#include <stdio.h>

#include "util/base.h"

#define MAX_CARDS	16

struct bus;
struct engine;

struct model {
	struct engine *engine;
	struct bus *slots[MAX_CARDS];
	unsigned int cards;
};

/* The port that @name gives as CARD.PORT. Otherwise NULL, with the reason written to @why. */
struct port *model_port(const struct model *model, const char *name, FILE *why);
/* Violations on all cards that were neither declared nor excepted. */
u64 model_violations(const struct model *model);

/* Serves one client of the struct model at @ctx until it hangs up. */
void control_serve(int fd, void *ctx);

#endif
