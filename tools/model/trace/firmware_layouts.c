// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The mailboxes that bring the card and its ports up. */
#include "trace/fields.h"
#include "trace/layouts.h"

const struct field query_fw_layout[] = {
	DEC(fw_rev_major, 0x00, 15, 0), DEC(fw_rev_minor, 0x04, 15, 0),
	DEC(fw_rev_subminor, 0x04, 31, 16), DEC(cmd_interface_rev, 0x08, 15, 0),
	DEC(log_max_outstanding_cmd, 0x0c, 7, 0), FLAG(dt, 0x0c, 31),
	FLAG(cmd_interface_db, 0x10, 0), WIDE(error_buf_start, 0x30, 0),
	DEC(error_buf_size, 0x38, 31, 0),
	ONLY(MEMFREE, DEC(fw_pages, 0x00, 31, 16), FLAG(wqe_h_mode, 0x08, 30),
	     FLAG(zb_wq_cq, 0x08, 31), WIDE(clr_int_base_addr, 0x20, 0),
	     WIDE(eq_arm_base_addr, 0x40, 0), WIDE(eq_set_ci_base_addr, 0x48, 0)),
	ONLY(TAVOR, WIDE(fw_base_addr, 0x20, 0), WIDE(fw_end_addr, 0x28, 0)),
	HEX(cmd_db_dw1, 0x50, 15, 0), HEX(cmd_db_dw0, 0x50, 31, 16), HEX(cmd_db_dw3, 0x54, 15, 0),
	HEX(cmd_db_dw2, 0x54, 31, 16), HEX(cmd_db_dw5, 0x58, 15, 0), HEX(cmd_db_dw4, 0x58, 31, 16),
	HEX(cmd_db_dw7, 0x5c, 15, 0), HEX(cmd_db_dw6, 0x5c, 31, 16),
	WIDE(cmd_db_addr_base, 0x60, 0),
	{}
};

const struct field query_dev_lim_layout[] = {
	DEC(log_max_qp, 0x10, 4, 0), DEC(log2_rsvd_qps, 0x10, 11, 8),
	DEC(log_max_qp_sz, 0x10, 23, 16), DEC(log_max_srq_sz, 0x10, 31, 24),
	DEC(log_max_ee, 0x14, 4, 0), DEC(log2_rsvd_ees, 0x14, 11, 8),
	DEC(log_max_srqs, 0x14, 20, 16), DEC(log2_rsvd_srqs, 0x14, 31, 28),
	DEC(log_max_cq, 0x18, 4, 0), DEC(log2_rsvd_cqs, 0x18, 11, 8),
	DEC(log_max_cq_sz, 0x18, 23, 16), DEC(log_max_eq, 0x1c, 2, 0),
	DEC(num_rsvd_eqs, 0x1c, 11, 8), DEC(log_max_mpts, 0x1c, 21, 16),
	ONLY(MEMFREE, DEC(log_max_eq_sz, 0x1c, 31, 24), DEC(log_max_mtts, 0x20, 5, 0),
	     DEC(log2_rsvd_rdbs, 0x2c, 31, 28), FLAG(rsz_srq, 0x30, 0)),
	ONLY(TAVOR, DEC(log_max_mtt_seg, 0x20, 5, 0), DEC(log_max_av, 0x24, 5, 0),
	     DEC(max_desc_sz, 0x50, 15, 0), DEC(max_sg, 0x50, 23, 16)),
	DEC(log2_rsvd_mrws, 0x20, 11, 8), DEC(log_max_mrw_sz, 0x20, 23, 16),
	DEC(log2_rsvd_mtts, 0x20, 31, 28), DEC(log_max_ra_res_qp, 0x28, 5, 0),
	DEC(log_max_ra_req_qp, 0x28, 21, 16), DEC(log_max_ra_res_global, 0x2c, 5, 0),
	DEC(num_ports, 0x34, 3, 0),
	DEC(max_vl, 0x34, 7, 4), DEC(max_port_width, 0x34, 11, 8), DEC(max_mtu, 0x34, 15, 12),
	DEC(local_ca_ack_delay, 0x34, 20, 16), DEC(log_max_gid, 0x38, 3, 0),
	HEX(log_max_pkey, 0x3c, 3, 0), HEX(stat_rate_support, 0x3c, 31, 16), FLAG(rc, 0x44, 0),
	FLAG(uc, 0x44, 1), FLAG(ud, 0x44, 2), FLAG(rd, 0x44, 3), FLAG(raw_ipv6, 0x44, 4),
	FLAG(raw_ether, 0x44, 5), FLAG(srq, 0x44, 6), FLAG(ipo_ib_checksum, 0x44, 7),
	FLAG(pkv, 0x44, 8), FLAG(qkv, 0x44, 9), FLAG(mw, 0x44, 16), FLAG(apm, 0x44, 17),
	FLAG(atm, 0x44, 18), FLAG(rm, 0x44, 19), FLAG(avp, 0x44, 20), FLAG(udm, 0x44, 21),
	FLAG(pg, 0x44, 24), FLAG(r, 0x44, 25), DEC(log_pg_sz, 0x48, 7, 0),
	DEC(uar_sz, 0x48, 21, 16), DEC(num_rsvd_uars, 0x48, 31, 28),
	DEC(log_max_mcg, 0x60, 7, 0), DEC(num_rsvd_mcgs, 0x60, 11, 8),
	DEC(log_max_qp_mcg, 0x60, 23, 16), DEC(log_max_rdds, 0x64, 5, 0),
	DEC(num_rsvd_rdds, 0x64, 15, 12), DEC(log_max_pd, 0x64, 21, 16),
	DEC(num_rsvd_pds, 0x64, 31, 28), DEC(qpc_entry_sz, 0x80, 15, 0),
	DEC(eec_entry_sz, 0x80, 31, 16), DEC(eqpc_entry_sz, 0x84, 15, 0),
	DEC(eeec_entry_sz, 0x84, 31, 16), DEC(cqc_entry_sz, 0x88, 15, 0),
	DEC(eqc_entry_sz, 0x88, 31, 16), DEC(uar_scratch_entry_sz, 0x8c, 15, 0),
	DEC(srq_entry_sz, 0x8c, 31, 16),
	ONLY(MEMFREE, DEC(max_desc_sz_sq, 0x50, 15, 0), DEC(max_sg_sq, 0x50, 23, 16),
	     DEC(max_desc_sz_rq, 0x54, 15, 0), DEC(max_sg_rq, 0x54, 23, 16),
	     DEC(mpt_entry_sz, 0x90, 15, 0), DEC(mtt_entry_sz, 0x90, 31, 16), FLAG(bmme, 0x94, 0),
	     FLAG(win_type, 0x94, 1), FLAG(mps, 0x94, 2), FLAG(bl, 0x94, 3), FLAG(zb, 0x94, 4),
	     FLAG(lif, 0x94, 5), DEC(log_pbl_sz, 0x94, 13, 8), HEX(resd_lkey, 0x98, 31, 0),
	     FLAG(lamr, 0x9c, 0), WIDE(max_icm_size, 0xa0, 0)),
	{}
};

const struct field query_adapter_layout[] = {
	ONLY(TAVOR, HEX(vendor_id, 0x00, 31, 0), HEX(device_id, 0x04, 31, 0),
	     HEX(revision_id, 0x08, 31, 0), FLAG(mode_pci, 0x14, 0), FLAG(mode_32bit, 0x14, 1)),
	DEC(intapin, 0x10, 31, 24), TEXT(vsd, 0x20, 0xd0),
	/* From mthca. The bytes of each word are in reverse order. */
	TEXT(board_id, 0xf0, 0x10),
	{}
};

static const struct field dimm_layout[] = {
	DEC(dimmsize, 0x00, 15, 0), FLAG(dimmstatus, 0x00, 24), FLAG(dh, 0x00, 25),
	FLAG(wo, 0x00, 26), FLAG(spd, 0x04, 0), DEC(sladr, 0x04, 3, 1), DEC(sock_num, 0x04, 5, 4),
	DEC(syn, 0x04, 9, 6), WIDE(dimm_start_adr, 0x10, 0),
	{}
};

static const struct field board_memory[] = {
	DEC(di, 0x10, 1, 0), DEC(ap, 0x10, 3, 2), FLAG(dh, 0x10, 4),
	GROUP("dimm0.", 0x40, dimm_layout), GROUP("dimm1.", 0x60, dimm_layout),
	{}
};

const struct field enable_lam_layout[] = {
	WIDE(lam_start_adr, 0x00, 0), WIDE(lam_end_adr, 0x08, 0), GROUP("", 0x00, board_memory),
	{}
};

const struct field query_ddr_layout[] = {
	WIDE(ddr_start_adr, 0x00, 0), WIDE(ddr_end_adr, 0x08, 0), GROUP("", 0x00, board_memory),
	GROUP("dimm2.", 0x80, dimm_layout), GROUP("dimm3.", 0xa0, dimm_layout),
	{}
};

const struct field mapping_layout[] = {
	WIDE(va, 0x00, 12), WIDE(pa, 0x08, 12), DEC(log2size, 0x0c, 5, 0),
	{}
};

static const struct field context_tables[] = {
	WIDE(qpc_base_addr, 0x10, 7), DEC(log_num_of_qp, 0x14, 4, 0), WIDE(eec_base_addr, 0x20, 7),
	DEC(log_num_of_ee, 0x24, 4, 0), WIDE(srqc_base_addr, 0x28, 5),
	DEC(log_num_of_srq, 0x2c, 4, 0), WIDE(cqc_base_addr, 0x30, 6),
	DEC(log_num_of_cq, 0x34, 4, 0), WIDE(eqpc_base_addr, 0x40, 0),
	WIDE(eeec_base_addr, 0x50, 0), WIDE(eqc_base_addr, 0x60, 6), DEC(log_num_eq, 0x64, 3, 0),
	WIDE(rdb_base_addr, 0x70, 0),
	{}
};

static const struct field multicast_table[] = {
	WIDE(mc_base_addr, 0x00, 0), DEC(log_mc_table_entry_sz, 0x10, 15, 0),
	DEC(mc_table_hash_sz, 0x14, 16, 0), DEC(log_mc_table_sz, 0x18, 4, 0),
	DEC(mc_hash_fn, 0x18, 26, 24),
	{}
};

static const struct field translation_tables[] = {
	WIDE(mpt_base_adr, 0x00, 0), DEC(log_mpt_sz, 0x08, 5, 0), DEC(pfto, 0x08, 12, 8),
	WIDE(mtt_base_addr, 0x10, 0),
	ONLY(TAVOR, DEC(mtt_segment_size, 0x08, 18, 16), DEC(mtt_version, 0x0c, 7, 0)),
	{}
};

static const struct field uar_tables[] = {
	WIDE(uar_base_addr, 0x00, 20), DEC(uar_page_sz, 0x08, 7, 0),
	WIDE(uar_scratch_base_addr, 0x10, 0),
	ONLY(MEMFREE, DEC(log_max_uars, 0x08, 11, 8), DEC(log_uar_entry_sz, 0x08, 21, 16),
	     WIDE(uar_context_base_addr, 0x18, 0)),
	{}
};

const struct field init_hca_layout[] = {
	DEC(time_stamp_granularity, 0x0c, 23, 16), DEC(hca_core_clock, 0x0c, 31, 24),
	HEX(router_qp, 0x10, 23, 8), FLAG(re, 0x10, 31), FLAG(udp, 0x14, 0), FLAG(he, 0x14, 1),
	FLAG(ce, 0x14, 3), FLAG(sph, 0x14, 4), FLAG(rph, 0x14, 5), DEC(responder_exu, 0x14, 11, 8),
	DEC(wqe_quota, 0x14, 30, 16), FLAG(wqe_quota_en, 0x14, 31), GROUP("", 0x20, context_tables),
	GROUP("", 0xc0, multicast_table), GROUP("", 0xf0, translation_tables),
	GROUP("", 0x120, uar_tables),
	ONLY(TAVOR, FLAG(ud, 0x14, 2), HEX(udav_l_key, 0xb0, 31, 0), HEX(udav_pd, 0xb4, 23, 0),
	     FLAG(udav_xlation_en, 0xb4, 29)),
	/* From mthca. */
	FLAG(sinai_keys, 0x0c, 0),
	{}
};

const struct field init_ib_layout[] = {
	DEC(vl_cap, 0x00, 7, 4), DEC(port_width_cap, 0x00, 11, 8), DEC(mtu_cap, 0x00, 15, 12),
	FLAG(g0, 0x00, 16), FLAG(ng, 0x00, 17), FLAG(sig, 0x00, 18), DEC(max_gid, 0x04, 15, 0),
	HEX(max_pkey, 0x08, 15, 0), WIDE(guid0, 0x10, 0), WIDE(node_guid, 0x18, 0),
	WIDE(system_image_guid, 0x20, 0),
	{}
};

const struct field set_ib_layout[] = {
	FLAG(rqk, 0x00, 0), FLAG(sig, 0x00, 18), HEX(capability_mask, 0x04, 31, 0),
	WIDE(system_image_guid, 0x08, 0),
	{}
};

static const struct choice mad_classes[] = {
	{ 0x01, "SUBN" }, { 0x04, "PERF" }, { 0x09, "VENDOR1" }, { 0x0a, "VENDOR2" },
	{ 0x81, "SUBN_DIRECTED" },
	{}
};

static const struct choice mad_methods[] = {
	{ 0x01, "GET" }, { 0x02, "SET" }, { 0x05, "TRAP" }, { 0x07, "TRAP_REPRESS" },
	{ 0x81, "GET_RESP" },
	{}
};

const struct field mad_ifc_layout[] = {
	/* InfiniBand's common MAD header. */
	DEC(base_version, 0x00, 31, 24), CHOICE(class, 0x00, 23, 16, mad_classes),
	DEC(class_version, 0x00, 15, 8), CHOICE(method, 0x00, 7, 0, mad_methods),
	HEX(status, 0x04, 31, 16), HEX(class_specific, 0x04, 15, 0), WIDE(tid, 0x08, 0),
	HEX(attr_id, 0x10, 31, 16), HEX(attr_mod, 0x14, 31, 0), BYTES(class_header, 0x18, 0x28),
	BYTES(data, 0x40, 0xc0),
	/* The MAD's completion, where mthca puts it. The layouts differ from 0x104 on. */
	HEX(my_qpn, 0x100, 23, 0), HEX(rqpn, 0x108, 23, 0), DEC(sl, 0x10c, 31, 28),
	FLAG(g, 0x10c, 23), DEC(ml_path, 0x10c, 22, 16), DEC(rlid, 0x10c, 15, 0),
	DEC(pkey_indx, 0x110, 15, 0), BYTES(grh, 0x140, 40),
	{}
};

const struct field diag_layout[] = {
	DEC(rq_num_lle, 0x00, 31, 0), DEC(sq_num_lle, 0x04, 31, 0), DEC(rq_num_lqpoe, 0x08, 31, 0),
	DEC(sq_num_lqpoe, 0x0c, 31, 0), DEC(rq_num_leeoe, 0x10, 31, 0),
	DEC(sq_num_leeoe, 0x14, 31, 0), DEC(rq_num_lpe, 0x18, 31, 0), DEC(sq_num_lpe, 0x1c, 31, 0),
	DEC(rq_num_wrfe, 0x20, 31, 0), DEC(sq_num_wrfe, 0x24, 31, 0), DEC(sq_num_mwbe, 0x2c, 31, 0),
	DEC(sq_num_bre, 0x34, 31, 0), DEC(rq_num_lae, 0x38, 31, 0), DEC(sq_num_rire, 0x44, 31, 0),
	DEC(rq_num_rire, 0x48, 31, 0), DEC(sq_num_rae, 0x4c, 31, 0), DEC(rq_num_rae, 0x50, 31, 0),
	DEC(sq_num_roe, 0x54, 31, 0), DEC(rq_num_roe, 0x58, 31, 0), DEC(sq_num_tree, 0x5c, 31, 0),
	DEC(sq_num_rree, 0x64, 31, 0), DEC(sq_num_lrdve, 0x6c, 31, 0),
	DEC(rq_num_rirdre, 0x70, 31, 0), DEC(sq_num_rabrte, 0x7c, 31, 0),
	DEC(sq_num_ieecne, 0x84, 31, 0), DEC(sq_num_ieecse, 0x8c, 31, 0),
	DEC(rq_num_oos, 0x100, 31, 0), DEC(sq_num_oos, 0x104, 31, 0), DEC(rq_num_mce, 0x108, 31, 0),
	DEC(rq_num_rsync, 0x110, 31, 0), DEC(sq_num_rsync, 0x114, 31, 0),
	DEC(rq_num_udsdprd, 0x118, 31, 0), DEC(rq_num_ucsdprd, 0x120, 31, 0),
	DEC(num_cqovf, 0x1a0, 31, 0), DEC(num_eqovf, 0x1a4, 31, 0), DEC(num_baddb, 0x1a8, 31, 0),
	{}
};
