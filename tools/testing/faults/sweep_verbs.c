// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fails the Nth allocation or command of each verb, and of each verb that undoes one. */
#include "card.h"
#include "inject.h"

#define BIG (256 * PAGE)

static const union ibv_gid group = { .raw = { 0xff, 0x12, 0xab, 0xcd } };

static struct port port;
static struct ibv_device *device;
static struct ibv_mr *mr;
static struct ibv_mw *mw;
static struct ibv_cq *cq;
static struct ibv_srq *srq;
static struct end end = { .port = &port, .shape = { .type = IBV_QPT_UD } };
static uint8_t *memory;

static int made(const void *object)
{
	return object ? 0 : errno ?: -1;
}

static int open_device(void)
{
	port.ctx = ibv_open_device(device);
	return made(port.ctx);
}

static int close_device(void)
{
	return ibv_close_device(port.ctx);
}

static int query_port(void)
{
	return ibv_query_port(port.ctx, 1, &(struct ibv_port_attr){});
}

static int alloc_pd(void)
{
	port.pd = ibv_alloc_pd(port.ctx);
	return made(port.pd);
}

static int dealloc_pd(void)
{
	return ibv_dealloc_pd(port.pd);
}

static int reg_mr(void)
{
	mr = ibv_reg_mr(port.pd, memory, BIG, ALL_RIGHTS);
	return made(mr);
}

static int dereg_mr(void)
{
	return ibv_dereg_mr(mr);
}

/* Never onto the pages that it has, which DMA debugging would take for a fault. */
static int rereg_mr(void)
{
	static int turn;

	return ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
			    memory + BIG + ++turn % 256 * PAGE, PAGE, 0) ? errno : 0;
}

static int alloc_mw(void)
{
	mw = ibv_alloc_mw(port.pd, IBV_MW_TYPE_1);
	return made(mw);
}

static int dealloc_mw(void)
{
	return ibv_dealloc_mw(mw);
}

static int create_cq(void)
{
	cq = ibv_create_cq(port.ctx, 8, NULL, NULL, 0);
	return made(cq);
}

static int destroy_cq(void)
{
	return ibv_destroy_cq(cq);
}

static int resize_cq(void)
{
	return ibv_resize_cq(cq, cq->cqe < 100 ? 300 : 8);
}

static int create_srq(void)
{
	srq = ibv_create_srq(port.pd, &(struct ibv_srq_init_attr){ .attr = { 8, 1 } });
	return made(srq);
}

static int destroy_srq(void)
{
	return ibv_destroy_srq(srq);
}

static int arm_and_query_srq(void)
{
	struct ibv_srq_attr attr = { .srq_limit = 2 };

	return ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT) ?: ibv_query_srq(srq, &attr);
}

static int create_qp(void)
{
	end.qp = ibv_create_qp(port.pd, &(struct ibv_qp_init_attr){
		.send_cq = cq, .recv_cq = cq, .cap = { 4, 4, 1, 1 }, .qp_type = IBV_QPT_UD,
	});
	return made(end.qp);
}

static int destroy_qp(void)
{
	return ibv_destroy_qp(end.qp);
}

static int start_and_query_qp(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RESET };
	int err = ibv_modify_qp(end.qp, &attr, IBV_QP_STATE);

	for (enum ibv_qp_state state = IBV_QPS_INIT; !err && state <= IBV_QPS_RTS; state++)
		err = ibv_modify_qp(end.qp, &attr, describe_step(&end, state, &attr));
	return err ?: ibv_query_qp(end.qp, &attr, IBV_QP_STATE, &(struct ibv_qp_init_attr){});
}

static int attach(void)
{
	return ibv_attach_mcast(end.qp, &group, 0xc001);
}

static int detach(void)
{
	return ibv_detach_mcast(end.qp, &group, 0xc001);
}

#define VERB(run, ...) { #run, run, __VA_ARGS__ }

/* Each may use what those before it have made. */
static const struct verb {
	const char *name;
	int (*run)(void);
	int (*undo)(void);
	bool frees;	/* takes memory from the card, so a failed command may cost a reset */
} verbs[] = {
	VERB(open_device, close_device),
	VERB(query_port),
	VERB(alloc_pd, dealloc_pd),
	VERB(reg_mr, dereg_mr),
	VERB(rereg_mr, .frees = true),
	VERB(alloc_mw, dealloc_mw),
	VERB(create_cq, destroy_cq),
	VERB(resize_cq, .frees = true),
	VERB(create_srq, destroy_srq),
	VERB(arm_and_query_srq),
	VERB(create_qp, destroy_qp),
	VERB(start_and_query_qp),
	VERB(attach, detach),
};

static void must(int (*run)(void), const struct verb *verb)
{
	int err = run ? run() : 0;

	if (err)
		die("%s, or its undoing, failed with no fault: %s", verb->name, strerror(err));
}

static void set_up(size_t count)
{
	device = near_port()->ctx->device;
	port.num = 1;
	memory = new_memory(2 * BIG);
	memset(memory, 1, 2 * BIG);
	for (size_t i = 0; i < count; i++)
		must(verbs[i].run, &verbs[i]);
}

static void tear_down(size_t count)
{
	while (count--)
		must(verbs[count].undo, &verbs[count]);
}

/* The provider keeps its pages of records, so each verb starts from a new context. */
static void sweep_allocations_of(const struct verb *verb, int stride)
{
	size_t before = verb - verbs;
	int nth = 1;

	set_up(before);
	for (bool happened = true; happened; nth += stride) {
		int err;

		allocations.arm(0, nth);
		errno = 0;
		err = verb->run();
		happened = allocations.disarm(0);
		if (err < 0 || (err && !happened))
			die("%s at %d: error %d", verb->name, nth, err);
		if (!err)
			must(verb->undo, verb);
	}
	printf("%s: up to %d\n", verb->name, nth - stride);
	must(verb->run, verb);
	tear_down(before + 1);
}

static void sweep_allocations(int stride)
{
	struct ledger before = take_ledger();

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		sweep_allocations_of(&verbs[i], stride);
	await_ledger(&before);
}

SCENARIO(allocation_fails_in_each_verb_at_some_points, BY_NAME)
{
	sweep_allocations(5);
}

SCENARIO(allocation_fails_in_each_verb_at_every_point, BY_NAME)
{
	sweep_allocations(1);
}

SCENARIO(allocation_is_not_needed_to_destroy, BY_NAME)
{
	/* Once with memory, so that this program's own pages are in place. */
	set_up(ARRAY_SIZE(verbs));
	tear_down(ARRAY_SIZE(verbs));

	set_up(ARRAY_SIZE(verbs));
	starve(true);
	tear_down(ARRAY_SIZE(verbs));
	starve(false);
}

enum outcome { NO_FAULT, UNWOUND, CARD_STOPPED };

static struct trial {
	const struct verb *verb;
	bool undoing;
	int nth;
} trial;

/* Gives its outcome as its progress. */
static void fail_command(void)
{
	const struct verb *verb = trial.verb;
	size_t count = verb - verbs + trial.undoing;
	int err;

	set_up(count);
	commands.arm(0, trial.nth);
	err = trial.undoing ? verb->undo() : verb->run();
	self->progress = commands.disarm(0) ? UNWOUND : NO_FAULT;
	assert_true(err >= 0);
	assert_true(!err || self->progress);

	if (ibv_query_port(near_port()->ctx, 1, &(struct ibv_port_attr){})) {
		assert_true(self->progress && (trial.undoing || verb->frees));
		self->progress = CARD_STOPPED;
		_exit(0);
	}
	/* The card was not stopped, so it must not have kept what the caller believes is free. */
	if (self->progress && !err)
		die("%s hid the failure of command %d", verb->name, trial.nth);
	if (err)
		must(trial.undoing ? verb->undo : verb->run, verb);
	tear_down(trial.undoing ? count - 1 : count + 1);
}

static enum outcome try_command(const struct verb *verb, bool undoing, int nth)
{
	unsigned long life = card_life(0);
	enum outcome outcome;

	trial = (struct trial){ verb, undoing, nth };
	outcome = in_child(fail_command, 0);
	if (outcome == CARD_STOPPED)
		await_new_life(life);
	return outcome;
}

SCENARIO(command_fails_in_two_verbs, 0)
{
	const struct verb *verb = verbs;

	while (verb->run != create_cq)
		verb++;
	assert_int_equal(try_command(verb, false, 3), UNWOUND);
	assert_int_equal(try_command(verb, true, 1), CARD_STOPPED);
	activate_ports();
}

SCENARIO(command_fails_in_each_verb_at_every_point, LONG)
{
	int outcomes[3] = {};

	for (const struct verb *verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++) {
		for (int undoing = 0; undoing <= !!verb->undo; undoing++) {
			enum outcome outcome = UNWOUND;

			for (int nth = 1; outcome != NO_FAULT; nth++) {
				outcome = try_command(verb, undoing, nth);
				outcomes[outcome]++;
			}
		}
	}
	printf("%d unwound, %d stopped the card\n", outcomes[UNWOUND], outcomes[CARD_STOPPED]);
	activate_ports();
}
