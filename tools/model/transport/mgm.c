// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The multicast group table: a hash table in ICM whose chains software links. */
#include "core/cmd.h"
#include "memory/icm.h"
#include "transport/mgm.h"

#define MGM_NEXT	FIELD(0x00, 31, 6)
#define MGM_GID		0x10
#define MGM_MEMBERS	0x20
#define MGM_MAX_BYTES	1024
#define MEMBER_VALID	BIT(31)
#define GID_BYTES	16

/* Firmware's function is not known, and software has to ask, so any will do. */
static u32 hash(const struct card *card, const u8 *gid)
{
	u32 sum = 0;

	if (card->sw.mgm_hash)
		return 0;
	for (unsigned int i = 0; i < GID_BYTES; i++)
		sum = sum * 31 + gid[i];
	return sum % card->hca.mgm_hash_size;
}

static u32 entry_size(const struct card *card)
{
	return card->icm->table[ICM_MGM].entry_size;
}

static bool check_index(struct card *card, u32 index)
{
	if (index < card->icm->table[ICM_MGM].entries)
		return true;
	violation(card, mgm_entry, "index 0x%x is past the table", index);
	return false;
}

static bool read_entry(struct card *card, u32 index, u8 *entry)
{
	return check_index(card, index) &&
	       icm_read(card, icm_entry(card, ICM_MGM, index), entry, entry_size(card));
}

static bool find_group(struct card *card, const u8 *gid, u8 *entry)
{
	u32 index = hash(card, gid);

	for (u32 left = card->icm->table[ICM_MGM].entries; left; left--) {
		if (!read_entry(card, index, entry))
			return false;
		if (!memcmp(entry + MGM_GID, gid, GID_BYTES))
			return true;
		index = get(entry, MGM_NEXT);
		if (!index)
			return false;
	}
	violation(card, mgm_entry, "the chain through 0x%x has no end", index);
	return false;
}

unsigned int mgm_members(struct card *card, const u8 gid[16], u32 qpns[MGM_MAX_QPS])
{
	unsigned int count = 0, size = entry_size(card);
	u8 entry[MGM_MAX_BYTES];

	if (card->state != CARD_OPEN || !find_group(card, gid, entry))
		return 0;
	/* The first empty place ends the list: mthca keeps it packed. */
	for (u32 at = MGM_MEMBERS; at < size && get32(entry, at) & MEMBER_VALID; at += 4)
		qpns[count++] = get(entry, at, 23, 0);
	return count;
}

u8 mgm_cmd_read(struct card *card, struct cmd *cmd)
{
	u8 entry[MGM_MAX_BYTES];

	if (!read_entry(card, cmd->mod, entry))
		return STATUS_BAD_INDEX;
	return cmd_reply(card, cmd, entry, entry_size(card));
}

u8 mgm_cmd_write(struct card *card, struct cmd *cmd)
{
	u8 entry[MGM_MAX_BYTES];

	if (!cmd_read(card, cmd, entry, entry_size(card)))
		return STATUS_BAD_PARAM;
	if (!check_index(card, cmd->mod) || !check_index(card, get(entry, MGM_NEXT)) ||
	    !icm_write(card, icm_entry(card, ICM_MGM, cmd->mod), entry, entry_size(card)))
		return STATUS_BAD_INDEX;
	return STATUS_OK;
}

u8 mgm_cmd_hash(struct card *card, struct cmd *cmd)
{
	u8 gid[GID_BYTES];

	if (!cmd_read(card, cmd, gid, sizeof(gid)))
		return STATUS_BAD_PARAM;
	cmd->out = hash(card, gid);
	return STATUS_OK;
}
