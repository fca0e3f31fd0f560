// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Whatever goes wrong in a proof at probe, the card ends up working, less that one option. */
#include "card.h"
#include "stream.h"

static void assert_proof(const char *option, const char *state)
{
	shell("grep -qx '%s %s' " CARD_FILE("proofs"), option, state, pci_name(0));
}

static void use_card(void)
{
	struct stream stream = open_stream(far_port(), near_port(), 0);

	assert_true(run_round(&stream));
}

/* Starts the card under @fault. @option must be all that falls back, with one line in the log. */
static void assert_only_loses(const char *option, const char *fault)
{
	int lines;

	printf("%s\n", fault);
	unbind_card(0);
	lines = count_log_lines("ib_arbel");
	model("fault 0 command %s", fault);
	assert_ok(bind_card(0));
	model("fault 0 clear");
	/* The other is the line of every start. */
	assert_int_equal(count_log_lines("ib_arbel"), lines + 2);
	assert_proof(option, "failed");
	shell("test $(grep -c failed " CARD_FILE("proofs") ") = 1", pci_name(0));

	find_devices();
	activate_ports();
	in_child(use_card, 0);
}

/* Each CQE of a proof takes one 2ERR: first one for each vector, then one for each page size. */
static void lose_each_option(const char *how)
{
	static const struct {
		const char *option, *command;
		int nth;
	} cases[] = {
		{ "large_tables", "INIT_HCA", 1 },
		{ "large_tables", "2ERR_QP", 1 },
		{ "vectors", "SW2HW_EQ", 4 },
		{ "vectors", "2ERR_QP", 3 },
		{ "large_pages", "2ERR_QP", 6 },
		{ "query_cq", "QUERY_CQ", 1 },
		{ "query_eq", "QUERY_EQ", 1 },
	};

	assert_int_equal(sysconf(_SC_NPROCESSORS_ONLN), 2);
	write_text("64", PARAMETER("table_ram_gib"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char fault[64];

		sprintf(fault, "%s %d %s", cases[i].command, cases[i].nth, how);
		assert_only_loses(cases[i].option, fault);
	}
	write_text("0", PARAMETER("table_ram_gib"));
	restart_card();
}

SCENARIO(refusal_in_any_proof_costs_only_its_option, BY_NAME)
{
	lose_each_option("fail");
}

SCENARIO(hang_in_any_proof_costs_only_its_option, BY_NAME)
{
	lose_each_option("hang");
}

SCENARIO(sound_card_passes_every_proof, 0)
{
	assert_proof("large_tables", "unneeded");
	assert_proof("vectors", "proved");
	assert_proof("large_pages", "proved");
	assert_proof("query_cq", "proved");
	assert_proof("query_eq", "proved");
}
