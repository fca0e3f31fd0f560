// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The trace: that it names what it shows, hides no bit, and stops at its limit. */
#include <sys/mman.h>
#include <unistd.h>

#include "core/card.h"
#include "core/trace_hooks.h"
#include "firmware/hcr.h"
#include "memory/mem.h"
#include "trace/trace.h"
#include "traffic.h"

#define MPT_ENTRY	64

static struct trace *trace;
static int file;
static char text[1 << 16];

static void start_trace(u64 limit)
{
	char path[32];

	file = memfd_create("trace", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	trace = trace_open(path, limit);
	assert_non_null(trace);
	for (size_t i = 0; i < ARRAY_SIZE(rig->hosts); i++)
		assert_true(trace_attach(trace, rig->hosts[i].card));
}

static int end_trace(void **state)
{
	return end_rig(state) | trace_close(trace) | close(file);
}

/* What the trace has gained since the last call. */
static const char *news(void)
{
	ssize_t len = read(file, text, sizeof(text) - 1);

	assert_in_range(len, 0, sizeof(text) - 2);
	text[len] = 0;
	return text;
}

static void assert_shown(const char *part)
{
	if (!strstr(text, part))
		fail_msg("\"%s\" is not in:\n%s", part, text);
}

static void test_a_command_is_shown_by_field_name(void **state)
{
	start_trace(-1);
	assert_true(host_control(host, "fault command sw2hw_cq 1 fail 3"));
	put32(host->inbox, 0x00, 0x00020000 | 0x8);
	put32(host->inbox, 0x0c, 0x07000002);
	put32(host->inbox, 0x3c, 0x1000);
	assert_int_equal(host_command(host, CMD_SW2HW_CQ, 0, 0x90), STATUS_BAD_PARAM);
	assert_true(host_control(host, "mark done"));

	news();
	assert_shown("  0.000000 0 > command   SW2HW_CQ cqn=0x90 in_param=0x14");
	assert_shown(" 0 > mailbox   SW2HW_CQ st=NONE oi usr_page=2 log_cq_size=7 other@00=0x8 ");
	assert_shown(" other@3c=0x1000\n");
	assert_shown(" 0 < result    SW2HW_CQ status=BAD_PARAM\n");
	assert_shown(" 0 < read      hcr_control status=BAD_PARAM opcode=0x16\n");
	assert_shown(" 0 # mark      done\n");
}

static void test_a_send_is_shown_from_doorbell_to_entries(void **state)
{
	connect_both(RC);
	endpoint_receive(&b, 0, 100);
	start_trace(-1);
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(77)));
	assert_sent(&a, 0);

	news();
	assert_shown(" 0 > doorbell  send uar=2 qpn=0xa0");
	assert_shown(" wqe_cnt=1 nopcode=SEND nds=2\n");
	assert_shown(" 0 > record    sq uar=2 ");
	assert_shown(" 0 > wqe       next ");
	assert_shown(" 0 > wqe       SEND/RC ");
	assert_shown(" data0.byte_count=77 ");
	assert_shown(" 1 > wqe       RECV/QP ");
	assert_shown(" 0 < cqe       send ");
	assert_shown(" 1 < cqe       recv ");
	assert_shown(" byte_cnt=77 rqpn=0xa0");
}

/* Flips each bit in turn, and demands that @show then writes something else. */
static void assert_each_bit_shows(u8 *bytes, size_t len, void (*show)(void))
{
	char *before;

	news();
	show();
	before = strdup(news());
	for (size_t bit = 0; bit < 8 * len; bit++) {
		bytes[bit / 8] ^= BIT(bit % 8);
		show();
		if (!strcmp(news(), before))
			fail_msg("bit %zu of byte %#zx is hidden in:\n%s", bit % 8, bit / 8, text);
		bytes[bit / 8] ^= BIT(bit % 8);
	}
	free(before);
}

static struct cmd command;
static u32 words[HCR_WORDS];

static void show_command(void)
{
	host->card->trace->command(host->card, &command, words);
}

static void show_reply(void)
{
	host->card->trace->reply(host->card, &command, host->inbox, 0x100);
}

static void test_no_bit_of_a_mailbox_is_hidden(void **state)
{
	const struct {
		u16 opcode, len;
	} inputs[] = {
		{ CMD_MAP_ICM, 0x10 }, { CMD_INIT_HCA, 0x200 }, { CMD_INIT_IB, 0x38 },
		{ CMD_SET_IB, 0x40 }, { CMD_MAD_IFC, 0x200 }, { CMD_SW2HW_MPT, 0x40 },
		{ CMD_WRITE_MTT, 0x18 }, { CMD_SW2HW_EQ, 0x40 }, { CMD_SW2HW_CQ, 0x40 },
		{ CMD_RESIZE_CQ, 0x40 }, { CMD_SW2HW_SRQ, host->tavor ? 0x20 : 0x30 },
		{ CMD_INIT2RTR_QP, 0x200 },
		{ CMD_WRITE_MGM, 0x40 }, { CMD_MGID_HASH, 0x10 },
	};
	static const u16 outputs[] = { CMD_QUERY_FW, CMD_QUERY_DEV_LIM, CMD_QUERY_ADAPTER };
	u64 accesses = host->card->dma_accesses;

	start_trace(-1);
	command = (struct cmd){ .in = host_address(host, host->inbox), .mod = 1, .op = 4 };
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		command.opcode = inputs[i].opcode;
		assert_each_bit_shows(host->inbox, inputs[i].len, show_command);
	}
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
		command.opcode = outputs[i];
		assert_each_bit_shows(host->inbox, 0x100, show_reply);
	}
	assert_int_equal(host->card->dma_accesses, accesses);
}

static void show_cqe(void)
{
	host->card->trace->cqe(host->card, 1, host->inbox);
}

static void show_eqe(void)
{
	host->card->trace->eqe(host->card, 1, host->inbox);
}

static void show_record(void)
{
	host->card->trace->record(host->card, HOST_UAR, 1, get64(host->inbox, 0));
}

static void show_doorbell(void)
{
	host->card->trace->bar_write(host->card, CARD_BAR_UAR, 0x2010, host->inbox, 8);
}

static void test_no_bit_of_an_entry_a_record_or_a_doorbell_is_hidden(void **state)
{
	start_trace(-1);
	assert_each_bit_shows(host->inbox, 32, show_cqe);
	assert_each_bit_shows(host->inbox, 32, show_eqe);
	assert_each_bit_shows(host->inbox, 8, show_record);
	assert_each_bit_shows(host->inbox, 8, show_doorbell);
}

static void test_tavor_mode_has_its_own_fields(void **state)
{
	u8 segment[48];

	connect_both(UD);
	start_trace(-1);
	endpoint_receive(&b, 0, 100);
	endpoint_address(&a, &b, segment);
	endpoint_build(&a, WORK(.opcode = SEND, .segment = segment, BYTES(7)));
	endpoint_post(&a, WORK(.opcode = SEND, .segment = segment, .pieces[0] = { 0, 1, BAD_KEY }));
	assert_sent(&a, 0);
	host_arm_eq(host, &host->async);
	host_region(host, a.data, 0, 1, HOST_PD, HOST_ALL_RIGHTS);

	news();
	assert_shown(" 1 > doorbell  recv uar=2 qpn=0xb0");
	assert_shown(" nds=2 credits=1\n");
	assert_shown(" 0 > wqe       next ");
	assert_shown(" ud.l_key=0x42000010 ud.av_address=0x14");
	assert_shown(" 0 > wqe       vector qpn=0xa0");
	assert_shown(" 0 < cqe       send/error ");
	assert_shown(" 0 > doorbell  cq/ADVANCE uar=2 cqn=0x80 cq_cmd=ADVANCE\n");
	assert_shown(" 0 > doorbell  eq/ARM uar=2 eqn=1 eq_cmd=ARM\n");
	assert_shown(" 0 > write     ddr offset=0x80400 width=8 bytes=00000001");
	assert_shown(" mtt_seg_adr=0xf2080400 m_io\n");
	assert_null(strstr(text, "other@"));
}

static void test_an_mpt_entry_is_shown_once_the_host_has_edited_it(void **state)
{
	u8 *memory = host_alloc(host, HOST_PAGE), *entry, byte;
	u32 key;

	start_trace(-1);
	key = host_region(host, memory, 0, HOST_PAGE, HOST_PD, HOST_ALL_RIGHTS);
	assert_true(host_control(host, "set tpt_cache off"));
	assert_true(mem_read(host->card, key, HOST_PD, MEM_LOCAL_READ, 0, &byte, 1));
	assert_null(strstr(news(), "> icm       MPT"));
	assert_shown(" 0 > icm       MTT mem_key=");

	entry = host->icm + HOST_ICM_MPTS + host_mpt_index(host, key) * MPT_ENTRY;
	put64(entry, 0x18, 0x123);
	assert_true(mem_read(host->card, key, HOST_PD, MEM_LOCAL_READ, 0, &byte, 1));
	news();
	assert_shown(" 0 > icm       MPT/region index=");
	assert_shown(" reg_wnd_len=0x123 ");
	assert_true(mem_read(host->card, key, HOST_PD, MEM_LOCAL_READ, 0, &byte, 1));
	assert_null(strstr(news(), "> icm       MPT"));
}

static void test_the_trace_ends_at_its_limit_and_says_so(void **state)
{
	static const char last[] = " 0 # limit     the trace is full and ends here\n";

	start_trace(1000);
	assert_false(trace_is_cut(trace));
	for (int i = 0; i < 100; i++)
		assert_int_equal(host_command(host, CMD_NOP, 0, 0), STATUS_OK);
	assert_in_range(strlen(news()), 900, 1000 + 10 + strlen(last));
	assert_string_equal(text + strlen(text) - strlen(last), last);
	assert_true(trace_is_cut(trace));
}

#define TRACED(name)	cmocka_unit_test_setup_teardown(name, open_rig, end_trace)
#define TRACED_IN_TAVOR_MODE(name) \
	{ #name " in Tavor mode", name, open_rig, end_trace, "compat" }

int main(void)
{
	const struct CMUnitTest tests[] = {
		TRACED(test_a_command_is_shown_by_field_name),
		TRACED(test_a_send_is_shown_from_doorbell_to_entries),
		TRACED(test_no_bit_of_a_mailbox_is_hidden),
		TRACED(test_no_bit_of_an_entry_a_record_or_a_doorbell_is_hidden),
		TRACED(test_an_mpt_entry_is_shown_once_the_host_has_edited_it),
		TRACED(test_the_trace_ends_at_its_limit_and_says_so),
		TRACED_IN_TAVOR_MODE(test_tavor_mode_has_its_own_fields),
		TRACED_IN_TAVOR_MODE(test_no_bit_of_a_mailbox_is_hidden),
		TRACED_IN_TAVOR_MODE(test_no_bit_of_an_entry_a_record_or_a_doorbell_is_hidden),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
