// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Learning what the firmware and the card can do. Their answers are checked here. */
#include <linux/moduleparam.h>
#include <linux/sizes.h>

#include "hca/hca.h"

#define FW_VERSION(major, minor, subminor) \
	((u64)(major) << 32 | (u64)(minor) << 16 | (subminor))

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
void __iomem *arbel_fw_register(struct arbel_hca *hca, u64 address, u32 bytes)
{
	u32 offset = address % ARBEL_BAR0_SIZE;

	if (!IS_ALIGNED(offset, sizeof(u32)) || offset + bytes > ARBEL_BAR0_SIZE) {
		pci_err(hca->pdev, "the firmware puts a register outside BAR0\n");
		return NULL;
	}
	return hca->card->bar0 + offset;
}

/* Runs QUERY_FW, and takes from its answer what every family's has. */
int arbel_fw_query(struct arbel_hca *hca, struct arbel_fw *out)
{
	const u16 *last = hca->card->chip->last_fw;
	struct arbel_firmware *fw = &hca->fw;
	u32 major, minor, subminor;
	int err;

	err = arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_QUERY_FW, ARBEL_OUT(out) });
	if (err)
		return err;

	major = arbel_get(out, ARBEL_FW_MAJOR);
	minor = arbel_get(out, ARBEL_FW_MINOR);
	subminor = arbel_get(out, ARBEL_FW_SUBMINOR);
	hca->caps.fw_ver = FW_VERSION(major, minor, subminor);
	if (hca->caps.fw_ver < FW_VERSION(last[0], last[1], last[2]))
		pci_warn(hca->pdev,
			 "firmware %u.%u.%u is old; %u.%u.%u is the last release, which mstflint 4.1.0 can burn\n",
			 major, minor, subminor, last[0], last[1], last[2]);

	arbel_cmd_set_depth(hca, 1U << min(arbel_get(out, ARBEL_FW_LOG_MAX_COMMANDS), 16U));
	fw->error_words = min_t(u32, arbel_get(out, ARBEL_FW_ERROR_WORDS), ARBEL_ERROR_WORDS);
	fw->error_buf = arbel_fw_register(hca, arbel_get64(out, ARBEL_FW_ERROR_BUF),
					  fw->error_words * sizeof(u32));
	return fw->error_buf ? 0 : -EIO;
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
	if (hca->card->trial.as_stock)
		caps->flags &= ~ARBEL_CAP_WINDOWS;
	caps->num_ports = arbel_get(lim, ARBEL_LIM_PORTS);
	caps->max_mtu = arbel_get(lim, ARBEL_LIM_MTU);
	caps->rate_support = arbel_get(lim, ARBEL_LIM_RATES) ?: hca->card->chip->rates;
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
	return 0;
}

/* Ends arbel_query_limits(), given the largest receive WQE, which only some families report. */
int arbel_check_limits(struct arbel_hca *hca, u32 rq_wqe_bytes, u32 rq_sges)
{
	struct arbel_lim *lim = &hca->fw.lim;
	struct arbel_caps *caps = &hca->caps;

	caps->max_wqe_bytes = min3(arbel_get(lim, ARBEL_LIM_SQ_WQE_BYTES), rq_wqe_bytes,
				   (u32)MAX_WQE_BYTES);
	if (!caps->num_ports || caps->num_ports > ARBEL_MAX_PORTS ||
	    caps->min_page_size > PAGE_SIZE || caps->max_wqe_bytes < UD_HEADER_BYTES + SGE_BYTES) {
		pci_err(hca->pdev,
			"cannot drive a card with %u ports, %u-byte pages, %u-byte WQEs\n",
			caps->num_ports, caps->min_page_size, caps->max_wqe_bytes);
		return -ENODEV;
	}
	caps->max_sge = min3(arbel_get(lim, ARBEL_LIM_SQ_SGES), rq_sges,
			     (caps->max_wqe_bytes - UD_HEADER_BYTES) / SGE_BYTES);
	caps->max_srq_sge = caps->max_sge;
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

	if (hca->family->read_adapter)
		hca->family->read_adapter(hca, &out);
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
