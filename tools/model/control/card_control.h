/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The control commands that name a card. */
#ifndef MODEL_CONTROL_CARD_CONTROL_H
#define MODEL_CONTROL_CARD_CONTROL_H

#include <stdio.h>

#include "util/base.h"

struct card;

/*
 * The control commands that name a card: exceptions, expect, set, get, stats, cq, cqs, eq, fault.
 * @argv is the line's words without the card's number, such as { "set", "windows", "0" }. Writes
 * " key=value" pairs to @reply and returns true, or writes the reason and returns false.
 * A --card option NAME=VALUE is { "set", NAME, VALUE }, which also takes "exceptions".
 */
bool card_control(struct card *card, int argc, char *const *argv, FILE *reply);

#endif
