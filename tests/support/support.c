// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum linkmmu_backend test_backend(void)
{
	const char *name = getenv("LINKMMU_TEST_BACKEND");

	if (name && !strcmp(name, "kernel"))
		return LINKMMU_BACKEND_KERNEL;
	if (name && !strcmp(name, "local"))
		return LINKMMU_BACKEND_LOCAL;
	fprintf(stderr, "set LINKMMU_TEST_BACKEND to kernel or local\n");
	exit(2);
}

struct linkmmu *test_open(void)
{
	struct linkmmu *mmu = NULL;
	int error = linkmmu_open(test_backend(), &mmu);

	if (error)
		fail_msg("cannot open a Link MMU: %s", strerror(-error));
	return mmu;
}

uint64_t test_number(const char *variable, uint64_t fallback)
{
	const char *text = getenv(variable);
	uint64_t number;
	char *end;

	if (!text || !*text)
		return fallback;
	number = strtoull(text, &end, 0);
	if (*end) {
		fprintf(stderr, "%s is '%s', which is not a number\n", variable, text);
		exit(2);
	}
	return number;
}

bool test_is_light(void)
{
	return test_number("LINKMMU_TEST_LIGHT", 0);
}

uint64_t test_runs(uint64_t on_local, uint64_t on_kernel, uint64_t if_light)
{
	uint64_t runs = test_backend() == LINKMMU_BACKEND_KERNEL ? on_kernel : on_local;

	return test_number("LINKMMU_TEST_RUNS", test_is_light() ? if_light : runs);
}

static time_t started;

__attribute__((constructor)) static void note_start(void)
{
	started = time(NULL);
}

bool test_time_is_left(void)
{
	return (uint64_t)(time(NULL) - started) < test_number("LINKMMU_TEST_SECONDS", 0);
}
