// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tests of the workers. */
#include "runtime/worker.h"
#include "testing/lib/stress.h"

static struct rt_workers *workers;
static struct crowd crowd;

static int start_crowded(void **state)
{
	struct rt_workers_attr attr = { .count = crowd_size(), .unpinned = true };

	return rt_workers_create(&workers, &attr);
}

static int stop(void **state)
{
	rt_workers_destroy(workers);
	return 0;
}

static int run(struct rt_workers *on, struct rt_task *task, int worker)
{
	REQUIRE(!rt_workers_submit(on, task, worker));
	REQUIRE(!rt_task_wait(task, patience()));
	return task->status;
}

static int get_affinity(void *set)
{
	return sched_getaffinity(0, sizeof(cpu_set_t), set);
}

static void one_pinned_worker_on_each_cpu(void **state)
{
	cpu_set_t allowed, covered = {}, one;
	struct rt_workers *pinned;
	struct rt_task task;

	get_affinity(&allowed);
	assert_int_equal(rt_workers_create(&pinned, NULL), 0);
	assert_int_equal(rt_workers_count(pinned), CPU_COUNT(&allowed));
	rt_task_call(&task, get_affinity, &one);
	for (int i = 0; i < CPU_COUNT(&allowed); i++) {
		assert_int_equal(run(pinned, &task, i), 0);
		assert_int_equal(CPU_COUNT(&one), 1);
		CPU_OR(&covered, &covered, &one);
	}
	assert_true(CPU_EQUAL(&covered, &allowed));
	assert_true(process_rests());
	rt_workers_destroy(pinned);
	run(workers, &task, 0);
	assert_true(CPU_EQUAL(&one, &allowed));
}

static void bad_arguments_are_refused(void **state)
{
	struct rt_workers_attr attr = { .count = RT_MAX_WORKERS + 1 };
	int cpus[] = { sched_getcpu(), -1 };
	struct rt_workers *none;
	struct rt_task task;

	assert_int_equal(rt_workers_create(&none, &attr), EINVAL);
	attr = (struct rt_workers_attr){ .count = 2, .cpus = cpus };
	assert_int_equal(rt_workers_create(&none, &attr), EINVAL);
	rt_task_call(&task, NULL, NULL);
	assert_int_equal(rt_workers_submit(workers, &task, 0), EINVAL);
	rt_task_copy(&task, NULL, cpus, 1);
	assert_int_equal(rt_workers_submit(workers, &task, 0), EINVAL);
	rt_task_call(&task, get_affinity, NULL);
	assert_int_equal(rt_workers_submit(workers, &task, crowd_size()), EINVAL);
	assert_int_equal(rt_workers_submit(workers, &task, -2), EINVAL);
	assert_int_equal(rt_task_wait(&task, RT_FOREVER), EINVAL);
}

static int hold(void *gate)
{
	tally_add(gate, 1);
	tally_await(gate, 2);
	return EDOM;
}

static void a_long_task_holds_only_its_own_worker(void **state)
{
	struct rt_task loop, behind, other;
	uint64_t before = rt_now();
	struct tally gate = {};

	rt_task_call(&loop, hold, &gate);
	rt_task_copy(&behind, NULL, NULL, 0);
	rt_task_copy(&other, NULL, NULL, 0);
	assert_int_equal(rt_workers_submit(workers, &loop, 0), 0);
	assert_int_equal(rt_workers_submit(workers, &behind, 0), 0);
	assert_int_equal(run(workers, &other, RT_ANY_WORKER), 0);
	tally_await(&gate, 1);
	assert_int_equal(rt_task_state(&loop), RT_TASK_RUNNING);
	assert_int_equal(rt_task_state(&behind), RT_TASK_QUEUED);
	assert_int_equal(rt_workers_submit(workers, &loop, 1), EBUSY);
	assert_int_equal(rt_workers_submit(workers, &behind, 1), EBUSY);
	assert_int_equal(rt_task_wait(&loop, rt_now() + RT_MSEC), ETIMEDOUT);
	tally_add(&gate, 1);
	assert_int_equal(rt_task_wait(&behind, patience()), 0);
	assert_int_equal(loop.status, EDOM);
	assert_true(before <= loop.start && loop.start + RT_MSEC <= loop.end);
	assert_true(loop.end <= behind.start && behind.end <= rt_now());
}

/* Returns only if every worker has a piece at the same time. */
static int meet(void *arrived, size_t piece)
{
	tally_add(arrived, 1);
	tally_await(arrived, crowd_size());
	return piece == 1 ? ERANGE : 0;
}

static void every_worker_shares_a_split_task(void **state)
{
	struct tally arrived = {};
	struct rt_task task;

	rt_task_split(&task, meet, &arrived, 3 * crowd_size());
	assert_int_equal(run(workers, &task, RT_ANY_WORKER), ERANGE);
	assert_int_equal(arrived.value, 3 * crowd_size());
}

static void copies_plain_and_strided(void **state)
{
	enum { SIZE = 900001, WIDTH = 1001, ROWS = 100, SLICES = 6 };
	static char from[SIZE], to[SIZE], expected[SIZE];
	struct rt_strided source = { from + 3, 1100, 120000 }, target = { to + 5, 1003, 140000 };
	struct rt_task task;

	for (int i = 0; i < SIZE; i++)
		from[i] = 1 + i % 251;
	for (int z = 0; z < SLICES; z++)
		for (int y = 0; y < ROWS; y++)
			memcpy(expected + 5 + z * 140000 + y * 1003,
			       from + 3 + z * 120000 + y * 1100, WIDTH);
	assert_int_equal(rt_task_copy_strided(&task, target, source, 1004, ROWS, 1), EINVAL);
	assert_int_equal(rt_task_copy_strided(&task, target, source, WIDTH, 141, 2), EINVAL);
	assert_int_equal(rt_task_copy_strided(&task, target, source, 1, SIZE_MAX, 1), EINVAL);
	assert_int_equal(rt_task_copy_strided(&task, target, source, WIDTH, ROWS, SLICES), 0);
	assert_int_equal(run(workers, &task, RT_ANY_WORKER), 0);
	assert_memory_equal(to, expected, SIZE);

	rt_task_copy(&task, to, from, SIZE - 1);
	assert_int_equal(run(workers, &task, RT_ANY_WORKER), 0);
	assert_memory_equal(to, from, SIZE - 1);
	assert_int_equal(to[SIZE - 1], 0);
}

static int mark(void *marks, size_t piece)
{
	((int *)marks)[piece]++;
	return 0;
}

static void submit_and_free(unsigned int number)
{
	int marks[5] = {};

	for (int round = 1; round <= 300; round++) {
		struct rt_task *task = malloc(sizeof(*task));

		rt_task_split(task, mark, marks, ARRAY_SIZE(marks));
		run(workers, task, round % (crowd_size() + 1) - 1);
		free(task);
		for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
			REQUIRE(marks[i] == round);
	}
}

static void each_piece_runs_once_for_many_submitters(void **state)
{
	crowd_start(&crowd, submit_and_free);
	crowd_join(&crowd);
}

static struct rt_workers *doomed;

static int submit_late(void *task)
{
	usleep(20000);
	return rt_workers_submit(doomed, task, 0);
}

static void destroy_finishes_what_tasks_submit(void **state)
{
	struct rt_task first, second;
	int marks[1] = {};

	assert_int_equal(rt_workers_create(&doomed, &(struct rt_workers_attr){ .count = 2 }), 0);
	rt_task_split(&second, mark, marks, 1);
	rt_task_call(&first, submit_late, &second);
	assert_int_equal(rt_workers_submit(doomed, &first, 1), 0);
	rt_workers_destroy(doomed);
	assert_int_equal(rt_task_wait(&second, 0), 0);
	assert_int_equal(marks[0], 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_pinned_worker_on_each_cpu),
		cmocka_unit_test(bad_arguments_are_refused),
		cmocka_unit_test(a_long_task_holds_only_its_own_worker),
		cmocka_unit_test(every_worker_shares_a_split_task),
		cmocka_unit_test(copies_plain_and_strided),
		cmocka_unit_test(each_piece_runs_once_for_many_submitters),
		cmocka_unit_test(destroy_finishes_what_tasks_submit),
	};

	return cmocka_run_group_tests(tests, start_crowded, stop);
}
