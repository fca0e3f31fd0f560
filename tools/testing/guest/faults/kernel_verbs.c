// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A kernel consumer's verbs, for the sweeps. ib_verbs_test calls them in this process's context. */
#include <fcntl.h>

#include "card.h"
#include "verbs.h"

#define FILE_NAME "/sys/kernel/debug/ib_verbs_test"

static int file;

static int ask(const char *step)
{
	return write(file, step, strlen(step)) < 0 ? errno : 0;
}

static int query_port(void) { return ask(__func__); }
static int alloc_pd(void) { return ask(__func__); }
static int dealloc_pd(void) { return ask(__func__); }
static int create_ah(void) { return ask(__func__); }
static int destroy_ah(void) { return ask(__func__); }
static int create_cq(void) { return ask(__func__); }
static int destroy_cq(void) { return ask(__func__); }
static int resize_cq(void) { return ask(__func__); }
static int create_srq(void) { return ask(__func__); }
static int destroy_srq(void) { return ask(__func__); }
static int arm_and_query_srq(void) { return ask(__func__); }
static int create_rc_qp(void) { return ask(__func__); }
static int destroy_rc_qp(void) { return ask(__func__); }
static int create_ud_qp(void) { return ask(__func__); }
static int destroy_ud_qp(void) { return ask(__func__); }
static int start_and_query_qp(void) { return ask(__func__); }
static int attach(void) { return ask(__func__); }
static int detach(void) { return ask(__func__); }
static int alloc_mr(void) { return ask(__func__); }
static int dereg_mr(void) { return ask(__func__); }

static const struct verb verbs[] = {
	VERB(query_port),
	VERB(alloc_pd, dealloc_pd),
	VERB(create_ah, destroy_ah),
	VERB(create_cq, destroy_cq),
	VERB(resize_cq, .frees = true),
	VERB(create_srq, destroy_srq),
	VERB(arm_and_query_srq),
	VERB(create_rc_qp, destroy_rc_qp),
	VERB(create_ud_qp, destroy_ud_qp),
	VERB(start_and_query_qp),
	VERB(attach, detach, .shrugs = true),
	/* Last, since it needs fast_reg=1. */
	VERB(alloc_mr, dereg_mr, .frees = true, .flushes = true),
};

struct verb_list kernel_verbs(void)
{
	bool fast_reg = *read_text("/sys/module/ib_arbel/parameters/fast_reg") == 'Y';

	if (access(FILE_NAME, F_OK))
		shell("insmod $ARBEL_LAB_MODULES/ib_verbs_test.ko card=%s", pci_name(0));
	file = open(FILE_NAME, O_WRONLY);
	assert_true(file >= 0);
	return (struct verb_list){ verbs, ARRAY_SIZE(verbs) - !fast_reg };
}
