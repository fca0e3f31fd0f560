/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The mem-free family, whose cards keep their tables and doorbell records in host memory. */
#ifndef ARBEL_MEMFREE_MEMFREE_H
#define ARBEL_MEMFREE_MEMFREE_H

#include <arbel/hw/memfree/context.h>
#include <arbel/path/layout.h>
#include <arbel/path/memfree/dbrec.h>
#include <linux/xarray.h>

#include "hca/hca.h"

/* The 4 KiB pages of doorbell records that a UAR may have. */
#define ARBEL_RECORD_PAGES	64

/* ICM: the card's own address space, which holds its tables and which host memory backs. */
struct arbel_icm {
	struct mutex lock;			/* every table's chunks and their counts */
	struct xarray chunks[ARBEL_NUM_TABLES];
	u64 bytes;
	struct arbel_buf aux;			/* the firmware's page tables */
};

/* The doorbell records of the kernel's own queues. */
struct arbel_records {
	struct mutex lock;			/* guards the rest */
	struct arbel_dbrec_table table;
	struct arbel_buf page[ARBEL_RECORD_PAGES];
};

struct arbel_memfree {
	struct arbel_hca hca;
	void __iomem *clear_int, *eq_arm, *eq_consumers;
	bool sinai_keys;			/* the chip is a Sinai, and runs in its key mode */
	bool has_lam;				/* the board has memory of its own */
	u32 fw_pages;				/* that the firmware wants in @fw_area */
	struct arbel_buf fw_area;
	struct arbel_icm icm;
	struct arbel_records records;
};

extern const struct arbel_chip arbel_mt25208, arbel_mt25204;
extern const struct arbel_eq_ops arbel_memfree_eq_ops;
extern const struct arbel_proof_ops arbel_memfree_proof_ops;
extern const struct arbel_queue_ops arbel_memfree_queues;

static inline struct arbel_memfree *to_memfree(const struct arbel_hca *hca)
{
	return container_of(hca, struct arbel_memfree, hca);
}

/* Tells the card where a QP's rings and their doorbell records are. */
static inline void arbel_qpc_set_rings(struct arbel_qpc *qpc, const struct arbel_qp_layout *layout,
				       u32 sq_record, u32 rq_record)
{
	const struct arbel_wq_layout *sq = &layout->sq, *rq = &layout->rq;

	arbel_set(qpc, ARBEL_QPC_LOG_SQ_SIZE, order_base_2(sq->size));
	arbel_set(qpc, ARBEL_QPC_LOG_SQ_STRIDE, sq->shift - ARBEL_LOG_STRIDE_BASE);
	arbel_set(qpc, ARBEL_QPC_SND_WQE_BASE, sq->base);
	arbel_set(qpc, ARBEL_QPC_SND_DB_RECORD, sq_record);
	arbel_set(qpc, ARBEL_QPC_LOG_RQ_SIZE, order_base_2(rq->size));
	arbel_set(qpc, ARBEL_QPC_LOG_RQ_STRIDE, rq->shift - ARBEL_LOG_STRIDE_BASE);
	arbel_set(qpc, ARBEL_QPC_RCV_WQE_BASE, rq->base);
	arbel_set(qpc, ARBEL_QPC_RCV_DB_RECORD, rq_record);
}

/* dbrec.c: the doorbell records of the kernel's own queues */
int arbel_records_init(struct arbel_hca *hca);
int arbel_record_alloc(struct arbel_hca *hca, struct arbel_record *record,
		       enum arbel_dbrec_type type);
void arbel_record_free(struct arbel_hca *hca, struct arbel_record *record);

#endif
