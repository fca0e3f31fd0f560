// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Address vectors. The card reads one when it executes a send, through a region of the QP's PD. So
 * each PD has pages of them, and lists those that have room. A page goes with its last handle.
 */
#include <unistd.h>

#include "tavor.h"

#include <arbel/hw/tavor/av.h>

struct arbel_av_page {
	struct list_node link;
	struct arbel_pd *pd;
	struct arbel_ring memory;
	u32 vacancies;
	struct arbel_av *vacant[];
};

struct tavor_ah {
	struct arbel_ah ah;
	struct arbel_av_page *page;
	struct arbel_av *vector;
};

static u32 vectors_per_page(void)
{
	return getpagesize() / sizeof(struct arbel_av);
}

static pthread_mutex_t *mutex_of(struct arbel_pd *pd)
{
	return &to_context(pd->ibv.context)->tavor->mutex;
}

static int add_page(struct arbel_pd *pd)
{
	u32 count = vectors_per_page();
	struct arbel_av_page *page = calloc(1, sizeof(*page) + count * sizeof(*page->vacant));
	int err = page ? arbel_ring_alloc_page(&page->memory, &pd->ibv) : ENOMEM;

	if (err) {
		free(page);
		return err;
	}
	while (count--)
		page->vacant[page->vacancies++] = (struct arbel_av *)page->memory.mem.start + count;
	page->pd = pd;
	pd->users++;
	list_add(&pd->av_pages, &page->link);
	return 0;
}

static int take_vector(struct arbel_pd *pd, struct tavor_ah *own)
{
	int err = list_empty(&pd->av_pages) ? add_page(pd) : 0;

	if (err)
		return err;
	own->page = list_top(&pd->av_pages, struct arbel_av_page, link);
	own->vector = own->page->vacant[--own->page->vacancies];
	if (!own->page->vacancies)
		list_del(&own->page->link);
	return 0;
}

static void return_vector(struct arbel_av_page *page, struct arbel_av *vector)
{
	if (!page->vacancies)
		list_add(&page->pd->av_pages, &page->link);
	page->vacant[page->vacancies++] = vector;
	if (page->vacancies < vectors_per_page())
		return;
	list_del(&page->link);
	arbel_ring_free(&page->memory);
	page->pd->users--;
	free(page);
}

struct arbel_ah *arbel_tavor_alloc_ah(struct arbel_pd *pd, const struct arbel_av *av)
{
	struct tavor_ah *own = calloc(1, sizeof(*own));
	int err;

	if (!own)
		return NULL;
	pthread_mutex_lock(mutex_of(pd));
	err = take_vector(pd, own);
	pthread_mutex_unlock(mutex_of(pd));
	if (err) {
		free(own);
		return arbel_fail(err);
	}
	*own->vector = *av;
	arbel_av_refer(&own->ah.av, own->page->memory.mr->lkey, (uintptr_t)own->vector);
	return &own->ah;
}

void arbel_tavor_free_ah(struct arbel_ah *ah)
{
	struct tavor_ah *own = container_of(ah, struct tavor_ah, ah);
	pthread_mutex_t *mutex = mutex_of(own->page->pd);

	pthread_mutex_lock(mutex);
	return_vector(own->page, own->vector);
	pthread_mutex_unlock(mutex);
	free(own);
}
