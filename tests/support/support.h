/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What every cmocka program needs. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linkmmu.h>

/* From LINKMMU_TEST_BACKEND: "kernel" or "local". Anything else ends the program. */
enum linkmmu_backend test_backend(void);

/* A Link MMU on that backend. Fails the test if there is none. */
struct linkmmu *test_open(void);

#endif /* TESTS_SUPPORT_H */
