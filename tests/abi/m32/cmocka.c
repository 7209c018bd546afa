// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cmocka.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>

_Static_assert(sizeof(void *) == 4, "this is for the 32-bit build");

static jmp_buf failure;

void m32_fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	printf("# %s:%d: ", file, line);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	longjmp(failure, 1);
}

void m32_compare(uint64_t actual, uint64_t expected, const char *file, int line)
{
	if (actual != expected)
		m32_fail(file, line, "%#" PRIx64 " != %#" PRIx64, actual, expected);
}

static bool passes(const struct CMUnitTest *test)
{
	void *state = test->initial_state;

	if (setjmp(failure))
		return false;
	if (test->setup_func && test->setup_func(&state))
		return false;
	test->test_func(&state);
	return !test->teardown_func || !test->teardown_func(&state);
}

int m32_run(const struct CMUnitTest *tests, size_t count)
{
	int failed = 0;

	printf("1..%zu\n", count);
	for (size_t i = 0; i < count; i++) {
		bool passed = passes(&tests[i]);

		printf("%s %zu - %s\n", passed ? "ok" : "not ok", i + 1, tests[i].name);
		fflush(stdout);
		failed += !passed;
	}
	return failed;
}
