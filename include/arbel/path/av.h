/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Packing the address of verbs into an address vector. */
#ifndef ARBEL_PATH_AV_H
#define ARBEL_PATH_AV_H

#include <arbel/hw/av.h>

/**
 * arbel_av_pack() - set the fields that a datagram's vector and a QP's path have in common
 * @av: the vector; its other fields are left alone
 * @attr: the address, which is not trusted
 * @port: a port that exists
 * @gids: the length of each port's GID table
 * @rate: the family's code for the static rate
 *
 * Return: 0, or -EINVAL for a service level or GID index that is out of range.
 */
static inline int arbel_av_pack(struct arbel_av *av, const struct arbel_ah_attr *attr, u32 port,
				u32 gids, u32 rate)
{
	bool global = arbel_ah_is_global(attr);

	if (attr->sl > arbel_extract(ARBEL_AV_SL, ~0U) || (global && attr->grh.sgid_index >= gids))
		return -EINVAL;
	arbel_set(av, ARBEL_AV_PORT, port);
	arbel_set(av, ARBEL_AV_DLID, arbel_ah_lids(attr)->dlid);
	arbel_set(av, ARBEL_AV_PATH_BITS, arbel_ah_lids(attr)->src_path_bits);
	arbel_set(av, ARBEL_AV_SL, attr->sl);
	arbel_set(av, ARBEL_AV_STATIC_RATE, rate);
	arbel_set(av, ARBEL_AV_GRH, global);
	if (!global)
		return 0;

	arbel_set(av, ARBEL_AV_GID_INDEX, (port - 1) * gids + attr->grh.sgid_index);
	arbel_set(av, ARBEL_AV_HOP_LIMIT, attr->grh.hop_limit);
	arbel_set(av, ARBEL_AV_TCLASS, attr->grh.traffic_class);
	arbel_set(av, ARBEL_AV_FLOW_LABEL, attr->grh.flow_label);
	memcpy(arbel_av_dgid(av), &attr->grh.dgid, sizeof(attr->grh.dgid));
	return 0;
}

/* Call last on a datagram's vector: without a GRH, the card wants a GID that ends in 2. */
static inline void arbel_av_finish_datagram(struct arbel_av *av, u32 pdn)
{
	arbel_set(av, ARBEL_AV_PD, pdn);
	arbel_set(av, ARBEL_AV_MSG, ARBEL_AV_MSG_2048);
	if (!arbel_get(av, ARBEL_AV_GRH))
		arbel_set64(av, ARBEL_AV_DGID_LOW, 2);
}

#endif
