// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tests of the scheduler. */
#include <limits.h>

#include "runtime/scheduler.h"
#include "testing/lib/stress.h"

struct job {
	struct rt_job rt;
	char name;
	int steps;
	void (*also)(struct job *job);
};

static struct rt_sched sched;
static char trace[64];

static enum rt_step step(struct rt_job *rt)
{
	struct job *job = (struct job *)rt;
	enum rt_step result = --job->steps > 0 ? RT_STEP_MORE : RT_STEP_DONE;

	assert_int_equal(rt->state, RT_JOB_RUNNING);
	strncat(trace, &job->name, 1);
	if (job->also)
		job->also(job);
	return result;
}

static void begin(enum rt_policy policy, enum rt_preemption preemption)
{
	rt_sched_init(&sched, policy, preemption);
	memset(trace, 0, sizeof(trace));
}

static void release(struct job *job, char name, int steps, int priority, uint64_t deadline)
{
	*job = (struct job){ .name = name, .steps = steps };
	rt_job_init(&job->rt, step, priority);
	job->rt.deadline = deadline;
	assert_int_equal(job->rt.state, RT_JOB_INIT);
	assert_false(rt_job_terminated(&job->rt));
	assert_int_equal(rt_sched_release(&sched, &job->rt), 0);
}

static void expect_run(const char *expected)
{
	while (rt_sched_step(&sched))
		;
	assert_true(rt_sched_idle(&sched));
	assert_string_equal(trace, expected);
}

static void states_and_a_second_release(void **state)
{
	struct job a;

	begin(RT_FIXED_PRIORITY, RT_PREEMPT_AT_STEPS);
	assert_int_equal(rt_sched_release(&sched, &(struct rt_job){}), EINVAL);
	release(&a, 'a', 2, 0, 0);
	assert_int_equal(rt_sched_release(&sched, &a.rt), EBUSY);
	rt_sched_step(&sched);
	assert_int_equal(a.rt.state, RT_JOB_READY);
	assert_false(rt_job_releasable(&a.rt));
	expect_run("aa");
	assert_true(rt_job_terminated(&a.rt) && rt_job_releasable(&a.rt));
	assert_int_equal(rt_sched_release(&sched, &a.rt), 0);
	expect_run("aaa");
}

static void an_urgent_job_arrives(enum rt_policy policy, enum rt_preemption preemption,
				  const char *expected)
{
	struct job a, b, low, urgent;

	begin(policy, preemption);
	release(&low, 'l', 1, INT_MIN, 10);
	release(&a, 'a', 3, 0, 30);
	release(&b, 'b', 2, 0, 20);
	rt_sched_step(&sched);
	release(&urgent, 'U', 2, INT_MAX, 25);
	expect_run(expected);
}

static void each_policy_and_preemption(void **state)
{
	an_urgent_job_arrives(RT_FIXED_PRIORITY, RT_PREEMPT_AT_STEPS, "aUUbabal");
	an_urgent_job_arrives(RT_FIXED_PRIORITY, RT_NON_PREEMPTIVE, "aaaUUbbl");
	an_urgent_job_arrives(RT_EARLIEST_DEADLINE, RT_PREEMPT_AT_STEPS, "lbbUUaaa");
	an_urgent_job_arrives(RT_EARLIEST_DEADLINE, RT_NON_PREEMPTIVE, "lbbUUaaa");
}

static void kick_self_twice(struct job *job)
{
	assert_int_equal(rt_sched_release(&sched, &job->rt), EBUSY);
	rt_sched_kick(&sched, &job->rt);
	rt_sched_kick(&sched, &job->rt);
	job->also = NULL;
}

static void a_kick_gives_one_more_run(void **state)
{
	struct job a;

	begin(RT_FIXED_PRIORITY, RT_PREEMPT_AT_STEPS);
	release(&a, 'a', 1, 0, 0);
	rt_sched_kick(&sched, &a.rt);
	expect_run("a");
	a.also = kick_self_twice;
	rt_sched_kick(&sched, &a.rt);
	expect_run("aaa");
}

static void cancel_and_free_self(struct job *job)
{
	rt_sched_cancel(&sched, &job->rt);
	free(job);
}

static void a_job_is_cancelled_at_any_point(void **state)
{
	struct job *a = malloc(sizeof(*a)), b, c, d;

	begin(RT_FIXED_PRIORITY, RT_NON_PREEMPTIVE);
	release(a, 'a', 9, 3, 0);
	a->also = cancel_and_free_self;
	release(&b, 'b', 9, 2, 0);
	release(&c, 'c', 9, 1, 0);
	release(&d, 'd', 1, 0, 0);
	rt_sched_step(&sched);
	rt_sched_step(&sched);
	rt_sched_cancel(&sched, &b.rt);
	rt_sched_cancel(&sched, &c.rt);
	rt_sched_cancel(&sched, &c.rt);
	assert_true(rt_job_terminated(&b.rt) && rt_job_terminated(&c.rt));
	expect_run("abd");
}

static enum rt_step finish(struct rt_job *job)
{
	return RT_STEP_DONE;
}

static void agrees_with_a_linear_search(void **state)
{
	unsigned int released[100] = {}, seed = 1;	/* when; 0 for not active */
	struct rt_job jobs[ARRAY_SIZE(released)];

	begin(RT_EARLIEST_DEADLINE, RT_PREEMPT_AT_STEPS);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		rt_job_init(&jobs[i], finish, 0);
	for (unsigned int now = 1; now < 50000; now++) {
		int pick = rand_r(&seed) % ARRAY_SIZE(jobs), first = -1;

		if (released[pick]) {
			rt_sched_cancel(&sched, &jobs[pick]);
			released[pick] = 0;
		} else {
			jobs[pick].deadline = rand_r(&seed) % 16;
			assert_int_equal(rt_sched_release(&sched, &jobs[pick]), 0);
			released[pick] = now;
		}
		for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
			if (released[i] && (first < 0 || (jobs[i].deadline << 32 | released[i]) <
					    (jobs[first].deadline << 32 | released[first])))
				first = i;
		assert_ptr_equal(rt_sched_next(&sched), first < 0 ? NULL : &jobs[first]);
		if (now % 5 == 0 && rt_sched_step(&sched))
			released[first] = 0;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(states_and_a_second_release),
		cmocka_unit_test(each_policy_and_preemption),
		cmocka_unit_test(a_kick_gives_one_more_run),
		cmocka_unit_test(a_job_is_cancelled_at_any_point),
		cmocka_unit_test(agrees_with_a_linear_search),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
