// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The hosts of the test rig. Offsets are written out here, not taken from the model. */
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "control/card_control.h"
#include "fabric/port.h"
#include "firmware/lifecycle.h"
#include "memory/dbrec.h"
#include "pci/bar.h"
#include "queues/cq.h"
#include "model_rig.h"

#define HCR		0x80680
#define EQ_ARM		0x61748
#define EQ_CONSUMER	0x72000
#define MPT_INDEX_MASK	0xff
#define MAX_WORDS	16

#define MUST(condition) must(condition, #condition)

static void must(bool holds, const char *what)
{
	if (!holds) {
		fprintf(stderr, "rig: failed: %s\n", what);
		abort();
	}
}

static void *map(void *ctx, u64 addr, size_t *len, bool write)
{
	struct host *host = ctx;
	u64 offset = addr - HOST_BUS_BASE;

	if (!host->master || offset >= HOST_MEMORY ||
	    host->memory + (offset & -HOST_PAGE) == host->unmapped)
		return NULL;
	*len = MIN(*len, HOST_PAGE - offset % HOST_PAGE);
	return host->memory + offset;
}

static void msix(void *ctx, unsigned int vector)
{
	((struct host *)ctx)->interrupts[vector]++;
}

static void intx(void *ctx, bool level)
{
	((struct host *)ctx)->intx = level;
}

static u64 bar_address(void *ctx, unsigned int bar)
{
	return 0xf0000000 + bar * CARD_UAR_SIZE;
}

static bool is_master(void *ctx)
{
	return ((struct host *)ctx)->master;
}

static void reset(void *ctx)
{
}

static const struct bus_ops bus = { map, msix, intx, bar_address, is_master, reset };

struct rig *rig_create(const char *chip)
{
	struct rig *rig = calloc(1, sizeof(*rig));

	MUST(rig);
	rig->engine = engine_create();
	for (unsigned int i = 0; i < ARRAY_SIZE(rig->hosts); i++) {
		struct host *host = &rig->hosts[i];

		host->engine = rig->engine;
		host->master = true;
		host->memory = mmap(NULL, HOST_MEMORY, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		MUST(host->memory != MAP_FAILED);
		host->inbox = host_alloc(host, HOST_PAGE);
		host->outbox = host_alloc(host, HOST_PAGE);
		host->card = card_create(rig->engine, i, chip_find(chip), &bus, host);
		MUST(host->card);
		host->card->sw.noise = false;
		host->tavor = in_tavor_mode(host->card);
	}
	cable_connect(card_port(rig->hosts[0].card, 1), card_port(rig->hosts[1].card, 1));
	return rig;
}

u64 rig_destroy(struct rig *rig)
{
	u64 violations = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(rig->hosts); i++) {
		violations += card_violations(rig->hosts[i].card);
		card_destroy(rig->hosts[i].card);
		munmap(rig->hosts[i].memory, HOST_MEMORY);
	}
	engine_destroy(rig->engine);
	free(rig);
	return violations;
}

void *host_alloc(struct host *host, size_t bytes)
{
	size_t align = 64, start;

	while (align < bytes)
		align *= 2;
	start = roundup(host->used, align);
	host->used = start + bytes;
	MUST(host->used <= HOST_MEMORY);
	return host->memory + start;
}

u64 host_address(const struct host *host, const void *memory)
{
	return HOST_BUS_BASE + ((const u8 *)memory - host->memory);
}

u32 host_read(struct host *host, unsigned int bar, u32 offset)
{
	u8 word[4];

	card_read(host->card, bar, offset, word, sizeof(word));
	return get32(word, 0);
}

void host_write(struct host *host, unsigned int bar, u32 offset, u32 value)
{
	u8 word[4];

	put32(word, 0, value);
	card_post_write(host->card, bar, offset, word, sizeof(word));
}

void host_doorbell(struct host *host, u32 offset, u32 word0, u32 word1)
{
	u8 words[8];

	put32(words, 0, word0);
	put32(words, 4, word1);
	card_post_write(host->card, CARD_BAR_UAR, HOST_UAR * HOST_PAGE + offset, words, 8);
}

void host_post(struct host *host, const struct cmd *cmd)
{
	const u32 words[] = {
		cmd->in >> 32, cmd->in, cmd->mod, cmd->out >> 32, cmd->out, (u32)cmd->token << 16,
		1 << 23 | cmd->event << 22 | (cmd->op & 0xf) << 12 | (cmd->opcode & 0xfff)
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(words); i++)
		host_write(host, CARD_BAR_REGS, HCR + 4 * i, words[i]);
}

unsigned int host_status(struct host *host)
{
	u32 control = host_read(host, CARD_BAR_REGS, HCR + 0x18);

	host->result = (u64)host_read(host, CARD_BAR_REGS, HCR + 0x0c) << 32 |
		       host_read(host, CARD_BAR_REGS, HCR + 0x10);
	return control & BIT(23) ? HOST_BUSY : control >> 24;
}

unsigned int host_command_with(struct host *host, u16 opcode, u8 op, u32 mod, u64 in)
{
	host_post(host, &(struct cmd){
		.opcode = opcode, .op = op, .mod = mod, .in = in,
		.out = host_address(host, host->outbox)
	});
	return host_status(host);
}

unsigned int host_command(struct host *host, u16 opcode, u8 op, u32 mod)
{
	u64 inbox = host_address(host, host->inbox);
	unsigned int status = host_command_with(host, opcode, op, mod, inbox);

	if (status != HOST_BUSY)
		memset(host->inbox, 0, HOST_PAGE);
	return status;
}

bool host_control(struct host *host, const char *fmt, ...)
{
	FILE *reply = fmemopen(host->reply, sizeof(host->reply), "w");
	char line[256], *words[MAX_WORDS], *rest = line;
	va_list args;
	int count = 0;
	bool done;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);
	while (rest && count < MAX_WORDS)
		words[count++] = strsep(&rest, " ");
	host->reply[0] = 0;
	done = card_control(host->card, count, words, reply);
	fclose(reply);
	return done;
}

u64 host_figure(struct host *host, const char *command, const char *key)
{
	char label[64];
	const char *at;

	snprintf(label, sizeof(label), " %s=", key);
	MUST(host_control(host, "%s", command));
	at = strstr(host->reply, label);
	MUST(at);
	return strtoull(at + strlen(label), NULL, 10);
}

unsigned int host_map(struct host *host, u16 opcode, u64 icm, const void *memory, u32 log_pages)
{
	put64(host->inbox, 0, icm);
	put64(host->inbox, 8, host_address(host, memory) | log_pages);
	return host_command(host, opcode, 0, 1);
}

static void boot_memfree(struct host *host)
{
	/* Four pages stand for the whole firmware area: touching 5 MiB would slow the fuzzers. */
	host->firmware = host_alloc(host, 4 * HOST_PAGE);
	MUST(!host_command(host, CMD_QUERY_FW, 0, 0));
	for (u32 left = howmany(get(host->outbox, 0, 31, 16), 4), count; left; left -= count) {
		count = MIN(left, 256);
		for (u32 i = 0; i < count; i++)
			put64(host->inbox, 16 * i + 8, host_address(host, host->firmware) | 2);
		MUST(!host_command(host, CMD_MAP_FA, 0, count));
	}
	MUST(!host_command(host, CMD_RUN_FW, 0, 0));

	MUST(!host_command_with(host, CMD_SET_ICM_SIZE, 0, 0, HOST_ICM_BYTES) && host->result <= 4);
	MUST(!host_map(host, CMD_MAP_ICM_AUX, 0, host_alloc(host, 4 * HOST_PAGE), 2));
	MUST(!host_map(host, CMD_MAP_ICM, 0, host->icm, 8));
	MUST(!host_map(host, CMD_MAP_ICM, HOST_ICM_RECORDS, host->records, 0));
}

void host_boot(struct host *host)
{
	/* In Tavor mode the card knows nothing of these two. */
	host->records = host_alloc(host, HOST_PAGE);
	host->icm = host_alloc(host, HOST_ICM_UARS);
	if (host->tavor) {
		MUST(!host_command(host, CMD_SYS_EN, 0, 0));
		MUST(!host_command(host, CMD_QUERY_DDR, 0, 0));
		host->ddr = get64(host->outbox, 0);
	} else {
		boot_memfree(host);
	}
	host->next_record = 0;
	host->next_cqn = HOST_FIRST_CQN;
	host->next_mpt = 16;
	host->next_mtt = host->tavor ? 16 * 8 : 16;
}

void host_describe_tables(struct host *host)
{
	u8 *box = host->inbox;

	put32(box, 0x014, 1);				/* check the port of UD sends */
	put64(box, 0x030, host->ddr + HOST_ICM_QPS + 11);
	put64(box, 0x048, host->ddr + HOST_ICM_SRQS + 7);
	put64(box, 0x050, host->ddr + HOST_ICM_CQS + 8);
	put64(box, 0x060, host->ddr + HOST_ICM_EQPS);
	put64(box, 0x080, host->ddr + HOST_ICM_EQS + 6);
	put64(box, 0x090, host->ddr + HOST_ICM_RDBS);
	put64(box, 0x0c0, host->ddr + HOST_ICM_MGMS);
	put32(box, 0x0d0, 8);				/* 64 entries of 256 bytes, half hashed */
	put32(box, 0x0d4, 32);
	put32(box, 0x0d8, 6);
	put64(box, 0x0f0, host->ddr + HOST_ICM_MPTS);
	put32(box, 0x0f8, 8);
	put64(box, 0x100, host->ddr + HOST_ICM_MTTS);
	if (host->tavor) {
		put64(box, 0x130, host->ddr + HOST_ICM_UARS);
		return;
	}
	put32(box, 0x128, 1 << 16 | 2 << 8);		/* 4 UARs with two pages of records */
	put64(box, 0x138, HOST_ICM_UARS);
}

u32 host_mpt_index(const struct host *host, u32 key)
{
	return key >> (host->tavor ? 0 : 8) & MPT_INDEX_MASK;
}

static u32 describe_mpt(struct host *host, u32 flags, u64 start, u64 len, u32 pd)
{
	u32 index = host->next_mpt++;

	put32(host->inbox, 0x00, flags | 1 << 17);
	put32(host->inbox, 0x08, 0x42000000 | (index & 8) << 20 | index);
	put32(host->inbox, 0x0c, pd);
	put64(host->inbox, 0x10, start);
	put64(host->inbox, 0x18, len);
	return host->tavor ? get32(host->inbox, 0x08) : get32(host->inbox, 0x08) << 8 | 0x42;
}

static u32 give_mpt(struct host *host, u32 key)
{
	MUST(!host_command(host, CMD_SW2HW_MPT, 0, host_mpt_index(host, key)));
	return key;
}

static void write_mtt(struct host *host, u64 entry)
{
	u32 at = HOST_ICM_MTTS + 8 * host->next_mtt++;

	put64(host->icm, at, entry);
	if (host->tavor)
		card_post_write(host->card, CARD_BAR_MEMORY, at, host->icm + at, 8);
}

u32 host_describe_region(struct host *host, const void *memory, u64 start, u64 len, u32 pd,
			 unsigned int rights)
{
	u64 addr = host_address(host, memory);

	host->next_mtt = roundup(host->next_mtt, host->tavor ? 8 : 1);
	put64(host->inbox, 0x2c, host->ddr + HOST_ICM_MTTS + 8 * host->next_mtt);
	for (u64 page = addr & -HOST_PAGE; page < addr + len; page += HOST_PAGE)
		write_mtt(host, page | 1);
	return describe_mpt(host, rights | BIT(8), start, len, pd);
}

u32 host_region(struct host *host, const void *memory, u64 start, u64 len, u32 pd,
		unsigned int rights)
{
	return give_mpt(host, host_describe_region(host, memory, start, len, pd, rights));
}

u32 host_window(struct host *host, u32 pd)
{
	return give_mpt(host, describe_mpt(host, 0, 0, 0, pd));
}

void host_open(struct host *host)
{
	host_boot(host);
	host_describe_tables(host);
	MUST(!host_command(host, CMD_INIT_HCA, 0, 0));
	host->key = give_mpt(host, describe_mpt(host, HOST_ALL_RIGHTS | 3 << 8, 0, ~0ULL, HOST_PD));
	host_create_eq(host, &host->async, 1, 7, 0x80);
	host_create_eq(host, &host->completions, 2, 7, 0x81);
	MUST(!host_command_with(host, CMD_MAP_EQ, 0, 1, ~1ULL));
}

static void port_info(struct host *host, unsigned int port, u8 method)
{
	put32(host->inbox, 0x00, 0x01010100 | method);
	put32(host->inbox, 0x10, 0x15 << 16);
	MUST(!host_command(host, CMD_MAD_IFC, 1, port) && !get(host->outbox, 0x04, 30, 16));
}

void host_activate(struct host *host, unsigned int port, u16 lid)
{
	for (u32 state = PORT_ARMED; state <= PORT_ACTIVE; state++) {
		port_info(host, port, 1);
		memcpy(host->inbox + 64, host->outbox + 64, 64);
		put32(host->inbox, 64 + 0x10, (u32)lid << 16 | 1);
		put(host->inbox, 64 + 0x20, 27, 24, state);
		put(host->inbox, 64 + 0x20, 23, 20, 0);
		put(host->inbox, 64 + 0x24, 31, 28, MAX_MTU_CODE);
		port_info(host, port, 2);
	}
}

struct rig *rig_open(const char *chip)
{
	struct rig *rig = rig_create(chip);
	struct host *end = rig->hosts + ARRAY_SIZE(rig->hosts);
	u8 entry[32];

	for (struct host *host = rig->hosts; host < end; host++) {
		host_open(host);
		put32(host->inbox, 0, MAX_MTU_CODE << 12 | MAX_PORT_WIDTH << 8 | MAX_VL_CODE << 4);
		put32(host->inbox, 4, PORT_GIDS);
		put32(host->inbox, 8, PORT_PKEYS);
		MUST(!host_command(host, CMD_INIT_IB, 0, 1));
	}
	engine_advance(rig->engine, NSEC_PER_SEC);
	for (struct host *host = rig->hosts; host < end; host++) {
		host_activate(host, 1, host - rig->hosts + 1);
		while (host_poll_eq(host, &host->async, entry))
			;
		host_arm_eq(host, &host->async);
		memset(host->interrupts, 0, sizeof(host->interrupts));
	}
	return rig;
}

u32 host_record(struct host *host, enum dbrec_type type, u32 number)
{
	MUST(host->next_record < HOST_PAGE / 8);
	put64(host->records, 8 * host->next_record, number << 8 | type << 5);
	return host->next_record++;
}

void host_set_record(struct host *host, u32 index, u32 counter)
{
	put32(host->records, 8 * index, counter);
}

void host_describe_ring(struct host *host, struct host_ring *ring, unsigned int log_size)
{
	ring->size = BIT(log_size);
	ring->entries = host_alloc(host, 32 * ring->size);
	for (u32 i = 0; i < ring->size; i++)
		ring->entries[32 * i + 31] = 0x80;
	put64(host->inbox, 0x04, host_address(host, ring->entries));
	put32(host->inbox, 0x0c, log_size << 24);
	put32(host->inbox, 0x1c, host->key);
}

void host_describe_eq(struct host *host, struct host_ring *eq, u32 eqn, unsigned int log_size,
		      u8 intr)
{
	*eq = (struct host_ring){ .number = eqn };
	host_describe_ring(host, eq, log_size);
	put32(host->inbox, 0x00, host->tavor ? 0x100 : 0x900);
	put(host->inbox, 0x0c, 23, 0, host->tavor ? HOST_UAR : 0);
	put32(host->inbox, 0x14, intr);
	put32(host->inbox, host->tavor ? 0x10 : 0x18, HOST_PD);
}

void host_create_eq(struct host *host, struct host_ring *eq, u32 eqn, unsigned int log_size,
		    u8 intr)
{
	host_describe_eq(host, eq, eqn, log_size, intr);
	MUST(!host_command(host, CMD_SW2HW_EQ, 0, eqn));
}

void host_describe_cq(struct host *host, struct host_ring *cq, unsigned int log_size)
{
	*cq = (struct host_ring){ .number = host->next_cqn++ };
	cq->consumer_record = host_record(host, DBREC_CQ_CONSUMER, cq->number);
	cq->arm_record = host_record(host, DBREC_CQ_ARM, cq->number);
	host_describe_ring(host, cq, log_size);
	put(host->inbox, 0x0c, 23, 0, HOST_UAR);
	put32(host->inbox, 0x00, 1 << 18);
	put32(host->inbox, 0x10, host->async.number);
	put32(host->inbox, 0x14, host->completions.number);
	put32(host->inbox, 0x18, HOST_PD);
	if (host->tavor)
		return;
	put32(host->inbox, 0x34, cq->consumer_record);
	put32(host->inbox, 0x38, cq->arm_record);
}

void host_create_cq(struct host *host, struct host_ring *cq, unsigned int log_size)
{
	host_describe_cq(host, cq, log_size);
	MUST(!host_command(host, CMD_SW2HW_CQ, 0, cq->number));
}

void host_ring_cq(struct host *host, const struct host_ring *cq, u32 command, u32 parameter)
{
	host_doorbell(host, 0x20, command << 24 | cq->number, parameter);
}

void host_ring_eq(struct host *host, const struct host_ring *eq, u32 command, u32 parameter)
{
	host_doorbell(host, 0x28, command << 24 | eq->number, parameter);
}

void host_arm_cq(struct host *host, const struct host_ring *cq, u32 command, u32 sn, u32 counter)
{
	put64(host->records, 8 * cq->arm_record,
	      (u64)counter << 32 | cq->number << 8 | DBREC_CQ_ARM << 5 | sn % 4 << 3 | command);
	host_doorbell(host, 0x20, sn % 4 << 28 | command << 24 | cq->number, counter);
}

void host_arm_eq(struct host *host, const struct host_ring *eq)
{
	if (host->tavor)
		host_ring_eq(host, eq, 2, 0);
	else
		host_write(host, CARD_BAR_REGS, EQ_ARM + (eq->number < 32 ? 4 : 0),
			   BIT(eq->number % 32));
}

bool host_take(struct host_ring *ring, u8 *entry)
{
	u8 *slot = ring->entries + 32 * (ring->consumer % ring->size);

	if (slot[31] & 0x80)
		return false;
	memcpy(entry, slot, 32);
	slot[31] = 0x80;
	ring->consumer++;
	return true;
}

bool host_poll_cq(struct host *host, struct host_ring *cq, u8 *entry)
{
	if (!host_take(cq, entry))
		return false;
	if (host->tavor)
		host_ring_cq(host, cq, 1, 0);
	else
		host_set_record(host, cq->consumer_record, cq->consumer);
	return true;
}

bool host_poll_eq(struct host *host, struct host_ring *eq, u8 *entry)
{
	if (!host_take(eq, entry))
		return false;
	if (host->tavor)
		host_ring_eq(host, eq, 4, eq->consumer % eq->size);
	else
		host_write(host, CARD_BAR_REGS, EQ_CONSUMER + 8 * eq->number, eq->consumer);
	return true;
}
