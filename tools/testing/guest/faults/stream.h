/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Traffic that checks itself, for other things to go wrong beside. */
#ifndef FAULTS_STREAM_H
#define FAULTS_STREAM_H

#include "scenario.h"

/* RC messages whose receiver sleeps on completion events. */
struct stream {
	struct pair pair;
	uint64_t sent;
	bool resize;	/* both CQs, while each round is in flight */
};

struct stream open_stream(struct port *from, struct port *to, int vector);
/*
 * Sends a few messages, and checks that each completes once and in order at both ends, with its
 * own bytes. Returns the number of completions.
 */
int run_round(struct stream *stream);

/* Creates queues, uses them, and destroys them with entries unpolled. */
void churn_once(void);
void discard(struct end *end);

/* Parts for workers. The first counts completions as its progress, and the second rounds. */
enum stream_flags { ACROSS_CABLE = 0, WITHIN_FAR_PORT = 1, RESIZING = 2, SLOWLY = 4 };
void keep_streaming(void);
void keep_churning(void);
void keep_broadcasting(void);

/* Waits for broadcasts to reach the IPoIB interface across the cable. */
void await_broadcasts(void);

#endif
