// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The contexts of queues, and the entries of the MPT, MTT and multicast tables. */
#include "trace/fields.h"
#include "trace/layouts.h"

#define QP_SERVICE_TYPE		FIELD(0x08, 18, 16)
#define MPT_IS_REGION		FIELD(0x00, 8, 8)
#define MPT_IS_PHYSICAL		FIELD(0x00, 9, 9)

static const struct choice arm_states[] = {
	{ 0x0, "NONE" }, { 0x6, "ARMED_SOLICITED" }, { 0x9, "ARMED" }, { 0xa, "FIRED" },
	{ 0xb, "ALWAYS_ARMED" },
	{}
};

static const struct choice tavor_eq_states[] = {
	{ 1, "ARMED" }, { 2, "FIRED" }, { 3, "ALWAYS_ARMED" },
	{}
};

static const struct choice tavor_cq_states[] = {
	{ 0x0, "NONE" }, { 0x1, "ARMED" }, { 0x4, "ARMED_SOLICITED" }, { 0xa, "FIRED" },
	{}
};

const struct field eq_context_layout[] = {
	ONLY(MEMFREE, CHOICE(st, 0x00, 11, 8, arm_states)),
	ONLY(TAVOR, CHOICE(st, 0x00, 9, 8, tavor_eq_states), DEC(usr_page, 0x0c, 23, 0),
	     HEX(pd, 0x10, 23, 0), DEC(lost_count, 0x18, 31, 0)),
	FLAG(oi, 0x00, 17), FLAG(tr, 0x00, 18),
	DEC(owner, 0x00, 27, 24), DEC(status, 0x00, 31, 28), WIDE(start_address, 0x04, 0),
	DEC(log_eq_size, 0x0c, 28, 24), HEX(intr, 0x14, 7, 0),
	ONLY(MEMFREE, HEX(pd, 0x18, 23, 0)),
	HEX(lkey, 0x1c, 31, 0), DEC(consumer_indx, 0x28, 31, 0), DEC(producer_indx, 0x2c, 31, 0),
	{}
};

const struct field cq_context_layout[] = {
	ONLY(MEMFREE, CHOICE(st, 0x00, 11, 8, arm_states)),
	ONLY(TAVOR, CHOICE(st, 0x00, 11, 8, tavor_cq_states)),
	FLAG(oi, 0x00, 17), DEC(status, 0x00, 31, 28),
	WIDE(start_address, 0x04, 0), DEC(usr_page, 0x0c, 23, 0), DEC(log_cq_size, 0x0c, 28, 24),
	DEC(c_eqn, 0x14, 7, 0), HEX(pd, 0x18, 23, 0), HEX(l_key, 0x1c, 31, 0),
	DEC(last_notified_indx, 0x20, 31, 0), DEC(solicit_producer_indx, 0x24, 31, 0),
	ONLY(MEMFREE, DEC(consumer_counter, 0x28, 31, 0), DEC(producer_counter, 0x2c, 31, 0)),
	ONLY(TAVOR, DEC(consumer_indx, 0x28, 31, 0), DEC(producer_indx, 0x2c, 31, 0)),
	HEX(cqn, 0x30, 23, 0),
	ONLY(MEMFREE, DEC(cq_ci_db_record, 0x34, 31, 0), DEC(cq_state_db_record, 0x38, 31, 0)),
	/* Reserved in the mem-free layouts, but mthca fills them in there too. */
	FLAG(tr, 0x00, 18), DEC(e_eqn, 0x10, 7, 0),
	{}
};

const struct field resize_cq_layout[] = {
	WIDE(start_addr, 0x04, 0), DEC(log_cq_size, 0x0c, 28, 24), HEX(l_key, 0x1c, 31, 0),
	{}
};

static const struct field memfree_srq_context[] = {
	HEX(srqn, 0x00, 23, 0), DEC(log_srq_size, 0x00, 27, 24), DEC(state, 0x00, 31, 28),
	HEX(l_key, 0x04, 31, 0), DEC(srq_db_record_index, 0x08, 31, 0), DEC(usr_page, 0x0c, 23, 0),
	DEC(log_rq_stride, 0x0c, 31, 29), WIDE(wqe_base_adr, 0x10, 6), HEX(pd, 0x18, 23, 0),
	DEC(wqe_cnt, 0x1c, 15, 0), DEC(lwm, 0x1c, 31, 16), DEC(srq_wqe_counter, 0x20, 15, 0),
	/* Reserved in the layouts. mthca fills it in. */
	DEC(eqn, 0x18, 31, 24),
	{}
};

static const struct field tavor_srq_context[] = {
	HEX(wqe_addr_h, 0x00, 31, 0), DEC(ds, 0x04, 5, 0), ADDR(next_wqe_addr_l, 0x04, 6),
	HEX(pd, 0x08, 23, 0), DEC(state, 0x08, 31, 28), HEX(l_key, 0x0c, 31, 0),
	DEC(uar, 0x10, 23, 0), DEC(wqe_cnt, 0x14, 15, 0), DEC(lwm, 0x14, 31, 16),
	{}
};

const struct field srq_context_layout[] = {
	ONLY(MEMFREE, GROUP("", 0x00, memfree_srq_context)),
	ONLY(TAVOR, GROUP("", 0x00, tavor_srq_context)),
	{}
};

/* What the address path of a QP and the address vector of a datagram have in common. */
const struct field route_layout[] = {
	DEC(port_number, 0x00, 25, 24), DEC(rlid, 0x04, 15, 0), DEC(my_lid_path_bits, 0x04, 22, 16),
	FLAG(g, 0x04, 23), DEC(hop_limit, 0x08, 7, 0), DEC(max_stat_rate, 0x08, 10, 8),
	DEC(mgid_index, 0x08, 21, 16), HEX(flow_label, 0x0c, 19, 0), HEX(tclass, 0x0c, 27, 20),
	DEC(sl, 0x0c, 31, 28), BYTES(rgid, 0x10, 16),
	{}
};

static const struct field address_path[] = {
	DEC(pkey_index, 0x00, 6, 0), GROUP("", 0x00, route_layout), DEC(rnr_retry, 0x04, 31, 29),
	DEC(ack_timeout, 0x08, 31, 27),
	{}
};

const struct choice service_types[] = {
	{ 0, "RC" }, { 1, "UC" }, { 2, "RD" }, { 3, "UD" }, { 7, "MLX" },
	{}
};

static const struct choice qp_states[] = {
	{ 0, "RST" }, { 1, "INIT" }, { 2, "RTR" }, { 3, "RTS" }, { 4, "SQERR" }, { 5, "SQD" },
	{ 6, "ERR" }, { 7, "DRAINING" },
	{}
};

static const struct choice migration_states[] = {
	{ 0, "ARMED" }, { 1, "REARM" }, { 3, "MIGRATED" },
	{}
};

static const struct field qp_context[] = {
	FLAG(de, 0x00, 8), CHOICE(pm_state, 0x00, 12, 11, migration_states),
	CHOICE(st, 0x00, 18, 16, service_types), CHOICE(state, 0x00, 31, 28, qp_states),
	ONLY(MEMFREE, DEC(sched_queue, 0x08, 3, 0), FLAG(rlky, 0x08, 4),
	     DEC(log_sq_stride, 0x08, 10, 8), DEC(log_sq_size, 0x08, 14, 11),
	     DEC(log_rq_stride, 0x08, 18, 16), DEC(log_rq_size, 0x08, 22, 19)),
	ONLY(TAVOR, DEC(sched_queue, 0x04, 3, 0), HEX(next_snd_wqe_0, 0x80, 31, 0),
	     HEX(next_snd_wqe_1, 0x84, 31, 0), HEX(next_rcv_wqe_0, 0xa0, 31, 0),
	     HEX(next_rcv_wqe_1, 0xa4, 31, 0)),
	DEC(msg_max, 0x08, 28, 24), DEC(mtu, 0x08, 31, 29),
	DEC(usr_page, 0x0c, 23, 0), HEX(local_qpn_een, 0x10, 23, 0),
	HEX(remote_qpn_een, 0x14, 23, 0), GROUP("path.", 0x20, address_path),
	GROUP("alt.", 0x40, address_path), DEC(rdd, 0x60, 23, 0), HEX(pd, 0x64, 23, 0),
	HEX(wqe_base_adr_h, 0x68, 31, 0), HEX(wqe_lkey, 0x6c, 31, 0), FLAG(ssc, 0x70, 3),
	FLAG(sic, 0x70, 4), DEC(cur_retry_cnt, 0x70, 7, 5), DEC(cur_rnr_retry, 0x70, 10, 8),
	FLAG(fre, 0x70, 11), FLAG(sae, 0x70, 13), FLAG(swe, 0x70, 14), FLAG(sre, 0x70, 15),
	DEC(retry_count, 0x70, 18, 16), DEC(sra_max, 0x70, 23, 21), DEC(flight_lim, 0x70, 27, 24),
	DEC(ack_req_freq, 0x70, 31, 28), HEX(next_send_psn, 0x78, 23, 0), HEX(cqn_snd, 0x7c, 23, 0),
	ADDR(snd_wqe_base_adr_l, 0x80, 6), DEC(snd_db_record_index, 0x84, 31, 0),
	HEX(last_acked_psn, 0x88, 23, 0), HEX(ssn, 0x8c, 23, 0), FLAG(rsc, 0x90, 3),
	FLAG(ric, 0x90, 4), FLAG(rae, 0x90, 13), FLAG(rwe, 0x90, 14), FLAG(rre, 0x90, 15),
	DEC(rra_max, 0x90, 23, 21), HEX(next_rcv_psn, 0x94, 23, 0), DEC(min_rnr_nak, 0x94, 28, 24),
	ADDR(ra_buff_indx, 0x98, 5), HEX(cqn_rcv, 0x9c, 23, 0), ADDR(rcv_wqe_base_adr_l, 0xa0, 6),
	DEC(rcv_db_record_index, 0xa4, 31, 0), HEX(q_key, 0xa8, 31, 0), HEX(srqn, 0xac, 23, 0),
	FLAG(srq, 0xac, 24), HEX(rmsn, 0xb0, 23, 0),
	ONLY(MEMFREE, DEC(sq_wqe_counter, 0xb4, 15, 0), DEC(rq_wqe_counter, 0xb4, 31, 16)),
	{}
};

/* The bits of opt_param_mask, from mthca. */
static const struct field qp_options[] = {
	FLAG(alt_path, 0x00, 0), FLAG(rre, 0x00, 1), FLAG(rae, 0x00, 2), FLAG(rwe, 0x00, 3),
	FLAG(pkey_index, 0x00, 4), FLAG(q_key, 0x00, 5), FLAG(rnr_timeout, 0x00, 6),
	FLAG(path, 0x00, 7), FLAG(sra_max, 0x00, 8), FLAG(rra_max, 0x00, 9),
	FLAG(pm_state, 0x00, 10), FLAG(port, 0x00, 11), FLAG(retry_count, 0x00, 12),
	FLAG(alt_rnr_retry, 0x00, 13), FLAG(ack_timeout, 0x00, 14), FLAG(rnr_retry, 0x00, 15),
	FLAG(sched_queue, 0x00, 16),
	{}
};

const struct field qp_transition_layout[] = {
	GROUP("opt.", 0x00, qp_options), GROUP("", 0x08, qp_context),
	{}
};

const char *qp_transition_variant(const u8 *box)
{
	return choice_name(service_types, get(box, QP_SERVICE_TYPE));
}

const struct field mpt_layout[] = {
	FLAG(r_w, 0x00, 8), FLAG(pa, 0x00, 9), FLAG(lr, 0x00, 10), FLAG(lw, 0x00, 11),
	FLAG(rr, 0x00, 12), FLAG(rw, 0x00, 13), FLAG(a, 0x00, 14), FLAG(eb, 0x00, 15),
	HEX(status, 0x00, 31, 28), DEC(page_size, 0x04, 4, 0), HEX(mem_key, 0x08, 31, 0),
	HEX(pd, 0x0c, 23, 0), WIDE(start_address, 0x10, 0), WIDE(reg_wnd_len, 0x18, 0),
	HEX(lkey, 0x20, 31, 0), DEC(win_cnt, 0x24, 31, 0),
	ONLY(MEMFREE, FLAG(type, 0x04, 7), HEX(qpn, 0x04, 31, 8), FLAG(ei, 0x0c, 25),
	     FLAG(zb, 0x0c, 26), FLAG(fre, 0x0c, 27), FLAG(rae, 0x0c, 28),
	     HEX(mtt_adr_h, 0x2c, 5, 0), ADDR(mtt_adr_l, 0x30, 3), DEC(mtt_sz, 0x34, 31, 0)),
	ONLY(TAVOR, DEC(ver, 0x00, 3, 0), DEC(win_cnt_limit, 0x28, 31, 0),
	     WIDE(mtt_seg_adr, 0x2c, 6)),
	/* Memory cycles. Reserved in the mem-free layouts, but mthca sets it there too. */
	FLAG(m_io, 0x00, 17),
	{}
};

const char *mpt_variant(const u8 *entry)
{
	if (!get(entry, MPT_IS_REGION))
		return "window";
	return get(entry, MPT_IS_PHYSICAL) ? "physical" : "region";
}

const struct field mtt_layout[] = {
	WIDE(ptag, 0x00, 12), FLAG(p, 0x04, 0),
	{}
};

const struct field mgid_layout[] = {
	BYTES(mgid, 0x00, 16),
	{}
};

const struct field mgm_layout[] = {
	DEC(next_gid_index, 0x00, 31, 6), GROUP("", 0x10, mgid_layout),
	{}
};

const struct field mgm_member_layout[] = {
	HEX(qpn, 0x00, 23, 0), FLAG(qi, 0x00, 31),
	{}
};
