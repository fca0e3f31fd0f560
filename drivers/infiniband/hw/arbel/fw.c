// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starting the firmware, and learning what the card can do. Its answers are checked here. */
#include <linux/moduleparam.h>
#include <linux/sizes.h>

#include <arbel/hw/memfree/fw.h>

#include "fw.h"
#include "hca.h"

#define FW_VERSION(major, minor, subminor) \
	((u64)(major) << 32 | (u64)(minor) << 16 | (subminor))

/* The last releases. */
#define ARBEL_CURRENT_FW	FW_VERSION(5, 3, 0)
#define SINAI_CURRENT_FW	FW_VERSION(1, 2, 0)

#define LAM_OUTPUT_SIZE		256

/* A datagram's WQE has the longest header, and a data pointer follows for each SGE. */
#define UD_HEADER_BYTES		64
#define SGE_BYTES		16
#define MAX_WQE_BYTES		(63 * 16)	/* what its size field can say */

static unsigned int rdb_per_qp = ARBEL_RESPONDER_DEPTH;

static int set_rdb_per_qp(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, ARBEL_MAX_RESPONDER_DEPTH);
}

module_param_call(rdb_per_qp, set_rdb_per_qp, param_get_uint, &rdb_per_qp, 0644);
MODULE_PARM_DESC(rdb_per_qp,
		 "Reads and atomics that a QP may serve at once (1 to 128, default 4)");

/* The firmware gives bus addresses, which need not be the CPU's. NULL if out of BAR0. */
static void __iomem *find_register(struct arbel_hca *hca, u64 address, u32 bytes)
{
	u32 offset = address % ARBEL_BAR0_SIZE;

	if (!IS_ALIGNED(offset, sizeof(u32)) || offset + bytes > ARBEL_BAR0_SIZE)
		return NULL;
	return hca->slot->bar0 + offset;
}

int arbel_fw_query(struct arbel_hca *hca)
{
	u64 current_fw = hca->slot->sinai ? SINAI_CURRENT_FW : ARBEL_CURRENT_FW;
	struct arbel_firmware *fw = &hca->fw;
	u32 major, minor, subminor;
	struct arbel_fw out;
	int err;

	err = arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_QUERY_FW, ARBEL_OUT(&out) });
	if (err)
		return err;

	major = arbel_get(&out, ARBEL_FW_MAJOR);
	minor = arbel_get(&out, ARBEL_FW_MINOR);
	subminor = arbel_get(&out, ARBEL_FW_SUBMINOR);
	hca->caps.fw_ver = FW_VERSION(major, minor, subminor);
	if (hca->caps.fw_ver < current_fw)
		pci_warn(hca->pdev, "firmware %u.%u.%u is old; %s is the last release\n", major,
			 minor, subminor, hca->slot->sinai ? "1.2.0" : "5.3.0");

	fw->pages = arbel_get(&out, ARBEL_FW_PAGES);
	fw->error_words = min_t(u32, arbel_get(&out, ARBEL_FW_ERROR_WORDS), ARBEL_ERROR_WORDS);
	fw->error_buf = find_register(hca, arbel_get64(&out, ARBEL_FW_ERROR_BUF),
				      fw->error_words * sizeof(u32));
	fw->clear_int = find_register(hca, arbel_get64(&out, ARBEL_FW_CLEAR_INT), sizeof(u64));
	fw->eq_arm = find_register(hca, arbel_get64(&out, ARBEL_FW_EQ_ARM), sizeof(u64));
	fw->eq_consumers = find_register(hca, arbel_get64(&out, ARBEL_FW_EQ_SET_CI),
					 ARBEL_MAX_EQS * sizeof(u64));
	if (!fw->error_buf || !fw->clear_int || !fw->eq_arm || !fw->eq_consumers) {
		pci_err(hca->pdev, "the firmware puts a register outside BAR0\n");
		return -EIO;
	}
	arbel_cmd_set_depth(hca, 1U << min(arbel_get(&out, ARBEL_FW_LOG_MAX_COMMANDS), 16U));
	return 0;
}

/* Most of these cards have no memory of their own, and say so. */
int arbel_lam_enable(struct arbel_hca *hca)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_ENABLE_LAM, .out_size = LAM_OUTPUT_SIZE };
	int err = arbel_cmd(hca, &cmd);

	hca->fw.has_lam = !err;
	return cmd.status == ARBEL_STATUS_NO_LAM ? 0 : err;
}

/* mthca ignores the result, and no host memory is at stake. */
void arbel_lam_disable(struct arbel_hca *hca)
{
	if (hca->fw.has_lam)
		arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_DISABLE_LAM });
}

void arbel_fw_stop(struct arbel_hca *hca)
{
	arbel_unmap_area(hca, ARBEL_CMD_UNMAP_FA, &hca->fw.area);
}

int arbel_fw_start(struct arbel_hca *hca)
{
	int err = arbel_map_area(hca, ARBEL_CMD_MAP_FA, &hca->fw.area, hca->fw.pages);

	if (err)
		return err;
	err = arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_RUN_FW });
	if (err)
		arbel_fw_stop(hca);
	return err;
}

/* A limit that the firmware gives as a logarithm, cut to what its field in a context holds. */
static u32 limit(u32 log, u32 most)
{
	return 1U << min_t(u32, log, ilog2(most));
}

int arbel_query_limits(struct arbel_hca *hca)
{
	struct arbel_lim *lim = &hca->fw.lim;
	struct arbel_caps *caps = &hca->caps;
	int err;

	err = arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_QUERY_DEV_LIM, ARBEL_OUT(lim) });
	if (err)
		return err;

	caps->flags = arbel_get(lim, ARBEL_LIM_FLAGS);
	if (hca->slot->trial.as_stock)
		caps->flags &= ~ARBEL_CAP_WINDOWS;
	caps->sinai_keys = hca->slot->sinai;
	caps->num_ports = arbel_get(lim, ARBEL_LIM_PORTS);
	caps->max_mtu = arbel_get(lim, ARBEL_LIM_MTU);
	caps->max_vl = arbel_get(lim, ARBEL_LIM_VL);
	caps->port_width = arbel_get(lim, ARBEL_LIM_PORT_WIDTH);
	caps->ack_delay = arbel_get(lim, ARBEL_LIM_ACK_DELAY);
	/* Old firmware lists no rates. Any Sinai has all four, and any Arbel two (mthca). */
	caps->rate_support = arbel_get(lim, ARBEL_LIM_RATES) ?: hca->slot->sinai ? 0xf : 0x3;
	caps->gid_table_len = limit(arbel_get(lim, ARBEL_LIM_LOG_GIDS), 32);
	caps->pkey_table_len = limit(arbel_get(lim, ARBEL_LIM_LOG_PKEYS), 128);
	caps->min_page_size = limit(arbel_get(lim, ARBEL_LIM_LOG_PAGE_SIZE), SZ_2G);
	caps->page_sizes = (2 * PAGE_SIZE - 1) & -caps->min_page_size;
	caps->max_cqe = limit(arbel_get(lim, ARBEL_LIM_LOG_CQ_DEPTH), SZ_128K) - 1;
	caps->max_qp_wr = limit(arbel_get(lim, ARBEL_LIM_LOG_QP_DEPTH), SZ_32K);
	caps->max_srq_wr = limit(arbel_get(lim, ARBEL_LIM_LOG_SRQ_DEPTH), SZ_32K) - 1;
	caps->max_initiator_depth = limit(arbel_get(lim, ARBEL_LIM_LOG_INITIATOR), 128);
	caps->max_responder_depth = limit(arbel_get(lim, ARBEL_LIM_LOG_RESPONDER),
					  roundup_pow_of_two(READ_ONCE(rdb_per_qp)));
	caps->max_wqe_bytes = min3(arbel_get(lim, ARBEL_LIM_SQ_WQE_BYTES),
				   arbel_get(lim, ARBEL_LIM_RQ_WQE_BYTES), (u32)MAX_WQE_BYTES);

	if (!caps->num_ports || caps->num_ports > ARBEL_MAX_PORTS ||
	    caps->min_page_size > PAGE_SIZE || caps->max_wqe_bytes < UD_HEADER_BYTES + SGE_BYTES) {
		pci_err(hca->pdev, "cannot drive a card with %u ports, %u-byte pages, %u-byte WQEs\n",
			caps->num_ports, caps->min_page_size, caps->max_wqe_bytes);
		return -ENODEV;
	}
	caps->max_sge = min3(arbel_get(lim, ARBEL_LIM_SQ_SGES), arbel_get(lim, ARBEL_LIM_RQ_SGES),
			     (caps->max_wqe_bytes - UD_HEADER_BYTES) / SGE_BYTES);
	return 0;
}

int arbel_query_adapter(struct arbel_hca *hca)
{
	char *board = hca->caps.board_id;
	struct arbel_adapter out;
	int err;

	err = arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_QUERY_ADAPTER, ARBEL_OUT(&out) });
	if (err)
		return err;

	hca->caps.inta_pin = arbel_get(&out, ARBEL_ADAPTER_INTA_PIN);
	if (arbel_get(&out, ARBEL_ADAPTER_VSD_HEAD) == ARBEL_VSD_TOPSPIN &&
	    arbel_get(&out, ARBEL_ADAPTER_VSD_TAIL) == ARBEL_VSD_TOPSPIN) {
		memcpy(board, (u8 *)&out + ARBEL_TOPSPIN_BOARD_OFFSET,
		       sizeof(hca->caps.board_id) - 1);
	} else {
		/* The characters of each word come last to first. */
		for (u32 i = 0; i < ARBEL_MELLANOX_BOARD_WORDS * sizeof(u32); i++)
			board[i] = ((u8 *)&out)[ARBEL_MELLANOX_BOARD_OFFSET + (i ^ 3)];
	}
	return 0;
}
