// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What firmware says about itself and the card.
 * The figures are those of a Sinai on 1.2.0, and in Tavor mode of an Arbel on 4.6.2 and 4.8.
 */
#include "core/regs.h"
#include "firmware/firmware.h"
#include "firmware/hcr.h"
#include "memory/mpt.h"

#define QUERY_BYTES		0x100

#define CAPS_OF_REAL_CARDS	0x00370347
#define CAP_CHECKSUM		BIT(7)
#define CAP_WINDOWS		BIT(16)

#define ADAPTER_BOARD_ID	(0x20 + 0xd0)
#define DIAG_TRANSPORT		2

u8 fw_cmd_query(struct card *card, struct cmd *cmd)
{
	const struct chip *chip = card->chip;
	const u16 *version = card->sw.old_firmware ? chip->old_firmware : chip->firmware;
	u64 regs = card->bus->bar_address(card->bus_ctx, CARD_BAR_REGS);
	u8 box[QUERY_BYTES] = {};

	put(box, 0x00, 15, 0, version[0]);
	put(box, 0x04, 15, 0, version[1]);
	put(box, 0x04, 31, 16, version[2]);
	put(box, 0x08, 15, 0, 1);			/* command interface revision */
	put(box, 0x0c, 7, 0, family_of(card)->log_max_commands);
	put64(box, 0x30, regs + REG_ERROR_BUFFER);
	put32(box, 0x38, ERROR_BUFFER_WORDS);
	if (in_tavor_mode(card)) {
		put64(box, 0x20, card->icm->origin + card->icm->size);
		put64(box, 0x28, card->icm->origin + card->icm->ddr_bytes - 1);
	} else {
		put(box, 0x00, 31, 16, FIRMWARE_PAGES);
		put64(box, 0x20, regs + REG_CLEAR_INT);
		put64(box, 0x40, regs + REG_EQ_ARM);
		put64(box, 0x48, regs + REG_EQ_CONSUMER);
	}
	if (card->sw.cmd_doorbells) {
		put(box, 0x10, 0, 0, 1);
		for (unsigned int word = 0; word <= HCR_WORDS; word += 2) {
			put(box, 0x50 + 2 * word, 31, 16, 4 * word);
			put(box, 0x50 + 2 * word, 15, 0, 4 * (word + 1));
		}
		put64(box, 0x60, card->bus->bar_address(card->bus_ctx, CARD_BAR_UAR) + UAR_COMMAND);
	}
	return cmd_reply(card, cmd, box, sizeof(box));
}

static u32 capabilities(const struct card *card)
{
	u32 caps = CAPS_OF_REAL_CARDS;

	if (card_has_checksum(card))
		caps |= CAP_CHECKSUM;
	if (!card_has_windows(card))
		caps &= ~CAP_WINDOWS;
	return caps & ~card->sw.hidden_caps;
}

static u32 log_offered(const struct card *card, unsigned int table)
{
	return MIN(icm_kinds[table].log_max, card->sw.log_max_objects);
}

struct limit {
	u8 offset, high, low;
	u32 value;
};

static void put_limits(u8 *box, const struct limit *limits, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put(box, limits[i].offset, limits[i].high, limits[i].low, limits[i].value);
}

static void put_memfree_limits(const struct card *card, u8 *box)
{
	const struct limit limits[] = {
		{ 0x1c, 31, 24, LOG_MAX_EQES },
		{ 0x20, 5, 0, icm_kinds[ICM_MTT].log_max },
		{ 0x54, 15, 0, family_of(card)->max_wqe_bytes },
		{ 0x54, 23, 16, family_of(card)->max_sges },
		{ 0x64, 21, 16, 23 },			/* log2 of the PDs */
		{ 0x64, 31, 28, 4 },			/* reserved PDs */
		{ 0x90, 15, 0, icm_kinds[ICM_MPT].entry_size },
		{ 0x90, 31, 16, MTT_BYTES },
	};

	put_limits(box, limits, ARRAY_SIZE(limits));
	put64(box, 0xa0, MAX_ICM_BYTES);
}

/* No PD is reserved, and the reserved MTTs are whole segments. */
static const struct limit tavor_limits[] = {
	{ 0x20, 5, 0, 24 },				/* log2 of the MTT segments */
	{ 0x24, 5, 0, 24 },				/* of the address vectors */
	{ 0x64, 21, 16, 24 },				/* and of the PDs */
};

u8 fw_cmd_query_limits(struct card *card, struct cmd *cmd)
{
	const struct family *family = family_of(card);
	const struct limit limits[] = {
		{ 0x10, 4, 0, log_offered(card, ICM_QP) },
		{ 0x10, 11, 8, LOG_RESERVED_QPS },
		{ 0x10, 23, 16, family->log_max_wqes },
		{ 0x10, 31, 24, family->log_max_wqes },
		{ 0x14, 20, 16, icm_kinds[ICM_SRQ].log_max },
		{ 0x14, 31, 28, LOG_RESERVED_SRQS },
		{ 0x18, 4, 0, log_offered(card, ICM_CQ) },
		{ 0x18, 11, 8, LOG_RESERVED_CQS },
		{ 0x18, 23, 16, LOG_MAX_CQES },
		{ 0x1c, 2, 0, card->sw.log_max_eqs },
		{ 0x1c, 21, 16, log_offered(card, ICM_MPT) },
		{ 0x20, 11, 8, LOG_RESERVED_MPTS },
		{ 0x20, 23, 16, 64 },			/* log2 of the longest region */
		{ 0x20, 31, 28, LOG_RESERVED_MTTS },
		{ 0x28, 5, 0, LOG_MAX_RESPONDER_READS },
		{ 0x28, 21, 16, LOG_MAX_INITIATOR_READS },
		{ 0x2c, 5, 0, icm_kinds[ICM_RDB].log_max },
		{ 0x34, 3, 0, card->chip->ports },
		{ 0x34, 7, 4, MAX_VL_CODE },
		{ 0x34, 11, 8, MAX_PORT_WIDTH },
		{ 0x34, 15, 12, MAX_MTU_CODE },
		{ 0x34, 20, 16, ACK_DELAY },
		{ 0x38, 3, 0, card->sw.log_gids },
		{ 0x3c, 3, 0, card->sw.log_pkeys },
		{ 0x3c, 31, 16, card->sw.static_rates },
		{ 0x44, 31, 0, capabilities(card) },
		{ 0x48, 7, 0, ICM_PAGE_SHIFT },
		{ 0x48, 21, 16, __builtin_ctz(CARD_UAR_SIZE >> 20) },
		{ 0x48, 31, 28, RESERVED_UARS },
		{ 0x50, 15, 0, family->max_wqe_bytes },
		{ 0x50, 23, 16, family->max_sges },
		{ 0x60, 7, 0, icm_kinds[ICM_MGM].log_max },
		{ 0x60, 23, 16, LOG_MAX_MGM_QPS },
		/* End-to-end contexts are as large as a QP's, though nothing uses them. */
		{ 0x80, 15, 0, icm_kinds[ICM_QP].entry_size },
		{ 0x80, 31, 16, icm_kinds[ICM_QP].entry_size },
		{ 0x84, 15, 0, icm_kinds[ICM_EQP].entry_size },
		{ 0x84, 31, 16, icm_kinds[ICM_EQP].entry_size },
		{ 0x88, 15, 0, icm_kinds[ICM_CQ].entry_size },
		{ 0x88, 31, 16, icm_kinds[ICM_EQ].entry_size },
		{ 0x8c, 15, 0, UAR_SCRATCH_BYTES },
		{ 0x8c, 31, 16, icm_kinds[ICM_SRQ].entry_size },
	};
	u8 box[QUERY_BYTES] = {};

	put_limits(box, limits, ARRAY_SIZE(limits));
	if (in_tavor_mode(card))
		put_limits(box, tavor_limits, ARRAY_SIZE(tavor_limits));
	else
		put_memfree_limits(card, box);
	return cmd_reply(card, cmd, box, sizeof(box));
}

u8 fw_cmd_query_adapter(struct card *card, struct cmd *cmd)
{
	const char *board_id = card->chip->board_id;
	u8 box[QUERY_BYTES] = {};

	if (in_tavor_mode(card)) {
		put32(box, 0x00, VENDOR_MELLANOX);
		put32(box, 0x04, card->chip->device_id);
		put32(box, 0x08, card->chip->revision);
	}
	put(box, 0x10, 31, 24, card->sw.intapin);
	/* The bytes of each word are reversed. */
	for (size_t i = 0; board_id[i]; i++)
		box[ADAPTER_BOARD_ID + (i ^ 3)] = board_id[i];
	return cmd_reply(card, cmd, box, sizeof(box));
}

u8 fw_cmd_diag(struct card *card, struct cmd *cmd)
{
	u8 box[DIAG_BYTES];

	if (!card->sw.diag)
		return STATUS_BAD_OP;
	if (cmd->op != DIAG_TRANSPORT)
		return cmd_bad_modifier(card, cmd);
	for (size_t i = 0; i < ARRAY_SIZE(card->diag); i++)
		put32(box, 4 * i, card->diag[i]);
	return cmd_reply(card, cmd, box, sizeof(box));
}
