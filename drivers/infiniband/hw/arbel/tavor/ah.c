// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The kernel's address vectors. The card reads one each time that it sends a datagram, so as verbs
 * demand, an AH must outlive its sends. Like mthca we prefer the DDR, which spares the card a read
 * over the bus, and use host memory if the DDR is hidden or its table is full. So do the AHs of
 * MADs, which are many, and which the card never reads.
 */
#include <arbel/hw/tavor/av.h>
#include <linux/dmapool.h>

#include "tavor/ah.h"
#include "tavor/tavor.h"
#include "verbs/device.h"
#include "verbs/pd.h"

static bool put_in_ddr(struct arbel_tavor *tavor, struct arbel_tavor_ah *own, gfp_t gfp)
{
	const struct arbel_table *table = &tavor->hca.tables[ARBEL_TABLE_UDAV];
	int index = tavor->avs ? ida_alloc_max(&tavor->av_indexes, table->entries - 1, gfp) : -1;
	size_t offset = index * sizeof(struct arbel_av);

	if (index < 0)
		return false;
	own->index = index;
	memcpy_toio(tavor->avs + offset, &own->ah.av, sizeof(own->ah.av));
	/* The vector before any doorbell that leads to it, which goes to another BAR. */
	wmb();
	/* Through a key for bus addresses, one that lies in the DDR's range means the DDR. */
	arbel_av_refer(&own->reference, own->ah.ib.pd->local_dma_lkey, table->base + offset);
	return true;
}

int arbel_tavor_create_ah(struct ib_ah *ib, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	gfp_t gfp = init->flags & RDMA_CREATE_AH_SLEEPABLE ? GFP_KERNEL : GFP_ATOMIC;
	struct arbel_tavor *tavor = to_tavor(to_arbel_dev(ib->device)->hca);
	struct arbel_tavor_ah *own = to_tavor_ah(ib);
	int err = arbel_create_ah(ib, init, udata);

	if (err || (!READ_ONCE(to_arbel_pd(ib->pd)->for_mads) && put_in_ddr(tavor, own, gfp)))
		return err;
	own->in_host = dma_pool_alloc(tavor->host_avs, gfp, &own->dma);
	if (!own->in_host)
		return -ENOMEM;
	*own->in_host = own->ah.av;
	arbel_av_refer(&own->reference, ib->pd->local_dma_lkey, own->dma);
	return 0;
}

int arbel_tavor_destroy_ah(struct ib_ah *ib, u32 flags)
{
	struct arbel_tavor *tavor = to_tavor(to_arbel_dev(ib->device)->hca);
	struct arbel_tavor_ah *own = to_tavor_ah(ib);

	if (own->in_host)
		dma_pool_free(tavor->host_avs, own->in_host, own->dma);
	else
		ida_free(&tavor->av_indexes, own->index);
	return 0;
}

int arbel_avs_init(struct arbel_hca *hca)
{
	struct arbel_tavor *tavor = to_tavor(hca);

	ida_init(&tavor->av_indexes);
	tavor->host_avs = dma_pool_create("arbel_av", &hca->pdev->dev, sizeof(struct arbel_av),
					  sizeof(struct arbel_av), 0);
	return tavor->host_avs ? 0 : -ENOMEM;
}

void arbel_avs_cleanup(struct arbel_hca *hca)
{
	dma_pool_destroy(to_tavor(hca)->host_avs);
	ida_destroy(&to_tavor(hca)->av_indexes);
}
