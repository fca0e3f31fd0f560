/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the cases of ib_cq_test stand on: queues that check every completion, made with public
 * verbs alone, so that any InfiniBand driver can be tested.
 *
 * A failure sticks. From then on these functions do nothing, so a case need only look at
 * rig->failed before it calls a verb itself. The rig destroys what a case leaves behind.
 */
#ifndef RIG_H
#define RIG_H

#include <linux/delay.h>
#include <rdma/ib_verbs.h>

#define RIG_PORT	1
#define RIG_MESSAGE	64	/* bytes */
#define RIG_PATIENCE	(30 * HZ)

struct rig {
	struct ib_device *dev;
	enum ib_poll_context context;
	u32 arg;
	char consumer[32];	/* the module name under which the PD and manual CQs are made */
	bool no_qp_events;	/* new QPs get no event handler */
	bool failed;
	char report[512];

	struct ib_pd *pd;
	u16 lid;
	u8 *memory;		/* a message to send, then room to receive one */
	dma_addr_t dma;
	struct list_head cqs, srqs, loops;
	u32 loops_made;
};

struct rig_case {
	const char *name;
	void (*run)(struct rig *rig);
};

extern const struct rig_case datagram_cases[], key_cases[];
extern const struct rig_case completion_cases[], cost_cases[], event_cases[], lifetime_cases[],
	resize_cases[], special_cases[];

struct rig_cq {
	struct list_head link;
	struct rig *rig;
	struct ib_cq *ib;
	bool manual;
	atomic_t events, errors, running;
	int cpu;		/* of the latest event */
	u32 dawdle_us;		/* how long its completion handler takes */
};

/* One work queue's requests, in the order in which they must complete. */
struct lane {
	struct rig *rig;
	struct request *requests;
	u32 size, posted, done;
	u32 good, flushed, bad;
	enum ib_wc_status first_error;
	u32 salt;		/* of the immediate data, to tell the QPs' messages apart */
	u32 last_length;
	const struct ib_qp *qp;	/* that completions must name, if there is only one */
	bool unordered;
	bool closed;		/* no completion may come any more */
};

struct request {
	struct ib_cqe cqe;
	struct lane *lane;
	u32 number;
	bool signalled;
};

struct rig_srq {
	struct list_head link;
	struct ib_srq *ib;
	struct lane lane;
	atomic_t limit_events;
};

/* An RC QP that is connected to itself. */
struct loop {
	struct list_head link;
	struct rig *rig;
	struct ib_qp *ib;
	struct ib_qp_cap cap;
	struct rig_srq *srq;
	struct lane send, own_recv, *recv;
	atomic_t last_wqe_events, fatal_events;
	bool event_irqs_off;	/* during the latest event */
	struct ib_sge send_sge, recv_sge;
	struct ib_rdma_wr *chain;
};

int rig_open(struct rig *rig);
void rig_close(struct rig *rig);
__printf(3, 4) bool rig_expect(struct rig *rig, bool ok, const char *format, ...);
__printf(2, 3) void rig_note(struct rig *rig, const char *format, ...);
bool rig_expect_equal(struct rig *rig, long got, long wanted, const char *what, const char *in);
/* Lets the runner's user act, for example on the card, and waits until they say "go". */
void rig_pause(struct rig *rig);
bool rig_pump(struct rig *rig);

#define expect(rig, condition) \
	rig_expect(rig, condition, "%s:%d: not so: %s", __func__, __LINE__, #condition)
#define expect_equal(rig, got, wanted) rig_expect_equal(rig, got, wanted, #got, __func__)
/* Once @condition holds, it is not evaluated again. */
#define await(owner, condition) ({							\
	unsigned long __deadline = jiffies + RIG_PATIENCE;				\
	struct rig *__rig = (owner);							\
											\
	while (!rig_pump(__rig) && !(condition) &&					\
	       rig_expect(__rig, time_before(jiffies, __deadline), "%s:%d: timed out: %s",	\
			  __func__, __LINE__, #condition))				\
		usleep_range(200, 400);							\
	!__rig->failed;									\
})

/* A CQ that ib_core polls, in the rig's context. */
struct rig_cq *rig_cq(struct rig *rig, u32 cqe);
/* A CQ that only the case polls and arms. */
struct rig_cq *rig_manual_cq_ex(struct rig *rig, const struct ib_cq_init_attr *attr);
struct rig_cq *rig_manual_cq(struct rig *rig, u32 cqe);
int rig_poll(struct rig_cq *cq, int budget);
int rig_arm(struct rig_cq *cq, enum ib_cq_notify_flags flags);
void rig_destroy_cq(struct rig_cq *cq);

struct rig_srq *rig_srq(struct rig *rig, u32 depth);

struct loop *rig_loop(struct rig *rig, struct rig_cq *send_cq, struct rig_cq *recv_cq,
		      struct rig_srq *srq, u32 depth, u32 max_inline);
/* Resets the QP and connects it again, as a new loop. */
struct loop *loop_reset(struct loop *old);
void loop_destroy(struct loop *loop);
void loop_move(struct loop *loop, enum ib_qp_state state);

/* Builds loop->chain. Every @every'th send is signalled, and the last. */
void loop_prepare(struct loop *loop, u32 count, u32 every, int flags);
/* Posts loop->chain and books what was taken. Returns the verb's result. */
int loop_post(struct loop *loop, u32 count);
void loop_send(struct loop *loop, u32 count, u32 every, int flags);
/* Builds a chain of receives in @wr and books them. */
void loop_prepare_recv(struct loop *loop, struct ib_recv_wr *wr, u32 count);
void loop_recv(struct loop *loop, u32 count);
/* Sends messages and awaits the send completions. The receives are then in their CQ. */
void loop_deliver(struct loop *loop, u32 count, int flags);
/* Passes @total messages in chains of @shortest to @longest, and awaits every completion. */
void loop_stream(struct loop *loop, u32 total, u32 shortest, u32 longest, u32 every);

/* Fills @cq exactly, then gives it one entry more. */
void fill_and_overrun(struct rig *rig, struct rig_cq *cq);
/* Destroys or resets one of three QPs with entries in @cq, just after calling @before. */
void clean_one_of_three(struct rig *rig, struct rig_cq *cq, bool reset, void (*before)(void *),
			void *data);

/* Checks what named consumers see once @kill_card has returned, with the card dead. */
void with_named_consumers(struct rig *rig, void (*kill_card)(struct rig *rig));

static inline u32 lane_pending(struct lane *lane)
{
	/* Pairs with the completion handler, whose counts come first. */
	return lane->posted - smp_load_acquire(&lane->done);
}

#endif
