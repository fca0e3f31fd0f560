// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The data segments of a WQE: checking them, and copying through them. */
#include "core/card.h"
#include "core/rules.h"
#include "memory/mem.h"
#include "transport/wqe.h"

#define DATA_INLINE		FIELD(0x00, 31, 31)
#define DATA_ADDRESS		0x08
#define INLINE_LENGTH		FIELD(0x00, 9, 0)
#define INLINE_HEADER		4

static u32 segment_length(const struct sg_list *list, const u8 *segment)
{
	u32 length = get(segment, DATA_LENGTH);

	if (get(segment, DATA_INLINE))
		return get(segment, INLINE_LENGTH);
	return !length && list->huge_zero ? BIT(31) : length;
}

static size_t segment_size(const u8 *segment)
{
	if (get(segment, DATA_INLINE))
		return roundup(INLINE_HEADER + get(segment, INLINE_LENGTH), WQE_UNIT);
	return WQE_UNIT;
}

bool sg_parse_send(struct card *card, struct sg_list *list, const u8 *start, const u8 *end)
{
	*list = (struct sg_list) {
		.start = start,
		.end = end,
		.huge_zero = card->sw.empty_segment,
	};
	for (const u8 *segment = start; segment < end; segment += segment_size(segment)) {
		bool is_inline = get(segment, DATA_INLINE);
		u32 length = get(segment, DATA_LENGTH);

		if (is_inline && (length != get(segment, INLINE_LENGTH) ||
				  segment_size(segment) > (size_t)(end - segment))) {
			violation(card, wqe_size, "%u inline bytes in a space of %td", length,
				  end - segment);
			return false;
		}
		if (!is_inline && !length)
			violation(card, empty_segment, "L_Key %#x", get32(segment, DATA_LKEY));
		list->has_inline |= is_inline;
		list->length += segment_length(list, segment);
	}
	return true;
}

bool sg_parse_recv(struct card *card, struct sg_list *list, const u8 *start, const u8 *end)
{
	for (const u8 *segment = start; segment < end; segment += WQE_UNIT) {
		if (get(segment, DATA_INLINE)) {
			violation(card, wqe_inline, "in a receive");
			return false;
		}
	}
	return sg_parse_send(card, list, start, end);
}

/* Copies into @to, or else out of @from. */
static bool data_copy(struct card *card, u32 pd, const struct sg_list *list, u64 offset, u8 *to,
		      const u8 *from, u32 len)
{
	const u8 *segment = list->start;

	for (u32 done = 0; done < len; segment += segment_size(segment)) {
		u32 length = segment_length(list, segment), lkey = get32(segment, DATA_LKEY);
		u64 address = get64(segment, DATA_ADDRESS) + offset;
		bool ok = true;
		u32 part;

		if (offset >= length) {
			offset -= length;
			continue;
		}
		part = MIN(len - done, length - offset);
		if (!to)
			ok = mem_write(card, lkey, pd, MEM_LOCAL_WRITE, address, from + done, part);
		else if (get(segment, DATA_INLINE))
			memcpy(to + done, segment + INLINE_HEADER + offset, part);
		else
			ok = mem_read(card, lkey, pd, MEM_LOCAL_READ, address, to + done, part);
		if (!ok)
			return false;
		done += part;
		offset = 0;
	}
	return true;
}

bool sg_gather(struct card *card, u32 pd, const struct sg_list *list, u64 offset, void *to,
	       u32 len)
{
	return data_copy(card, pd, list, offset, to, NULL, len);
}

bool sg_scatter(struct card *card, u32 pd, const struct sg_list *list, u64 offset,
		const void *from, u32 len)
{
	return data_copy(card, pd, list, offset, NULL, from, len);
}
