// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reading the current completion of an extended poll. */
#include "provider.h"

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *ex)
{
	return to_cq_ex(ex)->current.opcode;
}

static u32 read_vendor_err(struct ibv_cq_ex *ex)
{
	return to_cq_ex(ex)->current.vendor_err;
}

static u32 read_byte_len(struct ibv_cq_ex *ex)
{
	return to_cq_ex(ex)->current.byte_len;
}

static __be32 read_imm_data(struct ibv_cq_ex *ex)
{
	return to_cq_ex(ex)->current.imm_data;
}

static u32 read_qp_num(struct ibv_cq_ex *ex)
{
	return to_cq_ex(ex)->current.qp_num;
}

static u32 read_src_qp(struct ibv_cq_ex *ex)
{
	return to_cq_ex(ex)->current.src_qp;
}

static unsigned int read_wc_flags(struct ibv_cq_ex *ex)
{
	return to_cq_ex(ex)->current.wc_flags;
}

static u32 read_slid(struct ibv_cq_ex *ex)
{
	return to_cq_ex(ex)->current.slid;
}

static u8 read_sl(struct ibv_cq_ex *ex)
{
	return to_cq_ex(ex)->current.sl;
}

static u8 read_dlid_path_bits(struct ibv_cq_ex *ex)
{
	return to_cq_ex(ex)->current.dlid_path_bits;
}

void arbel_cq_set_readers(struct ibv_cq_ex *ex)
{
	ex->read_opcode = read_opcode;
	ex->read_vendor_err = read_vendor_err;
	ex->read_byte_len = read_byte_len;
	ex->read_imm_data = read_imm_data;
	ex->read_qp_num = read_qp_num;
	ex->read_src_qp = read_src_qp;
	ex->read_wc_flags = read_wc_flags;
	ex->read_slid = read_slid;
	ex->read_sl = read_sl;
	ex->read_dlid_path_bits = read_dlid_path_bits;
}
