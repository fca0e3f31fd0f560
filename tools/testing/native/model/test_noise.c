// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which bits of the card's entries and outputs hold noise. The masks are worked out by hand. */
#include "queues/cqe.h"
#include "queues/eq.h"
#include "traffic.h"
#include "util/engine.h"

#define SAMPLES	40
#define WORDS	8

static u8 segment[48];

/* Every bit of @noisy must be seen both set and clear, and no other bit may change. */
static void assert_noise(const u8 *(*sample)(void), const u32 noisy[WORDS])
{
	u32 ones[WORDS] = {}, zeros[WORDS] = {};

	for (struct host *each = rig->hosts; each < rig->hosts + 2; each++)
		assert_true(host_control(each, "set noise default"));
	for (int i = 0; i < SAMPLES; i++) {
		const u8 *bytes = sample();

		for (int word = 0; word < WORDS; word++) {
			ones[word] |= get32(bytes, 4 * word);
			zeros[word] |= ~get32(bytes, 4 * word);
		}
	}
	for (int word = 0; word < WORDS; word++)
		assert_int_equal(ones[word] & zeros[word], noisy[word]);
}

#define MASKS(...)	((const u32[WORDS]) { __VA_ARGS__ })
/* The slots of a queue whose first 40 were used: not noise, but not constant. */
#define SLOTS		(63 * ENDPOINT_STRIDE)

static const u8 *send_one(void)
{
	endpoint_receive(&b, 0, 64);
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(10)));
	assert_sent(&a, 0);
	return cqe;
}

static const u8 *receive_one(void)
{
	send_one();
	assert_received(&b, 0);
	return cqe;
}

static const u8 *read_one(void)
{
	endpoint_post(&a, WORK(.opcode = READ, .remote = b.address, BYTES(10)));
	assert_sent(&a, 0);
	return cqe;
}

static const u8 *receive_immediate(void)
{
	endpoint_receive(&b, 0, 64);
	endpoint_post(&a, WORK(.opcode = SEND_IMM, .immediate = 7, .segment = segment, BYTES(10)));
	assert_received(&b, 0);
	return cqe;
}

static const u8 *flush_one(void)
{
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(10)));
	assert_sent(&a, SYNDROME_FLUSHED);
	return cqe;
}

static void completions_keep_only_what_drivers_read(void **state)
{
	connect_both(RC);
	assert_noise(send_one, MASKS(0, ~0, ~0, ~0, ~0, ~0, SLOTS, 0x007fff7f));
	connect_both(RC);
	assert_noise(read_one, MASKS(0, ~0, ~0, ~0, ~0, 0, SLOTS, 0x007fff7f));
	connect_both(RC);
	assert_noise(receive_one, MASKS(0, ~0, 0xff000000, 0x0e000000, ~0, 0, SLOTS, 0x007fff7f));
	connect_both(UD);
	endpoint_address(&a, &b, segment);
	assert_noise(receive_immediate,
		     MASKS(0, ~0, 0xff000000, 0x0e000000, 0, 0, SLOTS, 0x007fff7f));
	connect_both(RC);
	assert_int_equal(endpoint_modify(&a, CMD_2ERR_QP, 0), 0);
	assert_noise(flush_one, MASKS(0, ~0, ~0, ~0, 0xffff, ~0, SLOTS, 0x00ffff7f));
}

static void the_address_word_has_the_size(void **state)
{
	connect_both(RC);
	assert_int_equal(get(send_one(), CQE_WQE_SIZE), 2);
	assert_int_equal(get(read_one(), CQE_WQE_SIZE), 3);
	assert_received(&b, 0);
	assert_int_equal(get(cqe, CQE_WQE_SIZE), 2);

	endpoint_receive(&a, 0, 64);
	assert_int_equal(endpoint_modify(&a, CMD_2ERR_QP, 0), 0);
	assert_received(&a, SYNDROME_FLUSHED);
	assert_int_equal(get(cqe, CQE_WQE_SIZE), ENDPOINT_STRIDE / 16);
	assert_int_equal(get(flush_one(), CQE_WQE_SIZE), 2);
}

static const u8 *take_event(void)
{
	assert_true(host_poll_eq(host, &host->async, cqe));
	return cqe;
}

static const u8 *qp_event(void)
{
	event_queue(host->card, EVENT_SQ_DRAINED, 0x404);
	return take_event();
}

static const u8 *port_event(void)
{
	event_port(host->card, 2, true);
	return take_event();
}

static const u8 *command_event(void)
{
	host_post(host, &(struct cmd){ .opcode = CMD_NOP, .token = 5, .event = true });
	engine_run(rig->engine);
	return take_event();
}

static const u8 *hash_event(void)
{
	host_post(host, &(struct cmd){
		.opcode = CMD_MGID_HASH, .in = host_address(host, host->inbox), .event = true
	});
	engine_run(rig->engine);
	return take_event();
}

static void events_keep_only_their_fields(void **state)
{
	assert_noise(qp_event, MASKS(0xff00ffff, 0xff000000, ~0, ~0, ~0, ~0, ~0, ~0x80));
	assert_noise(port_event, MASKS(0xff00ff00, ~0, ~0, 0xcfffffff, ~0, ~0, ~0, ~0x80));
	assert_noise(command_event, MASKS(0xff00ffff, ~0xffff, ~0, ~0xff, ~0, ~0, ~0, ~0x80));
	assert_noise(hash_event, MASKS(0xff00ffff, ~0xffff, ~0, ~0xff, ~0, ~0xffff, ~0, ~0x80));
}

static const u8 *query_firmware(void)
{
	assert_int_equal(host_command(host, CMD_QUERY_FW, 0, 0), 0);
	return host->outbox;
}

static const u8 *query_limits(void)
{
	assert_int_equal(host_command(host, CMD_QUERY_DEV_LIM, 0, 0), 0);
	return host->outbox + 0x10;
}

static const u8 *query_qp(void)
{
	return endpoint_query(&a);
}

static void outputs_keep_their_fields(void **state)
{
	assert_noise(query_firmware, MASKS(0, 0, 0x3fff0000, 0x7fffff00, ~1, ~0, ~0, ~0));
	assert_noise(query_limits, MASKS(0x0000f0e0, 0x0fe0f0e0, 0xff00f0e0, 0x00c0f0f8, 0x0f00f0c0,
					 ~0, 0xffc0ffc0, 0x0fffffc0));
	connect_both(RC);
	assert_noise(query_qp, MASKS(0x0ff8e6ff, ~0, 0x008080e0, 0xff000000, 0xff000000, 0xff000000,
				     ~0, ~0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(completions_keep_only_what_drivers_read),
		OPEN_TEST(the_address_word_has_the_size),
		OPEN_TEST(events_keep_only_their_fields),
		OPEN_TEST(outputs_keep_their_fields),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
