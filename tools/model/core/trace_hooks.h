/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Where a card tells a trace what crosses its boundary. */
#ifndef MODEL_CORE_TRACE_HOOKS_H
#define MODEL_CORE_TRACE_HOOKS_H

#include "util/base.h"

struct card;
struct cmd;
struct qp;
struct wqe_link;

/*
 * The worker calls these. They change nothing in the card, break no rule and count no DMA.
 * Bytes are in bus order.
 */
struct trace_hooks {
	void (*config_write)(struct card *card, size_t offset, const u8 *data, size_t len);
	/* These two get only aligned accesses of 4 or 8 bytes. */
	void (*bar_write)(struct card *card, unsigned int bar, u32 offset, const u8 *data,
			  size_t len);
	void (*register_read)(struct card *card, u32 offset, const u8 *data, size_t len);
	void (*ddr_access)(struct card *card, u32 offset, const u8 *data, size_t len, bool write);

	/* @words are the command register's, in host order. */
	void (*command)(struct card *card, const struct cmd *cmd, const u32 *words);
	void (*reply)(struct card *card, const struct cmd *cmd, const u8 *box, size_t len);
	void (*result)(struct card *card, const struct cmd *cmd, u8 status);

	/* The card has read these from host memory. */
	void (*record)(struct card *card, u32 uar, u32 index, u64 record);
	void (*send_link)(struct card *card, const struct qp *qp, const u8 *segment);
	void (*send_wqe)(struct card *card, const struct qp *qp, const struct wqe_link *link,
			 const u8 *wqe);
	void (*vector)(struct card *card, const struct qp *qp, const u8 *vector);
	void (*recv_wqe)(struct card *card, const struct qp *qp, const u8 *wqe, size_t len);
	void (*mtt)(struct card *card, u32 key, u64 page, const u8 *entry);
	void (*mpt_loaded)(struct card *card, u32 index, const u8 *entry);

	/* The card has written or sent these. */
	void (*mpt_stored)(struct card *card, u32 index, const u8 *entry);
	void (*cqe)(struct card *card, u32 cqn, const u8 *entry);
	void (*eqe)(struct card *card, u32 eqn, const u8 *entry);
	void (*message)(struct card *card, unsigned int vector);
	void (*intx)(struct card *card, bool level);

	/* A note from the control socket. */
	void (*mark)(struct card *card, const char *word);
};

/* Without a trace this is one test of a pointer, and the other arguments are not evaluated. */
#define TRACE(from, hook, ...) ({				\
	struct card *traced = (from);				\
								\
	if (__builtin_expect(!!traced->trace, 0))		\
		(*traced->trace).hook(traced, __VA_ARGS__);	\
})

#endif
