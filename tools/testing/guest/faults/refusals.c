// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Firmware that will not give something back costs a warning and a leak, and nobody a reset. */
#include "card.h"
#include "stream.h"

static const union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 7 } };

/* Creates one of everything, and leaves it to the end of the process to destroy them. */
static void use_everything(void)
{
	struct end *member = new_end(near_port(), SHAPE(.type = IBV_QPT_UD));

	assert_carries_data(in_loopback(SHAPE(), SHAPE(.srq = new_srq(near_port(), 4, 1))));
	own(KIND_MW, ibv_alloc_mw(near_port()->pd, IBV_MW_TYPE_1));
	assert_ok(ibv_attach_mcast(member->qp, &group, 0xc001));
	if (self->argument)
		model("fault 0 command %s", (const char *)self->argument);
	assert_ok(ibv_detach_mcast(member->qp, &group, 0xc001));
	_exit(0);
}

/* The next users get numbers and memory of their own, whatever has leaked. */
static void refuse(const char *fault)
{
	uint64_t faulted = card_stat(0, "commands_faulted");

	printf("%s\n", fault);
	in_child(use_everything, (uintptr_t)fault);
	model("fault 0 clear");
	assert_true(card_stat(0, "commands_faulted") > faulted);
	in_child(use_everything, 0);
}

SCENARIO(refused_teardown_costs_a_leak_and_no_reset, 0)
{
	static const char *const faults[] = {
		"2RST_QP 2 fail", "HW2SW_CQ 1 fail", "HW2SW_SRQ 1 fail", "HW2SW_MPT 1 fail",
		"HW2SW_MPT 2 fail", "WRITE_MGM 1 fail", "2RST_QP every misreport",
	};
	struct worker *neighbour = hire(keep_streaming, ACROSS_CABLE | SLOWLY);
	int warnings = count_log_lines("leaking what it holds");
	uint64_t resets = card_stat(0, "resets");

	await_progress(neighbour, 0);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		refuse(faults[i]);
	if (!in_tavor_mode())
		refuse("UNMAP_ICM 1 fail");
	await_progress(neighbour, 1);
	dismiss(neighbour);
	assert_int_equal(card_stat(0, "resets"), resets);
	assert_true(count_log_lines("leaking what it holds") > warnings);

	/* The leaks end with the card's life, which the ledger checks. */
	restart_card();
}

static void go_on_beside_a_leaked_qp(void)
{
	struct pair first = in_loopback(SHAPE(), SHAPE());
	struct ibv_cq *cq = first.rx->cq;

	assert_carries_data(first);
	model("fault 0 command 2RST_QP 1 fail");
	destroy(first.rx->qp);
	assert_carries_data(in_loopback(SHAPE(), SHAPE(.cq = cq)));
	assert_stays_empty(cq);
	_exit(0);
}

/* The card flushes what the QP's record counts, so that must be neither cleared nor reused. */
SCENARIO(records_of_a_leaked_qp_stay_as_they_are, 0)
{
	in_child(go_on_beside_a_leaked_qp, 0);
	restart_card();
}

/* The model objects if an EQ is taken back while events are still routed to it. */
SCENARIO(refusal_to_unmap_an_eq_stops_the_closing_card, LONG)
{
	for (int nth = 1; nth <= 2; nth++) {
		uint64_t faulted = card_stat(0, "commands_faulted");

		model("fault 0 command MAP_EQ %d fail", nth);
		restart_card();
		assert_int_equal(card_stat(0, "commands_faulted"), faulted + 1);
	}
}

static void write_through_a_leaked_key(void)
{
	struct pair pair = in_loopback(SHAPE(), SHAPE());
	long pins = pinned_pages();

	model("fault 0 command HW2SW_MPT 1 fail");
	destroy(pair.rx->mr);
	assert_int_equal(pinned_pages(), pins);
	/* Behind an IOMMU, the model would object to a page that had been unmapped. */
	post(pair.tx, IBV_WR_RDMA_WRITE, 1, 64);
	expect(pair.tx->cq, 1, IBV_WC_SUCCESS);
	_exit(0);
}

SCENARIO(pages_of_a_leaked_mr_stay_pinned, LONG)
{
	in_child(write_through_a_leaked_key, 0);
	restart_card();
}
