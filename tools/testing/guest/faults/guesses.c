// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A process guesses a region's key, and uses it while the registration is still under way. That
 * then fails at its reply, and the core warns if the driver will not give the region up.
 */
#include "card.h"
#include "raw.h"

#define RIGHTS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND)
#define RING_RACES 200

static struct raw raw;
static uint8_t *memory;
static atomic_bool registered;

/* Indexes rise by one, for several hundred, before they start again. */
static uint32_t next_key(void)
{
	struct raw_mr mr;

	do {
		assert_ok(raw_register(&raw, memory, PAGE, PAGE, 0, &mr));
		assert_ok(raw_deregister(&raw, mr));
	} while (mr.key / KEY_STEP % 1024 > 400);
	return mr.key + KEY_STEP;
}

static void *register_in_vain(void *unused)
{
	assert_int_equal(raw_register_unanswered(&raw, memory, PAGE, RIGHTS), EFAULT);
	registered = true;
	return NULL;
}

static pthread_t start_registering(void)
{
	pthread_t thread;

	registered = false;
	assert_ok(pthread_create(&thread, NULL, register_in_vain, NULL));
	return thread;
}

SCENARIO(guessed_key_is_no_ring_yet, 0)
{
	raw = raw_open();
	memory = new_memory(PAGE);
	for (int i = 0; i < RING_RACES; i++) {
		struct order order = raw_order(&raw, RAW_CQ);
		pthread_t thread;

		order.key = next_key();
		thread = start_registering();
		while (!registered)
			assert_int_equal(raw_create(&raw, order, &(uint32_t){ 0 }), EINVAL);
		assert_ok(pthread_join(thread, NULL));
	}
	raw_close(&raw);
}

/* False if the host was so slow that the region had gone already. */
static bool bind_too_early(struct ibv_mw *mw)
{
	struct end *binder = in_loopback(SHAPE(), SHAPE()).tx;
	struct ibv_mr guess = { .pd = mw->pd, .context = mw->context, .lkey = next_key() };
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { &guess, 0, 64, IBV_ACCESS_REMOTE_WRITE },
	};
	uint64_t regions = card_stat(0, "regions");
	pthread_t thread;
	bool bound;

	model("fault 0 command SW2HW_MPT 1 slow 500");
	thread = start_registering();
	await(registered || card_stat(0, "regions") > regions);
	assert_ok(ibv_bind_mw(binder->qp, mw, &bind));
	bound = next_completion(binder->cq).status == IBV_WC_SUCCESS;
	assert_ok(pthread_join(thread, NULL));
	assert_int_equal(card_stat(0, "regions"), regions);
	return bound;
}

SCENARIO(window_on_a_guessed_key_is_revoked, 0)
{
	struct ibv_mw *mw = own(KIND_MW, ibv_alloc_mw(near_port()->pd, IBV_MW_TYPE_1));

	raw = (struct raw){ .fd = mw->context->cmd_fd, .pd.handle = mw->pd->handle };
	memory = new_memory(PAGE);
	await(bind_too_early(mw));
	assert_int_equal(card_stat(0, "windows"), 0);
}
