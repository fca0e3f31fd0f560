// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Decodes accesses to the BARs: registers, doorbells, and in Tavor mode the DDR. */
#include "core/card.h"
#include "core/regs.h"
#include "core/trace_hooks.h"
#include "firmware/hcr.h"
#include "firmware/lifecycle.h"
#include "memory/ddr.h"
#include "memory/pages.h"
#include "pci/bar.h"
#include "pci/ddr_bar.h"
#include "queues/arm.h"
#include "queues/eq.h"
#include "queues/tavor_doorbells.h"
#include "transport/transport.h"

#define RESET_VALUE		1
#define MSIX_AREA_BYTES		(CARD_MSIX_PBA + 8 - CARD_MSIX_TABLE)

typedef void doorbell_fn(struct card *card, u32 uar, u32 word0, u32 word1);

static doorbell_fn *const doorbells[FAMILIES][UAR_EQ_DOORBELL / 8 + 1] = {
	[MEMFREE] = {
		[UAR_SEND_DOORBELL / 8] = send_doorbell,
		[UAR_CQ_DOORBELL / 8] = arm_doorbell,
	},
	[TAVOR] = {
		[UAR_SEND_DOORBELL / 8] = tavor_send_doorbell,
		[UAR_RECV_DOORBELL / 8] = tavor_recv_doorbell,
		[UAR_CQ_DOORBELL / 8] = tavor_cq_doorbell,
		[UAR_EQ_DOORBELL / 8] = tavor_eq_doorbell,
	},
};

static doorbell_fn *doorbell_at(const struct card *card, u32 offset)
{
	if (offset / 8 >= ARRAY_SIZE(doorbells[0]))
		return NULL;
	return doorbells[family_of(card)->id][offset / 8];
}

bool card_has_doorbell(const struct card *card, u32 offset)
{
	return doorbell_at(card, offset);
}

static bool within(u64 offset, u64 start, u64 len)
{
	return offset - start < len;
}

/* The card takes aligned words, singly or in pairs. */
static bool check_access(struct card *card, unsigned int bar, u64 offset, size_t len)
{
	u64 size = bar == CARD_BAR_REGS ? CARD_REGS_SIZE : bar == CARD_BAR_UAR ? CARD_UAR_SIZE : 0;

	if (offset < size && (len == 4 || len == 8) && !(offset % len))
		return true;
	violation(card, bad_register, "%zu bytes at 0x%llx of BAR%u", len, offset, bar);
	return false;
}

static u32 read_register(struct card *card, u32 offset)
{
	if (within(offset, REG_HCR, 4 * HCR_WORDS))
		return hcr_read(card, (offset - REG_HCR) / 4);
	if (within(offset, REG_ERROR_BUFFER, 4 * ERROR_BUFFER_WORDS))
		return offset == REG_ERROR_BUFFER ? card->error_class : 0;
	if (within(offset, REG_ECR, 8) && in_tavor_mode(card))
		return offset & 4 ? card->events->ecr : card->events->ecr >> 32;
	if (!within(offset, CARD_MSIX_TABLE, MSIX_AREA_BYTES))
		violation(card, bad_register, "read at 0x%x of BAR0", offset);
	return 0;
}

static bool is_ddr(const struct card *card, unsigned int bar)
{
	return bar == CARD_BAR_MEMORY && ddr_is_visible(card) && !card->removed;
}

void card_read(struct card *card, unsigned int bar, u64 offset, void *data, size_t len)
{
	memset(data, card->removed ? 0xff : 0, len);
	if (is_ddr(card, bar)) {
		ddr_host_read(card, offset, data, len);
		return;
	}
	if (card->removed || !check_access(card, bar, offset, len))
		return;
	if (bar == CARD_BAR_UAR) {
		violation(card, bad_register, "read at 0x%llx of BAR2", offset);
		return;
	}
	for (size_t i = 0; i < len; i += 4)
		put32(data, i, read_register(card, offset + i));
	TRACE(card, register_read, offset, data, len);
}

/* Where @value stands in a 64-bit register, whose high word comes first. */
static u64 half_of_register(u32 offset, u32 value)
{
	return offset & 4 ? value : (u64)value << 32;
}

static void write_register(struct card *card, u32 offset, u32 value)
{
	if (within(offset, REG_HCR, 4 * HCR_WORDS)) {
		hcr_write(card, (offset - REG_HCR) / 4, value);
	} else if (within(offset, REG_CLEAR_ECR, 8) && in_tavor_mode(card)) {
		card->events->ecr &= ~half_of_register(offset, value);
	} else if (within(offset, REG_EQ_ARM, 8) && !in_tavor_mode(card)) {
		eq_arm(card, half_of_register(offset, value));
	} else if (within(offset, REG_EQ_CONSUMER, 8 * MAX_EQS) && !in_tavor_mode(card)) {
		if (!(offset & 4))
			eq_set_consumer(card, (offset - REG_EQ_CONSUMER) / 8, value);
	} else if (within(offset, REG_CLEAR_INT, 8)) {
		eq_clear_interrupt(card, half_of_register(offset, value));
	} else if (offset == REG_RESET && value == RESET_VALUE) {
		pages_audit(card);
		card_reset(card);
		card->bus->reset(card->bus_ctx);
	} else if (!within(offset, CARD_MSIX_TABLE, MSIX_AREA_BYTES)) {
		violation(card, bad_register, "write of 0x%08x at 0x%x of BAR0", value, offset);
	}
}

static void ring_doorbell(struct card *card, u32 uar, u32 offset, u32 word0, u32 word1)
{
	card->doorbells++;
	/* A card that may not read the doorbell's record or WQE cannot act on it. */
	if (card->bus->is_master(card->bus_ctx))
		doorbell_at(card, offset)(card, uar, word0, word1);
}

static void write_half_doorbell(struct card *card, u32 uar, u32 offset, u32 word)
{
	u32 waiting = card->half_doorbell[uar].offset;
	bool second = offset & 4;

	if (waiting != (second ? offset - 4 : 0))
		violation(card, torn_doorbell, "UAR %u: the word at 0x%x is out of turn", uar,
			  offset);
	else if (second)
		ring_doorbell(card, uar, waiting, card->half_doorbell[uar].word, word);
	card->half_doorbell[uar].offset = second ? 0 : offset;
	card->half_doorbell[uar].word = word;
}

static void write_uar(struct card *card, u32 address, const void *data, size_t len)
{
	u32 uar, offset;

	if (within(address, UAR_COMMAND, 4 * (HCR_WORDS + 1)) && card->sw.cmd_doorbells) {
		for (size_t i = 0; i < len; i += 4)
			cmd_doorbell_write(card, (address + i - UAR_COMMAND) / 4, get32(data, i));
		return;
	}
	/* Processes may go on ringing after the card has stopped. */
	if (card->state != CARD_OPEN || card->dead)
		return;

	uar = address >> card->hca.uar_shift;
	offset = address - (uar << card->hca.uar_shift);
	if (!doorbell_at(card, offset)) {
		violation(card, bad_register, "write at 0x%x of UAR %u", offset, uar);
		diag_count(card, DIAG_BAD_DOORBELL);
	} else if (len == 8) {
		ring_doorbell(card, uar, offset, get32(data, 0), get32(data, 4));
	} else {
		write_half_doorbell(card, uar, offset, get32(data, 0));
	}
}

void card_write(struct card *card, unsigned int bar, u64 offset, const void *data, size_t len)
{
	if (is_ddr(card, bar)) {
		ddr_host_write(card, offset, data, len);
		return;
	}
	if (card->removed || !check_access(card, bar, offset, len))
		return;
	TRACE(card, bar_write, bar, offset, data, len);
	if (bar == CARD_BAR_UAR) {
		write_uar(card, offset, data, len);
		return;
	}
	for (size_t i = 0; i < len; i += 4)
		write_register(card, offset + i, get32(data, i));
}

static void write_posted(void *card, u64 where, u64 data)
{
	card_write(card, bits(where >> 32, 7, 0), (u32)where, &data, where >> 40);
}

void card_post_write(struct card *card, unsigned int bar, u64 offset, const void *data, size_t len)
{
	/* What does not fit is cut to a value that is still refused. */
	u64 where = MIN(offset, UINT32_MAX) | (u64)MIN(bar, 0xffu) << 32 |
		    (u64)MIN(len, 0xfff) << 40;
	u64 bytes = 0;

	if (len > sizeof(bytes))
		where |= 0xffULL << 32;
	memcpy(&bytes, data, MIN(len, sizeof(bytes)));
	engine_post(card->engine, write_posted, card, where, bytes);
}
