// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A host that sends an open card any commands, register writes and doorbells, and scribbles on its
 * tables, with faults mixed in. Rules get broken all the time; the model only has to survive.
 */
#include "core/regs.h"
#include "core/rules.h"
#include "firmware/hcr.h"
#include "input.h"
#include "memory/mem.h"
#include "memory/mr.h"
#include "pci/bar.h"
#include "queues/cqe.h"
#include "model_rig.h"
#include "transport/mgm.h"

#define MAX_STEPS	100

/* Most often a number that means something to the card. */
static u32 take_number(struct input *in, const struct host *host)
{
	u8 kind = take(in, 1), low = kind % 8;

	switch (kind / 32) {
	case 0:
	case 1:
		return low;
	case 2:
		return 16 + low;
	case 3:
	case 4:
		return HOST_FIRST_CQN + low;
	case 5:
		return low ? HOST_FIRST_QPN + low : host->key;
	case 6:
		return BIT(kind % 32);
	default:
		return take(in, 4);
	}
}

static void scribble(struct input *in, struct host *host, u8 *memory, size_t words)
{
	for (u32 count = take(in, 1) % 4; count; count--) {
		size_t offset = take(in, 1) % words * 4;

		put32(memory, offset, get32(memory, offset) ^ take_number(in, host));
	}
}

/* Fills the inbox as a driver would. Returns the input modifier that goes with it. */
static u32 describe(struct input *in, struct host *host, u16 opcode)
{
	struct host_ring ring;
	u32 number = take_number(in, host);

	switch (opcode) {
	case CMD_INIT_HCA:
		host_describe_tables(host);
		return 0;
	case CMD_SW2HW_CQ:
		host_describe_cq(host, &ring, number % 5);
		return ring.number;
	case CMD_RESIZE_CQ:
		host_describe_ring(host, &ring, take(in, 1) % 5);
		return number;
	case CMD_SW2HW_EQ:
		host_describe_eq(host, &ring, number, take(in, 1) % 5, 0x82);
		return number;
	case CMD_SW2HW_MPT:
		number = host_describe_region(host, host->icm, 0, number % 0x8000, HOST_PD,
					      HOST_ALL_RIGHTS);
		return host_mpt_index(host, number);
	case CMD_MAP_FA:
	case CMD_MAP_ICM_AUX:
	case CMD_MAP_ICM:
		put64(host->inbox, 0, (u64)number * HOST_PAGE);
		put64(host->inbox, 8, host_address(host, host->icm));
		return 1;
	case CMD_WRITE_MTT:
		put64(host->inbox, 0, host->ddr + HOST_ICM_MTTS + 8 * host->next_mtt);
		return number;
	default:
		return number;
	}
}

static void command(struct input *in, struct host *host)
{
	u8 flags = take(in, 1);
	struct cmd cmd = {
		.opcode = cmd_opcode(take(in, 1) % CMD_KINDS),
		.op = flags % 4,
		.event = flags & 4,
		.token = flags,
		.in = host_address(host, host->inbox),
		.out = host_address(host, host->outbox),
	};

	memset(host->inbox, 0, HOST_PAGE);
	cmd.mod = describe(in, host, cmd.opcode);
	scribble(in, host, host->inbox, cmd.opcode == CMD_INIT_HCA ? 80 : 16);
	if (flags >= 0xd0)
		cmd.in = (u64)take_number(in, host) << take(in, 1) % 40;
	host_post(host, &cmd);
}

static void access_bar(struct input *in, struct host *host)
{
	static const u32 places[] = {
		0, REG_HCR, REG_RESET, REG_CLEAR_INT, REG_EQ_ARM, REG_EQ_CONSUMER, REG_ERROR_BUFFER,
		UAR_COMMAND, HOST_UAR * HOST_PAGE, CARD_REGS_SIZE - 8, CARD_UAR_SIZE - 8, ~0u,
		REG_ECR, HOST_ICM_MPTS + 16 * 64, HOST_ICM_MTTS + 128 * 8, CARD_MEMORY_SIZE - 8
	};
	u8 flags = take(in, 1), data[16] = {};
	u64 offset = places[take(in, 1) % ARRAY_SIZE(places)];

	offset += take(in, 1) % 64;
	put32(data, 0, take_number(in, host));
	put32(data, 4, take_number(in, host));
	if (flags >= 0xe0)
		card_read(host->card, flags % 5, offset, data, flags / 2 % 16);
	else
		card_post_write(host->card, flags % 5, offset, data, flags / 4 % 16);
}

static void doorbell(struct input *in, struct host *host)
{
	u32 top = take(in, 1), number = take_number(in, host);

	host_doorbell(host, 0x10 + top / 64 * 8, top % 64 << 24 ^ number, take_number(in, host));
}

static void use_key(struct input *in, struct host *host)
{
	u32 key = 16 + take(in, 1) % 8, addr = take_number(in, host), len = take_number(in, host);
	u8 buffer[2 * HOST_PAGE], flags = take(in, 1);

	key |= 0x42000000 | (key & 8) << 20;
	key = host->tavor ? key : key << 8 | 0x42;
	if (flags & 1)
		mw_bind(host->card, HOST_PD, key, host->key, addr, len, flags << 8);
	else
		mem_read(host->card, key, HOST_PD, BIT(10 + flags / 2 % 5), addr, buffer,
			 len % sizeof(buffer));
}

static void control(struct input *in, struct host *host)
{
	static const char *const lines[] = {
		"stats", "cq %u", "cqs", "eq %u", "eqs", "fault command any %u fail",
		"fault command any %u hang", "fault command any %u slow %u", "fault go-stuck",
		"fault catastrophic", "fault remove", "fault hold-events", "fault event %u %u",
		"fault eqe %u %u", "fault storm %u %u", "fault eq-overflow %u", "fault cqe %u %u",
		"fault advance-eq %u %u", "fault advance-cq %u %u", "fault cq-error %u access",
		"fault corrupt-cqe any %u syndrome %u", "fault clear", "set arm_source %u",
		"set eq_overflow %u", "set tpt_cache %u", "set cmd_us %u", "set cq_compare %u",
		"set resize_before_us %u", "set resize_before_cqes %u", "set log_max_eqs %u",
		"set intx_overtakes on", "set arm_fired remembered", "set ddr hidden",
	};
	const char *line = lines[take(in, 1) % ARRAY_SIZE(lines)];
	u32 first = take_number(in, host);

	host_control(host, line, first, take_number(in, host));
}

static void step(struct input *in, struct host *host)
{
	struct completion completion = {};
	u32 qpns[MGM_MAX_QPS];
	u8 kind = take(in, 1);

	switch (kind % 16) {
	case 0:
		access_bar(in, host);
		break;
	case 1:
	case 2:
		doorbell(in, host);
		break;
	case 3:
	case 4:
		completion.syndrome = kind / 64;
		cq_complete(host->card, HOST_FIRST_CQN + kind / 16 % 4, &completion);
		break;
	case 5:
		use_key(in, host);
		break;
	case 6:
		control(in, host);
		break;
	case 7:
		scribble(in, host, host->icm + HOST_ICM_MPTS + 16 * 64, 64);
		scribble(in, host, host->records, 16);
		break;
	case 8:
		scribble(in, host, host->icm + HOST_ICM_MGMS, 16);
		mgm_members(host->card, host->outbox, qpns);
		engine_advance(host->engine, NSEC_PER_MSEC);
		break;
	default:
		command(in, host);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char *const chips[] = { "arbel", "sinai", "compat", "tavor" };
	struct input in = { data, size };
	struct rig *rig = rig_create(chips[take(&in, 1) % ARRAY_SIZE(chips)]);
	struct host *host = rig->hosts;
	struct host_ring cq;

	card_set_log(host->card, NULL);
	host_open(host);
	host_create_cq(host, &cq, 2);
	host_region(host, host->icm, 0, 4 * HOST_PAGE, HOST_PD, HOST_ALL_RIGHTS);
	host_window(host, HOST_PD);
	for (unsigned int i = 0; i < MAX_STEPS && in.left; i++)
		step(&in, host);
	rig_destroy(rig);
	return 0;
}
