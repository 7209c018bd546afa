/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The random calls, for libFuzzer: its bytes roll the dice. */
#ifndef TESTS_RANDOM_SCRIPT_H
#define TESTS_RANDOM_SCRIPT_H

#include <stddef.h>
#include <stdint.h>

/* Returns what went wrong, or NULL. */
const char *run_script(const uint8_t *bytes, size_t size);

#endif /* TESTS_RANDOM_SCRIPT_H */
