/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tests of what only the module has. They need root, and change the module's parameters. */
#ifndef TESTS_DEVICE_H
#define TESTS_DEVICE_H

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/scene.h"
#include "support/system.h"

/* Each runs one file's tests, and returns how many failed. */
int run_file_tests(void);
int run_pin_tests(void);
int run_parameter_tests(void);

#endif /* TESTS_DEVICE_H */
