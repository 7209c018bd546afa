/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * As much of cmocka as tests/abi/ uses, for its 32-bit build: gcc-multilib brings only the
 * C library, and another architecture's packages are too much to ask of a test machine.
 */
#ifndef TESTS_ABI_M32_CMOCKA_H
#define TESTS_ABI_M32_CMOCKA_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct CMUnitTest {
	const char *name;
	void (*test_func)(void **state);
	int (*setup_func)(void **state);
	int (*teardown_func)(void **state);
	void *initial_state;
};

/* Prints TAP, and returns how many failed. */
int m32_run(const struct CMUnitTest *tests, size_t count);

_Noreturn __attribute__((format(printf, 3, 4))) void m32_fail(const char *file, int line,
							      const char *format, ...);
void m32_compare(uint64_t actual, uint64_t expected, const char *file, int line);

/* clang-format off */
#define cmocka_unit_test_setup_teardown(test, setup, teardown) { #test, test, setup, teardown, NULL }
#define cmocka_unit_test(test) cmocka_unit_test_setup_teardown(test, NULL, NULL)
/* clang-format on */
#define cmocka_run_group_tests_name(name, tests, setup, teardown) m32_run(tests, ARRAY_SIZE(tests))

#define print_message printf
#define fail_msg(...) m32_fail(__FILE__, __LINE__, __VA_ARGS__)
#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s", #condition))
#define assert_false(condition) assert_true(!(condition))
#define assert_null(pointer) assert_true(!(pointer))
#define assert_non_null(pointer) assert_true(pointer)
#define assert_ptr_not_equal(a, b) assert_true((a) != (b))
#define assert_int_equal(a, b) m32_compare(a, b, __FILE__, __LINE__)
#define assert_int_not_equal(a, b) assert_true((uint64_t)(a) != (uint64_t)(b))
#define assert_in_range(value, low, high) \
	assert_true((uint64_t)(value) - (low) <= (uint64_t)(high) - (low))
#define assert_return_code(result, error) assert_true((result) >= 0)
#define assert_memory_equal(a, b, size) assert_true(!memcmp(a, b, size))
#define assert_string_equal(a, b) assert_true(!strcmp(a, b))
#define assert_string_not_equal(a, b) assert_true(strcmp(a, b))

#endif /* TESTS_ABI_M32_CMOCKA_H */
