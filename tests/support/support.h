/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What every cmocka program needs. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linkmmu.h>

/* From LINKMMU_TEST_BACKEND: "kernel" or "local". Anything else ends the program. */
enum linkmmu_backend test_backend(void);

/* A Link MMU on that backend. Fails the test if there is none. */
struct linkmmu *test_open(void);

/* From the environment, or @fallback if it is not set. What is not a number ends the program. */
uint64_t test_number(const char *variable, uint64_t fallback);

/* Whether LINKMMU_TEST_LIGHT=1 asks for less work, as it does in the slow debug guest. */
bool test_is_light(void);

/* How many seeds a property test tries, unless LINKMMU_TEST_RUNS says otherwise. */
uint64_t test_runs(uint64_t on_local, uint64_t on_kernel, uint64_t if_light);

/* Whether the program is younger than LINKMMU_TEST_SECONDS, which only a soak sets. */
bool test_time_is_left(void);

#endif /* TESTS_SUPPORT_H */
