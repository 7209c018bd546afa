/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <string.h>

#include "support/support.h"
#include "util/error.h"
#include "util/macros.h"

/* Each runs one file's tests, and returns how many failed. */
int run_units_tests(void);
int run_suggest_tests(void);
int run_settings_tests(void);
int run_settings_file_tests(void);
int run_moe_tests(void);
int run_histogram_tests(void);

/* Fails the test unless @result and @error report bad input, with @words in the message. */
void assert_refused(int result, const struct error *error, const char *words);

#endif /* TESTS_UNIT_H */
