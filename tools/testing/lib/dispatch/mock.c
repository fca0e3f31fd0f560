// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The mock verbs device. */
#include <err.h>
#include <errno.h>
#include <unistd.h>

#include "mock.h"

void mock_channel_init(struct mock_channel *channel)
{
	int fds[2];

	if (pipe(fds))
		err(1, "pipe");
	*channel = (struct mock_channel){ .verbs.fd = fds[0], .write_fd = fds[1] };
}

void mock_channel_break(struct mock_channel *channel)
{
	if (channel->write_fd >= 0)
		close(channel->write_fd);
	channel->write_fd = -1;
}

void mock_channel_destroy(struct mock_channel *channel)
{
	mock_channel_break(channel);
	close(channel->verbs.fd);
}

static bool complete(struct mock_cq *cq, uint64_t wr_id, struct mock_qp *sender)
{
	struct mock_channel *channel = (struct mock_channel *)cq->verbs.channel;
	bool fits, notify;

	pthread_mutex_lock(&cq->lock);
	fits = cq->head - cq->tail < MOCK_CQ_SIZE;
	notify = fits && cq->armed;
	if (fits) {
		cq->wr_id[cq->head % MOCK_CQ_SIZE] = wr_id;
		cq->sender[cq->head++ % MOCK_CQ_SIZE] = sender;
		cq->armed = false;
	}
	pthread_mutex_unlock(&cq->lock);
	if (notify && write(channel->write_fd, &cq, sizeof(cq)) != sizeof(cq))
		err(1, "event");
	return fits;
}

bool mock_complete(struct mock_cq *cq, uint64_t wr_id)
{
	return complete(cq, wr_id, NULL);
}

bool mock_complete_send(struct mock_qp *qp)
{
	return complete((struct mock_cq *)qp->verbs.send_cq, 0, qp);
}

bool mock_is_armed(struct mock_cq *cq)
{
	bool armed;

	pthread_mutex_lock(&cq->lock);
	armed = cq->armed;
	pthread_mutex_unlock(&cq->lock);
	return armed;
}

static int poll_cq(struct ibv_cq *verbs, int budget, struct ibv_wc *wc)
{
	struct mock_cq *cq = (struct mock_cq *)verbs;
	int count;

	if (cq->before_poll)
		cq->before_poll(cq);
	if (cq->poll_fails)
		return -2;
	pthread_mutex_lock(&cq->lock);
	for (count = 0; count < budget && cq->tail != cq->head; count++) {
		unsigned int slot = cq->tail++ % MOCK_CQ_SIZE;

		wc[count] = (struct ibv_wc){ .wr_id = cq->wr_id[slot] };
		if (!cq->sender[slot])
			continue;
		cq->sender[slot]->in_flight--;
		if (!cq->omits_qp_num)
			wc[count].qp_num = cq->sender[slot]->verbs.qp_num;
	}
	pthread_mutex_unlock(&cq->lock);
	return count;
}

static int req_notify_cq(struct ibv_cq *verbs, int solicited_only)
{
	struct mock_cq *cq = (struct mock_cq *)verbs;

	if (cq->before_arm)
		cq->before_arm(cq);
	if (cq->arm_error)
		return cq->arm_error;
	pthread_mutex_lock(&cq->lock);
	cq->armed = !solicited_only;
	pthread_mutex_unlock(&cq->lock);
	return 0;
}

static int post_send(struct ibv_qp *verbs, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct mock_qp *qp = (struct mock_qp *)verbs;

	qp->posts++;
	for (bool first = true; wr; wr = wr->next, first = false) {
		int error = qp->in_flight == qp->depth ? qp->full_error : qp->inspect(wr);

		if (error) {
			*bad_wr = wr;
			return error;
		}
		qp->doorbells += first;
		qp->in_flight++;
		if (wr->send_flags & IBV_SEND_SIGNALED &&
		    !complete((struct mock_cq *)verbs->send_cq, wr->wr_id, qp))
			errx(1, "CQ overrun");
	}
	return 0;
}

static struct ibv_context context = {
	.ops = { .poll_cq = poll_cq, .req_notify_cq = req_notify_cq, .post_send = post_send },
};

void mock_cq_init(struct mock_cq *cq, struct mock_channel *channel)
{
	*cq = (struct mock_cq){
		.verbs = { .context = &context, .channel = &channel->verbs },
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
}

void mock_qp_init(struct mock_qp *qp, struct mock_cq *cq, unsigned int depth)
{
	static atomic_uint numbers;

	*qp = (struct mock_qp){
		.verbs = { .context = &context, .send_cq = &cq->verbs, .qp_num = ++numbers << 4 },
		.depth = depth,
		.full_error = ENOMEM,
	};
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **verbs, void **cq_context)
{
	struct mock_cq *cq;

	if (read(channel->fd, &cq, sizeof(cq)) != sizeof(cq))
		return -1;
	cq->unacked++;
	*verbs = &cq->verbs;
	*cq_context = cq->verbs.cq_context;
	return 0;
}

void ibv_ack_cq_events(struct ibv_cq *verbs, unsigned int count)
{
	((struct mock_cq *)verbs)->unacked -= count;
}

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		 struct ibv_qp_init_attr *init)
{
	attr->cap.max_send_sge = MOCK_MAX_SGE;
	attr->cap.max_inline_data = MOCK_MAX_INLINE;
	init->cap = attr->cap;
	return 0;
}
