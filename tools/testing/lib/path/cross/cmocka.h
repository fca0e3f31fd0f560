/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The little of cmocka that these tests use, for the CPUs whose cross compilers come without it. */
#ifndef PATH_CROSS_CMOCKA_H
#define PATH_CROSS_CMOCKA_H

#include <assert.h>
#include <stdio.h>

struct CMUnitTest {
	const char *name;
	void (*run)(void **state);
	int (*teardown)(void **state);
};

#define cmocka_unit_test_teardown(test, teardown)	{ #test, test, teardown }
#define cmocka_unit_test(test)				{ #test, test, NULL }

#define assert_false(c)		assert_true(!(c))
#define assert_true(condition)		assert(condition)
#define assert_int_equal(a, b)		assert((uintmax_t)(a) == (uintmax_t)(b))
#define assert_memory_equal(a, b, size)	assert(!memcmp(a, b, size))

/* The first failure ends the program. */
static inline int run_tests(const struct CMUnitTest *tests, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		tests[i].run(NULL);
		if (tests[i].teardown)
			tests[i].teardown(NULL);
		printf("ok %zu - %s\n", i + 1, tests[i].name);
	}
	return 0;
}

#define cmocka_run_group_tests(tests, ...) \
	run_tests(tests, sizeof(tests) / sizeof(struct CMUnitTest))

#endif
