// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion channels: which worker owns each, and turning their events into work. */
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include "internal.h"

/* Whatever is left over keeps the channel readable, and is read before the next sleep. */
#define EVENT_BUDGET	64

static struct worker *least_loaded(struct arbel_dispatch *dispatch)
{
	struct worker *best = dispatch->worker;

	for (unsigned int i = 1; i < dispatch->count; i++)
		if (dispatch->worker[i].load < best->load)
			best = &dispatch->worker[i];
	return best;
}

static int channel_open(struct worker *worker, struct ibv_comp_channel *verbs,
			struct channel **out)
{
	struct channel *channel = calloc(1, sizeof(*channel));
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = channel };
	int err;

	if (!channel)
		return ENOMEM;
	channel->verbs = verbs;
	channel->worker = worker;
	channel->old_flags = fcntl(verbs->fd, F_GETFL);
	if (channel->old_flags < 0 || fcntl(verbs->fd, F_SETFL, channel->old_flags | O_NONBLOCK)) {
		err = errno;
		goto err_free;
	}
	if (!tsearch(channel, &worker->dispatch->channel_tree, compare_keys)) {
		err = ENOMEM;
		goto err_restore_flags;
	}
	/* Last, because the worker may read the channel from here on. */
	if (epoll_ctl(worker->epoll_fd, EPOLL_CTL_ADD, verbs->fd, &event)) {
		err = errno;
		goto err_delete;
	}
	*out = channel;
	return 0;

err_delete:
	tdelete(channel, &worker->dispatch->channel_tree, compare_keys);
err_restore_flags:
	fcntl(verbs->fd, F_SETFL, channel->old_flags);
err_free:
	free(channel);
	return err;
}

/* Counts one more CQ on @verbs, and so chooses its worker. @wanted may be NULL. */
int channel_get(struct arbel_dispatch *dispatch, struct ibv_comp_channel *verbs,
		struct worker *wanted, struct channel **channel)
{
	struct worker *self = worker_self(), *worker = wanted;
	struct channel **known;
	int err = 0;

	pthread_mutex_lock(&dispatch->lock);
	known = tfind(&verbs, &dispatch->channel_tree, compare_keys);
	if (known)
		worker = (*known)->worker;
	else if (!worker)
		worker = self && self->dispatch == dispatch ? self : least_loaded(dispatch);

	if (wanted && wanted != worker)
		err = EINVAL;
	else if (self && self != worker)
		err = EDEADLK;
	else if (worker->load == ARBEL_DISPATCH_MAX_CQS)
		err = ENOSPC;
	else if (known)
		*channel = *known;
	else
		err = channel_open(worker, verbs, channel);
	if (!err) {
		(*channel)->users++;
		worker->load++;
	}
	pthread_mutex_unlock(&dispatch->lock);
	return err;
}

/* Only on the channel's worker, which is then not reading it. */
void channel_put(struct channel *channel)
{
	struct arbel_dispatch *dispatch = channel->worker->dispatch;

	pthread_mutex_lock(&dispatch->lock);
	channel->worker->load--;
	if (!--channel->users) {
		epoll_ctl(channel->worker->epoll_fd, EPOLL_CTL_DEL, channel->verbs->fd, NULL);
		fcntl(channel->verbs->fd, F_SETFL, channel->old_flags);
		tdelete(channel, &dispatch->channel_tree, compare_keys);
		free(channel);
	}
	pthread_mutex_unlock(&dispatch->lock);
}

/* The device has gone. Its channel would stay readable for ever. */
static void channel_fail(struct channel *channel, int error)
{
	struct worker *worker = channel->worker;

	channel->error = error;
	epoll_ctl(worker->epoll_fd, EPOLL_CTL_DEL, channel->verbs->fd, NULL);
	for (unsigned int i = 0; i < worker->count; i++)
		if (worker->cqs[i]->channel == channel)
			cq_fail(worker->cqs[i], error);
}

static void channel_read(struct channel *channel)
{
	for (int i = 0; i < EVENT_BUDGET; i++) {
		struct arbel_dispatch_cq *cq;
		struct ibv_cq *verbs;
		void *context;

		/* A short read sets no errno. */
		errno = EIO;
		if (ibv_get_cq_event(channel->verbs, &verbs, &context)) {
			if (errno != EAGAIN && errno != EINTR)
				channel_fail(channel, errno);
			return;
		}
		/* It may be the last event of a CQ that was removed while armed. */
		cq = cq_find(channel->worker, verbs);
		ibv_ack_cq_events(verbs, 1);
		if (cq)
			cq_notified(cq);
	}
}

void channels_read(struct worker *worker)
{
	struct epoll_event events[EVENT_BUDGET];
	int count = epoll_wait(worker->epoll_fd, events, EVENT_BUDGET, 0);

	for (int i = 0; i < count; i++)
		channel_read(events[i].data.ptr);
}
